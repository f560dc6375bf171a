# SPDX-License-Identifier: MIT

# A sample. .ci/checks/corpus runs all of it, in a release build.
test(
  'corpus_contract',
  executable(
    'contract',
    'contract.c',
    dependencies : [
      idep_agxc_compiler,
      idep_agxc_readers,
      idep_upstream,
    ],
    build_by_default : false,
  ),
  args : ['37'],
  env : {'NIR_DEBUG': 'novalidate'},
  suite : 'corpus',
)
