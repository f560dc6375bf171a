/* SPDX-License-Identifier: MIT */

/* Makes Honeykrisp compile: pipelines from the SPIR-V that is named, the parts
 * that it links to them at each draw, and its own shaders for copies.
 */

#include <string.h>

#include "state.h"

#define MAX_STAGES      5
#define MAX_SPIRV_WORDS (1 << 18)

struct program {
   VkPipelineShaderStageCreateInfo stages[MAX_STAGES];
   uint32_t count;
   VkShaderStageFlags mask;
};

static VkShaderStageFlagBits
stage_of(const char *path)
{
   /* In the order of VkShaderStageFlagBits */
   static const char *const endings[] = {
      ".vert.spv", ".tesc.spv", ".tese.spv",
      ".geom.spv", ".frag.spv", ".comp.spv",
   };

   for (unsigned i = 0; i < COUNT(endings); ++i) {
      if (strstr(path, endings[i]))
         return 1 << i;
   }

   fprintf(stderr, "%s: the name does not tell the stage\n", path);
   exit(2);
}

static void
add_stage(const struct device *device, struct program *program,
          const char *path)
{
   FILE *file = fopen(path, "rb");
   if (!file) {
      perror(path);
      exit(1);
   }

   uint32_t *words = calloc(MAX_SPIRV_WORDS, sizeof(*words));
   const VkShaderModuleCreateInfo info = {
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = 4 * fread(words, 4, MAX_SPIRV_WORDS, file),
      .pCode = words,
   };
   VkPipelineShaderStageCreateInfo stage = {
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = stage_of(path),
      .pName = "main",
   };

   CHECK(vkCreateShaderModule(device->handle, &info, NULL, &stage.module));
   program->stages[program->count++] = stage;
   program->mask |= stage.stage;
   free(words);
   fclose(file);
}

static void
bind(const struct device *device, VkPipelineBindPoint point,
     VkPipeline pipeline)
{
   vkCmdBindPipeline(device->commands, point, pipeline);
   vkCmdBindDescriptorSets(device->commands, point, device->layout, 0, 1,
                           &device->set, 0, NULL);
}

static void
dispatch(const struct device *device, const struct program *program)
{
   const VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = program->stages[0],
      .layout = device->layout,
   };
   VkPipeline pipeline;

   CHECK(vkCreateComputePipelines(device->handle, VK_NULL_HANDLE, 1, &info,
                                  NULL, &pipeline));
   begin_commands(device);
   bind(device, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
   vkCmdDispatch(device->commands, 2, 1, 1);
   submit_commands(device);
   vkDestroyPipeline(device->handle, pipeline, NULL);
}

static VkPrimitiveTopology
topology_for(const struct program *program, const struct state *state)
{
   if (program->mask & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
      return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;

   return program->mask & VK_SHADER_STAGE_GEOMETRY_BIT
             ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP
             : state->topology;
}

static VkPipeline
create_graphics_pipeline(const struct device *device,
                         const struct program *program,
                         const struct state *state)
{
   VkFormat depth =
      state->depth ? VK_FORMAT_D32_SFLOAT_S8_UINT : VK_FORMAT_UNDEFINED;
   const VkPipelineRenderingCreateInfo rendering = {
      VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
      .viewMask = state->view_mask,
      .colorAttachmentCount = state->targets,
      .pColorAttachmentFormats = state->formats,
      .depthAttachmentFormat = depth,
      .stencilAttachmentFormat = depth,
   };
   const VkVertexInputBindingDescription buffers[] = {
      {0, 64, VK_VERTEX_INPUT_RATE_VERTEX},
      {1, 68, VK_VERTEX_INPUT_RATE_INSTANCE},
   };
   const VkPipelineVertexInputStateCreateInfo vertices = {
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = COUNT(buffers),
      .pVertexBindingDescriptions = buffers,
      .vertexAttributeDescriptionCount = ATTRIBUTES,
      .pVertexAttributeDescriptions = state->attributes,
   };
   const VkPipelineInputAssemblyStateCreateInfo assembly = {
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
      .topology = topology_for(program, state),
   };
   const VkPipelineTessellationStateCreateInfo patches = {
      VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
      .patchControlPoints = 3,
   };
   const VkPipelineViewportStateCreateInfo viewport = {
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .viewportCount = 1,
      .pViewports = &(VkViewport){0, 0, IMAGE_SIZE, IMAGE_SIZE, 0, 1},
      .scissorCount = 1,
      .pScissors = &(VkRect2D){.extent = {IMAGE_SIZE, IMAGE_SIZE}},
   };
   const VkPipelineRasterizationStateCreateInfo rasterization = {
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
      .lineWidth = 1,
   };
   const VkPipelineDepthStencilStateCreateInfo tests = {
      VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
      .depthTestEnable = state->depth,
      .depthWriteEnable = state->depth,
      .depthCompareOp = VK_COMPARE_OP_LESS,
   };
   const VkPipelineColorBlendStateCreateInfo blend = {
      VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .logicOpEnable = state->logic,
      .logicOp = state->logic_op,
      .attachmentCount = state->targets,
      .pAttachments = state->blend,
   };
   const VkGraphicsPipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      &rendering,
      .stageCount = program->count,
      .pStages = program->stages,
      .pVertexInputState = &vertices,
      .pInputAssemblyState = &assembly,
      .pTessellationState = &patches,
      .pViewportState = &viewport,
      .pRasterizationState = &rasterization,
      .pMultisampleState = &state->multisample,
      .pDepthStencilState = &tests,
      .pColorBlendState = &blend,
      .layout = device->layout,
   };
   VkPipeline pipeline;

   CHECK(vkCreateGraphicsPipelines(device->handle, VK_NULL_HANDLE, 1, &info,
                                   NULL, &pipeline));
   return pipeline;
}

