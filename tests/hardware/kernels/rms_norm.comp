// SPDX-License-Identifier: MIT

// Normalizes rows of 1,024, and scales them by weights.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared float squares[THREADS / 32];

void main()
{
   vec4 row = x4[ID];
   float sum = subgroupAdd(dot(row, row));

   if (subgroupElect())
      squares[gl_SubgroupID] = sum;

   barrier();
   sum = 0;
   for (uint i = 0; i < THREADS / 32; i++)
      sum += squares[i];

   y4[ID] = row * inversesqrt(sum / 1024 + 1e-6) * x4[SELF];
}
