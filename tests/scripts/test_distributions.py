# SPDX-License-Identifier: MIT

"""The scripts on a system with this one's programs, less dpkg and apt."""

import fnmatch
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(os.environ["AGXC_SOURCE"])
PACKAGING = ("apt*", "dpkg*", "dnf*", "pacman*", "micromamba")

# What the scripts that need arguments are called with
ARGUMENTS = {
    "bisect-shaders": ["true"],
    "build": ["debug"],
    "compare-report": [ROOT / "tests/hardware/report.json"],
    "convert-dumps": ["dump.nir"],
    "corpus": ["--standard"],
    "draw-triangle": ["triangle.png"],
    "fuzz": ["nir_text"],
    "glslang": ["--version"],
    "install": ["prefix"],
    "long-runs": ["threads"],
    "virtual-gpu": ["true"],
}


class Distributions(unittest.TestCase):
    def system(self, installer, *hidden):
        """Makes the only folder in PATH, and an empty cache."""
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        programs = self.folder / "bin"
        programs.mkdir()

        names = set(os.listdir("/usr/bin"))
        for pattern in PACKAGING + hidden:
            names -= set(fnmatch.filter(names, pattern))
        for name in names:
            os.symlink(f"/usr/bin/{name}", programs / name)
        if installer:
            (programs / installer).symlink_to("/usr/bin/false")

        # With Mesa named, nothing is downloaded.
        self.environment = {"PATH": str(programs), "HOME": folder.name,
                            "AGXC_MESA": str(self.folder / "no Mesa")}

    def call(self, *command):
        return subprocess.run(command, env=self.environment, cwd=self.folder,
                              stdin=subprocess.DEVNULL, capture_output=True,
                              text=True)

    def shell(self, commands):
        return self.call("bash", "-c", f'source "$0"; {commands}',
                         ROOT / "scripts/lib/setup.sh")

    def test_each_installer_gets_its_own_names(self):
        for installer, advice in [
            ("dnf", "Run: sudo dnf install ninja-build gcc-c++ flex"),
            ("pacman", "Run: sudo pacman -S --needed ninja gcc flex"),
            (None, "these Debian packages: ninja-build g++ flex"),
        ]:
            self.system(installer, "ninja", "c++", "flex")
            done = self.shell("need_packages bash ninja-build g++ flex")
            self.assertEqual(done.returncode, 1)
            self.assertTrue(done.stderr.endswith(advice + "\n"), done.stderr)

    def test_what_only_debian_has_is_not_asked_of_dnf(self):
        self.system("dnf", "clang-15", "flex")
        self.assertEqual(
            self.shell("need_packages clang-15 flex").stderr,
            "agxc: this needs Debian, for its packages clang-15, and other "
            "packages are missing. Run: sudo dnf install flex\n")

    @unittest.skipUnless(shutil.which("dpkg-query"), "dpkg is the reference")
    def test_all_that_dpkg_has_installed_is_found_without_it(self):
        self.system("dnf")
        table = self.shell('echo "$package_table"').stdout
        listed = {line.split()[0] for line in table.splitlines() if line}
        states = subprocess.check_output(
            ["dpkg-query", "-Wf", "${db:Status-Status} ${Package}\n"],
            text=True).splitlines()
        installed = {name for name in listed - {"dpkg"}
                     if f"installed {name}" in states}

        self.assertIn("python3-mako", installed)
        done = self.shell("missing_packages " + " ".join(installed))
        self.assertEqual((done.stdout, done.stderr), ("", ""))

    def test_no_library_is_taken_for_a_program(self):
        """A package with no row would be missing for ever."""
        self.system("dnf")
        table = self.shell('echo "$package_table"').stdout
        request = r"(?:need|want)_packages(?:\([^)]*|(?:.*\\\n)*.*)"
        libraries = {
            name for folder in ("scripts", ".ci")
            for path in (ROOT / folder).rglob("*") if path.is_file()
            for text in re.findall(request, path.read_text(errors="replace"))
            for name in re.findall(r"(?<![\w/$-])lib[\w.+-]+", text)}

        self.assertIn("libdrm-dev", libraries)
        self.assertEqual(libraries - set(table.split()), set())

    def test_each_kind_of_probe_can_fail(self):
        self.system("dnf")
        for probe in ("has_program", "has_python", "has_module", "has_header",
                      "has_library", "has_file", "has_llvm_header"):
            done = self.shell(f"{probe} no_such_thing")
            self.assertEqual(done.returncode, 1, probe)

    def test_every_script_says_what_is_missing(self):
        self.system("dnf", "ninja", "meson", "clang-15")

        # A copy, so that no script finds a build or the test data.
        copy = self.folder / "agxc"
        for name in "scripts", "bench", ".ci":
            shutil.copytree(ROOT / name, copy / name)
        (copy / "subprojects").mkdir()
        shutil.copy(ROOT / "subprojects/mesa.wrap", copy / "subprojects")
        for name in "tests", "examples":
            (copy / name).symlink_to(ROOT / name)

        # These two fetch a file, and explain only where the system has none.
        optional = {"glslang": "glslang 13 or later", "libclc": "AGXC_LIBCLC"}

        for script in sorted((copy / "scripts").iterdir()):
            if script.is_dir():
                continue

            with self.subTest(script.name):
                done = self.call(script, *ARGUMENTS.get(script.name, []))
                said = done.stdout + done.stderr
                self.assertNotRegex(said, "Traceback|command not found")

                if script.name not in optional:
                    self.assertNotEqual(done.returncode, 0)
                    self.assertRegex(said, "sudo dnf install|this needs Debian")
                elif done.returncode:
                    self.assertIn(optional[script.name], said)


if __name__ == "__main__":
    unittest.main()
