/* SPDX-License-Identifier: MIT */

#include "tools/vulkan/support.h"

#include <inttypes.h>

#include "compiler/spirv/spirv_info.h"
#include "spirv/definitions.h"
#include "support/fail.h"
#include "tools/vulkan/registry.h"
#include "util/u_math.h"

static bool
has_extension(const struct honeykrisp *hk, const char *name)
{
   uint32_t count = 0;

   hk->EnumerateDeviceExtensionProperties(hk->physical, NULL, &count, NULL);

   VkExtensionProperties *all =
      ralloc_array(hk->mem_ctx, VkExtensionProperties, count);

   hk->EnumerateDeviceExtensionProperties(hk->physical, NULL, &count, all);

   while (count && strcmp(all[count - 1].extensionName, name))
      --count;

   ralloc_free(all);
   return count;
}

static bool
has_bit(const struct honeykrisp *hk, const struct spirv_enable *enable)
{
   VkBaseOutStructure *structure = rzalloc_size(hk->mem_ctx, enable->size);
   VkPhysicalDeviceFeatures2 features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, structure};
   VkPhysicalDeviceProperties2 properties = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, structure};
   uint32_t word;

   structure->sType = enable->structure;

   if (enable->kind == ENABLE_PROPERTY)
      hk->GetPhysicalDeviceProperties2(hk->physical, &properties);
   else if (enable->structure == features.sType)
      hk->GetPhysicalDeviceFeatures2(hk->physical, (void *)structure);
   else
      hk->GetPhysicalDeviceFeatures2(hk->physical, &features);

   memcpy(&word, (char *)structure + enable->offset, sizeof(word));
   ralloc_free(structure);
   return word & enable->bit;
}

static bool
is_enabled(const struct honeykrisp *hk, const struct spirv_enable *enable)
{
   return enable->kind == ENABLE_CORE ||
          (enable->kind == ENABLE_EXTENSION
              ? has_extension(hk, enable->vulkan_name)
              : has_bit(hk, enable));
}

/* Takes a capability, or NO_CAPABILITY and the name of an extension. */
static bool
check_requirement(const struct honeykrisp *hk, uint32_t capability,
                  const char *name, struct agxc_error *error)
{
   const char *what = capability == NO_CAPABILITY ? "extension" : "capability";
   const struct spirv_enable *lacking = NULL;

   for (const struct spirv_enable *e = spirv_enables; e->name; ++e) {
      if (e->capability != capability ||
          (capability == NO_CAPABILITY && strcmp(e->name, name)))
         continue;

      if (is_enabled(hk, e))
         return true;

      lacking = lacking ? lacking : e;
   }

   if (!lacking)
      return agxc_fail(error, "Vulkan does not have the %s %s", what, name);

   return agxc_fail(error, "Honeykrisp lacks %s, which the %s %s needs",
                    lacking->vulkan_name, what, lacking->name);
}

/* agx_compile has checked the module's framing. */
bool
check_requirements(const struct honeykrisp *hk,
                   const struct request_stage *stage, struct agxc_error *error)
{
   const uint32_t *words = (const uint32_t *)stage->code.data;

   agxc_foreach_spirv_instr(instr, words + AGXC_SPIRV_HEADER_WORDS,
                            words + stage->code.size / 4)
   {
      SpvOp opcode = agxc_spirv_opcode(instr);

      if (opcode == SpvOpCapability && agxc_spirv_length(instr) > 1 &&
          !check_requirement(hk, instr[1], spirv_capability_to_string(instr[1]),
                             error))
         return false;

      if (opcode == SpvOpExtension && agxc_spirv_string(instr, 1) &&
          !check_requirement(hk, NO_CAPABILITY, agxc_spirv_string(instr, 1),
                             error))
         return false;
   }

   return stage->stage ||
          agxc_fail(error, "Honeykrisp lacks the shader's stage");
}

static VkFormatProperties
format_properties(const struct honeykrisp *hk, VkFormat format)
{
   VkFormatProperties properties;

   hk->GetPhysicalDeviceFormatProperties(hk->physical, format, &properties);
   return properties;
}

bool
format_can_blend(const struct honeykrisp *hk, VkFormat format)
{
   return format && (format_properties(hk, format).optimalTilingFeatures &
                     VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT);
}

static bool
check_limit(uint64_t needed, uint32_t limit, const char *name,
            struct agxc_error *error)
{
   return needed <= limit ||
          agxc_fail(error, "Honeykrisp's %s is %u, and this needs %" PRIu64,
                    name, limit, needed);
}

#define CHECK_LIMIT(needed, name)                                              \
   check_limit(needed, hk->limits.name, #name, error)

static bool
check_layout(const struct honeykrisp *hk,
             const struct pipeline_request *request, struct agxc_error *error)
{
   const struct request_binding *bindings =
      (const void *)request->bindings.data;
   uint64_t sets = 0, dynamic = 0;

   for (size_t i = 0; i < request->bindings.size / sizeof(*bindings); ++i) {
      sets = MAX2(sets, (uint64_t)bindings[i].set + 1);

      if (bindings[i].type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC ||
          bindings[i].type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC)
         dynamic += bindings[i].count;
   }

   return CHECK_LIMIT(sets, maxBoundDescriptorSets) &&
          CHECK_LIMIT(dynamic, maxDescriptorSetUniformBuffersDynamic) &&
          CHECK_LIMIT(request->push_constant_bytes, maxPushConstantsSize);
}

static bool
check_attributes(const struct honeykrisp *hk,
                 const struct pipeline_state *state, struct agxc_error *error)
{
   for (unsigned i = 0; i < MAX_VERTEX_ATTRIBUTES; ++i) {
      VkFormat format = state->attributes[i].format;

      if (!format)
         continue;

      if (!CHECK_LIMIT(i + 1, maxVertexInputAttributes) ||
          !CHECK_LIMIT(state->attributes[i].stride,
                       maxVertexInputBindingStride))
         return false;

      if (!(format_properties(hk, format).bufferFeatures &
            VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT)) {
         return agxc_fail(error, "Honeykrisp lacks the vertex format %s",
                          vulkan_name_of(vulkan_formats, format));
      }
   }

   return true;
}

static bool
check_targets(const struct honeykrisp *hk, const struct pipeline_state *state,
              struct agxc_error *error)
{
   bool blends = false;

   for (unsigned i = 0; i < MAX_COLOR_TARGETS; ++i) {
      VkFormat format = state->color_formats[i];

      if (format && !(format_properties(hk, format).optimalTilingFeatures &
                      VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT)) {
         return agxc_fail(error, "Honeykrisp cannot render to the format %s",
                          vulkan_name_of(vulkan_formats, format));
      }

      blends |= format_can_blend(hk, format);
   }

   if (state->blend.blendEnable && !blends)
      return agxc_fail(error, "no output has a format that can be blended");

   return (util_is_power_of_two_nonzero(state->samples) &&
           (hk->limits.framebufferColorSampleCounts & state->samples)) ||
          agxc_fail(error, "Honeykrisp lacks rendering with %u samples",
                    state->samples);
}

bool
check_state(const struct honeykrisp *hk, const struct pipeline_request *request,
            struct agxc_error *error)
{
   return check_layout(hk, request, error) &&
          check_attributes(hk, &request->state, error) &&
          check_targets(hk, &request->state, error);
}
