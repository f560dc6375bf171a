/* SPDX-License-Identifier: MIT */

/* Buffers, and the address spaces that they are bound into. */

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "asahi/lib/agx_abi.h"
#include "drm-shim/drm_shim.h"
#include "util/os_time.h"
#include "util/u_math.h"
#include "vgpu/validate.h"

/* The size of drm-shim's file of buffers */
#define MEMORY_BYTES (1ull << 32)

#define BIND_FLAGS                                                             \
   (DRM_ASAHI_BIND_UNBIND | DRM_ASAHI_BIND_READ | DRM_ASAHI_BIND_WRITE |       \
    DRM_ASAHI_BIND_SINGLE_PAGE)

struct buffer {
   struct shim_bo shim;

   /* One for its handle, and one for each binding */
   unsigned references;

   /* If not 0, the only address space that may bind it */
   uint32_t private_to;
};

struct vm_binding {
   uint64_t address, size;
   struct buffer *buffer;
   uint8_t *data;
   bool readable, writable;

   /* All its pages map one page of the buffer, as for the unbound parts of a
    * sparse buffer.
    */
   bool repeats;
};

static uint8_t *
data_of(const struct agxc_vgpu *gpu, const struct buffer *buffer)
{
   return gpu->memory + buffer->shim.mem_addr;
}

static void
release_buffer(struct agxc_vgpu *gpu, struct buffer *buffer)
{
   if (--buffer->references)
      return;

   /* This also zeroes the memory, which the kernel does for a new buffer. */
   madvise(data_of(gpu, buffer), buffer->shim.size, MADV_REMOVE);

   mtx_lock(&shim_device.mem_lock);
   _mesa_hash_table_u64_remove(shim_device.offset_map, buffer->shim.mem_addr);
   util_vma_heap_free(&shim_device.mem_heap, buffer->shim.mem_addr,
                      buffer->shim.size);
   mtx_unlock(&shim_device.mem_lock);
   free(buffer);
}

int
agxc_vgpu_gem_create(struct agxc_vgpu *gpu, void *arg)
{
   struct drm_asahi_gem_create *request = arg;
   bool is_private = request->flags & DRM_ASAHI_GEM_VM_PRIVATE;

   if (!request->size)
      return agxc_vgpu_refuse(gpu, "a buffer has no bytes");

   if (is_private && !agxc_vgpu_find(&gpu->vms, request->vm_id))
      return ENOENT;

   if (request->size > MEMORY_BYTES - AGXC_VGPU_PAGE_BYTES)
      return ENOMEM;

   if (!gpu->memory) {
      void *memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_NORESERVE, shim_device.mem_fd, 0);
      if (memory == MAP_FAILED)
         return ENOMEM;

      gpu->memory = memory;
   }

   struct buffer *buffer = calloc(1, sizeof(*buffer));
   if (!buffer ||
       drm_shim_bo_init(&buffer->shim,
                        align64(request->size, AGXC_VGPU_PAGE_BYTES))) {
      free(buffer);
      return ENOMEM;
   }

   buffer->references = 1;
   buffer->private_to = is_private ? request->vm_id : 0;
   request->handle = agxc_vgpu_add(&gpu->buffers, buffer);
   return 0;
}

int
agxc_vgpu_gem_close(struct agxc_vgpu *gpu, void *arg)
{
   const struct drm_gem_close *request = arg;
   struct buffer *buffer = agxc_vgpu_remove(&gpu->buffers, request->handle);
   if (!buffer)
      return EINVAL;

   release_buffer(gpu, buffer);
   return 0;
}

int
agxc_vgpu_gem_mmap_offset(struct agxc_vgpu *gpu, void *arg)
{
   struct drm_asahi_gem_mmap_offset *request = arg;
   struct buffer *buffer = agxc_vgpu_find(&gpu->buffers, request->handle);
   if (!buffer)
      return ENOENT;

   request->offset = drm_shim_bo_get_mmap_offset(NULL, &buffer->shim);
   return 0;
}

static bool
holds(const struct buffer *buffer, uint64_t offset, uint64_t size)
{
   return offset <= buffer->shim.size && size <= buffer->shim.size - offset;
}

