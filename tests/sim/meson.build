# SPDX-License-Identifier: MIT

test(
  'sim',
  executable(
    'sim_test',
    files('vectors_test.cpp'),
    dependencies : [dep_gtest, idep_agxc_sim],
  ),
  protocol : 'gtest',
)
