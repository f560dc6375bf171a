/* SPDX-License-Identifier: MIT */

#include "lavapipe.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define VK_NO_PROTOTYPES
#include "vulkan/vulkan_core.h"

#include "support/fail.h"

struct context {
   PFN_vkGetInstanceProcAddr find;
   VkInstance instance;
   VkPhysicalDevice gpu;
   VkDevice device;
   struct agxc_error *error;
};

/* Loading at run time keeps Vulkan out of the build's requirements. */
#define VK(c, name) ((PFN_vk##name)(c)->find((c)->instance, "vk" #name))

#define TRY(c, name, ...)                                                      \
   (VK(c, name)(__VA_ARGS__) >= VK_SUCCESS ||                                  \
    agxc_fail((c)->error, "vk" #name " failed"))

#define INFO(type, TYPE, ...)                                                  \
   (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##TYPE, __VA_ARGS__})

static bool
find_lavapipe(struct context *c)
{
   /* The subgroups have 8 lanes, whatever the processor. */
   setenv("LP_NATIVE_VECTOR_WIDTH", "256", true);
   setenv("LP_NUM_THREADS", "0", true);
   setenv("MESA_SHADER_CACHE_DISABLE", "true", true);
   setenv("VK_LOADER_DRIVERS_SELECT", "*lvp*", true);

   void *library = dlopen("libvulkan.so.1", RTLD_NOW);
   if (!library)
      return agxc_fail(c->error, "%s", dlerror());

   c->find = (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr");

   VkPhysicalDevice gpus[16];
   uint32_t count = ARRAY_SIZE(gpus);

   if (!TRY(c, CreateInstance,
            INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
                 .pApplicationInfo = INFO(ApplicationInfo, APPLICATION_INFO,
                                          .apiVersion = VK_API_VERSION_1_2)),
            NULL, &c->instance) ||
       !TRY(c, EnumeratePhysicalDevices, c->instance, &count, gpus))
      return false;

   for (unsigned i = 0; i < count; ++i) {
      VkPhysicalDeviceProperties properties;

      c->gpu = gpus[i];
      VK(c, GetPhysicalDeviceProperties)(c->gpu, &properties);
      if (strstr(properties.deviceName, "llvmpipe"))
         return true;
   }

   return agxc_fail(c->error, "lavapipe is not installed");
}

/* It gets every feature that it has. */
static bool
create_device(struct context *c)
{
   VkPhysicalDeviceFeatures2 *features =
      INFO(PhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2,
           .pNext = INFO(PhysicalDeviceVulkan11Features,
                         PHYSICAL_DEVICE_VULKAN_1_1_FEATURES,
                         .pNext = INFO(PhysicalDeviceVulkan12Features,
                                       PHYSICAL_DEVICE_VULKAN_1_2_FEATURES)));

   VK(c, GetPhysicalDeviceFeatures2)(c->gpu, features);

   return TRY(c, CreateDevice, c->gpu,
              INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .pNext = features,
                   .queueCreateInfoCount = 1,
                   .pQueueCreateInfos =
                      INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO,
                           .queueCount = 1, .pQueuePriorities = &(float){1})),
              NULL, &c->device);
}

/* Lavapipe has one type of memory, which the host sees coherently. */
static bool
create_buffer(struct context *c, const struct agxc_binding *contents,
              VkDescriptorBufferInfo *info, void **mapped)
{
   VkDeviceMemory memory;

   *info = (VkDescriptorBufferInfo){.range = contents->size};

   return TRY(c, CreateBuffer, c->device,
              INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = contents->size,
                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
              NULL, &info->buffer) &&
          TRY(c, AllocateMemory, c->device,
              INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO,
                   .allocationSize = contents->size),
              NULL, &memory) &&
          TRY(c, BindBufferMemory, c->device, info->buffer, memory, 0) &&
          TRY(c, MapMemory, c->device, memory, 0, VK_WHOLE_SIZE, 0, mapped) &&
          memcpy(*mapped, contents->data, contents->size);
}

struct pipeline {
   VkPipeline pipeline;
   VkPipelineLayout layout;
   VkDescriptorSet set;
};

