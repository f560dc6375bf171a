# SPDX-License-Identifier: MIT

"""Runs piglit's tests on a device that draws, for their own verdicts."""

import contextlib
import hashlib
import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import jobs
import piglit
from builds import CACHE, ROOT, Build, need_packages, output
from piglit import Test

PASS, SKIP = "pass", "skip"

COMPLAINT = r"^virtual GPU: (?!times skipped)(.*)"

# What a program gets once it has had its processor time
TOO_SLOW = "SIGKILL"

# Faults come in runs, and each ends its process's use.
TESTS_A_PROCESS_AFTER_A_FAULT = 10

# These generated tests fill the window with one colour, up to 30 times each,
# and read all of it or pixels in its corner. A small window shows as much.
ONE_COLOUR = (r"^generated_tests/.*(/vs_in/|/conversion/|/inout/"
              r"|shader_precision"
              r"|(fp64|glsl-4.00)/execution/built-in-functions/)")
SMALL_WINDOW = {"PIGLIT_DEFAULT_SIZE": "32x32"}

LLVMPIPE = Build(Path(), {"LIBGL_ALWAYS_SOFTWARE": "true",
                          "GALLIUM_DRIVER": "llvmpipe"}, Path())


@dataclass(frozen=True)
class Verdict:
    # PASS, SKIP, or the cause of a failure
    outcome: str

    log: str = ""


def cause_of(complaint: str) -> str:
    """Drops what differs between tests that fail for one reason."""
    complaint = re.sub(r"shader \w{8} at \w+, \w+ \d+: (0x\w+: )?", "",
                       complaint)
    complaint = re.sub(r" \((\w+) .*", r" (\1)", complaint)
    return re.sub(r"\b(0x\w+|[ru]?\d+[lh]?)\b", "N", complaint)


def judge(result: jobs.Result) -> Verdict:
    complaint = re.search(COMPLAINT, result.log, re.M)
    words = re.findall(r'^PIGLIT: .*: "(\w+)" ?}', result.log, re.M)

    if complaint:
        outcome = cause_of(complaint[1])
    elif result.fault or not words:
        outcome = result.fault or "no verdict"
    else:
        outcome = {"pass": PASS, "warn": PASS,
                   "skip": SKIP}.get(words[-1], "wrong result")

    return Verdict(outcome, "" if outcome in (PASS, SKIP) else result.log)


def run_batch(job: jobs.Job, device: Build) -> list[Verdict]:
    """No test is blamed for another's failure, or passed by a lost device."""
    results = jobs.run(job, device)
    verdicts: list[Verdict] = []

    for index, result in enumerate(results):
        verdict = judge(result)
        if verdict.log and len(result.replay.files) > 1:
            verdict, = run_batch(replace(job, files=(result.name,)), device)
        verdicts.append(verdict)

        if re.search(COMPLAINT, result.log, re.M):
            size = TESTS_A_PROCESS_AFTER_A_FAULT
            for start in range(index + 1, len(results), size):
                verdicts += run_batch(
                    replace(job, files=job.files[start:start + size]), device)
            break

    return verdicts


def is_script(command: list[str]) -> bool:
    return command[-1].endswith(".shader_test")


def make_jobs(tests: list[Test], seconds: int, processor_seconds: int | None
              ) -> Iterator[tuple[list[str], jobs.Job]]:
    """Each job, after the names of the tests that it runs."""
    folder = piglit.find_piglit()
    alike: dict[tuple[str, bool], list[Test]] = defaultdict(list)

    for name, command in tests:
        if is_script(command):
            small = bool(re.search(ONE_COLOUR, command[-1]))
            alike[command[0], small].append((name, command))
            continue

        job = piglit.make_job(folder, "", name, command)
        limit = ("prlimit", f"--cpu={processor_seconds}")
        if processor_seconds:
            job = replace(job, command=(*limit, *job.command))
        yield [name], replace(job, seconds=seconds)

    for (runner, small), scripts in alike.items():
        for start in range(0, len(scripts), piglit.TESTS_A_PROCESS):
            batch = scripts[start:start + piglit.TESTS_A_PROCESS]
            job = piglit.make_job(
                folder, "", runner, [runner, "-report-subtests"],
                tuple(str(folder / command[-1]) for _, command in batch))
            yield [name for name, _ in batch], replace(
                job, seconds=seconds,
                environment=job.environment | (SMALL_WINDOW if small else {}))


