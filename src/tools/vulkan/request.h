/* SPDX-License-Identifier: MIT */

/* What agx_compile asks of agx_pipeline, the program that it starts on Mesa's
 * no-op device. The two are built together, so the structures go through a file
 * as they are.
 */

#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "agxc/error.h"
#include "support/file.h"
#include "util/blob.h"

#define MAX_PIPELINE_STAGES   5
#define MAX_COLOR_TARGETS     8
#define MAX_VERTEX_ATTRIBUTES 32

/* Where the reply goes, since the driver may print on standard output */
#define REPLY_FD 3

struct request_stage {
   /* 0 for a stage that Honeykrisp lacks, of which only the capabilities are
    * checked
    */
   VkShaderStageFlagBits stage;

   struct agxc_bytes code, entry_name;

   /* Of VkSpecializationMapEntry, and the bytes that those point into */
   struct agxc_bytes constants, constant_data;
};

struct request_binding {
   uint32_t set, binding, count;
   VkDescriptorType type;
};

struct request_attribute {
   /* VK_FORMAT_UNDEFINED if the location has none */
   VkFormat format;
   uint32_t stride;
   VkVertexInputRate rate;
};

/* The state that Honeykrisp compiles into shaders */
struct pipeline_state {
   /* 1 is robustBufferAccess, and 2 robustBufferAccess2. */
   unsigned robustness;
   bool custom_border_colors, soft_faults;

   struct request_attribute attributes[MAX_VERTEX_ATTRIBUTES];
   bool dynamic_vertex_input;
   VkPrimitiveTopology topology;
   unsigned view_mask;

   VkFormat color_formats[MAX_COLOR_TARGETS];
   VkPipelineColorBlendAttachmentState blend;
   unsigned samples;
   bool sample_shading, alpha_to_coverage;
};

struct pipeline_request {
   /* In the order that they run */
   struct request_stage stages[MAX_PIPELINE_STAGES];
   unsigned stage_count;

   /* Of struct request_binding, by set */
   struct agxc_bytes bindings;
   uint64_t push_constant_bytes;

   struct pipeline_state state;

   /* Whether to record a draw, which compiles the prologs and the epilog */
   bool draws;

   /* Of processor time */
   unsigned seconds;
};

struct pipeline_reply {
   bool succeeded;

   /* The stage that the error is about, or 0 if it is about them all */
   VkShaderStageFlags stage;
   struct agxc_error error;
};

VkShaderStageFlags request_stage_mask(const struct pipeline_request *request);

/* Whether Vulkan has a pipeline for these stages. The others need shader
 * objects, which Honeykrisp compiles without regard to any state.
 */
bool makes_pipeline(VkShaderStageFlags stages);

void write_request(struct blob *blob, const struct pipeline_request *request);

/* The result points into `bytes`. False if they are from another build. */
bool read_request(struct agxc_bytes bytes, struct pipeline_request *request);