/* The firmware writes timestamps through handles rather than addresses. */
int
agxc_vgpu_gem_bind_object(struct agxc_vgpu *gpu, void *arg)
{
   struct drm_asahi_gem_bind_object *request = arg;
   struct vm_binding *binding = NULL;

   if (request->op == DRM_ASAHI_BIND_OBJECT_OP_UNBIND) {
      binding = agxc_vgpu_remove(&gpu->timestamps, request->object_handle);
      if (!binding)
         return ENOENT;

      release_buffer(gpu, binding->buffer);
      free(binding);
      return 0;
   }

   struct buffer *buffer = agxc_vgpu_find(&gpu->buffers, request->handle);
   if (!buffer)
      return ENOENT;

   if (request->flags != DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS)
      return agxc_vgpu_refuse(gpu, "an object is bound with no usage");

   if (!holds(buffer, request->offset, request->range))
      return agxc_vgpu_refuse(gpu, "an object runs past its buffer's end");

   binding = calloc(1, sizeof(*binding));
   if (!binding)
      return ENOMEM;

   buffer->references++;
   binding->buffer = buffer;
   binding->data = data_of(gpu, buffer) + request->offset;
   binding->size = request->range;
   request->object_handle = agxc_vgpu_add(&gpu->timestamps, binding);
   return 0;
}

bool
agxc_vgpu_stamp(struct agxc_vgpu *gpu, struct drm_asahi_timestamp where)
{
   if (!where.handle)
      return true;

   const struct vm_binding *binding =
      agxc_vgpu_find(&gpu->timestamps, where.handle);

   /* Under a profile, a program's own timers show the modelled time. */
   uint64_t now = gpu->profile
                     ? 1 + (uint64_t)(gpu->cycles * 1e6 / AGXC_VGPU_CLOCK_KHZ)
                     : (uint64_t)os_time_get_nano();
   if (!binding || where.offset + sizeof(now) > binding->size)
      return false;

   memcpy(binding->data + where.offset, &now, sizeof(now));
   return true;
}

static bool
is_in_vm(uint64_t address, uint64_t size)
{
   return address >= AGXC_VGPU_VM_START && address <= AGXC_VGPU_VM_END &&
          size <= AGXC_VGPU_VM_END - address;
}

int
agxc_vgpu_vm_create(struct agxc_vgpu *gpu, void *arg)
{
   struct drm_asahi_vm_create *request = arg;
   uint64_t start = request->kernel_start, end = request->kernel_end;

   if (!is_in_vm(start, end - start) || end - start < AGXC_VGPU_KERNEL_BYTES) {
      return agxc_vgpu_refuse(gpu,
                              "the kernel's range, 0x%" PRIx64 " to 0x%" PRIx64
                              ", is too small or outside the address space",
                              start, end);
   }

   struct agxc_vgpu_vm *vm = calloc(1, sizeof(*vm));
   if (!vm)
      return ENOMEM;

   vm->references = 1;
   vm->kernel_start = start;
   vm->kernel_end = end;
   request->vm_id = agxc_vgpu_add(&gpu->vms, vm);
   return 0;
}

void
agxc_vgpu_release_vm(struct agxc_vgpu *gpu, struct agxc_vgpu_vm *vm)
{
   if (--vm->references)
      return;

   util_dynarray_foreach(&vm->bindings, struct vm_binding, binding)
      release_buffer(gpu, binding->buffer);

   util_dynarray_fini(&vm->bindings);
   util_dynarray_fini(&vm->regions);
   free(vm);
}

int
agxc_vgpu_vm_destroy(struct agxc_vgpu *gpu, void *arg)
{
   const struct drm_asahi_vm_destroy *request = arg;
   struct agxc_vgpu_vm *vm = agxc_vgpu_remove(&gpu->vms, request->vm_id);
   if (!vm)
      return ENOENT;

   agxc_vgpu_release_vm(gpu, vm);
   return 0;
}

static size_t
binding_count(const struct agxc_vgpu_vm *vm)
{
   return util_dynarray_num_elements(&vm->bindings, struct vm_binding);
}

