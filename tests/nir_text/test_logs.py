# SPDX-License-Identifier: MIT

"""What Mesa's own back end prints for the corpus compiles as it is.

Usage: test_logs.py AGX_COMPILE UPSTREAM_COMPILE STEP
"""

import os
import subprocess
import sys
import unittest
from pathlib import Path

AGX_COMPILE, UPSTREAM_COMPILE, STEP = sys.argv[1:]
SHADERS_A_LOG = 100


class Logs(unittest.TestCase):
    def test_every_shader_of_a_log_compiles(self):
        corpus = Path(os.environ["AGXC_SHARED"], "corpus")
        paths = sorted(corpus.glob("*/*.nir"))[::int(STEP)]
        self.assertTrue(paths)

        for start in range(0, len(paths), SHADERS_A_LOG):
            some = paths[start:start + SHADERS_A_LOG]
            log = subprocess.check_output(
                [UPSTREAM_COMPILE, *some], stderr=subprocess.STDOUT,
                env={**os.environ,
                     "AGX_MESA_DEBUG": "shaders,shaderdb,internal"})
            done = subprocess.run([AGX_COMPILE, "--stats=tsv", "-"], input=log,
                                  capture_output=True)

            with self.subTest(first=some[0].name):
                self.assertEqual(done.returncode, 0, done.stderr.decode())
                self.assertEqual(len(done.stdout.splitlines()), len(some) + 1)


if __name__ == "__main__":
    if "AGXC_SHARED" not in os.environ:
        print("skipped: AGXC_SHARED does not name the corpus's folder")
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
