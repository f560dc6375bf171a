# SPDX-License-Identifier: MIT

in_mesa = meson.project_name() != 'agxc'

driver_files = files(
  'choice.c',
  'entry_points.c',
  'hash_range.c',
  'listing.c',
  'queries.c',
  'settings.c',
)

# Whatever links the library adds one of these.
driver_with_upstream = files('upstream.c')
driver_without_upstream = files('no_upstream.c')

# Mesa's back end defines the same names. To link both, compile one with these.
driver_renaming_args = []
foreach name : [
  'agx2_disassemble_instr',
  'agx_compile_shader_nir',
  'agx_gather_texcoords',
  'agx_get_compiler_debug',
  'agx_mem_vectorize_cb',
  'agx_nir_cleanup_amul',
  'agx_occupancy_for_register_count',
  'agx_preprocess_nir',
]
  driver_renaming_args += '-D@0@=renamed_@0@'.format(name)
endforeach

libagxc_driver = static_library(
  'agxc_driver',
  driver_files,
  c_args : in_mesa ? ['-DAGXC_IN_MESA'] : [],
  dependencies : [idep_agxc_compiler, idep_agxc_isa, idep_agxc_dump],
  gnu_symbol_visibility : 'hidden',
)

idep_agxc_driver = declare_dependency(
  sources : driver_without_upstream,
  link_with : libagxc_driver,
  dependencies : [idep_agxc_compiler, idep_agxc_dump],
)
