/* SPDX-License-Identifier: MIT */

/* Coverage-guided search for one seed's inputs, using the incoming shader
 * alone. The seed gives a style, which the first try draws its inputs from.
 * Each later try is one of these, in order of preference:
 *
 * - A repair of the last try, if too few of its effects were defined. The
 * solver makes sizes agree, so that no divisor is zero and no index out of
 * range, or else the style is made milder.
 * - The last or the best try, with inputs solved for a branch that leads to
 * code that has not run.
 * - The best try with comparisons flipped, for the other arms of selects.
 * - A fresh draw.
 *
 * The best try terminates, has defined effects, and covers the most that
 * earlier seeds did not.
 */

#include "check/search.h"

#include "check/candidate.h"
#include "check/solver.h"

#define MAX_TRIES    32
#define MAX_REPAIRS  6
#define MAX_SPARSITY 7

/* The times in a row that one branch may be a goal in vain, over all seeds */
#define MAX_MISSES 6

/* Once one try is usable, a seed's search stops after this many steps. */
#define STEP_BUDGET 60000

/* After this many tries that do not end, the shader is taken never to end. */
#define MAX_OVERRUNS 6

/* What an instruction that no seed has run is worth, in others. It lets a short
 * run that takes an early exit win over a long one that shows nothing new.
 */
#define NOVELTY_WEIGHT 32.0

struct input_search {
   struct agxc_campaign *campaign;
   uint64_t seed, steps;
   unsigned try, flips, draws;

   /* Tries that reached the step limit before any ended */
   unsigned overruns;

   /* By branch, the times that it has been a goal on this seed */
   uint8_t *attempts;

   /* These may be the same. The base, one of the others, is what is mutated. */
   struct agxc_search_candidate *best, *last, *base;
};

struct agxc_campaign *
agxc_campaign_create(void *mem_ctx, const struct agxc_reference *incoming,
                     const struct agxc_check_options *options)
{
   struct agxc_campaign *campaign = rzalloc(mem_ctx, struct agxc_campaign);
   unsigned blocks = incoming->main.impl->num_blocks;

   campaign->incoming = incoming;
   campaign->options = options;
   campaign->outcomes =
      rzalloc_array(campaign, uint8_t, incoming->main.instr_count);
   campaign->branches = rzalloc_array(campaign, uint8_t, blocks);
   campaign->misses = rzalloc_array(campaign, uint8_t, blocks);
   campaign->entries = BITSET_RZALLOC(campaign, incoming->entry_count);
   campaign->entries_tried = rzalloc_array(
      campaign, unsigned,
      util_dynarray_num_elements(&incoming->lookups, struct agxc_lookup));
   util_dynarray_init(&campaign->runs_with_lookups, campaign);
   return campaign;
}

static uint64_t
random_for(const struct input_search *search)
{
   return agxc_mix(search->seed, search->try);
}

/* Eight seeds in a row have eight styles. The first four have each feature. */
static struct agxc_style
choose_style(const struct input_search *search)
{
   static const unsigned scales[] = {64, 12, 1200, 320, 40, 128, 5000, 4, 600};
   static const struct agxc_style styles[] = {
      {0},
      {.signs = AGXC_SOME_NEGATIVE, .several_workgroups = true},
      {.tight = true, .high_contrast = true, .position = AGXC_FAR_ALONG_X},
      {.signs = AGXC_OTHERS_NEGATIVE, .edge_values = 24, .unconstrained = true},
      {.position = AGXC_FAR_ALONG_ALL},
      {.signs = AGXC_SOME_NEGATIVE,
       .unconstrained = true,
       .several_workgroups = true},
      {.high_contrast = true, .position = AGXC_FARTHEST},
      {.signs = AGXC_OTHERS_NEGATIVE, .edge_values = 24},
   };

   unsigned index = search->seed % ARRAY_SIZE(styles);
   unsigned scale = scales[(index * 4 + search->try) % ARRAY_SIZE(scales)];
   struct agxc_style style = styles[index];

   style.seed = random_for(search);
   style.scale = MAX2(scale >> (2 * search->overruns), 2);
   style.uneven = search->try > 0 && style.seed % 4 != 0;
   style.granule = (index + search->try) % 3 == 2 ? 4 : 1;
   style.sparsity = search->campaign->sparsity;
   style.tight &= search->try == 0;
   style.unconstrained &= search->try == 0;

   if (search->draws > 1)
      style.position = AGXC_NEAR_ORIGIN;

   return style;
}

/* Extreme values are there to reach undefined corners, so they get more room.
 */
static bool
is_well_defined(const struct agxc_search_candidate *candidate)
{
   return !candidate->run->unfinished &&
          candidate->defined >=
             (candidate->run->inputs->style.edge_values ? 0.8 : 0.95);
}

