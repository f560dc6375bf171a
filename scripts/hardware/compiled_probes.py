# SPDX-License-Identifier: MIT

"""Probes that agxc compiles: one for each experimental form, and a spill.

run_kernel refuses one whose option changes nothing.
"""

from collections.abc import Callable

from probe import ALL_BITS, LANES, Probe, word

SHADER = """#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Input {{ uint words[]; }};
layout(binding = 1) writeonly buffer Output {{ uvec4 results[]; }};
shared uint common_words[128];

void main()
{{
   uint self = gl_LocalInvocationID.x, own = words[4 * self];
   uvec4 result = uvec4(0);
   {}
   results[self] = result;
}}
"""

THROUGH_SHARED = SHADER.format("""
   common_words[self] = own;
   common_words[self + 64] = ~own;
   barrier();
   result.xy = uvec2(common_words[self + 5], common_words[self + 33]);""")


def own(thread: int) -> int:
    return word(4 * thread)


def shared(thread: int) -> list[int]:
    return [own(at) if at < 64 else ~own(at - 64)
            for at in (thread + 5, thread + 33)]


def stirred(value: int, trips: int) -> int:
    for i in range(trips):
        value = ((value ^ word(i)) + (value >> 3)) * 5 & ALL_BITS
    return value


def stir(value: str, trips: str) -> str:
    return SHADER.format(f"""
   uint value = {value};
   for (uint i = 0; i < {trips}; i++)
      value = ((value ^ words[i]) + (value >> 3)) * 5;
   result.x = value;""")


def spilled(thread: int) -> list[int]:
    live = [word(thread + i) for i in range(40)]
    for i in list(range(40)) * (1 + thread % 3):
        live[i] = live[i] * 3 + live[(i + 7) % 40]
    return [sum(live)]


def experiment(name: str, code: str, expect: Callable[[int], list[int]]
               ) -> Probe:
    return Probe(f"experimental_{name}", f"Code that is compiled with "
                 f"--experimental {name} gives the right results.", code,
                 expect, threads=64, options=("-x", name))


EXPERIMENTS = [
    experiment("shuffles", SHADER.format("""
   uint below = subgroupShuffleUp(own, 3);
   result.x = subgroupShuffleXor(own, 13);
   result.y = self % 32 < 3 ? 0 : below;"""),
               lambda thread: [own(thread ^ 13),
                               own(thread - 3) * (thread % LANES >= 3)]),
    experiment("local_offsets", THROUGH_SHARED, shared),
    experiment("local_bit47", THROUGH_SHARED, shared),
    experiment("loop_discards", stir("own", "self"),
               lambda thread: [stirred(own(thread), thread)]),
    experiment("preamble_loops", stir("1", "words[0] % 64"),
               lambda _: [stirred(1, word(0) % 64)]),
]

SPILL = Probe("spill", "A compiled kernel that spills gets its values back.",
              SHADER.format("""
   uint live[40];
   [[unroll]] for (uint i = 0; i < 40; i++)
      live[i] = words[self + i];
   for (uint turn = 0; turn <= self % 3; turn++) {
      [[unroll]] for (uint i = 0; i < 40; i++)
         live[i] = live[i] * 3 + live[(i + 7) % 40];
   }
   [[unroll]] for (uint i = 0; i < 40; i++)
      result.x += live[i];"""), spilled, threads=64, options=("-r", 48))
