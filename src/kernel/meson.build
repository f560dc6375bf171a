# SPDX-License-Identifier: MIT

deps_agxc_kernel = [
  idep_agxc_support,
  idep_nir,
  get_variable('idep_agxc_compiler', []),
  get_variable('idep_agxc_sim', []),
]

idep_agxc_kernel = declare_dependency(
  link_with : static_library(
    'agxc_kernel',
    files('arguments.c', 'kernel.c', 'run.c', 'transfer.c'),
    dependencies : deps_agxc_kernel,
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : deps_agxc_kernel,
)