/* A branch on an inexact float taints the incoming shader's control flow, but
 * not that of the selected NIR. One seed in eight accepts a few undefined
 * effects, to reach the code behind such branches.
 */
static double
score(const struct input_search *search,
      const struct agxc_search_candidate *candidate)
{
   double dilution = (double)candidate->tally.undefined /
                     MAX2((double)search->campaign->compared, 1);
   bool accepts_taint = search->seed % 8 == 5 && candidate->novelty &&
                        candidate->tally.undefined && dilution < 0.08;
   double worth = 0.001 + 0.2 * candidate->defined * candidate->defined;

   if (is_well_defined(candidate))
      worth = 1;
   else if (accepts_taint)
      worth = 0.5;
   else if (search->campaign->compared && candidate->tally.undefined)
      worth /= (1 + 20 * dilution) * (candidate->defined < 0.5 ? 1e6 : 1);

   if (candidate->run->unfinished)
      return 0;

   /* Of two runs that cover as much, take the one that compares more. */
   double words = (double)(candidate->tally.exact + candidate->tally.bounded);
   return worth * (NOVELTY_WEIGHT * candidate->novelty + candidate->instrs + 1 +
                   log2(1 + words));
}

/* Until the base has an effect, it is also after what other seeds ran. */
static unsigned
missed_instrs(const struct input_search *search, nir_block *first,
              nir_block *last)
{
   const struct agxc_search_candidate *base = search->base;
   nir_block **blocks = search->campaign->incoming->main.blocks;
   bool has_effects = base->run->effects.count;
   unsigned count = 0;

   for (unsigned i = first->index; i <= last->index; ++i) {
      if (!agxc_block_has_run(base->exploration.outcomes, blocks[i]) &&
          !(has_effects &&
            agxc_block_has_run(search->campaign->outcomes, blocks[i])))
         count += agxc_block_size(blocks[i]);
   }

   return count;
}

/* The unrun instructions that a goal may lead to, or 0 if it is not worth a try
 */
static unsigned
weight_of(const struct input_search *search, const struct agxc_goal *goal)
{
   if (goal->kind != AGXC_GOAL_BRANCH)
      return 0;

   const struct agxc_exploration *found = &search->base->exploration;
   nir_if *nif = goal->branch;
   unsigned index = agxc_branch_index(nif);
   unsigned covered =
      found->branches[index] | search->campaign->branches[index];
   bool side = agxc_goal_condition(&found->constraints, goal, 0)->wanted;
   unsigned bit = side ? AGXC_COVERED_TRUE : AGXC_COVERED_FALSE;

   nir_block *first =
      side ? nir_if_first_then_block(nif) : nir_if_first_else_block(nif);
   nir_block *last =
      side ? nir_if_last_then_block(nif) : nir_if_last_else_block(nif);

   if (search->attempts[index] >= 2 ||
       search->campaign->misses[index] >= MAX_MISSES)
      return 0;

   /* Staying in a loop leads to the rest of its body, and to a further trip. */
   if (agxc_exits_loop(nif) && !nir_block_ends_in_break(last)) {
      last = nir_cf_node_cf_tree_last(nif->cf_node.parent);
      bit |= bit << AGXC_COVERED_AGAIN_SHIFT;
   }

   bool is_new = (bit & ~covered) && search->campaign->misses[index] < 2;
   return missed_instrs(search, first, last) + is_new;
}

/* Solves for one branch, drawn with a weight of the unrun code behind it. */
static bool
aim_at_branch(struct input_search *search,
              struct agxc_search_candidate *candidate)
{
   struct agxc_constraints *constraints =
      &search->base->exploration.constraints;
   uint64_t random = random_for(search);

   for (;;) {
      const struct agxc_goal *chosen = NULL;
      uint64_t total = 0;

      util_dynarray_foreach(&constraints->goals, struct agxc_goal, goal) {
         unsigned weight = weight_of(search, goal);
         total += weight;
         random = agxc_mix(random, 0);

         if (weight && random % total < weight)
            chosen = goal;
      }

      if (!chosen)
         return false;

      /* The best try keeps its own terms, for the next goal. */
      struct agxc_constraints copy = *constraints;
      copy.terms.data = ralloc_memdup(NULL, copy.terms.data, copy.terms.size);
      bool is_solved =
         agxc_solve(&copy, chosen, random, &candidate->assignments);
      ralloc_free(copy.terms.data);

      unsigned index = agxc_branch_index(chosen->branch);
      search->attempts[index]++;
      search->campaign->misses[index]++;

      if (is_solved) {
         candidate->aim = chosen->branch;
         return true;
      }
   }
}

/* Flips all, or some, of the comparisons that have only gone one way. A shader
 * that tests a result shows that result only if all its parts compare equal.
 */
