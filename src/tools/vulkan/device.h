/* SPDX-License-Identifier: MIT */

/* Honeykrisp on the no-op device. The driver is opened without Vulkan's loader,
 * so no other driver or layer of the system has a say. Nothing is destroyed,
 * since the program ends after one pipeline.
 */

#pragma once

#include "tools/vulkan/request.h"
#include "util/macros.h"

#define VULKAN_FUNCTIONS(X)                                                    \
   X(AllocateCommandBuffers)                                                   \
   X(AllocateMemory)                                                           \
   X(BeginCommandBuffer)                                                       \
   X(BindImageMemory)                                                          \
   X(CmdBeginRendering)                                                        \
   X(CmdBindPipeline)                                                          \
   X(CmdDraw)                                                                  \
   X(CmdSetVertexInputEXT)                                                     \
   X(CreateCommandPool)                                                        \
   X(CreateComputePipelines)                                                   \
   X(CreateDescriptorSetLayout)                                                \
   X(CreateDevice)                                                             \
   X(CreateGraphicsPipelines)                                                  \
   X(CreateImage)                                                              \
   X(CreateImageView)                                                          \
   X(CreatePipelineLayout)                                                     \
   X(CreateShadersEXT)                                                         \
   X(EnumerateDeviceExtensionProperties)                                       \
   X(EnumeratePhysicalDevices)                                                 \
   X(GetImageMemoryRequirements)                                               \
   X(GetPhysicalDeviceFeatures2)                                               \
   X(GetPhysicalDeviceFormatProperties)                                        \
   X(GetPhysicalDeviceProperties2)

struct honeykrisp {
#define DECLARE(name) PFN_vk##name name;
   VULKAN_FUNCTIONS(DECLARE)
#undef DECLARE

   void *mem_ctx;
   VkPhysicalDevice physical;
   VkPhysicalDeviceLimits limits;
   VkDevice device;

   /* The first error that the driver logged, or "" */
   struct agxc_error logged;
};

/* Fills in all but `device`. */
bool open_honeykrisp(struct honeykrisp *hk, const char *library,
                     struct agxc_error *error);

bool create_device(struct honeykrisp *hk, const struct pipeline_state *state,
                   struct agxc_error *error);

/* Whether a call succeeded. `what` completes "the driver cannot ...". */
bool driver_did(const struct honeykrisp *hk, VkResult result, const char *what,
                struct agxc_error *error);

/* Makes the no-op device report soft faults, as a real machine does. It must
 * come before open_honeykrisp.
 */
void offer_soft_faults(void);
