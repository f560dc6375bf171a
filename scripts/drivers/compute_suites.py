# SPDX-License-Identifier: MIT

"""The suites that run compute programs through the drivers, for their results.

Each runs on whatever device the environment gives it.
"""

import os
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import piglit
from builds import CACHE, ROOT

BUILD = ROOT / "build/release"
SECONDS_ALLOWED = 3600


class Verdict(Enum):
    PASSED = "passed"
    FAILED = "FAILED"
    LEFT_OUT = "left out"


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Verdict
    detail: str = ""


@dataclass(frozen=True)
class Run:
    status: int
    output: str

    # What the virtual GPU skipped, or why it was lost
    complaints: str

    @property
    def clean(self) -> bool:
        return self.status == 0 and not self.complaints


def run(*command: object, cwd: Path | None = None, **variables: str) -> Run:
    with tempfile.TemporaryDirectory() as reports:
        try:
            done = subprocess.run(
                [str(word) for word in command], cwd=cwd or reports,
                env={**os.environ, **variables, "AGXC_VGPU_REPORTS": reports},
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT, errors="replace",
                timeout=SECONDS_ALLOWED)
        except subprocess.TimeoutExpired:
            return Run(1, f"no end after {SECONDS_ALLOWED} s", "")

        log = Path(reports, "log")
        return Run(done.returncode, re.sub(r"\x1b\[[0-9;]*m", "", done.stdout),
                   log.read_text() if log.exists() else "")


def judge(name: str, passed: bool, output: str) -> Outcome:
    return Outcome(name, Verdict.PASSED if passed else Verdict.FAILED,
                   "" if passed else output)


def google_tests(program: Path) -> Iterator[Outcome]:
    """Each test has a process of its own, so that complaints are its own."""
    listing = run(program, "--gtest_list_tests")
    suites = re.findall(r"^(\w+\.)\n((?:  \w+\n)+)", listing.output, re.M)
    if not suites:
        yield judge(program.name, False, listing.output)

    for suite, names in suites:
        for name in [] if suite.startswith("DISABLED") else names.split():
            done = run(program, f"--gtest_filter={suite}{name}")
            yield judge(name, done.clean, done.output)


def vulkan(share: bool) -> Iterator[Outcome]:
    return google_tests(BUILD / "tests/vulkan/compute_test")


def device(share: bool) -> Iterator[Outcome]:
    """The virtual GPU's own tests, in which it is meant to complain."""
    # These tests choose the device's settings, and some race on purpose.
    done = run(BUILD / "tests/vgpu/device_test", LD_PRELOAD="",
               AGXC_VGPU_INTERLEAVE="0", AGXC_VGPU_WEAK_MEMORY="false",
               AGXC_VGPU_RACES="false", AGXC_VGPU_SOFT_FAULT="false")
    yield judge("kernel interface", done.status == 0, done.output)

    for name, cause in [("BadAddress", r"store at 0x1230 .*device_store"),
                        ("EndlessLoop", r"step limit")]:
        done = run(BUILD / "tests/vulkan/compute_test",
                   "--gtest_also_run_disabled_tests",
                   f"--gtest_filter=*Faults.{name}",
                   AGXC_VGPU_STEP_LIMIT="1000000")
        named = re.search(rf"device lost: shader \w{{8}} .*{cause}",
                          done.complaints)
        yield judge(name, done.status == 0 and bool(named), done.output)

    yield profile()


def profile() -> Outcome:
    """A timed launch of 30 SIMD groups is right, and slower on one core."""
    with tempfile.NamedTemporaryFile("r") as rows:
        done = run(BUILD / "tests/vulkan/compute_test",
                   "--gtest_filter=*DispatchesInThreeDimensions",
                   AGXC_VGPU_PROFILE=rows.name,
                   AGXC_VGPU_TIMING="cores=1;cores=8")
        text = rows.read()

    row = re.search(r"\tcompute\t\w{8}\t30\t.*\t(\d+)\t(\d+)$", text, re.M)
    return judge("profile", done.clean and row is not None
                 and int(row[1]) > int(row[2]) > 0, done.output + text)


def precise(share: bool) -> Iterator[Outcome]:
    """The setting takes effect, though the cache holds the usual shader."""
    with tempfile.TemporaryDirectory() as cache:
        for setting in "false", "true", "false":
            done = run(BUILD / "tests/vulkan/compute_test",
                       "--gtest_also_run_disabled_tests",
                       "--gtest_filter=*Precise.*", AGXC_PRECISE_MATH=setting,
                       MESA_SHADER_CACHE_DISABLE="false",
                       MESA_SHADER_CACHE_DIR=cache)
            expected = (done.clean if setting == "true"
                        else "misrounded" in done.output)
            yield judge(f"AGXC_PRECISE_MATH={setting}",
                        expected and bool(os.listdir(cache)), done.output)


# piglit

# A stress test, which had not ended after 40 s of processor time
TOO_SLOW = "arb_compute_shader-compute-and-render-bug-109630"


