// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#include "resources.glsl"
#include "varyings.glsl"

layout(quads, fractional_odd_spacing) in;
layout(location = 0) in VARYINGS corner[];
layout(location = 4) patch in vec4 centre;
layout(location = 0) out VARYINGS v;

#define BLEND(array, member)                                                   \
   mix(mix(array[0].member, array[1].member, gl_TessCoord.x),                  \
       mix(array[3].member, array[2].member, gl_TessCoord.x), gl_TessCoord.y)

void main()
{
   v.normal = normalize(BLEND(corner, normal));
   v.uv = BLEND(corner, uv);
   v.colour = BLEND(corner, colour) * gl_TessLevelInner[0];
   v.material = corner[0].material;

   float height = textureLod(textures[1], v.uv, 0.0).r;
   gl_Position = BLEND(gl_in, gl_Position) + centre * height;
}
