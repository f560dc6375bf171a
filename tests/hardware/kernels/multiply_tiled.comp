// SPDX-License-Identifier: MIT

// A matrix product by tiles in threadgroup memory, with 2 x 2 results a thread.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared float rows[32][17], columns[16][32];

void main()
{
   uint row = SELF / 16, column = SELF % 16;
   vec4 sum = vec4(0);

   for (uint first = 0; first < 64; first += 16) {
      for (uint part = 0; part < 32; part += 16) {
         rows[row + part][column] =
            x[(GROUP / 64 * 32 + row + part) * 64 + first + column];
         columns[row][column + part] =
            x[(64 + first + row) * 2048 + GROUP % 64 * 32 + column + part];
      }

      barrier();
      [[unroll]] for (uint k = 0; k < 16; k++) {
         vec2 across = vec2(columns[k][column], columns[k][column + 16]);
         sum += vec4(rows[row][k] * across, rows[row + 16][k] * across);
      }

      barrier();
   }

   y4[ID] = sum;
}
