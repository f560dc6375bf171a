/* SPDX-License-Identifier: MIT */

/* The moves at the end of each predecessor that put phis and live values where
 * the successor expects them. Structured control flow has no critical edge.
 */

#include "compiler/regalloc/regalloc.h"

struct edge {
   struct agxc_allocator *ra;
   struct agxc_builder b;
   const struct agxc_block *pred, *succ;

   /* Slots from num_slots on are temporaries. */
   uint32_t num_slots;

   /* By slot: the latest predecessor on whose edge a phi reads it */
   const struct agxc_block **read_from;

   /* A word that stack-to-stack moves go through, or AGXC_NO_REG */
   unsigned carrier;
   bool carrier_saved;
};

static struct agxc_ref
phi_source(const struct edge *e, const struct agxc_instr *phi)
{
   struct agxc_ref src = phi->src[e->pred->pred_index];

   return agxc_locate(src, src.kind == AGXC_REF_SSA
                              ? e->ra->values[src.value].reg
                              : AGXC_NO_REG);
}

static bool
is_stack_phi(const struct edge *e, const struct agxc_instr *phi)
{
   return e->ra->values[phi->dest->value].first_reg == AGXC_NO_REG;
}

/* Whether the source is on the stack, in the very slot of the phi. */
static bool
is_in_slot(const struct edge *e, const struct agxc_instr *phi)
{
   struct agxc_ref src = phi_source(e, phi);

   return src.kind == AGXC_REF_SSA && !e->ra->values[src.value].remade &&
          agxc_stack_slot(e->ra, src.value) ==
             agxc_stack_slot(e->ra, phi->dest->value);
}

static uint32_t
carrier_slot(const struct edge *e)
{
   return 2 * e->ra->program->num_values;
}

/* With no word free, one is borrowed and put back afterwards. */
static struct agxc_ref
carry(struct edge *e, struct agxc_ref from)
{
   struct agxc_allocator *ra = e->ra;

   if (e->carrier == AGXC_NO_REG)
      e->carrier = agxc_find_range(ra, &ra->free, 2);

   if (e->carrier == AGXC_NO_REG) {
      e->carrier = ra->limit - 2;
      e->carrier_saved = true;
      agxc_store_to_slot(&e->b, carrier_slot(e), agxc_reg(e->carrier, 2));
   }

   if (from.kind == AGXC_REF_SSA)
      agxc_reload(ra, &e->b, from, e->carrier);
   else
      agxc_mov_to(&e->b, agxc_reg(e->carrier, from.size), from);

   return agxc_reg(e->carrier, from.size);
}

static void
return_carrier(struct edge *e)
{
   if (e->carrier_saved)
      agxc_load_from_slot(&e->b, carrier_slot(e), false,
                          agxc_reg(e->carrier, 2));

   e->carrier = AGXC_NO_REG;
   e->carrier_saved = false;
}

static void
mark_read_slots(struct edge *e)
{
   agxc_foreach_phi(e->succ, phi) {
      struct agxc_ref src = phi_source(e, phi);

      if (src.kind == AGXC_REF_SSA)
         e->read_from[agxc_stack_slot(e->ra, src.value)] = e->pred;
   }
}

/* A phi whose slot is still to be read goes to a temporary for now, which is
 * left in its index. Registers go first, since the carrier may be among them.
 */
static void
store_stack_phis(struct edge *e)
{
   mark_read_slots(e);

   for (unsigned round = 0; round < 2; round++) {
      agxc_foreach_phi(e->succ, phi) {
         struct agxc_ref from = phi_source(e, phi);

         if (round == 0)
            phi->index = 0;

         if (!is_stack_phi(e, phi) || is_in_slot(e, phi) ||
             (from.kind == AGXC_REF_REG) != (round == 0))
            continue;

         uint32_t slot = agxc_stack_slot(e->ra, phi->dest->value);
         if (e->read_from[slot] == e->pred)
            slot = phi->index = e->num_slots++;

         agxc_store_to_slot(&e->b, slot, round == 0 ? from : carry(e, from));
      }
   }

   return_carrier(e);
}

