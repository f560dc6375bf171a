# SPDX-License-Identifier: MIT

builtins_test = executable(
  'builtins_test',
  files(
    'fill_copy_test.cpp',
    'harness.cpp',
    'libagx_test.cpp',
    'plan_test.cpp',
    'shim.c',
    'spmd_atomic_test.cpp',
    'spmd_vector_test.cpp',
    'vload_vstore_test.cpp',
  ),
  dependencies : [idep_agxc_builtins, dep_gtest],
  build_by_default : false,
)

test('builtins', builtins_test, args : '--gtest_filter=-*Long*')
test(
  'builtins_long',
  builtins_test,
  args : '--gtest_filter=*Long*',
  suite : 'long',
  timeout : 120,
)

plan_fill = executable(
  'plan_fill',
  meson.project_source_root() / 'examples/plan_fill.c',
  dependencies : idep_agxc_builtins,
  build_by_default : false,
)

test(
  'builtins_commands',
  prog_python,
  args : files('test_commands.py'),
  env : {'PLAN_FILL': plan_fill.full_path()},
  depends : [agx_compile, agx_run, plan_fill],
)

test(
  'builtins_opencl',
  prog_python,
  args : [files('test_opencl.py'), 'Default'],
  depends : [agx_compile, agx_run],
)

test(
  'builtins_opencl_long',
  prog_python,
  args : [files('test_opencl.py'), 'Long'],
  depends : [agx_compile, agx_run],
  suite : 'long',
  timeout : 120,
)
