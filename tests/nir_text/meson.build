# SPDX-License-Identifier: MIT

test(
  'nir_text',
  executable(
    'nir_text_test',
    files('errors_test.cpp', 'syntax_test.cpp'),
    cpp_args : '-DSAMPLES="@0@"'.format(meson.current_source_dir() / 'samples'),
    dependencies : [idep_agxc_nir_text, dep_gtest],
    build_by_default : false,
  ),
  protocol : 'gtest',
)
