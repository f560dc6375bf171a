// SPDX-License-Identifier: MIT

// Counts into a private array, which its indexing puts on the stack.

#version 450

layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer In { uint values[]; };
layout(binding = 1) buffer Out { uint counts[]; };
layout(push_constant) uniform Push { uint samples, bins; };

void main()
{
   uint self = gl_GlobalInvocationID.x;
   uint seen[300];

   for (uint i = 0; i < bins; i++)
      seen[i] = 0;
   for (uint i = 0; i < samples; i++)
      seen[values[self * samples + i] % bins]++;
   for (uint i = 0; i < bins; i++)
      counts[self * bins + i] = seen[i];
}
