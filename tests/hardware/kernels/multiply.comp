// SPDX-License-Identifier: MIT

// A product of matrices of 1,024 x 64 and 64 x 1,024, straight from memory.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   float sum = 0;

   for (uint k = 0; k < 64; k++)
      sum += x[ID / 1024 * 64 + k] * x[(64 + k) * 1024 + ID % 1024];

   y[ID] = sum;
}
