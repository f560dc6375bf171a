// SPDX-License-Identifier: MIT

// A 5 x 5 convolution with clamped edges.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   ivec2 centre = ivec2(ID % 1024, ID / 1024);
   float sum = 0;

   for (int row = -2; row <= 2; row++) {
      for (int column = -2; column <= 2; column++) {
         ivec2 at = clamp(centre + ivec2(column, row), 0, 1023);
         sum += x[at.y * 1024 + at.x] / (1 + row * row + column * column);
      }
   }

   y[ID] = sum;
}
