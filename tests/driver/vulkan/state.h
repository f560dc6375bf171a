/* SPDX-License-Identifier: MIT */

/* The fixed-function state that this GPU does in shaders: vertex fetch,
 * blending, multisampling, and loading and storing the tile buffer.
 */

#pragma once

#include "device.h"

#define MAX_TARGETS 8
#define ATTRIBUTES  4

struct state {
   uint32_t targets, view_mask;
   VkFormat formats[MAX_TARGETS];
   VkPipelineColorBlendAttachmentState blend[MAX_TARGETS];
   VkPipelineMultisampleStateCreateInfo multisample;
   VkVertexInputAttributeDescription attributes[ATTRIBUTES];
   VkPrimitiveTopology topology;
   VkAttachmentLoadOp load;
   bool depth, logic;
   VkLogicOp logic_op;
};

extern const VkFormat colour_formats[];
extern const unsigned colour_format_count;

/* The same seed always gives the same state. */
struct state choose_state(uint32_t seed);
