// SPDX-License-Identifier: MIT

// Work for the preamble, and constants for the uniforms, beyond the first 256.

#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 32) in;
layout(binding = 0) readonly restrict buffer In { uint terms[]; };
layout(binding = 1) restrict buffer Out { uint hashes[]; };
layout(push_constant) uniform Push { uint salt; };

void main()
{
   uint hash = gl_GlobalInvocationID.x;

   [[unroll]] for (uint i = 0; i < 90; i++) {
      hash = (hash ^ (terms[i] * salt + terms[i + 1])) * (0x9e3779b1u + 2 * i);
   }

   hashes[gl_GlobalInvocationID.x] = hash;
}
