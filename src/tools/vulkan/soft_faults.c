/* SPDX-License-Identifier: MIT */

/* Honeykrisp's bounds checks depend on whether the kernel offers soft faults,
 * and Mesa's no-op device has no switch for that. A program's symbols come
 * before those of a preloaded library, so this ioctl can amend its answer.
 */

#include <dlfcn.h>
#include <stdarg.h>
#include <sys/ioctl.h>

#include "drm-uapi/asahi_drm.h"
#include "tools/vulkan/device.h"

static bool has_soft_faults;

void
offer_soft_faults(void)
{
   has_soft_faults = true;
}

PUBLIC int
ioctl(int fd, unsigned long request, ...)
{
   int (*next)(int, unsigned long, ...) = dlsym(RTLD_NEXT, "ioctl");
   va_list arguments;

   va_start(arguments, request);
   void *argument = va_arg(arguments, void *);
   va_end(arguments);

   int result = next(fd, request, argument);

   if (!result && has_soft_faults &&
       (uint32_t)request == (uint32_t)DRM_IOCTL_ASAHI_GET_PARAMS) {
      const struct drm_asahi_get_params *get = argument;
      struct drm_asahi_params_global *params = (void *)(uintptr_t)get->pointer;

      params->features |= DRM_ASAHI_FEATURE_SOFT_FAULTS;
   }

   return result;
}
