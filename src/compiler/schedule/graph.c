/* SPDX-License-Identifier: MIT */

/* What must come before what. Side effects keep their order. A read keeps its
 * place between the side effects that could change what it reads.
 */

#include "compiler/schedule/schedule.h"

#define NO_NODE UINT32_MAX

enum space {
   SPACE_DEVICE,
   SPACE_LOCAL,
   SPACE_STACK,

   /* The tile buffer, and which samples are alive */
   SPACE_PIXEL,

   NUM_SPACES,
};

struct history {
   uint32_t last_effect;
   uint32_t last_write[NUM_SPACES];

   /* The latest read since that write. graph->order links each to the one
    * before it.
    */
   uint32_t last_read[NUM_SPACES];
};

static enum space
space_of(const struct agxc_instr *instr)
{
   switch (instr->op) {
   case AGXC_OP_LOCAL_LOAD:
   case AGXC_OP_LOCAL_STORE:
   case AGXC_OP_LOCAL_ATOMIC:
      return SPACE_LOCAL;
   case AGXC_OP_STACK_LOAD:
   case AGXC_OP_STACK_STORE:
      return SPACE_STACK;
   case AGXC_OP_GET_SR:
      return SPACE_PIXEL;
   default:
      return agxc_has_flags(instr, AGXC_FLAG_COVERAGE) ? SPACE_PIXEL
                                                       : SPACE_DEVICE;
   }
}

static unsigned
spaces_written(const struct agxc_instr *instr)
{
   if (agxc_has_flags(instr, AGXC_FLAG_BARRIER) ||
       instr->op == AGXC_OP_BLOCK_IMAGE_STORE)
      return BITFIELD_MASK(NUM_SPACES);

   /* A compute shader's tile is in threadgroup memory. */
   if (instr->op == AGXC_OP_ST_TILE)
      return BITFIELD_BIT(SPACE_PIXEL) | BITFIELD_BIT(SPACE_LOCAL);

   return instr->op == AGXC_OP_ST_VARY || instr->op == AGXC_OP_UNIFORM_STORE
             ? 0
             : BITFIELD_BIT(space_of(instr));
}

static bool
is_ordered_read(const struct agxc_instr *instr)
{
   return agxc_has_flags(instr, AGXC_FLAG_COVERAGE) ||
          (instr->flags & AGXC_INSTR_CONVERGENT) ||
          (agxc_has_flags(instr, AGXC_FLAG_READS_MEMORY) &&
           !(instr->flags & AGXC_INSTR_INVARIANT));
}

static bool
is_coherent_load(const struct agxc_instr *instr)
{
   return (instr->op == AGXC_OP_DEVICE_LOAD && instr->payload.mem.coherent) ||
          (instr->op == AGXC_OP_IMAGE_LOAD && instr->payload.tex.coherent);
}

static void
add_edge(struct agxc_graph *graph, uint32_t pred)
{
   if (pred != NO_NODE)
      util_dynarray_append(&graph->edges, pred);
}

static void
add_ordering(struct agxc_graph *graph, struct history *h,
             const struct agxc_instr *instr)
{
   if (agxc_has_side_effects(instr) || is_coherent_load(instr)) {
      add_edge(graph, h->last_effect);
      h->last_effect = instr->index;

      u_foreach_bit(space, spaces_written(instr)) {
         for (uint32_t read = h->last_read[space]; read != NO_NODE;
              read = graph->order[read])
            add_edge(graph, read);

         h->last_read[space] = NO_NODE;
         h->last_write[space] = instr->index;
      }
   } else if (is_ordered_read(instr)) {
      enum space space = space_of(instr);

      add_edge(graph, h->last_write[space]);
      graph->order[instr->index] = h->last_read[space];
      h->last_read[space] = instr->index;
   }
}

static unsigned
largest_block(const struct agxc_program *program)
{
   unsigned largest = 0;

   agxc_foreach_block(program, block)
      largest = MAX2(largest, list_length(&block->instrs));

   return largest;
}

struct agxc_graph
agxc_graph_create(struct agxc_program *program)
{
   unsigned capacity = largest_block(program);
   struct agxc_graph graph = {
      .program = program,
      .capacity = capacity,
      .nodes = agxc_scratch_array(program, struct agxc_node, capacity),
      .order = agxc_scratch_array(program, uint32_t, capacity),
      .pressure = agxc_scratch_array(program, int, capacity),
      .live = agxc_live_set_create(program),
   };

   util_dynarray_init(&graph.edges, program->compilation->scratch);
   return graph;
}

void
agxc_graph_build(struct agxc_graph *graph, struct agxc_block *block)
{
   struct history history;
   memset(&history, 0xff, sizeof(history));

   graph->block = block;
   graph->tail = agxc_before_exit(graph->program, block).cursor;
   graph->num_nodes = 0;
   util_dynarray_clear(&graph->edges);

   for (struct list_head *link = agxc_after_phis(graph->program, block).cursor;
        link != graph->tail; link = link->next) {
      struct agxc_instr *instr = agxc_instr_at(block, link);
      struct agxc_node *node = &graph->nodes[graph->num_nodes];

      instr->index = graph->num_nodes++;
      node->instr = instr;
      node->first_edge = util_dynarray_num_elements(&graph->edges, uint32_t);

      agxc_foreach_ssa_src(instr, src) {
         const struct agxc_instr *def = graph->program->values[src->value].def;

         if (def->block == block && def->op != AGXC_OP_PHI &&
             def->op != AGXC_OP_PRELOAD)
            add_edge(graph, def->index);
      }

      add_ordering(graph, &history, instr);
      node->end_edge = util_dynarray_num_elements(&graph->edges, uint32_t);
   }

   for (unsigned i = 0; i < graph->num_nodes; i++)
      graph->order[i] = i;
}

void
agxc_graph_start_live(struct agxc_graph *graph)
{
   agxc_live_set_start(&graph->live, graph->block);

   for (struct list_head *link = graph->tail; link != &graph->block->instrs;
        link = link->next)
      agxc_live_set_step(&graph->live, agxc_instr_at(graph->block, link));
}

unsigned
agxc_graph_pressure(struct agxc_graph *graph)
{
   agxc_graph_start_live(graph);
   unsigned highest = graph->live.halves;

   for (unsigned i = graph->num_nodes; i-- > 0;) {
      unsigned needed =
         agxc_live_set_step(&graph->live, graph->nodes[graph->order[i]].instr);

      graph->pressure[i] = (int)needed;
      highest = MAX2(highest, needed);
   }

   return highest;
}

void
agxc_graph_apply(struct agxc_graph *graph)
{
   struct agxc_builder b = {graph->program, graph->block, graph->tail, NULL};

   for (unsigned i = 0; i < graph->num_nodes; i++)
      agxc_move(&b, graph->nodes[graph->order[i]].instr);
}
