# SPDX-License-Identifier: MIT

random_programs = executable(
  'random_programs',
  files(
    'generate.c', 'judge.c', 'lavapipe.c', 'main.c', 'nir_expression.c',
    'nir_stage.c', 'nir_texture.c', 'operations.c', 'program.c', 'reduce.c',
    'to_glsl.c', 'to_nir.c',
  ),
  dependencies : [
    idep_agxc_check, idep_agxc_compiler, idep_agxc_frontend, idep_agxc_isa,
    idep_upstream, dependency('dl'),
  ],
  build_by_default : false,
)

test(
  'random_programs',
  prog_python,
  args : files('test_random.py'),
  depends : [agx_compile, census, random_programs],
)
