# SPDX-License-Identifier: MIT

"""For each parameter of the timing model, loops whose time depends on it.

A loop need not isolate its parameter, since the model runs the same code. The
parameters come in the order in which they are fitted.
"""

from dataclasses import dataclass

from probe import LANES, program

KIB, MIB = 1 << 10, 1 << 20

# Enough for many waves of SIMD groups on the 76 cores of an M2 Ultra
FULL_GRID = 1 << 20

WORD = "format=i32 mask=x"

# The model charges a draw as if the whole GPU shared it. With these, a draw of
# one SIMD group takes that group's time, as it does on a GPU.
ALONE = {"max_threads": 4.0 * LANES, "cores": 0.25}


@dataclass(frozen=True)
class Loop:
    """Assembly. r1 counts the trips down, and r2 to r9 start as zeroes."""
    body: str
    setup: str = ""
    threads: int = LANES
    workgroup: int = 256
    registers: int = 32
    threadgroup_bytes: int = 0
    buffer_bytes: int = 0

    # On the virtual GPU: enough to fill its caches, and for its timestamps
    trips: int = 8

    def source(self) -> str:
        zeroes = "".join(f"mov_imm r{i}, 0;" for i in range(2, 10))
        return program(
            f"mov_imm r0l, 0; iadd r1, u4, 0; {zeroes} {self.setup};"
            f"again:; {self.body}; iadd r1, r1, 1.neg;"
            "while_icmp r1, 0 cond=ueq invert nest=1; jmp_exec_any again;"
            "pop_exec nest=1")

    def arguments(self) -> list[object]:
        return ["-g", self.threads, "-l", min(self.workgroup, self.threads),
                "-r", self.registers, "-t", self.threadgroup_bytes,
                "-b", self.buffer_bytes]


@dataclass(frozen=True)
class Shader:
    """Of tests/hardware/shaders, for what only a driver can set up"""
    files: tuple[str, ...]

    # None for a draw
    workgroups: int | None = None

    trips: int = 8


Benchmark = Loop | Shader


def each(text: str, count: int, first: int = 2, registers: int = 8) -> str:
    """Repeats an instruction, with {r} going round some registers."""
    return "".join(text.format(r=f"r{first + i % registers}") + ";"
                   for i in range(count))


