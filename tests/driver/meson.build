# SPDX-License-Identifier: MIT

# These need no driver build. scripts/test-drivers runs the ones that do.

test(
  'driver',
  executable(
    'driver_test',
    files('preprocess_test.cpp', 'queries_test.cpp', 'shim.c'),
    dependencies : [dep_gtest, idep_agxc_driver],
    build_by_default : false,
  ),
  protocol : 'gtest',
)

test(
  'driver_operations',
  executable(
    'operations_test',
    files('coverage_test.cpp', 'probes.c', 'subgroups_test.cpp', 'trials.c'),
    dependencies : [
      dep_gtest, idep_agxc_check, idep_agxc_compiler, idep_upstream,
    ],
    build_by_default : false,
  ),
  protocol : 'gtest',
)

test(
  'driver_numbering',
  executable(
    'numbering',
    'numbering.c',
    dependencies : idep_agxc_driver,
    build_by_default : false,
  ),
)

replay = executable(
  'replay',
  files('probes.c', 'replay.c'),
  dependencies : [idep_agxc_driver, idep_agxc_readers],
  build_by_default : false,
)

test(
  'driver_entry_points',
  prog_python,
  args : [files('test_entry_points.py'), 'Flags', 'Dumps'],
  depends : [replay, agx_compile],
)

# The tsan profile is for this one.
test(
  'driver_threads',
  prog_python,
  args : [files('test_entry_points.py'), 'Threads', 'Corpus'],
  depends : replay,
)

# Here ours is the back end that is renamed, so that Mesa's is built only once.
replay_both = executable(
  'replay_both',
  files('probes.c', 'replay.c'),
  driver_files,
  c_args : driver_renaming_args,
  link_with : static_library(
    'with_upstream',
    driver_with_upstream,
    dependencies : idep_upstream,
    build_by_default : false,
  ),
  dependencies : [idep_agxc_compiler, idep_agxc_isa, idep_agxc_readers],
  build_by_default : false,
)

test(
  'driver_choice',
  prog_python,
  args : files('test_choice.py'),
  depends : [replay, replay_both],
)

test('bisect_shaders', prog_python, args : files('test_bisect.py'))

# .ci/long/both-back-ends links this into a driver.
static_library(
  'spoil',
  'spoil.c',
  dependencies : idep_agxc_compiler,
  build_by_default : false,
)

test('driver_scripts', prog_python, args : files('test_mesa_driver.py'))
