// SPDX-License-Identifier: MIT

// A loop whose lanes branch apart and end at different times.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   uint value = bits[ID] % 256 + 1, steps = 0;

   for (; value != 1; steps++)
      value = value % 2 == 0 ? value / 2 : 3 * value + 1;

   y[ID] = steps;
}
