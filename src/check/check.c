/* SPDX-License-Identifier: MIT */

/* The checker: differential testing of one binary against its NIR.
 *
 * Algorithm. For each seed:
 *
 * 1. search.c chooses inputs, by running the incoming NIR on the interpreter
 *    several times and keeping the run that covers the most new code with
 *    defined results. solver.c finds the inputs that a branch needs. The
 *    incoming NIR is the earliest that the shader has; source.c binds that of
 *    a kernel.
 * 2. The interpreter runs the selected NIR (the shader as instruction selection
 *    saw it) on those inputs.
 * 3. simulate.c runs the binary on the simulator, which stops at any hazard.
 *    Where the schedule cannot change the results, SIMD groups are interleaved.
 * 4. compare.c compares the binary's effects with those of each NIR run, and
 *    ordering.c each thread's order of accesses and fences.
 *
 * After the last seed, further runs read the remaining entries of tables.
 *
 * The incoming NIR checks the whole compiler, but must allow for every rewrite
 * that its float flags permit. The selected NIR checks only the back end, and
 * does so bit for bit.
 *
 * Literature. This is translation validation (Pnueli, Siegel and Singerman,
 * 1998) by differential testing (McKeeman, 1998), so it finds errors and proves
 * nothing. The input search is coverage-guided, and flips comparisons as
 * concolic testing does (Godefroid, Klarlund and Sen, "DART", 2005). Undefined
 * values are tracked bit by bit, as in Memcheck (Seward and Nethercote, 2005).
 * Float tolerances are a running error analysis (Higham, "Accuracy and
 * Stability of Numerical Algorithms", section 3.3).
 *
 * Data. model/ holds what the interpreter and the simulator's callbacks share,
 * and includes neither of them:
 *
 *    agxc_location   names a word of input, memory or output
 *    agxc_nir_value  a value's bits, its undefined bits and its error bound
 *    agxc_reference  a private, numbered copy of a NIR shader
 *    agxc_inputs     all that a run reads from outside, generated on first use
 *    agxc_run        one execution's memory and effects
 *
 * Invariants.
 *
 * - Only the incoming NIR's run chooses inputs. They are then fixed, so every
 *   other run reads the same values, and none depends on the binary.
 * - A tolerance only excuses a difference. It never changes the bits that the
 *   interpreter goes on with.
 * - A correct binary never fails. What NIR leaves undefined taints a value or a
 *   thread's control flow, and tainted effects are not compared.
 * - The interpreter shares no arithmetic with the simulator or the compiler.
 */

#include "check/check.h"

#include <inttypes.h>

#include "check/compare.h"
#include "check/interpreter/interpreter.h"
#include "check/ordering.h"
#include "check/search.h"
#include "check/simulate.h"
#include "check/source.h"
#include "sim/shader_part.h"

/* A binary is taken not to terminate once it has run this many times the steps
 * of the incoming shader.
 */
#define STEP_ALLOWANCE 256

/* Below this many interpreter steps, further runs are cheap. */
#define SHORT_CHECK_STEPS 20000

/* Past this many, a check that is thorough needs no more seeds. */
#define LONG_CHECK_STEPS (1 << 22)

/* The most calls of agxc_meet_expectations for one seed */
#define EXPECTATION_ROUNDS 3

/* By default a check uses the fewest seeds, or the usual number if the runs are
 * short. If it is not yet thorough, it goes on while seeds find new code.
 */
#define FEWEST_SEEDS 4
#define USUAL_SEEDS  12
#define MOST_SEEDS   64

/* Seeds in a row that find no new code, after which that stops */
#define PATIENCE 4

/* The steps that runs for the entries of tables may take in all, and the least
 * that each counts for
 */
#define TABLE_STEPS     300000
#define TABLE_RUN_STEPS 64

/* What a binary may run, for each SIMD group, when the interpreter gave up */
#define UNGUIDED_STEPS (1 << 18)

struct agxc_checker {
   struct agxc_check_options options;
   struct agxc_reference *incoming;

   /* Seeds come in rounds of MOST_SEEDS, each with a campaign of its own. These
    * are the latest round's runs of the incoming shader.
    */
   uint64_t round;
   struct agxc_campaign *campaign;
   struct agxc_run *runs[MOST_SEEDS];