static bool
flip_comparisons(struct input_search *search,
                 struct agxc_search_candidate *candidate)
{
   const struct agxc_exploration *found = &search->best->exploration;
   unsigned rarity = 1 << search->flips++;
   const nir_instr *last = NULL;

   util_dynarray_foreach(&found->flips, struct agxc_flip, flip) {
      const nir_instr *instr = &flip->comparison->instr;
      unsigned covered = search->campaign->outcomes[instr->index] |
                         found->outcomes[instr->index];

      if (instr != last && !(covered & flip->outcome) &&
          agxc_mix(random_for(search), instr->index) % rarity == 0)
         util_dynarray_append(&candidate->assignments, flip->assignment);

      last = instr;
   }

   return candidate->assignments.size > search->best->assignments.size;
}

/* Takes away the feature that most likely made effects undefined. */
static bool
make_milder(const struct agxc_search_candidate *last, struct agxc_style *style)
{
   /* A bound that grows through an exponential leaves no bound at all. */
   bool has_no_other_cause = !last->run->undefined && !style->edge_values &&
                             !style->unconstrained && last->run->has_lost_bound;
   bool is_imprecise =
      last->tally.too_wide * 2 > last->tally.undefined || has_no_other_cause;

   if (is_imprecise && style->signs && (style->sparsity >= 2 || last->repairs))
      style->signs = AGXC_POSITIVE;
   else if (is_imprecise && style->sparsity < MAX_SPARSITY)
      style->sparsity =
         MIN2(style->sparsity + (last->defined < 0.8 ? 2 : 1), MAX_SPARSITY);
   else if (style->unconstrained || style->tight)
      style->unconstrained = style->tight = false;
   else if (style->edge_values)
      style->edge_values *=
         style->edge_values < 1000 && last->defined > 0.1 ? 8 : 0;
   else if (style->several_workgroups)
      style->several_workgroups = false;
   else if (last->run->has_race && last->run->widely_tainted && !style->minimal)
      style->minimal = true;
   else if (style->signs)
      style->signs = AGXC_POSITIVE;
   else if (style->high_contrast)
      style->high_contrast = false;
   else if (style->position)
      style->position = AGXC_NEAR_ORIGIN;
   else if (last->run->has_race && !style->minimal)
      style->minimal = true;
   else
      return false;

   return true;
}

static bool
repair(struct input_search *search, struct agxc_search_candidate *candidate,
       struct agxc_style *style)
{
   struct agxc_search_candidate *last = search->last;
   struct agxc_constraints *constraints = &last->exploration.constraints;
   unsigned failures = 0;

   candidate->repairs = last->repairs + 1;
   candidate->aim = last->aim;

   util_dynarray_foreach(&constraints->goals, struct agxc_goal, goal) {
      if (goal->kind == AGXC_GOAL_DEFINED && failures < 3 &&
          !agxc_is_met(constraints, agxc_goal_condition(constraints, goal, 0)))
         failures += !agxc_solve(constraints, goal, random_for(search),
                                 &candidate->assignments);
   }

   bool is_solved = candidate->assignments.size > last->assignments.size;
   return (is_solved && !last->repairs && !style->unconstrained) ||
          make_milder(last, style) || is_solved;
}

static bool
is_worth_repairing(const struct input_search *search)
{
   const struct agxc_search_candidate *last = search->last,
                                      *best = search->best;

   return !last->run->unfinished && last->tally.undefined &&
          !is_well_defined(last) && last->repairs < MAX_REPAIRS &&
          (!is_well_defined(best) || last->novelty > best->novelty);
}

/* Returns NULL if there is nothing more to try. */
static struct agxc_search_candidate *
plan_try(struct input_search *search, struct agxc_style *style)
{
   const struct agxc_search_candidate *best = search->best;
   struct agxc_search_candidate *candidate;

   if (best && is_worth_repairing(search)) {
      candidate =
         agxc_create_candidate(search->campaign, &search->last->assignments);
      *style = search->last->run->inputs->style;

      if (repair(search, candidate, style))
         return candidate;

      ralloc_free(candidate);
   }

   /* New code with no effect is often the first of several guards. */
   if (best && search->last != best && search->last->aim &&
       search->last->novelty && !search->last->run->effects.count) {
      search->base = search->last;
      candidate =
         agxc_create_candidate(search->campaign, &search->base->assignments);
      *style = search->base->run->inputs->style;

      if (aim_at_branch(search, candidate))
         return candidate;

      ralloc_free(candidate);
   }

   search->base = search->best;

   /* The same style gives the same pointers, so the assignments still apply. */
   if (best && !best->run->unfinished &&
       (is_well_defined(best) || !best->tally.undefined || search->draws > 1)) {
      candidate = agxc_create_candidate(search->campaign, &best->assignments);
      *style = best->run->inputs->style;

      if (aim_at_branch(search, candidate) ||
          (search->flips < 2 && flip_comparisons(search, candidate)))
         return candidate;

      ralloc_free(candidate);
   }

   if (best && !best->run->unfinished) {
      const struct agxc_function *main = &search->campaign->incoming->main;
      bool has_gaps = missed_instrs(search, nir_start_block(main->impl),
                                    nir_impl_last_block(main->impl)) >
                      main->instr_count / 32;

      if (search->draws >= (!is_well_defined(best) ? 4 : has_gaps ? 3 : 1))
         return NULL;
   }

   *style = choose_style(search);
   search->draws++;
   return agxc_create_candidate(search->campaign, NULL);
}

