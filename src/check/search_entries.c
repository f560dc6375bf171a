/* SPDX-License-Identifier: MIT */

/* Finds inputs that read the entries of tables that no seed's run has read. */

#include "check/candidate.h"
#include "check/solver.h"

/* The entries that one lookup may fail to reach, in one run */
#define MAX_ENTRY_FAILURES 64

/* Solves a goal for the next entry of its lookup that has not been read. */
static void
aim_at_entry(struct agxc_campaign *campaign,
             struct agxc_constraints *constraints, const struct agxc_goal *goal,
             struct util_dynarray *assignments, unsigned *failures)
{
   const struct agxc_lookup *lookup =
      agxc_lookup_at(campaign->incoming, goal->lookup);
   unsigned *next = &campaign->entries_tried[goal->lookup];

   while (*next < lookup->count && *failures < MAX_ENTRY_FAILURES) {
      unsigned entry = *next;
      *next += lookup->step;

      if (BITSET_TEST(campaign->entries, lookup->first_bit + entry))
         continue;

      agxc_goal_condition(constraints, goal, 0)->wanted =
         lookup->origin + entry;

      if (agxc_solve(constraints, goal, entry, assignments))
         return;

      ++*failures;
   }
}

/* The base is run again for its goals, which the seeds' searches do not keep.
 */
static struct agxc_run *
search_entries_from(struct agxc_campaign *campaign,
                    const struct agxc_inputs *base)
{
   struct agxc_search_candidate *scout =
      agxc_create_candidate(NULL, base->assignments);
   struct agxc_search_candidate *candidate =
      agxc_create_candidate(campaign, base->assignments);
   struct agxc_constraints *constraints = &scout->exploration.constraints;
   unsigned first =
      util_dynarray_num_elements(base->assignments, struct agxc_assignment);
   unsigned failures = 0;

   agxc_run_candidate(campaign, scout, &base->style,
                      (struct agxc_exploration){.entries = campaign->entries,
                                                .wants_entries = true});

   util_dynarray_foreach(&constraints->goals, struct agxc_goal, goal) {
      if (campaign->entries_tried[goal->lookup] <
             agxc_lookup_at(campaign->incoming, goal->lookup)->count &&
          !agxc_goal_uses(constraints, goal, &candidate->assignments, first))
         aim_at_entry(campaign, constraints, goal, &candidate->assignments,
                      &failures);
   }

   ralloc_free(scout);

   if (candidate->assignments.size == base->assignments->size) {
      ralloc_free(candidate);
      return NULL;
   }

   agxc_run_candidate(campaign, candidate, &base->style,
                      (struct agxc_exploration){.entries = campaign->entries});

   /* Such entries are not part of a table, but of an array yet to be written.
    */
   if (candidate->defined < 0.5) {
      ralloc_free(candidate);
      return NULL;
   }

   return candidate->run;
}

struct agxc_run *
agxc_search_entries(struct agxc_campaign *campaign)
{
   while (campaign->runs_with_lookups.size) {
      const struct agxc_run *base =
         util_dynarray_top(&campaign->runs_with_lookups, struct agxc_run *);
      struct agxc_run *run = search_entries_from(campaign, base->inputs);

      if (run)
         return run;

      (void)util_dynarray_pop(&campaign->runs_with_lookups, struct agxc_run *);
   }

   return NULL;
}
