/* SPDX-License-Identifier: MIT */

#include "gpu.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <random>

namespace {

const uint32_t PUSH_BYTES = 16;
const uint64_t SECONDS_ALLOWED = 600;

bool
has_extension(VkPhysicalDevice physical, const std::string &name)
{
   uint32_t count = 0;
   VK(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr));
   std::vector<VkExtensionProperties> all(count);
   VK(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count,
                                           all.data()));

   return std::any_of(all.begin(), all.end(), [&](const auto &extension) {
      return extension.extensionName == name;
   });
}

uint32_t
host_memory_type(VkPhysicalDevice physical, uint32_t allowed)
{
   const VkMemoryPropertyFlags needed = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                        VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
   VkPhysicalDeviceMemoryProperties memory;
   vkGetPhysicalDeviceMemoryProperties(physical, &memory);

   for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
      if ((allowed >> i & 1) &&
          (memory.memoryTypes[i].propertyFlags & needed) == needed)
         return i;
   }

   throw std::runtime_error("the device has no memory that the host can map");
}

} // namespace

Gpu::Gpu()
{
   VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
   application.apiVersion = VK_API_VERSION_1_2;

   VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
   info.pApplicationInfo = &application;
   VK(vkCreateInstance(&info, nullptr, &instance));

   uint32_t count = 1;
   if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count)
      throw std::runtime_error("Vulkan finds no device");

   vkGetPhysicalDeviceProperties(physical, &properties);
   create_device();
   vkGetDeviceQueue(device, 0, 0, &queue);

   VkCommandPoolCreateInfo pool_info = {
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
   VK(vkCreateCommandPool(device, &pool_info, nullptr, &pool));
}

void
Gpu::create_device()
{
   const char *extension = VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME;
   has_statistics = has_extension(physical, extension);

   VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
   statistics.pipelineExecutableInfo = VK_TRUE;

   VkPhysicalDeviceVulkan12Features features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
   features.pNext = has_statistics ? &statistics : nullptr;
   features.timelineSemaphore = VK_TRUE;
   features.bufferDeviceAddress = VK_TRUE;

   /* The tests of images need these, and the others do without. */
   VkPhysicalDeviceVulkan12Features newer = {features.sType};
   VkPhysicalDeviceFeatures2 has = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer};
   vkGetPhysicalDeviceFeatures2(physical, &has);

   VkPhysicalDeviceFeatures core = {};
   core.textureCompressionBC = has.features.textureCompressionBC;
   core.sampleRateShading = has.features.sampleRateShading;
   core.sparseBinding = has.features.sparseBinding;
   core.sparseResidencyImage2D = has.features.sparseResidencyImage2D;
   core.shaderResourceResidency = has.features.shaderResourceResidency;
   features.shaderSampledImageArrayNonUniformIndexing =
      newer.shaderSampledImageArrayNonUniformIndexing;

   const float priority = 1;
   VkDeviceQueueCreateInfo queue_info = {
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO};
   queue_info.queueCount = 1;
   queue_info.pQueuePriorities = &priority;

   VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features};
   info.queueCreateInfoCount = 1;
   info.pQueueCreateInfos = &queue_info;
   info.pEnabledFeatures = &core;
   info.enabledExtensionCount = has_statistics;
   info.ppEnabledExtensionNames = &extension;
   VK(vkCreateDevice(physical, &info, nullptr, &device));
}

Gpu::~Gpu()
{
   vkDeviceWaitIdle(device);
   vkDestroyCommandPool(device, pool, nullptr);
   std::for_each(cleanups.rbegin(), cleanups.rend(), [](auto &run) { run(); });
   vkDestroyDevice(device, nullptr);
   vkDestroyInstance(instance, nullptr);
}

void
Gpu::on_exit(std::function<void()> cleanup)
{
   cleanups.push_back(std::move(cleanup));
}

VkDeviceMemory
Gpu::allocate(const VkMemoryRequirements &needs)
{
   VkMemoryAllocateFlagsInfo flags = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO};
   flags.flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
   VkMemoryAllocateInfo allocation = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size,
      host_memory_type(physical, needs.memoryTypeBits)};

   VkDeviceMemory memory = VK_NULL_HANDLE;
   VK(vkAllocateMemory(device, &allocation, nullptr, &memory));
   on_exit([=] { vkFreeMemory(device, memory, nullptr); });
   return memory;
}

