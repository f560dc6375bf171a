/* SPDX-License-Identifier: MIT */

/* A pipeline is used wherever Vulkan has one for the stages, because Mesa
 * compiles shader objects with no robustness, no multiview and no vertex
 * formats, and always with custom border colours.
 */

#include "tools/vulkan/pipeline.h"

#include "compiler/spirv/spirv.h"
#include "tools/vulkan/support.h"
#include "util/ralloc.h"

struct pipeline_build {
   const struct honeykrisp *hk;
   const struct pipeline_request *request;

   VkPipelineLayoutCreateInfo layout_info;
   VkPipelineLayout layout;

   VkPipelineShaderStageCreateInfo stages[MAX_PIPELINE_STAGES];
   VkShaderModuleCreateInfo modules[MAX_PIPELINE_STAGES];
   VkSpecializationInfo constants[MAX_PIPELINE_STAGES];
};

#define INSTR(opcode, length) ((length) << SpvWordCountShift | (opcode))

/* clang-format off */
static const uint32_t empty_vertex_shader[] = {
   SpvMagicNumber, 0x10000, 0, 5, 0,
   INSTR(SpvOpCapability, 2), SpvCapabilityShader,
   INSTR(SpvOpMemoryModel, 3), SpvAddressingModelLogical, SpvMemoryModelGLSL450,
   INSTR(SpvOpEntryPoint, 4), SpvExecutionModelVertex, 3, 'v',
   INSTR(SpvOpTypeVoid, 2), 1,
   INSTR(SpvOpTypeFunction, 3), 2, 1,
   INSTR(SpvOpFunction, 5), 1, 3, 0, 2,
   INSTR(SpvOpLabel, 2), 4,
   INSTR(SpvOpReturn, 1),
   INSTR(SpvOpFunctionEnd, 1),
};
/* clang-format on */

unsigned
count_targets(const struct pipeline_state *state)
{
   unsigned count = MAX_COLOR_TARGETS;

   while (count && !state->color_formats[count - 1])
      --count;

   return count;
}

static bool
create_layout(struct pipeline_build *build, struct agxc_error *error)
{
   const struct honeykrisp *hk = build->hk;
   const struct request_binding *given =
      (const void *)build->request->bindings.data;
   size_t count = build->request->bindings.size / sizeof(*given), next = 0;
   unsigned set_count = count ? given[count - 1].set + 1 : 0;
   VkDescriptorSetLayout *sets =
      ralloc_array(hk->mem_ctx, VkDescriptorSetLayout, set_count);
   VkDescriptorSetLayoutBinding *bindings =
      ralloc_array(hk->mem_ctx, VkDescriptorSetLayoutBinding, count);

   for (unsigned set = 0; set < set_count; ++set) {
      VkDescriptorSetLayoutCreateInfo info = {
         VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
         .pBindings = bindings,
      };

      for (; next < count && given[next].set == set; ++next) {
         bindings[info.bindingCount++] = (VkDescriptorSetLayoutBinding){
            given[next].binding, given[next].type, given[next].count,
            VK_SHADER_STAGE_ALL};
      }

      if (!driver_did(
             hk,
             hk->CreateDescriptorSetLayout(hk->device, &info, NULL, &sets[set]),
             "lay out the descriptors", error))
         return false;
   }

   /* The range does not change the code. */
   VkPushConstantRange *range = ralloc(hk->mem_ctx, VkPushConstantRange);
   *range = (VkPushConstantRange){VK_SHADER_STAGE_ALL,
                                  .size = hk->limits.maxPushConstantsSize};

   build->layout_info = (VkPipelineLayoutCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = set_count,
      .pSetLayouts = sets,
      .pushConstantRangeCount = 1,
      .pPushConstantRanges = range,
   };

   return driver_did(hk,
                     hk->CreatePipelineLayout(hk->device, &build->layout_info,
                                              NULL, &build->layout),
                     "lay out the descriptors", error);
}

