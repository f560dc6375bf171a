# SPDX-License-Identifier: MIT

"""Tests and times this machine's Apple GPU, and writes one file to send back.

It installs no driver, and the file holds nothing personal. Once it has built
what it needs, it takes under 20 minutes. Save your work first, since a probe
may hang the GPU.
"""

import argparse
import re
import sys
import tempfile
import time
from collections import Counter
from itertools import groupby
from pathlib import Path

import report_file
import vulkan_tests
from gpu import BACK_ENDS, PROBE_SECONDS, Failure, Gpu, Result, build
from privacy import scrub
from program_probes import CONTROL
from report_file import Report
from steps import EXAMPLE, PART_SECONDS, Step, all_steps

RECOVERY_TRIES = 3


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def setting(text: str) -> tuple[str, float]:
    name, value = text.split("=")
    return name, float(value)


def parse_arguments() -> tuple[argparse.Namespace, list[Step]]:
    parser = argparse.ArgumentParser(prog="scripts/hardware-report",
                                     description=__doc__)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE",
                        default=Path("agxc-report.json"),
                        help="where to write it (default: %(default)s)")
    parser.add_argument("--match", type=pattern, default="", metavar="REGEX",
                        help="run only the steps with such names")
    parser.add_argument("--skip", type=pattern, metavar="REGEX",
                        help="leave out the steps with such names")
    parser.add_argument("--list", action="store_true",
                        help="print the steps' names, and run nothing")
    parser.add_argument("--only", choices=BACK_ENDS, help="use one back end")
    parser.add_argument("--no-build", action="store_true",
                        help="use the drivers as they were last built")
    parser.add_argument("--virtual", action="store_true",
                        help="rehearse on the virtual GPU")
    parser.add_argument("--timing", type=setting, action="append", default=[],
                        metavar="NAME=VALUE", help="with --virtual: give it "
                        "another value of a timing parameter; repeatable")

    args = parser.parse_args()
    args.back_ends = [args.only] if args.only else BACK_ENDS
    steps = [step for step in all_steps(args.back_ends)
             if args.match.search(step.name)
             and not (args.skip and args.skip.search(step.name))]

    if not steps:
        parser.error("no step is left to run; --list names them")
    if args.timing and not args.virtual:
        parser.error("--timing needs --virtual")
    if args.output.exists() and not args.output.is_file():
        parser.error(f"{args.output} is not a file")
    return args, steps


def attempt(step: Step, gpu: Gpu) -> Result:
    try:
        version = {"version": step.version} if step.version else {}
        return {"status": "ran", **version, **step.run(gpu)}
    except Failure as failure:
        return {"status": failure.status, "message": scrub(str(failure))}


def recovers(gpu: Gpu) -> bool:
    """The firmware takes some seconds to notice a hang, and to start again."""
    gpu.deadline = max(gpu.deadline,
                       time.monotonic() + PROBE_SECONDS * gpu.patience)

    for _ in range(RECOVERY_TRIES):
        try:
            if CONTROL.holds(gpu.probe(CONTROL)):
                return True
        except Failure:
            time.sleep(1)
    return False


def outcome(result: Result) -> str:
    return "disagree" if result.get("holds") is False else str(result["status"])


def run_steps(steps: list[Step], gpu: Gpu, report: Report, path: Path) -> None:
    results = report["steps"]
    results |= {step.name: {"status": "not run"} for step in steps}

    # If the launch library never worked, it cannot tell a dead GPU.
    watched = recovers(gpu)

    for part, group in groupby(steps, lambda step: step.part):
        deadline = time.monotonic() + PART_SECONDS[part] * gpu.patience
        counts: Counter[str] = Counter()

        for step in group:
            results[step.name] = {"status": "started"}
            report_file.save(report, path)

            gpu.deadline = deadline
            result = results[step.name] = attempt(step, gpu)
            counts[outcome(result)] += 1
            if outcome(result) != "ran":
                print(f"{step.name}: {outcome(result)}")

            if (watched and result["status"] in ("failed", "hung")
                    and not recovers(gpu)):
                print("The GPU no longer answers. After a restart, add: "
                      f"--skip '{re.escape(step.name)}'")
                return

        print(f"{part}:", ", ".join(f"{count} {kind}"
                                    for kind, count in counts.items()))

    report["complete"] = True


def prepare(args: argparse.Namespace, steps: list[Step], folder: Path) -> Gpu:
    """Finds the GPU before the long builds, and does those before any step."""
    try:
        gpu = Gpu(folder, args.virtual, AGXC_VGPU_SOFT_FAULT="true")
        gpu.model = dict(args.timing)
        if gpu.model:
            gpu.describe(gpu.timed_by([gpu.model]))
    except Failure as failure:
        advice = "\nagxc: --virtual rehearses the report on any machine"
        sys.exit(f"agxc: {str(failure).strip()}" + advice * (not args.virtual))

    # A rehearsal has the errors that hardware is known to make.
    gpu.probe_settings = {"AGXC_VGPU_APPROXIMATE": "1"}

    build(EXAMPLE)
    if any(step.needs_driver for step in steps):
        gpu.prepare_drivers(args.back_ends, not args.no_build)
    if any(step.part == "pictures" for step in steps):
        vulkan_tests.picture_program()
        vulkan_tests.lavapipe()
    return gpu


def main() -> int:
    args, steps = parse_arguments()
    if args.list:
        print(*(step.name for step in steps), sep="\n")
        return 0

    try:
        tempfile.TemporaryFile(dir=args.output.parent).close()
    except OSError as error:
        sys.exit(f"agxc: cannot write {args.output}: {error.strerror}")

    with tempfile.TemporaryDirectory() as folder:
        gpu = prepare(args, steps, Path(folder))
        report = report_file.new_report(gpu.device, args.back_ends)
        start = time.monotonic()

        print(f"{len(steps)} steps on a {gpu.device['name']} with "
              f"{gpu.device['cores']} cores ({report['source']})")
        try:
            run_steps(steps, gpu, report, args.output)
        except KeyboardInterrupt:
            for result in report["steps"].values():
                if result["status"] == "started":
                    result["status"] = "not run"

    report["seconds"] = round(time.monotonic() - start)
    report_file.save(report, args.output)
    print(f"Wrote {args.output} after {report['seconds']} s."
          + " Please send it, whatever it says." * (not gpu.device["virtual"]))
    return 0 if report["complete"] else 1


if __name__ == "__main__":
    sys.exit(main())
