// SPDX-License-Identifier: MIT
// Counts bytes: in shared memory first, then into the whole.

#version 450
#extension GL_EXT_shader_8bit_storage : require

layout(local_size_x = 96) in;

layout(binding = 0) readonly buffer Data { uint8_t data[]; };
layout(binding = 1) buffer Bins { uint bins[256]; };

shared uint counts[256];

void main()
{
   for (uint i = gl_LocalInvocationIndex; i < 256; i += gl_WorkGroupSize.x)
      counts[i] = 0;
   barrier();

   uint threads = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
   for (uint i = gl_GlobalInvocationID.x; i < data.length(); i += threads)
      atomicAdd(counts[uint(data[i])], 1);
   barrier();

   for (uint i = gl_LocalInvocationIndex; i < 256; i += gl_WorkGroupSize.x) {
      if (counts[i] != 0)
         atomicAdd(bins[i], counts[i]);
   }
}
