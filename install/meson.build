# SPDX-License-Identifier: MIT

# What `meson install` adds to the commands: libraries, headers, manual pages.

pkgconfig = import('pkgconfig')

install_subdir('../include/agxc', install_dir : get_option('includedir'))
dir_doc = get_option('datadir') / 'doc/agxc'
install_data('../LICENSE', install_dir : dir_doc)
install_subdir('../docs', install_dir : dir_doc, strip_directory : true)

whole_parts = []
foreach part : [
  idep_agxc_support,
  idep_agxc_compat,
  idep_agxc_isa,
  idep_agxc_compiler,
  idep_agxc_sim,
  idep_agxc_kernel,
  idep_agxc_builtins,
]
  whole_parts += part.as_link_whole()
endforeach

# For programs with no Mesa of their own. The copy of NIR inside is private.
libagxc = shared_library(
  'agxc',
  dependencies : [whole_parts, idep_agxc_frontend.as_link_whole()],
  link_args : '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends : 'exports.map',
  version : library_version,
  install : true,
)

# For programs that bring their own NIR. Meson would add Mesa's objects to an
# installed library that depends on them, so ours are gathered in another first.
our_objects = static_library(
  'agxc_objects',
  dependencies : whole_parts,
  build_by_default : false,
).extract_all_objects(recursive : true)

libagxc_nir = static_library('agxc-nir', objects : our_objects, install : true)

pkgconfig.generate(
  name : 'agxc',
  description : 'Compiler, assembler and simulator for Apple AGX GPUs',
  libraries : ['-L${libdir}', '-lagxc'],
)

pkgconfig.generate(
  name : 'agxc-launch',
  description : 'Runs kernels on Apple AGX GPUs under Linux, with no Mesa driver',
  libraries : ['-L${libdir}', '-lagxc-launch'],
)

pkgconfig.generate(
  name : 'agxc-nir',
  description : 'NIR back end for Apple AGX GPUs, for programs built on Mesa',
  libraries : ['-L${libdir}', '-lagxc-nir', '-lm'],
  variables : {'mesa_version': fs.read(dir_mesa / 'VERSION').strip()},
)

meson.override_dependency(
  'agxc',
  declare_dependency(link_with : libagxc, include_directories : '../include'),
)

manual_pages = []
if meson.can_run_host_binaries()
  foreach command : [
    [agx_as, 'assemble code for Apple AGX GPUs'],
    [agx_compile, 'compile NIR and SPIR-V for Apple AGX GPUs'],
    [agx_dis, 'disassemble code for Apple AGX GPUs'],
    [agx_run, 'run a compute kernel on a simulated Apple AGX GPU'],
  ]
    manual_pages += custom_target(
      input : 'manpage.py',
      output : command[0].name() + '.1',
      command : [prog_python, '@INPUT@', meson.project_version(), command],
      capture : true,
      install : true,
      install_dir : get_option('mandir') / 'man1',
    )
  endforeach
endif
