# SPDX-License-Identifier: MIT

# A library of its own, so that a program that only compiles has no part of it.
# It calls the kernel directly, and so needs no libdrm.

libagxc_launch = shared_library(
  'agxc-launch',
  files('commands.c', 'device.c', 'job.c', 'memory.c', 'stacks.c', 'stream.c',
        'upload.c'),
  agx_pack_h,
  dependencies : [idep_agxc_isa, idep_agxc_kernel],
  link_args : '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends : 'exports.map',
  gnu_symbol_visibility : 'hidden',
  version : library_version,
  install : true,
)

idep_agxc_launch = declare_dependency(
  link_with : libagxc_launch,
  include_directories : '../../include',
)
