/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/kernel.h"
#include "agxc/sim.h"

#define AGXC_MAX_THREADGROUP_BYTES (32 * 1024)

/* Where the simulator has an argument block that is in memory */
#define AGXC_ARGUMENT_BLOCK_ADDRESS ((uint64_t)1 << 36)

/* Decodes a kernel for the simulator. Free it with agxc_sim_free. */
struct agxc_sim_program *agxc_load_kernel(const struct agxc_kernel *kernel,
                                          struct agxc_error *error);

/* `size` comes as a kernel's own workgroup size, and `asked` as a launch's.
 * Either may be all zeroes. Leaves in `size` the one that they agree on.
 */
bool agxc_settle_workgroup_size(uint32_t size[3], const uint32_t asked[3],
                                struct agxc_error *error);

/* Where a GPU has each of a launch's bindings, and the kernel's constants */
struct agxc_addresses {
   const uint64_t *bindings;
   uint64_t constant_data;
};

struct agxc_launch_layout {
   /* In threads */
   uint32_t grid[3], local[3];

   uint32_t threadgroup_size;

   /* The kernel's argument_block_size bytes */
   const uint8_t *block;
};

/* Checks a launch against its kernel, and fills in the argument block. */
bool agxc_lay_out_launch(void *mem_ctx, const struct agxc_kernel *kernel,
                         const struct agxc_launch *launch,
                         const struct agxc_addresses *addresses,
                         struct agxc_launch_layout *layout,
                         struct agxc_error *error);

static inline bool
agxc_slots_equal(struct agxc_slot a, struct agxc_slot b)
{
   return a.set == b.set && a.index == b.index && a.element == b.element;
}

/* A slot as the commands spell it: 3, 1.3 or 3[2] */
struct agxc_slot_name {
   char text[40];
};

struct agxc_slot_name agxc_name_slot(struct agxc_slot slot);
