# SPDX-License-Identifier: MIT

"""Finds the one shader with which agxc makes a program misbehave, and dumps it.

It runs the program some 15 times on the drivers with both back ends, and gives
agxc another range of the shaders each time. A run misbehaves if its exit status
is not 0, or if you say so.
"""

import argparse
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from builds import ROOT, output

LAST_HASH = 2**64 - 1
VARIABLES = {"compile": "AGXC_BACKEND", "preprocess": "AGXC_PREPROCESS"}

# What the other step is held at while one is searched. Mesa's back end then
# never sees the output of our preprocessing.
HELD = {"compile": {"AGXC_PREPROCESS": "upstream"},
        "preprocess": {"AGXC_BACKEND": "agxc"}}


@dataclass(frozen=True)
class Shader:
    """A line of AGXC_BACKEND_LOG."""

    step: str
    hash: int
    stage: str
    dump: Path | None
    name: str


@dataclass(frozen=True)
class Run:
    settings: dict[str, str]
    misbehaved: bool
    shaders: list[Shader]

    def hashes(self, step: str) -> set[int]:
        return {shader.hash for shader in self.shaders if shader.step == step}


# Runs the program with these settings, and perhaps with dumps.
Runner = Callable[[dict[str, str], bool], Run]


def say(text: str) -> None:
    print(f"agxc: {text}", file=sys.stderr)


def spell(settings: dict[str, str]) -> str:
    return " ".join(f"{name}={settings[name]}" for name in sorted(settings))


def ranged(step: str, first: int, last: int) -> dict[str, str]:
    text = f"{last:016x}" if first == last else f"{first:016x}-{last:016x}"
    return HELD[step] | {VARIABLES[step]: text}


def read_log(log: Path) -> list[Shader]:
    shaders = []
    for line in log.read_text().splitlines():
        step, digits, _, stage, dump, name = line.split("\t")
        shaders.append(Shader(step, int(digits, 16), stage,
                              None if dump == "-" else log.parent / dump, name))
    return shaders


def ask() -> bool:
    while True:
        answer = input("agxc: did it misbehave? [y/n] ").strip().lower()
        if answer in ("y", "yes", "n", "no"):
            return answer.startswith("y")


@dataclass(frozen=True)
class Program:
    command: list[str]
    scratch: Path
    timeout: float | None = None
    asks: bool = False

    def fails(self, environment: dict[str, str]) -> bool:
        # In a group of its own, so that all of a hung program can be ended.
        child = subprocess.Popen(self.command, env=os.environ | environment,
                                 stdin=subprocess.DEVNULL, stdout=sys.stderr,
                                 start_new_session=True)
        try:
            return child.wait(self.timeout) != 0
        except subprocess.TimeoutExpired:
            say(f"it was still running after {self.timeout:g} s")
            return True
        finally:
            with suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            child.wait()

    def run(self, settings: dict[str, str], dumps: bool = False) -> Run:
        folder = tempfile.mkdtemp(dir=self.scratch)
        log = Path(folder, "log")
        log.touch()

        say(f"running with {spell(settings)}")
        failed = self.fails(settings | {
            "AGXC_BACKEND_LOG": str(log),
            "AGXC_DUMP": folder if dumps else "",
            "AGXC_DUMP_UNPROCESSED": folder if dumps else "",
            "MESA_SHADER_CACHE_DISABLE": "true"})

        misbehaved = ask() if self.asks else failed
        say("it misbehaved" if misbehaved else "it behaved")
        return Run(settings, misbehaved, read_log(log))


