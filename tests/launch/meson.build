# SPDX-License-Identifier: MIT

launch_fill = executable(
  'launch_fill',
  '../../examples/launch_fill.c',
  dependencies : [dependency('agxc'), idep_agxc_launch],
  build_by_default : false,
)

# .ci/checks/hardware-report runs this, as the virtual GPU needs libdrm's headers.
executable(
  'launch_test',
  files('fixture.cpp', 'kernel_test.cpp', 'refusal_test.cpp', 'stack_test.cpp'),
  cpp_args : '-DSHADERS="@0@"'.format(meson.current_build_dir() / '../vulkan'),
  sources : vulkan_shaders,
  include_directories : inc_include,
  link_with : libagxc_vgpu,
  link_args : ['-Wl,--no-as-needed', '-ldl'],
  dependencies : [dependency('agxc'), idep_agxc_launch, dep_gtest],
  build_by_default : false,
)
