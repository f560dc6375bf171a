// SPDX-License-Identifier: MIT

// One step of a recurrence, so that the order of launches shows.

#version 450

layout(local_size_x = 1) in;
layout(binding = 0) buffer State { uint state[]; };
layout(push_constant) uniform Push { uint factor, addend; };

void main()
{
   state[gl_GlobalInvocationID.x] = state[gl_GlobalInvocationID.x] * factor + addend;
}
