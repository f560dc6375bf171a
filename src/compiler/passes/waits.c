/* SPDX-License-Identifier: MIT */

/* Memory and texture operations finish later, on one of two scoreboard slots.
 * A wait drains a whole slot, so operations that start together share one, and
 * those that start later take the other and stay in flight past that wait.
 *
 * There is no evidence on operations pending across a jump or a change of the
 * mask, so a block drains both slots before it ends.
 */

#include "compiler/passes/passes.h"

#define NUM_SLOTS     2
#define SLOT_CAPACITY 8

/* Operations this few instructions apart finish at much the same time. */
#define SAME_BATCH 12

struct slot {
   struct agxc_register_set writes;
   unsigned pending;

   /* Positions in the block of its last operation, and of the first use of any
    * of its results
    */
   unsigned last_start, first_use;
};

static void
drain(struct agxc_builder *b, struct slot *slots, unsigned index)
{
   if (slots[index].pending) {
      agxc_bare(b, AGXC_OP_WAIT, AGXC_PAYLOAD(.wait.slot = index));
      slots[index] = (struct slot){0};
   }
}

static bool
touches(const struct agxc_instr *instr, const struct agxc_register_set *set)
{
   agxc_foreach_src(instr, src) {
      if (src->kind == AGXC_REF_REG &&
          agxc_set_has_any(set, src->value, src->size))
         return true;
   }

   agxc_foreach_dest(instr, dest) {
      if (agxc_set_has_any(set, dest->value, dest->size))
         return true;
   }

   return false;
}

/* Leaves in each instruction's index where its results are next touched. */
static void
find_first_uses(struct agxc_block *block)
{
   unsigned touched[AGXC_ISA_REG_HALVES];
   unsigned position = list_length(&block->instrs);

   memset(touched, 0xff, sizeof(touched));

   agxc_foreach_instr_reverse(block, instr) {
      instr->index = UINT32_MAX;
      position--;

      agxc_foreach_dest(instr, dest) {
         for (unsigned h = dest->value; h < dest->value + dest->size; h++) {
            instr->index = MIN2(instr->index, touched[h]);
            touched[h] = position;
         }
      }

      agxc_foreach_src(instr, src) {
         for (unsigned i = 0; src->kind == AGXC_REF_REG && i < src->size; i++)
            touched[src->value + i] = position;
      }
   }
}

/* Lower is better. Joining a slot makes its next wait cover this one too. */
static uint64_t
joining_cost(const struct slot *slot, unsigned position, unsigned first_use)
{
   if (!slot->pending)
      return 1;

   if (slot->pending == SLOT_CAPACITY)
      return (uint64_t)UINT32_MAX + 3 + slot->last_start;

   bool both_stores = first_use == UINT32_MAX && slot->first_use == UINT32_MAX;
   bool one_store =
      (first_use == UINT32_MAX) != (slot->first_use == UINT32_MAX);

   if (both_stores || (!one_store && position - slot->last_start <= SAME_BATCH))
      return 0;

   return 2 + (uint64_t)(UINT32_MAX - slot->first_use);
}

static void
start_operation(struct agxc_builder *b, struct slot *slots,
                struct agxc_instr *instr, unsigned position)
{
   unsigned index = joining_cost(&slots[1], position, instr->index) <
                    joining_cost(&slots[0], position, instr->index);
   struct slot *slot = &slots[index];

   if (slot->pending == SLOT_CAPACITY)
      drain(b, slots, index);

   slot->first_use =
      slot->pending++ ? MIN2(slot->first_use, instr->index) : instr->index;
   slot->last_start = position;
   agxc_payload_set_slot(&instr->payload, index);

   agxc_foreach_dest(instr, dest)
      agxc_set_add(&slot->writes, dest->value, dest->size);
}

static bool
needs_everything(const struct agxc_instr *instr)
{
   return instr->op == AGXC_OP_THREADGROUP_BARRIER ||
          instr->op == AGXC_OP_MEMORY_BARRIER ||
          instr->op == AGXC_OP_STACK_ADJUST;
}

static void
wait_in_block(struct agxc_program *program, struct agxc_block *block)
{
   bool early = program->compilation->options->wait_early, numbered = false;
   struct slot slots[NUM_SLOTS] = {0};
   unsigned position = 0;

   agxc_foreach_instr(block, instr) {
      bool slotted = agxc_has_flags(instr, AGXC_FLAG_SLOTTED);
      struct agxc_builder b = agxc_before(program, instr);

      /* No wait has been inserted yet, so the positions agree. */
      if (slotted && !numbered) {
         find_first_uses(block);
         numbered = true;
      }

      for (unsigned i = 0; i < NUM_SLOTS; i++) {
         if (slots[i].pending && (early || needs_everything(instr) ||
                                  touches(instr, &slots[i].writes)))
            drain(&b, slots, i);
      }

      if (slotted)
         start_operation(&b, slots, instr, position);

      position++;
   }

   const struct agxc_instr *end = agxc_terminator(block);
   if (end && end->op == AGXC_OP_STOP && !block->scope)
      return;

   /* The next linked part cannot know of results still to arrive. */
   bool last = block->index + 1 == program->num_blocks;
   struct agxc_builder b = agxc_before_exit(program, block);

   for (unsigned i = 0; i < NUM_SLOTS; i++) {
      if (!last || agxc_set_count(&slots[i].writes))
         drain(&b, slots, i);
   }
}

bool
agxc_insert_waits(struct agxc_program *program)
{
   agxc_foreach_block(program, block)
      wait_in_block(program, block);

   return true;
}
