// SPDX-License-Identifier: MIT

// Indexes an array of each thread's own, which lives on the stack.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   float slots[48];
   uint at = bits[ID];

   for (uint i = 0; i < 48; i++)
      slots[i] = i;

   for (uint i = 0; i < 16; i++, at = at * 5 + 1)
      slots[at % 48] += slots[at / 64 % 48];

   y[ID] = slots[at % 48];
}
