// SPDX-License-Identifier: MIT

// The gravity of 32 bodies on each thread's own.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main()
{
   vec3 self = x4[ID].xyz + 2, pull = vec3(0);

   for (uint i = 0; i < 32; i++) {
      vec3 apart = self - x4[i].xyz;
      float inverse = inversesqrt(dot(apart, apart));

      pull += apart * (x4[i].w * inverse * inverse * inverse);
   }

   y4[ID] = vec4(pull, 1);
}
