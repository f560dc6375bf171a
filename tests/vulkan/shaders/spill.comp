// SPDX-License-Identifier: MIT

// Keeps 160 words live around a loop. An Apple GPU has registers for 128.

#version 450
#extension GL_EXT_control_flow_attributes : require

const uint COUNT = 160;

layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint data[]; };
layout(push_constant) uniform Push { uint rounds; };

void main()
{
   uint first = gl_GlobalInvocationID.x * COUNT;
   uint live[COUNT];

   [[unroll]] for (uint i = 0; i < COUNT; i++)
      live[i] = data[first + i];

   for (uint turn = 0; turn < rounds + gl_LocalInvocationIndex % 3; turn++) {
      [[unroll]] for (uint i = 0; i < COUNT; i++)
         live[i] = live[i] * 3 + live[(i + 7) % COUNT];
   }

   [[unroll]] for (uint i = 0; i < COUNT; i++)
      data[first + i] = live[i];
}
