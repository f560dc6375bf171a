/* SPDX-License-Identifier: MIT */

/* Instruction scheduling, within each block and before register allocation.
 *
 * The GPU issues in order. It hides latency in two ways that compete: a SIMD
 * group can start its loads early, which takes registers, and a core can switch
 * between groups, of which it holds more the fewer registers each uses
 * (target/occupancy.h). So the scheduler sets itself a budget of registers.
 * This is integrated prepass scheduling, after Goodman and Hsu, "Code
 * Scheduling and Register Allocation in Large Basic Blocks" (1988), with their
 * two modes run one after the other:
 *
 * 1. pressure.c runs only on a block whose pressure may cost occupancy. It
 *    is a bottom-up list scheduler that minimizes register
 *    pressure, and its order is kept only if the pressure falls. If that stays
 *    high, rematerialize.c recomputes cheap values near their uses.
 * 2. latency.c runs on every block. It is a top-down list scheduler, which
 *    keeps the block's order except to start a load or a long chain early, or
 *    to fill a stall. deadlines.c tells it when each load should start, and
 *    clock.c when an instruction could.
 * 3. schedule.c runs latency.c first with the registers that cost nothing, and
 *    then with those that cost an arithmetic loop little. If loads were held
 *    back, it tries larger budgets. It keeps the schedule that it estimates to
 *    be fastest on a full core.
 *
 * Both schedulers work on a block's dependency graph, from graph.c. A node is
 * an instruction, and is known by its position when the graph was built. Its
 * edges lead to the definitions of its sources, and to what ir/memory_order.h
 * says must stay before it. A scheduler makes an order of the nodes, and
 * agxc_graph_apply rearranges the block to match.
 *
 * Invariants:
 *
 * - Edges point backwards, so the original order is always a valid schedule.
 * - Phis and preloads stay at the start of their block, and exports and the
 *   terminator at its end. They are not nodes.
 * - Nothing leaves its block, so liveness between blocks is computed only once.
 * - latency.c makes no move that takes the estimated pressure above the budget.
 *   The estimate ignores alignment, so the allocator may still need more.
 * - Both look only a bounded distance ahead, so the time is linear.
 */

#pragma once

#include "compiler/ir/liveness.h"
#include "compiler/passes/passes.h"

struct agxc_node {
   struct agxc_instr *instr;

   /* The nodes that must come first, as a range of the edges. Those before
    * `end_data` define its sources.
    */
   uint32_t first_edge, end_data, end_edge;
};

/* What the graphs of a program's blocks share. */
struct agxc_graph_builder {
   struct agxc_program *program;

   /* By value: the node that defines it, in its own block */
   uint32_t *defining_node;

   /* Of uint32_t: the numbers of nodes */
   struct util_dynarray edges;

   /* Working space */
   struct util_dynarray reads[AGXC_NUM_SPACES];
   struct agxc_live_set live;
};

/* The instructions of a block that can move, in their present order. */
struct agxc_graph {
   struct agxc_graph_builder *builder;
   struct agxc_block *block;

   struct agxc_node *nodes;
   unsigned num_nodes;

   /* What follows the last node: exports, a terminator or the list's head */
   struct list_head *tail;
};

static inline const uint32_t *
agxc_edge(const struct agxc_graph *graph, uint32_t number)
{
   return (const uint32_t *)graph->builder->edges.data + number;
}

#define agxc_foreach_edge(graph, first, end, pred)                             \
   for (const uint32_t *pred = agxc_edge(graph, first),                        \
                       *pred##_end = agxc_edge(graph, end);                    \
        (pred) != pred##_end; (pred)++)

#define agxc_foreach_pred(graph, node, pred)                                   \
   agxc_foreach_edge(graph, (node)->first_edge, (node)->end_edge, pred)

#define agxc_foreach_data_pred(graph, node, pred)                              \
   agxc_foreach_edge(graph, (node)->first_edge, (node)->end_data, pred)

#define agxc_foreach_ordering_pred(graph, node, pred)                          \
   agxc_foreach_edge(graph, (node)->end_data, (node)->end_edge, pred)

bool agxc_schedule(struct agxc_program *program);

struct agxc_graph_builder agxc_graph_builder(struct agxc_program *program);
struct agxc_graph agxc_graph_build(struct agxc_graph_builder *builder,
                                   struct agxc_block *block);

/* Makes the builder's live set what is live after the last node. */
void agxc_graph_start_live(const struct agxc_graph *graph);

/* Puts the block's instructions in an order of the nodes. */
void agxc_graph_apply(const struct agxc_graph *graph, const uint32_t *order);

/* Reorders the block, if that lowers its pressure. The graph is then stale. */
void agxc_reduce_pressure(const struct agxc_graph *graph);

/* Recomputes cheap values, if that brings the program's `pressure` down by a
 * step of occupancy. Returns whether it did, in which case liveness is stale.
 */
bool agxc_rematerialize(struct agxc_program *program, unsigned pressure);
