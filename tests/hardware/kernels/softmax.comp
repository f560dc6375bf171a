// SPDX-License-Identifier: MIT

// The softmax of rows of 128, one to a SIMD group.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   vec4 row = 8 * x4[ID];
   float most = subgroupMax(max(max(row.x, row.y), max(row.z, row.w)));

   row = exp(row - most);
   y4[ID] = row / subgroupAdd(dot(row, vec4(1)));
}
