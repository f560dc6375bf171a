/* SPDX-License-Identifier: MIT */

/* Reflection of the descriptors and push constants that a Vulkan module
 * declares.
 */

#pragma once

#include "spirv/types.h"

/* These have the numbers of VkDescriptorType. */
enum agxc_resource_kind {
   AGXC_RESOURCE_SAMPLER,
   AGXC_RESOURCE_COMBINED_IMAGE_SAMPLER,
   AGXC_RESOURCE_SAMPLED_IMAGE,
   AGXC_RESOURCE_STORAGE_IMAGE,
   AGXC_RESOURCE_UNIFORM_TEXEL_BUFFER,
   AGXC_RESOURCE_STORAGE_TEXEL_BUFFER,
   AGXC_RESOURCE_UNIFORM_BUFFER,
   AGXC_RESOURCE_STORAGE_BUFFER,
   AGXC_RESOURCE_INPUT_ATTACHMENT = 10,
};

/* Counts that are not in the module, and that we cannot work out */
#define AGXC_RESOURCE_RUNTIME_COUNT UINT32_MAX
#define AGXC_RESOURCE_UNKNOWN_COUNT 0

struct agxc_spirv_resource {
   uint32_t variable, set, binding;
   enum agxc_resource_kind kind;

   /* The elements of an array of descriptors, or 1 */
   uint32_t count;

   /* Its OpTypeImage, or 0 */
   uint32_t image_type;

   /* The entry point or a function that it calls names the variable. */
   bool is_used;
};

struct agxc_spirv_resources {
   /* Of struct agxc_spirv_resource. Several variables may share a binding. */
   struct util_dynarray list;

   /* Of the block that the entry point uses */
   uint64_t push_constant_bytes;
};

struct agxc_spirv_resources
agxc_reflect_resources(void *mem_ctx, const struct agxc_spirv_shader *shader);

/* Sets `kind` and `image_type`, if the type is an image or a sampler. */
bool agxc_classify_opaque_type(const struct agxc_spirv_module *module,
                               uint32_t type,
                               struct agxc_spirv_resource *resource);
