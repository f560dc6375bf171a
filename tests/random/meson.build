# SPDX-License-Identifier: MIT

random_programs = executable(
  'random_programs',
  files(
    'generate.c', 'judge.c', 'lavapipe.c', 'main.c', 'nir_expression.c',
    'operations.c', 'program.c', 'reduce.c', 'to_glsl.c', 'to_nir.c',
  ),
  dependencies : [
    idep_agxc_check, idep_agxc_compiler, idep_agxc_frontend, idep_agxc_isa,
    idep_upstream, dependency('dl'),
  ],
  build_by_default : false,
)
