# SPDX-License-Identifier: MIT

"""Probes of registers, control flow, preambles and stacks."""

from probe import FINISH, LANES, UNWRITTEN, Probe, bits, word

CONTROL = Probe("launch", "A kernel reads its uniforms and its input, and "
                "writes its output.", "iadd r8, r4, r7; iadd r9, u4, r1",
                lambda lane: [word(4 * lane) + word(4 * lane + 3), 1 + lane])


def through_stack(words: int) -> str:
    """Passes r4 and r5 through the two ends of a stack, into r8 and r9."""
    access = "format=i32 mask=x"
    return (f"stack_adjust words={words + 12}; mov_imm r12, {4 * words - 4};"
            f"stack_store r4, 0 {access}; stack_store r5, r12 {access};"
            f"wait slot=0; stack_load r8, 0 {access};"
            f"stack_load r9, r12 {access}; wait slot=0;")


def stack_probe(words: int) -> Probe:
    """Enough workgroups that every core gives its stacks out many times.

    A thread that finds another's value writes to the row after the last.
    """
    threads = 2 * LANES
    return Probe(
        f"stack_of_{words}_words", "The launch library's helper program gives "
        "each thread a stack of its own.",
        "get_sr r13 index=group_id_x; iadd r4, r4, r13; iadd r5, r5, r13;"
        f"{through_stack(words)} icmpsel r1, r8, r4, r1, {threads} cond=ueq;"
        f"icmpsel r1, r9, r5, r1, {threads} cond=ueq;"
        "iadd r8, r8, r13.neg; iadd r9, r9, r13.neg",
        lambda thread: ([word(4 * thread), word(4 * thread + 1)]
                        if thread < threads else [UNWRITTEN] * 4),
        threads=threads + 1,
        options=("-s", 4 * (words + 12), "-l", threads, "-g", 8000 * threads))


LAUNCHES = [
    Probe("partial_workgroup", "A workgroup at the grid's edge is cut short.",
          "get_sr r1 index=global_id_x; icmp_ballot r8, 0, 0 cond=ueq;"
          "get_sr r9 index=group_size_x",
          lambda thread: ([-1, 32] if thread < 32 else [0xff, 8] if thread < 40
                          else [UNWRITTEN] * 4),
          threads=64, options=("-l", LANES, "-g", 40)),
    Probe("preamble_threads", "A preamble runs on one lane.",
          "iadd r8, u8, 0", lambda _: [1],
          preamble="icmp_ballot r1, 0, 0 cond=ueq; popcount r1, r1;"
          "uniform_store r1l_r1h, 16 mask=xy"),
    Probe("uniform_operands",
          "Any source of any arithmetic may be any uniform.",
          "ffma r8, u8, u200, u255; icmpsel r9, r1, u4, u200, u255 cond=ult;"
          "imad r10, u200h, u255h, u8; simd_shuffle r11, u255, 4",
          lambda lane: [bits(2 * 3 + 5), bits(5 if lane else 3),
                        0x4040 * 0x40a0 + bits(2), bits(5)],
          preamble="".join(f"mov_imm r1, {bits(value)};"
                           f"uniform_store r1l_r1h, {2 * uniform} mask=xy;"
                           for uniform, value in [(8, 2), (200, 3), (255, 5)])),
    # One block, three blocks, and a larger size
    *map(stack_probe, (20, 84, 500)),
    Probe("preamble_stack", "The helper program gives a preamble a stack.",
          "iadd r8, u8, 0; iadd r9, u9, 0", lambda _: [11, 12],
          preamble=f"mov_imm r4, 11; mov_imm r5, 12; {through_stack(20)}"
          "uniform_store r8l_r8h_r9l_r9h, 16 mask=xyzw", options=("-s", 128)),
]