static void
move_registers(struct edge *e)
{
   struct agxc_allocator *ra = e->ra;
   struct agxc_snapshot entry = ra->blocks[e->succ->index].entry;
   struct agxc_copies copies;

   copies.count = 0;

   for (unsigned i = 0; i < entry.count; i++) {
      uint32_t value = entry.places[i].value;
      const struct agxc_instr *def = ra->program->values[value].def;
      struct agxc_ref ref =
         agxc_ref(AGXC_REF_SSA, value, agxc_value_size(ra, value));

      agxc_add_copy(&copies, entry.places[i].reg,
                    def->op == AGXC_OP_PHI && def->block == e->succ
                       ? phi_source(e, def)
                       : agxc_locate(ref, ra->values[value].reg));
   }

   agxc_emit_copies(ra, &e->b, &copies);
}

static void
empty_temporaries(struct edge *e)
{
   agxc_foreach_phi(e->succ, phi) {
      if (!phi->index)
         continue;

      /* Any register may be live by now. */
      struct agxc_ref reg = agxc_reg(e->ra->limit - 2, phi->dest->size);

      if (!e->carrier_saved) {
         e->carrier = reg.value;
         e->carrier_saved = true;
         agxc_store_to_slot(&e->b, carrier_slot(e), agxc_reg(reg.value, 2));
      }

      agxc_load_from_slot(&e->b, phi->index, false, reg);
      agxc_store_to_slot(&e->b, agxc_stack_slot(e->ra, phi->dest->value), reg);
   }

   return_carrier(e);
}

static void
resolve_edge(struct edge *e)
{
   struct agxc_allocator *ra = e->ra;
   struct agxc_snapshot exit = ra->blocks[e->pred->index].exit;

   for (unsigned i = 0; i < exit.count; i++)
      agxc_occupy(ra, exit.places[i].value, exit.places[i].reg);

   e->b = agxc_before_exit(ra->program, ra->program->blocks[e->pred->index]);

   if (ra->uses_stack)
      store_stack_phis(e);

   move_registers(e);

   if (ra->uses_stack)
      empty_temporaries(e);

   for (unsigned i = 0; i < exit.count; i++)
      agxc_vacate(ra, exit.places[i].value);
}

/* A phi on the stack names its slot, like a load does. */
static void
finish_phi(struct edge *e, struct agxc_instr *phi)
{
   uint32_t value = phi->dest->value;
   unsigned size = phi->dest->size;

   if (is_stack_phi(e, phi)) {
      phi->payload.bits = 2 * (uint64_t)agxc_stack_slot(e->ra, value);
      phi->flags |= AGXC_INSTR_SPILL;
      phi->num_dests = 0;
   } else {
      *phi->dest = agxc_reg(e->ra->values[value].first_reg, size);
   }

   agxc_foreach_src(phi, src)
      *src = agxc_undef(size);
}

unsigned
agxc_resolve_edges(struct agxc_allocator *ra)
{
   struct edge e = {.ra = ra, .carrier = AGXC_NO_REG};
   e.num_slots = carrier_slot(&e) + 1;

   if (ra->uses_stack) {
      e.read_from = agxc_scratch_array(ra->program, const struct agxc_block *,
                                       e.num_slots);
   }

   agxc_foreach_block(ra->program, block) {
      if (!agxc_needs_edge_moves(block))
         continue;

      e.succ = block;

      for (unsigned i = 0; i < block->num_preds; i++) {
         e.pred = block->preds[i];
         resolve_edge(&e);
      }

      agxc_foreach_phi(block, phi)
         finish_phi(&e, phi);
   }

   /* Moves at the end of the entry block leave values in other places. */
   const struct agxc_block *second = ra->program->blocks[0]->succs[0];
   struct agxc_snapshot entry =
      second ? ra->blocks[second->index].entry : (struct agxc_snapshot){0};

   for (unsigned i = 0; i < entry.count; i++) {
      agxc_set_add(&ra->program->live_after_entry, entry.places[i].reg,
                   agxc_value_size(ra, entry.places[i].value));
   }

   return e.num_slots;
}