   /* Of struct agxc_run *: those found for the entries of tables */
   struct util_dynarray table_runs;
};

/* One binary's check, as it goes from seed to seed */
struct check_state {
   struct agxc_checker *checker;
   struct agxc_reference *selected;

   /* What is checked: a binary, or else NIR */
   struct agxc_simulation simulation;
   struct agxc_reference *rewritten;
   uint64_t *counts, seed;

   /* Of the incoming shader, on the seeds so far */
   uint64_t steps;
   unsigned seeds_without_new_code, unfinished_seeds;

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

   assert(verdict < ARRAY_SIZE(names));
   return names[verdict];
}

double
agxc_share_run(const struct agxc_check_result *result)
{
   return result->instrs ? (double)result->instrs_run / result->instrs : 1;
}

static double
share_of(const struct agxc_check_tally *tally, double if_empty)
{
   double compared = (double)(tally->exact + tally->bounded);
   double total = compared + (double)tally->undefined;

   return total > 0 ? compared / total : if_empty;
}

double
agxc_share_compared(const struct agxc_check_result *result)
{
   return MIN2(share_of(&result->incoming, 0), share_of(&result->selected, 1));
}

bool
agxc_is_thorough(const struct agxc_check_result *result)
{
   return agxc_share_run(result) >= AGXC_STRICT_SHARE &&
          agxc_share_compared(result) >= AGXC_STRICT_SHARE;
}

/* Rounds down, so that a share that is too low never reads as 90%. */
static double
percent(double share)
{
   return floor(share * 1000 + 1e-9) / 10;
}

char *
agxc_describe_shares(void *mem_ctx, const struct agxc_check_result *result)
{
   const struct agxc_check_tally *words = &result->incoming;

   return ralloc_asprintf(
      mem_ctx,
      "%u of %u instructions run (%.1f%%) and %.1f%% of %" PRIu64
      " words of effects compared",
      result->instrs_run, result->instrs, percent(agxc_share_run(result)),
      percent(agxc_share_compared(result)),
      words->exact + words->bounded + words->undefined);
}

struct agxc_checker *
agxc_checker_create(const nir_shader *incoming,
                    const struct agxc_check_options *options)
{
   struct agxc_checker *checker = rzalloc(NULL, struct agxc_checker);

   if (options)
      checker->options = *options;

   nir_shader *nir = nir_shader_clone(NULL, incoming);

   if (checker->options.kernel)
      agxc_lower_source(nir, checker->options.kernel);

   checker->incoming = agxc_reference_create(checker, nir, true);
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
   unsigned round_size = checker->options.tries ? 1 : MOST_SEEDS;
   uint64_t round = (seed - checker->options.first_seed) / round_size;
   unsigned position = (seed - checker->options.first_seed) % round_size;

   if (!checker->campaign || checker->round != round) {
      ralloc_free(checker->campaign);
      memset(checker->runs, 0, sizeof(checker->runs));
      checker->round = round;
      checker->campaign =
         agxc_campaign_create(checker, checker->incoming, &checker->options);
      util_dynarray_init(&checker->table_runs, checker->campaign);
   }

   for (unsigned i = 0; i <= position; ++i) {
      if (!checker->runs[i])
         checker->runs[i] =
            agxc_search_inputs(checker->campaign, seed - position + i);
   }

   return checker->runs[position];
}

static uint64_t
step_allowance(const struct agxc_checker *checker, const struct agxc_run *run)
{
   unsigned groups = run->inputs->simd_groups * run->inputs->workgroups;

   if (run->unfinished)
      return UNGUIDED_STEPS / MIN2(groups, 4);
   uint64_t steps = run->steps + checker->incoming->main.instr_count;

   /* If the run is undefined the binary may loop forever, so give up early. */
   return 4096 +
          steps * (run->undefined ? 4 : STEP_ALLOWANCE) / MIN2(groups, 4);
}

