/* SPDX-License-Identifier: MIT */

#pragma once

#include "check/interpreter/interpreter.h"

/* Seeds come in rounds, in which each looks for what the earlier ones missed.
 */
#define AGXC_SEEDS_PER_ROUND 8

/* Chooses the inputs for a seed, and returns the incoming shader's run on them.
 * `seen` holds the outcomes of the round's earlier seeds, and gains this one's.
 */
struct agxc_run *agxc_search_inputs(void *mem_ctx,
                                    const struct agxc_reference *incoming,
                                    const struct agxc_check_options *options,
                                    uint64_t seed, uint8_t *seen);

/* A shader that compares its results with inputs shows them only if all are
 * equal, and inexact floats are equal only to the values that selection's NIR
 * computes. Given a run of that on `inputs`, this sets the inputs to its values
 * and returns the incoming shader's run, or NULL if there are none to set.
 */
struct agxc_run *
agxc_meet_expectations(void *mem_ctx, const struct agxc_reference *incoming,
                       const struct agxc_inputs *inputs,
                       const struct agxc_exploration *selected);
