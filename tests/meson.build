# SPDX-License-Identifier: MIT

# Links GoogleTest's main. Without GoogleTest, the tests that use it drop out.
dep_gtest = dependency(
  'gtest',
  main : true,
  required : false,
  disabler : true,
  allow_fallback : false,
)

dir_compat = meson.current_source_dir() / 'compat'

# Every test runs with these set.
test_env = environment(
  {
    'AGXC_SOURCE': meson.project_source_root(),
    'AGXC_BUILD': meson.project_build_root(),
    'AGXC_MESA_SOURCE': dir_mesa,
    'PYTHONDONTWRITEBYTECODE': '1',
    'TSAN_OPTIONS': 'suppressions=' + dir_compat / 'tsan.supp',
    'UBSAN_OPTIONS': 'halt_on_error=1:abort_on_error=1:print_stacktrace=1:'
      + 'suppressions=' + dir_compat / 'ubsan.supp',
  },
)

# `meson test --suite long` runs the slow ones.
add_test_setup(
  'default',
  is_default : true,
  env : test_env,
  exclude_suites : ['long'],
  timeout_multiplier : 40,
)

subdir('compat')
subdir('nir_text')
subdir('isa')
subdir('random')
subdir('sim')
subdir('compiler')
subdir('frontend')
subdir('check')
subdir('mutation')
subdir('fuzz')
subdir('scripts')
subdir('bench')
subdir('corpus')
subdir('vgpu')
subdir('texture')
subdir('vulkan')
subdir('launch')
subdir('hardware')
subdir('compute')
subdir('spirv')
subdir('oracle')
subdir('commands')
subdir('dump')
subdir('install')
subdir('builtins')
subdir('driver')
