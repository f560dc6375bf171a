# SPDX-License-Identifier: MIT

subdir('upstream')

upstream_compile = executable(
  'upstream_compile',
  'upstream_compile.c',
  dependencies : [idep_agxc_readers, idep_upstream],
  build_by_default : false,
)

upstream_disasm = executable(
  'upstream_disasm',
  'upstream_disasm.c',
  dependencies : [idep_agxc_readers, idep_upstream_disasm],
  build_by_default : false,
)
