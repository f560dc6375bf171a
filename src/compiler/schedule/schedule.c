/* SPDX-License-Identifier: MIT */

#include "compiler/schedule/schedule.h"

#include "compiler/occupancy.h"

/* r0, and room for the allocator to align groups without moving values */
#define ALLOCATOR_SLACK 8

unsigned
agxc_free_budget(const struct agxc_program *program, unsigned pressure)
{
   return MIN2(agxc_occupancy_for_registers(pressure + 2).max_registers,
               agxc_register_limit(program));
}

bool
agxc_schedule(struct agxc_program *program)
{
   unsigned highest = agxc_compute_liveness(program);
   unsigned free = agxc_free_budget(program, 0);
   struct agxc_graph graph = agxc_graph_create(program);

   if (highest + ALLOCATOR_SLACK > free) {
      highest = 0;

      agxc_foreach_block(program, block) {
         if (block->pressure + ALLOCATOR_SLACK > free) {
            agxc_graph_build(&graph, block);
            agxc_reduce_pressure(&graph);
         }

         highest = MAX2(highest, block->pressure);
      }
   }

   unsigned budget = agxc_free_budget(program, highest);
   struct agxc_latency_scheduler *scheduler = agxc_latency_scheduler(&graph);

   agxc_foreach_block(program, block) {
      agxc_graph_build(&graph, block);

      if (graph.num_nodes > 2)
         agxc_hide_latency(scheduler, budget - MIN2(budget, ALLOCATOR_SLACK));
   }

   return true;
}
