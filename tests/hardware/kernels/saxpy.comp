// SPDX-License-Identifier: MIT

// Streams memory, with almost no arithmetic.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   y4[ID] = 3 * x4[ID] + 1;
}
