/* SPDX-License-Identifier: MIT */

/* Runs NIR for one workgroup, 32 threads in step at a time. All its arithmetic
 * is nir_eval_const_opcode's, and none is the simulator's.
 */

#pragma once

#include "check/run.h"

/* What a run did, by instr->index in its main function
 */
enum agxc_outcome {
   AGXC_OUTCOME_RAN = BITFIELD_BIT(0), /* kept for a block's first only */
   AGXC_OUTCOME_TRUE = BITFIELD_BIT(1),
   AGXC_OUTCOME_FALSE = BITFIELD_BIT(2),
};

struct agxc_exploration {
   uint8_t *outcomes;

   /* Of struct agxc_turn */
   struct util_dynarray turns;

   /* Loads were given values that a later store put in doubt. A second run on
    * the same inputs knows that from the start.
    */
   bool found_race;

   bool stop_if_derailed;
};

/* How to give a comparison the outcome that it did not have. If both its
 * sources are inputs it has two turns in a row, which undo each other.
 */
struct agxc_turn {
   nir_alu_instr *comparison;
   enum agxc_outcome outcome;
   struct agxc_hint hint;
   bool is_against_constant;
};

/* Steps are instructions, each counted once for a SIMD group. `exploration` may
 * be NULL unless the shader is the incoming one.
 */
void agxc_interpret(const struct agxc_reference *reference,
                    struct agxc_run *run, uint64_t step_limit,
                    struct agxc_exploration *exploration);
