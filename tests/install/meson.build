# SPDX-License-Identifier: MIT

# .ci/checks/install runs the first of these again, on an installed agxc.
test(
  'shared_library',
  executable(
    'client',
    'client.c',
    dependencies : dependency('agxc'),
    build_by_default : false,
  ),
  args : files('dump.txt'),
  suite : 'install',
)

test(
  'library_errors',
  executable(
    'errors',
    'errors.c',
    dependencies : dependency('agxc'),
    build_by_default : false,
  ),
  suite : 'install',
)

test(
  'saved_kernels',
  executable(
    'saved',
    'saved.c',
    dependencies : dependency('agxc'),
    build_by_default : false,
  ),
  args : files('../../examples/saxpy.spv'),
  suite : 'install',
)

test(
  'static_library',
  executable(
    'nir_client',
    'nir_client.c',
    dependencies : [idep_agxc_base, idep_nir],
    link_with : libagxc_nir,
    build_by_default : false,
  ),
  suite : 'install',
)

test(
  'installed_files',
  prog_python,
  args : [
    files('test_installed.py'), libagxc, libagxc_nir, libagxc_launch,
    manual_pages,
  ],
  suite : 'install',
)