def additions(code_bytes: int) -> str:
    return each("iadd {r}, {r}, 1", code_bytes // 8)


def threadgroup(body: str) -> Loop:
    return Loop(body, f"local_store r2, 0, 0 {WORD}; get_sr r10l index=lane;"
                "iadd r10l, 0, r10l shift=2", registers=160,
                threadgroup_bytes=KIB)


def loads(before: str = "") -> str:
    """So many that each register's last load is long done"""
    return each(f"{before} local_load {{r}}, 0, 0 {WORD}", 64, 12, 64)


def chase(footprint: int) -> Loop:
    """Each load's address needs the last one's zero. No run repeats another."""
    lines = footprint // 128
    step = (f"device_load r2, du0, r3 {WORD}; wait slot=0;"
            "iadd r3, r3, r2; iadd r3, r3, r4; bitop r3, r3, r5 table=8;")
    return Loop(8 * step,
                f"mov_imm r4, {(int(lines * 0.382) | 1) * 32};"
                f"mov_imm r5, {footprint // 4 - 1};"
                "mov_imm r3, 0x9e3779a0; imad r3, r3, u5, 0;"
                "bitop r3, r3, r5 table=8", buffer_bytes=footprint,
                trips=lines // 8 if footprint < MIB else 8)


def stream(footprint: int) -> Loop:
    """Each SIMD group reads blocks of 4 KiB, from a place of its own."""
    blocks = footprint // (4 * KIB)
    block = "".join(
        f"device_load {'_'.join(f'r{12 + 4 * i + k}' for k in range(4))}, "
        f"dr6, {32 * i} format=i32 mask=xyzw shift=2;" for i in range(8))
    return Loop(
        "iadd r3, r3, r4; bitop r3, r3, r5 table=8; iadd dr6, dr8, r3;"
        f"{block} wait slot=0",
        "get_sr r2 index=lane; iadd r8, u0, 0; iadd r9, u1, 0;"
        "iadd dr8, dr8, r2 shift=4; get_sr r3 index=global_id_x;"
        "iadd r3, r3, r2.neg; mov_imm r2, 0x9e377980; imad r3, r3, r2, 0;"
        "mov_imm r2, 0x85ebd000; imad r3, r2, u5, r3;"
        f"mov_imm r4, {(int(blocks * 0.382) | 1) * 4 * KIB};"
        f"mov_imm r5, {footprint - 1 & -4 * KIB}",
        FULL_GRID, registers=88, buffer_bytes=footprint,
        trips=blocks if footprint < MIB else 1)


# Mostly waiting, so that a full core's speed shows how many groups it holds
L1_CHAIN = 16 * f"device_load r2, du0, r2 {WORD}; wait slot=0;"

MATRIX_WORK = each("simd_matrix_ffma r10_r11, r12_r13, r14_r15, r10_r11;"
                   + each("ffma {r}, {r}, r12, r13", 16), 4)

BENCHMARKS: dict[str, dict[str, Benchmark]] = {
    "issue_interval": {"additions": Loop(additions(4 * KIB))},
    "jump_latency": {"empty_loop": Loop("", trips=64)},
    "fetch_latency": {"long_loop": Loop(additions(32 * KIB))},
    "code_bytes": {f"{size}": Loop(additions(size))
                   for size in range(6 * KIB, 17 * KIB, KIB)},
    "access_cost": {"stores": threadgroup(
        64 * f"local_store r2, r10l, 0 {WORD};")},
    "word_cost": {"vector_stores": threadgroup(
        64 * "local_store r4_r5_r6_r7, 0, 0 format=i32 mask=xyzw;")},
    "threadgroup_blocking": {"loads": threadgroup(loads())},
    "threadgroup_drain": {"loads_after_additions": threadgroup(
        loads("iadd r3, r2, 1;"))},
    "threadgroup_latency": {"chain": threadgroup(
        16 * f"local_load r2, r2l, 0 {WORD};")},
    "barrier_latency": {"barriers": Loop(32 * "threadgroup_barrier;",
                                         threads=2 * LANES)},
    "l1_latency": {"chain": Loop(L1_CHAIN)},
    "l2_latency": {"chain": chase(128 * KIB)},
    "load_latency": {"chain": chase(512 * MIB)},
    "cores": {"multiply_adds": Loop(each("ffma {r}, {r}, {r}, {r}", 256),
                                    threads=FULL_GRID)},
    "max_threads": {"chains": Loop(L1_CHAIN, threads=FULL_GRID, workgroup=64)},
    "threadgroup_bytes": {
        f"{size * KIB}": Loop(L1_CHAIN, threads=FULL_GRID, workgroup=128,
                              threadgroup_bytes=size * KIB)
        for size in (10, 12, 14, 16, 20, 28, 32)},
    "l1_bandwidth": {"stream": stream(4 * KIB)},
    "l2_bandwidth": {"stream": stream(128 * KIB)},
    "memory_bandwidth": {"stream": stream(512 * MIB)},
    "matrix_overlap": {"mixed": Loop(
        MATRIX_WORK, each("mov_imm {r}, 0", 6, 10), FULL_GRID)},
    "texture_latency": {"chain": Shader(("texture_latency.comp",), 1)},
    "texture_cost": {"samples": Shader(("texture_cost.comp",), 4096, 2)},
    "varying_latency": {"chain": Shader(("varying_latency.vert",
                                         "varying_latency.frag"))},
}


def fixed_parameters(benchmark: Benchmark) -> dict[str, float]:
    is_draw = isinstance(benchmark, Shader) and benchmark.workgroups is None
    return ALONE if is_draw else {}
