# SPDX-License-Identifier: MIT

vulkan_registry_c = custom_target(
  'vulkan_registry.c',
  input : 'registry.py',
  output : 'vulkan_registry.c',
  command : [
    prog_python, '@INPUT@',
    dir_mesa / 'src/vulkan/registry/vk.xml',
    dir_mesa / 'src/compiler/spirv/spirv.core.grammar.json',
    dir_mesa / 'include/vulkan/vulkan_core.h',
  ],
  capture : true,
)

libagxc_request = static_library(
  'agxc_request',
  'request.c',
  vulkan_registry_c,
  dependencies : idep_agxc_base,
)

agx_pipeline = executable(
  'agx_pipeline',
  files(
    'agx_pipeline.c', 'device.c', 'draw.c', 'pipeline.c', 'soft_faults.c',
    'support.c',
  ),
  dependencies : [idep_agxc_spirv, dependency('dl')],
  link_with : libagxc_request,
  link_args : ['-Wl,--as-needed', '-Wl,--export-dynamic-symbol=ioctl'],
  install : true,
  install_dir : dir_helpers,
)
