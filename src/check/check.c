/* SPDX-License-Identifier: MIT */

#include "check/check.h"

#include <inttypes.h>

#include "check/compare.h"
#include "check/interpreter/interpreter.h"
#include "check/search.h"
#include "check/simulate.h"
#include "sim/shader_part.h"

/* Compiled code that takes this many times the steps of the incoming shader is
 * not going to end.
 */
#define STEP_ALLOWANCE 256

#define SHORT_CHECK_STEPS 20000

#define EXPECTATION_ROUNDS 3

struct agxc_checker {
   struct agxc_check_options options;
   struct agxc_reference *incoming;

   /* The incoming shader's runs so far in one round of seeds, and all their
    * outcomes
    */
   uint64_t round;
   struct agxc_run *runs[AGXC_SEEDS_PER_ROUND];
   uint8_t *seen;
};

/* One binary's check, as it goes from seed to seed */
struct trial {
   struct agxc_checker *checker;
   struct agxc_reference *selected;
   struct agxc_simulation simulation;
   uint64_t *counts, seed;

   /* Of the incoming shader, on the seeds so far */
   uint64_t steps;

   struct agxc_check_result *result;

   /* Whether any run compared something with each reference */
   bool matches_selected, matches_incoming;
};

const char *
agxc_verdict_name(enum agxc_verdict verdict)
{
   static const char *const names[] = {
      [AGXC_VERDICT_PASS] = "pass",
      [AGXC_VERDICT_NO_EFFECT] = "no effect",
      [AGXC_VERDICT_INCONCLUSIVE] = "inconclusive",
      [AGXC_VERDICT_DIFFERS] = "differs",
      [AGXC_VERDICT_HAZARD] = "hazard",
   };

   return names[verdict];
}

struct agxc_checker *
agxc_checker_create(const nir_shader *incoming,
                    const struct agxc_check_options *options)
{
   struct agxc_checker *checker = rzalloc(NULL, struct agxc_checker);

   if (options)
      checker->options = *options;

   checker->incoming = agxc_reference_create(checker, incoming, true);
   return checker;
}

void
agxc_checker_destroy(struct agxc_checker *checker)
{
   ralloc_free(checker);
}

static const struct agxc_run *
incoming_run(struct agxc_checker *checker, uint64_t seed)
{
   uint64_t round = seed / AGXC_SEEDS_PER_ROUND;
   unsigned turn = seed % AGXC_SEEDS_PER_ROUND;

   /* A round's runs belong to its outcomes. */
   if (!checker->seen || checker->round != round) {
      ralloc_free(checker->seen);
      memset(checker->runs, 0, sizeof(checker->runs));
      checker->round = round;
      checker->seen =
         rzalloc_array(checker, uint8_t, checker->incoming->main.instr_count);
   }

   for (unsigned i = checker->options.tries ? turn : 0; i <= turn; ++i) {
      if (!checker->runs[i]) {
         checker->runs[i] = agxc_search_inputs(checker->seen, checker->incoming,
                                               &checker->options,
                                               seed - turn + i, checker->seen);
      }
   }

   return checker->runs[turn];
}

static uint64_t
step_allowance(const struct agxc_checker *checker, const struct agxc_run *run)
{
   unsigned groups = DIV_ROUND_UP(run->inputs->threads, AGXC_SIM_LANES);
   uint64_t steps = run->steps + checker->incoming->main.instr_count;

   /* After an undefined run, not ending would prove nothing. */
   return 4096 +
          steps * (run->undefined ? 4 : STEP_ALLOWANCE) / MIN2(groups, 4);
}

static enum agxc_verdict
report(struct trial *trial, enum agxc_verdict verdict, const char *lead,
       const char *text)
{
   snprintf(trial->result->message, sizeof(trial->result->message),
            "seed %" PRIu64 ": %s%s", trial->seed, lead, text);
   return verdict;
}

/* Where NIR's behaviour is undefined, a correct binary may do these. */
static bool
follows_from_undefined(enum agxc_sim_status status)
{
   return status == AGXC_SIM_STEP_LIMIT || status == AGXC_SIM_OUT_OF_BOUNDS ||
          status == AGXC_SIM_MISALIGNED || status == AGXC_SIM_BAD_STACK ||
          status == AGXC_SIM_BAD_BARRIER;
}

