// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#include "resources.glsl"

layout(local_size_x = 64) in;

layout(buffer_reference, scalar, buffer_reference_align = 8) buffer Node {
   uvec2 next;
   int64_t large;
   u8vec3 bytes;
   int8_t small;
   i16vec2 shorts;
   f16vec3 halves;
   float single;
   uint word;
};

shared uint totals[16];

#define INTEGERS(x, y) x = (x / y + x % y) * (x >> (y & 7)) + x / 10 - abs(y)

void main()
{
   Node a = Node(address);
   for (uint i = 0; i < gl_GlobalInvocationID.x; ++i)
      a = Node(a.next);

   Node b = Node(a.next);
   INTEGERS(a.large, b.large);
   a.small = a.small / b.small + min(a.small, b.small);
   a.shorts = a.shorts % b.shorts + sign(b.shorts) * a.shorts;
   a.bytes = (a.bytes << b.bytes) ^ (a.bytes / uint8_t(3));
   a.halves = fma(sin(a.halves), exp2(b.halves), fract(a.halves / b.halves));

   int exponent;
   precise float quotient =
      frexp(tint.z, exponent) / vectors[gl_LocalInvocationIndex].x;
   a.single = ldexp(atan(quotient, float(b.large)), exponent) +
              unpackSnorm4x8(b.word).z + mod(roundEven(b.single), tint.x);

   uint high, low, carry;
   umulExtended(a.word, b.word, high, low);
   low = uaddCarry(low, bitfieldReverse(high), carry);
   low = bitfieldInsert(low, findLSB(high), counts.x, counts.y);
   a.word = bitfieldExtract(int(low), counts.z, counts.w) + findMSB(lowest) +
            packHalf2x16(tint.xy) + packUnorm2x16(vec2(a.halves.xy)) + carry;

   atomicMax(totals[low & 15], high);
   barrier();
   atomicCompSwap(a.word, totals[high & 15], bitCount(low));
   atomicMin(lowest, exponent);
}
