# SPDX-License-Identifier: MIT
"""A seeded share of the random programs, and proof that they find faults."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ['AGXC_BUILD'])


def run(*args):
    return subprocess.run([BUILD / 'tests/random/random_programs', *args],
                          capture_output=True, text=True)


def number(pattern, text):
    return float(re.search(pattern.replace('N', r'([\d.]+)'), text)[1])


class RandomPrograms(unittest.TestCase):
    def test_programs_pass_and_mean_something(self):
        result = run('--count', '300')
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertGreater(number('N pass', result.stdout), 290)
        self.assertGreater(number('N spill', result.stdout), 20)
        self.assertGreater(number('N% of', result.stdout), 80)
        self.assertGreater(number('N% compared exactly', result.stdout), 90)

    def test_a_seed_fixes_its_program(self):
        def program(seed):
            text = run('--seed', seed, '--print').stdout
            return text[text.index('impl main'):]

        self.assertEqual(program('5'), program('5'))
        self.assertNotEqual(program('5'), program('6'))

    def find_and_reduce(self, *options):
        found = run('--count', '400', *options)
        self.assertEqual(found.returncode, 1)

        seed = re.search(r'^seed (\d+): (differs|hazard)', found.stdout, re.M)
        return run('--seed', seed[1], '--reduce', '1', *options).stdout

    def test_upstreams_shift_and_mask_fault_is_found_and_reduced(self):
        reduced = self.find_and_reduce('--upstream')
        self.assertLess(number('N nodes', reduced), 12)
        self.assertRegex(reduced, r'(?s)= ushr .* = iand ')

    def test_unprotected_shuffles_are_found_and_reduced(self):
        reduced = self.find_and_reduce('--disable', 'divergent_shuffle')
        self.assertLess(number('N nodes', reduced), 30)
        self.assertRegex(reduced, r'@(shuffle|quad_|rotate|read_|\w+_scan|red)')

    def test_saved_programs_compile(self):
        with tempfile.TemporaryDirectory() as folder:
            run('--count', '3', '--print', '--save', folder)
            self.assertEqual(len(list(Path(folder).glob('*.nir'))), 3)
            subprocess.run([BUILD / 'src/tools/agx_compile', '--check', folder],
                           check=True, capture_output=True)


if __name__ == '__main__':
    unittest.main()
