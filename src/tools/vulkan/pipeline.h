/* SPDX-License-Identifier: MIT */

#pragma once

#include "tools/vulkan/device.h"

/* In pixels. Nothing is drawn, so any size will do. */
#define TARGET_SIZE 32

/* Hands the shaders to the driver, as a program would. `graphics` gets the
 * pipeline if they make one that draws, and is otherwise left as it is.
 */
bool create_shaders(const struct honeykrisp *hk,
                    const struct pipeline_request *request,
                    VkPipeline *graphics, struct agxc_error *error);

/* Honeykrisp compiles the code around a vertex or fragment shader only when a
 * draw is recorded.
 */
bool record_draw(const struct honeykrisp *hk,
                 const struct pipeline_state *state, VkPipeline pipeline,
                 struct agxc_error *error);

/* Up to the last one that has a format */
unsigned count_targets(const struct pipeline_state *state);
