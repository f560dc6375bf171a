# SPDX-License-Identifier: MIT

"""What the libraries export, and what the manual pages say.

Usage: test_installed.py SHARED_LIBRARY STATIC_LIBRARY LAUNCH_LIBRARY PAGE...
"""

import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

SHARED, STATIC, LAUNCH, *PAGES = map(Path, sys.argv[1:])
SOURCE = Path(os.environ["AGXC_SOURCE"])
BUILD = Path(os.environ["AGXC_BUILD"])
HEADERS = [h for h in sorted(SOURCE.glob("include/agxc/*.h"))
           if not h.name.startswith("nir")]


def output(*command):
    return subprocess.check_output(command, text=True)


def symbols(*arguments):
    lines = output("nm", "--defined-only", "--extern-only", *arguments)
    return set(re.findall(r"^\w+ \w (\S+)$", lines, re.M))


def compile_header(header, language, *flags):
    return output("cc", "-x", language, f"-I{SOURCE}/include", *flags,
                  "-include", header, os.devnull)


def functions(headers):
    text = "".join(compile_header(header, "c", "-E") for header in headers)
    return (set(re.findall(r"\b(agxc_\w+)\(", text)) - set(
        re.findall(r"static inline[\w\s*]*\b(agxc_\w+)\(", text)))


class Libraries(unittest.TestCase):
    def test_the_shared_ones_export_the_headers_functions_alone(self):
        declared = functions(h for h in HEADERS if h.name != "device.h")
        self.assertIn("agxc_compile", declared)
        self.assertEqual(symbols("--dynamic", SHARED), declared)
        self.assertEqual(symbols("--dynamic", LAUNCH),
                         functions(HEADERS) - declared)

    def test_neither_shared_one_needs_the_other_or_libdrm(self):
        for library in SHARED, LAUNCH:
            needed = re.findall(r"NEEDED.*", output("readelf", "-d", library))
            self.assertIn("libc.so", str(needed))
            self.assertNotRegex(str(needed), "agxc|drm")

    def test_each_header_stands_alone_in_c_and_cpp(self):
        for header in HEADERS:
            for language, standard in ("c", "c99"), ("c++", "c++11"):
                with self.subTest(header=header.name, language=language):
                    compile_header(header, language, f"-std={standard}",
                                   "-fsyntax-only")

    def test_the_static_one_holds_only_our_names(self):
        defined = symbols(STATIC)
        self.assertIn("agxc_compile_nir", defined)
        # Sanitizers add names that start with underscores.
        self.assertEqual(
            {s for s in defined if not s.startswith(("agxc_", "__"))}, set())

    def test_nothing_of_mesas_is_installed(self):
        plan = json.loads(
            (BUILD / "meson-info/intro-install_plan.json").read_text())
        entries = [e for kind in plan.values() for e in kind.values()]
        self.assertTrue(entries)
        self.assertEqual([e for e in entries if e["subproject"]], [])


class ManualPages(unittest.TestCase):
    def test_each_option_has_an_entry(self):
        for page in PAGES:
            with self.subTest(page.name):
                usage = output(BUILD / "src/tools" / page.stem, "--help")
                options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", usage, re.M)
                text = page.read_text().replace(r"\-", "-")
                entries = " ".join(re.findall(r"^\.TP\n(.*)", text, re.M))
                self.assertIn("--help", options)
                self.assertEqual([o for o in options if o not in entries], [])
                self.assertIn(".SH EXAMPLES", text)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
