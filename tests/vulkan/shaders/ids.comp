// SPDX-License-Identifier: MIT

// Each thread records who it is, in a grid of up to 16 threads a side.

#version 450

layout(local_size_x = 4, local_size_y = 3, local_size_z = 2) in;
layout(binding = 0) buffer Out { uint ids[]; };

void main()
{
   uvec3 id = gl_GlobalInvocationID;
   uvec3 groups = gl_NumWorkGroups;
   ids[id.x + 16 * id.y + 256 * id.z] =
      gl_LocalInvocationIndex | groups.x << 8 | groups.y << 16 | groups.z << 24;
}