static void
describe_stage(struct pipeline_build *build, unsigned index,
               const struct request_stage *stage)
{
   build->modules[index] = (VkShaderModuleCreateInfo){
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = stage->code.size,
      .pCode = (const uint32_t *)stage->code.data,
   };
   build->constants[index] = (VkSpecializationInfo){
      stage->constants.size / sizeof(VkSpecializationMapEntry),
      (const VkSpecializationMapEntry *)stage->constants.data,
      stage->constant_data.size,
      stage->constant_data.data,
   };
   build->stages[index] = (VkPipelineShaderStageCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      &build->modules[index],
      .stage = stage->stage,
      .pName = stage->entry_name.data,
      .pSpecializationInfo = &build->constants[index],
   };
}

static VkShaderStageFlags
usual_next_stage(VkShaderStageFlagBits stage)
{
   if (stage == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)
      return VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;

   return stage == VK_SHADER_STAGE_FRAGMENT_BIT ? 0
                                                : VK_SHADER_STAGE_FRAGMENT_BIT;
}

static VkResult
create_objects(const struct pipeline_build *build)
{
   unsigned count = build->request->stage_count;
   VkShaderCreateInfoEXT infos[MAX_PIPELINE_STAGES];
   VkShaderEXT objects[MAX_PIPELINE_STAGES];

   for (unsigned i = 0; i < count; ++i) {
      const VkPipelineShaderStageCreateInfo *stage = &build->stages[i];

      infos[i] = (VkShaderCreateInfoEXT){
         VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
         .flags = count > 1 ? VK_SHADER_CREATE_LINK_STAGE_BIT_EXT : 0,
         .stage = stage->stage,
         .nextStage =
            i + 1 < count ? stage[1].stage : usual_next_stage(stage->stage),
         .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
         .codeSize = build->modules[i].codeSize,
         .pCode = build->modules[i].pCode,
         .pName = stage->pName,
         .setLayoutCount = build->layout_info.setLayoutCount,
         .pSetLayouts = build->layout_info.pSetLayouts,
         .pushConstantRangeCount = build->layout_info.pushConstantRangeCount,
         .pPushConstantRanges = build->layout_info.pPushConstantRanges,
         .pSpecializationInfo = stage->pSpecializationInfo,
      };
   }

   return build->hk->CreateShadersEXT(build->hk->device, count, infos, NULL,
                                      objects);
}

static VkResult
create_compute(const struct pipeline_build *build)
{
   const VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = build->stages[0],
      .layout = build->layout,
   };

   return build->hk->CreateComputePipelines(build->hk->device, VK_NULL_HANDLE,
                                            1, &info, NULL, &(VkPipeline){0});
}

/* A fragment shader that is given alone follows an empty vertex shader. That is
 * in a library, so the two are not linked, which would remove the inputs.
 */
static VkResult
create_lone_fragment(struct pipeline_build *build,
                     VkGraphicsPipelineCreateInfo info, VkPipeline *pipeline)
{
   const struct honeykrisp *hk = build->hk;
   const struct request_stage empty = {
      VK_SHADER_STAGE_VERTEX_BIT,
      {(const char *)empty_vertex_shader, sizeof(empty_vertex_shader)},
      {"v"},
   };
   VkGraphicsPipelineLibraryCreateInfoEXT subset = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
      info.pNext,
      VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT |
         VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
   };
   VkPipeline library;

   describe_stage(build, 1, &empty);
   info.pNext = &subset;
   info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
   info.pStages = &build->stages[1];

   VkResult result = hk->CreateGraphicsPipelines(hk->device, VK_NULL_HANDLE, 1,
                                                 &info, NULL, &library);
   if (result != VK_SUCCESS)
      return result;

   subset.flags =
      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
      VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
   info.pNext = &(VkPipelineLibraryCreateInfoKHR){
      VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, &subset, 1, &library};
   info.flags = 0;
   info.pStages = &build->stages[0];

   return hk->CreateGraphicsPipelines(hk->device, VK_NULL_HANDLE, 1, &info,
                                      NULL, pipeline);
}

/* Each attribute has a binding of its own. Bindings and offsets are not
 * compiled in, so the code is that for any other arrangement.
 */
