// SPDX-License-Identifier: MIT
// c = a * b, a tile at a time through shared memory.

#version 450

layout(constant_id = 0) const uint TILE = 4;
layout(local_size_x_id = 1, local_size_y_id = 2) in;

layout(push_constant) uniform Sizes { uint rows, columns, inner; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };

shared float a_tile[TILE * TILE], b_tile[TILE * TILE];

void main()
{
   uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
   uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
   float sum = 0;

   for (uint start = 0; start < inner; start += TILE) {
      a_tile[y * TILE + x] =
         row < rows && start + x < inner ? a[row * inner + start + x] : 0;
      b_tile[y * TILE + x] =
         column < columns && start + y < inner ? b[(start + y) * columns + column] : 0;
      barrier();

      for (uint k = 0; k < TILE; k++)
         sum += a_tile[y * TILE + k] * b_tile[k * TILE + x];
      barrier();
   }

   if (row < rows && column < columns)
      c[row * columns + column] = sum;
}
