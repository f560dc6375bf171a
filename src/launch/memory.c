/* SPDX-License-Identifier: MIT */

/* Memory that both the host and the GPU have mapped. */

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>

#include "launch/device.h"
#include "util/u_math.h"

/* An unmapped page follows each allocation, so that running off its end faults
 * rather than reaches the next.
 */
#define GUARD_BYTES AGXC_GPU_PAGE_BYTES

static bool
change_binding(const struct agxc_gpu_memory *allocation, uint32_t flags,
               struct agxc_error *error)
{
   const struct drm_asahi_gem_bind_op op = {
      .flags = flags,
      .handle = flags & DRM_ASAHI_BIND_UNBIND ? 0 : allocation->handle,
      .range = allocation->mapped_size,
      .addr = allocation->buffer.address,
   };
   struct drm_asahi_vm_bind request = {
      .vm_id = allocation->device->vm,
      .num_binds = 1,
      .stride = sizeof(op),
      .userptr = (uintptr_t)&op,
   };

   return agxc_request(allocation->device, DRM_IOCTL_ASAHI_VM_BIND, &request,
                       "bind it", error);
}

static void
release(void *data)
{
   struct agxc_gpu_memory *allocation = data;
   struct agxc_error ignored;

   if (list_is_linked(&allocation->link))
      list_del(&allocation->link);

   if (allocation->buffer.data)
      munmap(allocation->buffer.data, allocation->mapped_size);

   /* Addresses that are still bound must not be given out again. */
   if (allocation->bound &&
       !change_binding(allocation, DRM_ASAHI_BIND_UNBIND, &ignored))
      allocation->heap = NULL;

   if (allocation->heap) {
      util_vma_heap_free(allocation->heap, allocation->buffer.address,
                         allocation->mapped_size + GUARD_BYTES);
   }

   if (allocation->handle) {
      agxc_ioctl(allocation->device->fd, DRM_IOCTL_GEM_CLOSE,
                 &(struct drm_gem_close){.handle = allocation->handle});
   }
}

static bool
choose_address(struct agxc_gpu_memory *allocation,
               const struct agxc_allocation_request *request,
               struct agxc_error *error)
{
   struct agxc_device *device = allocation->device;
   struct util_vma_heap *heap = request->flags & AGXC_ALLOCATE_CODE
                                   ? &device->code_heap
                                   : &device->data_heap;

   allocation->buffer.address = request->address;
   if (request->address)
      return true;

   if (request->size < device->params.vm_end) {
      allocation->buffer.address =
         util_vma_heap_alloc(heap, allocation->mapped_size + GUARD_BYTES,
                             MAX2(request->alignment, AGXC_GPU_PAGE_BYTES));
   }

   if (!allocation->buffer.address)
      return agxc_fail(error, "the GPU's address space has no room for it");

   allocation->heap = heap;
   return true;
}

static bool
create_and_bind(struct agxc_gpu_memory *allocation, unsigned flags,
                struct agxc_error *error)
{
   bool is_private = !(flags & AGXC_ALLOCATE_SHARED);
   struct drm_asahi_gem_create request = {
      .size = allocation->mapped_size,
      .flags =
         DRM_ASAHI_GEM_WRITEBACK | (is_private ? DRM_ASAHI_GEM_VM_PRIVATE : 0),
      .vm_id = is_private ? allocation->device->vm : 0,
   };

   if (!agxc_request(allocation->device, DRM_IOCTL_ASAHI_GEM_CREATE, &request,
                     "create it", error))
      return false;

   allocation->handle = request.handle;
   allocation->bound = change_binding(
      allocation,
      DRM_ASAHI_BIND_READ |
         (flags & AGXC_ALLOCATE_READ_ONLY ? 0 : DRM_ASAHI_BIND_WRITE),
      error);
   return allocation->bound;
}

static bool
map(struct agxc_gpu_memory *allocation, struct agxc_error *error)
{
   struct drm_asahi_gem_mmap_offset request = {.handle = allocation->handle};
   if (!agxc_request(allocation->device, DRM_IOCTL_ASAHI_GEM_MMAP_OFFSET,
                     &request, "map it", error))
      return false;

   void *data = mmap(NULL, allocation->mapped_size, PROT_READ | PROT_WRITE,
                     MAP_SHARED, allocation->device->fd, (off_t)request.offset);
   if (data == MAP_FAILED)
      return agxc_fail(error, "cannot map it: %s", strerror(errno));

   allocation->buffer.data = data;
   return true;
}

struct agxc_gpu_memory *
agxc_allocate(void *mem_ctx, struct agxc_device *device,
              struct agxc_allocation_request request, struct agxc_error *error)
{
   struct agxc_gpu_memory *allocation =
      rzalloc(mem_ctx, struct agxc_gpu_memory);

   assert(request.size);
   allocation->device = device;
   allocation->buffer.size = request.size;
   allocation->mapped_size = align64(request.size, AGXC_GPU_PAGE_BYTES);
   ralloc_set_destructor(allocation, release);

   if (choose_address(allocation, &request, error) &&
       create_and_bind(allocation, request.flags, error) &&
       map(allocation, error))
      return allocation;

   agxc_fail(error, "a buffer of %" PRIu64 " bytes: %s", request.size,
             error->message);
   ralloc_free(allocation);
   return NULL;
}

bool
agxc_find_address(const struct agxc_device *device, const void *data,
                  size_t size, uint64_t *address)
{
   list_for_each_entry(struct agxc_gpu_memory, each, &device->buffers, link) {
      uintptr_t offset = (uintptr_t)data - (uintptr_t)each->buffer.data;

      if (offset < each->buffer.size && size <= each->buffer.size - offset) {
         *address = each->buffer.address + offset;
         return true;
      }
   }

   return false;
}

const struct agxc_buffer *
agxc_create_buffer(struct agxc_device *device, size_t size,
                   struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   if (!size) {
      agxc_fail(error, "a buffer needs at least one byte");
      return NULL;
   }

   struct agxc_gpu_memory *allocation = agxc_allocate(
      device, device, (struct agxc_allocation_request){.size = size}, error);
   if (!allocation)
      return NULL;

   list_add(&allocation->link, &device->buffers);
   return &allocation->buffer;
}

void
agxc_free_buffer(const struct agxc_buffer *buffer)
{
   static_assert(offsetof(struct agxc_gpu_memory, buffer) == 0, "it is first");
   ralloc_free((void *)buffer);
}