static enum agxc_verdict
report(struct check_state *state, enum agxc_verdict verdict, const char *lead,
       const char *text)
{
   snprintf(state->result->message, sizeof(state->result->message),
            "seed %" PRIu64 ": %s%s", state->seed, lead, text);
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
judge_stop(struct check_state *state, enum agxc_sim_status status,
           const char *undefined, const struct agxc_error *error)
{
   if (undefined && follows_from_undefined(status))
      return report(state, AGXC_VERDICT_INCONCLUSIVE, "", undefined);

   if (status == AGXC_SIM_STEP_LIMIT) {
      return report(state, AGXC_VERDICT_DIFFERS,
                    "the NIR ends and the binary does not: ", error->message);
   }

   return report(state, AGXC_VERDICT_HAZARD, "", error->message);
}

/* Variables that a compiler removes move the others in shared memory. */
static enum agxc_verdict
judge_order(struct check_state *state, const struct agxc_run *incoming,
            const struct agxc_run *selected, const struct agxc_run *actual)
{
   const struct agxc_reference *reference = state->checker->incoming;
   bool has_same_layout = reference->nir->info.shared_size ==
                          state->simulation.part->info.local_size;
   unsigned classes =
      AGXC_CLASS_ALL & ~(has_same_layout ? 0 : AGXC_CLASS_SHARED);
   struct agxc_error difference;

   if (selected && !agxc_check_ordering(state->selected, selected, actual,
                                        AGXC_CLASS_ALL, &difference)) {
      return report(state, AGXC_VERDICT_DIFFERS,
                    "against the NIR that selection saw, ", difference.message);
   }

   if (!agxc_has_source_matrices(reference->nir) &&
       !agxc_check_ordering(reference, incoming, actual, classes,
                            &difference)) {
      return report(state, AGXC_VERDICT_DIFFERS,
                    "against the NIR as it came in, ", difference.message);
   }

   return AGXC_VERDICT_INCONCLUSIVE;
}

static enum agxc_verdict
judge_effects(struct check_state *state, const struct agxc_run *incoming,
              const struct agxc_run *selected, const struct agxc_run *actual)
{
   struct agxc_check_result *result = state->result;
   enum agxc_comparison comparison = AGXC_SAME;
   struct agxc_error difference;

   if (selected) {
      comparison =
         agxc_compare_effects(selected, actual, &result->selected, &difference);
   }

   if (comparison == AGXC_DIFFERENT) {
      return report(state, AGXC_VERDICT_DIFFERS,
                    "against the NIR that selection saw, ", difference.message);
   }

   state->matches_selected |= comparison == AGXC_SAME;
   comparison =
      agxc_compare_effects(incoming, actual, &result->incoming, &difference);

   if (comparison == AGXC_DIFFERENT) {
      return report(state, AGXC_VERDICT_DIFFERS,
                    "against the NIR as it came in, ", difference.message);
   }

   state->matches_incoming |= comparison == AGXC_SAME;

   if (!state->checker->incoming->needs_coherence &&
       !agxc_check_incoherent(actual, &difference))
      return report(state, AGXC_VERDICT_DIFFERS, "", difference.message);

   if (agxc_verdict_is_failure(judge_order(state, incoming, selected, actual)))
      return AGXC_VERDICT_DIFFERS;

   bool may_speculate = state->simulation.key->dev.soft_fault ||
                        state->checker->incoming->may_speculate;

   if (!may_speculate && !incoming->undefined &&
       !agxc_check_speculation(actual, &difference))
      return report(state, AGXC_VERDICT_HAZARD, "", difference.message);

   return report(state, AGXC_VERDICT_INCONCLUSIVE, "",
                 incoming->undefined ?: "no effect has a defined value");
}

static enum agxc_verdict
check_rewritten(void *mem_ctx, struct check_state *state,
                const struct agxc_run *incoming)
{
   const struct agxc_function *main = &state->rewritten->main;
   struct agxc_run *actual = agxc_run_create(mem_ctx, incoming->inputs);
   struct agxc_exploration exploration = {0};
   struct agxc_error difference;

   if (incoming->unfinished)
      return report(state, AGXC_VERDICT_INCONCLUSIVE, "", incoming->unfinished);

   agxc_exploration_init(&exploration, mem_ctx, state->rewritten);
   agxc_interpret(state->rewritten, actual,
                  4 * step_allowance(state->checker, incoming), &exploration);

   nir_foreach_block(block, main->impl) {
      nir_foreach_instr(instr, block) {
         state->counts[instr->index] +=
            exploration.outcomes[nir_block_first_instr(block)->index] &
            AGXC_COVERED_BLOCK;
      }
   }

   if (actual->unfinished) {
      return report(state,
                    incoming->undefined ? AGXC_VERDICT_INCONCLUSIVE
                                        : AGXC_VERDICT_DIFFERS,
                    "after the rewrite, ", actual->unfinished);
   }

   enum agxc_comparison comparison = agxc_compare_effects(
      incoming, actual, &state->result->incoming, &difference);

   if (comparison == AGXC_DIFFERENT)
      return report(state, AGXC_VERDICT_DIFFERS, "", difference.message);

   state->matches_incoming |= comparison == AGXC_SAME;
   return report(state, AGXC_VERDICT_INCONCLUSIVE, "",
                 incoming->undefined ?: "no effect has a defined value");
}

/* Returns a failure or "inconclusive": a pass is decided after the last seed.
 * `exploration` may be NULL.
 */
static enum agxc_verdict
check_run(void *mem_ctx, struct check_state *state,
          const struct agxc_run *incoming, struct agxc_exploration *exploration)
{
   struct agxc_run *selected = NULL;

   if (state->rewritten)
      return check_rewritten(mem_ctx, state, incoming);

   uint64_t steps = step_allowance(state->checker, incoming);
   struct agxc_sim_launch settings = {.step_limit = steps,
                                      .counts = state->counts};
   struct agxc_sim_result result;
   struct agxc_error error;

   state->simulation.expected = incoming;
   state->simulation.run = agxc_run_create(mem_ctx, incoming->inputs);

   /* Interleaving must not change the results of a shader that has no atomics
    * that meet, and lets one that waits for another SIMD group go on.
    */
   if (!incoming->depends_on_schedule && !incoming->widely_tainted &&
       (state->seed % 2 || incoming->has_yielded))
      settings.schedule_seed = incoming->inputs->style.seed | 1;

   if (state->selected && !incoming->unfinished) {
      selected = agxc_run_create(mem_ctx, incoming->inputs);
      selected->depends_on_schedule = incoming->depends_on_schedule;
      agxc_interpret(state->selected, selected, steps * 4, exploration);
   }

   /* The compiler may have given a value to what was undefined in its input. */
   bool is_settled = selected && !selected->undefined && !selected->unfinished;

   if (!agxc_simulate(&state->simulation, &settings, &result, &error) &&
       !(incoming->unfinished && result.status == AGXC_SIM_UNSUPPORTED)) {
      bool is_excused = !is_settled || result.status == AGXC_SIM_STEP_LIMIT;
      return judge_stop(state, result.status,
                        is_excused ? incoming->unfinished ?: incoming->undefined
                                   : NULL,
                        &error);
   }

   if (incoming->unfinished)
      return report(state, AGXC_VERDICT_INCONCLUSIVE, "", incoming->unfinished);

   if (selected && selected->unfinished)
      return report(state, AGXC_VERDICT_INCONCLUSIVE, "", selected->unfinished);

   return judge_effects(state, incoming, selected, state->simulation.run);
}

static enum agxc_verdict
check_seed(void *mem_ctx, struct check_state *state)
{
   const struct agxc_run *incoming = incoming_run(state->checker, state->seed);
   state->steps += incoming->steps;

   state->unfinished_seeds += incoming->unfinished != NULL;
   state->seeds_without_new_code =
      incoming->has_new_code ? 0 : state->seeds_without_new_code + 1;

   if (!state->selected || incoming->steps > SHORT_CHECK_STEPS ||
       incoming->unfinished || state->seed % 4)
      return check_run(mem_ctx, state, incoming, NULL);

   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;

   /* Changing one expected value can change other results, so iterate. */
   for (unsigned i = 0; incoming; ++i) {
      struct agxc_exploration exploration = {0};
      agxc_exploration_init(&exploration, mem_ctx, state->selected);

      verdict = check_run(mem_ctx, state, incoming, &exploration);
      if (agxc_verdict_is_failure(verdict) || i == EXPECTATION_ROUNDS)
         break;

      incoming = agxc_meet_expectations(mem_ctx, state->checker->campaign,
                                        incoming->inputs, &exploration);
   }

   return verdict;
}

static void
count_instrs_run(struct check_state *state)
{
   state->result->instrs_run = 0;

   for (unsigned i = 0; i < state->result->instrs; ++i)
      state->result->instrs_run += state->counts[i] != 0;
}

static bool
wants_another_seed(const struct check_state *state)
{
   unsigned seeds = state->result->seeds;

   if (state->checker->options.seeds)
      return seeds < state->checker->options.seeds;

   if (state->steps > LONG_CHECK_STEPS && agxc_is_thorough(state->result))
      return false;

   if (seeds < FEWEST_SEEDS)
      return true;

   if (seeds == state->unfinished_seeds ||
       !state->checker->incoming->has_effects)
      return false;

   if (agxc_is_thorough(state->result))
      return seeds < USUAL_SEEDS && state->steps < SHORT_CHECK_STEPS;

   return seeds < USUAL_SEEDS ||
          (seeds < MOST_SEEDS && state->seeds_without_new_code < PATIENCE);
}

/* Runs on inputs that read the entries of tables that the seeds did not. */
static enum agxc_verdict
check_tables(struct check_state *state)
{
   struct agxc_checker *checker = state->checker;
   struct util_dynarray *runs = &checker->table_runs;
   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;

   for (uint64_t i = 0, steps = 0;
        steps < TABLE_STEPS && !agxc_verdict_is_failure(verdict); ++i) {
      if (i == util_dynarray_num_elements(runs, struct agxc_run *))
         util_dynarray_append(runs, agxc_search_entries(checker->campaign));

      const struct agxc_run *run =
         *util_dynarray_element(runs, struct agxc_run *, i);
      if (!run)
         break;

      void *mem_ctx = ralloc_context(NULL);
      steps += MAX2(run->steps, TABLE_RUN_STEPS);
      verdict = check_run(mem_ctx, state, run, NULL);
      ralloc_free(mem_ctx);
   }

   return verdict;
}

static enum agxc_verdict
check_seeds(struct check_state *state)
{
   const struct agxc_check_options *options = &state->checker->options;
   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;

   for (unsigned i = 0; wants_another_seed(state); ++i) {
      state->result->seeds++;
      void *mem_ctx = ralloc_context(NULL);
      state->seed = options->first_seed + i;
      verdict = check_seed(mem_ctx, state);
      ralloc_free(mem_ctx);
      count_instrs_run(state);

      if (agxc_verdict_is_failure(verdict))
         return verdict;
   }

   if (!options->tries) {
      verdict = check_tables(state);
      count_instrs_run(state);

      if (agxc_verdict_is_failure(verdict))
         return verdict;
   }

   struct agxc_check_result *result = state->result;

   if (!state->checker->incoming->has_effects) {
      snprintf(result->message, sizeof(result->message),
               "inconclusive: the shader has no effect to compare");
      return AGXC_VERDICT_NO_EFFECT;
   }

   if ((state->selected && !state->matches_selected) ||
       !state->matches_incoming)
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

   struct check_state state = {
      .checker = checker,
      .simulation = {program, part, key, checker->incoming},
      .counts = rzalloc_array(NULL, uint64_t, result->instrs),
      .result = result,
   };

   if (selected)
      state.selected = agxc_reference_create(
         state.counts, nir_shader_clone(NULL, selected), false);

   enum agxc_verdict verdict = check_seeds(&state);

   ralloc_free(state.counts);
   agxc_sim_free(program);
   return verdict;
}

enum agxc_verdict
agxc_check_nir(struct agxc_checker *checker, const nir_shader *rewritten,
               struct agxc_check_result *result)
{
   nir_shader *nir = nir_shader_clone(NULL, rewritten);
   agxc_normalize(nir);

   struct check_state state = {
      .checker = checker,
      .rewritten = agxc_reference_create(NULL, nir, false),
      .result = result,
   };

   *result =
      (struct agxc_check_result){.instrs = state.rewritten->main.instr_count};
   state.counts = rzalloc_array(state.rewritten, uint64_t, result->instrs);

   enum agxc_verdict verdict = check_seeds(&state);
   ralloc_free(state.rewritten);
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
