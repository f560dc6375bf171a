// SPDX-License-Identifier: MIT

// Independent bilinear samples of a texture that stays in the cache.

#version 450
#extension GL_EXT_control_flow_attributes : require

layout(local_size_x = 256) in;
layout(binding = 0) buffer Result { float result; };
layout(binding = 1) uniform sampler2D image;
layout(push_constant) uniform Push { uint trips; };

void main()
{
   float at = gl_LocalInvocationID.x / 1024.0;

   for (uint i = 0; i < trips; i++) {
      float sum = at;

      [[unroll]] for (uint row = 0; row < 8; row++)
         sum += textureLod(image, vec2(at, row / 8.0), 0).x;

      at = sum;
   }

   if (at > 1)
      result = at;
}
