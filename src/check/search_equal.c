/* SPDX-License-Identifier: MIT */

/* Finds inputs that equal the results that a shader compares them with. */

#include "check/candidate.h"

static bool
makes_equal(const struct agxc_flip *flip)
{
   nir_op op = flip->comparison->op;

   return flip->outcome == AGXC_COVERED_TRUE
             ? op == nir_op_feq || op == nir_op_ieq
             : op == nir_op_fneu || op == nir_op_ine;
}

struct agxc_run *
agxc_meet_expectations(void *mem_ctx, struct agxc_campaign *campaign,
                       const struct agxc_inputs *inputs,
                       const struct agxc_exploration *selected)
{
   struct agxc_search_candidate *candidate =
      agxc_create_candidate(mem_ctx, inputs->assignments);
   const nir_alu_instr *last = NULL;

   util_dynarray_foreach(&selected->flips, struct agxc_flip, flip) {
      if (flip->comparison != last && makes_equal(flip) &&
          !flip->is_against_constant)
         util_dynarray_append(&candidate->assignments, flip->assignment);

      last = flip->comparison;
   }

   if (candidate->assignments.size == inputs->assignments->size)
      return NULL;

   agxc_run_candidate(campaign, candidate, &inputs->style,
                      (struct agxc_exploration){0});

   /* A test has few outputs. In another shader, equality may just break the
    * run. */
   return candidate->tally.undefined > 16ull * inputs->threads ||
                candidate->run->widely_tainted
             ? NULL
             : candidate->run;
}