static bool
try_once(struct input_search *search)
{
   struct agxc_campaign *campaign = search->campaign;
   struct agxc_style style;
   struct agxc_search_candidate *candidate = plan_try(search, &style);
   struct agxc_search_candidate *best = search->best;

   if (!candidate)
      return false;

   /* The first overruns shrink the counts. If that does not end the loops,
    * their trip counts are constants, and the limit must grow.
    */
   if (search->overruns > 2 && !campaign->never_ends)
      candidate->growth = 3 * (search->overruns - 2);

   /* Once a usable try exists, long ones are cut short. */
   if (best && is_well_defined(best))
      candidate->most_steps = MAX2(STEP_BUDGET, best->run->steps * 2);

   search->steps += agxc_run_candidate(
      campaign, candidate, &style,
      (struct agxc_exploration){
         .wants_goals = true,
         .prefers_last_lane = !style.minimal && random_for(search) % 4 != 0,
      });

   if (candidate->run->unfinished && (!best || best->run->unfinished))
      search->overruns++;

   /* A loop over the grid is as long as the position is far. */
   search->draws += candidate->run->unfinished && style.position;

   if (search->last != best)
      ralloc_free(search->last);

   search->last = candidate;

   if (!best || score(search, candidate) > score(search, best)) {
      ralloc_free(best);
      search->best = candidate;

      if (candidate->aim)
         campaign->misses[agxc_branch_index(candidate->aim)] = 0;
   }

   return true;
}

static bool
may_try_again(const struct input_search *search)
{
   const struct agxc_campaign *campaign = search->campaign;
   const struct agxc_search_candidate *best = search->best;
   unsigned tries = campaign->options->tries ?: MAX_TRIES;

   if (!campaign->incoming->has_effects)
      return false;

   if (best->run->unfinished)
      return search->overruns < (campaign->never_ends ? 1 : MAX_OVERRUNS);

   if (!is_well_defined(best)) {
      return best->run->inputs->generated && search->try < tries + 2 &&
             search->steps < 4ull * STEP_BUDGET >> MIN2(campaign->failures, 4);
   }

   return search->try < tries &&
          search->steps <
             STEP_BUDGET * (is_worth_repairing(search) ? 3ull : 1ull);
}

static void
add_coverage(struct agxc_campaign *campaign, struct agxc_search_candidate *best)
{
   const struct agxc_reference *incoming = campaign->incoming;
   bool has_new_lookup = false;

   util_dynarray_foreach(&incoming->lookups, struct agxc_lookup, lookup) {
      has_new_lookup |=
         agxc_block_has_run(best->exploration.outcomes, lookup->instr->block) &&
         !agxc_block_has_run(campaign->outcomes, lookup->instr->block);
   }

   if (has_new_lookup)
      util_dynarray_append(&campaign->runs_with_lookups, best->run);

   for (unsigned i = 0; i < incoming->main.instr_count; ++i)
      campaign->outcomes[i] |= best->exploration.outcomes[i];

   for (unsigned i = 0; i < incoming->main.impl->num_blocks; ++i)
      campaign->branches[i] |= best->exploration.branches[i];

   uint64_t compared = best->tally.exact + best->tally.bounded;

   best->run->has_new_code = best->novelty > 0 && compared;
   campaign->compared += compared;

   campaign->failures = compared ? 0 : campaign->failures + 1;

   if (is_well_defined(best))
      campaign->sparsity = MIN2(best->run->inputs->style.sparsity, 3);

   campaign->shortest_run =
      MIN2(campaign->shortest_run ?: UINT64_MAX, best->run->steps);
}

struct agxc_run *
agxc_search_inputs(struct agxc_campaign *campaign, uint64_t seed)
{
   struct input_search search = {campaign, seed};
   unsigned blocks = campaign->incoming->main.impl->num_blocks;
   search.attempts = rzalloc_array(NULL, uint8_t, blocks);

   while (try_once(&search)) {
      search.try++;

      if (!may_try_again(&search))
         break;
   }

   if (search.last != search.best)
      ralloc_free(search.last);

   if (!search.best->run->unfinished)
      add_coverage(campaign, search.best);

   campaign->never_ends = !campaign->shortest_run;

   ralloc_free(search.attempts);
   return search.best->run;
}
