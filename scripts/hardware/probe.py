# SPDX-License-Identifier: MIT

"""What a probe is: a few instructions whose result shows whether a rule holds.

Each thread finds its number in r1, and words 4N to 4N + 3 of the input in r4
to r7. It leaves its result in r8 to r11, which start as zeroes. u0_u1 points
to the input, and u2_u3 to the output.
"""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass

LANES = 32
ALL_BITS = 0xffffffff

# What the output holds where nothing is stored
UNWRITTEN = 0xcdcdcdcd

START = """
get_sr r1 index=local_index
device_load r4_r5_r6_r7, du0, r1 format=i32 mask=xyzw shift=2
mov_imm r0l, 0; mov_imm r8, 0; mov_imm r9, 0; mov_imm r10, 0; mov_imm r11, 0
wait slot=0
"""
FINISH = "device_store r8_r9_r10_r11, du2, r1 format=i32 mask=xyzw shift=2"

PREAMBLE_OFFSET = 2048


def bits(value: float) -> int:
    return int(struct.unpack("<I", struct.pack("<f", value))[0])


def value_of(word: int) -> float:
    return float(struct.unpack("<f", struct.pack("<I", word))[0])


def halves(low: float, high: float) -> int:
    return int(struct.unpack("<I", struct.pack("<ee", low, high))[0])


def word(index: int) -> int:
    """The usual input: all different, and with the top bit of each byte set."""
    return (index + 1) * 0x9e3779b1 & ALL_BITS | 0x80808080


def program(text: str) -> str:
    """Ends a program. Here a semicolon parts instructions, not a comment."""
    return text.replace(";", "\n") + "\nstop\n" + "trap\n" * 8


@dataclass(frozen=True)
class Between:
    """A float of which only the bounds are known"""
    least: float
    most: float


Expected = int | Between


def allows(expected: Expected, result: int) -> bool:
    if isinstance(expected, Between):
        return expected.least <= value_of(result) <= expected.most
    return result == expected & ALL_BITS


@dataclass(frozen=True)
class Probe:
    name: str
    rule: str

    # Assembly, or a whole GLSL shader that has the same input and output
    code: str

    # A thread's result by the rule, without trailing zeroes
    expect: Callable[[int], Sequence[Expected]]

    inputs: Callable[[int], int] = word
    threads: int = LANES
    preamble: str = ""

    # More for run_kernel
    options: tuple[object, ...] = ()

    # agxc assumes that the rule may not hold, and the simulator stops such
    # code. The probe shows whether that caution is needed.
    cautious: bool = False

    needs_soft_fault: bool = False

    @property
    def is_glsl(self) -> bool:
        return self.code.startswith("#version")

    def source(self) -> str:
        if self.is_glsl:
            return self.code

        main = program(f"{START}{self.code}\n{FINISH}")
        if not self.preamble:
            return main
        return f"{main}.align {PREAMBLE_OFFSET}\n{program(self.preamble)}"

    def input_bytes(self) -> bytes:
        return b"".join(struct.pack("<I", self.inputs(index) & ALL_BITS)
                        for index in range(4 * max(self.threads, 2 * LANES)))

    def arguments(self) -> list[object]:
        shape = [] if self.is_glsl else ["-r", 96, "-t", 1024]
        return [*shape, "-g", self.threads, "-l", self.threads,
                "-o", 4 * self.threads,
                *(["-p", PREAMBLE_OFFSET] if self.preamble else []),
                *self.options]

    def expected(self) -> list[Expected]:
        return [each for thread in range(self.threads)
                for each in [*self.expect(thread), 0, 0, 0, 0][:4]]

    def holds(self, output: list[int]) -> bool:
        expected = self.expected()
        return (len(output) == len(expected)
                and all(map(allows, expected, output)))


def table(name: str, rule: str, code: str,
          *rows: tuple[Sequence[int], Sequence[Expected]]) -> Probe:
    """A probe with a thread for each row of inputs and results"""
    def inputs(index: int) -> int:
        return [*rows[index // 4 % len(rows)][0], 0, 0, 0, 0][index % 4]

    return Probe(name, rule, code, lambda thread: rows[thread][1], inputs,
                 len(rows))
