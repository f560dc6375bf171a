// SPDX-License-Identifier: MIT

// A prefix sum by shuffles, and then across SIMD groups.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared float totals[THREADS / 32];

void main()
{
   float sum = x[ID];

   [[unroll]] for (uint step = 1; step < 32; step *= 2) {
      float below = subgroupShuffleUp(sum, step);
      sum += SELF % 32 >= step ? below : 0;
   }

   if (SELF % 32 == 31)
      totals[SELF / 32] = sum;

   barrier();
   for (uint i = 0; i < SELF / 32; i++)
      sum += totals[i];

   y[ID] = sum;
}
