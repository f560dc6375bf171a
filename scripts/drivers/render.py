# SPDX-License-Identifier: MIT

"""Runs piglit's rendering tests on the virtual GPU, with both back ends.

A test counts if llvmpipe passes it and the driver does not skip it. One that
fails with upstream is the device's fault or the driver's, and one that fails
only with agxc is the compiler's. Any failure that is not listed in
tests/driver/piglit_failures.txt is an error.
"""

import argparse
import re
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

import piglit
import verdicts
from builds import ROOT, Build
from piglit import Test
from verdicts import PASS, SKIP, TOO_SLOW, Verdict

# The percentage of each group's tests that must pass with upstream
FLOORS = {"shaders": 99, "blending": 95, "multisampling": 95, "images": 95,
          "textures": 95, "others": 95}

TEXTURES = r"(?<!ver)(?<!con)tex|mipmap|cubemap|sampler"
WINDOW_SYSTEMS = r"^(glx|wgl|egl)|@!?egl"

KNOWN_FAILURES = ROOT / "tests/driver/piglit_failures.txt"

BACK_ENDS = ["upstream", "agxc"]

# Of a failed test's output
LINES_SHOWN = 20


def tests_of(group: str) -> list[Test]:
    folder = piglit.find_piglit()
    if group == "shaders":
        return piglit.read_profile(folder, "shader")
    if group in piglit.STATE_TESTS:
        return piglit.programs(folder, piglit.STATE_TESTS[group])

    taken = "|".join([*piglit.STATE_TESTS.values(), WINDOW_SYSTEMS])
    return [test for test in piglit.programs(folder, "")
            if not re.search(taken, test[0], re.I)
            and (group == "textures") == bool(re.search(TEXTURES, test[0],
                                                        re.I))]


def read_causes() -> dict[str, str]:
    """Why each of the tests that are known to fail with upstream does."""
    causes, cause = {}, ""
    for line in KNOWN_FAILURES.read_text().splitlines():
        if line.startswith(" "):
            causes[line.strip()] = cause
        elif not line.startswith("#"):
            cause = line
    return causes


def having(outcome: str, results: dict[str, Verdict]) -> set[str]:
    return {name for name, verdict in results.items()
            if verdict.outcome == outcome}


def those_that_count(tests: list[Test], results: dict[str, Verdict],
                     args: argparse.Namespace) -> list[Test]:
    """`results` are those of the first back end."""
    skipped = having(SKIP, results)
    slow = having(TOO_SLOW, results) if args.quick else set()
    left_out = skipped | slow
    print(f"  the driver skips {len(skipped)}"
          + (f", and {len(slow)} take too long" if args.quick else ""))

    asked = [test for test in tests if test[0] not in left_out and (
        args.llvmpipe == "all"
        or args.llvmpipe == "failures" and results[test[0]].outcome != PASS)]

    if asked:
        reference = verdicts.on_llvmpipe(asked, args.timeout)
        passed = having(PASS, reference)
        left_out |= reference.keys() - passed
        print(f"  llvmpipe passes {len(passed)} of "
              + ("the rest" if args.llvmpipe == "all"
                 else f"the {len(asked)} that fail"))

    return [test for test in tests if test[0] not in left_out]


def show_failure(back_end: str, test: Test, verdict: Verdict) -> None:
    lines = [line for line in verdict.log.splitlines()
             if not re.search(r'"(pass|skip)" ?}', line)][:LINES_SHOWN]
    print(f"FAILED with {back_end}: {test[0]}: {verdict.outcome}",
          textwrap.indent("\n".join([" ".join(test[1]), *lines]), "    "),
          sep="\n")


def list_by_cause(causes: dict[str, str]) -> None:
    by_cause = defaultdict(list)
    for name, cause in causes.items():
        by_cause[cause].append(name)

    for cause, names in sorted(by_cause.items(), key=lambda c: -len(c[1])):
        print(f"    {len(names)}: {cause}",
              *(f"      {name}" for name in sorted(names)), sep="\n")


