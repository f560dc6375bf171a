/* SPDX-License-Identifier: MIT */

#pragma once

#include "compiler/ir/compilation.h"

struct agxc_run_name {
   char text[48];
};

/* A pass's name or, if it runs more than once, NAME.1, NAME.2 and so on. Every
 * list of passes takes either.
 */
struct agxc_run_name agxc_name_run(unsigned index);

/* Whether the code is still correct without it */
bool agxc_pass_only_optimizes(unsigned index);

/* Runs a range of the passes that agxc_pass_name lists. */
bool agxc_run_passes(struct agxc_compilation *compilation, unsigned first,
                     unsigned end);
