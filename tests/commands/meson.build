# SPDX-License-Identifier: MIT

command_helpers = []
foreach name, source : {'serialize': 'serialize.c', 'embed': '../../examples/embed.c'}
  command_helpers += executable(
    name,
    files(source),
    dependencies : idep_agxc_frontend,
    build_by_default : false,
  )
endforeach

foreach name : ['compile', 'run', 'source', 'data', 'images', 'prints', 'driver_work', 'profile', 'bad_input', 'sandbox']
  test(
    'commands_' + name,
    prog_python,
    args : files('test_@0@.py'.format(name)),
    depends : [agx_as, agx_compile, agx_run, command_helpers],
  )
endforeach

test(
  'commands_bisect',
  executable(
    'bisect',
    files('../../src/tools/compile/bisect.c', 'bisect.c'),
    dependencies : idep_agxc_frontend,
    build_by_default : false,
  ),
)
