/* SPDX-License-Identifier: MIT */

#include "check/candidate.h"

/* The steps that a run may take when nobody knows whether it ends, and when its
 * loops' trip counts say that it does
 */
#define LONGEST_RUN         (1 << 21)
#define LONGEST_COUNTED_RUN (1 << 26)

static void
measure(const struct agxc_campaign *campaign,
        struct agxc_search_candidate *candidate)
{
   const struct agxc_exploration *found = &candidate->exploration;
   const struct agxc_function *main = &campaign->incoming->main;
   unsigned outcomes = 0;

   candidate->tally = agxc_count_effects(candidate->run);
   double compared =
      (double)(candidate->tally.exact + candidate->tally.bounded);
   candidate->defined =
      compared / MAX2(compared + (double)candidate->tally.undefined, 1);

   nir_foreach_block(block, main->impl) {
      unsigned size = agxc_block_has_run(found->outcomes, block)
                         ? agxc_block_size(block)
                         : 0;

      candidate->instrs += size;
      candidate->novelty +=
         agxc_block_has_run(campaign->outcomes, block) ? 0 : size;
      outcomes += util_bitcount(found->branches[block->index] &
                                ~campaign->branches[block->index]);
   }

   for (unsigned i = 0; i < main->instr_count; ++i) {
      outcomes += util_bitcount(found->outcomes[i] & ~campaign->outcomes[i] &
                                (AGXC_COVERED_TRUE | AGXC_COVERED_FALSE));
   }

   /* A new outcome exercises the other arm of a select or a phi. */
   candidate->novelty += 4 * outcomes;
}

struct agxc_search_candidate *
agxc_create_candidate(void *mem_ctx, const struct util_dynarray *assignments)
{
   struct agxc_search_candidate *candidate =
      rzalloc(mem_ctx, struct agxc_search_candidate);
   util_dynarray_init(&candidate->assignments, candidate);

   if (assignments) {
      util_dynarray_foreach(assignments, struct agxc_assignment, assignment)
         util_dynarray_append(&candidate->assignments, *assignment);
   }

   return candidate;
}

/* The instructions that one SIMD group runs, if each loop whose trip count is a
 * constant goes round that often, and the others once.
 */
static double
counted_steps(const nir_shader *shader)
{
   /* The analysis writes to the shader, which the runs share. */
   nir_shader *nir = nir_shader_clone(NULL, shader);
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   double total = 0;

   nir_opt_copy_prop(nir);
   nir_metadata_require(impl, nir_metadata_loop_analysis, 0, false);

   nir_foreach_block(block, impl) {
      double steps = exec_list_length(&block->instr_list) + 1;

      for (nir_cf_node *node = &block->cf_node; node; node = node->parent) {
         const nir_loop_info *info = node->type == nir_cf_node_loop
                                        ? nir_cf_node_as_loop(node)->info
                                        : NULL;

         if (info && info->exact_trip_count_known)
            steps *= info->max_trip_count + 1.0;
      }

      total += steps;
   }

   ralloc_free(nir);
   return total;
}

static uint64_t
step_limit(const struct agxc_campaign *campaign,
           const struct agxc_search_candidate *candidate)
{
   const struct agxc_inputs *inputs = candidate->run->inputs;
   uint64_t groups = (uint64_t)inputs->simd_groups * inputs->workgroups;
   uint64_t limit =
      (4000 + 4ull * campaign->incoming->main.instr_count) * groups;

   if (campaign->shortest_run) {
      limit = MAX2(limit, 4 * campaign->shortest_run);
   } else if (candidate->growth) {
      /* The count leaves out copies, of which there may be many. */
      double counted =
         4 * counted_steps(campaign->incoming->nir) * (double)groups;

      limit = MIN2(limit << candidate->growth, MAX2(limit, LONGEST_RUN));

      if (counted <= LONGEST_COUNTED_RUN)
         limit = MAX2(limit, (uint64_t)counted);
   }

   return MIN2(limit, candidate->most_steps ?: UINT64_MAX);
}

uint64_t
agxc_run_candidate(const struct agxc_campaign *campaign,
                   struct agxc_search_candidate *candidate,
                   const struct agxc_style *style,
                   struct agxc_exploration settings)
{
   const struct agxc_reference *incoming = campaign->incoming;
   struct agxc_exploration *exploration = &candidate->exploration;
   struct agxc_inputs *inputs =
      agxc_inputs_create(candidate, incoming, campaign->options, style);
   uint64_t steps = 0;

   util_dynarray_foreach(&candidate->assignments, struct agxc_assignment,
                         assignment)
      agxc_assign_input(inputs, assignment);

   inputs->assignments = &candidate->assignments;

   do {
      ralloc_free(candidate->run);
      candidate->run = agxc_run_create(candidate, inputs);
      *exploration = settings;
      agxc_exploration_init(exploration, candidate->run, incoming);
      agxc_interpret(incoming, candidate->run, step_limit(campaign, candidate),
                     exploration);
      steps += candidate->run->steps;
   } while (exploration->found_race && !candidate->run->unfinished);

   inputs->fixed = true;
   agxc_table_finish(&candidate->run->memory);
   measure(campaign, candidate);
   return steps;
}
