/* SPDX-License-Identifier: MIT */

#include "one_quad.h"

namespace {

const VkFormat FORMAT = VK_FORMAT_R8G8B8A8_UNORM;
const VkImageSubresourceRange WHOLE = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
const VkRect2D QUAD = {{0, 0}, {2, 2}};
const VkSampleCountFlagBits SAMPLES = VK_SAMPLE_COUNT_4_BIT;

std::pair<VkImage, VkImageView>
create_image(Gpu &gpu, uint32_t size, VkSampleCountFlagBits samples,
             VkImageUsageFlags usage)
{
   VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO};
   info.imageType = VK_IMAGE_TYPE_2D;
   info.format = FORMAT;
   info.extent = {size, size, 1};
   info.mipLevels = info.arrayLayers = 1;
   info.samples = samples;
   info.usage = usage;

   VkDevice device = gpu.device;
   VkImage image = VK_NULL_HANDLE;
   VkMemoryRequirements needs;
   VK(vkCreateImage(device, &info, nullptr, &image));
   vkGetImageMemoryRequirements(device, image, &needs);
   VK(vkBindImageMemory(device, image, gpu.allocate(needs), 0));

   VkImageViewCreateInfo view_info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO};
   view_info.image = image;
   view_info.viewType = VK_IMAGE_VIEW_TYPE_2D;
   view_info.format = FORMAT;
   view_info.subresourceRange = WHOLE;

   VkImageView view = VK_NULL_HANDLE;
   VK(vkCreateImageView(device, &view_info, nullptr, &view));
   gpu.on_exit([=] {
      vkDestroyImageView(device, view, nullptr);
      vkDestroyImage(device, image, nullptr);
   });
   return {image, view};
}

} // namespace

VkDescriptorImageInfo
blank_texture(Gpu &gpu)
{
   const auto image = create_image(gpu, 16, VK_SAMPLE_COUNT_1_BIT,
                                   VK_IMAGE_USAGE_SAMPLED_BIT |
                                      VK_IMAGE_USAGE_TRANSFER_DST_BIT);

   gpu.run([&](VkCommandBuffer cmd) {
      const VkClearColorValue black = {};
      VkImageMemoryBarrier layout = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER};
      layout.dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT;
      layout.newLayout = VK_IMAGE_LAYOUT_GENERAL;
      layout.image = image.first;
      layout.subresourceRange = WHOLE;

      vkCmdPipelineBarrier(cmd, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                           VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr, 0,
                           nullptr, 1, &layout);
      vkCmdClearColorImage(cmd, image.first, VK_IMAGE_LAYOUT_GENERAL, &black, 1,
                           &WHOLE);
   });

   VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO};
   info.magFilter = info.minFilter = VK_FILTER_LINEAR;

   VkDevice device = gpu.device;
   VkSampler sampler = VK_NULL_HANDLE;
   VK(vkCreateSampler(device, &info, nullptr, &sampler));
   gpu.on_exit([=] { vkDestroySampler(device, sampler, nullptr); });
   return {sampler, image.second, VK_IMAGE_LAYOUT_GENERAL};
}

void
OneQuad::create_pass(Gpu &gpu)
{
   VkAttachmentDescription target = {0, FORMAT, SAMPLES};
   target.loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
   target.finalLayout = VK_IMAGE_LAYOUT_GENERAL;

   const VkAttachmentReference reference = {0, VK_IMAGE_LAYOUT_GENERAL};
   VkSubpassDescription subpass = {};
   subpass.colorAttachmentCount = 1;
   subpass.pColorAttachments = &reference;

   VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO};
   info.attachmentCount = info.subpassCount = 1;
   info.pAttachments = &target;
   info.pSubpasses = &subpass;
   VK(vkCreateRenderPass(gpu.device, &info, nullptr, &pass));

   VkImageView view = create_image(gpu, QUAD.extent.width, SAMPLES,
                                   VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)
                         .second;
   VkFramebufferCreateInfo frame = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO};
   frame.renderPass = pass;
   frame.attachmentCount = frame.layers = 1;
   frame.pAttachments = &view;
   frame.width = frame.height = QUAD.extent.width;
   VK(vkCreateFramebuffer(gpu.device, &frame, nullptr, &framebuffer));
}

OneQuad::OneQuad(Gpu &gpu, const std::string &vertex,
                 const std::string &fragment)
{
   create_pass(gpu);

   const VkPushConstantRange push = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, 4};
   VkPipelineLayoutCreateInfo layout_info = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
   layout_info.pushConstantRangeCount = 1;
   layout_info.pPushConstantRanges = &push;
   VK(vkCreatePipelineLayout(gpu.device, &layout_info, nullptr, &layout));

   const auto stage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
   const VkPipelineShaderStageCreateInfo stages[] = {
      {stage, nullptr, 0, VK_SHADER_STAGE_VERTEX_BIT, gpu.load(vertex), "main"},
      {stage, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT, gpu.load(fragment),
       "main"}};

   const VkPipelineVertexInputStateCreateInfo input = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
   VkPipelineInputAssemblyStateCreateInfo assembly = {
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
   assembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;

   const VkViewport viewport = {0, 0, 2, 2, 0, 1};
   VkPipelineViewportStateCreateInfo view = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
   view.viewportCount = view.scissorCount = 1;
   view.pViewports = &viewport;
   view.pScissors = &QUAD;

   VkPipelineRasterizationStateCreateInfo raster = {
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO};
   raster.lineWidth = 1;

   VkPipelineMultisampleStateCreateInfo samples = {
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO};
   samples.rasterizationSamples = SAMPLES;

   VkPipelineColorBlendAttachmentState channels = {};
   channels.colorWriteMask = 0xf;
   VkPipelineColorBlendStateCreateInfo blend = {
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
   blend.attachmentCount = 1;
   blend.pAttachments = &channels;

   VkGraphicsPipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO};
   info.stageCount = 2;
   info.pStages = stages;
   info.pVertexInputState = &input;
   info.pInputAssemblyState = &assembly;
   info.pViewportState = &view;
   info.pRasterizationState = &raster;
   info.pMultisampleState = &samples;
   info.pColorBlendState = &blend;
   info.layout = layout;
   info.renderPass = pass;
   VK(vkCreateGraphicsPipelines(gpu.device, VK_NULL_HANDLE, 1, &info, nullptr,
                                &pipeline));

   gpu.on_exit([device = gpu.device, made = *this] {
      vkDestroyPipeline(device, made.pipeline, nullptr);
      vkDestroyPipelineLayout(device, made.layout, nullptr);
      vkDestroyFramebuffer(device, made.framebuffer, nullptr);
      vkDestroyRenderPass(device, made.pass, nullptr);
   });
}

void
OneQuad::draw(VkCommandBuffer cmd, uint32_t trips) const
{
   const VkRenderPassBeginInfo begin = {
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer,
      QUAD};

   vkCmdBeginRenderPass(cmd, &begin, VK_SUBPASS_CONTENTS_INLINE);
   vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
   vkCmdPushConstants(cmd, layout, VK_SHADER_STAGE_FRAGMENT_BIT, 0,
                      sizeof(trips), &trips);
   vkCmdDraw(cmd, 3, 1, 0, 0);
   vkCmdEndRenderPass(cmd);
}
