# SPDX-License-Identifier: MIT

# compat/both-back-ends.patch has Mesa enter this once it has defined asahi_clc,
# which therefore holds agxc alone. The drivers' library is replaced again, by
# one that holds Mesa's back end too.

upstream_args = [
  driver_renaming_args, no_override_init_args, '-Wno-c2x-extensions',
]

libagxc_upstream = static_library(
  'agxc_upstream',
  libasahi_agx_files,
  agx_opcodes_c,
  agx_nir_algebraic_c,
  agx2_disasm_c,
  c_args : upstream_args,
  include_directories : [inc_include, inc_src, inc_asahi, inc_asahi_isa],
  dependencies : [
    idep_nir, idep_mesautil, idep_libagx, idep_agx_opcodes_h,
    idep_agx_builder_h,
  ],
  gnu_symbol_visibility : 'hidden',
)

# The drivers' own kernels are compiled now, so each back end needs a set.
upstream_clc = executable(
  'upstream_clc',
  upstream_clc_source,
  c_args : upstream_args,
  include_directories : [inc_include, inc_src],
  link_with : libagxc_upstream,
  dependencies : [idep_vtn, idep_nir, idep_mesautil],
)

upstream_kernels = custom_target(
  input : libagx_spv,
  output : ['libagx_shaders.h', 'libagx_shaders.c'],
  command : [upstream_clc, '@INPUT@', '@OUTPUT@'],
)

libasahi_compiler = static_library(
  'agxc_and_upstream',
  driver_with_upstream,
  upstream_kernels,
  c_args : [
    upstream_args,
    '-Dlibagx_g13g=agxc_upstream_g13g',
    '-Dlibagx_g13x=agxc_upstream_g13x',
  ],
  dependencies : [idep_nir, idep_agxc_base, idep_libagx],
  link_with : [libagxc_upstream, libagxc_driver],
  gnu_symbol_visibility : 'hidden',
)
