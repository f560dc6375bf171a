# SPDX-License-Identifier: MIT

"""Sets a hardware report against the simulator and the timing model.

It says which rules, parameters, kernels and tests disagree, and then exits
with status 1. It needs no Apple GPU.
"""

import argparse
import math
import sys
import tempfile
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import TextIO

import fit
import report_file
from benchmarks import BENCHMARKS
from gpu import BACK_ENDS, Failure, Gpu, Result
from probe import Between, Expected, Probe, allows
from report_file import Report
from steps import PROBES, all_steps

# Of a ratio of two back ends' times, as in the model's calibration
RATIO_TOLERANCE = 0.25

# Of a sum of a kernel's results
SUM_TOLERANCE = 1e-4


class Verdict(Enum):
    AGREES = "agree"
    DISAGREES = "DISAGREE"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Finding:
    name: str
    verdict: Verdict
    text: str = ""


def judged(name: str, agrees: bool, text: str = "") -> Finding:
    return Finding(name, Verdict.AGREES if agrees else Verdict.DISAGREES, text)


def judge_probe(name: str, probe: Probe, output: list[int], gpu: Gpu
                ) -> Finding:
    if probe.cautious:
        return Finding(name, Verdict.AGREES, f"{probe.rule} " + (
            "That held here, so agxc may be more careful than it need be."
            if probe.holds(output) else "That is false, as agxc assumes."))

    # Where only bounds are known, the simulator's own bits mean nothing.
    wanted: list[Expected] = [
        bounds if isinstance(bounds, Between) else simulated
        for bounds, simulated in zip(probe.expected(), gpu.probe(probe))]
    if len(output) != len(wanted):
        return judged(name, False, f"it has {len(output)} words of output")

    wrong = [i for i, word in enumerate(output) if not allows(wanted[i], word)]
    if not wrong:
        return judged(name, True)

    first = wanted[wrong[0]]
    return judged(
        name, False, f"{probe.rule}\n{len(wrong)} of {len(output)} words "
        f"differ. Thread {wrong[0] // 4} has {output[wrong[0]]:#x} in word "
        f"{wrong[0] % 4}, and the simulator " + (
            f"a float from {first.least:.9g} to {first.most:.9g}."
            if isinstance(first, Between) else f"{first:#x}."))


def cycles_a_trip(result: Result, device: Result) -> float:
    once, twice = result["seconds"]
    return float((twice - once) / result["trips"]
                 * device["max_frequency_khz"] * 1000)


def judge_parameters(results: dict[str, Result], device: Result, gpu: Gpu
                     ) -> Iterator[Finding]:
    measured = {
        parameter: {loop: cycles_a_trip(results[name], device) for loop in loops
                    if (name := f"timing.{parameter}.{loop}") in results}
        for parameter, loops in BENCHMARKS.items()}

    fits = fit.fit_all(gpu, {name: loops for name, loops in measured.items()
                             if loops}, device["cores"])
    for name, found in fits.items():
        text = (f"{found.value:.5g} fits, and the model has {found.default:g}, "
                f"with which the device takes {found.before:.2f} of its time")
        if not fit.is_close(found.after):
            text += f"; no value brings that nearer than {found.after:.2f}"
        yield judged(f"timing.{name}", found.agrees, text)


def sums_agree(ours: Result, theirs: Result) -> bool:
    a, b = ([float(word) for word in each["sums"].split()]
            for each in (ours, theirs))
    return len(a) == len(b) and all(math.isclose(x, y, rel_tol=SUM_TOLERANCE)
                                    for x, y in zip(a, b))


def judge_kernels(results: dict[str, Result], device: Result, gpu: Gpu
                  ) -> Iterator[Finding]:
    """The model vouches only for ratios: to upstream, or to plain agxc."""
    gpu.model = {"cores": device["cores"]}
    cycles: dict[str, tuple[float, float]] = {}

    for name, result in results.items():
        _, kernel, back_end = name.split(".")
        simulated = gpu.time_kernel(kernel, back_end)
        measured, modelled = cycles[name] = (
            cycles_a_trip(result, device), cycles_a_trip(simulated, gpu.device))

        other = "agxc" if "+" in back_end else "upstream"
        base = f"kernels.{kernel}.{other}"
        references = {"the simulator": simulated}
        text, agrees = f"{measured / modelled:.2f} of the modelled time", True

        if base in cycles and base != name:
            references[other] = results[base]
            ratios = measured / cycles[base][0], modelled / cycles[base][1]
            agrees = fit.is_close(ratios[0] / ratios[1], RATIO_TOLERANCE)
            text += (f"; {ratios[0]:.2f} of {other}'s, and in the model "
                     f"{ratios[1]:.2f}")

        wrong = [f"its results differ from {whose}'s; "
                 for whose, theirs in references.items()
                 if not sums_agree(result, theirs)]
        yield judged(name, agrees and not wrong, "".join(wrong) + text)


