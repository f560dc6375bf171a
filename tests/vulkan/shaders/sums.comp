// SPDX-License-Identifier: MIT

// Sums each workgroup through threadgroup memory, and all of them atomically.

#version 450

layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint total, sums[]; };

shared uint partial[256];

void main()
{
   uint self = gl_LocalInvocationIndex;
   partial[self] = values[gl_GlobalInvocationID.x];

   for (uint width = 128; width > 0; width /= 2) {
      barrier();
      if (self < width)
         partial[self] += partial[self + width];
   }

   if (self == 0) {
      sums[gl_WorkGroupID.x] = partial[0];
      atomicAdd(total, partial[0]);
   }
}
