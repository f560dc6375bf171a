/* SPDX-License-Identifier: MIT */

/* One try of a search: some inputs, and what the incoming shader does on them.
 */

#pragma once

#include "check/search.h"

struct agxc_search_candidate {
   struct agxc_run *run;
   struct agxc_exploration exploration;
   struct util_dynarray assignments;

   /* The step limit is multiplied by 2^growth until some seed's run has ended.
    * It is at most `most_steps`, unless that is 0.
    */
   unsigned growth;
   uint64_t most_steps;

   /* Instructions that ran, and the weight of what no earlier seed covered */
   unsigned instrs, novelty;

   /* Its effects, and the share of them that can be compared */
   struct agxc_check_tally tally;
   double defined;

   /* How many repairs in a row led to it, and the branch that it aimed at */
   unsigned repairs;
   nir_if *aim;
};

/* It starts with a copy of `assignments`, which may be NULL. */
struct agxc_search_candidate *
agxc_create_candidate(void *mem_ctx, const struct util_dynarray *assignments);

/* `settings` has the fields of the exploration that the caller sets. Returns
 * the steps taken.
 */
uint64_t agxc_run_candidate(const struct agxc_campaign *campaign,
                            struct agxc_search_candidate *candidate,
                            const struct agxc_style *style,
                            struct agxc_exploration settings);

static inline bool
agxc_block_has_run(const uint8_t *outcomes, nir_block *block)
{
   nir_instr *first = nir_block_first_instr(block);
   return !first || (outcomes[first->index] & AGXC_COVERED_BLOCK);
}

static inline unsigned
agxc_block_size(nir_block *block)
{
   nir_instr *first = nir_block_first_instr(block);
   return first ? nir_block_last_instr(block)->index + 1 - first->index : 0;
}
