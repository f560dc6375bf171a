# SPDX-License-Identifier: MIT

deps_agxc_check = [
  idep_agxc_compat, idep_agxc_compat_readers, idep_agxc_sim, idep_agxc_support, idep_nir,
]

idep_agxc_check = declare_dependency(
  link_with : static_library(
    'agxc_check',
    files(
      'candidate.c', 'check.c', 'compare.c', 'ordering.c', 'search.c',
      'search_entries.c', 'search_equal.c', 'simulate.c',
      'solver.c', 'source.c', 'source_matrices.c',
      'interpreter/alu.c', 'interpreter/arithmetic.c',
      'interpreter/float_tolerance.c', 'interpreter/input.c',
      'interpreter/integer_tolerance.c', 'interpreter/interpreter.c',
      'interpreter/matrix.c',
      'interpreter/memory.c', 'interpreter/output.c', 'interpreter/races.c',
      'interpreter/slices.c', 'interpreter/subgroup.c', 'interpreter/texture.c',
      'model/constraints.c', 'model/inputs.c', 'model/lookups.c',
      'model/reference.c', 'model/roles.c', 'model/run.c',
      'model/table.c', 'model/texels.c', 'model/value.c',
    ),
    # Tests spend their time here, in every profile. Texels must come out the
    # same wherever their code is inlined.
    override_options : ['optimization=3'],
    c_args : ['-ffp-contract=off', '-fno-math-errno'],
    dependencies : deps_agxc_check,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : deps_agxc_check,
)
