/* SPDX-License-Identifier: MIT */

/* Tables that registry.py makes from the Vulkan registry, vk.xml. Each ends
 * with a NULL name.
 */

#pragma once

#include "tools/vulkan/request.h"

/* An enumerator of Vulkan 1.0, in lower case and without its prefix */
struct vulkan_name {
   const char *name;
   uint32_t value;
};

extern const struct vulkan_name vulkan_formats[], vulkan_blend_factors[],
   vulkan_blend_ops[], vulkan_descriptor_types[], vulkan_topologies[];

static inline const char *
vulkan_name_of(const struct vulkan_name *names, uint32_t value)
{
   while (names->name && names->value != value)
      ++names;

   return names->name ? names->name : "unknown";
}

enum enable_kind {
   ENABLE_CORE,
   ENABLE_EXTENSION,
   ENABLE_FEATURE,
   ENABLE_PROPERTY,
};

/* One way for a device to support a SPIR-V capability or extension */
struct spirv_enable {
   /* Of the capability or the extension */
   const char *name;

   /* NO_CAPABILITY for an extension */
   uint32_t capability;

   enum enable_kind kind;

   /* What Vulkan calls the extension, feature or property */
   const char *vulkan_name;

   /* For a feature or a property: a word of a structure, and its bit */
   VkStructureType structure;
   uint32_t size, offset, bit;
};

#define NO_CAPABILITY UINT32_MAX

extern const struct spirv_enable spirv_enables[];