def report(back_end: str, tests: list[Test], results: dict[str, Verdict],
           floor: int, known: dict[str, str], verbose: bool) -> bool:
    """Whether enough pass, and each failure is a known one."""
    failed = [test for test in tests if results[test[0]].outcome != PASS]
    passed = len(tests) - len(failed)
    enough = 100 * passed >= floor * len(tests)

    print(f"  {back_end} passes {passed} of {len(tests)}"
          + (f": {passed / len(tests):.2%}" if tests else "")
          + ("" if enough else f", below {floor}%"))
    list_by_cause({name: known.get(name, f"NEW: {results[name].outcome}")
                   for name, _ in failed})

    for name in sorted(having(PASS, results) & known.keys()):
        print(f"    listed as a failure, but passes: {name}")
    for test in failed if verbose else []:
        show_failure(back_end, test, results[test[0]])

    return enough and all(name in known for name, _ in failed)


def check(group: str, devices: dict[str, Build], journals: Path,
          args: argparse.Namespace) -> tuple[bool, int]:
    """Whether the group is as it should be, and how many tests count."""
    everything = tests_of(group)
    tests = piglit.choose([test for test in everything
                           if re.search(args.match, test[0], re.I)],
                          args.sample, not args.uniform)
    print(f"{group}: {len(tests)} of {len(everything)} tests")

    def run(back_end: str, limit: int | None) -> dict[str, Verdict]:
        return verdicts.resume(journals / f"{back_end}.jsonl", tests,
                               devices[back_end], args.timeout, limit,
                               retry=True)

    # One known failure can put a small sample under any floor.
    floor = FLOORS[group] if len(tests) == len(everything) else 0

    first, *others = devices
    results = run(first, args.quick)
    tests = those_that_count(tests, results, args)
    counted = len(tests)
    met = report(first, tests, results, floor, read_causes(), args.verbose)

    for back_end in others:
        tests = [test for test in tests if results[test[0]].outcome == PASS]
        met &= report(back_end, tests, run(back_end, None), 100, {},
                      args.verbose)

    return met, counted


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is no positive number")
    return int(text)


def pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/test-render",
                                     description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP",
                        help=f"{', '.join(FLOORS)} (default: all)")
    parser.add_argument("--sample", type=positive, metavar="N",
                        help="run N tests of each group, taken from each of "
                        "piglit's folders in turn")
    parser.add_argument("--uniform", action="store_true",
                        help="give each test the same chance to be in the "
                        "sample, so that it estimates the whole group")
    parser.add_argument("--match", type=pattern, default="", metavar="REGEX",
                        help="run only the tests whose names match")
    parser.add_argument("--only", choices=BACK_ENDS,
                        help="use one back end")
    parser.add_argument("--llvmpipe", choices=["all", "failures", "none"],
                        default="all",
                        help="the tests that count only if llvmpipe passes "
                        "them; `failures` takes half the time (default: all)")
    parser.add_argument("--quick", type=positive, metavar="SECONDS",
                        help="leave out the programs that take the first back "
                        "end more processor time than this")
    parser.add_argument("--resume", type=Path, metavar="FOLDER",
                        help="keep the verdicts there, and do not repeat the "
                        "tests that have passed or been skipped")
    parser.add_argument("--soft-fault", action="store_true",
                        help="give the virtual GPU soft faults")
    parser.add_argument("--timeout", type=positive, default=600,
                        metavar="SECONDS", help="for a process (default: 600)")
    parser.add_argument("--verbose", action="store_true",
                        help="show each failed test's command and output")
    parser.add_argument("--no-build", action="store_true",
                        help="use the drivers as they were last built")

    args = parser.parse_args()
    for name in args.groups:
        if name not in FLOORS:
            parser.error(f"group '{name}' is not one of {', '.join(FLOORS)}")

    if args.resume and args.resume.exists() and not args.resume.is_dir():
        parser.error(f"--resume: {args.resume} is not a folder")

    return args


def main() -> int:
    args = parse_arguments()
    options = [*["--no-build"] * args.no_build,
               *["--soft-fault"] * args.soft_fault]

    with tempfile.TemporaryDirectory() as folder:
        devices = {name: verdicts.virtual_gpu(
            options + ["--upstream"] * (name == "upstream"), Path(folder))
            for name in BACK_ENDS if args.only in (None, name)}

        results = [check(group, devices, args.resume or Path(folder), args)
                   for group in args.groups or FLOORS]

    # piglit also skips a test when it finds no device.
    if not any(counted for _, counted in results):
        sys.exit("agxc: no test counts")

    return 0 if all(met for met, _ in results) else 1


if __name__ == "__main__":
    sys.exit(main())
