# SPDX-License-Identifier: MIT

# Mesa's own back end and disassembler, built from Mesa's tree with our flags,
# for tests and benchmarks alone. The back end has the same entry points as
# src/driver, so no program links both.

dir_upstream = dir_mesa / 'src/asahi/compiler'
dir_upstream_isa = dir_mesa / 'src/asahi/isa'

upstream_settings = {
  # Its disassembler reads past the end of its binaries.
  'c_args': [
    '-w', '-fno-sanitize=all', '-I' + dir_upstream, '-I' + dir_upstream_isa,
  ],
  'override_options': ['c_std=c11', 'werror=false'],
  'gnu_symbol_visibility': 'hidden',
  'build_by_default': false,
}

# Declared in "asahi/isa/disasm.h", and wrapped by "upstream/disassemble.h"
idep_upstream_disasm = declare_dependency(
  link_with : static_library(
    'upstream_disasm',
    files('disassemble.c'),
    custom_target(
      output : 'agx2_disasm.c',
      command : [
        prog_python,
        dir_upstream_isa / 'gen-disasm.py',
        dir_upstream_isa / 'AGX2.xml',
      ],
      capture : true,
    ),
    dependencies : [idep_agxc_base, idep_nir],
    kwargs : upstream_settings,
  ),
  include_directories : include_directories('..'),
  dependencies : [idep_agxc_base, idep_nir],
)

upstream_sources = []
foreach name, arguments : {
  'agx_builder.h': [dir_upstream / 'agx_builder.h.py'],
  'agx_opcodes.c': [dir_upstream / 'agx_opcodes.c.py'],
  'agx_opcodes.h': [dir_upstream / 'agx_opcodes.h.py'],
  'agx_nir_algebraic.c': [
    dir_upstream / 'agx_nir_algebraic.py', '-p', dir_compiler_nir,
  ],
}
  upstream_sources += custom_target(
    output : name,
    command : [prog_python, arguments],
    capture : true,
  )
endforeach

# Meson lets no project name a subproject's files, so each is included from a
# file of one line. The texture lowering needs LLVM, and only drivers call it.
foreach name : run_command('ls', dir_upstream, check : true).stdout().split()
  if name.endswith('.c') and name != 'agx_nir_lower_texture.c'
    upstream_sources += configure_file(
      input : 'source.c.in',
      output : name,
      configuration : {'SOURCE': name},
    )
  endif
endforeach

# Declared in "asahi/compiler/agx_compile.h"
idep_upstream = declare_dependency(
  link_with : static_library(
    'upstream',
    upstream_sources,
    dependencies : idep_upstream_disasm,
    kwargs : upstream_settings,
  ),
  dependencies : idep_upstream_disasm,
)
