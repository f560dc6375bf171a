// SPDX-License-Identifier: MIT

// C = A B for square matrices, a thread to each element.

#version 450

layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Push { uint size; };

void main()
{
   uvec2 at = gl_GlobalInvocationID.xy;
   float sum = 0;

   for (uint k = 0; k < size; k++)
      sum += a[at.y * size + k] * b[k * size + at.x];

   c[at.y * size + at.x] = sum;
}
