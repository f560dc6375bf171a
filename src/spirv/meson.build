# SPDX-License-Identifier: MIT

spirv_signatures_inc = custom_target(
  'spirv_signatures.inc',
  input : 'signatures.py',
  output : 'spirv_signatures.inc',
  command : [
    prog_python, '@INPUT@',
    dir_mesa / 'src/compiler/spirv/spirv.core.grammar.json',
  ],
  capture : true,
)

deps_agxc_spirv = [idep_agxc_support, idep_vtn]

idep_agxc_spirv = declare_dependency(
  link_with : static_library(
    'agxc_spirv',
    files(
      'definitions.c', 'interface.c', 'lines.c', 'module.c', 'operands.c',
      'resources.c', 'types.c',
    ),
    spirv_signatures_inc,
    dependencies : deps_agxc_spirv,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : deps_agxc_spirv,
)
