# SPDX-License-Identifier: MIT

# A sample. .ci/checks/corpus runs all of it, in a release build.
test(
  'corpus_contract',
  executable(
    'contract',
    'contract.c',
    dependencies : [
      get_variable('idep_agxc_compiler', disabler()),
      idep_agxc_readers,
      idep_upstream,
    ],
    build_by_default : false,
  ),
  args : ['37'],
  env : {'NIR_DEBUG': 'novalidate'},
  suite : 'corpus',
)
