# SPDX-License-Identifier: MIT

idep_agxc_check = declare_dependency(
  link_with : static_library(
    'agxc_check',
    files(
      'check.c', 'compare.c', 'inputs.c', 'reference.c', 'roles.c', 'run.c',
      'search.c', 'simulate.c', 'table.c', 'texels.c', 'value.c',
      'interpreter/alu.c', 'interpreter/arithmetic.c',
      'interpreter/float_slack.c', 'interpreter/input.c',
      'interpreter/integer_slack.c', 'interpreter/interpreter.c',
      'interpreter/memory.c', 'interpreter/output.c', 'interpreter/subgroup.c',
      'interpreter/texture.c',
    ),
    # Tests spend their time here, in every profile. Texels must come out the
    # same wherever their code is inlined.
    override_options : ['optimization=3'],
    c_args : ['-ffp-contract=off', '-fno-math-errno'],
    dependencies : [idep_agxc_sim, idep_agxc_support, idep_nir],
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : [idep_agxc_sim, idep_agxc_support, idep_nir],
)
