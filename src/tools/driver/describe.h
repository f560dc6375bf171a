/* SPDX-License-Identifier: MIT */

/* Works out the pipeline that a program would make for some shaders: what the
 * options say, and for the rest, the plainest that fits the modules.
 */

#pragma once

#include "frontend/input.h"
#include "spirv/types.h"
#include "tools/driver/options.h"

/* Entry points of SPIR-V, in the order that their stages run */
struct stage_list {
   const struct agxc_input *inputs[MAX_PIPELINE_STAGES];
   unsigned count;
};

struct pipeline_description {
   void *mem_ctx;
   const struct stage_list *stages;
   const struct driver_options *options;
   struct agxc_spirv_shader shaders[MAX_PIPELINE_STAGES];
   struct pipeline_request request;
};

/* 0 for a stage that Honeykrisp lacks. The bits rise in the order of the
 * stages.
 */
VkShaderStageFlagBits vulkan_stage(const struct agxc_input *input);

/* Fills in all but the first three fields. Warnings go to standard error. */
bool describe_pipeline(struct pipeline_description *pipeline,
                       struct agxc_strings specializations,
                       struct agxc_error *error);

/* Its steps, once it has set `shaders` */
bool describe_layout(struct pipeline_description *pipeline,
                     struct agxc_error *error);
bool describe_state(struct pipeline_description *pipeline,
                    struct agxc_error *error);

/* Puts a place before the error: that of the stages in a mask, or for 0 of them
 * all. Returns false.
 */
bool fail_in_stages(const struct pipeline_description *pipeline,
                    VkShaderStageFlags mask, struct agxc_error *error);
