# SPDX-License-Identifier: MIT

# scripts/mesa-driver puts this in Mesa's src/asahi/agxc, beside our include and
# src. Mesa enters it after its own compiler folder, whose libraries are then
# replaced by name.

idep_agxc_base = declare_dependency(
  include_directories : [
    include_directories('include', 'src'), inc_include, inc_src,
  ],
  dependencies : idep_mesautil,
)

subdir('src/support')
subdir('src/compat')
subdir('src/dump')
subdir('src/isa')
subdir('src/compiler')
subdir('src/driver')

# The drivers call these lowerings ahead of the back end.
libasahi_compiler = static_library(
  'asahi_lowerings',
  files(
    '../compiler/agx_nir_lower_cull_distance.c',
    '../compiler/agx_nir_lower_discard_zs_emit.c',
    '../compiler/agx_nir_lower_interpolation.c',
    '../compiler/agx_nir_lower_sample_mask.c',
    '../compiler/agx_nir_lower_texture.c',
  ),
  driver_without_upstream,
  c_args : [no_override_init_args, '-Wno-c2x-extensions'],
  dependencies : [idep_nir, idep_agxc_base, idep_libagx, idep_agx_opcodes_h],
  link_with : libagxc_driver,
  gnu_symbol_visibility : 'hidden',
)

libagx2_disasm = libagxc_driver

# For src/driver/in_mesa/both, if Mesa enters that
inc_asahi_isa = include_directories('../isa')
upstream_clc_source = files('../clc/asahi_clc.c')
