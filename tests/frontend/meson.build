# SPDX-License-Identifier: MIT

test(
  'frontend',
  executable(
    'frontend_test',
    files(
      '../compiler/pass.cpp', '../compiler/shim.c', 'control_flow_test.cpp',
      'graph.cpp', 'live_ranges_test.cpp', 'loops_test.cpp',
      'lowering_test.cpp', 'module.cpp', 'simplify_test.cpp',
      'structurize_test.cpp',
    ),
    # Optimising these takes longer than running them.
    override_options : ['optimization=0'],
    dependencies : [
      dep_gtest, idep_agxc_compiler, idep_agxc_frontend, idep_agxc_sim,
    ],
    build_by_default : false,
  ),
  protocol : 'gtest',
)