static struct vm_binding *
binding_at(const struct agxc_vgpu_vm *vm, size_t index)
{
   return (struct vm_binding *)vm->bindings.data + index;
}

/* The index of the first binding that ends after `address`. */
static size_t
search(const struct agxc_vgpu_vm *vm, uint64_t address)
{
   size_t low = 0, high = binding_count(vm);

   while (low < high) {
      size_t middle = low + (high - low) / 2;
      const struct vm_binding *binding = binding_at(vm, middle);

      if (binding->address + binding->size <= address)
         low = middle + 1;
      else
         high = middle;
   }

   return low;
}

static void
insert(struct agxc_vgpu_vm *vm, size_t index, struct vm_binding binding)
{
   util_dynarray_append(&vm->bindings, binding);
   memmove(binding_at(vm, index + 1), binding_at(vm, index),
           (binding_count(vm) - 1 - index) * sizeof(binding));

   *binding_at(vm, index) = binding;
   binding.buffer->references++;
}

/* Splits any binding across `address`. Returns the index of the first after. */
static size_t
split(struct agxc_vgpu_vm *vm, uint64_t address)
{
   size_t index = search(vm, address);
   if (index == binding_count(vm) || binding_at(vm, index)->address >= address)
      return index;

   struct vm_binding *head = binding_at(vm, index), tail = *head;
   head->size = address - head->address;
   tail.address = address;
   tail.size -= head->size;
   tail.data += tail.repeats ? 0 : head->size;

   insert(vm, index + 1, tail);
   return index + 1;
}

/* Removes the bindings in a range. Returns the index at which a new one for it
 * belongs.
 */
static size_t
unbind(struct agxc_vgpu *gpu, struct agxc_vgpu_vm *vm, uint64_t address,
       uint64_t size)
{
   size_t first = split(vm, address);
   size_t end = split(vm, address + size);
   if (first == end)
      return first;

   for (size_t i = first; i < end; i++)
      release_buffer(gpu, binding_at(vm, i)->buffer);

   memmove(binding_at(vm, first), binding_at(vm, end),
           (binding_count(vm) - end) * sizeof(struct vm_binding));
   vm->bindings.size -= (end - first) * sizeof(struct vm_binding);
   return first;
}

/* What is wrong with a binding or an unbinding, or NULL */
static const char *
flaw_of(struct agxc_vgpu *gpu, uint32_t vm_id,
        const struct drm_asahi_gem_bind_op *op)
{
   const struct agxc_vgpu_vm *vm = agxc_vgpu_find(&gpu->vms, vm_id);
   const struct buffer *buffer = agxc_vgpu_find(&gpu->buffers, op->handle);
   bool repeats = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE;

   if (op->flags & ~BIND_FLAGS)
      return "has an unknown flag";
   if ((op->addr | op->range | op->offset) % AGXC_VGPU_PAGE_BYTES || !op->range)
      return "is not of whole pages";
   if (!is_in_vm(op->addr, op->range))
      return "is outside the address space";
   if (op->addr < vm->kernel_end && vm->kernel_start < op->addr + op->range)
      return "overlaps the kernel's range";
   if (op->flags & DRM_ASAHI_BIND_UNBIND)
      return NULL;

   if (!buffer)
      return "names no buffer";
   if (buffer->private_to && buffer->private_to != vm_id)
      return "names another address space's private buffer";
   if (!holds(buffer, op->offset, repeats ? AGXC_VGPU_PAGE_BYTES : op->range))
      return "runs past its buffer's end";

   return NULL;
}

static void
apply(struct agxc_vgpu *gpu, struct agxc_vgpu_vm *vm,
      const struct drm_asahi_gem_bind_op *op)
{
   vm->stale = true;
   if (op->flags & DRM_ASAHI_BIND_UNBIND) {
      unbind(gpu, vm, op->addr, op->range);
      return;
   }

   struct buffer *buffer = agxc_vgpu_find(&gpu->buffers, op->handle);
   struct vm_binding binding = {
      .address = op->addr,
      .size = op->range,
      .buffer = buffer,
      .data = data_of(gpu, buffer) + op->offset,
      .readable = op->flags & DRM_ASAHI_BIND_READ,
      .writable = op->flags & DRM_ASAHI_BIND_WRITE,
      .repeats = op->flags & DRM_ASAHI_BIND_SINGLE_PAGE,
   };

   insert(vm, unbind(gpu, vm, op->addr, op->range), binding);
}

