# SPDX-License-Identifier: MIT

builtin_types_inc = custom_target(
  'builtin_types.inc',
  input : 'builtin_types.py',
  output : 'builtin_types.inc',
  command : [
    prog_python, '@INPUT@', dir_mesa / 'src/compiler/builtin_types.py',
  ],
  capture : true,
)

idep_agxc_nir_text = declare_dependency(
  link_with : static_library(
    'agxc_nir_text',
    files(
      'alu.c',
      'control_flow.c',
      'deref.c',
      'dumps.c',
      'functions.c',
      'header.c',
      'intrinsic.c',
      'lines.c',
      'names.c',
      'parse.c',
      'report.c',
      'scan.c',
      'texture.c',
      'types.c',
      'validate.c',
      'values.c',
      'variables.c',
    ),
    builtin_types_inc,
    dependencies : [idep_agxc_support, idep_nir],
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : [idep_agxc_support, idep_nir],
)
