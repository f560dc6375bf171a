# SPDX-License-Identifier: MIT

"""Probes of arithmetic, and of the errors of the approximate functions."""

import math
from collections.abc import Callable

from probe import Between, Probe, bits, halves, table, value_of, word

NEGATIVE = 0x80000000
NAN = 0x7fc00000
INFINITY = bits(math.inf)
DENORMAL = 0x00400000
SMALLEST = 0x00800000
ONE, TWO = bits(1), bits(2)

SAMPLES = 256


def choose(*conditions: str) -> str:
    """Whether r4 and r5 meet each condition"""
    return ";".join(f"fcmpsel r{8 + i}, r4, r5, 1, 0 cond={condition}"
                    for i, condition in enumerate(conditions))


EXACT = [
    table("denormal_inputs", "An fp32 denormal operand counts as a zero of its "
          "sign.", "fadd r8, r4, r4; fmul r9, r4, r5; ffma r10, r4, r5, r4",
          ([DENORMAL, bits(2 ** 30)], [0, 0, 0]),
          ([NEGATIVE | DENORMAL, bits(2 ** 30)], [NEGATIVE] * 3)),
    table("denormal_results", "An fp32 denormal result becomes a zero of its "
          "sign.", "fmul r8, r4, 0.5; fadd r9, r4, r5",
          ([SMALLEST + 8, NEGATIVE | SMALLEST], [0, 0]),
          ([NEGATIVE | SMALLEST + 8, SMALLEST], [NEGATIVE, NEGATIVE])),
    table("flush_after_rounding", "A result that rounds up to the smallest "
          "normal float is not flushed.", "fmul r8, r4, r5",
          ([SMALLEST + 1, ONE - 2], [SMALLEST])),
    table("denormal_comparisons", "A comparison takes fp32 denormals for zero.",
          choose("eq", "gt", "lt"), ([DENORMAL, 0], [1, 0, 0]),
          ([1, DENORMAL], [1, 0, 0]), ([SMALLEST, DENORMAL], [0, 1, 0])),
    table("half_denormal_comparisons", "A comparison keeps fp16 denormals.",
          "fcmpsel r8l, r4l, r4h, r4l, r4h cond=ltn;"
          "fcmpsel r9l, r4l, r4h, r4l, r4h cond=gtn",
          ([0x00020001], [1, 2]), ([0x00010002], [1, 2])),
    table("moves_keep_denormals", "A bit move and a select's arms flush "
          "nothing.", "bitop r8, r4, 0 table=10;"
          "fcmpsel r9, 1.0, 2.0, r4, 0 cond=lt;"
          "icmpsel r10, 0, 1, 0, r4 cond=ueq",
          ([DENORMAL], [DENORMAL] * 3), ([0x7f800001], [0x7f800001] * 3)),
    table("saturated_zero", "Saturation turns -0 into +0.",
          "fadd r8, r4, r4 saturate; hadd r9l, r5l, r5l saturate",
          ([NEGATIVE, 0x8000], [0, 0])),
    table("product_zero_sign", "A product of zero has the sign that IEEE 754 "
          "gives it.", "fmul r8, r4, r5; hmul r9l, r6l, r6h",
          ([bits(-1), 0, halves(-1, 0)], [NEGATIVE, 0x8000]),
          ([bits(-1), NEGATIVE, halves(-1, -0.0)], [0, 0])),
    table("minimum_and_maximum", "Conditions 3 and 7 take A if it is strictly "
          "less (greater) or B is NaN.",
          "fcmpsel r8, r4, r5, r4, r5 cond=ltn;"
          "fcmpsel r9, r4, r5, r4, r5 cond=gtn",
          ([ONE, TWO], [ONE, TWO]), ([TWO, ONE], [ONE, TWO]),
          ([ONE, NAN], [ONE, ONE]), ([NAN, ONE], [ONE, ONE]),
          ([NEGATIVE, 0], [0, 0]), ([0, NEGATIVE], [NEGATIVE, NEGATIVE])),
    table("conditions_5_and_6", "Float condition 5 is >=, and 6 is <=.",
          choose("ge", "le"), ([ONE, TWO], [0, 1]), ([TWO, ONE], [1, 0]),
          ([ONE, ONE], [1, 1]), ([NAN, ONE], [0, 0])),
    table("conversions_saturate", "A conversion to an integer saturates, and "
          "NaN gives 0.",
          "convert r8, r4 mode=f_to_s32 round=rtz;"
          "convert r9, r4 mode=f_to_u32 round=rtz;"
          "convert r10l, r4 mode=f_to_s16 round=rtz;"
          "convert r11l, r4 mode=f_to_u16 round=rtz",
          ([bits(1e10)], [0x7fffffff, -1, 0x7fff, 0xffff]),
          ([bits(-1e10)], [NEGATIVE, 0, 0x8000, 0]),
          ([bits(70000)], [70000, 70000, 0x7fff, 0xffff]),
          ([INFINITY], [0x7fffffff, -1, 0x7fff, 0xffff]), ([NAN], [])),
    table("conversion_rounding", "A conversion to an integer can round to "
          "even, and one to a float towards zero.",
          "convert r8, r4 mode=f_to_s32 round=rte;"
          "convert r9, r5 mode=u32_to_f round=rtz",
          ([bits(2.5), 2 ** 24 + 3], [2, bits(2 ** 24 + 2)]),
          ([bits(-3.5), 2 ** 25 - 1], [-4, bits(2 ** 25 - 2)])),
    table("half_immediate_modifiers", "A half instruction can negate an "
          "immediate.", "hadd r8l, r4l, 1.0.neg",
          ([halves(3, 0)], [halves(2, 0)])),
    Probe("popcount", "popcount counts a word's set bits.", "popcount r8, r4",
          lambda lane: [word(4 * lane).bit_count()]),
    table("special_roots", "srsqrt is 1 at zero and infinity, where rsqrt and "
          "rcp are as in IEEE 754.", "srsqrt r8, r4; rsqrt r9, r4; rcp r10, r4",
          ([0], [ONE, INFINITY, INFINITY]), ([INFINITY], [ONE, 0, 0])),
    table("exact_results", "rcp, rsqrt, log2 and exp2 are exact at powers of "
          "four.", "rcp r8, r4; rsqrt r9, r4; log2 r10, r4; exp2 r11, r5",
          *(([bits(4.0 ** n), bits(abs(n))],
             [bits(4.0 ** -n), bits(2.0 ** -n), bits(2 * n), bits(2 ** abs(n))])
            for n in range(-8, 9))),
]