/* The depth buffer follows the colour targets in `images`. */
static void
begin_rendering(const struct device *device, const struct state *state,
                const struct image *images)
{
   VkRenderingAttachmentInfo attachments[MAX_TARGETS + 1];

   for (uint32_t i = 0; i <= state->targets; ++i) {
      attachments[i] = (VkRenderingAttachmentInfo){
         VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
         .imageView = images[i].view,
         .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
         .loadOp = state->load,
      };
   }

   const VkRenderingInfo info = {
      VK_STRUCTURE_TYPE_RENDERING_INFO,
      .renderArea.extent = {IMAGE_SIZE, IMAGE_SIZE},
      .layerCount = IMAGE_LAYERS,
      .viewMask = state->view_mask,
      .colorAttachmentCount = state->targets,
      .pColorAttachments = attachments,
      .pDepthAttachment = state->depth ? &attachments[state->targets] : NULL,
      .pStencilAttachment = state->depth ? &attachments[state->targets] : NULL,
   };

   vkCmdBeginRendering(device->commands, &info);
}

static void
draw(const struct device *device, const struct program *program,
     const struct state *state)
{
   VkPipeline pipeline = create_graphics_pipeline(device, program, state);
   const VkBuffer buffers[] = {device->buffer, device->buffer};
   const VkDeviceSize offsets[] = {0, 0};
   struct image images[MAX_TARGETS + 1];

   for (uint32_t i = 0; i <= state->targets; ++i) {
      VkFormat format =
         i < state->targets ? state->formats[i] : VK_FORMAT_D32_SFLOAT_S8_UINT;
      images[i] =
         create_image(device, format, state->multisample.rasterizationSamples);
   }

   begin_commands(device);
   begin_rendering(device, state, images);
   bind(device, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
   vkCmdBindVertexBuffers(device->commands, 0, 2, buffers, offsets);
   vkCmdBindIndexBuffer(device->commands, device->buffer, 0,
                        VK_INDEX_TYPE_UINT16);
   vkCmdDraw(device->commands, 6, 2, 0, 0);
   vkCmdDrawIndexedIndirect(device->commands, device->buffer, 0, 1, 0);
   vkCmdEndRendering(device->commands);
   submit_commands(device);

   for (uint32_t i = 0; i <= state->targets; ++i)
      destroy_image(device, &images[i]);
   vkDestroyPipeline(device->handle, pipeline, NULL);
}

static void
copy_images(const struct device *device, VkFormat format)
{
   const VkImageLayout layout = VK_IMAGE_LAYOUT_GENERAL;
   const VkImageSubresourceLayers all = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0,
                                         IMAGE_LAYERS};
   const VkExtent3D size = {IMAGE_SIZE, IMAGE_SIZE, 1};
   const VkBufferImageCopy rows = {.imageSubresource = all,
                                   .imageExtent = size};
   const VkImageCopy copy = {all, {0}, all, {0}, size};
   const VkImageResolve resolve = {all, {0}, all, {0}, size};
   const VkImageBlit blit = {all, {{0}, {8, 8, 1}}, all, {{0}, {16, 32, 1}}};

   /* Two with one sample, then two with four */
   struct image images[4];
   for (unsigned i = 0; i < COUNT(images); ++i)
      images[i] = create_image(device, format, i < 2 ? 1 : 4);

   VkCommandBuffer commands = device->commands;
   VkImage a = images[0].handle, b = images[1].handle;
   VkImage a4 = images[2].handle, b4 = images[3].handle;

   begin_commands(device);
   vkCmdCopyBufferToImage(commands, device->buffer, a, layout, 1, &rows);
   vkCmdCopyImage(commands, a, layout, b, layout, 1, &copy);
   vkCmdCopyImage(commands, a4, layout, b4, layout, 1, &copy);
   vkCmdBlitImage(commands, a, layout, b, layout, 1, &blit, VK_FILTER_NEAREST);
   vkCmdResolveImage(commands, a4, layout, a, layout, 1, &resolve);
   vkCmdCopyImageToBuffer(commands, b, layout, device->buffer, 1, &rows);
   submit_commands(device);

   for (unsigned i = 0; i < COUNT(images); ++i)
      destroy_image(device, &images[i]);
}

int
main(int argc, char **argv)
{
   if (argc < 4 || argc > 4 + MAX_STAGES) {
      fprintf(stderr,
              "Usage: pipelines plain|robust SEED DRAWS [NAME.STAGE.spv...]\n"
              "With no shader, it copies images of each format.\n");
      return 2;
   }

   struct device device = open_device(!strcmp(argv[1], "robust"));
   uint32_t seed = strtoul(argv[2], NULL, 10);
   uint32_t draws = strtoul(argv[3], NULL, 10);
   struct program program = {0};

   for (int i = 4; i < argc; ++i)
      add_stage(&device, &program, argv[i]);

   if (!program.count) {
      for (unsigned i = 0; i < colour_format_count; ++i)
         copy_images(&device, colour_formats[i]);
   } else if (program.mask & VK_SHADER_STAGE_COMPUTE_BIT) {
      dispatch(&device, &program);
   } else {
      for (uint32_t i = 0; i < draws; ++i) {
         struct state state = choose_state(seed + i);
         draw(&device, &program, &state);
      }
   }

   return 0;
}
