// SPDX-License-Identifier: MIT

// Keeps more values live around a loop than there are registers for.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

const uint COUNT = 144;

void main()
{
   float live[COUNT], sum = 0;

   [[unroll]] for (uint i = 0; i < COUNT; i++)
      live[i] = x[ID + i * THREADS];

   for (uint turn = 0; turn < 2 + bits[GROUP] % 2; turn++) {
      [[unroll]] for (uint i = 0; i < COUNT; i++)
         live[i] += live[(i + 7) % COUNT] / 4;
   }

   [[unroll]] for (uint i = 0; i < COUNT; i++)
      sum += live[i];

   y[ID] = sum;
}
