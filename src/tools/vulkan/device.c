/* SPDX-License-Identifier: MIT */

#include "tools/vulkan/device.h"

#include <dlfcn.h>
#include <string.h>

#include "support/fail.h"
#include "util/ralloc.h"

/* The SPIR-V reader's message is a heading, the cause and then the place. */
static VkBool32
keep_first_error(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                 VkDebugUtilsMessageTypeFlagsEXT types,
                 const VkDebugUtilsMessengerCallbackDataEXT *data, void *user)
{
   static const char heading[] = "SPIR-V parsing FAILED:";
   struct agxc_error *logged = user;
   const char *cause = strstr(data->pMessage, heading);

   if (*logged->message)
      return VK_FALSE;

   if (cause) {
      cause += strlen(heading);
      cause += strspn(cause, "\n ");
      agxc_fail(logged, "%.*s: %.*s", (int)strcspn(data->pMessage, ":"),
                data->pMessage, (int)strcspn(cause, "\n"), cause);
   } else {
      agxc_fail(logged, "%s", data->pMessage);
   }

   return VK_FALSE;
}

bool
driver_did(const struct honeykrisp *hk, VkResult result, const char *what,
           struct agxc_error *error)
{
   if (result == VK_SUCCESS)
      return true;

   if (*hk->logged.message)
      return agxc_fail(error, "the driver cannot %s: %s", what,
                       hk->logged.message);

   return agxc_fail(error, "the driver cannot %s: VkResult %d", what, result);
}

bool
open_honeykrisp(struct honeykrisp *hk, const char *library,
                struct agxc_error *error)
{
   void *handle = dlopen(library, RTLD_NOW);
   PFN_vkGetInstanceProcAddr find =
      handle ? dlsym(handle, "vk_icdGetInstanceProcAddr") : NULL;

   if (!find)
      return agxc_fail(error, "cannot load the driver: %s", dlerror());

   const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
   const VkInstanceCreateInfo info = {
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo =
         &(VkApplicationInfo){VK_STRUCTURE_TYPE_APPLICATION_INFO,
                              .apiVersion = VK_API_VERSION_1_4},
      .enabledExtensionCount = 1,
      .ppEnabledExtensionNames = &extension,
   };
   VkInstance instance;

   if (!driver_did(hk,
                   ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(
                      &info, NULL, &instance),
                   "start", error))
      return false;

#define FIND(name) hk->name = (PFN_vk##name)find(instance, "vk" #name);
   VULKAN_FUNCTIONS(FIND)
#undef FIND

   const VkDebugUtilsMessengerCreateInfoEXT messenger = {
      VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
      .pfnUserCallback = keep_first_error,
      .pUserData = &hk->logged,
   };

   ((PFN_vkCreateDebugUtilsMessengerEXT)find(instance,
                                             "vkCreateDebugUtilsMessengerEXT"))(
      instance, &messenger, NULL, &(VkDebugUtilsMessengerEXT){0});

   /* The no-op device takes the first render node, ahead of any real GPU. */
   uint32_t count = 1;
   if (hk->EnumeratePhysicalDevices(instance, &count, &hk->physical) < 0 ||
       !count)
      return agxc_fail(error, "the driver does not find the no-op device");

   VkPhysicalDeviceProperties2 properties = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};

   hk->GetPhysicalDeviceProperties2(hk->physical, &properties);
   hk->limits = properties.properties.limits;
   return true;
}

/* All of core Vulkan is enabled, but for the features that change the code. */
bool
create_device(struct honeykrisp *hk, const struct pipeline_state *state,
              struct agxc_error *error)
{
   static const char *const extensions[] = {
      VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME,
      VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME,
      VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
      VK_EXT_SHADER_OBJECT_EXTENSION_NAME,
      VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME,
      VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
   };
   VkPhysicalDeviceCustomBorderColorFeaturesEXT borders = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT};
   VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT libraries = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT,
      &borders};
   VkPhysicalDeviceShaderObjectFeaturesEXT objects = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, &libraries};
   VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT vertex_input = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT,
      &objects};
   VkPhysicalDeviceVulkan13Features core13 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &vertex_input};
   VkPhysicalDeviceVulkan12Features core12 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &core13};
   VkPhysicalDeviceVulkan11Features core11 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &core12};
   VkPhysicalDeviceFeatures2 core = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &core11};

   hk->GetPhysicalDeviceFeatures2(hk->physical, &core);
   core.features.robustBufferAccess = state->robustness >= 1;
   core13.robustImageAccess = state->robustness >= 1;
   borders.customBorderColors = borders.customBorderColorWithoutFormat =
      state->custom_border_colors;

   const VkPhysicalDeviceRobustness2FeaturesEXT robustness = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
      &core,
      .robustBufferAccess2 = state->robustness >= 2,
      .robustImageAccess2 = state->robustness >= 2,
   };
   const VkDeviceCreateInfo info = {
      VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      &robustness,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos =
         &(VkDeviceQueueCreateInfo){VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                    .queueCount = 1,
                                    .pQueuePriorities = &(float){1}},
      .enabledExtensionCount = ARRAY_SIZE(extensions),
      .ppEnabledExtensionNames = extensions,
   };

   return driver_did(hk,
                     hk->CreateDevice(hk->physical, &info, NULL, &hk->device),
                     "create a device", error);
}