static enum agxc_verdict
judge_stop(struct trial *trial, enum agxc_sim_status status,
           const char *undefined, const struct agxc_error *error)
{
   if (undefined && follows_from_undefined(status))
      return report(trial, AGXC_VERDICT_INCONCLUSIVE, "", undefined);

   if (status == AGXC_SIM_STEP_LIMIT) {
      return report(trial, AGXC_VERDICT_DIFFERS,
                    "the NIR ends and the binary does not: ", error->message);
   }

   return report(trial, AGXC_VERDICT_HAZARD, "", error->message);
}

static enum agxc_verdict
judge_effects(struct trial *trial, const struct agxc_run *incoming,
              const struct agxc_run *selected, const struct agxc_run *actual)
{
   struct agxc_check_result *result = trial->result;
   enum agxc_comparison comparison = AGXC_SAME;
   struct agxc_error difference;

   if (selected) {
      comparison =
         agxc_compare_effects(selected, actual, &result->selected, &difference);
   }

   if (comparison == AGXC_DIFFERENT) {
      return report(trial, AGXC_VERDICT_DIFFERS,
                    "against the NIR that selection saw, ", difference.message);
   }

   trial->matches_selected |= comparison == AGXC_SAME;
   comparison =
      agxc_compare_effects(incoming, actual, &result->incoming, &difference);

   if (comparison == AGXC_DIFFERENT) {
      return report(trial, AGXC_VERDICT_DIFFERS,
                    "against the NIR as it came in, ", difference.message);
   }

   trial->matches_incoming |= comparison == AGXC_SAME;

   if (!trial->checker->incoming->needs_coherence &&
       !agxc_check_incoherent(actual, &difference))
      return report(trial, AGXC_VERDICT_DIFFERS, "", difference.message);

   bool may_speculate = trial->simulation.key->dev.soft_fault ||
                        trial->checker->incoming->may_speculate;

   if (!may_speculate && !incoming->undefined &&
       !agxc_check_speculation(actual, &difference))
      return report(trial, AGXC_VERDICT_HAZARD, "", difference.message);

   return report(trial, AGXC_VERDICT_INCONCLUSIVE, "",
                 incoming->undefined ?: "no effect has a defined value");
}

/* Never a pass: that takes all the seeds. `exploration` may be NULL. */
static enum agxc_verdict
check_run(void *mem_ctx, struct trial *trial, const struct agxc_run *incoming,
          struct agxc_exploration *exploration)
{
   struct agxc_run *selected = NULL;

   if (incoming->unfinished)
      return report(trial, AGXC_VERDICT_INCONCLUSIVE, "", incoming->unfinished);

   uint64_t steps = step_allowance(trial->checker, incoming);
   struct agxc_sim_launch settings = {.step_limit = steps,
                                      .counts = trial->counts};
   struct agxc_sim_result result;
   struct agxc_error error;

   trial->simulation.expected = incoming;
   trial->simulation.run = agxc_run_create(mem_ctx, incoming->inputs);

   if (trial->selected) {
      selected = agxc_run_create(mem_ctx, incoming->inputs);
      agxc_interpret(trial->selected, selected, steps * 4, exploration);
   }

   /* The compiler may have settled what was undefined when it came in. */
   bool is_settled = selected && !selected->undefined && !selected->unfinished;

   if (!agxc_simulate(&trial->simulation, &settings, &result, &error)) {
      bool is_excused = !is_settled || result.status == AGXC_SIM_STEP_LIMIT;
      return judge_stop(trial, result.status,
                        is_excused ? incoming->undefined : NULL, &error);
   }

   if (selected && selected->unfinished)
      return report(trial, AGXC_VERDICT_INCONCLUSIVE, "", selected->unfinished);

   return judge_effects(trial, incoming, selected, trial->simulation.run);
}

static enum agxc_verdict
check_seed(void *mem_ctx, struct trial *trial)
{
   const struct agxc_run *incoming = incoming_run(trial->checker, trial->seed);
   trial->steps += incoming->steps;

   if (!trial->selected || incoming->steps > SHORT_CHECK_STEPS)
      return check_run(mem_ctx, trial, incoming, NULL);

   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;

   /* An input that meets one expectation may move another. */
   for (unsigned i = 0; incoming; ++i) {
      struct agxc_exploration exploration = {
         rzalloc_array(mem_ctx, uint8_t, trial->selected->main.instr_count)};
      util_dynarray_init(&exploration.turns, mem_ctx);

      verdict = check_run(mem_ctx, trial, incoming, &exploration);
      if (agxc_verdict_is_failure(verdict) || i == EXPECTATION_ROUNDS)
         break;

      incoming = agxc_meet_expectations(mem_ctx, trial->checker->incoming,
                                        incoming->inputs, &exploration);
   }

   return verdict;
}

