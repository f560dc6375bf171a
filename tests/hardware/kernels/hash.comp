// SPDX-License-Identifier: MIT

// Integer multiplies, rotations and a division by a variable.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   uint state = bits[ID], divisor = bits[SELF] % 1000 + 3;

   for (uint i = 0; i < 16; i++) {
      state *= 0x9e3779b1u;
      state = (state << 13 | state >> 19) + state % divisor;
   }

   y[ID] = state >> 16;
}
