# SPDX-License-Identifier: MIT

"""Probes of what lanes do together: shuffles, ballots, scans and matrices."""

from collections.abc import Callable

from probe import LANES, Probe, bits, halves, word


def own(lane: int) -> int:
    """What a lane has in r4"""
    return word(4 * lane)


def with_indices(index: Callable[[int], int]) -> Callable[[int], int]:
    """The usual input, but with each lane's index in r5"""
    return lambda i: index(i // 4) if i % 4 == 1 else word(i)


def mixed_index(lane: int) -> int:
    """Its quads' low bits tell an OR from a maximum, a sum and an XOR."""
    low = [0, 0, 0, 0, 1, 2, 0, 0, 1, 1, 0, 0, 0, 0, 2, 2,
           0, 0, 0, 1, 3, 1, 0, 0, 2, 2, 2, 0, 1, 1, 1, 2]
    return lane * 5 % 8 * 4 + low[lane % LANES]


def by_two_steps(lane: int) -> list[int]:
    quad = mixed_index(lane) & ~3
    offered = 0
    for other in range(quad, quad + 4):
        offered |= mixed_index(other) & 3
    return [own(quad + offered)]


def relative(opcode: str, width: int, amounts: list[int],
             source: Callable[[int, int], int], by_register: bool = False
             ) -> Probe:
    """A lane whose source is outside its `width` lanes keeps its own value."""
    def expect(lane: int) -> list[int]:
        first = lane - lane % width
        places = [source(lane % width, amount) for amount in amounts]
        return [own(first + at if 0 <= at < width else lane) for at in places]

    code = ";".join(f"mov_imm r5l, {amount}; {opcode} r{8 + i}, r4, "
                    f"{'r5l' if by_register else amount}"
                    for i, amount in enumerate(amounts))
    kind = "a register" if by_register else "an immediate"
    return Probe(opcode + "_by_register" * by_register,
                 f"{opcode} by {kind} does as applegpu describes.",
                 code, expect)


def sources_within(width: int) -> dict[str, Callable[[int, int], int]]:
    """For each relative shuffle, the lane that it reads"""
    return {"xor": lambda lane, by: lane ^ by,
            "up": lambda lane, by: lane - by,
            "down": lambda lane, by: lane + by,
            "rotate_up": lambda lane, by: (lane - by) % width}


def by_two_steps_if_even(lane: int) -> list[int]:
    return [] if lane % 2 else by_two_steps(lane)


SHUFFLES = [
    Probe("shuffle_indices_are_ored", "Each quad offers the lane that the OR "
          "of its indices names, and a lane's own index picks the quad.",
          "simd_shuffle r8, r4, r5l", by_two_steps, with_indices(mixed_index)),
    Probe("shuffle_with_inactive_lanes", "An inactive lane's index counts, and "
          "its value can be read.",
          "bitop r12, r1, 1 table=8; if_icmp r12, 0 cond=ueq nest=1;"
          "simd_shuffle r8, r4, r5l; pop_exec nest=1",
          by_two_steps_if_even, with_indices(mixed_index)),
    Probe("shuffle_out_of_range", "An index of 32 or more gives the lane's own "
          "value.", "simd_shuffle r8, r4, r5l", lambda lane: [own(lane)],
          with_indices(lambda lane: 32 << lane % 8)),
    # The 4,096 full groups before the last leave an index of 3 behind them.
    Probe("shuffle_with_missing_lanes", "Lanes beyond a workgroup's size add "
          "nothing to an index.",
          "mov_imm r12l, 28; simd_shuffle r8, r4, r12l; mov_imm r12l, 3;"
          "get_sr r13 index=group_id_x; mov_imm r14, 4096;"
          "icmpsel r1, r13, r14, r1, 40 cond=ueq",
          lambda lane: [own(28)], threads=30,
          options=("-l", LANES, "-g", 4096 * LANES + 30)),
    *(relative(f"{scope}_shuffle_{name}", width, amounts, source, by_register)
      for scope, width, amounts in [("simd", LANES, [1, 4, 7, 18]),
                                    ("quad", 4, [1, 2, 3])]
      for name, source in sources_within(width).items()
      for by_register in (False, True)),
]


def votes(test: Callable[[int], bool]) -> int:
    return sum(test(lane) << lane for lane in range(LANES))


BALLOTS_AND_SCANS = [
    Probe("ballot_modifiers", "A float ballot applies abs and neg.",
          "fcmp_ballot r8, r4.abs, 4.0 cond=lt;"
          "fcmp_ballot r9, r4.neg, 4.0 cond=lt",
          lambda _: [votes(lambda lane: abs(lane - 16) < 4),
                     votes(lambda lane: 16 - lane < 4)],
          lambda i: bits(i // 4 - 16)),
    Probe("ballot_of_uniform", "A ballot can read a uniform.",
          "icmp_ballot r8, r1, u4 cond=ugt", lambda _: [~3]),
    Probe("quad_scan", "quad_prefix is an exclusive scan.",
          "quad_prefix r8, r4 op=iadd",
          lambda lane: [sum(map(own, range(lane & ~3, lane)))]),
    Probe("float_extremes", "simd_reduce finds a float minimum and maximum.",
          "simd_reduce r8, r4 op=fmin; simd_reduce r9, r4 op=fmax",
          lambda _: [bits(-9), bits(22)],
          lambda i: bits(i // 4 * 7 % LANES - 9)),
    # In lane order, each 1 is lost against 2^24.
    Probe("reduction_order", "A float sum goes in lane order, rounded at each "
          "step. Only the simulator assumes this.",
          "simd_reduce r8, r4 op=fadd; simd_prefix r9, r4 op=fadd",
          lambda lane: [bits(2 ** 24), bits(2 ** 24 if lane else 0)],
          lambda i: bits(2 ** 24 if i < 4 else 1)),
]


def elements(matrix: Callable[[int, int], int], lane: int) -> tuple[int, int]:
    row = 4 * (lane >> 4 & 1) + (lane >> 1 & 3)
    column = 4 * (lane >> 3 & 1) + 2 * (lane & 1)
    return matrix(row, column), matrix(row, column + 1)


def left(row: int, column: int) -> int:
    return (3 * row + column * column) % 11 - 5


def right(row: int, column: int) -> int:
    return (row * column + 2 * row + 5 * column) % 7 - 3


def product(row: int, column: int) -> int:
    """Of the two, plus the left one"""
    return left(row, column) + sum(left(row, k) * right(k, column)
                                   for k in range(8))


def float_factors(index: int) -> int:
    return bits([*elements(left, index // 4),
                 *elements(right, index // 4)][index % 4])


def half_factors(index: int) -> int:
    """The two in halves, and then the left one in floats"""
    if index % 4 < 2:
        return halves(*elements(right if index % 4 else left, index // 4))
    return float_factors(index - 2)


def float_product(lane: int) -> list[int]:
    return [bits(value) for value in elements(product, lane)]


MATRICES = [
    Probe("matrix_of_floats", "simd_matrix_ffma multiplies 8 x 8 matrices in "
          "the published layout.",
          "simd_matrix_ffma r8_r9, r4_r5, r6_r7, r4_r5", float_product,
          float_factors),
    Probe("matrix_of_halves", "simd_matrix_hfma does the same in fp16.",
          "simd_matrix_hfma r8l_r8h, r4l_r4h, r5l_r5h, r4l_r4h",
          lambda lane: [halves(*elements(product, lane))], half_factors),
    Probe("matrix_accumulator", "simd_matrix_ffma adds a product of halves to "
          "floats, in place.",
          "simd_matrix_ffma r6_r7, r4l_r4h, r5l_r5h, r6_r7;"
          "iadd r8, r6, 0; iadd r9, r7, 0", float_product, half_factors),
]

PROBES = SHUFFLES + BALLOTS_AND_SCANS + MATRICES