static bool
create_pipeline(struct context *c, struct agxc_bytes spirv, struct pipeline *p)
{
   const VkDescriptorType storage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
   const VkDescriptorSetLayoutBinding bindings[] = {
      {0, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT},
      {1, storage, 1, VK_SHADER_STAGE_COMPUTE_BIT},
   };
   VkDescriptorSetLayout set_layout;
   VkDescriptorPool pool;
   VkShaderModule module;

   return TRY(c, CreateDescriptorSetLayout, c->device,
              INFO(DescriptorSetLayoutCreateInfo,
                   DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2,
                   .pBindings = bindings),
              NULL, &set_layout) &&
          TRY(c, CreateDescriptorPool, c->device,
              INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
                   .maxSets = 1, .poolSizeCount = 1,
                   .pPoolSizes = &(VkDescriptorPoolSize){storage, 2}),
              NULL, &pool) &&
          TRY(c, AllocateDescriptorSets, c->device,
              INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                   .descriptorPool = pool, .descriptorSetCount = 1,
                   .pSetLayouts = &set_layout),
              &p->set) &&
          TRY(c, CreatePipelineLayout, c->device,
              INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
                   .setLayoutCount = 1, .pSetLayouts = &set_layout),
              NULL, &p->layout) &&
          TRY(c, CreateShaderModule, c->device,
              INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                   .codeSize = spirv.size,
                   .pCode = (const uint32_t *)spirv.data),
              NULL, &module) &&
          TRY(c, CreateComputePipelines, c->device, VK_NULL_HANDLE, 1,
              INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
                   .stage = *INFO(PipelineShaderStageCreateInfo,
                                  PIPELINE_SHADER_STAGE_CREATE_INFO,
                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                  .module = module, .pName = "main"),
                   .layout = p->layout),
              NULL, &p->pipeline);
}

static bool
dispatch(struct context *c, const struct pipeline *p)
{
   const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
   VkCommandPool pool;
   VkCommandBuffer commands;
   VkQueue queue;

   if (!TRY(c, CreateCommandPool, c->device,
            INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO), NULL,
            &pool) ||
       !TRY(c, AllocateCommandBuffers, c->device,
            INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                 .commandPool = pool, .commandBufferCount = 1),
            &commands) ||
       !TRY(c, BeginCommandBuffer, commands,
            INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)))
      return false;

   VK(c, CmdBindPipeline)(commands, compute, p->pipeline);
   VK(c, CmdBindDescriptorSets)
   (commands, compute, p->layout, 0, 1, &p->set, 0, NULL);
   VK(c, CmdDispatch)(commands, 1, 1, 1);
   VK(c, GetDeviceQueue)(c->device, 0, 0, &queue);

   return TRY(c, EndCommandBuffer, commands) &&
          TRY(c, QueueSubmit, queue, 1,
              INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1,
                   .pCommandBuffers = &commands),
              VK_NULL_HANDLE) &&
          TRY(c, QueueWaitIdle, queue);
}

bool
run_on_lavapipe(struct agxc_bytes spirv, const struct agxc_binding buffers[2],
                struct agxc_error *error)
{
   struct context context = {.error = error}, *c = &context;
   VkDescriptorBufferInfo infos[2];
   struct pipeline pipeline;
   void *mapped[2];

   if (!find_lavapipe(c) || !create_device(c) ||
       !create_buffer(c, &buffers[0], &infos[0], &mapped[0]) ||
       !create_buffer(c, &buffers[1], &infos[1], &mapped[1]) ||
       !create_pipeline(c, spirv, &pipeline))
      return false;

   for (unsigned i = 0; i < 2; ++i) {
      VK(c, UpdateDescriptorSets)
      (c->device, 1,
       INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = pipeline.set,
            .dstBinding = i, .descriptorCount = 1,
            .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = &infos[i]),
       0, NULL);
   }

   if (!dispatch(c, &pipeline))
      return false;

   for (unsigned i = 0; i < 2; ++i)
      memcpy(buffers[i].data, mapped[i], buffers[i].size);

   return true;
}
