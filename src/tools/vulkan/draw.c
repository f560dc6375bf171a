/* SPDX-License-Identifier: MIT */

/* The commands are never submitted, so no buffer or descriptor is bound. */

#include "tools/vulkan/pipeline.h"
#include "util/bitscan.h"

static VkResult
create_target(const struct honeykrisp *hk, const struct pipeline_state *state,
              VkFormat format, VkImageView *view)
{
   const VkImageCreateInfo info = {
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = format,
      .extent = {TARGET_SIZE, TARGET_SIZE, 1},
      .mipLevels = 1,
      .arrayLayers = util_last_bit(state->view_mask | 1),
      .samples = state->samples,
      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
   };
   VkMemoryRequirements needs;
   VkDeviceMemory memory;
   VkImage image;

   VkResult result = hk->CreateImage(hk->device, &info, NULL, &image);
   if (result != VK_SUCCESS)
      return result;

   hk->GetImageMemoryRequirements(hk->device, image, &needs);

   const VkMemoryAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs.size,
      .memoryTypeIndex = ffs((int)needs.memoryTypeBits) - 1,
   };
   const VkImageViewCreateInfo view_info = {
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = image,
      .viewType =
         state->view_mask ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D,
      .format = format,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0,
                           info.arrayLayers},
   };

   result = hk->AllocateMemory(hk->device, &allocation, NULL, &memory);
   if (result == VK_SUCCESS)
      result = hk->BindImageMemory(hk->device, image, memory, 0);
   if (result == VK_SUCCESS)
      result = hk->CreateImageView(hk->device, &view_info, NULL, view);

   return result;
}

static VkResult
begin_commands(const struct honeykrisp *hk, VkCommandBuffer *commands)
{
   const VkCommandPoolCreateInfo pool = {
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
   const VkCommandBufferBeginInfo begin = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
   VkCommandBufferAllocateInfo info = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};

   VkResult result =
      hk->CreateCommandPool(hk->device, &pool, NULL, &info.commandPool);
   if (result == VK_SUCCESS)
      result = hk->AllocateCommandBuffers(hk->device, &info, commands);
   if (result == VK_SUCCESS)
      result = hk->BeginCommandBuffer(*commands, &begin);

   return result;
}

static void
set_vertex_input(const struct honeykrisp *hk,
                 const struct pipeline_state *state, VkCommandBuffer commands)
{
   VkVertexInputBindingDescription2EXT bindings[MAX_VERTEX_ATTRIBUTES];
   VkVertexInputAttributeDescription2EXT attributes[MAX_VERTEX_ATTRIBUTES];
   unsigned count = 0;

   for (unsigned i = 0; i < MAX_VERTEX_ATTRIBUTES; ++i) {
      const struct request_attribute *given = &state->attributes[i];

      bindings[count] = (VkVertexInputBindingDescription2EXT){
         VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
         .binding = i,
         .stride = given->stride,
         .inputRate = given->rate,
         .divisor = 1,
      };
      attributes[count] = (VkVertexInputAttributeDescription2EXT){
         VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
         .location = i,
         .binding = i,
         .format = given->format,
      };
      count += given->format != VK_FORMAT_UNDEFINED;
   }

   hk->CmdSetVertexInputEXT(commands, count, bindings, count, attributes);
}

bool
record_draw(const struct honeykrisp *hk, const struct pipeline_state *state,
            VkPipeline pipeline, struct agxc_error *error)
{
   VkRenderingAttachmentInfo targets[MAX_COLOR_TARGETS];
   VkCommandBuffer commands;

   for (unsigned i = 0; i < MAX_COLOR_TARGETS; ++i) {
      targets[i] = (VkRenderingAttachmentInfo){
         VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
      };

      if (state->color_formats[i] &&
          !driver_did(hk,
                      create_target(hk, state, state->color_formats[i],
                                    &targets[i].imageView),
                      "make a render target", error))
         return false;
   }

   if (!driver_did(hk, begin_commands(hk, &commands), "record a draw", error))
      return false;

   const VkRenderingInfo rendering = {
      VK_STRUCTURE_TYPE_RENDERING_INFO,
      .renderArea.extent = {TARGET_SIZE, TARGET_SIZE},
      .layerCount = 1,
      .viewMask = state->view_mask,
      .colorAttachmentCount = count_targets(state),
      .pColorAttachments = targets,
   };

   hk->CmdBeginRendering(commands, &rendering);
   hk->CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);

   if (state->dynamic_vertex_input)
      set_vertex_input(hk, state, commands);

   /* A whole number of primitives in any topology */
   hk->CmdDraw(commands, 12, 1, 0, 0);
   return true;
}
