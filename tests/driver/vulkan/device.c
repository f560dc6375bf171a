/* SPDX-License-Identifier: MIT */

#include "device.h"

#define MAX_EXTENSIONS 512

static void
create_instance(struct device *device)
{
   const VkInstanceCreateInfo info = {
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo =
         &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                              .apiVersion = VK_API_VERSION_1_3},
   };
   uint32_t count = 1;

   CHECK(vkCreateInstance(&info, NULL, &device->instance));
   CHECK(
      vkEnumeratePhysicalDevices(device->instance, &count, &device->physical));
   CHECK(count ? VK_SUCCESS : VK_ERROR_INITIALIZATION_FAILED);
}

static void
create_device(struct device *device, bool robust)
{
   VkPhysicalDeviceRobustness2FeaturesEXT bounds = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
   VkPhysicalDeviceVulkan13Features v13 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &bounds};
   VkPhysicalDeviceVulkan12Features v12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
   VkPhysicalDeviceVulkan11Features v11 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
   VkPhysicalDeviceFeatures2 features = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};

   vkGetPhysicalDeviceFeatures2(device->physical, &features);
   features.features.robustBufferAccess &= robust;
   v13.robustImageAccess &= robust;
   bounds.robustBufferAccess2 &= robust;
   bounds.robustImageAccess2 &= robust;

   VkExtensionProperties extensions[MAX_EXTENSIONS];
   const char *names[MAX_EXTENSIONS];
   uint32_t count = MAX_EXTENSIONS;

   CHECK(vkEnumerateDeviceExtensionProperties(device->physical, NULL, &count,
                                              extensions));
   for (uint32_t i = 0; i < count; ++i)
      names[i] = extensions[i].extensionName;

   const VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      &features,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos =
         &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                    .queueCount = 1,
                                    .pQueuePriorities = &(float){1}},
      .enabledExtensionCount = count,
      .ppEnabledExtensionNames = names,
   };

   CHECK(vkCreateDevice(device->physical, &info, NULL, &device->handle));
}

static void
create_commands(struct device *device)
{
   const VkCommandPoolCreateInfo pool = {
      VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
   CHECK(vkCreateCommandPool(device->handle, &pool, NULL, &device->pool));

   const VkCommandBufferAllocateInfo info = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = device->pool,
      .commandBufferCount = 1,
   };
   CHECK(vkAllocateCommandBuffers(device->handle, &info, &device->commands));
}

static void
create_descriptors(struct device *device)
{
   const VkDescriptorPoolSize sizes[] = {
      {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1},
      {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 16},
      {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 8},
      {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, 1},
      {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, 1},
   };
   VkDescriptorSetLayoutBinding bindings[COUNT(sizes)];
   VkDescriptorSetLayout set_layout;
   VkDescriptorPool pool;

   for (uint32_t i = 0; i < COUNT(sizes); ++i) {
      bindings[i] = (VkDescriptorSetLayoutBinding){
         i, sizes[i].type, sizes[i].descriptorCount, VK_SHADER_STAGE_ALL};
   }

   const VkDescriptorSetLayoutCreateInfo set_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = COUNT(bindings), .pBindings = bindings};
   CHECK(vkCreateDescriptorSetLayout(device->handle, &set_info, NULL,
                                     &set_layout));

   const VkPipelineLayoutCreateInfo layout = {
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
      .pSetLayouts = &set_layout, .pushConstantRangeCount = 1,
      .pPushConstantRanges =
         &(VkPushConstantRange){VK_SHADER_STAGE_ALL, 0, 64}};
   CHECK(
      vkCreatePipelineLayout(device->handle, &layout, NULL, &device->layout));

   const VkDescriptorPoolCreateInfo pool_info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
      .poolSizeCount = COUNT(sizes), .pPoolSizes = sizes};
   CHECK(vkCreateDescriptorPool(device->handle, &pool_info, NULL, &pool));

   const VkDescriptorSetAllocateInfo set = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
      .descriptorSetCount = 1, .pSetLayouts = &set_layout};
   CHECK(vkAllocateDescriptorSets(device->handle, &set, &device->set));
}

static VkDeviceMemory
allocate(const struct device *device, const VkMemoryRequirements *needs)
{
   const VkMemoryAllocateInfo info = {
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .allocationSize = needs->size,
      .memoryTypeIndex = __builtin_ctz(needs->memoryTypeBits),
   };
   VkDeviceMemory memory;

   CHECK(vkAllocateMemory(device->handle, &info, NULL, &memory));
   return memory;
}

static void
create_buffer(struct device *device)
{
   const VkBufferCreateInfo info = {
      VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .size = 1 << 20,
      .usage =
         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
         VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
         VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT,
   };
   VkMemoryRequirements needs;

   CHECK(vkCreateBuffer(device->handle, &info, NULL, &device->buffer));
   vkGetBufferMemoryRequirements(device->handle, device->buffer, &needs);
   CHECK(vkBindBufferMemory(device->handle, device->buffer,
                            allocate(device, &needs), 0));
}

struct device
open_device(bool robust)
{
   struct device device;

   create_instance(&device);
   create_device(&device, robust);
   create_commands(&device);
   create_descriptors(&device);
   create_buffer(&device);
   return device;
}

struct image
create_image(const struct device *device, VkFormat format,
             VkSampleCountFlagBits samples)
{
   bool depth = format == VK_FORMAT_D32_SFLOAT_S8_UINT;
   const VkImageCreateInfo info = {
      VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
      .imageType = VK_IMAGE_TYPE_2D,
      .format = format,
      .extent = {IMAGE_SIZE, IMAGE_SIZE, 1},
      .mipLevels = 1,
      .arrayLayers = IMAGE_LAYERS,
      .samples = samples,
      .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
               VK_IMAGE_USAGE_TRANSFER_DST_BIT |
               (depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                      : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
   };
   VkMemoryRequirements needs;
   struct image image;

   CHECK(vkCreateImage(device->handle, &info, NULL, &image.handle));
   vkGetImageMemoryRequirements(device->handle, image.handle, &needs);
   image.memory = allocate(device, &needs);
   CHECK(vkBindImageMemory(device->handle, image.handle, image.memory, 0));

   VkImageAspectFlags aspects =
      depth ? VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT
            : VK_IMAGE_ASPECT_COLOR_BIT;
   const VkImageViewCreateInfo view = {
      VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
      .image = image.handle,
      .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
      .format = format,
      .subresourceRange = {aspects, 0, 1, 0, IMAGE_LAYERS},
   };

   CHECK(vkCreateImageView(device->handle, &view, NULL, &image.view));
   return image;
}

void
destroy_image(const struct device *device, const struct image *image)
{
   vkDestroyImageView(device->handle, image->view, NULL);
   vkDestroyImage(device->handle, image->handle, NULL);
   vkFreeMemory(device->handle, image->memory, NULL);
}

void
begin_commands(const struct device *device)
{
   const VkCommandBufferBeginInfo info = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};

   CHECK(vkResetCommandPool(device->handle, device->pool, 0));
   CHECK(vkBeginCommandBuffer(device->commands, &info));
}

void
submit_commands(const struct device *device)
{
   const VkSubmitInfo info = {
      VK_STRUCTURE_TYPE_SUBMIT_INFO,
      .commandBufferCount = 1,
      .pCommandBuffers = &device->commands,
   };
   VkQueue queue;

   CHECK(vkEndCommandBuffer(device->commands));
   vkGetDeviceQueue(device->handle, 0, 0, &queue);
   CHECK(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
   CHECK(vkQueueWaitIdle(queue));
}
