# SPDX-License-Identifier: MIT

"""What the tests of the two commands share. The drivers are built already."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "scripts/hardware"), str(ROOT / "scripts/drivers")]


def call(script, *arguments, **variables):
    return subprocess.run([ROOT / "scripts" / script, *map(str, arguments)],
                          env=os.environ | variables, text=True,
                          capture_output=True)


class Rehearsal(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        cls.file = cls.folder / "report.json"

    @classmethod
    def rehearse(cls, *options, **variables):
        done = call("hardware-report", "--virtual", "--no-build", "-o",
                    cls.file, *options, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(cls.file.read_text())

    def compare(self, report):
        """Returns what it says of each step, by verdict."""
        self.file.write_text(json.dumps(report))
        done = call("compare-report", "--no-build", "--verbose", self.file)
        self.assertNotIn("Traceback", done.stderr)
        self.assertIn("NOT FROM HARDWARE", done.stdout)

        said = {"agree": {}, "DISAGREE": {}, "unknown": {}}
        for verdict, name, text in re.findall(
                r"^(agree|DISAGREE|unknown): ([^:\n]+)(.*(?:\n    .*)*)",
                done.stdout, re.M):
            said[verdict][name] = text

        self.assertEqual(done.returncode,
                         int(bool(said["DISAGREE"]) or not said["agree"]))
        return said

    def assert_all_is_well(self, report):
        self.assertIn("NOT FROM HARDWARE", report["source"])
        self.assertTrue(report["complete"])
        self.assertEqual({name: step for name, step in report["steps"].items()
                          if step["status"] != "ran"
                          or not step.get("holds", True)}, {})

        said = self.compare(report)
        self.assertEqual((said["DISAGREE"], said["unknown"]), ({}, {}))
        return said["agree"]
