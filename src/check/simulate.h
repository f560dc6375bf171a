/* SPDX-License-Identifier: MIT */

#pragma once

#include "check/run.h"

struct agxc_simulation {
   const struct agxc_sim_program *program;
   const struct agx_shader_part *part;
   const struct agx_shader_key *key;

   /* The incoming shader, which says what the binary finds in place, and a run
    * of it, which says which registers hold its outputs
    */
   const struct agxc_reference *incoming;
   const struct agxc_run *expected;

   struct agxc_run *run;
};

/* Runs a binary in `simulation->run`. `settings` is as agxc_check_simulate's.
 */
bool agxc_simulate(struct agxc_simulation *simulation,
                   const struct agxc_sim_launch *settings,
                   struct agxc_sim_result *result, struct agxc_error *error);