static VkPipelineVertexInputStateCreateInfo
describe_vertex_input(void *mem_ctx, const struct pipeline_state *state)
{
   VkVertexInputBindingDescription *bindings = ralloc_array(
      mem_ctx, VkVertexInputBindingDescription, MAX_VERTEX_ATTRIBUTES);
   VkVertexInputAttributeDescription *attributes = ralloc_array(
      mem_ctx, VkVertexInputAttributeDescription, MAX_VERTEX_ATTRIBUTES);
   unsigned count = 0;

   for (unsigned i = 0; i < MAX_VERTEX_ATTRIBUTES; ++i) {
      const struct request_attribute *given = &state->attributes[i];

      bindings[count] =
         (VkVertexInputBindingDescription){i, given->stride, given->rate};
      attributes[count] =
         (VkVertexInputAttributeDescription){i, i, given->format};
      count += given->format != VK_FORMAT_UNDEFINED;
   }

   return (VkPipelineVertexInputStateCreateInfo){
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
      .vertexBindingDescriptionCount = count,
      .pVertexBindingDescriptions = bindings,
      .vertexAttributeDescriptionCount = count,
      .pVertexAttributeDescriptions = attributes,
   };
}

static VkResult
create_graphics(struct pipeline_build *build, VkPipeline *pipeline)
{
   const struct honeykrisp *hk = build->hk;
   const struct pipeline_state *state = &build->request->state;
   const VkPipelineVertexInputStateCreateInfo vertex_input =
      describe_vertex_input(hk->mem_ctx, state);
   VkPipelineColorBlendAttachmentState blends[MAX_COLOR_TARGETS];

   for (unsigned i = 0; i < MAX_COLOR_TARGETS; ++i) {
      blends[i] = state->blend;
      blends[i].blendEnable &= format_can_blend(hk, state->color_formats[i]);
      blends[i].colorWriteMask = BITFIELD_MASK(4);
   }

   const VkGraphicsPipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      &(VkPipelineRenderingCreateInfo){
         VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
         .viewMask = state->view_mask,
         .colorAttachmentCount = count_targets(state),
         .pColorAttachmentFormats = state->color_formats,
      },
      .stageCount = build->request->stage_count,
      .pStages = build->stages,
      .pVertexInputState = &vertex_input,
      .pInputAssemblyState =
         &(VkPipelineInputAssemblyStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
            .topology = state->topology,
         },
      .pTessellationState =
         &(VkPipelineTessellationStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
            .patchControlPoints = 3,
         },
      .pViewportState =
         &(VkPipelineViewportStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
            .viewportCount = 1,
            .pViewports = &(VkViewport){0, 0, TARGET_SIZE, TARGET_SIZE, 0, 1},
            .scissorCount = 1,
            .pScissors = &(VkRect2D){.extent = {TARGET_SIZE, TARGET_SIZE}},
         },
      .pRasterizationState =
         &(VkPipelineRasterizationStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
            .lineWidth = 1,
         },
      .pMultisampleState =
         &(VkPipelineMultisampleStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
            .rasterizationSamples = state->samples,
            .sampleShadingEnable = state->sample_shading,
            .minSampleShading = 1,
            .alphaToCoverageEnable = state->alpha_to_coverage,
         },
      .pColorBlendState =
         &(VkPipelineColorBlendStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            .attachmentCount = count_targets(state),
            .pAttachments = blends,
         },
      .pDynamicState =
         &(VkPipelineDynamicStateCreateInfo){
            VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
            .dynamicStateCount = state->dynamic_vertex_input,
            .pDynamicStates =
               &(VkDynamicState){VK_DYNAMIC_STATE_VERTEX_INPUT_EXT},
         },
      .layout = build->layout,
   };

   if (request_stage_mask(build->request) == VK_SHADER_STAGE_FRAGMENT_BIT)
      return create_lone_fragment(build, info, pipeline);

   return hk->CreateGraphicsPipelines(hk->device, VK_NULL_HANDLE, 1, &info,
                                      NULL, pipeline);
}

bool
create_shaders(const struct honeykrisp *hk,
               const struct pipeline_request *request, VkPipeline *graphics,
               struct agxc_error *error)
{
   struct pipeline_build build = {hk, request};
   VkShaderStageFlags stages = request_stage_mask(request);

   if (!create_layout(&build, error))
      return false;

   for (unsigned i = 0; i < request->stage_count; ++i)
      describe_stage(&build, i, &request->stages[i]);

   VkResult result = !makes_pipeline(stages) ? create_objects(&build)
                     : stages == VK_SHADER_STAGE_COMPUTE_BIT
                        ? create_compute(&build)
                        : create_graphics(&build, graphics);

   return driver_did(hk, result, "compile it", error);
}
