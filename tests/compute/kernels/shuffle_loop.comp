// SPDX-License-Identifier: MIT
// Lanes leave a loop one by one, and keep the index of their last shuffle.

#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 32) in;

layout(binding = 0) readonly buffer Rounds { uint rounds[]; };
layout(binding = 1) readonly buffer Sources { uvec2 sources[]; };
layout(binding = 2) buffer Values { uint values[]; };

void main()
{
   uint thread = gl_GlobalInvocationID.x;
   uint value = values[thread];

   for (uint i = 0; i < rounds[thread]; i++) {
      uvec2 source = sources[thread * 8 + i];

      value = value * 31 + subgroupShuffle(value, source.x) * 7 +
              subgroupBroadcast(value, source.y);
   }

   values[thread] = value;
}
