/* SPDX-License-Identifier: MIT */

/* The NIR passes and their parts, one at a time, on a shim's shader. */

#pragma once

#include "shim.h"

#ifdef __cplusplus
extern "C" {
#endif

struct nir_shader *shim_nir(struct shim *shim);

/* Runs those of the steps in nir_steps.c that a comma-separated list names.
 * Returns whether one that reports its progress made some.
 */
bool shim_run_nir_steps(struct shim *shim, const char *names);

/* After a step that ranks: of the source of the shader's first export */
unsigned shim_rank_of_result(struct shim *shim);

/* Of all blocks together */
unsigned shim_estimate_size(struct shim *shim);

#ifdef __cplusplus
}
#endif
