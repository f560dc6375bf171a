# SPDX-License-Identifier: MIT

"""The search of scripts/bisect-shaders, on a model of a program and a driver.

.ci/long/both-back-ends runs it on real ones.
"""

import contextlib
import io
import os
import random
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, os.environ["AGXC_SOURCE"] + "/scripts/drivers")

import bisect_shaders as tool  # noqa: E402

HASHES = [0, *(random.Random(seed).getrandbits(64) for seed in range(500))]


def chosen(text):
    if text in ("agxc", "upstream"):
        return set(HASHES) if text == "agxc" else set()
    ends = [int(end, 16) for end in text.split("-")]
    return {value for value in HASHES if ends[0] <= value <= ends[-1]}


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        quiet = mock.patch.object(tool, "say")
        quiet.start()
        self.addCleanup(quiet.stop)


class Search(InFolder):
    def bisect(self, step, needed, crashes=False):
        """The program misbehaves if agxc takes all of `needed` in `step`."""
        self.runs = 0

        def run(settings, dumps):
            self.runs += 1
            bad = set(needed) <= chosen(settings[tool.VARIABLES[step]])
            seen = HASHES
            if bad and crashes:
                seen = HASHES[:max(map(HASHES.index, needed)) + 1]
            return tool.Run(settings, bad, [
                tool.Shader(name, value, "FS", None, f"number {value}")
                for name in tool.VARIABLES for value in seen])

        with contextlib.redirect_stdout(io.StringIO()) as printed:
            tool.bisect(run, self.folder)
        return printed.getvalue()

    def test_any_one_shader_is_found_in_either_step(self):
        for step, verb in ("compile", "compiles"), ("preprocess", "processes"):
            for culprit in min(HASHES[1:]), max(HASHES), *HASHES[1::100]:
                for crashes in False, True:
                    self.assertIn(f"{verb} the FS shader {culprit:016x}",
                                  self.bisect(step, [culprit], crashes))
                    self.assertLessEqual(self.runs, 3 + 9 + 1)

    def test_the_shared_part_is_named(self):
        self.assertIn("is in number 0,", self.bisect("compile", [0]))

    def test_a_fault_of_two_shaders_gives_a_range_with_both(self):
        printed = self.bisect("compile", HASHES[5:7])
        self.assertIn("only along with others", printed)
        self.assertIn(f"{0:016x}-{max(HASHES[5:7]):016x}", printed)

    def test_what_cannot_be_bisected_is_said(self):
        shaders = [tool.Shader("compile", 5, "FS", None, "")]
        for verdicts, seen, message in [
            ([True], [], "did not open"),
            ([False], shaders, "behaves with agxc"),
            ([True, True], shaders, "own back end too"),
            ([True, False, False], shaders, "cannot be bisected"),
            ([True, False, True, False, False], shaders, "not repeatable"),
        ]:
            with self.assertRaisesRegex(SystemExit, message):
                tool.bisect(lambda settings, _: tool.Run(
                    settings, verdicts.pop(0), seen), self.folder)


class Judging(InFolder):
    def misbehaves(self, script, **options):
        program = tool.Program(["sh", "-c", script], self.folder, **options)
        return program.run({}).misbehaved

    def test_by_the_ending(self):
        self.assertFalse(self.misbehaves("true", timeout=600))
        self.assertTrue(self.misbehaves("exit 3"))
        self.assertTrue(self.misbehaves("kill -TERM $$"))
        self.assertTrue(self.misbehaves("sleep 600", timeout=0.1))

    def test_by_the_answer(self):
        with mock.patch("builtins.input", side_effect=["", "what", "Y", "no"]):
            self.assertTrue(self.misbehaves("true", asks=True))
            self.assertFalse(self.misbehaves("false", asks=True))


if __name__ == "__main__":
    unittest.main()
