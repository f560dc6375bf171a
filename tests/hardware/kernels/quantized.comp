// SPDX-License-Identifier: MIT

// Multiplies a vector by 4-bit weights, as a language model does for a token.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   float sum = 0;

   for (uint block = 0; block < 2; block++) {
      uint nibbles = bits[4 * ID + 2 * block];
      float scale = x[4 * ID + 2 * block + 1], part = 0;

      [[unroll]] for (uint i = 0; i < 8; i++)
         part += (nibbles >> 4 * i & 15) * x[SELF % 32 * 16 + 8 * block + i];

      sum += scale * part;
   }

   y[ID] = subgroupAdd(sum);
}
