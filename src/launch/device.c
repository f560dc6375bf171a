/* SPDX-License-Identifier: MIT */

/* Finds an Apple GPU, and sets up an address space and a queue on it. */

#include "launch/device.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "asahi/lib/agx_abi.h"
#include "util/bitscan.h"
#include "util/u_math.h"

#define NODE_FOLDER "/dev/dri"

/* The lowest 64 GiB stay unmapped but for two pages, so that no 32-bit index
 * from a null pointer reaches a buffer. The drivers keep the next 4 GiB for
 * their printf, at which a dump of their shaders may still point.
 */
#define CODE_WINDOW_BYTES (UINT64_C(1) << 32)
#define LOWEST_ADDRESS    ((UINT64_C(1) << 36) + CODE_WINDOW_BYTES)

/* What the drivers leave to the kernel, at the top of the address space */
#define KERNEL_BYTES (UINT64_C(32) << 30)

int
agxc_ioctl(int fd, unsigned long request, void *argument)
{
   while (ioctl(fd, request, argument)) {
      if (errno != EINTR && errno != EAGAIN)
         return errno;
   }

   return 0;
}

bool
agxc_request(const struct agxc_device *device, unsigned long request,
             void *argument, const char *action, struct agxc_error *error)
{
   int failure = agxc_ioctl(device->fd, request, argument);
   return !failure ||
          agxc_fail(error, "cannot %s: %s", action, strerror(failure));
}

/* Returns a file descriptor, or -1. */
static int
open_node(const char *path, struct agxc_error *error)
{
   int fd = open(path, O_RDWR | O_CLOEXEC);
   if (fd < 0) {
      agxc_fail(error, "%s: %s", path, strerror(errno));
      return -1;
   }

   char driver[32] = {0};
   struct drm_version version = {.name = driver,
                                 .name_len = sizeof(driver) - 1};

   if (agxc_ioctl(fd, DRM_IOCTL_VERSION, &version))
      agxc_fail(error, "%s is not a GPU's render node", path);
   else if (strcmp(driver, "asahi"))
      agxc_fail(error, "%s has the driver %s, not asahi", path, driver);
   else
      return fd;

   close(fd);
   return -1;
}

static int
find_node(struct agxc_error *error)
{
   DIR *folder = opendir(NODE_FOLDER);
   struct agxc_error last = {NODE_FOLDER " holds no render node"};
   int fd = -1;

   for (struct dirent *entry; folder && fd < 0 && (entry = readdir(folder));) {
      char path[sizeof(NODE_FOLDER) + sizeof(entry->d_name)];
      snprintf(path, sizeof(path), NODE_FOLDER "/%s", entry->d_name);

      if (!strncmp(entry->d_name, "renderD", strlen("renderD")))
         fd = open_node(path, &last);
   }

   if (folder)
      closedir(folder);
   if (fd < 0)
      agxc_fail(error, "found no Apple GPU: %s", last.message);

   return fd;
}

/* The virtual GPU answers as an M1, but for its place in the device tree. */
static bool
is_virtual(int fd)
{
   struct stat node;
   if (fstat(fd, &node))
      return false;

   char path[64], line[128];
   snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device/uevent",
            major(node.st_rdev), minor(node.st_rdev));

   FILE *file = fopen(path, "re");
   bool found = false;

   while (file && !found && fgets(line, sizeof(line), file))
      found = !strcmp(line, "OF_FULLNAME=/agxc/virtual-gpu\n");

   if (file)
      fclose(file);

   return found;
}

static bool
identify(struct agxc_device *device, struct agxc_error *error)
{
   const struct drm_asahi_params_global *params = &device->params;
   struct drm_asahi_get_params request = {
      .pointer = (uintptr_t)params,
      .size = sizeof(*params),
   };

   if (!agxc_request(device, DRM_IOCTL_ASAHI_GET_PARAMS, &request,
                     "read the GPU's parameters", error))
      return false;

   if (params->gpu_generation != 13 && params->gpu_generation != 14) {
      return agxc_fail(error, "the GPU is a G%u, and agxc is for G13 and G14",
                       params->gpu_generation);
   }

   device->info = (struct agxc_device_info){
      .name = {'G', '1', '0' + params->gpu_generation % 10,
               params->gpu_variant},
      .chip = params->chip_id,
      .revision = params->gpu_revision,
      .clusters = MIN2(params->num_clusters_total, DRM_ASAHI_MAX_CLUSTERS),
      .max_frequency_khz = params->max_frequency_khz,
      .soft_fault = params->features & DRM_ASAHI_FEATURE_SOFT_FAULTS,
      .is_virtual = is_virtual(device->fd),
   };

   for (unsigned cluster = 0; cluster < device->info.clusters; cluster++)
      device->info.cores += util_bitcount64(params->core_masks[cluster]);

   return true;
}

