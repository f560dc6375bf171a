/* SPDX-License-Identifier: MIT */

/* The parts of the scheduler and of the occupancy model, one at a time. Each
 * works on the program that the shim has parsed. Times are in ticks.
 */

#pragma once

#include "shim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What a shader has besides its shim_settings */
struct shim_shader {
   bool variable_size, is_preamble;
};

void shim_set_shader(struct shim *shim, struct shim_shader shader);

struct shim_step {
   unsigned halves, threads;
};

struct shim_step shim_occupancy_step(unsigned halves);
unsigned shim_register_limit(struct shim *shim);
unsigned shim_resident_groups(struct shim *shim, unsigned halves, unsigned cap);
unsigned shim_free_registers(struct shim *shim, unsigned halves, unsigned cap);
unsigned shim_cheap_registers(struct shim *shim, unsigned halves);
unsigned shim_with_slack(unsigned pressure);
unsigned shim_usable_registers(unsigned halves);

struct shim_node {
   int issue, occupancy, latency, pressure, height, greatest_height;

   /* The nodes that must come first, as masks. Those from 64 on are left out.
    */
   uint64_t data_preds, ordering_preds;
};

struct shim_load {
   int node, deadline, last_drain;
};

struct shim_timed_block {
   struct shim_node *nodes;
   struct shim_load *loads;
   unsigned num_nodes, num_loads;
};

struct shim_timed_block shim_time_block(struct shim *shim, unsigned block);

/* The clock's open entries, once it has issued the entry block with no wait */
unsigned shim_open_entries(struct shim *shim);

struct shim_schedule {
   unsigned busy, elapsed, pressure;
   bool starved;
};

/* These reorder a block. The second returns the pressure that it records. */
struct shim_schedule shim_hide_latency(struct shim *shim, unsigned block,
                                       unsigned budget);
unsigned shim_reduce_pressure(struct shim *shim, unsigned block);

bool shim_rematerialize(struct shim *shim);

#ifdef __cplusplus
}
#endif
