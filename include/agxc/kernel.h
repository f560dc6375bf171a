/* SPDX-License-Identifier: MIT */

/* A standalone binary, and all that is needed to launch it without a driver.
 * docs/standalone-abi.md describes how arguments reach it.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agxc/error.h"
#include "agxc/sim.h"

#pragma GCC visibility push(default)

#ifdef __cplusplus
extern "C" {
#endif

enum agxc_argument_kind {
   /* The 64-bit address of a buffer */
   AGXC_ARGUMENT_BUFFER,

   /* The 32-bit size in bytes of the buffer in the same slot */
   AGXC_ARGUMENT_BUFFER_SIZE,

   /* A scalar, vector or struct, passed by value */
   AGXC_ARGUMENT_VALUE,

   /* The 32-bit offset of an allocation in threadgroup memory */
   AGXC_ARGUMENT_LOCAL_MEMORY,

   /* Vulkan's push constant block */
   AGXC_ARGUMENT_PUSH_CONSTANTS,

   /* Three 32-bit numbers: the workgroups launched along each axis */
   AGXC_ARGUMENT_GROUP_COUNT,

   /* A 32-bit number: the axes that the launch uses */
   AGXC_ARGUMENT_DIMENSIONS,

   /* The 64-bit address of a copy of agxc_kernel.constant_data */
   AGXC_ARGUMENT_CONSTANT_DATA,
};

/* A Vulkan binding, or (as `index` alone) an argument's position. */
struct agxc_slot {
   uint32_t set, index;

   /* Within an array of descriptors */
   uint32_t element;
};

/* One field of the argument block. */
struct agxc_argument {
   enum agxc_argument_kind kind;
   struct agxc_slot slot;

   /* In bytes */
   uint32_t offset, size;

   /* As in the source, or empty */
   const char *name;
};

/* Registers and uniforms are counted in 16-bit halves, the rest in bytes. */
struct agxc_kernel {
   const uint8_t *binary;
   uint32_t binary_size;

   /* From a dump of a vertex or fragment shader, which only a driver can run */
   bool is_graphics;

   uint32_t main_offset, main_size;
   bool has_preamble;
   uint32_t preamble_offset;

   uint32_t registers, preamble_registers, uniforms;

   /* For each thread */
   uint32_t scratch_size, preamble_scratch_size;

   /* For each workgroup, before any AGXC_ARGUMENT_LOCAL_MEMORY */
   uint32_t threadgroup_size;

   /* Zeroes if the launch chooses it */
   uint32_t workgroup_size[3];

   /* Halves of the binary to load into uniforms before the launch */
   uint32_t rodata_offset, rodata_uniform, rodata_halves;

   const struct agxc_argument *arguments;
   uint32_t argument_count, argument_block_size;

   /* Whether u0_u1 holds the block's address. If not, the block itself is
    * loaded into the uniforms, from u0.
    */
   bool arguments_in_memory;

   const uint8_t *constant_data;
   uint32_t constant_data_size;
};

/* Takes NULL too. */
void agxc_free_kernel(struct agxc_kernel *kernel);

/* What a launch gives for one slot: a buffer, which the kernel changes in
 * place, a value, or (with no data) the size of some threadgroup memory.
 */
struct agxc_binding {
   struct agxc_slot slot;
   void *data;
   size_t size;
};

struct agxc_launch {
   /* Trailing zeroes are axes that the launch does not use. */
   uint32_t groups[3];

   /* May be all zeroes if the kernel has a workgroup size of its own */
   uint32_t workgroup_size[3];

   const struct agxc_binding *bindings;
   unsigned binding_count;

   const void *push_constants;
   size_t push_constants_size;
};

/* Where agxc_run_kernel maps bindings[index]. Every binding with data is
 * mapped, so a kernel can reach it by address without a slot for it.
 */
uint64_t agxc_binding_address(unsigned index);

/* Runs the kernel in the simulator. */
bool agxc_run_kernel(const struct agxc_kernel *kernel,
                     const struct agxc_launch *launch,
                     struct agxc_error *error);

/* The same, with a say in how the simulator runs: a step limit, host threads,
 * tracing, cycles. Of `settings`, all is used but the grid, the memory and the
 * uniforms. `result` may be NULL.
 */
bool agxc_simulate_kernel(const struct agxc_kernel *kernel,
                          const struct agxc_launch *launch,
                          const struct agxc_sim_launch *settings,
                          struct agxc_sim_result *result,
                          struct agxc_error *error);

#ifdef __cplusplus
}
#endif

#pragma GCC visibility pop
