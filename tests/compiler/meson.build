# SPDX-License-Identifier: MIT

test(
  'compiler',
  executable(
    'compiler_test',
    files(
      'control_flow_test.cpp', 'emit_test.cpp', 'fold_test.cpp',
      'bounded_loads_test.cpp', 'dot_products_test.cpp', 'matrix_test.cpp',
      'memory_order_test.cpp', 'nir_test.cpp', 'operands_test.cpp',
      'optimize_test.cpp', 'pass.cpp',
      'preamble_test.cpp', 'random_test.cpp', 'regalloc_test.cpp',
      'schedule_test.cpp', 'shim.c', 'text_test.cpp', 'unproven_test.cpp',
      'waits_test.cpp',
      'driver_info.c', 'info_test.cpp', 'select_test.cpp',
    ),
    # Optimising these takes longer than running them.
    override_options : ['optimization=0'],
    dependencies : [
      dep_gtest, idep_agxc_compiler, idep_agxc_nir_text, idep_agxc_sim,
    ],
    build_by_default : false,
  ),
  protocol : 'gtest',
)
