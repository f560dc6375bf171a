# SPDX-License-Identifier: MIT

# The programs that scripts/hardware-report runs on a GPU. It installs what they
# need, and then builds them.

libstopwatch = static_library(
  'stopwatch',
  'stopwatch.c',
  build_by_default : false,
)

executable(
  'run_kernel',
  'run_kernel.c',
  link_with : libstopwatch,
  dependencies : [dependency('agxc'), idep_agxc_launch, idep_agxc_support],
  build_by_default : false,
)

executable(
  'run_vulkan',
  files('one_quad.cpp', 'run_vulkan.cpp'),
  link_with : libstopwatch,
  dependencies : idep_vulkan_gpu,
  build_by_default : false,
)
