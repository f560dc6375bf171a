# SPDX-License-Identifier: MIT

"""Draws a measure as SVG, with a point for each shader."""

import html
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from measuring import Shader
from summary import by_group, ratio

TITLES = {
    "time_us": ("Compile time", "microseconds"),
    "memory": ("Peak memory", "bytes"),
    "instrs": ("Instructions", "instructions"),
    "cycles": ("Modelled cycles", "modelled cycles"),
}

# Okabe and Ito's colours, which stay apart for the colour-blind
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]

WIDTH, HEIGHT = 760, 420
LEFT, RIGHT, TOP, BOTTOM = 64, 610, 44, 368


@dataclass
class LogAxis:
    """From base ** low at `start` to base ** high at `end`, in pixels."""
    base: int
    low: int
    high: int
    start: int
    end: int

    @classmethod
    def around(cls, values: Sequence[float], base: int, start: int,
               end: int) -> "LogAxis":
        low = math.floor(math.log(min(values), base))
        high = math.ceil(math.log(max(values), base))
        return cls(base, low, max(high, low + 1), start, end)

    def place(self, value: float) -> str:
        share = (math.log(value, self.base) - self.low) / (self.high - self.low)
        return f"{self.start + share * (self.end - self.start):.1f}"

    def ticks(self) -> list[float]:
        return [self.base ** power for power in range(self.low, self.high + 1)]


def escape(text: str) -> str:
    return html.escape("".join(c if c.isprintable() else "?" for c in text))


def label(x: float | str, y: float | str, text: str, anchor: str = "middle",
          more: str = "") -> str:
    return (f'<text x="{x}" y="{y}" dy="4" text-anchor="{anchor}"{more}>'
            f'{escape(text)}</text>')


def grid(across: LogAxis, up: LogAxis) -> Iterator[str]:
    for tick in across.ticks():
        x = across.place(tick)
        yield f'<path d="M{x} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield label(x, BOTTOM + 14, f"{tick:,.0f}")
    for tick in up.ticks():
        y = up.place(tick)
        stroke = "#000" if tick == 1 else "#ddd"
        yield f'<path d="M{LEFT} {y}H{RIGHT}" stroke="{stroke}"/>'
        yield label(LEFT - 8, y, f"{tick:.3g}", "end")


def plot(shaders: Sequence[Shader], measure: str) -> str:
    def size(shader: Shader) -> float:
        return max(shader.upstream(measure), 1)

    across = LogAxis.around([size(s) for s in shaders], 10, LEFT, RIGHT)
    up = LogAxis.around([0.5, 2, *(ratio(s, measure) for s in shaders)], 2,
                        BOTTOM, TOP)
    title, unit = TITLES[measure]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" '
        f'height="{HEIGHT}" font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        label(LEFT, 20, f"{title}: below the black line, agxc is ahead",
              "start", ' font-size="15"'),
        label((LEFT + RIGHT) / 2, HEIGHT - 16, f"upstream's {unit}"),
        label(-(TOP + BOTTOM) / 2, 14, "agxc over upstream", "middle",
              ' transform="rotate(-90)"'),
        *grid(across, up),
    ]

    # The largest group goes underneath.
    groups = sorted(enumerate(by_group(shaders)), key=lambda g: -len(g[1][1]))
    for index, (group, members) in groups:
        y = TOP + 8 + 18 * index
        parts += [
            f'<g fill="{COLOURS[index % len(COLOURS)]}" fill-opacity=".6">',
            f'<circle cx="{RIGHT + 18}" cy="{y}" r="5"/>',
            *(f'<circle cx="{across.place(size(s))}" '
              f'cy="{up.place(ratio(s, measure))}" r="2.5">'
              f'<title>{escape(s.name)}</title></circle>' for s in members),
            "</g>",
            label(RIGHT + 28, y, f"{group} ({len(members)})", "start"),
        ]
    return "\n".join([*parts, "</svg>", ""])
