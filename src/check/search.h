/* SPDX-License-Identifier: MIT */

#pragma once

#include "check/run.h"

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
