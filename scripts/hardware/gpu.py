# SPDX-License-Identifier: MIT

"""Runs programs on a GPU, each in a process of its own with a time limit."""

import json
import math
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from benchmarks import Benchmark, Loop, fixed_parameters
from builds import ROOT, need_packages, output, setup
from probe import Probe

BUILD = ROOT / "build/release"
SOURCES = ROOT / "tests/hardware"

RUN_KERNEL = "tests/hardware/run_kernel"
RUN_VULKAN = "tests/hardware/run_vulkan"
VIRTUAL_GPU = "src/vgpu/libagxc_vgpu.so"

BACK_ENDS = ["upstream", "agxc"]

# Time limits, in seconds. The virtual GPU gets a multiple of each.
PROBE_SECONDS = 10
PROGRAM_SECONDS = 40
VIRTUAL_FACTOR = 10

# Of one timed run on hardware: long against a timestamp's tick, and short
# against the firmware's patience
RUN_SECONDS = 0.004

# The caller's settings would change what is measured.
OUR_VARIABLES = ("AGX_", "AGXC_", "ASAHI_", "HK_", "MESA_", "NIR_", "VK_")

Result = dict[str, Any]
Model = dict[str, float]


class Failure(Exception):
    def __init__(self, message: str, status: str = "failed") -> None:
        super().__init__(message)
        self.status = status


def build(*targets: str) -> None:
    output(ROOT / "scripts/build", "release", *targets)


def spell(model: Model) -> str:
    return ",".join(f"{name}={value!r}" for name, value in model.items())


