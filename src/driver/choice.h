/* SPDX-License-Identifier: MIT */

/* Which back end takes a shader, and the log of that.
 *
 * A driver preprocesses a shader once and compiles many variants of it, some
 * with no preprocessing, and nothing ties a variant to its source. So each of
 * the two steps has a range of its own, over the hashes of its own input.
 */

#pragma once

#include "asahi/compiler/agx_compile.h"

enum agxc_step {
   AGXC_STEP_PREPROCESS,
   AGXC_STEP_COMPILE,
   AGXC_NUM_STEPS,
};

struct agxc_choice {
   bool is_agxc;

   /* Where the step's input was dumped, or NULL */
   const char *dump;
};

/* Chooses, and then dumps and logs the shader if the settings ask for that. */
struct agxc_choice agxc_choose(void *mem_ctx, enum agxc_step step,
                               const nir_shader *nir,
                               const struct agx_shader_key *key);

/* What belongs to no one shader counts as the step's shader with hash 0: the
 * precompiled kernels, and OpenGL's queries ahead of preprocessing. It is
 * logged under `name`, unless that is NULL.
 */
bool agxc_chooses_shared_part(enum agxc_step step, const char *name);
