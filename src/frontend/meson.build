# SPDX-License-Identifier: MIT

subdir('nir_text')

# Serialized NIR and its keys. These need nothing of the compiler.
deps_agxc_readers = [idep_agxc_compat_readers, idep_agxc_dump]

idep_agxc_readers = declare_dependency(
  link_with : static_library(
    'agxc_readers',
    files('serialized.c'),
    dependencies : deps_agxc_readers,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : deps_agxc_readers,
)

# OpenCL's library. Without it, only the kernels that call it are refused.
libclc = run_command(
  find_program(meson.project_source_root() / 'scripts/libclc'),
  get_option('wrap_mode') == 'nodownload' ? ['--no-download'] : [],
  check : false,
)
libclc_args = []
if libclc.returncode() == 0
  libclc_args += '-DAGXC_LIBCLC_PATH="@0@"'.format(libclc.stdout().strip())
else
  warning(libclc.stderr().strip())
endif

idep_libclc = declare_dependency(
  link_with : static_library(
    'agxc_libclc',
    files('spirv/libclc_words.c'),
    c_args : libclc_args,
    override_options : ['b_lto=false'],
  ),
)

deps_agxc_frontend = [
  idep_agxc_builtins,
  idep_agxc_compat_spirv,
  idep_agxc_kernel,
  idep_agxc_nir_text,
  idep_agxc_readers,
  idep_libclc,
  idep_vtn,
]

idep_agxc_frontend = declare_dependency(
  link_with : static_library(
    'agxc_frontend',
    files(
      'compile.c',
      'input.c',
      'load.c',
      'notes.c',
      'sandbox.c',
      'saved_kernel.c',
      'size_limits.c',
      'spirv/control_flow.c',
      'spirv/image_access.c',
      'spirv/images.c',
      'spirv/libclc.c',
      'spirv/libclc_fixes.c',
      'spirv/libclc_link.c',
      'spirv/opencl.c',
      'spirv/opencl_calls.c',
      'spirv/opencl_floats.c',
      'spirv/opencl_groups.c',
      'spirv/opencl_precise.c',
      'spirv/places.c',
      'spirv/prints.c',
      'spirv/specialization.c',
      'spirv/spirv.c',
      'spirv/supported.c',
      'spirv/vulkan.c',
      'structurize/emit.c',
      'structurize/layout.c',
      'structurize/live_ranges.c',
      'structurize/loops.c',
      'structurize/simplify.c',
      'structurize/structurize.c',
    ),
    dependencies : deps_agxc_frontend,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : deps_agxc_frontend,
)
