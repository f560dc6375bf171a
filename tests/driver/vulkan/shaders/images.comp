// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_KHR_memory_scope_semantics : require
#include "resources.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 3, rgba16f) uniform image2DArray layers[8];
layout(binding = 3, rgba8) uniform coherent imageCube cubes[8];
layout(binding = 3, r32i) uniform iimage3D volumes[8];
layout(binding = 3, r11f_g11f_b10f) uniform image1D rows[8];
layout(binding = 3, rg32f) uniform image2DMS samples[8];
layout(binding = 5, r32ui) uniform uimageBuffer texels;

shared vec4 tile[10][10];

void main()
{
   ivec3 at = ivec3(gl_GlobalInvocationID);
   uvec2 local = gl_LocalInvocationID.xy;

   tile[local.y + 1][local.x + 1] = imageLoad(layers[0], at);
   memoryBarrierImage();
   barrier();

   vec4 sum = imageLoad(samples[4], at.xy, counts.x);
   for (int i = 0; i < 9; ++i)
      sum += tile[local.y + i / 3][local.x + i % 3] * lights[i];

   vec4 texel;
   if (sparseTexelsResidentARB(sparseImageLoadARB(layers[5], at, texel)))
      sum += texel;

   imageStore(layers[nonuniformEXT(at.z)], at, sum);
   imageStore(cubes[1], at, sum + imageLoad(cubes[1], at.yxz));
   imageStore(rows[3], at.x % imageSize(rows[3]), sum);
   imageStore(samples[4], at.xy, imageSamples(samples[4]) - 1, sum);
   memoryBarrier(gl_ScopeQueueFamily, gl_StorageSemanticsImage,
                 gl_SemanticsAcquireRelease);

   int old = imageAtomicMin(volumes[2], at, int(sum.x));
   imageAtomicCompSwap(texels, old, imageLoad(texels, at.x).x, local.x);
}
