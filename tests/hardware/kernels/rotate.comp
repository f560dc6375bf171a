// SPDX-License-Identifier: MIT

// A rotary position embedding: powers, sines and cosines.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   vec4 pairs = x4[ID];
   vec2 angle = (ID / 32 % 64) * pow(vec2(0.75), vec2(SELF % 32) + vec2(0, 0.5));

   y4[ID] = 4 + vec4(pairs.xz * cos(angle) - pairs.yw * sin(angle),
                     pairs.xz * sin(angle) + pairs.yw * cos(angle));
}
