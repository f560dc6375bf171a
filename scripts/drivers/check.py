# SPDX-License-Identifier: MIT

"""Runs programs on the drivers with agxc's validator on, on the no-op device.

A test that crashes is run on the stock drivers, and is a fault only if it gets
to its end there.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import workloads
from builds import Build, get_build
from jobs import Result, run, run_all


def complaint(result: Result) -> str | None:
    found = re.search(r"^agxc: .*", result.log, re.M)
    return found[0] if found else None


def stock_fails_too(result: Result, update: bool) -> bool:
    stock = get_build(stock=True, update=update)
    return run(result.replay, stock)[-1].fault is not None


def keep_last_shader(result: Result, build: Build, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as dumps:
        job = replace(result.replay, files=result.replay.files[-1:])
        log = run(job, build.setting(AGXC_DUMP=dumps))[-1].log
        newest_first = sorted(Path(dumps).glob("*.nir"), key=lambda dump: (
            dump.name not in log, -dump.stat().st_mtime_ns))
        for dump in newest_first[:1]:
            print(f"  last shader: {dump.replace(folder / dump.name)}")


def check_group(group: str, build: Build, options: argparse.Namespace) -> bool:
    counts: Counter[str] = Counter()
    for result in run_all(workloads.GROUPS[group](options.sample), build):
        counts["tests"] += 1
        counts["skipped"] += result.skipped
        counts["shaders"] += len(re.findall(r" shader: \d+ instrs", result.log))
        if counts["tests"] % 2000 == 0:
            print(f"{group}: {counts['tests']} tests so far", file=sys.stderr)

        if not result.fault:
            continue
        if not complaint(result) and stock_fails_too(result, options.build):
            counts["shared"] += 1
            continue

        counts["faults"] += 1
        print(f"FAULT {result.name}: {complaint(result) or result.fault}")
        if options.keep:
            keep_last_shader(result, build, options.keep.resolve())

    print(f"{group}: {counts['tests']} tests, {counts['skipped']} skipped, "
          f"{counts['shaders']} shaders compiled, {counts['shared']} crashes "
          f"as on the stock build, {counts['faults']} faults")

    # With no shader compiled, the programs did not reach the driver.
    return counts["shaders"] > 0 and not counts["faults"]


def main() -> None:
    parser = argparse.ArgumentParser("scripts/test-drivers",
                                     description=__doc__)
    workloads.add_arguments(parser, sample=None)
    parser.add_argument("--keep", type=Path, metavar="FOLDER",
                        help="save the shader behind each fault")
    parser.add_argument("--flags", default="", metavar="LIST",
                        help="more for AGX_MESA_DEBUG, such as spill,nosched")
    options = parser.parse_args()

    build = get_build(stock=False, update=options.build).setting(
        AGX_MESA_DEBUG=f"validate,shaderdb,internal,{options.flags}")
    sys.exit(not all([check_group(group, build, options)
                      for group in options.groups or workloads.GROUPS]))


if __name__ == "__main__":
    main()
