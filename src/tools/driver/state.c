/* SPDX-License-Identifier: MIT */

/* Completes the options' state from the shaders' inputs and outputs. */

#include "frontend/load.h"
#include "spirv/interface.h"
#include "support/fail.h"
#include "tools/driver/describe.h"
#include "tools/vulkan/registry.h"

static const struct agxc_spirv_shader *
find_shader(const struct pipeline_description *pipeline,
            VkShaderStageFlagBits stage)
{
   for (unsigned i = 0; i < pipeline->stages->count; ++i) {
      if (pipeline->request.stages[i].stage == stage)
         return &pipeline->shaders[i];
   }

   return NULL;
}

/* The digits in a name such as r16g16_sfloat are its channels' bits. */
static unsigned
format_bytes(VkFormat format)
{
   unsigned bits = 0;

   for (const char *c = vulkan_name_of(vulkan_formats, format);
        *c && *c != '_';) {
      char *end;

      bits += strtoul(c + 1, &end, 10);
      c = end;
   }

   return DIV_ROUND_UP(bits, 8);
}

static bool
check_kind(VkFormat format, const struct agxc_spirv_interface *interface,
           unsigned location, struct agxc_error *error)
{
   static const char *const kinds[] = {
      [AGXC_SCALAR_FLOAT] = "floats",
      [AGXC_SCALAR_SIGNED] = "signed integers",
      [AGXC_SCALAR_UNSIGNED] = "unsigned integers",
   };
   const char *name = vulkan_name_of(vulkan_formats, format);
   enum agxc_scalar_kind kind = interface->locations[location].kind;
   bool is_integer = strstr(name, "_uint") || strstr(name, "_sint");

   return is_integer == (kind != AGXC_SCALAR_FLOAT) ||
          agxc_fail(error,
                    "location %u holds %s, which do not fit the format %s",
                    location, kinds[kind], name);
}

static bool
check_locations(const struct agxc_spirv_interface *interface, unsigned limit,
                const char *what, struct agxc_error *error)
{
   return (!interface->overflows && !(interface->mask >> limit)) ||
          agxc_fail(error, "%s has a location past the limit of %u", what,
                    limit - 1);
}

static bool
describe_attributes(const struct agxc_spirv_shader *shader, unsigned stride,
                    struct pipeline_state *state, struct agxc_error *error)
{
   static const VkFormat formats[][4] = {
      [AGXC_SCALAR_FLOAT] = {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT,
                             VK_FORMAT_R32G32B32_SFLOAT,
                             VK_FORMAT_R32G32B32A32_SFLOAT},
      [AGXC_SCALAR_SIGNED] = {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT,
                              VK_FORMAT_R32G32B32_SINT,
                              VK_FORMAT_R32G32B32A32_SINT},
      [AGXC_SCALAR_UNSIGNED] = {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT,
                                VK_FORMAT_R32G32B32_UINT,
                                VK_FORMAT_R32G32B32A32_UINT},
   };
   const struct agxc_spirv_interface inputs =
      agxc_reflect_interface(shader, SpvStorageClassInput);
   unsigned packed = 0;

   if (!check_locations(&inputs, MAX_VERTEX_ATTRIBUTES, "an input", error))
      return false;

   u_foreach_bit64(i, inputs.mask) {
      const struct agxc_spirv_location *input = &inputs.locations[i];
      VkFormat *format = &state->attributes[i].format;

      if (!*format)
         *format = formats[input->kind][input->components - 1];

      if (!check_kind(*format, &inputs, i, error))
         return false;
   }

   for (unsigned i = 0; i < MAX_VERTEX_ATTRIBUTES; ++i) {
      if (state->attributes[i].format && !state->attributes[i].stride)
         packed += align(format_bytes(state->attributes[i].format), 4);
   }

   for (unsigned i = 0; i < MAX_VERTEX_ATTRIBUTES; ++i) {
      if (!state->attributes[i].stride)
         state->attributes[i].stride = stride ? stride : packed;
   }

   return true;
}

