/* SPDX-License-Identifier: MIT */

/* Checks a kernel, and copies it to the GPU. A caller may have filled in its
 * struct by hand, and the hardware reports no mistake in one.
 */

#include <stdlib.h>
#include <string.h>

#include "agxc/asm.h"
#include "isa/instr.h"
#include "kernel/run.h"
#include "launch/device.h"
#include "util/u_math.h"

/* The most that stack_adjust can ask for */
#define MAX_STACK_BYTES (INT16_MAX * 4)

static bool
within(uint64_t offset, uint64_t size, uint64_t limit, const char *what,
       const char *where, struct agxc_error *error)
{
   return offset + size <= limit ||
          agxc_fail(error, "the kernel's %s does not fit in %s", what, where);
}

static bool
check_program(const struct agxc_kernel *kernel, const char *name,
              uint32_t offset, uint32_t registers, uint32_t stack_size,
              struct agxc_error *error)
{
   if (offset % AGXC_CODE_ALIGNMENT) {
      return agxc_fail(error,
                       "the kernel's %s does not start at a multiple of %u",
                       name, AGXC_CODE_ALIGNMENT);
   }

   return within(offset, 1, kernel->binary_size, name, "its binary", error) &&
          within(0, registers, AGXC_SIM_REGISTER_HALVES, name,
                 "256 register halves", error) &&
          within(0, stack_size, MAX_STACK_BYTES, name, "128 KiB of stack",
                 error);
}

static bool
check_kernel(const struct agxc_kernel *kernel, struct agxc_error *error)
{
   const char *uniforms = "512 uniform halves";

   if (kernel->is_graphics)
      return agxc_fail(error, "only a compute shader can run without a driver");

   for (unsigned i = 0; i < kernel->argument_count; i++) {
      if (!within(kernel->arguments[i].offset, kernel->arguments[i].size,
                  kernel->argument_block_size, "argument", "its block", error))
         return false;
   }

   return check_program(kernel, "main program", kernel->main_offset,
                        kernel->registers, kernel->scratch_size, error) &&
          (!kernel->has_preamble ||
           check_program(kernel, "preamble", kernel->preamble_offset,
                         kernel->preamble_registers,
                         kernel->preamble_scratch_size, error)) &&
          within(0, kernel->uniforms, AGXC_SIM_UNIFORM_HALVES, "state",
                 uniforms, error) &&
          within(0,
                 kernel->arguments_in_memory ? 0 : kernel->argument_block_size,
                 UINT64_C(2) * AGXC_SIM_UNIFORM_HALVES, "argument block",
                 uniforms, error) &&
          within(kernel->rodata_uniform, kernel->rodata_halves,
                 AGXC_SIM_UNIFORM_HALVES, "rodata", uniforms, error) &&
          within(kernel->rodata_offset, UINT64_C(2) * kernel->rodata_halves,
                 kernel->binary_size, "rodata", "its binary", error) &&
          within(0, kernel->threadgroup_size, AGXC_MAX_THREADGROUP_BYTES,
                 "threadgroup memory", "32 KiB", error);
}

/* A standalone kernel is compiled for no chip in particular. On those with
 * several clusters or dies, its atomics need one more bit. The program ends at
 * its traps.
 */
static bool
adapt_program(const struct agxc_device *device, uint8_t *binary, uint32_t size,
              uint32_t offset, struct agxc_error *error)
{
   const struct drm_asahi_params_global *params = &device->params;
   bool needs_coherency =
      params->num_dies > 1 ||
      (params->gpu_generation == 13 && params->num_clusters_total > 1);

   for (unsigned length; offset < size; offset += length) {
      struct agxc_isa_instr instr;

      length = agxc_isa_decode(binary + offset, size - offset, &instr, error);
      if (!length) {
         return agxc_fail(error, "the kernel's code at 0x%x: %s", offset,
                          error->message);
      }

      if (instr.op == AGXC_OP_TRAP)
         break;

      if (agxc_op_infos[instr.op].flags & AGXC_FLAG_TEXTURE) {
         return agxc_fail(error,
                          "the kernel uses a texture or an image at 0x%x, "
                          "which only a driver can bind",
                          offset);
      }

      if (instr.op == AGXC_OP_DEVICE_ATOMIC && needs_coherency) {
         instr.payload.mem.coherent = true;
         ASSERTED unsigned again =
            agxc_isa_encode(&instr, binary + offset, error);
         assert(again == length);
      }
   }

   return true;
}

