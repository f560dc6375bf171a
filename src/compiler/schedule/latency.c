/* SPDX-License-Identifier: MIT */

/* Follows the block's order against a clock, and departs from it in two ways:
 * loads start as early as registers allow, together with the arithmetic for
 * their addresses, and an instruction that would stall lets a later one pass.
 *
 * The pressure at each instruction still to come is kept up to date, so a move
 * is only made if the rest of the block can follow within the budget.
 */

#include "compiler/schedule/schedule.h"

/* How far ahead, in instructions, a stall looks and a load is fetched from */
#define STALL_WINDOW 16
#define LOAD_WINDOW  256

/* The most instructions that a load brings along */
#define MAX_SLICE 16

/* Both scoreboard slots */
#define MAX_IN_FLIGHT 16

/* A result that is this many cycles off is not worth going round. */
#define NEARLY_READY 32

/* Places that have been scheduled no longer limit anything. */
#define DONE (INT_MIN / 2)

struct value_use {
   /* Uses still to be scheduled, and the place of the last in the old order */
   uint32_t remaining, last;
   bool dies;
};

struct agxc_latency_scheduler {
   struct agxc_graph *graph;
   struct value_use *uses;

   /* By node: when its results arrive, or 0 if it is not scheduled */
   uint32_t *finish;

   int budget;
   uint32_t now;

   /* The first node not scheduled, how many are, and the next load to try */
   unsigned head, count, next_load;

   /* When the latest loads arrive, as a ring */
   uint32_t arrivals[MAX_IN_FLIGHT];
   unsigned num_loads;
};

/* A load and the unscheduled nodes that it needs, in an order that works. */
struct slice {
   uint32_t nodes[MAX_SLICE];
   unsigned count, depth;
   int halves;
};

static bool
is_long_load(const struct agxc_instr *instr)
{
   return instr->num_dests && agxc_has_flags(instr, AGXC_FLAG_SLOTTED) &&
          !agxc_has_side_effects(instr);
}

static int
result_halves(const struct agxc_instr *instr)
{
   return (int)agxc_group_halves(instr->dest, instr->dest + instr->num_dests);
}

/* When a node could start, or UINT32_MAX if something must come first. */
static uint32_t
ready_time(const struct agxc_latency_scheduler *s, unsigned index)
{
   uint32_t time = s->now;

   agxc_foreach_pred(s->graph, &s->graph->nodes[index], pred) {
      if (!s->finish[*pred])
         return UINT32_MAX;

      time = MAX2(time, s->finish[*pred]);
   }

   return time;
}

static void
add_pressure(struct agxc_latency_scheduler *s, unsigned end, int halves)
{
   int *pressure = s->graph->pressure;

   for (unsigned i = s->head; i < end; i++)
      pressure[i] += halves;
}

static bool
has_room(const struct agxc_latency_scheduler *s, unsigned end, int halves)
{
   int highest = DONE;

   for (unsigned i = s->head; i < end; i++)
      highest = MAX2(highest, s->graph->pressure[i]);

   return halves <= 0 || highest + halves <= s->budget;
}

/* What a node would add to the pressure of those that it passes. */
static int
net_halves(const struct agxc_latency_scheduler *s,
           const struct agxc_instr *instr)
{
   int halves = result_halves(instr);

   agxc_foreach_ssa_src(instr, src) {
      const struct value_use *use = &s->uses[src->value];

      if (use->dies && use->remaining == 1)
         halves -= s->graph->program->values[src->value].size;
   }

   return halves;
}

static void
issue(struct agxc_latency_scheduler *s, unsigned index)
{
   struct agxc_graph *graph = s->graph;
   const struct agxc_instr *instr = graph->nodes[index].instr;
   const struct agxc_op_info *info = agxc_info(instr->op);
   uint32_t start = ready_time(s, index);

   s->now = start + MAX2(info->issue, 1);
   s->finish[index] =
      instr->num_dests ? start + MAX2(info->latency, 1) : s->now;
   graph->order[s->count++] = index;

   if (is_long_load(instr))
      s->arrivals[s->num_loads++ % MAX_IN_FLIGHT] = s->finish[index];

   graph->pressure[index] = DONE;
   add_pressure(s, index, result_halves(instr));

   agxc_foreach_ssa_src(instr, src) {
      struct value_use *use = &s->uses[src->value];

      if (--use->remaining == 0 && use->dies)
         add_pressure(s, use->last, -graph->program->values[src->value].size);
   }

   while (s->head < graph->num_nodes && s->finish[s->head])
      s->head++;
}

