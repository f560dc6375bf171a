# SPDX-License-Identifier: MIT

"""Draws a frame of Red Eclipse with llvmpipe and with both back ends.

The three must agree, and the virtual GPU must keep within its allowance of
time. Processor time is always judged, and the clock if the machine is idle.
"""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import game
import verdicts
from builds import ROOT, Build, need_packages

# The most that the virtual GPU may take, as a multiple of llvmpipe's time
SLOWDOWN_ALLOWED = 20

# With more of the processors than this in other hands, the clock says little.
BUSIEST = 0.1

# For each device that a frame is held to: the difference that a channel may
# have, and the share of pixels that must keep to it
AGREEMENTS = {"upstream": (1, 0.999), "llvmpipe": (4, 0.99)}

BACK_ENDS = ["upstream", "agxc"]

# Fewer mean that there is no map in the picture.
FEWEST_COLOURS = 1000


Finding = tuple[str, bool]


def compare_pictures(frames: dict[str, game.Frame]) -> Iterator[Finding]:
    pixels = frames["llvmpipe"].pixels
    colours = len({pixels[i:i + 3] for i in range(0, len(pixels), 3)})
    yield f"the frame has {colours} colours", colours >= FEWEST_COLOURS

    for reference, name in itertools.combinations(frames, 2):
        allowed, share = AGREEMENTS[reference]
        differences = frames[name].differences(frames[reference])
        close = sum(d <= allowed for d in differences) / len(differences)
        yield (f"{name} and {reference}: {differences.count(0)} of "
               f"{len(differences)} pixels are equal, and {close:.3%} within "
               f"{allowed} of 255", close >= share)


def compare_times(runs: dict[str, list[game.Frame]], busy: float
                  ) -> Iterator[Finding]:
    yield (f"other work had {busy:.0%} of the processors"
           + ", so the clock is not judged" * (busy > BUSIEST), True)

    for kind, field, judged in [("processor time", "processor_seconds", True),
                                ("by the clock", "seconds", busy <= BUSIEST)]:
        times = {name: statistics.median(getattr(frame, field)
                                         for frame in frames)
                 for name, frames in runs.items()}
        theirs = times.pop("llvmpipe")

        for name, ours in times.items():
            yield (f"{name}, {kind}: {ours * 1000:.0f} ms, llvmpipe's "
                   f"{theirs * 1000:.0f} ms: {ours / theirs:.1f} times",
                   not judged or ours <= SLOWDOWN_ALLOWED * theirs)


def others_seconds() -> float:
    """The processor time that has gone to anything but this program."""
    fields = Path("/proc/stat").read_text().split()[1:9]
    user, nice, system, _, _, _, _, stolen = map(int, fields)
    return ((user + nice + system + stolen) / os.sysconf("SC_CLK_TCK")
            - sum(os.times()[:4]))


def draw_in_turns(name: str, devices: dict[str, Build], turns: int
                  ) -> tuple[dict[str, list[game.Frame]], float]:
    """Also returns the share of the processors that other work had."""
    runs: dict[str, list[game.Frame]] = {device: [] for device in devices}
    start, others = time.monotonic(), others_seconds()

    for _ in range(turns):
        for device, frames in runs.items():
            frames.append(game.draw(name, devices[device]))

    available = (time.monotonic() - start) * (os.cpu_count() or 1)
    return runs, max(others_seconds() - others, 0) / available


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test-frame",
                                     description=__doc__)
    parser.add_argument("--map", default=game.DEFAULT_MAP, metavar="NAME",
                        help=f"(default: {game.DEFAULT_MAP})")
    parser.add_argument("--out", type=Path, default=ROOT / "build/frame",
                        metavar="FOLDER",
                        help="for the pictures (default: build/frame)")
    parser.add_argument("--only", choices=BACK_ENDS, help="use one back end")
    parser.add_argument("--timings", type=int, choices=range(10), default=1,
                        metavar="N", help="judge the median time of N runs, up "
                        "to 9, or with 0 only the pictures (default: 1)")
    parser.add_argument("--no-build", action="store_true",
                        help="use the drivers as they were last built")
    args = parser.parse_args()

    need_packages("libgl1-mesa-dri", "libegl-mesa0")
    args.out.mkdir(parents=True, exist_ok=True)
    threads = str(len(os.sched_getaffinity(0)))

    with tempfile.TemporaryDirectory() as folder:
        devices = {"llvmpipe": verdicts.LLVMPIPE} | {
            name: verdicts.virtual_gpu(
                ["--no-build"] * args.no_build
                + ["--upstream"] * (name == "upstream"), Path(folder)
            ).setting(AGXC_VGPU_THREADS=threads)
            for name in BACK_ENDS if args.only in (None, name)}
        runs, busy = draw_in_turns(args.map, devices, max(args.timings, 1))

    frames = {name: frames[0] for name, frames in runs.items()}
    for name, frame in frames.items():
        (args.out / f"{name}.png").write_bytes(frame.png())
    print(f"The pictures are in {args.out}")

    findings = [*compare_pictures(frames),
                *(compare_times(runs, busy) if args.timings else [])]
    for line, passed in findings:
        print(line if passed else f"FAILED: {line}")
    return 0 if all(passed for _, passed in findings) else 1


if __name__ == "__main__":
    sys.exit(main())
