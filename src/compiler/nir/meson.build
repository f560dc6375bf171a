# SPDX-License-Identifier: MIT

agxc_preprocess_files = files(
  'lower_division.c',
  'lower_side_effects.c',
  'lower_sincos.c',
  'lower_subgroups.c',
  'preprocess.c',
  'preprocess_optimize.c',
  'preprocess_survey.c',
)
