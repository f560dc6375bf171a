# SPDX-License-Identifier: MIT

"""The drivers with both back ends, on the virtual GPU."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts/drivers"))

import builds  # noqa: E402
import jobs  # noqa: E402
import workloads  # noqa: E402

VULKAN = [ROOT / "build/release/tests/vulkan/compute_test"]
QUICK_VULKAN = [*VULKAN, "--gtest_filter=*Dispatches*:*Shares*:*Fills*:*Uses*"]

PIGLIT = next(Path("/usr/lib").glob("*/piglit"))
OPENGL = ["env", "PIGLIT_PLATFORM=surfaceless_egl",
          PIGLIT / "bin/shader_runner",
          Path(__file__).with_name("side_effects.shader_test"), "-auto", "-fbo"]


# Of each workload, in the unit of --sample
SAMPLES = {"vulkan": 200, "ggml": 1, "images": 200, "multisampling": 200,
           "piglit": 500}


class Drivers(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def script(self, name, *arguments, **environment):
        done = subprocess.run([ROOT / "scripts" / name, *map(str, arguments)],
                              env=os.environ | environment, text=True,
                              capture_output=True)
        self.assertEqual(done.returncode, 0,
                         done.stdout[-3000:] + done.stderr[-3000:])
        return done

    def on_gpu(self, *command, variant="--both", **environment):
        return self.script("virtual-gpu", variant, "--no-build", *command,
                           **environment)

    def test_results_are_right_under_each_choice(self):
        for backend, preprocess in [("agxc", ""), ("upstream", ""), ("0-7", ""),
                                    ("8-f", "0-7")]:
            for program in VULKAN, OPENGL:
                done = self.on_gpu(*program, AGXC_BACKEND=backend,
                                   AGXC_PREPROCESS=preprocess)
                self.assertNotIn("cannot compile", done.stderr)

    def test_programs_outlive_an_error_in_every_shader(self):
        for program in VULKAN, OPENGL:
            done = self.on_gpu(*program, AGXC_DISABLE="no_such_pass")
            self.assertIn("back end compiles it instead", done.stderr)

    def test_upstream_takes_over_any_shader_of_the_workloads(self):
        build = builds.get_build(stock=False, update=False, both=True).setting(
            AGXC_DISABLE="no_such_pass")
        stock = builds.get_build(stock=True, update=False)
        taken = 0

        for group, sample in SAMPLES.items():
            for result in jobs.run_all(workloads.GROUPS[group](sample), build):
                taken += result.log.count("compiles it instead")
                if result.fault:
                    self.assertTrue(jobs.run(result.replay, stock)[-1].fault,
                                    f"{result.name}: {result.log[-500:]}")

        print(f"Mesa's back end took over {taken} shaders")
        self.assertGreater(taken, 1000)

    def test_upstream_is_the_stock_driver(self):
        def listings(variant, program):
            printed = self.on_gpu(*program, variant=variant,
                                  AGXC_BACKEND="upstream",
                                  AGX_MESA_DEBUG="shaders,internal").stdout
            return sorted(line for line in printed.splitlines()
                          if line[:5].strip().endswith(":") and line[0] == " ")

        for program in QUICK_VULKAN, OPENGL:
            stock = listings("--upstream", program)
            self.assertGreater(len(stock), 50)
            self.assertEqual(listings("--both", program), stock)

        stock = builds.get_build(stock=True, update=False).folder
        both = builds.get_build(stock=False, update=False, both=True).folder
        kernels = (stock / "src/asahi/lib/libagx_shaders.c").read_text()
        self.assertEqual((both / "src/asahi/agxc/src/driver/in_mesa/both"
                          / "libagx_shaders.c").read_text(), kernels)

    def test_no_choice_takes_the_cached_shaders_of_another(self):
        """On the no-op device, as the virtual one turns OpenGL's cache off"""
        build = builds.get_build(stock=False, update=False, both=True)

        for name, program in ("vulkan", QUICK_VULKAN), ("opengl", OPENGL):
            cache, counts = self.folder / name, []

            for backend in "agxc", "agxc", "upstream", "0-7":
                subprocess.run(program, capture_output=True, env={
                    **os.environ, **build.environment, "AGXC_BACKEND": backend,
                    "MESA_SHADER_CACHE_DISABLE": "false",
                    "MESA_SHADER_CACHE_DIR": str(cache)})
                counts.append(len(list(cache.glob("*/??/*"))))

            self.assertGreater(counts[0], 0)
            self.assertEqual(counts, [counts[0] * n for n in (1, 1, 2, 3)])

    def test_bisection_finds_a_spoiled_shader(self):
        build = builds.get_build(stock=False, update=False, both=True)
        spoiler = builds.compile_like(
            build, "entry_points.c", ROOT / "tests/driver/spoil.c", self.folder)
        spoiled = builds.relink(build, self.folder, [spoiler],
                                ["agxc_preprocess_nir", "agxc_compile_nir"],
                                (builds.HONEYKRISP,)).environment

        for step, verb in ("compile", "compiles"), ("preprocess", "processes"):
            found = self.folder / step
            done = self.script(
                "bisect-shaders", "--virtual-gpu", "--no-build", "-o", found,
                "env", *(f"{name}={spoiled[name]}" for name in
                         ("LD_LIBRARY_PATH", "VK_ICD_FILENAMES")),
                *QUICK_VULKAN, SPOILED_STEP=step)
            print(done.stdout)
            self.assertIn(f"{verb} the CS shader", done.stdout)

            # Of the program's shaders, one has such an atomic.
            [dump] = found.glob("*.nir")
            self.assertRegex(dump.read_bytes(), b"op=global_atomic .*=iadd")

        [variant] = (found / "variants").iterdir()
        self.assertRegex(variant.read_bytes(), b"op=global_atomic .*=umax")


if __name__ == "__main__":
    unittest.main(verbosity=2)
