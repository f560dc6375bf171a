#version 450
// SPDX-License-Identifier: MIT

// Averages 2 x 2 pixels, with one linear sample at the corner that they share.

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

void main()
{
   ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
   vec2 corner = vec2(pixel + 1) / vec2(textureSize(source, 0));

   imageStore(target, pixel, textureLod(source, corner, 0));
}
