// SPDX-License-Identifier: MIT

// A bitonic sort of each SIMD group's values.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   float value = x[ID];

   [[unroll]] for (uint run = 2; run <= 32; run *= 2) {
      [[unroll]] for (uint step = run / 2; step > 0; step /= 2) {
         float other = subgroupShuffleXor(value, step);
         bool low = ((SELF & step) == 0) == ((SELF & run) == 0);

         value = low ? min(value, other) : max(value, other);
      }
   }

   y[ID] = value;
}
