# SPDX-License-Identifier: MIT

subdir('nir_text')

# Files, keys and serialized NIR. These need nothing of the compiler.
idep_agxc_readers = declare_dependency(
  link_with : static_library(
    'agxc_readers',
    files('dump.c', 'file.c', 'key.c', 'serialized.c'),
    dependencies : [idep_agxc_support, idep_nir],
    gnu_symbol_visibility : 'hidden',
  ),
  dependencies : [idep_agxc_support, idep_nir],
)

idep_agxc_frontend = idep_agxc_readers
