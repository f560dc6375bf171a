# SPDX-License-Identifier: MIT

"""Probes of addresses, atomics and the scoreboard."""

from probe import LANES, Probe, bits, word

WORD = "format=i32 mask=x"
VECTOR = "format=i32 mask=xyzw"

# Gives threadgroup memory the first 128 words of the input.
SHARE_INPUT = ("iadd r12l, 0, r1l shift=4;"
               f"local_store r4_r5_r6_r7, r12l, 0 {VECTOR};"
               "threadgroup_barrier;")

# Points dr12 at each thread's own four words of the input.
OWN_WORDS = ("iadd r12, u0, 0; iadd r13, u1, 0;"
             "iadd dr12, dr12, r1 shift=4;")

ADDRESSES = [
    Probe("index_shift_3", "A load's shift of 3 acts as 2.",
          f"device_load r8, du0, 5 {WORD} shift=3; wait slot=0",
          lambda _: [word(20)]),
    Probe("large_immediate_index", "An immediate index from 32,768 up can be "
          "zero-extended.",
          "iadd r12, u0, 0; iadd r13, u1, 0; mov_imm r14, 0x20000;"
          "iadd dr12, dr12, r14.neg;"
          f"device_load r8, dr12, 32771 {WORD}; wait slot=0",
          lambda _: [word(3)]),
    Probe("misaligned_base", "A misaligned address is rounded down.",
          f"{OWN_WORDS} iadd dr12, dr12, 7; device_load r8, dr12, 0 {WORD};"
          "wait slot=0", lambda lane: [word(4 * lane + 1)], cautious=True),
    Probe("mask_with_gaps", "A mask with gaps skips memory, and fills adjacent "
          "registers.",
          "device_load r8_r9, du0, r1 format=i32 mask=yw shift=2; wait slot=0;"
          f"{SHARE_INPUT} local_load r10_r11, r12l, 0 format=i32 mask=xz",
          lambda lane: [word(4 * lane + i) for i in (1, 3, 0, 2)]),
    Probe("store_mask_with_gaps", "A store with gaps in its mask leaves them "
          "alone.",
          "device_store r6_r7, du0, r1 format=i32 mask=xz shift=2; wait slot=0;"
          f"device_load r8_r9_r10_r11, du0, r1 {VECTOR} shift=2; wait slot=0",
          lambda lane: [word(4 * lane + i) for i in (2, 1, 3, 3)]),
    Probe("narrow_loads", "8-bit and 16-bit loads zero-extend.",
          "mov_imm r8, -1; mov_imm r9, -1;"
          "device_load r8, du0, r1 format=i8 mask=x shift=2;"
          "device_load r9, du0, r1 format=i16 mask=x shift=1; wait slot=0",
          lambda lane: [word(lane) & 0xff, word(lane) & 0xffff]),
    Probe("packed_formats", "A packed format reads one word, whatever the "
          "shift.",
          "device_load r8_r9_r10_r11, du0, r1 format=rgb10a2 mask=xyzw shift=2;"
          "wait slot=0",
          lambda lane: [bits(lane >> i & 1) for i in range(4)],
          lambda i: sum(0x3ff << 10 * k for k in range(4) if i >> k & 1)),
    Probe("soft_fault", "With soft faults, an unmapped load gives 0 and an "
          "unmapped store is dropped.",
          "mov_imm r12, 0x100000; mov_imm r13, 0; mov_imm r8, 7;"
          f"device_store r4, dr12, 0 {WORD}; device_load r8, dr12, 0 {WORD};"
          f"device_load r9, du0, 4096 {WORD}; wait slot=0", lambda _: [],
          needs_soft_fault=True),
    Probe("threadgroup_index", "A threadgroup index counts elements, and has a "
          "sign.",
          f"{SHARE_INPUT} mov_imm r13l, 64; iadd r13h, r1l, 16.neg;"
          f"local_load r8, r13l, r13h {WORD};"
          "local_load r9, 0, r1l format=i16 mask=x",
          lambda lane: [word(lane), word(lane // 2) >> lane % 2 * 16 & 0xffff]),
    Probe("threadgroup_offset", "An immediate threadgroup index counts "
          "elements.",
          f"{SHARE_INPUT} local_load r8, r12l, 3 {WORD};"
          "local_load r9, r12l, 2 format=i16 mask=x;"
          f"local_store r6, r12l, 129 {WORD}; mov_imm r13l, 516;"
          f"iadd r13l, r13l, r12l; local_load r10, r13l, 0 {WORD}",
          lambda lane: [word(4 * lane + 3), word(4 * lane + 1) & 0xffff,
                        word(4 * lane + 2)]),
    Probe("threadgroup_bit47", "Bit 47 does not change what a threadgroup load "
          "gives.",
          f"{SHARE_INPUT} local_load r8_r9_r10_r11, r12l, 0 {VECTOR} flip=47",
          lambda lane: [word(4 * lane + i) for i in range(4)]),
]


def exchanged(lane: int) -> list[int]:
    return [word(4 * lane), word(4 * lane + (lane % 2 == 0))]


# The new value, and then one to compare with that suits only the even lanes
SWAP = "iadd r14, r5, 0; bitop r15, r1, 1 table=8; iadd r15, r15, r4;"

ATOMICS = [
    Probe("threadgroup_exchange", "A threadgroup compare-and-exchange needs no "
          "bit 40.",
          f"{SHARE_INPUT}{SWAP}"
          "local_atomic r8, r14_r15, r12l, 0 atomic=cmpxchg;"
          f"local_load r9, r12l, 0 {WORD}", exchanged),
    Probe("coherent_exchange", "With the coherency bit, a compare-and-exchange "
          "is still one, and no 64-bit maximum.",
          f"{OWN_WORDS}{SWAP}"
          "device_atomic r8, r14_r15, dr12, 0 atomic=cmpxchg coherent;"
          f"wait slot=0; device_load r9, dr12, 0 {WORD} coherent; wait slot=0",
          exchanged),
    Probe("atomic_uniform_base",
          "A threadgroup atomic's base can be a uniform.",
          f"{SHARE_INPUT} mov_imm r14, 1;"
          "local_atomic _, r14, u5l, 0 atomic=add;"
          f"local_load r8, 0, 0 {WORD}", lambda _: [word(0) + LANES]),
    Probe("lane_order", "The lanes of one access take effect in ascending "
          "order. Only the simulator assumes this.",
          f"device_store r1, du0, 0 {WORD}; mov_imm r14, 1;"
          "device_atomic r9, r14, du0, 1 atomic=add; wait slot=0;"
          f"device_load r8, du0, 0 {WORD}; wait slot=0",
          lambda lane: [LANES - 1, word(1) + lane]),
]

# A line of its own for each lane, which no cache has yet
FAR = "iadd r12, 0, r1 shift=3; iadd r12, 0, r12 shift=2; iadd r12, r12, 128;"


def far_word(index: int) -> int:
    return word(index) if index < 4 * LANES else 0


SCOREBOARD = [
    Probe("pending_across_jumps", "A load may be pending across a jump.",
          f"device_load r8, du0, r1 {WORD}; jmp_exec_any on; mov_imm r9, 1;"
          "on:; wait slot=0", lambda lane: [word(lane)]),
    Probe("pending_across_masks", "A load writes the lanes that were active "
          "when it was issued.",
          f"if_icmp r1, 9 cond=ult nest=1; device_load r8, du0, r1 {WORD};"
          f"pop_exec nest=1; device_load r9, du0, r1 {WORD};"
          "if_icmp r1, 9 cond=ult nest=1; wait slot=0; pop_exec nest=1",
          lambda lane: [word(lane) * (lane < 9), word(lane)]),
    Probe("sources_overwritten", "An access's sources may be overwritten "
          "before its wait.",
          f"{FAR} iadd r13, r12, 0; device_store r4, du0, r13 {WORD};"
          "mov_imm r4, 0; mov_imm r13, 0; iadd r14, r1, 0;"
          f"device_load r9, du0, r14 {WORD}; mov_imm r14, 0; wait slot=0;"
          f"device_load r8, du0, r12 {WORD}; wait slot=0",
          lambda lane: [word(4 * lane), word(lane)], far_word),
    Probe("load_after_store", "A load sees an earlier store of its thread "
          "with no wait between them, in either slot.",
          f"{FAR} device_store r4, du0, r12 {WORD};"
          f"device_load r8, du0, r12 {WORD}; device_store r5, du0, r12 {WORD};"
          f"device_load r9, du0, r12 {WORD} slot=1; wait slot=0; wait slot=1",
          lambda lane: [word(4 * lane), word(4 * lane + 1)], far_word),
    Probe("inherited_stores", "A slot may hold over 8 operations if the first "
          "are stores, as when a linked part inherits them.",
          FAR + f"device_store r4, du0, r12 {WORD}; iadd r12, r12, 1;" * 8
          + "".join(f"device_load r{16 + i}, du0, {i} {WORD};"
                    for i in range(8))
          + "wait slot=0; iadd r8, r16, 0; iadd r9, r23, 0",
          lambda _: [word(0), word(7)], far_word, cautious=True),
]

PROBES = ADDRESSES + ATOMICS + SCOREBOARD
