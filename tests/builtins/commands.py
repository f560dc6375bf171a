# SPDX-License-Identifier: MIT
"""Runs agx_compile and agx_run in a temporary folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(os.environ['AGXC_BUILD']) / 'src' / 'tools'


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def call(self, *command, status=0):
        """Returns the output, or for a failure the error."""
        result = subprocess.run(command, cwd=self.folder, capture_output=True,
                                text=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result.stderr if status else result.stdout

    def compile(self, *args, status=0):
        return self.call(TOOLS / 'agx_compile', *args, status=status)

    def launch(self, shader, arguments, *options, groups=1):
        """Takes bytes for a buffer and TYPE:VALUE for a value, and returns
        what each buffer holds afterwards."""
        command = [TOOLS / 'agx_run', shader, '--groups', str(groups)]
        saved = []

        for slot, argument in enumerate(arguments):
            if isinstance(argument, str):
                command += ['--value', f'{slot}={argument}']
            else:
                (self.folder / f'in{slot}').write_bytes(argument)
                saved.append(self.folder / f'out{slot}')
                command += ['--buffer', f'{slot}=in{slot}',
                            '--save', f'{slot}=out{slot}']

        self.call(*command, *options)
        return [path.read_bytes() for path in saved]
