# SPDX-License-Identifier: MIT

test(
  'compiler',
  executable(
    'compiler_test',
    files(
      'control_flow_test.cpp', 'emit_test.cpp', 'fold_test.cpp',
      'bounded_loads_test.cpp', 'dot_products_test.cpp', 'matrix_test.cpp',
      'memory_order_test.cpp', 'operands_test.cpp',
      'optimize_test.cpp', 'pass.cpp',
      'preamble_test.cpp', 'random_test.cpp', 'regalloc_test.cpp',
      'schedule_test.cpp', 'shim.c', 'text_test.cpp', 'unproven_test.cpp',
      'waits_test.cpp',
      'fold_arithmetic_test.cpp', 'fold_bits_test.cpp', 'fold_select_test.cpp',
      'frame_test.cpp', 'hoist_test.cpp', 'liveness_test.cpp',
      'narrow_test.cpp', 'prefetch_test.cpp', 'relocate_heaps_test.cpp',
      'clock_test.cpp', 'deadlines_test.cpp', 'latency_test.cpp',
      'occupancy_test.cpp', 'pressure_test.cpp', 'rematerialize_test.cpp',
      'schedule_shim.c', 'affinity_test.cpp', 'joins_test.cpp',
      'placement_test.cpp', 'regalloc_shim.c', 'spill_test.cpp',
      'preprocess_test.cpp',
      'driver_info.c', 'info_test.cpp', 'select_test.cpp',
      'formula.cpp', 'formula_reader.cpp', 'nir_steps.c', 'access_test.cpp',
      'addresses_test.cpp', 'constant_branches_test.cpp', 'distribute_test.cpp',
      'estimate_size_test.cpp', 'fuse_multiplies_test.cpp',
      'implied_conditions_test.cpp', 'lower_test.cpp', 'rank_test.cpp',
      'reassociate_test.cpp', 'reroll_test.cpp', 'simplify_test.cpp',
      'survey_test.cpp', 'tables_test.cpp', 'uniform_subgroups_test.cpp',
      'unroll_partly_test.cpp', 'vectorize_test.cpp',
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