int
agxc_vgpu_vm_bind(struct agxc_vgpu *gpu, void *arg)
{
   const struct drm_asahi_vm_bind *request = arg;
   struct agxc_vgpu_vm *vm = agxc_vgpu_find(&gpu->vms, request->vm_id);
   if (!vm)
      return ENOENT;

   /* No older version of the structure is any shorter. */
   if (request->stride < sizeof(struct drm_asahi_gem_bind_op)) {
      return agxc_vgpu_refuse(gpu, "a stride of %u bytes holds no binding",
                              request->stride);
   }

   for (uint64_t i = 0; i < request->num_binds; i++) {
      struct drm_asahi_gem_bind_op op;
      struct agxc_error error;

      if (!agxc_vgpu_copy_in(
             &op, sizeof(op),
             agxc_vgpu_pointer(request->userptr + i * request->stride),
             request->stride, "drm_asahi_gem_bind_op", &error))
         return agxc_vgpu_refuse(gpu, "%s", error.message);

      const char *flaw = flaw_of(gpu, request->vm_id, &op);
      if (flaw) {
         return agxc_vgpu_refuse(
            gpu, "the binding of 0x%" PRIx64 " bytes at 0x%" PRIx64 " %s",
            (uint64_t)op.range, (uint64_t)op.addr, flaw);
      }

      apply(gpu, vm, &op);
   }

   return 0;
}

uint8_t *
agxc_vgpu_locate(const struct agxc_vgpu_vm *vm, uint64_t address, bool write,
                 uint64_t *size)
{
   size_t index = search(vm, address);
   if (index == binding_count(vm))
      return NULL;

   const struct vm_binding *binding = binding_at(vm, index);
   if (address < binding->address ||
       !(write ? binding->writable : binding->readable))
      return NULL;

   uint64_t span = binding->repeats ? AGXC_VGPU_PAGE_BYTES : binding->size;
   uint64_t offset = (address - binding->address) % span;
   *size = span - offset;
   return binding->data + offset;
}

/* Copies to `out`, or else from `in`, across as many bindings as it takes. */
static bool
copy(const struct agxc_vgpu_vm *vm, uint64_t address, uint8_t *out,
     const uint8_t *in, size_t size)
{
   for (uint64_t done = 0, step = 0; done < size; done += step) {
      uint8_t *data = agxc_vgpu_locate(vm, address + done, !out, &step);
      if (!data)
         return false;

      step = MIN2(step, size - done);
      if (out)
         memcpy(out + done, data, step);
      else if (in)
         memcpy(data, in + done, step);
   }

   return true;
}

bool
agxc_vgpu_read(const struct agxc_vgpu_vm *vm, uint64_t address, void *bytes,
               size_t size)
{
   return copy(vm, address, bytes, NULL, size);
}

bool
agxc_vgpu_write(const struct agxc_vgpu_vm *vm, uint64_t address,
                const void *bytes, size_t size)
{
   return copy(vm, address, NULL, bytes, size);
}

/* Bindings that repeat a page or cannot be read are left out. The simulator
 * reaches them through its callbacks.
 */
void
agxc_vgpu_lend_regions(struct agxc_vgpu_vm *vm, struct agxc_sim_launch *launch)
{
   if (vm->stale) {
      vm->stale = false;
      util_dynarray_clear(&vm->regions);

      util_dynarray_foreach(&vm->bindings, struct vm_binding, binding) {
         struct agxc_sim_region region = {binding->address, binding->size,
                                          binding->data, !binding->writable};

         /* The drivers aim every out-of-bounds store at the scratch page.
          * Outside the regions, those stores are not taken for races.
          */
         if (binding->readable && !binding->repeats &&
             binding->address != AGX_SCRATCH_PAGE_ADDRESS)
            util_dynarray_append(&vm->regions, region);
      }
   }

   launch->regions = vm->regions.data;
   launch->region_count =
      util_dynarray_num_elements(&vm->regions, struct agxc_sim_region);
}
