# SPDX-License-Identifier: MIT

test(
  'sim',
  executable(
    'sim_test',
    files(
      'arithmetic_test.cpp', 'graphics_test.cpp', 'hazard_test.cpp',
      'lanes_test.cpp', 'launch_test.cpp', 'machine.cpp', 'memory_test.cpp',
      'timing_test.cpp', 'vectors_test.cpp',
    ),
    # Optimising these takes longer than running them.
    override_options : ['optimization=0'],
    dependencies : [dep_gtest, idep_agxc_sim],
  ),
  protocol : 'gtest',
)