def search(run: Runner, step: str, good: Run, bad: Run) -> tuple[int, Run]:
    """Finds the hash at which the range from 0 starts to misbehave, and gives
    the run that stops short of it.

    The shaders may differ from run to run: a fault ends a program early, and
    Honeykrisp preprocesses what it has preprocessed before. So the suspects
    come from the two latest runs.
    """
    low, high = -1, LAST_HASH

    while True:
        seen = good.hashes(step) | bad.hashes(step)
        suspects = sorted(value for value in seen if low < value <= high)
        if not suspects:
            sys.exit("agxc: the program behaved in one run and not in another "
                     "with the same shaders, so it cannot be bisected")
        if len(suspects) == 1:
            return suspects[0], good

        say(f"{len(suspects)} shaders are left, which takes about "
            f"{math.ceil(math.log2(len(suspects))) + 1} more runs")
        middle = suspects[(len(suspects) - 1) // 2]
        tried = run(ranged(step, 0, middle), False)

        if tried.misbehaved:
            high, bad = middle, tried
        else:
            low, good = middle, tried


def choose_step(run: Runner) -> tuple[str, Run, Run]:
    """Gives the step at fault, a run without agxc in it, and one with."""
    ours = run({"AGXC_BACKEND": "agxc", "AGXC_PREPROCESS": "agxc"}, False)
    if not ours.shaders:
        sys.exit("agxc: the program did not open the drivers with both back "
                 "ends. Without an Apple GPU, use --virtual-gpu.")
    if not ours.misbehaved:
        sys.exit("agxc: the program behaves with agxc on every shader")

    theirs = run({"AGXC_BACKEND": "upstream"} | HELD["compile"], False)
    if theirs.misbehaved:
        sys.exit("agxc: the program misbehaves with Mesa's own back end too")

    mixed = run({"AGXC_BACKEND": "agxc"} | HELD["compile"], False)
    return (("compile", theirs, mixed) if mixed.misbehaved else
            ("preprocess", mixed, ours))


def confirm(run: Runner, step: str, culprit: int) -> Run:
    """Gives a run that misbehaves, with dumps, on as few shaders as it can."""
    for first in dict.fromkeys([culprit, 0]):
        tried = run(ranged(step, first, culprit), True)
        if tried.misbehaved and culprit in tried.hashes(step):
            if first != culprit:
                print("The shader misbehaves only along with others of the "
                      "range below.")
            return tried

    sys.exit(f"agxc: the search ended at {culprit:016x}, but the fault did not "
             "come again: the program is not repeatable")


def save(shaders: list[Shader], folder: Path) -> list[str]:
    dumps = sorted({shader.dump for shader in shaders if shader.dump})
    if dumps:
        folder.mkdir(parents=True, exist_ok=True)
    return [str(shutil.copy(dump, folder)) for dump in dumps]


def bisect(run: Runner, folder: Path) -> None:
    step, good, bad = choose_step(run)
    culprit, good = search(run, step, good, bad)
    bad = confirm(run, step, culprit)
    shader = next(shader for shader in bad.shaders
                  if (shader.step, shader.hash) == (step, culprit))

    if culprit == 0:
        print(f"The fault is in {shader.name}, which have no dump.")
    else:
        doing = "compiles" if step == "compile" else "preprocesses"
        named = f', named "{shader.name}"' if shader.name else ""
        print(f"The fault comes when agxc {doing} the {shader.stage} shader "
              f"{culprit:016x}{named}.")

    print(f"To see it again: {spell(bad.settings)}")
    for path in save([shader], folder):
        print(f"Its dump: {path}")

    if step == "preprocess":
        unchanged = good.hashes("compile")
        for path in save([variant for variant in bad.shaders
                          if variant.step == "compile"
                          and variant.hash not in unchanged],
                         folder / "variants"):
            print(f"A variant that it changed: {path}")


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/bisect-shaders", description=__doc__,
        usage="%(prog)s [OPTION...] PROGRAM [ARGUMENT...]")
    parser.add_argument("--ask", action="store_true",
                        help="ask after each run whether it misbehaved")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS",
                        help="end a run after this long; it has misbehaved, "
                        "unless you are asked")
    parser.add_argument("-o", "--output", type=Path, metavar="FOLDER",
                        default=Path("bad-shader"),
                        help="where the dump goes (default: bad-shader)")
    parser.add_argument("--no-build", action="store_true",
                        help="use the drivers as they were last built")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--virtual-gpu", action="store_true",
                       help="use the virtual GPU, not this machine's")
    where.add_argument("--tree", metavar="FOLDER",
                       help="use the drivers built from this Mesa tree")
    parser.add_argument("command", nargs=argparse.REMAINDER,
                        help=argparse.SUPPRESS)

    args = parser.parse_args()
    if args.command[:1] == ["--"]:
        del args.command[0]
    if not args.command:
        parser.error("no program is given")
    if not shutil.which(args.command[0]):
        parser.error(f"{args.command[0]}: no such program")

    # Now, and not after all the runs
    nearest = next(path for path in (args.output.absolute(),
                                     *args.output.absolute().parents)
                   if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        parser.error(f"cannot write to {args.output}")
    return args


def main() -> None:
    args = parse_arguments()
    drivers = [str(ROOT / "scripts/mesa-driver"), "--both",
               *(["--tree", args.tree] if args.tree else [])]
    if not args.no_build:
        output(*drivers, "build")

    wrapper = ([str(ROOT / "scripts/virtual-gpu"), "--both", "--no-build", "--"]
               if args.virtual_gpu else [*drivers, "run"])

    # A failure of the wrapper's own must not pass for the program's.
    output(*wrapper, "true")

    with tempfile.TemporaryDirectory() as scratch:
        program = Program(wrapper + args.command, Path(scratch), args.timeout,
                          args.ask)
        try:
            bisect(program.run, args.output)
        except (KeyboardInterrupt, EOFError):
            sys.exit("\nagxc: stopped before the shader was found")


if __name__ == "__main__":
    main()
