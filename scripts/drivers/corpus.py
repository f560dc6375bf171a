# SPDX-License-Identifier: MIT

"""Makes a corpus of shaders, as the drivers hand them to the back end.

It runs Debian's programs on the no-op device with AGXC_DUMP set, and writes
FOLDER/GROUP/STAGE-HASH.nir. agx_compile and scripts/bench read the result.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import workloads
from builds import Build, get_build, output
from jobs import run_all


def capture_libagx(build: Build, folder: Path) -> None:
    """The drivers' own kernels are compiled when the drivers are built."""
    with tempfile.TemporaryDirectory() as scratch:
        output("env", f"AGXC_DUMP={folder}",
               f"LD_LIBRARY_PATH={build.environment['LD_LIBRARY_PATH']}",
               build.folder / "src/asahi/clc/asahi_clc",
               build.folder / "src/asahi/libagx/libagx.spv",
               f"{scratch}/kernels.h", f"{scratch}/kernels.c")


def capture(group: str, sample: int, build: Build, folder: Path) -> None:
    for result in run_all(workloads.GROUPS[group](sample),
                          build.setting(AGXC_DUMP=str(folder))):
        if result.fault:
            print(f"agxc: {result.name} ended early: {result.fault}",
                  file=sys.stderr)


def drop_repeats(folder: Path, seen: set[str]) -> int:
    """A shader stays in the first group that has it. Returns how many do."""
    names = {dump.name for dump in folder.glob("*.nir")}
    for name in names & seen:
        (folder / name).unlink()
    count = len(names - seen)
    seen |= names
    return count


def main() -> None:
    parser = argparse.ArgumentParser("scripts/corpus", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER",
                        help="where to write; it must be empty or new")
    workloads.add_arguments(parser, sample=1000)
    options = parser.parse_args()

    target = options.folder.resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        sys.exit(f"agxc: {options.folder} exists, and is not an empty folder")

    build = get_build(stock=False, update=options.build)
    target.parent.mkdir(parents=True, exist_ok=True)
    seen: set[str] = set()

    # The corpus appears whole or not at all.
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        corpus = Path(scratch, "corpus")
        for group in options.groups or ["libagx", *workloads.GROUPS]:
            if group == "libagx":
                capture_libagx(build, corpus / group)
            else:
                capture(group, options.sample, build, corpus / group)

            if not (corpus / group).exists():
                sys.exit(f"agxc: {group} compiled no shader")
            print(f"{group}: {drop_repeats(corpus / group, seen)} shaders")
        os.rename(corpus, target)


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"agxc: {error}")
