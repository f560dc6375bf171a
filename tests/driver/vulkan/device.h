/* SPDX-License-Identifier: MIT */

/* The little of Vulkan that makes a driver compile. It is for the no-op device,
 * which runs nothing, so descriptors and memory are left unwritten.
 */

#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define IMAGE_SIZE   64
#define IMAGE_LAYERS 2

#define CHECK(call)                                                            \
   do {                                                                        \
      VkResult result = (call);                                                \
      if (result != VK_SUCCESS) {                                              \
         fprintf(stderr, "%s: error %d\n", #call, result);                     \
         exit(1);                                                              \
      }                                                                        \
   } while (0)

struct device {
   VkInstance instance;
   VkPhysicalDevice physical;
   VkDevice handle;
   VkCommandPool pool;
   VkCommandBuffer commands;

   /* The one layout of shaders/resources.glsl, and a set of it */
   VkPipelineLayout layout;
   VkDescriptorSet set;

   /* Serves for vertices, indices, indirect arguments and copies */
   VkBuffer buffer;
};

struct image {
   VkImage handle;
   VkImageView view;
   VkDeviceMemory memory;
};

/* Enables all that the driver offers, but bounds checks only if `robust`. */
struct device open_device(bool robust);

struct image create_image(const struct device *device, VkFormat format,
                          VkSampleCountFlagBits samples);
void destroy_image(const struct device *device, const struct image *image);

void begin_commands(const struct device *device);
void submit_commands(const struct device *device);
