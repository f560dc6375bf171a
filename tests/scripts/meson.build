# SPDX-License-Identifier: MIT

test('setup', prog_python, args : files('test_setup.py'), suite : 'scripts')
