// SPDX-License-Identifier: MIT

// Each sample's coordinates are the last one's result.

#version 450

layout(local_size_x = 32) in;
layout(binding = 0) buffer Result { float result; };
layout(binding = 1) uniform sampler2D image;
layout(push_constant) uniform Push { uint trips; };

void main()
{
   vec2 at = vec2(gl_LocalInvocationID.x) / 256;

   for (uint i = 0; i < 4 * trips; i++)
      at = textureLod(image, at, 0).xy;

   if (at.x > 0)
      result = at.y;
}