static bool
describe_targets(const struct agxc_spirv_shader *shader, bool has_formats,
                 struct pipeline_state *state, struct agxc_error *error)
{
   static const VkFormat formats[] = {
      [AGXC_SCALAR_FLOAT] = VK_FORMAT_R8G8B8A8_UNORM,
      [AGXC_SCALAR_SIGNED] = VK_FORMAT_R8G8B8A8_SINT,
      [AGXC_SCALAR_UNSIGNED] = VK_FORMAT_R8G8B8A8_UINT,
   };
   const struct agxc_spirv_interface outputs =
      agxc_reflect_interface(shader, SpvStorageClassOutput);

   if (!check_locations(&outputs, MAX_COLOR_TARGETS, "an output", error))
      return false;

   u_foreach_bit64(i, outputs.mask) {
      if (!has_formats)
         state->color_formats[i] = formats[outputs.locations[i].kind];

      if (state->color_formats[i] &&
          !check_kind(state->color_formats[i], &outputs, i, error))
         return false;
   }

   return true;
}

/* A later stage decides what a draw may feed it, whatever the option says. */
static VkPrimitiveTopology
choose_topology(const struct pipeline_description *pipeline)
{
   static const struct {
      SpvExecutionMode mode;
      VkPrimitiveTopology topology;
   } inputs[] = {
      {SpvExecutionModeInputPoints, VK_PRIMITIVE_TOPOLOGY_POINT_LIST},
      {SpvExecutionModeInputLines, VK_PRIMITIVE_TOPOLOGY_LINE_LIST},
      {SpvExecutionModeInputLinesAdjacency,
       VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY},
      {SpvExecutionModeInputTrianglesAdjacency,
       VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST_WITH_ADJACENCY},
   };
   const struct agxc_spirv_shader *geometry =
      find_shader(pipeline, VK_SHADER_STAGE_GEOMETRY_BIT);
   VkPrimitiveTopology asked = pipeline->options->state.topology;

   if (find_shader(pipeline, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT))
      return VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;

   for (unsigned i = 0; geometry && i < ARRAY_SIZE(inputs); ++i) {
      if (agxc_spirv_has_mode(geometry, inputs[i].mode))
         return inputs[i].topology;
   }

   return geometry || asked == VK_PRIMITIVE_TOPOLOGY_MAX_ENUM
             ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
             : asked;
}

bool
describe_state(struct pipeline_description *pipeline, struct agxc_error *error)
{
   const struct driver_options *options = pipeline->options;
   const struct agxc_spirv_shader *vertex =
      find_shader(pipeline, VK_SHADER_STAGE_VERTEX_BIT);
   const struct agxc_spirv_shader *fragment =
      find_shader(pipeline, VK_SHADER_STAGE_FRAGMENT_BIT);
   VkShaderStageFlags stages = request_stage_mask(&pipeline->request);
   struct pipeline_state *state = &pipeline->request.state;

   *state = options->state;
   state->samples = MAX2(state->samples, 1);
   state->topology = choose_topology(pipeline);
   state->blend.blendEnable &= fragment != NULL;

   if (options->has_state && !makes_pipeline(stages)) {
      fprintf(stderr,
              "%s: warning: the options for state need a pipeline: give the "
              "vertex shader, and both tessellation stages or neither\n",
              cli_printable(pipeline->mem_ctx,
                            agxc_input_place(pipeline->mem_ctx,
                                             pipeline->stages->inputs[0])));
   }

   if (state->topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST &&
       !(stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT)) {
      agxc_fail(error, "patches need the tessellation stages");
      return fail_in_stages(pipeline, 0, error);
   }

   if (vertex && !describe_attributes(vertex, options->stride, state, error))
      return fail_in_stages(pipeline, VK_SHADER_STAGE_VERTEX_BIT, error);

   return !fragment ||
          describe_targets(fragment, options->text.color_formats, state,
                           error) ||
          fail_in_stages(pipeline, VK_SHADER_STAGE_FRAGMENT_BIT, error);
}
