// SPDX-License-Identifier: MIT

// Counts bytes with atomics on threadgroup memory.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared uint counts[THREADS];

void main()
{
   counts[SELF] = 0;
   barrier();

   for (uint i = 0; i < 4; i++) {
      uint word = bits[4 * ID + i];

      atomicAdd(counts[word & 255], 1);
      atomicAdd(counts[word >> 8 & 255], 1);
   }

   barrier();
   y[ID] = counts[SELF];
}
