// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
#include "resources.glsl"

layout(local_size_x = 96) in;

// Each use of these macros writes to words of its own.
#define KEEP(value) words[next++ * 96 + lane] = uint(value)

#define MOVES(x)                                                               \
   KEEP(subgroupShuffle(x, words[lane]));                                      \
   KEEP(subgroupShuffleXor(x, 5));                                             \
   KEEP(subgroupShuffleUp(x, counts[0]));                                      \
   KEEP(subgroupShuffleDown(x, 2));                                            \
   KEEP(subgroupBroadcast(x, 3));                                              \
   KEEP(subgroupBroadcastFirst(x));                                            \
   KEEP(subgroupQuadBroadcast(x, 1));                                          \
   KEEP(subgroupQuadSwapVertical(x));                                          \
   KEEP(subgroupAllEqual(x))

#define SCANS(op, x)                                                           \
   KEEP(subgroup##op(x));                                                      \
   KEEP(subgroupInclusive##op(x));                                             \
   KEEP(subgroupExclusive##op(x));                                             \
   KEEP(subgroupClustered##op(x, 4));                                          \
   KEEP(subgroupClustered##op(x, 8))

#define BITS(x)    SCANS(And, x); SCANS(Or, x); SCANS(Xor, x)
#define NUMBERS(x) MOVES(x); SCANS(Add, x); SCANS(Mul, x); SCANS(Min, x); \
                   SCANS(Max, x)

void main()
{
   uint lane = gl_LocalInvocationIndex, next = 1, word = words[lane];
   uvec4 ballot = subgroupBallot(word > 7);

   KEEP(subgroupBallotBitCount(subgroupBallot(true)) + gl_NumSubgroups);
   KEEP(subgroupBallotExclusiveBitCount(ballot & gl_SubgroupGeMask));
   KEEP(subgroupBallotFindLSB(ballot) + subgroupBallotFindMSB(ballot));
   KEEP(subgroupInverseBallot(ballot) || subgroupElect());
   KEEP(subgroupAny(word == gl_SubgroupID) && subgroupAll(word < 9));

   if ((word & 1) == 0)
      return;

   bool flag = word > counter;
   int8_t small = int8_t(word);
   uint16_t medium = uint16_t(word);
   int64_t large = int64_t(word) * lowest;
   float16_t coarse = float16_t(vectors[lane & 63].x);
   float fine = vectors[lane & 63].y;

   MOVES(flag);
   BITS(flag);
   NUMBERS(small);
   BITS(small);
   NUMBERS(medium);
   NUMBERS(word);
   BITS(word);
   NUMBERS(large);
   BITS(large);
   NUMBERS(coarse);
   NUMBERS(fine);
}
