/* SPDX-License-Identifier: MIT */

/* Puts the probes through both back ends. Operations go by NIR's names. */

#pragma once

#include <stdbool.h>

#include "agxc/error.h"

#ifdef __cplusplus
extern "C" {
#endif

struct trial {
   /* Whether there is such a probe, and whether Mesa's back end takes it */
   bool exists, upstream_compiles;

   /* Whether ours takes it, and if its binary then does what the NIR says */
   bool compiles, checked, wrong;

   struct agxc_error error;
};

/* NULL past the last */
const char *opcode_name(unsigned index);
const char *intrinsic_name(unsigned index);

/* Ours is tried only if Mesa's back end takes it. */
struct trial try_opcode(unsigned index, unsigned bits);

struct trial try_intrinsic(const char *name);

/* An intrinsic that has no probe, with sources guessed from its name */
struct trial try_guess(unsigned index, bool fragment);

/* `reduction` may be NULL. */
struct trial try_subgroup(const char *name, unsigned bits,
                          const char *reduction, unsigned cluster,
                          bool divergent);

#ifdef __cplusplus
}
#endif
