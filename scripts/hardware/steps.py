# SPDX-License-Identifier: MIT

"""The steps of a report, with those that might hang a GPU last."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import arithmetic_probes
import compiled_probes
import lane_probes
import memory_probes
import program_probes
import vulkan_tests
from benchmarks import BENCHMARKS, Benchmark, Shader
from gpu import BUILD, SOURCES, Failure, Gpu, Result
from probe import Probe

EXAMPLE = "tests/launch/launch_fill"

# The seconds that each part may take in all. With the time to recover from a
# hang, they stay under 20 minutes.
PART_SECONDS = {"vulkan": 180, "pictures": 240, "launch": 60, "kernels": 180,
                "timing": 150, "probes": 180, "experimental": 50}

PROBES = {
    f"{part}.{probe.name}": probe for part, probes in {
        "launch": [program_probes.CONTROL, *program_probes.LAUNCHES,
                   compiled_probes.SPILL],
        "probes": [*arithmetic_probes.PROBES, *lane_probes.PROBES,
                   *memory_probes.PROBES, *program_probes.REGISTERS,
                   *program_probes.CONTROL_FLOW],
        "experimental": compiled_probes.EXPERIMENTS,
    }.items() for probe in probes}

KERNELS = sorted(source.stem for source in SOURCES.glob("kernels/*.comp"))

# A kernel that each form changes
EXPERIMENTAL_KERNELS = {
    "shuffles": "sort", "local_offsets": "multiply_tiled",
    "local_bit47": "multiply_tiled", "loop_discards": "bodies",
    "preamble_loops": "polynomial",
}


@dataclass(frozen=True)
class Step:
    # Its part, and then more words, with dots between
    name: str

    run: Callable[[Gpu], Result]
    needs_driver: bool

    # Of the code and inputs, if its result is to be set against the simulator's
    version: str | None = None

    @property
    def part(self) -> str:
        return self.name.partition(".")[0]


def digest(*parts: object) -> str:
    return f"{zlib.crc32(repr(parts).encode()):08x}"


def kernel_step(part: str, name: str, back_end: str) -> Step:
    sources = [(SOURCES / "kernels" / file).read_text()
               for file in (f"{name}.comp", "common.glsl")]
    return Step(f"{part}.{name}.{back_end}",
                partial(Gpu.time_kernel, name=name, back_end=back_end), True,
                digest(sources))


def timing_step(name: str, benchmark: Benchmark) -> Step:
    files = benchmark.files if isinstance(benchmark, Shader) else ()
    return Step(name, partial(Gpu.time, benchmark=benchmark), bool(files),
                digest(benchmark, [(SOURCES / "shaders" / file).read_text()
                                   for file in files]))


def run_example(gpu: Gpu) -> Result:
    printed = gpu.execute([BUILD / EXAMPLE], gpu.environment)
    if printed != f"...{('agx!' * 14)[:54]}.......\n":
        raise Failure(printed)
    return {}


def run_probe(probe: Probe, gpu: Gpu) -> Result:
    words = gpu.probe(probe)
    return {"holds": probe.holds(words),
            "output": " ".join(f"{word:x}" for word in words)}


def driver_steps(back_ends: list[str]) -> Iterator[Step]:
    for back_end in back_ends:
        for name in vulkan_tests.test_names():
            yield Step(f"vulkan.{back_end}.{name}",
                       partial(vulkan_tests.run_test, back_end=back_end,
                               name=name), True)

    pairs = [(back_end, "lavapipe") for back_end in back_ends]
    pairs += [("agxc", "upstream")] * (len(back_ends) > 1)
    for name, case in vulkan_tests.picture_cases().items():
        for back_end, reference in pairs:
            yield Step(f"pictures.{back_end}.{reference}.{name}",
                       partial(vulkan_tests.draw, case=case, back_end=back_end,
                               reference=reference), True)

    for name in KERNELS:
        for back_end in back_ends:
            yield kernel_step("kernels", name, back_end)

    for form, name in EXPERIMENTAL_KERNELS.items():
        if "agxc" in back_ends:
            yield kernel_step("experimental", name, f"agxc+{form}")


def all_steps(back_ends: list[str]) -> list[Step]:
    steps = [Step("launch.example", run_example, False)]
    steps += [Step(name, partial(run_probe, probe), False,
                   digest(probe.source(), probe.input_bytes(),
                          probe.arguments()))
              for name, probe in PROBES.items()]
    steps += [timing_step(f"timing.{parameter}.{name}", benchmark)
              for parameter, benchmarks in BENCHMARKS.items()
              for name, benchmark in benchmarks.items()]
    steps += driver_steps(back_ends)
    return sorted(steps, key=lambda step: list(PART_SECONDS).index(step.part))