REGISTERS = [
    Probe("cache_hints", "A cache hint changes no value.",
          "iadd r12.cache, r4.cache, r5; iadd r13.cache, r12.cache, r4.cache;"
          "device_store r13, du0, r1 format=i32 mask=x; wait slot=0;"
          "device_load r8, du0, r1 format=i32 mask=x; wait slot=0;"
          "iadd r9, r12, 0",
          lambda lane: [2 * word(4 * lane) + word(4 * lane + 1),
                        word(4 * lane) + word(4 * lane + 1)]),
    Probe("discard_after_operands", "A discard takes effect once all the "
          "operands are read, and until the register is written.",
          "iadd r12.cache, r4, 1; iadd r8, r12.discard, r12;"
          "iadd r12.cache, r5, 0; iadd r12.cache, r12.discard, 2;"
          "iadd r9, r12, 0",
          lambda lane: [2 * word(4 * lane) + 2, word(4 * lane + 1) + 2]),
    Probe("discard_in_a_loop", "A discard hint works in a divergent loop.",
          "mov_imm r13, 0; again:; iadd r12.cache, r13, r4;"
          "iadd r8, r8, r12.discard; iadd r13, r13, 1;"
          "while_icmp r13, r1 cond=ugt invert nest=1; jmp_exec_any again;"
          "pop_exec nest=1",
          lambda lane: [sum(word(4 * lane) + i for i in range(lane + 1))]),
    Probe("discard_spares_inactive_lanes", "A discard leaves inactive lanes "
          "their values.",
          "iadd r12.cache, r4, 1; if_icmp r1, 9 cond=ult nest=1;"
          "iadd r8, r12.discard, 0; else_icmp 0, 0 cond=ueq nest=1;"
          "iadd r8, r12, 0; pop_exec nest=1",
          lambda lane: [word(4 * lane) + 1], cautious=True),
    Probe("odd_register_pairs", "A 64-bit operand may start at any register.",
          "iadd dr13, dr5, dr5; iadd r8, r13, 0; iadd r9, r14, 0;"
          "iadd r15, u0, 0; iadd r16, u1, 0;"
          "device_load r10, dr15, r1 format=i32 mask=x; wait slot=0",
          lambda lane: [2 * word(4 * lane + 1), 2 * word(4 * lane + 2) + 1,
                        word(lane)]),
    Probe("unaligned_vectors", "A vector needs only its elements' alignment.",
          "device_load r13_r14_r15_r16, du0, r1 format=i32 mask=xyzw shift=2;"
          "wait slot=0; iadd r12l, 0, r1l shift=4;"
          "local_store r13_r14_r15_r16, r12l, 0 format=i32 mask=xyzw;"
          "local_load r19_r20_r21, r12l, 0 format=i32 mask=xyz;"
          "device_store r19_r20_r21, du0, r1 format=i32 mask=yzw shift=2;"
          "wait slot=0; iadd r12, 0, r1 shift=1;"
          "device_load r8h_r9l_r9h_r10l, du0, r12 format=i16 mask=xyzw shift=2;"
          "wait slot=0; iadd r11, r21, r16",
          lambda lane: [word(4 * lane) << 16,
                        word(4 * lane) << 16 | word(4 * lane) >> 16,
                        word(4 * lane) >> 16,
                        word(4 * lane + 2) + word(4 * lane + 3)]),
]

# If a rule is wrong, these are the likeliest to hang the GPU.
CONTROL_FLOW = [
    Probe("loop_in_a_preamble", "A preamble may hold a loop.", "iadd r8, u8, 0",
          lambda _: [sum(map(word, range(10)))],
          preamble="mov_imm r0l, 0; mov_imm r1, 0; mov_imm r2, 0; sum:;"
          "device_load r3, du0, r1 format=i32 mask=x; wait slot=0;"
          "iadd r2, r2, r3; iadd r1, r1, 1; while_icmp r1, 10 cond=ult nest=1;"
          "jmp_exec_any sum; pop_exec nest=1;"
          "uniform_store r2l_r2h, 16 mask=xy"),
    Probe("stop_under_a_mask", "stop ends only the active lanes.",
          f"mov_imm r8, 1; if_icmp r1, 9 cond=ult nest=1; {FINISH};"
          "wait slot=0; stop; pop_exec nest=1; icmp_ballot r8, 0, 0 cond=ueq",
          lambda lane: [1 if lane < 9 else -1 << 9]),
    Probe("barrier_after_an_end", "A SIMD group that has ended no longer "
          "counts at a barrier.",
          "mov_imm r8, 1; if_icmp r1, 32 cond=ult nest=1; jmp_exec_none rest;"
          f"{FINISH}; stop; rest:; pop_exec nest=1; threadgroup_barrier;"
          "mov_imm r8, 2",
          lambda thread: [1 if thread < LANES else 2], threads=3 * LANES),
]
