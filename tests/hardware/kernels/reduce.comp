// SPDX-License-Identifier: MIT

// A sum by a tree in threadgroup memory.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared float partial[THREADS];

void main()
{
   partial[SELF] = dot(x4[ID], vec4(1));
   barrier();

   for (uint step = THREADS / 2; step > 0; step /= 2) {
      if (SELF < step)
         partial[SELF] += partial[SELF + step];

      barrier();
   }

   y[ID] = partial[0];
}
