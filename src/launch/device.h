/* SPDX-License-Identifier: MIT */

/* What the parts of the launch library share. A device is the ralloc parent of
 * all that is made from it.
 */

#pragma once

#include "agxc/device.h"
#include "drm-uapi/asahi_drm.h"
#include "support/fail.h"
#include "util/list.h"
#include "util/ralloc.h"
#include "util/vma.h"

/* The GPU's own page. The host's may be smaller, or larger. */
#define AGXC_GPU_PAGE_BYTES 16384u

#define AGXC_CODE_ALIGNMENT 128u

struct agxc_device {
   int fd;
   uint32_t vm, queue;

   struct drm_asahi_params_global params;
   struct agxc_device_info info;

   /* Code and state words are addressed by 32 bits from `code_base`. */
   uint64_t code_base;
   struct util_vma_heap code_heap, data_heap;

   /* Of struct agxc_gpu_memory: those that the caller has as buffers */
   struct list_head buffers;

   /* The library's own programs, which are uploaded on first use */
   struct agxc_device_kernel *marker, *helper;

   /* The largest stacks so far, and a ralloc context of those before them,
    * which jobs may still be using
    */
   struct agxc_stacks *stacks;
   void *old_stacks;

   /* Those not yet freed */
   unsigned jobs;

   bool lost;
};

/* device.c */

/* Returns 0 or an errno. */
int agxc_ioctl(int fd, unsigned long request, void *argument);

/* The same, but fails with "cannot `action`" and the cause. */
bool agxc_request(const struct agxc_device *device, unsigned long request,
                  void *argument, const char *action, struct agxc_error *error);

/* memory.c */

enum agxc_allocation_flags {
   /* In reach of `code_base` */
   AGXC_ALLOCATE_CODE = 1 << 0,

   AGXC_ALLOCATE_READ_ONLY = 1 << 1,

   /* Not private to the address space, as the drivers' timestamps are not */
   AGXC_ALLOCATE_SHARED = 1 << 2,
};

struct agxc_allocation_request {
   uint64_t size;
   unsigned flags;

   /* 0 for a page's alignment, and for any address */
   uint64_t alignment, address;
};

struct agxc_gpu_memory {
   struct agxc_buffer buffer;
   struct agxc_device *device;
   struct list_head link;

   /* Each is set once that step of the allocation is done. */
   uint32_t handle;
   struct util_vma_heap *heap;
   bool bound;

   uint64_t mapped_size;
};

/* ralloc_free releases it. */
struct agxc_gpu_memory *agxc_allocate(void *mem_ctx, struct agxc_device *device,
                                      struct agxc_allocation_request request,
                                      struct agxc_error *error);

/* False unless all the bytes lie in one of the caller's buffers */
bool agxc_find_address(const struct agxc_device *device, const void *data,
                       size_t size, uint64_t *address);

/* upload.c */

struct agxc_device_kernel {
   struct agxc_device *device;

   /* Its binary is the GPU's copy. */
   struct agxc_kernel kernel;

   /* From the device's `code_base` */
   uint32_t code;

   uint64_t constant_data;
};

/* For the library's own programs */
struct agxc_device_kernel *agxc_upload_assembly(struct agxc_device *device,
                                                const char *text,
                                                unsigned registers,
                                                struct agxc_error *error);

/* stacks.c */

/* Describes a helper program that gives each thread at least `size` bytes. */
bool agxc_provide_stacks(struct agxc_device *device, uint32_t size,
                         bool for_preambles,
                         struct drm_asahi_helper_program *helper,
                         struct agxc_error *error);

/* What the state words say of a stack of `size` bytes */
unsigned agxc_stack_size_class(uint32_t size);

/* commands.c */

/* A launch that has been checked */
struct agxc_stream_launch {
   const struct agxc_device_kernel *kernel;

   /* In threads */
   uint32_t grid[3], local[3];

   uint32_t threadgroup_size;

   const void *arguments;
   uint32_t argument_size;

   /* Whether the uniforms get the arguments' address in their place */
   bool arguments_in_memory;
};

/* The result may point into `command`, and into `mem_ctx`. */
bool agxc_resolve_command(void *mem_ctx, const struct agxc_device *device,
                          const struct agxc_command *command,
                          struct agxc_stream_launch *out,
                          struct agxc_error *error);

/* stream.c */

/* Writes the launches and all that they point to into a new allocation, and
 * points `command` at them.
 */
bool agxc_encode_stream(void *mem_ctx, struct agxc_device *device,
                        const struct agxc_stream_launch *launches,
                        unsigned count, struct drm_asahi_cmd_compute *command,
                        struct agxc_error *error);
