/* SPDX-License-Identifier: MIT */

/* A few tries at inputs for each seed, judged on the incoming shader alone. The
 * best run ends, is defined, has effects, and does the most that earlier seeds
 * did not. A try is either fresh, or the best so far with some of the inputs
 * that it compares set so that the comparisons go the other way.
 */

#include "check/search.h"

#include "check/interpreter/interpreter.h"

#define MAX_TRIES 12

/* Tries after the first good one, and the steps that they may take in all */
#define MAX_EXTRA_TRIES 4
#define MAX_EXTRA_STEPS 60000

struct candidate {
   struct agxc_run *run;
   struct agxc_exploration exploration;
   struct util_dynarray hints;

   /* Instructions that ran, and those of them that no earlier seed ran */
   unsigned instrs, new_instrs;
   unsigned new_outcomes;
};

struct search {
   const struct agxc_reference *incoming;
   const struct agxc_check_options *options;
   const uint8_t *seen;
   uint64_t seed;
   unsigned try;

   /* Tries that reached the step limit */
   unsigned overruns;
   uint64_t extra_steps;

   struct candidate *best;
};

static struct agxc_style
choose_style(const struct search *search)
{
   static const unsigned scales[] = {64, 12, 320, 40, 1200, 128, 4, 4200};

   uint64_t random = agxc_mix(search->seed, search->try);
   unsigned turn = search->seed % AGXC_SEEDS_PER_ROUND;
   unsigned scale = scales[(turn * 3 + search->try) % ARRAY_SIZE(scales)];

   /* After a few failures, give up on what makes runs undefined. */
   bool is_daring = search->try < 6;

   return (struct agxc_style){
      .seed = random,
      .scale = MAX2(scale >> (2 * search->overruns), 2),
      .granule = (turn + search->try) % 3 == 2 ? 4 : 1,
      .tight = turn % 4 == 2 && search->try < 2,
      .wild = turn % 4 == 3 && is_daring,
      .negative_floats = turn % 2 == 1 && is_daring,
   };
}

static uint64_t
step_limit(const struct search *search, const struct agxc_inputs *inputs)
{
   uint64_t each = 4000 + 4ull * search->incoming->main.instr_count;
   uint64_t groups = DIV_ROUND_UP(inputs->threads, AGXC_SIM_LANES);

   /* If small counts do not help, the shader's loops are long by nature. */
   return (each * groups) << (2 * CLAMP(search->overruns, 2, 5) - 4);
}

static void
measure(const struct search *search, struct candidate *candidate)
{
   const uint8_t *outcomes = candidate->exploration.outcomes;

   nir_foreach_block(block, search->incoming->main.impl) {
      nir_instr *first = nir_block_first_instr(block);
      if (!first || !(outcomes[first->index] & AGXC_OUTCOME_RAN))
         continue;

      unsigned end = nir_block_last_instr(block)->index + 1;
      candidate->instrs += end - first->index;

      if (!(search->seen[first->index] & AGXC_OUTCOME_RAN))
         candidate->new_instrs += end - first->index;

      for (unsigned i = first->index; i < end; ++i) {
         candidate->new_outcomes +=
            util_bitcount(outcomes[i] & ~search->seen[i] & ~AGXC_OUTCOME_RAN);
      }
   }
}

static void
run_candidate(struct search *search, struct candidate *candidate,
              const struct agxc_style *style)
{
   const struct agxc_reference *incoming = search->incoming;
   struct agxc_exploration *exploration = &candidate->exploration;
   struct agxc_inputs *inputs =
      agxc_inputs_create(candidate, incoming, search->options, style);

   util_dynarray_foreach(&candidate->hints, struct agxc_hint, hint)
      agxc_apply_hint(inputs, hint);

   exploration->outcomes =
      rzalloc_array(candidate, uint8_t, incoming->main.instr_count);
   util_dynarray_init(&exploration->turns, candidate);

   do {
      ralloc_free(candidate->run);
      candidate->run = agxc_run_create(candidate, inputs);
      exploration->found_race = false;
      agxc_interpret(incoming, candidate->run, step_limit(search, inputs),
                     exploration);
   } while (exploration->found_race && !candidate->run->unfinished);

   inputs->fixed = true;
   measure(search, candidate);
}

