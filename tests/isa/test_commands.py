# SPDX-License-Identifier: MIT
"""agx_as and agx_dis, as users call them."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TOOLS = Path(os.environ['AGXC_BUILD']) / 'src' / 'tools'


class Commands(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_tool(self, tool, *args, stdin=b'', status=0):
        result = subprocess.run([TOOLS / tool, *args], input=stdin,
                                cwd=self.folder, capture_output=True)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_constants_code_and_padding_round_trip(self):
        source = ('   .long 0x3f800000, 0x00000088\n   .zero 120\n'
                  '   fadd r0, r1, u2\n   stop\n   trap\n')
        (self.folder / 'a.s').write_text(source)
        self.run_tool('agx_as', 'a.s', '-o', 'a.bin')
        self.run_tool('agx_dis', 'a.bin', '-o', 'b.s')
        self.assertEqual((self.folder / 'b.s').read_text(), source)

        listing = self.run_tool('agx_dis', '--bytes', 'a.bin').stdout
        self.assertIn(b'stop\t; 86: 8800', listing)
        self.assertEqual(self.run_tool('agx_as', stdin=listing).stdout,
                         (self.folder / 'a.bin').read_bytes())

    def test_hexadecimal(self):
        self.assertEqual(self.run_tool('agx_as', '-x', stdin=b'stop').stdout,
                         b'8800\n')
        self.assertEqual(
            self.run_tool('agx_dis', '-x', stdin=b'38 01\r\n8800').stdout,
            b'   wait slot=1\n   stop\n')
        for text, place in (b'880', b'1:3'), (b'8800\n 0x8800', b'2:2'):
            self.assertIn(b'<stdin>:' + place + b': error', self.run_tool(
                'agx_dis', '-x', stdin=text, status=1).stderr)

    def test_hexadecimal_as_a_c_array_saved_on_windows(self):
        text = '0x38, 0X01,\r\n0x88,0x00'.encode('utf-8-sig')
        self.assertEqual(self.run_tool('agx_dis', '-x', stdin=text).stdout,
                         b'   wait slot=1\n   stop\n')

    def test_start_overrides_the_guess(self):
        result = self.run_tool('agx_dis', '-s', '2', stdin=b'\x88\0\x88\0')
        self.assertEqual(result.stdout, b'   .byte 0x88, 0x00\n   stop\n')

    def test_unknown_code_is_shown_and_fails(self):
        result = self.run_tool('agx_dis', stdin=b'\xff\xff\x88\0', status=1)
        self.assertEqual(result.stdout, b'   .byte 0xff, 0xff\n   stop\n')
        self.assertIn(b'2 of its 4 bytes', result.stderr)

    def test_failure_keeps_existing_files(self):
        (self.folder / 'a.s').write_text('stop\nstpo\n')
        (self.folder / 'a.bin').write_text('old')
        result = self.run_tool('agx_as', 'a.s', '-o', 'a.bin', status=1)
        self.assertIn(b"a.s:2:1: error: unknown instruction 'stpo'",
                      result.stderr)
        self.run_tool('agx_dis', 'a.bin', '-o', './a.bin', status=2)
        self.assertEqual((self.folder / 'a.bin').read_text(), 'old')

    def test_an_output_keeps_its_permissions(self):
        output = self.folder / 'a.bin'
        output.touch(0o600)
        self.run_tool('agx_as', '-o', output, stdin=b'stop')
        self.assertEqual(output.read_bytes(), b'\x88\0')
        self.assertEqual(output.stat().st_mode & 0o777, 0o600)

    def test_calls(self):
        for tool in 'agx_as', 'agx_dis':
            self.assertIn(b'Examples:', self.run_tool(tool, '--help').stdout)
            self.assertRegex(self.run_tool(tool, '--version').stdout.decode(),
                             rf'^{tool} \(agxc\) \d')
            self.run_tool(tool, '--no-such-option', status=2)
            self.run_tool(tool, 'a', 'b', status=2)
            self.assertIn(b'<stdin>: ', self.run_tool(tool, status=1).stderr)
            self.assertIn(b'missing',
                          self.run_tool(tool, 'missing', status=1).stderr)


if __name__ == '__main__':
    unittest.main()
