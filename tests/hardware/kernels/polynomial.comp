// SPDX-License-Identifier: MIT

// Four chains of multiply-adds, with coefficients that all threads share.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   vec4 at = x4[ID] / 2, sum = vec4(0);
   float scale = 1;

   // No thread has its own part in this loop, so a preamble could run it.
   for (uint i = 0; i < 16 + bits[0] % 8; i++)
      scale = scale / 2 + x[i];

   for (uint i = 0; i < 32; i++)
      sum = sum * at + scale;

   y4[ID] = sum;
}
