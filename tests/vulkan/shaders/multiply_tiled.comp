// SPDX-License-Identifier: MIT

// C = A B for square matrices, by tiles in threadgroup memory.

#version 450

const uint TILE = 16;

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Push { uint size; };

shared float rows[TILE][TILE], columns[TILE][TILE];

void main()
{
   uvec2 at = gl_GlobalInvocationID.xy, self = gl_LocalInvocationID.xy;
   float sum = 0;

   for (uint first = 0; first < size; first += TILE) {
      rows[self.y][self.x] = a[at.y * size + first + self.x];
      columns[self.y][self.x] = b[(first + self.y) * size + at.x];
      barrier();

      for (uint k = 0; k < TILE; k++)
         sum += rows[self.y][k] * columns[k][self.x];

      barrier();
   }

   c[at.y * size + at.x] = sum;
}
