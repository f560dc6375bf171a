// SPDX-License-Identifier: MIT

// Each interpolation's sample number comes from the last one's result.

#version 450
#extension GL_EXT_control_flow_attributes : require

layout(location = 0) noperspective in float value;
layout(location = 0) out vec4 colour;
layout(push_constant) uniform Push { uint trips; };

void main()
{
   float last = value;

   for (uint i = 0; i < trips; i++) {
      [[unroll]] for (uint step = 0; step < 16; step++)
         last = interpolateAtSample(value, floatBitsToInt(last) & 3);
   }

   colour = vec4(last);
}
