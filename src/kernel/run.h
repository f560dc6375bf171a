/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/kernel.h"
#include "agxc/sim.h"

#define AGXC_MAX_THREADGROUP_BYTES (32 * 1024)

/* Decodes a kernel for the simulator. Free it with agxc_sim_free. */
struct agxc_sim_program *agxc_load_kernel(const struct agxc_kernel *kernel,
                                          struct agxc_error *error);

/* `size` comes as a kernel's own workgroup size, and `asked` as a launch's.
 * Either may be all zeroes. Leaves in `size` the one that they agree on.
 */
bool agxc_settle_workgroup_size(uint32_t size[3], const uint32_t asked[3],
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