Buffer
Gpu::buffer(const Words &contents)
{
   VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO};
   info.size = contents.size() * sizeof(uint32_t);
   info.usage =
      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
      VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;

   VkBuffer handle = VK_NULL_HANDLE;
   VkMemoryRequirements needs;
   VK(vkCreateBuffer(device, &info, nullptr, &handle));
   vkGetBufferMemoryRequirements(device, handle, &needs);

   VkDeviceMemory memory = allocate(needs);
   on_exit([=] { vkDestroyBuffer(device, handle, nullptr); });

   void *map = nullptr;
   VK(vkBindBufferMemory(device, handle, memory, 0));
   VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &map));
   memcpy(map, contents.data(), info.size);
   return {handle, static_cast<uint32_t *>(map), contents.size()};
}

uint64_t
Gpu::address(const Buffer &buffer) const
{
   VkBufferDeviceAddressInfo info = {
      VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer.handle};
   return vkGetBufferDeviceAddress(device, &info);
}

VkShaderModule
Gpu::load(const std::string &name)
{
   std::string path = name[0] == '/' ? name : SHADERS "/" + name + ".spv";
   std::ifstream file(path, std::ios::binary);
   std::string bytes(std::istreambuf_iterator<char>(file), {});
   if (bytes.empty())
      throw std::runtime_error("cannot read " + path);

   Words code(bytes.size() / sizeof(uint32_t));
   VkShaderModuleCreateInfo info = {
      VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO};
   info.codeSize = code.size() * sizeof(uint32_t);
   info.pCode = code.data();
   memcpy(code.data(), bytes.data(), info.codeSize);

   VkShaderModule module = VK_NULL_HANDLE;
   VK(vkCreateShaderModule(device, &info, nullptr, &module));
   on_exit([=] { vkDestroyShaderModule(device, module, nullptr); });
   return module;
}

VkDescriptorSet
Gpu::describe(VkDescriptorSetLayout layout, const std::vector<Buffer> &buffers,
              const Textures &textures)
{
   const VkDescriptorPoolSize sizes[] = {
      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, uint32_t(buffers.size())},
      {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, uint32_t(textures.size())}};
   VkDescriptorPoolCreateInfo pool_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      nullptr,
      0,
      1,
      textures.empty() ? 1u : 2u,
      sizes};

   VkDescriptorPool sets = VK_NULL_HANDLE;
   VK(vkCreateDescriptorPool(device, &pool_info, nullptr, &sets));
   on_exit([=] { vkDestroyDescriptorPool(device, sets, nullptr); });

   VkDescriptorSet set = VK_NULL_HANDLE;
   VkDescriptorSetAllocateInfo info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, sets, 1,
      &layout};
   VK(vkAllocateDescriptorSets(device, &info, &set));

   for (uint32_t i = 0; i < buffers.size(); i++) {
      VkDescriptorBufferInfo range = {buffers[i].handle, 0, VK_WHOLE_SIZE};
      VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    nullptr,
                                    set,
                                    i,
                                    0,
                                    1,
                                    sizes[0].type};
      write.pBufferInfo = &range;
      vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
   }

   if (!textures.empty()) {
      VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    nullptr, set, uint32_t(buffers.size())};
      write.descriptorCount = sizes[1].descriptorCount;
      write.descriptorType = sizes[1].type;
      write.pImageInfo = textures.data();
      vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
   }

   return set;
}

