/* SPDX-License-Identifier: MIT */

/* A driver trusts its caller to stay within what the device offers. These ask
 * the device first, and name what it lacks.
 */

#pragma once

#include "tools/vulkan/device.h"

/* The SPIR-V capabilities and extensions that a stage declares */
bool check_requirements(const struct honeykrisp *hk,
                        const struct request_stage *stage,
                        struct agxc_error *error);

/* The layout, the formats and the other state */
bool check_state(const struct honeykrisp *hk,
                 const struct pipeline_request *request,
                 struct agxc_error *error);

bool format_can_blend(const struct honeykrisp *hk, VkFormat format);
