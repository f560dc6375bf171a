# SPDX-License-Identifier: MIT

"""The drivers' entry points and their environment, through replay.c."""

import os
import re
import resource
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["AGXC_BUILD"])
MESA = (Path(os.environ["AGXC_MESA_SOURCE"]) / "VERSION").read_text().strip()

# What shader-db's report.py needs of a line, in the order that Mesa prints
STATISTICS = re.compile(
    r"^\w+ shader: (?P<instrs>\d+) instrs, \d+ alu, \d+ fscib, \d+ ic, "
    r"\d+ code size, \d+ gprs, \d+ uniforms, \d+ scratch, \d+ threads, "
    r"\d+ loops, (?P<spills>\d+):\d+ spills:fills, "
    r"(?P<preamble>\d+) preamble inst$", re.M)


def run(program, *arguments, **environment):
    return subprocess.run(
        [BUILD / program, *map(str, arguments)], capture_output=True,
        text=True, env={**os.environ, **environment},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))


class Replaying(unittest.TestCase):
    def replay(self, *files, threads=1, **environment):
        done = run("tests/driver/replay", threads, *files, **environment)
        self.assertEqual(done.returncode, 0, done.stderr[-2000:])
        return done

    def results(self, *files, **settings):
        printed = self.replay(*files, **settings).stdout
        return re.findall(r"^result (\w+)$", printed, re.M)

    def folder(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return Path(folder.name)


class Threads(Replaying):
    def test_eight_threads_and_another_run_agree(self):
        alone = self.results()
        self.assertGreater(len(alone), 80)
        self.assertEqual(self.results(threads=8, MALLOC_PERTURB_="77"), alone)

    def test_eight_threads_dump_at_once(self):
        alone, together = self.folder(), self.folder()
        self.replay(AGXC_DUMP=alone)
        self.replay(threads=8, AGXC_DUMP=together)
        self.assertEqual(set(os.listdir(together)), set(os.listdir(alone)))

    def test_eight_threads_dump_the_same_shader(self):
        alone, together = self.folder(), self.folder()
        self.replay(AGXC_DUMP=alone)
        shader = min(alone.iterdir(), key=lambda file: file.stat().st_size)
        done = self.replay(*[shader] * 200, threads=8, AGXC_DUMP=together)
        self.assertEqual(done.stderr, "")
        self.assertEqual(len(os.listdir(together)), 1)


@unittest.skipUnless("AGXC_SHARED" in os.environ, "needs the shader corpus")
class Corpus(Replaying):
    def test_eight_threads_and_another_run_agree(self):
        """AGXC_EVERY=1 takes the whole corpus."""
        corpus = Path(os.environ["AGXC_SHARED"], "corpus")
        every = int(os.environ.get("AGXC_EVERY", 50))
        files = sorted(corpus.glob("*/*.nir"))[::every]

        alone = self.results(*files)
        self.assertEqual(len(alone), len(files))
        self.assertEqual(
            self.results(*files, threads=8, MALLOC_PERTURB_="77"), alone)


class Flags(Replaying):
    def total(self, column, flags):
        printed = self.replay(AGX_MESA_DEBUG=f"shaderdb,{flags}").stderr
        lines = list(STATISTICS.finditer(printed))
        self.assertEqual(len(lines), printed.count("\n"))
        return sum(int(line[column]) for line in lines)

    def test_none_prints_nothing_and_keeps_the_cache(self):
        done = self.replay(AGX_MESA_DEBUG="", AGXC_DUMP="")
        self.assertEqual(done.stderr, "")
        self.assertRegex(done.stdout,
                         r"\A(result \w+\n)+cache key 0\ndisk cache on\n\Z")

    def test_each_that_changes_the_code_does(self):
        plain = self.results()
        for flag in ("noopt", "wait", "nopreamble", "demand", "nosched",
                     "spill", "nopromote"):
            with self.subTest(flag):
                changed = self.results(AGX_MESA_DEBUG=f"{flag},validate")
                self.assertEqual(len(changed), len(plain))
                self.assertNotEqual(changed, plain)

    def test_the_others_do_not(self):
        self.assertEqual(
            self.results(AGX_MESA_DEBUG="shaders,shaderdb,internal,novalidate"),
            self.results())

    def test_statistics_show_the_flags(self):
        self.assertGreater(self.total("preamble", ""), 0)
        self.assertEqual(self.total("preamble", "nopreamble"), 0)
        self.assertGreater(self.total("spills", "spill"),
                           self.total("spills", ""))

    def test_shaders_prints_nir_and_assembly(self):
        printed = self.replay(AGX_MESA_DEBUG="shaders").stdout
        count = len(re.findall("^result ", printed, re.M))
        self.assertEqual(printed.count("shader: MESA_SHADER_"), count)
        self.assertEqual(printed.count("\n; main\n"), count)
        self.assertNotIn(".long", printed)
        self.assertIn("disk cache off", printed)

    def test_a_failure_names_its_cause_and_its_dump(self):
        folder = self.folder()
        done = run("tests/driver/replay", 1, AGXC_DUMP=folder,
                   AGXC_DISABLE="no_such_pass")
        self.assertLess(done.returncode, 0)
        self.assertIn("no_such_pass", done.stderr)
        self.assertIn(str(next(folder.iterdir())), done.stderr)


class Dumps(Replaying):
    def test_they_replay_to_the_same_binaries(self):
        folder = self.folder() / "made" / "on demand"
        done = self.replay(AGXC_DUMP=folder)
        self.assertIn("disk cache off", done.stdout)
        self.assertEqual({path.read_bytes()[8] for path in folder.iterdir()},
                         {2})
        self.assertEqual(set(self.results(*folder.iterdir())),
                         set(re.findall(r"result (\w+)", done.stdout)))

    def test_a_log_compiles_to_the_binaries_of_the_dumps(self):
        dumps, log = self.folder(), self.folder() / "log.txt"
        log.write_text(self.replay(
            AGXC_DUMP=dumps, AGX_MESA_DEBUG="shaders,internal").stdout)

        def binaries(source):
            folder = self.folder()
            done = run("src/tools/agx_compile", source, "-o", folder)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            return {path.read_bytes() for path in folder.iterdir()}

        expected = binaries(dumps)
        self.assertGreater(len(expected), 40)
        self.assertEqual(binaries(log), expected)

    def test_a_folder_that_cannot_be_made_stops_nothing(self):
        file = self.folder() / "file"
        file.touch()
        done = self.replay(AGXC_DUMP=file / "dumps")
        self.assertIn(f"AGXC_DUMP: {file}/dumps: Not a directory", done.stderr)

    def test_agx_compile_takes_only_sound_ones(self):
        folder = self.folder()
        self.replay(AGXC_DUMP=folder)
        dump = min(folder.iterdir())
        good = dump.read_bytes()
        self.assertEqual(good[:44], b"AGXCDUMP\2\0\0\0"
                         + MESA.encode().ljust(32, b"\0"))
        self.assertEqual(
            run("src/tools/agx_compile", dump, "--stats").returncode, 0)

        def patched(offset, new):
            return good[:offset] + new + good[offset + len(new):]

        dump.write_bytes(patched(12, b"25.3.0-devel"))
        self.assertEqual(
            run("src/tools/agx_compile", dump, "--stats").returncode, 0)

        for damaged, message in [
            (patched(8, b"\3"), "format version 3"),
            (patched(8, b"\1\0\0\00025.3.0-devel"),
             f"from Mesa 25.3.0-devel.*{MESA}"),
            (patched(8, b"\1\0\0\0\x1b"), "byte 12: .*corrupt"),
            (patched(len(good) - 40, b"\xa5\x5a"), "checksum"),
            (good[:-1], "checksum"),
            (good.replace(b"\n", b"\r\n"), "checksum"),
            (good[:60], "byte 60: .*header"),
        ]:
            with self.subTest(message):
                dump.write_bytes(damaged)
                done = run("src/tools/agx_compile", dump, "--stats")
                self.assertEqual(done.returncode, 1)
                self.assertRegex(done.stderr, f"{dump.name}.*{message}")


if __name__ == "__main__":
    unittest.main()