static void
copy_arguments(struct agxc_device_kernel *uploaded)
{
   struct agxc_kernel *kernel = &uploaded->kernel;
   struct agxc_argument *arguments =
      ralloc_array(uploaded, struct agxc_argument, kernel->argument_count);

   for (unsigned i = 0; i < kernel->argument_count; i++) {
      const char *name = kernel->arguments[i].name;

      arguments[i] = kernel->arguments[i];
      arguments[i].name = ralloc_strdup(uploaded, name ? name : "");
   }

   kernel->arguments = arguments;
}

static bool
copy_binary(struct agxc_device_kernel *uploaded, struct agxc_error *error)
{
   struct agxc_device *device = uploaded->device;
   struct agxc_kernel *kernel = &uploaded->kernel;
   uint64_t constants = align64(kernel->binary_size, AGXC_CODE_ALIGNMENT);
   const struct agxc_allocation_request request = {
      /* The core may fetch a line ahead. */
      .size = constants + kernel->constant_data_size + AGXC_CODE_ALIGNMENT,
      .flags = AGXC_ALLOCATE_CODE | AGXC_ALLOCATE_READ_ONLY,
   };

   struct agxc_gpu_memory *memory =
      agxc_allocate(uploaded, device, request, error);
   if (!memory)
      return false;

   uint8_t *binary = memory->buffer.data;

   memcpy(binary, kernel->binary, kernel->binary_size);
   if (kernel->constant_data_size) {
      memcpy(binary + constants, kernel->constant_data,
             kernel->constant_data_size);
   }

   kernel->binary = binary;
   kernel->constant_data = binary + constants;
   uploaded->code = memory->buffer.address - device->code_base;
   uploaded->constant_data = memory->buffer.address + constants;

   return adapt_program(device, binary, kernel->binary_size,
                        kernel->main_offset, error) &&
          (!kernel->has_preamble ||
           adapt_program(device, binary, kernel->binary_size,
                         kernel->preamble_offset, error));
}

struct agxc_device_kernel *
agxc_upload_kernel(struct agxc_device *device, const struct agxc_kernel *kernel,
                   struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   if (!check_kernel(kernel, error))
      return NULL;

   struct agxc_device_kernel *uploaded =
      rzalloc(device, struct agxc_device_kernel);

   uploaded->device = device;
   uploaded->kernel = *kernel;
   copy_arguments(uploaded);
   if (copy_binary(uploaded, error))
      return uploaded;

   ralloc_free(uploaded);
   return NULL;
}

void
agxc_free_device_kernel(struct agxc_device_kernel *kernel)
{
   ralloc_free(kernel);
}

struct agxc_device_kernel *
agxc_upload_assembly(struct agxc_device *device, const char *text,
                     unsigned registers, struct agxc_error *error)
{
   char *whole = ralloc_asprintf(NULL, "%s\nstop\n%s", text,
                                 "trap\ntrap\ntrap\ntrap\n"
                                 "trap\ntrap\ntrap\ntrap\n");
   struct agxc_device_kernel *uploaded = NULL;
   uint8_t *binary;
   size_t size;

   if (agxc_assemble("agxc-launch", whole, strlen(whole), &binary, &size,
                     error)) {
      const struct agxc_kernel kernel = {
         .binary = binary,
         .binary_size = size,
         .registers = registers,
      };

      uploaded = agxc_upload_kernel(device, &kernel, error);
      free(binary);
   }

   ralloc_free(whole);
   return uploaded;
}