def why_unusable(name: str, result: Result, report: Report, version: str | None
                 ) -> Finding | None:
    """For a step that gave nothing to compare"""
    status, message = result["status"], result.get("message", "")
    probe = PROBES.get(name)

    if status == "not run":
        return Finding(name, Verdict.UNKNOWN, f"not run: {message}".strip(": "))
    if status != "ran":
        what = "the report ends in this step" if status == "started" else status
        rule = f"{probe.rule}\n" if probe else ""
        return judged(name, bool(probe and probe.cautious),
                      rule + f"{what}: {message}".strip(": "))
    if result.get("version") != version:
        return Finding(name, Verdict.UNKNOWN, "it has changed since commit "
                       + report["commit"])

    wanted = ("output" if probe else "seconds" if name.startswith("timing")
              else "sums" if version else "status")
    if wanted not in result:
        return judged(name, False, f"the report lacks its {wanted}")
    if "seconds" in result and cycles_a_trip(result, report["device"]) <= 0:
        return Finding(name, Verdict.UNKNOWN, "more trips took no more time")
    return None


def findings(report: Report, folder: Path, update: bool) -> Iterator[Finding]:
    device, results = report["device"], report["steps"]
    back_ends = [name for name in BACK_ENDS if name in report["back_ends"]]
    steps = {step.name: step for step in all_steps(back_ends)}
    usable = {}

    for name in results.keys() - steps.keys():
        yield Finding(name, Verdict.UNKNOWN, "this checkout has no such step")

    for name in (name for name in steps if name in results):
        if finding := why_unusable(name, results[name], report,
                                   steps[name].version):
            yield finding
        elif steps[name].version:
            usable[name] = results[name]
        else:
            yield judged(name, True)

    gpu = Gpu(folder, True, AGXC_VGPU_SOFT_FAULT=str(device["soft_fault"]))
    if any(steps[name].needs_driver for name in usable):
        gpu.prepare_drivers(back_ends or ["agxc"], update)

    for name in [name for name in usable if name in PROBES]:
        output = [int(word, 16) for word in usable.pop(name)["output"].split()]
        yield judge_probe(name, PROBES[name], output, gpu)

    yield from judge_parameters(usable, device, gpu)
    yield from judge_kernels({name: result for name, result in usable.items()
                              if not name.startswith("timing")}, device, gpu)


def show(text: str, file: TextIO = sys.stdout) -> None:
    """A report's text must not reach the terminal as commands."""
    print("".join(each if each.isprintable() or each == "\n" else "?"
                  for each in text), file=file)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare-report",
                                     description=__doc__)
    parser.add_argument("report", type=Path, metavar="REPORT",
                        help="what scripts/hardware-report wrote")
    parser.add_argument("--verbose", action="store_true",
                        help="also list the tests and probes that agree")
    parser.add_argument("--no-build", action="store_true",
                        help="use the drivers as they were last built")
    args = parser.parse_args()

    try:
        report = report_file.load(args.report)
    except (OSError, ValueError) as error:
        show(f"agxc: {args.report}: {getattr(error, 'strerror', error)}",
             sys.stderr)
        return 1

    device = report["device"]
    show(f"{device['name']} with {device['cores']} cores, at commit "
         f"{report['commit']}" + ", cut short" * (not report["complete"]))
    if device["virtual"] or report["source"] != report_file.FROM_HARDWARE:
        show(report_file.NOT_FROM_HARDWARE)

    counts: dict[str, Counter[Verdict]] = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            for found in findings(report, Path(folder), not args.no_build):
                part = found.name.partition(".")[0]
                counts.setdefault(part, Counter())[found.verdict] += 1
                if found.text or args.verbose:
                    text = textwrap.indent(found.text, "    ").lstrip()
                    show(f"{found.verdict.value}: {found.name}"
                         + f": {text}" * bool(text))
        except Failure as failure:
            sys.exit(f"agxc: the virtual GPU {failure.status}: {failure}")

    for part, count in counts.items():
        show(f"{part}: " + ", ".join(f"{count[verdict]} {verdict.value.lower()}"
                                     for verdict in Verdict))

    total = sum(counts.values(), Counter[Verdict]())
    return 1 if total[Verdict.DISAGREES] or not total[Verdict.AGREES] else 0


if __name__ == "__main__":
    sys.exit(main())