Kernel
Gpu::kernel(const std::string &name, const std::vector<Buffer> &buffers,
            const Textures &textures)
{
   const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
   std::vector<VkDescriptorSetLayoutBinding> bindings(buffers.size());
   for (uint32_t i = 0; i < buffers.size(); i++)
      bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, stage};

   if (!textures.empty()) {
      bindings.push_back({uint32_t(buffers.size()),
                          VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                          uint32_t(textures.size()), stage});
   }

   VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
   VkDescriptorSetLayoutCreateInfo set_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
      uint32_t(bindings.size()), bindings.data()};
   VK(vkCreateDescriptorSetLayout(device, &set_info, nullptr, &set_layout));

   Kernel kernel = {};
   VkPushConstantRange push = {stage, 0, PUSH_BYTES};
   VkPipelineLayoutCreateInfo layout_info = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      nullptr,
      0,
      1,
      &set_layout,
      1,
      &push};
   VK(vkCreatePipelineLayout(device, &layout_info, nullptr, &kernel.layout));

   VkComputePipelineCreateInfo info = {
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO};
   info.flags =
      has_statistics ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR : 0;
   info.stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                 nullptr,
                 0,
                 stage,
                 load(name),
                 "main"};
   info.layout = kernel.layout;
   VK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr,
                               &kernel.pipeline));

   on_exit([=] {
      vkDestroyPipeline(device, kernel.pipeline, nullptr);
      vkDestroyPipelineLayout(device, kernel.layout, nullptr);
      vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
   });

   kernel.set = describe(set_layout, buffers, textures);
   return kernel;
}

int64_t
Gpu::statistic(const Kernel &kernel, const std::string &name) const
{
   if (!has_statistics)
      return -1;

   auto get = reinterpret_cast<PFN_vkGetPipelineExecutableStatisticsKHR>(
      vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR"));
   VkPipelineExecutableInfoKHR info = {
      VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, kernel.pipeline};

   uint32_t count = 0;
   VK(get(device, &info, &count, nullptr));
   std::vector<VkPipelineExecutableStatisticKHR> all(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
   VK(get(device, &info, &count, all.data()));

   for (const auto &statistic : all) {
      if (statistic.name == name)
         return statistic.value.i64;
   }

   return -1;
}

VkCommandBuffer
Gpu::record(const std::function<void(VkCommandBuffer)> &commands,
            VkCommandBufferLevel level)
{
   VkCommandBuffer cmd = VK_NULL_HANDLE;
   VkCommandBufferAllocateInfo info = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level, 1};
   VK(vkAllocateCommandBuffers(device, &info, &cmd));

   VkCommandBufferInheritanceInfo inheritance = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
   VkCommandBufferBeginInfo begin = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inheritance};

   VK(vkBeginCommandBuffer(cmd, &begin));
   commands(cmd);
   barrier(cmd);
   VK(vkEndCommandBuffer(cmd));
   return cmd;
}

void
Gpu::run(VkCommandBuffer commands)
{
   VkFence fence = VK_NULL_HANDLE;
   VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
   VK(vkCreateFence(device, &fence_info, nullptr, &fence));
   on_exit([=] { vkDestroyFence(device, fence, nullptr); });

   VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO};
   submit.commandBufferCount = 1;
   submit.pCommandBuffers = &commands;
   VK(vkQueueSubmit(queue, 1, &submit, fence));
   VK(vkWaitForFences(device, 1, &fence, VK_TRUE,
                      SECONDS_ALLOWED * 1000000000));
}

void
Gpu::run(const std::function<void(VkCommandBuffer)> &commands)
{
   run(record(commands));
}

void
bind(VkCommandBuffer cmd, const Kernel &kernel, const Words &push)
{
   Words padded = push;
   padded.resize(PUSH_BYTES / sizeof(uint32_t));

   vkCmdBindPipeline(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.pipeline);
   vkCmdBindDescriptorSets(cmd, VK_PIPELINE_BIND_POINT_COMPUTE, kernel.layout,
                           0, 1, &kernel.set, 0, nullptr);
   vkCmdPushConstants(cmd, kernel.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                      PUSH_BYTES, padded.data());
}

void
barrier(VkCommandBuffer cmd)
{
   const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
   VkMemoryBarrier memory = {
      VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
      VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};

   vkCmdPipelineBarrier(cmd, all, all | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                        &memory, 0, nullptr, 0, nullptr);
}

Words
random_words(size_t count, uint32_t seed)
{
   Words words(count);
   std::generate(words.begin(), words.end(), std::mt19937(seed));
   return words;
}
