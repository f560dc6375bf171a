# SPDX-License-Identifier: MIT

"""What scripts/mesa-driver does to a tree, and how tests are run on a build."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(os.environ["AGXC_SOURCE"])
MESA = Path(os.environ["AGXC_MESA_SOURCE"])
sys.path.insert(0, str(ROOT / "scripts/drivers"))

import builds  # noqa: E402
import jobs  # noqa: E402

# Stands in for shader_runner. Each file's name says what the test does.
RUNNER = """#!/bin/sh
number=0
for test; do
   number=$((number + 1))
   echo "PIGLIT TEST: $number - $test"
   case $test in
   crash) kill -SEGV $$ ;;
   skip) echo 'PIGLIT: {"result": "skip" }'; exit ;;
   *) echo "ran $test" ;;
   esac
done
"""


class InFolder(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a tree ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)


@unittest.skipUnless(shutil.which("rsync"), "needs rsync")
class Tree(InFolder):
    def setUp(self):
        super().setUp()
        shutil.copytree(MESA / "src/asahi/vulkan",
                        self.folder / "src/asahi/vulkan")
        for name in ("VERSION", "src/asahi/meson.build",
                     "src/asahi/lib/agx_device.c",
                     "src/gallium/drivers/asahi/agx_disk_cache.c"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(MESA / name, self.folder / name)

    def script(self, *words):
        return subprocess.run(
            [ROOT / "scripts/mesa-driver", "--tree", self.folder, *words],
            capture_output=True, text=True)

    def contents(self):
        return {path: path.is_file() and path.read_bytes()
                for path in self.folder.rglob("*")}

    def test_the_build_gains_one_line_and_all_is_undone(self):
        before = self.contents()
        for _ in range(2):
            self.assertEqual(self.script("apply").returncode, 0)

        build = self.folder / "src/asahi/meson.build"
        lines = build.read_bytes().splitlines(True)
        lines.remove(b"   subdir('agxc')\n")
        self.assertEqual(b"".join(lines), before[build])
        self.assertTrue((build.parent / "agxc/src/driver").is_dir())

        self.assertEqual(self.script("undo").returncode, 0)
        self.assertEqual(self.contents(), before)

    def test_the_optional_patches_come_and_go(self):
        before = self.contents()
        marks = {"agxc_cache_key": "hk_shader.c",
                 "tables_uniform": "hk_shader.h",
                 "KHR_cooperative_matrix": "hk_physical_device.c"}

        for options, count in [(["--tables"], 2), (["--patches"], 3), ([], 1),
                               (["--patches", "--tables"], 3),
                               (["--patches"], 3)]:
            self.assertEqual(self.script(*options, "apply").returncode, 0)
            found = [mark for mark, name in marks.items() if mark in
                     (self.folder / "src/asahi/vulkan" / name).read_text()]
            self.assertEqual(found, list(marks)[:count])

        self.assertEqual(self.script("undo").returncode, 0)
        self.assertEqual(self.contents(), before)

    def test_both_back_ends_come_and_go(self):
        before = self.contents()
        build = self.folder / "src/asahi/meson.build"

        for options in ["--both"], [], ["--both"]:
            self.assertEqual(self.script(*options, "apply").returncode, 0)
            self.assertEqual("in_mesa/both" in build.read_text(), bool(options))

        self.assertEqual(self.script("--both", "--tables").returncode, 2)
        self.assertEqual(self.script("undo").returncode, 0)
        self.assertEqual(self.contents(), before)

    def test_a_newer_release_is_tried_with_a_warning(self):
        for version in "26.2.0-devel", "26.10.0", "100.0.0":
            (self.folder / "VERSION").write_text(version + "\n")
            done = self.script("apply")
            self.assertEqual(done.returncode, 0)
            self.assertRegex(done.stderr, f"warning: .* is Mesa {version}")
            self.assertTrue((self.folder / "src/asahi/agxc").is_dir())

    def test_an_older_release_is_refused_by_name(self):
        (self.folder / "VERSION").write_text("26.0.9\n")
        before = self.contents()
        done = self.script("apply")
        self.assertEqual(done.returncode, 1)
        self.assertIn("is Mesa 26.0.9", done.stderr)
        self.assertEqual(self.contents(), before)


class Batches(InFolder):
    def test_each_test_gets_its_own_ending(self):
        runner = self.folder / "runner"
        runner.write_text(RUNNER)
        runner.chmod(0o755)
        files = ("a", "crash", "skip", "b", "c", "crash")

        results = jobs.run(jobs.Job("group", "name", (str(runner),), {}, files),
                           builds.Build(self.folder, {}, self.folder / "clc"))

        self.assertEqual([(r.name, r.fault, r.skipped) for r in results], [
            ("a", None, False), ("crash", "SIGSEGV", False),
            ("skip", None, True), ("b", None, False), ("c", None, False),
            ("crash", "SIGSEGV", False)])
        self.assertEqual(results[4].log, "ran c\n")
        self.assertEqual(results[5].replay.files, ("b", "c", "crash"))


if __name__ == "__main__":
    unittest.main()
