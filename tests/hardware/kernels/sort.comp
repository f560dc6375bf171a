// SPDX-License-Identifier: MIT

// A bitonic sort of each SIMD group's values.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

float merge(float value, uint run)
{
   [[unroll]] for (uint step = run / 2; step > 0; step /= 2) {
      float other = subgroupShuffleXor(value, step);
      bool low = ((SELF & step) == 0) == ((SELF & run) == 0);

      value = low ? min(value, other) : max(value, other);
   }

   return value;
}

// NIR unrolls no loop around that one, and the shuffles need constant steps.
void main()
{
   y[ID] = merge(merge(merge(merge(merge(x[ID], 2), 4), 8), 16), 32);
}
