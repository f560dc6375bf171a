// SPDX-License-Identifier: MIT

// Indexes two constant tables, of 4 KB and 1 KB, at run time.

#version 450

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };

#define X4(f, n)    f(n), f(n + 1), f(n + 2), f(n + 3)
#define X16(f, n)   X4(f, n), X4(f, n + 4), X4(f, n + 8), X4(f, n + 12)
#define X64(f, n)   X16(f, n), X16(f, n + 16), X16(f, n + 32), X16(f, n + 48)
#define X256(f, n)  X64(f, n), X64(f, n + 64), X64(f, n + 128), X64(f, n + 192)

#define WORD(n) ((n) * (n) * 2654435761u)
#define QUAD(n) uvec4((n) * 3, (n) * 5, (n) * 7, (n) * 11)

const uint words[1024] = {X256(WORD, 0u), X256(WORD, 256u), X256(WORD, 512u),
                          X256(WORD, 768u)};
const uvec4 quads[64] = {X64(QUAD, 0u)};

void main()
{
   uint index = data[gl_GlobalInvocationID.x];
   uvec4 quad = quads[index >> 26];

   data[gl_GlobalInvocationID.x] =
      words[index % 1024] + (quad.x ^ quad.y) + quad.z * quad.w;
}
