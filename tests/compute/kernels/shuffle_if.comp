// SPDX-License-Identifier: MIT
// Shuffles while parts of each quad are off, with other indices in those lanes.

#version 450
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require

layout(local_size_x = 32) in;

struct Lane { uint side, source, leader, value; };
layout(binding = 0) readonly buffer In { Lane lanes[]; };
layout(binding = 1) writeonly buffer Out { uvec2 results[]; };

void main()
{
   Lane lane = lanes[gl_GlobalInvocationID.x];

   // The stores keep these from being turned into a select.
   if (lane.side == 0) {
      results[gl_GlobalInvocationID.x].x = subgroupShuffle(lane.value, lane.source);
      if (lane.value != 0)
         results[gl_GlobalInvocationID.x].y = subgroupBroadcast(lane.value, lane.leader);
   } else {
      results[gl_GlobalInvocationID.x].y = subgroupShuffle(lane.value, lane.source);
      if (lane.value != 0)
         results[gl_GlobalInvocationID.x].x = subgroupBroadcast(lane.value, lane.leader);
   }
}