static bool
gather_slice(const struct agxc_latency_scheduler *s, unsigned index,
             struct slice *slice)
{
   const struct agxc_node *node = &s->graph->nodes[index];

   if (s->finish[index])
      return s->finish[index] <= s->now + NEARLY_READY;

   for (unsigned i = 0; i < slice->count; i++) {
      if (slice->nodes[i] == index)
         return true;
   }

   if (slice->depth == MAX_SLICE || agxc_has_side_effects(node->instr) ||
       (slice->depth && is_long_load(node->instr)))
      return false;

   slice->depth++;
   agxc_foreach_pred(s->graph, node, pred) {
      if (!gather_slice(s, *pred, slice))
         return false;
   }
   slice->depth--;

   if (slice->count == MAX_SLICE)
      return false;

   slice->nodes[slice->count++] = index;
   slice->halves += net_halves(s, node->instr);
   return true;
}

/* Returns whether it is worth trying later loads. */
static bool
try_load(struct agxc_latency_scheduler *s, unsigned index)
{
   struct slice slice = {0};

   if (s->arrivals[s->num_loads % MAX_IN_FLIGHT] > s->now)
      return false;

   if (!gather_slice(s, index, &slice))
      return true;

   if (!has_room(s, index, slice.halves))
      return false;

   for (unsigned i = 0; i < slice.count; i++)
      issue(s, slice.nodes[i]);

   return true;
}

static void
start_loads(struct agxc_latency_scheduler *s)
{
   const struct agxc_graph *graph = s->graph;
   unsigned end = MIN2(graph->num_nodes, s->head + LOAD_WINDOW), tries = 0;
   bool skipped = false;

   for (unsigned i = MAX2(s->next_load, s->head); i < end; i++) {
      if (!s->finish[i] && is_long_load(graph->nodes[i].instr)) {
         if (!try_load(s, i) || (!s->finish[i] && ++tries == MAX_IN_FLIGHT))
            return;

         skipped |= !s->finish[i];
      }

      if (!skipped)
         s->next_load = i + 1;
   }
}

static unsigned
choose_next(const struct agxc_latency_scheduler *s)
{
   const struct agxc_graph *graph = s->graph;
   unsigned best = s->head, passed = 0;
   uint32_t earliest = ready_time(s, best);
   int highest = graph->pressure[best];

   for (unsigned i = best + 1;
        earliest > s->now && i < graph->num_nodes && passed < STALL_WINDOW;
        i++) {
      if (s->finish[i])
         continue;

      uint32_t time = ready_time(s, i);

      if (time < earliest) {
         int halves = net_halves(s, graph->nodes[i].instr);

         if (halves <= 0 || highest + halves <= s->budget) {
            earliest = time;
            best = i;
         }
      }

      highest = MAX2(highest, graph->pressure[i]);
      passed++;
   }

   return best;
}

static void
count_uses(struct agxc_latency_scheduler *s)
{
   const struct agxc_graph *graph = s->graph;

   for (unsigned i = 0; i < graph->num_nodes; i++) {
      s->finish[i] = 0;

      agxc_foreach_ssa_src(graph->nodes[i].instr, src) {
         struct value_use *use = &s->uses[src->value];

         use->remaining++;
         use->last = i;
         use->dies = src->dead;
      }
   }
}

struct agxc_latency_scheduler *
agxc_latency_scheduler(struct agxc_graph *graph)
{
   struct agxc_program *program = graph->program;
   struct agxc_latency_scheduler *s =
      agxc_scratch_array(program, struct agxc_latency_scheduler, 1);

   s->graph = graph;
   s->uses = agxc_scratch_array(program, struct value_use, program->num_values);
   s->finish = agxc_scratch_array(program, uint32_t, graph->capacity);
   return s;
}

void
agxc_hide_latency(struct agxc_latency_scheduler *s, unsigned budget)
{
   struct agxc_graph *graph = s->graph;

   *s = (struct agxc_latency_scheduler){
      .graph = graph,
      .uses = s->uses,
      .finish = s->finish,
      .budget = (int)budget,
   };

   agxc_graph_pressure(graph);
   count_uses(s);

   for (unsigned step = 0; s->head < graph->num_nodes; step++) {
      /* Looking for loads is dear, and matters most before a long stall. */
      if (step % 8 == 0 || ready_time(s, s->head) > s->now + NEARLY_READY)
         start_loads(s);

      if (s->head < graph->num_nodes)
         issue(s, choose_next(s));
   }

   agxc_graph_apply(graph);
}
