/* SPDX-License-Identifier: MIT */

#pragma once

#include "compiler/ir/ir.h"

/* Fills in each block's live_in and pressure, and each reference's `dead`.
 * Returns the highest pressure.
 */
unsigned agxc_compute_liveness(struct agxc_program *program);

/* A set of values with their total size, which empties in constant time. */
struct agxc_live_set {
   const struct agxc_program *program;
   uint32_t *stamps, stamp;
   unsigned halves;
};

struct agxc_live_set agxc_live_set_create(const struct agxc_program *program);

/* Makes the set hold what is live at the end of a block. */
void agxc_live_set_start(struct agxc_live_set *set,
                         const struct agxc_block *block);

/* Moves the set from after an instruction to before it, and marks the dead
 * references. Returns the halves that the instruction needs.
 */
unsigned agxc_live_set_step(struct agxc_live_set *set,
                            struct agxc_instr *instr);

static inline bool
agxc_is_live(const struct agxc_live_set *set, uint32_t value)
{
   return set->stamps[value] == set->stamp;
}