def piglit_tests(folder: Path, functions: bool) -> Iterator[piglit.Test]:
    """The generated compute tests of built-in functions, or all the others."""
    for name, (runner, file) in piglit.read_profile(folder, "shader"):
        if (("/built-in-functions/cs-" in file) == functions
                and "[compute shader"
                in (folder / file).read_text(errors="replace")):
            yield name, [runner, str(folder / file)]

    if not functions:
        for program in sorted(folder.glob("bin/arb_compute_*")):
            yield program.name, [program.name]


def run_piglit(folder: Path, program: str, *arguments: object) -> Run:
    return run(folder / "bin" / program, *arguments, "-auto", "-fbo",
               PIGLIT_PLATFORM="surfaceless_egl", PIGLIT_SOURCE_DIR=str(folder))


def judge_piglit(name: str, done: Run) -> Outcome:
    # piglit also skips when it finds no device at all.
    lacks = re.search(r"^Test requires ", done.output, re.M)
    if done.clean and lacks and '"result": "skip"' in done.output:
        return Outcome(name, Verdict.LEFT_OUT, "the driver lacks a feature")

    return judge(name, done.clean and '"result": "pass"' in done.output,
                 done.output)


def piglit_compute(share: bool) -> Iterator[Outcome]:
    folder = piglit.find_piglit()
    for name, command in list(piglit_tests(folder, False))[::4 if share else 1]:
        if name == TOO_SLOW:
            yield Outcome(name, Verdict.LEFT_OUT, "too slow")
        else:
            yield judge_piglit(name, run_piglit(folder, *command))


def piglit_functions(share: bool) -> Iterator[Outcome]:
    folder = piglit.find_piglit()
    for name, command in list(piglit_tests(folder, True))[::40 if share else 1]:
        yield judge_piglit(name, run_piglit(folder, *command))


# ggml


def multiplies(kind: str) -> tuple[str, str, str]:
    start = rf"type_a={kind},type_b=f32,"
    return ("MUL_MAT", start + r"m=(16|64),n=\d\d?,k=\d{1,3},",
            start + r"m=16,n=(1|9),k=256,bs=\[1,1\],nr=\[1,1\],per=\[0,1,2,3")


# An operation, then its small cases among ggml's own, then a share of those
GGML_CASES = {
    **{f"matrix multiply {kind}": multiplies(kind)
       for kind in ("f16", "q4_0", "q4_K", "q8_0", "iq2_xs", "iq4_nl")},
    "softmax": ("SOFT_MAX", r"ne=\[\d\d,\d\d,\d,\d+\],mask",
                r"ne=\[15,15,1,1\],mask=1,sinks=0.*max_bias=8"),
    "RMS norm": ("RMS_NORM", r"ne=\[\d+,5,4,3\],v=\d,eps",
                 r"ne=\[(64|1025),5,4,3\],v=0,eps=0.000001"),
    "RoPE": ("ROPE", r"ne_a=\[\d+,\d\d?,2,1\]",
             r"ne_a=\[128,32,2,1\],n_dims=128,mode=0,n_ctx=512,fs=1.0.*ff=1"),
    "flash attention": (
        "FLASH_ATTN_EXT",
        r"hsk=(64|128),hsv=\d+,nh=4,nr23=\[[14],1\],kv=(113|512),nb=(1|3|32),"
        r"mask=1,sinks=0,.*softcap=0.*type_K=(f16|q8_0),.*permute=\[0,1,2,3",
        r"hsk=64,hsv=64,nh=4,nr23=\[1,1\],kv=113,nb=(1|32),mask=1,sinks=0,"
        r"max_bias=0.*softcap=0.*prec=f32,type_K=f16"),
}


def ggml(share: bool, matrices: bool = False) -> Iterator[Outcome]:
    """ggml's own test, which holds Vulkan to its CPU back end."""
    libraries = next((CACHE / "ggml/usr/lib").glob("*/ld-linux*")).parent
    program = next((CACHE / "ggml/usr/libexec").rglob("test-backend-ops"))
    groups = {name: (operation, few if share else all_small)
              for name, (operation, all_small, few) in GGML_CASES.items()}

    # It finds its back ends in the current folder.
    done = run(next(libraries.glob("ld-linux*")), "--library-path",
               f"{libraries}:{os.environ.get('LD_LIBRARY_PATH', '')}",
               program, "test", "-b", "Vulkan0",
               "-o", ",".join({operation for operation, _ in groups.values()}),
               "-p", "|".join(pattern for _, pattern in groups.values()),
               cwd=next(libraries.rglob("libggml-vulkan.so")).parent)

    passed: Counter[str] = Counter()
    for line in re.finditer(r"^(.*?)  (\w+)\((.*)\): (OK|FAIL)", done.output,
                            re.M):
        yield judge(f"{line[2]}({line[3]})", line[4] == "OK", line[1])
        passed.update(name for name, (operation, pattern) in groups.items()
                      if line[2] == operation and re.search(pattern, line[3]))

    if matrices:
        yield judge("finds cooperative matrices",
                    "matrix cores: KHR_coopmat" in done.output,
                    done.output[:2000])

    missing = [name for name in groups if not passed[name]]
    if missing or not done.clean:
        yield judge("the whole run", False,
                    f"{done.complaints}{done.output[-2000:]}\n"
                    f"status {done.status}; no case ran of: {missing}")
