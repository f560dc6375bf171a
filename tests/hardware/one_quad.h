/* SPDX-License-Identifier: MIT */

/* The little of Vulkan's images and graphics that the benchmarks need. */

#pragma once

#include "../vulkan/gpu.h"

/* Transparent black, with a bilinear sampler */
VkDescriptorImageInfo blank_texture(Gpu &gpu);

/* Draws a triangle over a target of 2 x 2 pixels with 4 samples each, so that a
 * single SIMD group runs the fragment shader.
 */
class OneQuad {
 public:
   OneQuad(Gpu &gpu, const std::string &vertex, const std::string &fragment);

   /* The fragment shader gets `trips` as a push constant. */
   void draw(VkCommandBuffer cmd, uint32_t trips) const;

 private:
   void create_pass(Gpu &gpu);

   VkRenderPass pass = VK_NULL_HANDLE;
   VkFramebuffer framebuffer = VK_NULL_HANDLE;
   VkPipelineLayout layout = VK_NULL_HANDLE;
   VkPipeline pipeline = VK_NULL_HANDLE;
};