class Gpu:
    """This machine's GPU, or with `virtual` the virtual one in its place."""

    def __init__(self, folder: Path, virtual: bool, **settings: str) -> None:
        self.folder = folder
        self.deadline = math.inf
        self.patience = 1.0

        # For the virtual GPU: its speed, where that differs from the default
        # model's, and its settings during a probe
        self.model: Model = {}
        self.probe_settings: dict[str, str] = {}

        self.drivers: dict[str, dict[str, str]] = {}
        self.plain = {name: value for name, value in os.environ.items()
                      if not name.startswith(OUR_VARIABLES)}
        self.environment = self.plain | settings

        need_packages("glslang-tools", *["libdrm-dev"] * virtual)
        build(RUN_KERNEL, *[VIRTUAL_GPU] * virtual)
        if virtual:
            # The loader splits this at blanks, which the path may hold.
            self.environment["LD_PRELOAD"] = shutil.copy(BUILD / VIRTUAL_GPU,
                                                         folder)

        self.device = self.describe({})
        if self.device["virtual"]:
            self.patience = VIRTUAL_FACTOR
            self.environment["ASAHI_MESA_DEBUG"] = "nocompress"

    def prepare_drivers(self, back_ends: list[str], update: bool) -> None:
        """One back end has a build of its own, and two share one."""
        need_packages("libvulkan-dev", "libgtest-dev")
        setup("need_google_test release")
        build(RUN_VULKAN, "vulkan_tests")

        script = [ROOT / "scripts/mesa-driver",
                  *(["--both"] if len(back_ends) > 1
                    else ["--upstream"] * (back_ends == ["upstream"]))]
        if update:
            output(*script, "--vulkan", "build")

        exports = shlex.split(output(*script, "env"))[1::2]
        for name in back_ends:
            self.drivers[name] = dict(line.split("=", 1) for line in exports)
            self.drivers[name] |= {"AGXC_BACKEND": name,
                                   "MESA_SHADER_CACHE_DISABLE": "true"}

    def execute(self, command: list[object], environment: dict[str, str],
                seconds: float = PROGRAM_SECONDS) -> str:
        """Returns the standard output of a run that nothing complains of."""
        seconds *= self.patience
        left = self.deadline - time.monotonic()
        late = Failure("this part of the report ran out of time", "not run")
        if left <= 0:
            raise late

        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [str(word) for word in command], env=environment,
                cwd=self.folder, stdin=subprocess.DEVNULL, stdout=out,
                stderr=log)
            try:
                status = process.wait(min(seconds, left))
            except subprocess.TimeoutExpired:
                hung = Failure(f"no end after {seconds:g} s", "hung")
                raise (late if left < seconds else hung) from None
            finally:
                # One that is stuck in the kernel may never end, and is left.
                process.kill()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)

            out.seek(0)
            log.seek(0)
            printed, said = (file.read().decode(errors="replace")
                             for file in (out, log))

        # A driver that falls back to upstream must not pass for agxc.
        if status or "agxc: cannot compile" in said or "virtual GPU:" in said:
            raise Failure(f"{printed}{said}" + (
                f"ended by signal {-status}" if status < 0 else ""))
        return printed

    def ask(self, *command: object, seconds: float = PROGRAM_SECONDS,
            variables: dict[str, str] | None = None) -> Result:
        """Runs one of the programs that print JSON."""
        printed = self.execute(list(command),
                               self.environment | (variables or {}), seconds)
        try:
            return dict(json.loads(printed))
        except ValueError:
            raise Failure(f"its output makes no sense: {printed}") from None

    def describe(self, variables: dict[str, str]) -> Result:
        return self.ask(BUILD / RUN_KERNEL, "-d", variables=variables)

    def parameters(self) -> dict[str, list[float]]:
        """The default, least and most of each of the timing model's"""
        return self.ask(BUILD / RUN_KERNEL, "-m")

    def write(self, name: str, contents: bytes) -> Path:
        (self.folder / name).write_bytes(contents)
        return self.folder / name

    def spirv(self, source: Path) -> Path:
        module = self.folder / f"{source.name}.spv"
        if not module.exists():
            output("glslangValidator", "--quiet", "--target-env", "vulkan1.2",
                   source, "-o", module)
        return module

    def probe(self, probe: Probe) -> list[int]:
        if probe.needs_soft_fault and not self.device["soft_fault"]:
            raise Failure("the device has no soft faults", "not run")

        file = self.write(probe.name + (".comp" if probe.is_glsl else ".s"),
                          probe.source().encode())
        result = self.ask(
            BUILD / RUN_KERNEL, *probe.arguments(),
            "-i", self.write("input", probe.input_bytes()),
            self.spirv(file) if probe.is_glsl else file, seconds=PROBE_SECONDS,
            variables=self.probe_settings
            | {"AGXC_VGPU_HAZARDS": str(not probe.cautious)})
        return [int(word, 16) for word in result["output"].split()]

    def stopwatch(self, trips: int) -> str:
        return f"{trips},{0 if self.device['virtual'] else RUN_SECONDS}"

    def timed_by(self, models: list[Model]) -> dict[str, str]:
        """Settings for the virtual GPU, whose clock follows the first model."""
        return {"AGXC_VGPU_PROFILE": str(self.write("profile", b"")),
                "AGXC_VGPU_SAMPLE": "2",
                "AGXC_VGPU_TIMING": ";".join(map(spell, models))}

    def time(self, benchmark: Benchmark, models: list[Model] | None = None
             ) -> Result:
        variables = self.timed_by([model | fixed_parameters(benchmark)
                                   for model in models or [self.model]])
        stopwatch = self.stopwatch(benchmark.trips)

        if isinstance(benchmark, Loop):
            return self.ask(BUILD / RUN_KERNEL, *benchmark.arguments(),
                            "-T", stopwatch,
                            self.write("loop.s", benchmark.source().encode()),
                            variables=variables)

        modules = [self.spirv(SOURCES / "shaders" / name)
                   for name in benchmark.files]
        work = (["texture", *modules, benchmark.workgroups]
                if benchmark.workgroups else ["draw", *modules])
        driver = self.drivers.get("agxc") or self.drivers["upstream"]
        return self.ask(BUILD / RUN_VULKAN, stopwatch, *work,
                        variables=variables | driver)

    def time_kernel(self, name: str, back_end: str) -> Result:
        """A back end may be "agxc+FORM", with an experimental form."""
        back_end, _, form = back_end.partition("+")
        return self.ask(
            BUILD / RUN_VULKAN, self.stopwatch(1), "kernel",
            self.spirv(SOURCES / "kernels" / f"{name}.comp"),
            variables=self.timed_by([self.model]) | self.drivers[back_end]
            | ({"AGXC_EXPERIMENTAL": form} if form else {}))
