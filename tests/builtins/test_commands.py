# SPDX-License-Identifier: MIT
"""The built-ins through agx_compile and agx_run, and the example."""

import os
import unittest

from commands import CommandTest

# Prints what a driver would take from a header.
EMBEDDER = r'''
#include <stdio.h>
#include "kernel.h"
#include "kernel.h"

int main(void)
{
   printf("%d %d %d %d\n", PREFIX_WORKGROUP_SIZE_X, PREFIX_ARGUMENT_BLOCK_SIZE,
          PREFIX_ARG3_OFFSET, PREFIX_ARG3_SIZE);
   for (unsigned i = 0; i < PREFIX_BINARY_SIZE; ++i)
      printf("%02x", prefix_binary[i]);
   return 0;
}
'''


class Commands(CommandTest):
    def test_listed_names_compile(self):
        names = self.compile('--list-builtins').splitlines()
        self.assertIn('copy_shifted', names)
        self.assertIn('vstorea_half3_rtn_double', names)

        for name in names[::17]:
            self.assertIn('device_store',
                          self.compile('--builtin', name, '-S'))

    def test_an_unknown_name_is_an_error(self):
        error = self.compile('--builtin', 'fill', '-o', 'a.bin', status=1)
        self.assertIn('"fill"', error)
        self.assertIn('--list-builtins', error)
        self.assertFalse((self.folder / 'a.bin').exists())

    def test_run_a_fill_and_a_copy(self):
        filled, = self.launch('fill_align1_pattern2',
                              [b'.' * 40, 'u64:3', 'u64:35', 'u8:97,98'])
        self.assertEqual(filled, b'...' + b'ab' * 17 + b'a..')

        source = bytes(range(100))
        copied, _ = self.launch(
            'copy_shifted', [bytes(100), 'u64:1', source, 'u64:6', 'u64:94'])
        self.assertEqual(copied, b'\0' + source[6:] + bytes(5))

    def check_header(self, option, identifier):
        builtin = ['--builtin', 'fill_align1_pattern32']
        self.compile(*builtin, '-o', 'kernel.bin')
        self.compile(*builtin, option, '-o', 'kernel.h')

        source = EMBEDDER.replace('PREFIX', identifier.upper())
        source = source.replace('prefix', identifier)
        (self.folder / 'embed.c').write_text(source)
        self.call('cc', '-std=c99', '-Wall', '-Wextra', '-Wpedantic',
                  '-Werror', 'embed.c', '-o', 'embed')

        binary = (self.folder / 'kernel.bin').read_bytes()
        self.assertEqual(self.call('./embed'), '32 56 24 32\n' + binary.hex())

    def test_header_holds_the_binary_and_its_launch(self):
        self.check_header('--header', 'fill_align1_pattern32')

    def test_header_names_are_only_identifiers(self):
        self.check_header('--header=2d */\n#error é', 'agx_2d_____error___')

    def test_example(self):
        self.assertEqual(
            self.call(os.environ['PLAN_FILL']).splitlines(),
            ['fill_align1_pattern4: 32 threads, 28 bytes of arguments',
             '...' + 'agx!' * 13 + 'ag.......'])


if __name__ == '__main__':
    unittest.main()
