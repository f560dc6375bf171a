/* SPDX-License-Identifier: MIT */

/* A shader compiled by one of the two back ends, ready to be checked. */

#pragma once

#include "agxc/nir.h"
#include "check/check.h"

enum back_end {
   OURS,
   UPSTREAM,
};

struct subject {
   struct agx_shader_key key;
   struct agx_shader_part part;
   nir_shader *selected;
};

/* Compiles a copy of the shader, preprocessing it first if it has not been. The
 * subject is ralloc memory.
 */
struct subject *compile_subject(void *mem_ctx, const nir_shader *nir,
                                const struct agx_shader_key *key,
                                enum back_end back_end,
                                const struct agxc_options *options,
                                struct agxc_error *error);

static inline enum agxc_verdict
check_subject(struct agxc_checker *checker, const struct subject *subject,
              struct agxc_check_result *result)
{
   return agxc_check(checker, subject->selected, &subject->part, &subject->key,
                     result);
}

/* Rewrites each 32-bit right shift by a variable in a form that upstream cannot
 * fuse with a mask, and that means the same.
 */
void keep_shifts_apart(nir_shader *nir);
