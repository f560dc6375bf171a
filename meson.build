# SPDX-License-Identifier: MIT

project(
  'agxc',
  ['c', 'cpp'],
  version : '0.1.0',
  license : 'MIT',
  meson_version : '>= 1.4',
  default_options : [
    'c_std=gnu11', 'cpp_std=c++17', 'buildtype=release', 'b_ndebug=if-release',
  ],
)

fs = import('fs')

# Only NIR, the SPIR-V reader and util are built.
mesa = subproject(
  'mesa',
  default_options : [
    'gallium-drivers=', 'vulkan-drivers=', 'platforms=', 'video-codecs=',
    'opengl=false', 'gles1=disabled', 'gles2=disabled', 'egl=disabled',
    'glx=disabled', 'gbm=disabled', 'llvm=disabled', 'spirv-tools=disabled',
    'expat=disabled', 'xmlconfig=disabled', 'zstd=disabled', 'zlib=disabled',
    'shader-cache=disabled', 'valgrind=disabled', 'libunwind=disabled',
    'lmsensors=disabled', 'display-info=disabled', 'werror=false',

    # Mesa would otherwise keep defaults of its own. Both sides must agree on
    # NDEBUG, since NIR's headers call its validator without it.
    'b_ndebug=' + get_option('b_ndebug'),
    'buildtype=' + get_option('buildtype'),
    'optimization=' + get_option('optimization'),
  ],
)

# These keep Mesa's names, so that src/isa, src/compiler and src/driver build
# inside Mesa's own tree too.
idep_nir = mesa.get_variable('idep_nir')
idep_vtn = mesa.get_variable('idep_vtn')
idep_mesautil = mesa.get_variable('idep_mesautil')
inc_include = mesa.get_variable('inc_include')
inc_src = mesa.get_variable('inc_src')
prog_python = mesa.get_variable('prog_python')
dir_compiler_nir = mesa.get_variable('dir_compiler_nir')
nir_algebraic_depends = mesa.get_variable('nir_algebraic_depends')

dir_mesa = mesa.get_variable('dir_source_root')

add_project_arguments(mesa.get_variable('pre_args'), language : ['c', 'cpp'])
add_project_arguments(
  '-DAGXC_VERSION="@0@"'.format(meson.project_version()),
  language : ['c', 'cpp'],
)
add_project_arguments(
  '-Wvla', '-Wmissing-prototypes',
  language : 'c',
)

# Code is generated as it is inside Mesa, for us and for the peer in bench.
foreach flag : mesa.get_variable('c_args') + mesa.get_variable('c_cpp_args')
  if not flag.startswith('-W')
    add_project_arguments(flag, language : 'c')
  endif
endforeach
add_project_link_arguments(
  mesa.get_variable('ld_args_gc_sections'),
  language : ['c', 'cpp'],
)

# Coverage guides the fuzzers through our code, and not through Mesa's.
if get_option('fuzzers')
  add_project_arguments('-fsanitize=fuzzer-no-link', language : ['c', 'cpp'])
endif

# What every part needs: our headers, by their path from src, and Mesa's.
idep_agxc_base = declare_dependency(
  include_directories : [
    include_directories('include', 'src'), inc_include, inc_src,
  ],
  dependencies : idep_mesautil,
)

# Of the shared libraries. A soname takes the first number. Raise it when a
# structure that callers allocate changes, so that programs already built keep
# the old libraries.
library_version = '2.0.0'

subdir('src/support')
subdir('src/spirv')
subdir('src/compat')
subdir('src/dump')
subdir('src/isa')
subdir('src/compiler')
subdir('src/sim')
subdir('src/kernel')
subdir('src/builtins')
subdir('src/frontend')
subdir('src/check')
subdir('src/driver')
subdir('src/vgpu')
subdir('src/launch')
subdir('src/tools')
subdir('install')
subdir('bench')
subdir('tests')