static bool
wants_another_seed(const struct trial *trial)
{
   unsigned wanted = trial->checker->options.seeds;
   bool is_open = trial->checker->incoming->has_effects &&
                  (!trial->matches_incoming ||
                   (trial->selected && !trial->matches_selected));

   if (!wanted) {
      wanted = is_open || trial->steps < SHORT_CHECK_STEPS
                  ? AGXC_CHECK_MOST_SEEDS
                  : AGXC_CHECK_FEWEST_SEEDS;
   }

   return trial->result->seeds < wanted;
}

static enum agxc_verdict
check_seeds(struct trial *trial)
{
   const struct agxc_check_options *options = &trial->checker->options;
   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;

   for (unsigned i = 0; wants_another_seed(trial); ++i) {
      trial->result->seeds++;
      void *mem_ctx = ralloc_context(NULL);
      trial->seed = options->first_seed + i;
      verdict = check_seed(mem_ctx, trial);
      ralloc_free(mem_ctx);

      if (agxc_verdict_is_failure(verdict))
         return verdict;
   }

   struct agxc_check_result *result = trial->result;

   if (!trial->checker->incoming->has_effects) {
      snprintf(result->message, sizeof(result->message),
               "inconclusive: the shader has no effect to compare");
      return AGXC_VERDICT_NO_EFFECT;
   }

   if (!trial->matches_selected || !trial->matches_incoming)
      return AGXC_VERDICT_INCONCLUSIVE;

   result->message[0] = '\0';
   return AGXC_VERDICT_PASS;
}

enum agxc_verdict
agxc_check(struct agxc_checker *checker, const nir_shader *selected,
           const struct agx_shader_part *part, const struct agx_shader_key *key,
           struct agxc_check_result *result)
{
   struct agxc_sim_binary binary = agxc_sim_describe(part, key);
   struct agxc_error error;
   struct agxc_sim_program *program = agxc_sim_load(&binary, &error);

   *result = (struct agxc_check_result){0};

   if (!program) {
      snprintf(result->message, sizeof(result->message), "%s", error.message);
      return AGXC_VERDICT_HAZARD;
   }

   result->instrs = agxc_sim_instr_count(program);

   struct trial trial = {
      .checker = checker,
      .simulation = {program, part, key, checker->incoming},
      .counts = rzalloc_array(NULL, uint64_t, result->instrs),
      .result = result,
   };

   if (selected)
      trial.selected = agxc_reference_create(trial.counts, selected, false);

   enum agxc_verdict verdict = check_seeds(&trial);

   for (unsigned i = 0; i < result->instrs; ++i)
      result->instrs_run += trial.counts[i] != 0;

   ralloc_free(trial.counts);
   agxc_sim_free(program);
   return verdict;
}

bool
agxc_check_simulate(struct agxc_checker *checker,
                    const struct agx_shader_part *part,
                    const struct agx_shader_key *key, uint64_t seed,
                    const struct agxc_sim_launch *settings,
                    struct agxc_sim_result *result, struct agxc_error *error)
{
   struct agxc_sim_binary binary = agxc_sim_describe(part, key);
   struct agxc_sim_program *program = agxc_sim_load(&binary, error);

   if (!program) {
      if (result)
         *result = (struct agxc_sim_result){AGXC_SIM_BAD_INSTRUCTION};
      return false;
   }

   const struct agxc_run *expected = incoming_run(checker, seed);
   struct agxc_sim_launch limited = *settings;
   struct agxc_simulation simulation = {
      program,           part,     key,
      checker->incoming, expected, agxc_run_create(NULL, expected->inputs),
   };

   limited.step_limit = limited.step_limit ?: step_allowance(checker, expected);
   bool ok = agxc_simulate(&simulation, &limited, result, error);

   ralloc_free(simulation.run);
   agxc_sim_free(program);
   return ok;
}
