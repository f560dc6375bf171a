# SPDX-License-Identifier: MIT

agx_as = executable(
  'agx_as',
  'agx_as.c',
  dependencies : [idep_agxc_isa, idep_agxc_readers],
  install : true,
)

agx_dis = executable(
  'agx_dis',
  'agx_dis.c',
  dependencies : [idep_agxc_isa, idep_agxc_readers],
  install : true,
)
