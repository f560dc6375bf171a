# SPDX-License-Identifier: MIT

"""Our Vulkan tests, as steps of a report: tests/vulkan, and the pictures."""

import json
import re
import shutil
from functools import cache
from pathlib import Path

import pictures
import workloads
from builds import CACHE, ROOT
from gpu import BUILD, Failure, Gpu, Result

DRAWS = 4


def test_names() -> list[str]:
    """From the sources, so that steps can be listed before any build."""
    return [f"{suite}.{name}"
            for source in sorted(ROOT.glob("tests/vulkan/*_test.cpp"))
            for suite, name in re.findall(r"^TEST_F\((\w+), (\w+)\)",
                                          source.read_text(), re.M)
            if not suite.startswith("DISABLED")]


def run_test(gpu: Gpu, back_end: str, name: str) -> Result:
    printed = gpu.execute(
        [BUILD / "tests/vulkan/compute_test", f"--gtest_filter={name}"],
        gpu.environment | gpu.drivers[back_end])
    if "[  PASSED  ] 1 test." not in printed:
        raise Failure(printed, "not run")
    return {}


def picture_cases() -> dict[str, pictures.Case]:
    pipelines = [(shaders.split(), robust) for robust in (False, True)
                 for shaders in workloads.VULKAN_PIPELINES
                 if ".vert" in shaders]
    cases = [pictures.Case(shaders, robust, 1 + 1000 * index, DRAWS)
             for index, (shaders, robust) in enumerate(pipelines)]
    return {re.sub(r"\W", "_", str(case)): case for case in cases}


@cache
def picture_program() -> Path:
    return workloads.build_vulkan("pictures")


@cache
def lavapipe() -> dict[str, str] | None:
    """The system's, if it is as new as Vulkan 1.4, or else conda-forge's."""
    for manifest in Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"):
        version = json.loads(manifest.read_text())["ICD"]["api_version"]
        if [int(part) for part in version.split(".")] >= [1, 4]:
            return {"VK_ICD_FILENAMES": str(manifest),
                    "MESA_SHADER_CACHE_DISABLE": "true"}

    if shutil.which("micromamba") or any(CACHE.glob("lavapipe-*/share")):
        return pictures.lavapipe().environment
    return None


def draw(gpu: Gpu, case: pictures.Case, back_end: str, reference: str
         ) -> Result:
    """Fails if a picture is too far from lavapipe's, or from upstream's."""
    if reference != "lavapipe":
        states, tolerance = "any", pictures.BETWEEN_BACK_ENDS
        theirs = gpu.environment | gpu.drivers[reference]
    elif settings := lavapipe():
        states, tolerance = "portable", pictures.BETWEEN_DEVICES
        theirs = gpu.plain | settings
    else:
        raise Failure("there is no lavapipe of Vulkan 1.4", "not run")

    def run(environment: dict[str, str], allowed: float) -> str:
        job = case.job(picture_program(), gpu.folder / "pictures", allowed,
                       states)
        return gpu.execute(list(job.command), environment)

    run(theirs, 0)
    log = run(gpu.environment | gpu.drivers[back_end], tolerance.channel)
    counts = [(name, int(differing), int(drawn)) for name, differing, drawn
              in re.findall(r"^(seed .*): (\d+) of (\d+)$", log, re.M)]

    excused = pictures.WRONG_ON_LAVAPIPE if reference == "lavapipe" else ()
    wrong = [f"{name}: {differing} of {drawn} samples differ"
             for name, differing, drawn in counts
             if differing > pictures.STRAY_SAMPLES + tolerance.outliers * drawn
             and not name.startswith(excused)]
    if wrong or not counts:
        raise Failure("\n".join(wrong) or "it compared no picture")

    return {"drawn": sum(drawn for _, _, drawn in counts),
            "differing": sum(differing for _, differing, _ in counts)}
