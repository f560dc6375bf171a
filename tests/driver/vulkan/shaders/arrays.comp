// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#include "resources.glsl"

layout(local_size_x = 32) in;

#define FOUR(n)    (n) * 7 % 61, (n) * 11 % 59, (n) * 13 % 53, (n) * 17 % 47
#define SIXTEEN(n) FOUR(n), FOUR(n + 1), FOUR(n + 2), FOUR(n + 3)

const uint small_table[16] = {SIXTEEN(1)};
const uint large_table[96] = {SIXTEEN(1),  SIXTEEN(5),  SIXTEEN(9),
                              SIXTEEN(13), SIXTEEN(17), SIXTEEN(21)};

void main()
{
   uint lane = gl_GlobalInvocationID.x, word = words[lane];

   // Constant indices once the loops are unrolled
   vec4 window[24];
   for (int i = 0; i < 24; ++i)
      window[i] = vectors[(lane + i) & 63] * lights[i & 15];
   for (int i = 0; i < 24; ++i)
      vectors[(word + i) & 63] = window[23 - i] + window[i].wzyx;

   // Indices known only at run time
   uint stack[128], depth = 0;
   while (word != 0 && depth < 128) {
      stack[depth++] = word;
      word = words[large_table[word % 96] + small_table[word >> 28]];
   }

   while (depth > 0)
      word ^= stack[--depth] * depth;

   words[lane] = word;
}
