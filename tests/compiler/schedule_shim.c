/* SPDX-License-Identifier: MIT */

#include "schedule_shim.h"

#include "compiler/schedule/latency.h"
#include "compiler/target/occupancy.h"

void
shim_set_shader(struct shim *shim, struct shim_shader shader)
{
   struct agxc_program *program = shim_program(shim);

   program->compilation->nir->info.workgroup_size_variable =
      shader.variable_size;
   program->is_preamble = shader.is_preamble;
}

struct shim_step
shim_occupancy_step(unsigned halves)
{
   struct agx_occupancy step = agxc_occupancy_for_registers(halves);
   return (struct shim_step){step.max_registers, step.max_threads};
}

unsigned
shim_register_limit(struct shim *shim)
{
   return agxc_register_limit(shim_program(shim));
}

unsigned
shim_resident_groups(struct shim *shim, unsigned halves, unsigned cap)
{
   return agxc_resident_groups(shim_program(shim), halves, cap);
}

unsigned
shim_free_registers(struct shim *shim, unsigned halves, unsigned cap)
{
   return agxc_free_registers(shim_program(shim), halves, cap);
}

unsigned
shim_cheap_registers(struct shim *shim, unsigned halves)
{
   return agxc_cheap_registers(shim_program(shim), halves);
}

unsigned
shim_with_slack(unsigned pressure)
{
   return agxc_with_slack(pressure);
}

unsigned
shim_usable_registers(unsigned halves)
{
   return agxc_usable_registers(halves);
}

/* Earlier blocks go through the builder first, as they do in the pass. */
static struct agxc_graph
graph_of(struct shim *shim, unsigned block)
{
   struct agxc_program *program = shim_program(shim);
   struct agxc_graph_builder *builder = ralloc(shim, struct agxc_graph_builder);

   agxc_compute_liveness(program);
   *builder = agxc_graph_builder(program);

   for (unsigned i = 0; i < block; i++)
      agxc_graph_build(builder, program->blocks[i]);

   return agxc_graph_build(builder, program->blocks[block]);
}

static uint64_t
edge_mask(const struct agxc_graph *graph, uint32_t first, uint32_t end)
{
   uint64_t mask = 0;

   agxc_foreach_edge(graph, first, end, pred) mask |=
      *pred < 64 ? BITFIELD64_BIT(*pred) : 0;

   return mask;
}

struct shim_timed_block
shim_time_block(struct shim *shim, unsigned block)
{
   struct agxc_graph graph = graph_of(shim, block);
   struct agxc_timed_block timed = agxc_time_block(graph);
   struct shim_timed_block copy = {
      ralloc_array(shim, struct shim_node, graph.num_nodes),
      ralloc_array(shim, struct shim_load, timed.num_loads),
      graph.num_nodes,
      timed.num_loads,
   };

   for (unsigned i = 0; i < graph.num_nodes; i++) {
      const struct agxc_node *node = &graph.nodes[i];

      copy.nodes[i] = (struct shim_node){
         .issue = timed.times[i].issue,
         .occupancy = timed.times[i].occupancy,
         .latency = timed.times[i].latency,
         .pressure = timed.pressure[i],
         .height = (int)timed.heights[i],
         .greatest_height = (int)timed.greatest_heights[i],
         .data_preds = edge_mask(&graph, node->first_edge, node->end_data),
         .ordering_preds = edge_mask(&graph, node->end_data, node->end_edge),
      };
   }

   for (unsigned i = 0; i < timed.num_loads; i++) {
      struct agxc_load load = timed.loads[i];

      copy.loads[i] = (struct shim_load){(int)load.node, load.deadline,
                                         (int)load.last_drain};
   }

   return copy;
}

unsigned
shim_open_entries(struct shim *shim)
{
   struct agxc_graph graph = graph_of(shim, 0);
   struct agxc_clock clock = {
      .batches = rzalloc_array(shim, struct agxc_batch, graph.num_nodes + 1),
   };

   for (unsigned i = 0; i < graph.num_nodes; i++) {
      struct agxc_op_time time = agxc_op_time(graph.nodes[i].instr);

      if (time.slotted)
         agxc_clock_join_batch(&clock, time);

      agxc_clock_issue(&clock, time, 0);
   }

   return agxc_clock_open_entries(&clock);
}

struct shim_schedule
shim_hide_latency(struct shim *shim, unsigned block, unsigned budget)
{
   struct agxc_graph graph = graph_of(shim, block);
   struct agxc_timed_block timed = agxc_time_block(graph);
   struct agxc_block_schedule schedule = agxc_hide_latency(
      agxc_latency_scheduler(graph.builder->program, graph.num_nodes), &timed,
      budget);

   agxc_graph_apply(&graph, schedule.order);
   return (struct shim_schedule){schedule.demand.busy, schedule.demand.elapsed,
                                 schedule.pressure, schedule.starved};
}

unsigned
shim_reduce_pressure(struct shim *shim, unsigned block)
{
   struct agxc_graph graph = graph_of(shim, block);

   agxc_reduce_pressure(&graph);
   return graph.block->pressure;
}

bool
shim_rematerialize(struct shim *shim)
{
   struct agxc_program *program = shim_program(shim);
   return agxc_rematerialize(program, agxc_compute_liveness(program));
}