static unsigned
defined_effects(const struct agxc_run *run)
{
   unsigned count = 0;

   util_dynarray_foreach(&run->effects.entries, struct agxc_effect, effect)
      count += !effect->value.slack.unknown;

   return count;
}

/* How far a run is from being of no use */
static unsigned
grade(const struct candidate *candidate)
{
   const struct agxc_run *run = candidate->run;

   if (run->unfinished)
      return 0;

   if (!defined_effects(run))
      return 1;

   return run->undefined ? 2 : 3;
}

static bool
is_better(const struct candidate *a, const struct candidate *b)
{
   unsigned grade_a = grade(a), grade_b = grade(b);
   if (grade_a != grade_b)
      return grade_a > grade_b;

   /* An outcome is worth a few instructions: it picks what a select gives. */
   return 4 * (a->new_instrs + 4 * a->new_outcomes) + a->instrs >
          4 * (b->new_instrs + 4 * b->new_outcomes) + b->instrs;
}

/* Adds hints for some of the outcomes that no run has had. */
static bool
steer(const struct search *search, struct candidate *candidate)
{
   const struct candidate *best = search->best;
   unsigned rarity = 1 << (search->try / 2 % 3);
   bool any = false;

   util_dynarray_foreach(&best->hints, struct agxc_hint, hint)
      util_dynarray_append(&candidate->hints, *hint);

   util_dynarray_foreach(&best->exploration.turns, struct agxc_turn, turn) {
      uint8_t had =
         search->seen[turn->instr] | best->exploration.outcomes[turn->instr];
      uint64_t random =
         agxc_mix(agxc_mix(search->seed, search->try), turn->instr);

      if (!(had & turn->outcome) && random % rarity == 0) {
         util_dynarray_append(&candidate->hints, turn->hint);
         any = true;
      }
   }

   return any;
}

static void
try_once(void *mem_ctx, struct search *search)
{
   struct candidate *candidate = rzalloc(mem_ctx, struct candidate);
   struct candidate *best = search->best;
   struct agxc_style style = choose_style(search);

   util_dynarray_init(&candidate->hints, candidate);

   if (search->try % 2 == 1 && !best->run->unfinished) {
      if (steer(search, candidate))
         style = best->run->inputs->style;
      else
         util_dynarray_clear(&candidate->hints);
   }

   run_candidate(search, candidate, &style);
   search->overruns += candidate->run->unfinished && !candidate->hints.size;

   if (best && grade(best) == 3)
      search->extra_steps += candidate->run->steps;

   if (!best || is_better(candidate, best)) {
      search->best = candidate;
      candidate = best;
   }

   ralloc_free(candidate);
}

/* Whether an instruction has not run, or an input could turn a comparison. */
static bool
has_more_to_find(const struct search *search)
{
   const struct agxc_exploration *found = &search->best->exploration;

   util_dynarray_foreach(&found->turns, struct agxc_turn, turn) {
      if (!((search->seen[turn->instr] | found->outcomes[turn->instr]) &
            turn->outcome))
         return true;
   }

   unsigned count = search->incoming->main.instr_count, missed = 0;

   nir_foreach_block(block, search->incoming->main.impl) {
      nir_instr *first = nir_block_first_instr(block);

      if (first &&
          !((search->seen[first->index] | found->outcomes[first->index]) &
            AGXC_OUTCOME_RAN))
         missed += nir_block_last_instr(block)->index + 1 - first->index;
   }

   return missed > count / 16;
}

struct agxc_run *
agxc_search_inputs(void *mem_ctx, const struct agxc_reference *incoming,
                   const struct agxc_check_options *options, uint64_t seed,
                   uint8_t *seen)
{
   struct search search = {incoming, options, seen, seed};

   for (unsigned extra = 0; search.try < MAX_TRIES; ++search.try) {
      try_once(mem_ctx, &search);

      if (!incoming->has_effects || search.overruns > 5)
         break;

      if (grade(search.best) == 3 &&
          (extra++ == MAX_EXTRA_TRIES || !has_more_to_find(&search) ||
           search.extra_steps + search.best->run->steps > MAX_EXTRA_STEPS))
         break;
   }

   if (!search.best->run->unfinished) {
      for (unsigned i = 0; i < incoming->main.instr_count; ++i)
         seen[i] |= search.best->exploration.outcomes[i];
   }

   return search.best->run;
}
