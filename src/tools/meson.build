# SPDX-License-Identifier: MIT

idep_agxc_cli = declare_dependency(
  link_with : static_library(
    'agxc_cli',
    'common/cli.c',
    dependencies : idep_agxc_base,
  ),
)

agx_as = executable(
  'agx_as',
  'agx_as.c',
  dependencies : [idep_agxc_cli, idep_agxc_isa, idep_agxc_support],
  install : true,
)

agx_dis = executable(
  'agx_dis',
  'agx_dis.c',
  dependencies : [idep_agxc_cli, idep_agxc_isa, idep_agxc_support],
  install : true,
)

convert_dumps = executable(
  'convert_dumps',
  'convert_dumps.c',
  dependencies : idep_agxc_readers,
  build_by_default : false,
)

deps_agxc_tools = [idep_agxc_cli, idep_agxc_frontend, idep_agxc_isa]

libagxc_tools = static_library(
  'agxc_tools',
  files('common/child.c', 'common/compiling.c', 'common/languages.c'),
  dependencies : deps_agxc_tools,
)

# For agx_pipeline, and for the driver that scripts/install --driver adds
dir_helpers = get_option('libexecdir') / 'agxc'

subdir('vulkan')

agx_compile = executable(
  'agx_compile',
  files(
    'agx_compile.c',
    'compile/batch.c',
    'compile/bisect.c',
    'compile/compare.c',
    'compile/graph.c',
    'compile/job.c',
    'compile/listing.c',
    'compile/report.c',
    'compile/shaders.c',
    'compile/sources.c',
    'compile/stats.c',
    'compile/stats_table.c',
    'driver/describe.c',
    'driver/dumps.c',
    'driver/honeykrisp.c',
    'driver/layout.c',
    'driver/locate.c',
    'driver/options.c',
    'driver/state.c',
  ),
  c_args : '-DHELPERS_FROM_COMMANDS="@0@"'.format(fs.relative_to(
    get_option('prefix') / dir_helpers,
    get_option('prefix') / get_option('bindir'),
  )),
  dependencies : [deps_agxc_tools, idep_agxc_check],
  link_with : [libagxc_tools, libagxc_request],
  install : true,
)

agx_run = executable(
  'agx_run',
  files(
    'agx_run.c',
    'run/bindings.c',
    'run/expect.c',
    'run/image_descriptors.c',
    'run/image_formats.c',
    'run/image_memory.c',
    'run/image_options.c',
    'run/image_shapes.c',
    'run/mipmaps.c',
    'run/numpy.c',
    'run/prints.c',
    'run/profile.c',
    'run/profile_html.c',
    'run/profile_text.c',
    'run/program.c',
    'run/slots.c',
    'run/timing.c',
    'run/trace.c',
    'run/values.c',
  ),
  dependencies : [deps_agxc_tools, idep_agxc_texture],
  link_with : libagxc_tools,
  install : true,
)
