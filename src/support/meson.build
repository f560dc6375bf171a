# SPDX-License-Identifier: MIT

# The compiler weighs its choices in floats, and every host must make the same
# ones. So one that could fuse a multiply with an add is told not to.
c_compiler = meson.get_compiler('c')
foreach macro : ['__ARM_FEATURE_FMA', '__FMA__', '__FP_FAST_FMA']
  if c_compiler.get_define(macro) != ''
    idep_agxc_base = declare_dependency(
      compile_args : '-ffp-contract=off',
      dependencies : idep_agxc_base,
    )
    break
  endif
endforeach

idep_agxc_support = declare_dependency(
  link_with : static_library(
    'agxc_support',
    files('fail.c', 'file.c'),
    dependencies : idep_agxc_base,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : idep_agxc_base,
)
