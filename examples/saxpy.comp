// SPDX-License-Identifier: MIT
//
// y = a * x + y. saxpy.spv is made from this with
//    glslangValidator -V saxpy.comp -o saxpy.spv

#version 450

layout(local_size_x = 32) in;

layout(push_constant) uniform Scale { float a; };
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };

void main()
{
   uint i = gl_GlobalInvocationID.x;

   if (i < y.length())
      y[i] = a * x[i] + y[i];
}