def run(tests: list[Test], device: Build, seconds: int,
        processor_seconds: int | None = None) -> Iterator[tuple[str, Verdict]]:
    work = list(make_jobs(tests, seconds, processor_seconds))

    with ThreadPoolExecutor(jobs.processes()) as pool:
        try:
            results = pool.map(lambda item: run_batch(item[1], device), work)
            for (names, _), verdicts in zip(work, results):
                yield from zip(names, verdicts, strict=True)
        finally:
            pool.shutdown(cancel_futures=True)


def virtual_gpu(options: list[str], folder: Path) -> Build:
    """The environment that scripts/virtual-gpu gives a program.

    The device is copied into `folder`, as that script's own link to it is gone
    when it ends. Each process gets one thread, since many run at once.
    """
    words = output(ROOT / "scripts/virtual-gpu", *options, "--threads", 1,
                   "sh", "-c", 'printf "\\0"; env -0').split("\0")[1:-1]
    environment = dict(word.split("=", 1) for word in words)

    environment["LD_PRELOAD"] = shutil.copy(
        ROOT / "build/release/src/vgpu/libagxc_vgpu.so", folder)
    del environment["AGXC_VGPU_REPORTS"]
    return Build(folder, environment, Path())


def resume(journal: Path, tests: list[Test], device: Build, seconds: int,
           processor_seconds: int | None = None, retry: bool = False
           ) -> dict[str, Verdict]:
    """Runs the tests that `journal` has no verdict for, and adds theirs to it.

    With `retry`, its failures run again too. A test that is a program of its
    own is killed after `processor_seconds`.
    """
    journal.parent.mkdir(parents=True, exist_ok=True)
    journal.touch()
    known = {}

    # A run that is killed may leave half of a line.
    for line in journal.read_text().splitlines():
        with contextlib.suppress(json.JSONDecodeError):
            name, *fields = json.loads(line)
            known[name] = Verdict(*fields)

    def within(name: str) -> str:
        return f"{name} within {processor_seconds} s"

    def recall(name: str) -> Verdict | None:
        return known.get(name) or known.get(within(name))

    verdicts = {name: verdict for name, _ in tests if (verdict := recall(name))
                and (not retry or verdict.outcome in (PASS, SKIP, TOO_SLOW))}
    new = [test for test in tests if test[0] not in verdicts]

    with journal.open("a") as file:
        for name, verdict in run(new, device, seconds, processor_seconds):
            verdicts[name] = verdict
            key = within(name) if verdict.outcome == TOO_SLOW else name

            # A test that ran out of time by the clock may pass on another day.
            if not verdict.outcome.startswith("no end"):
                print("\n" + json.dumps([key, verdict.outcome, verdict.log]),
                      end="", file=file, flush=True)

    return verdicts


def on_llvmpipe(tests: list[Test], seconds: int) -> dict[str, Verdict]:
    """The verdicts on Debian's llvmpipe, which are kept until it changes."""
    need_packages("dpkg", "libgl1-mesa-dri", "libegl-mesa0")
    versions = output("dpkg-query", "--show", "libgl1-mesa-dri", "piglit")
    digest = hashlib.sha256(versions.encode()).hexdigest()[:16]

    # Most of its time would go to optimising shaders that run once.
    device = LLVMPIPE.setting(LP_NUM_THREADS="0", GALLIVM_PERF="nopt",
                              MESA_SHADER_CACHE_DISABLE="true")
    return resume(CACHE / f"llvmpipe-{digest}.jsonl", tests, device, seconds)