def within(ulps: float, exact: float) -> Between:
    error = ulps * math.ulp(exact) * 2 ** 29
    return Between(exact - error, exact + error)


def sweep(name: str, rule: str, code: str, low: float, high: float,
          expect: Callable[[float], int | Between]) -> Probe:
    """Applies `code`, from register {x} to {y}, to floats all over a range."""
    def inputs(index: int) -> int:
        return bits(low + (high - low) * ((index + 1) * 0.6180339887 % 1))

    return Probe(
        name, rule,
        ";".join(code.format(x=f"r{4 + i}", y=f"r{8 + i}") for i in range(4)),
        lambda thread: [expect(value_of(inputs(4 * thread + i)))
                        for i in range(4)], inputs, SAMPLES)


def near_logarithm(x: float) -> Between:
    last_place = within(1, math.log2(x))
    return Between(last_place.least - 2 ** -23, last_place.most + 2 ** -24)


# The bounds are those of docs/simulator.md.
APPROXIMATE = [
    sweep("rcp_error", "rcp is at most 1 ULP from the rounded result.",
          "rcp {y}, {x}", 1, 2, lambda x: within(1, value_of(bits(1 / x)))),
    sweep("rcp_newton_step", "One Newton step makes rcp correctly rounded.",
          "rcp r12, {x}; ffma r13, {x}.neg, r12, 1.0; ffma {y}, r13, r12, r12",
          1, 2, lambda x: bits(1 / x)),
    sweep("rsqrt_error", "rsqrt is within 1.25 ULP.", "rsqrt {y}, {x}", 1, 4,
          lambda x: within(1.25, x ** -0.5)),
    sweep("srsqrt_error", "srsqrt is within 1.25 ULP.", "srsqrt {y}, {x}", 1, 4,
          lambda x: within(1.25, x ** -0.5)),
    sweep("exp2_error", "exp2 is within 2 ULP.", "exp2 {y}, {x}", -8, 8,
          lambda x: within(2, 2 ** x)),
    sweep("log2_error", "log2 has an absolute error below 2^-23, and is then "
          "rounded.", "log2 {y}, {x}", 0.5, 4, near_logarithm),
    sweep("sine_folding", "sin_pt_1 folds quadrants into [-1, 1] exactly.",
          "sin_pt_1 {y}, {x}", 0, 4,
          lambda x: bits(x if x <= 1 else 2 - x if x <= 3 else x - 4)),
    sweep("sine_error", "sin_pt_2 is within 2 ULP of sin(x pi/2) / x.",
          "sin_pt_2 {y}, {x}", -1, 1,
          lambda x: within(2, math.sin(x * math.pi / 2) / x)),
]

PROBES = EXACT + APPROXIMATE