static bool
create_address_space(struct agxc_device *device, struct agxc_error *error)
{
   const struct drm_asahi_params_global *params = &device->params;
   uint64_t kernel_bytes = MAX2(params->vm_kernel_min_size, KERNEL_BYTES);
   uint64_t code_base =
      align64(MAX2(params->vm_start, LOWEST_ADDRESS), CODE_WINDOW_BYTES);
   uint64_t data_base = code_base + CODE_WINDOW_BYTES;

   if (params->vm_end <= data_base + kernel_bytes)
      return agxc_fail(error, "the GPU's address space is too small");

   struct drm_asahi_vm_create request = {
      .kernel_start = params->vm_end - kernel_bytes,
      .kernel_end = params->vm_end,
   };

   if (!agxc_request(device, DRM_IOCTL_ASAHI_VM_CREATE, &request,
                     "create an address space", error))
      return false;

   device->vm = request.vm_id;
   device->code_base = code_base;
   util_vma_heap_init(&device->code_heap, code_base, CODE_WINDOW_BYTES);
   util_vma_heap_init(&device->data_heap, data_base,
                      request.kernel_start - data_base);
   return true;
}

/* Bounds checks send a load to the first of these pages, and a store to the
 * second.
 */
static bool
bind_sinks(struct agxc_device *device, struct agxc_error *error)
{
   const struct agxc_allocation_request zeroes = {
      .size = AGX_ZERO_PAGE_SIZE,
      .flags = AGXC_ALLOCATE_READ_ONLY,
      .address = AGX_ZERO_PAGE_ADDRESS,
   };
   const struct agxc_allocation_request junk = {
      .size = AGXC_GPU_PAGE_BYTES,
      .address = AGX_SCRATCH_PAGE_ADDRESS,
   };

   return agxc_allocate(device, device, zeroes, error) &&
          agxc_allocate(device, device, junk, error);
}

static bool
create_queue(struct agxc_device *device, struct agxc_error *error)
{
   struct drm_asahi_queue_create request = {
      .vm_id = device->vm,
      .priority = DRM_ASAHI_PRIORITY_MEDIUM,
      .usc_exec_base = device->code_base,
   };

   if (!agxc_request(device, DRM_IOCTL_ASAHI_QUEUE_CREATE, &request,
                     "create a queue", error))
      return false;

   device->queue = request.queue_id;
   return true;
}

/* ralloc has freed the device's children by now. */
static void
destroy_device(void *data)
{
   struct agxc_device *device = data;

   if (device->queue) {
      agxc_ioctl(device->fd, DRM_IOCTL_ASAHI_QUEUE_DESTROY,
                 &(struct drm_asahi_queue_destroy){.queue_id = device->queue});
   }

   if (device->code_base) {
      agxc_ioctl(device->fd, DRM_IOCTL_ASAHI_VM_DESTROY,
                 &(struct drm_asahi_vm_destroy){.vm_id = device->vm});
      util_vma_heap_finish(&device->code_heap);
      util_vma_heap_finish(&device->data_heap);
   }

   close(device->fd);
}

struct agxc_device *
agxc_open_device(const char *path, struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   int fd = path ? open_node(path, error) : find_node(error);
   if (fd < 0)
      return NULL;

   struct agxc_device *device = rzalloc(NULL, struct agxc_device);
   device->fd = fd;
   list_inithead(&device->buffers);
   ralloc_set_destructor(device, destroy_device);

   if (identify(device, error) && create_address_space(device, error) &&
       bind_sinks(device, error) && create_queue(device, error))
      return device;

   ralloc_free(device);
   return NULL;
}

void
agxc_close_device(struct agxc_device *device)
{
   ralloc_free(device);
}

const struct agxc_device_info *
agxc_describe_device(const struct agxc_device *device)
{
   return &device->info;
}
