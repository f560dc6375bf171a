# SPDX-License-Identifier: MIT

libagxc_render = static_library(
  'agxc_render',
  files(
    'assembly.c', 'bins.c', 'clip.c', 'coefficients.c', 'depth_stencil.c',
    'draw.c', 'fragments.c', 'pass.c', 'raster.c', 'setup.c', 'shading.c',
    'state.c', 'stream.c', 'tiles.c', 'workers.c', 'zls.c',
  ),
  # A picture must not depend on whether the host has fused multiply-adds.
  c_args : [vgpu_args, '-ffp-contract=off', '-fno-math-errno'],
  dependencies : idep_agxc_texture,
  gnu_symbol_visibility : 'hidden',
  build_by_default : false,
)
