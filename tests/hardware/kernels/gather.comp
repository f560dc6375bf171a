// SPDX-License-Identifier: MIT

// Follows random indices, so that each load waits for the last.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   uint at = ID;

   for (uint i = 0; i < 4; i++)
      at = bits[at] % WORDS;

   y[ID] = x[at];
}
