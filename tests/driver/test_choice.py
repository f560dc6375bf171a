# SPDX-License-Identifier: MIT

"""AGXC_BACKEND and its kin, through replay.c linked with both back ends."""

import re
import unittest

from test_entry_points import Replaying, run


class Choice(Replaying):
    def both(self, *files, threads=1, **environment):
        """Gives the results, and each step's lines of the log."""
        log = self.folder() / "log"
        self.done = run("tests/driver/replay_both", threads, *files,
                        AGXC_BACKEND_LOG=log, **environment)
        self.assertEqual(self.done.returncode, 0, self.done.stderr[-2000:])

        lines = [line.split("\t") for line in log.read_text().splitlines()]
        self.assertEqual({len(line) for line in lines}, {6})
        return (re.findall(r"^result (\w+)$", self.done.stdout, re.M),
                *([line[1:] for line in lines if line[0] == step]
                  for step in ("preprocess", "compile")))

    def test_the_default_is_agxc_as_if_it_were_alone(self):
        alone = self.results()
        self.assertEqual(self.both()[0], alone)
        self.assertEqual(self.both(AGXC_BACKEND="agxc")[0], alone)
        self.assertEqual(self.both(AGXC_BACKEND="0-f")[0], alone)

    def test_upstream_runs_nothing_of_agxc(self):
        results, *steps = self.both(AGXC_BACKEND="upstream",
                                    AGXC_DISABLE="no_such_pass")
        self.assertEqual(self.done.stderr, "")
        self.assertEqual({line[1] for step in steps for line in step},
                         {"upstream"})
        self.assertNotEqual(results, self.results())

    def test_a_range_takes_its_shaders_and_changes_no_hash(self):
        theirs, _, lines = self.both(AGXC_BACKEND="upstream")
        ours = self.both(AGXC_PREPROCESS="upstream")[0]
        hashes = [line[0] for line in lines]
        first, last = sorted(set(hashes))[10], sorted(set(hashes))[20]

        for text, low, high in [(f"{first}-{last}", first, last),
                                (first.upper(), first, first),
                                ("4-a", "4", "b"), ("c", "c", "d")]:
            with self.subTest(text):
                folder = self.folder()
                results, _, lines = self.both(AGXC_BACKEND=text,
                                              AGXC_DUMP=folder)
                inside = [low <= value <= high for value in hashes]
                self.assertIn(True, inside)
                self.assertEqual([line[0] for line in lines], hashes)
                self.assertEqual(results, [
                    a if chosen else b
                    for a, b, chosen in zip(ours, theirs, inside)])
                self.assertEqual(
                    {path.name for path in folder.iterdir()},
                    {line[3] for line, chosen in zip(lines, inside) if chosen})

    def test_preprocessing_has_a_range_of_its_own(self):
        _, preprocessed, compiled = self.both(AGXC_PREPROCESS="0-7")
        self.assertEqual({line[1] for line in compiled}, {"agxc"})
        self.assertEqual({(line[0] < "8", line[1]) for line in preprocessed},
                         {(True, "agxc"), (False, "upstream")})

    def test_an_error_is_logged_and_upstream_takes_over(self):
        expected = self.both(AGXC_BACKEND="upstream", AGXC_PREPROCESS="agxc")[0]
        results = self.both(AGXC_DISABLE="no_such_pass", threads=4,
                            AGX_MESA_DEBUG="shaders")[0]
        self.assertEqual(results, expected)
        for message in "agxc: cannot compile", "no_such_pass", "it instead":
            self.assertEqual(self.done.stderr.count(message), 4 * len(results))

    def test_each_choice_has_a_cache_key_and_keeps_the_cache(self):
        choices = [{}, {"AGXC_BACKEND": "upstream"}, {"AGXC_BACKEND": "0-7"},
                   {"AGXC_BACKEND": "0-8"}, {"AGXC_PREPROCESS": "0-7"},
                   {"AGXC_PREPROCESS": "upstream"},
                   {"AGXC_BACKEND_LOG": self.folder() / "log"}]
        keys = {re.search(r"cache key (\w+)\ndisk cache on", run(
            "tests/driver/replay_both", 1, **choice).stdout)[1]
            for choice in choices}
        self.assertEqual(len(keys), len(choices))

    def test_a_wrong_choice_ends_the_program(self):
        for name in "AGXC_BACKEND", "AGXC_PREPROCESS":
            for text in ("mesa", "-", "1-", "-1", "0x1", " 1", "1-2-3", "9-1",
                         "1" * 17):
                done = run("tests/driver/replay_both", 1, **{name: text})
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertRegex(done.stderr, f'^agxc: {name}: .*"{text}"')

    def test_agxc_alone_does_not_pass_for_upstream(self):
        self.results(AGXC_BACKEND="agxc")
        done = run("tests/driver/replay", 1, AGXC_BACKEND="upstream")
        self.assertEqual(done.returncode, 1)
        self.assertIn("agxc alone", done.stderr)


if __name__ == "__main__":
    unittest.main()
