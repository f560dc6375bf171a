# SPDX-License-Identifier: MIT

"""Finds the values of the timing model's parameters that explain a report.

Each parameter's loops run on the virtual GPU under many values of it at once,
with the other parameters as they have been fitted so far.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

from benchmarks import BENCHMARKS, Benchmark
from gpu import Gpu, Model

# How far a loop's time may be from the model's
TOLERANCE = 0.1

# A later parameter can move an earlier one.
ROUNDS = 3

POINTS, STEPS_BETWEEN = 24, 50

# With these, time changes in steps. They are tried in such units.
UNITS = {"max_threads": 128, "threadgroup_bytes": 2048, "code_bytes": 512}


@dataclass(frozen=True)
class Fit:
    default: float
    value: float

    # Of measured to modelled time, for the loop on which they are furthest
    # apart: with the default, and with the fitted value
    before: float
    after: float

    @property
    def agrees(self) -> bool:
        return is_close(self.before)


def is_close(ratio: float, tolerance: float = TOLERANCE) -> bool:
    return abs(math.log(ratio)) <= math.log(1 + tolerance)


def modelled(gpu: Gpu, benchmark: Benchmark, models: list[Model]
             ) -> list[float]:
    """The cycles of a trip under each model"""
    gpu.time(benchmark, models)

    shaders = defaultdict(list)
    for row in (gpu.folder / "profile").read_text().splitlines():
        cells = row.split("\t")
        shaders[cells[3]].append([float(cell) for cell in cells[-len(models):]])

    # Markers and clears take the same time in both runs.
    once, twice = max((runs for runs in shaders.values() if len(runs) == 2),
                      key=lambda runs: runs[1][0] - runs[0][0])
    return [(b - a) / benchmark.trips for a, b in zip(once, twice)]


def candidates(name: str, default: float, least: float, most: float
               ) -> list[float]:
    """They reach far beyond the range that the model believes in."""
    if name in UNITS:
        unit = UNITS[name]
        values = [float(unit * i) for i in range(int(least / 2 / unit),
                                                 int(most * 1.5 / unit) + 1)]
    elif least:
        values = [least / 4 * (16 * most / least) ** (i / POINTS)
                  for i in range(POINTS + 1)]
    else:
        top = 4 * most if most > 1 else most
        values = [top * (i / POINTS) ** 2 for i in range(POINTS + 1)]

    return sorted({default, *values})


def fit_one(gpu: Gpu, name: str, measured: dict[str, float], model: Model,
            limits: list[float]) -> Fit:
    default = limits[0]
    values = candidates(name, *limits)
    models = [model | {name: value} for value in values]

    # For each value, the logarithm of each loop's ratio
    errors = list(zip(*([math.log(cycles / each) for each in
                         modelled(gpu, BENCHMARKS[name][loop], models)]
                        for loop, cycles in measured.items())))
    points = dict(zip(values, errors))

    for a, b in zip(values, values[1:]) if name not in UNITS else ():
        for step in range(1, STEPS_BETWEEN):
            share = step / STEPS_BETWEEN
            points[a + (b - a) * share] = tuple(
                x + (y - x) * share for x, y in zip(points[a], points[b]))

    # Of values that explain the times as well, the default's neighbour wins.
    def misfit(value: float) -> float:
        return math.hypot(*points[value])

    least = min(map(misfit, points))
    best = min((value for value in points if misfit(value) <= least + 0.002),
               key=lambda value: abs(value - default))
    return Fit(default, best, *(math.exp(max(points[value], key=abs))
                                for value in (default, best)))


def fit_all(gpu: Gpu, measured: dict[str, dict[str, float]], cores: int
            ) -> dict[str, Fit]:
    """`measured` has the cycles of a trip, by parameter and loop."""
    limits = gpu.parameters()
    limits["cores"] = [cores, cores, cores]

    model: Model = {"cores": cores}
    fits: dict[str, Fit] = {}

    for _ in range(ROUNDS):
        before = {name: limits[name][0] for name in measured} | model
        for name in measured:
            fits[name] = fit_one(gpu, name, measured[name], model, limits[name])
            model[name] = fits[name].value

        if all(math.isclose(model[name], before[name], rel_tol=0.02)
               for name in measured):
            break

    return fits
