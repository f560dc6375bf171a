/* SPDX-License-Identifier: MIT */

/* Just enough of plain Vulkan to run compute work on the first device. */

#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

struct VulkanError : std::runtime_error {
   VulkanError(VkResult result, const std::string &call)
       : std::runtime_error(call + " gave " + std::to_string(result)),
         result(result)
   {
   }

   VkResult result;
};

#define VK(call)                                                               \
   do {                                                                        \
      if (VkResult result_ = (call); result_ != VK_SUCCESS)                    \
         throw VulkanError(result_, #call);                                    \
   } while (0)

using Words = std::vector<uint32_t>;
using Textures = std::vector<VkDescriptorImageInfo>;

struct Buffer {
   VkBuffer handle;
   uint32_t *words;
   size_t count;

   Words read() const
   {
      return {words, words + count};
   }
};

struct Kernel {
   VkPipeline pipeline;
   VkPipelineLayout layout;
   VkDescriptorSet set;
};

/* Owns all that it creates. */
class Gpu {
 public:
   Gpu();
   ~Gpu();
   Gpu(const Gpu &) = delete;
   Gpu &operator=(const Gpu &) = delete;

   Buffer buffer(const Words &contents);
   uint64_t address(const Buffer &buffer) const;

   /* Memory that the host can map */
   VkDeviceMemory allocate(const VkMemoryRequirements &needs);

   /* shaders/NAME.comp, or the SPIR-V at an absolute path */
   VkShaderModule load(const std::string &name);

   /* That shader, with these buffers as its bindings. One more binding is an
    * array of any textures.
    */
   Kernel kernel(const std::string &name, const std::vector<Buffer> &buffers,
                 const Textures &textures = {});

   /* One of the driver's figures for a kernel, or -1 if it has no such one */
   int64_t statistic(const Kernel &kernel, const std::string &name) const;

   VkCommandBuffer
   record(const std::function<void(VkCommandBuffer)> &commands,
          VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);

   /* Submits, and waits. */
   void run(VkCommandBuffer commands);
   void run(const std::function<void(VkCommandBuffer)> &commands);

   void on_exit(std::function<void()> cleanup);

   VkPhysicalDeviceProperties properties = {};
   VkDevice device = VK_NULL_HANDLE;
   VkQueue queue = VK_NULL_HANDLE;

 private:
   void create_device();
   VkDescriptorSet describe(VkDescriptorSetLayout layout,
                            const std::vector<Buffer> &buffers,
                            const Textures &textures);

   VkInstance instance = VK_NULL_HANDLE;
   VkPhysicalDevice physical = VK_NULL_HANDLE;
   VkCommandPool pool = VK_NULL_HANDLE;
   bool has_statistics = false;
   std::vector<std::function<void()>> cleanups;
};

void bind(VkCommandBuffer cmd, const Kernel &kernel, const Words &push = {});

/* Makes all that came before visible to all that follows, and to the host. */
void barrier(VkCommandBuffer cmd);

/* The same words for the same seed */
Words random_words(size_t count, uint32_t seed);
