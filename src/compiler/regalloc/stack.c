/* SPDX-License-Identifier: MIT */

/* Gives the stack slots their offsets, after the shader's own arrays. Slots
 * that are not in use at the same time share a word.
 */

#include "compiler/regalloc/regalloc.h"

struct slot {
   /* The last position at which it matters */
   uint32_t end;

   /* The one block that uses it, unless `shared` */
   const struct agxc_block *block;
   bool shared, placed;
   uint32_t offset;
};

struct word {
   uint32_t offset, busy_until;
};

static bool
slot_of(const struct agxc_instr *instr, uint32_t *twice_slot)
{
   if (!(instr->flags & AGXC_INSTR_SPILL))
      return false;

   *twice_slot = instr->op == AGXC_OP_PHI
                    ? instr->payload.bits
                    : instr->src[instr->num_srcs - 1].value;
   return true;
}

static void
measure_slots(const struct agxc_program *program, struct slot *slots,
              uint32_t *block_starts)
{
   uint32_t position = 0, twice_slot;

   agxc_foreach_block(program, block) {
      agxc_foreach_instr(block, instr) {
         instr->index = ++position;

         if (slot_of(instr, &twice_slot)) {
            struct slot *slot = &slots[twice_slot / 2];

            slot->shared |= (slot->block && slot->block != block) ||
                            instr->op == AGXC_OP_PHI;
            slot->block = block;
            slot->end = position;
         }
      }

      block_starts[block->index + 1] = position + 1;
   }
}

static const struct agxc_block *
outermost_loop(const struct agxc_block *block)
{
   const struct agxc_block *loop = block->loop;

   while (loop && agxc_outer_loop(loop))
      loop = agxc_outer_loop(loop);

   return loop;
}

static void
place_slot(struct agxc_program *program, struct util_dynarray *words,
           struct slot *slot, uint32_t start)
{
   slot->placed = true;

   util_dynarray_foreach(words, struct word, word) {
      if (word->busy_until < start) {
         word->busy_until = slot->end;
         slot->offset = word->offset;
         return;
      }
   }

   struct word word = {program->stack_bytes, slot->end};

   util_dynarray_append(words, word);
   slot->offset = word.offset;
   program->stack_bytes += 4;
}

bool
agxc_lay_out_stack(struct agxc_allocator *ra, unsigned num_slots)
{
   struct agxc_program *program = ra->program;
   struct slot *slots = agxc_scratch_array(program, struct slot, num_slots);
   uint32_t *starts =
      agxc_scratch_array(program, uint32_t, program->num_blocks + 1);
   uint32_t twice_slot;
   struct util_dynarray words;

   util_dynarray_init(&words, program->compilation->scratch);
   measure_slots(program, slots, starts);

   agxc_foreach_block(program, block) {
      agxc_foreach_instr(block, instr) {
         if (!slot_of(instr, &twice_slot))
            continue;

         struct slot *slot = &slots[twice_slot / 2];

         if (!slot->placed) {
            const struct agxc_block *first = outermost_loop(block);
            const struct agxc_block *last = outermost_loop(slot->block);

            /* It may be read on a later trip round a loop that uses it. */
            if (slot->shared && last)
               slot->end = starts[last->closer->index];

            place_slot(program, &words, slot,
                       slot->shared && first ? starts[first->index]
                                             : instr->index);
         }

         uint32_t offset = slot->offset + 2 * (twice_slot % 2);

         if (instr->op == AGXC_OP_PHI)
            instr->payload.bits = offset;
         else
            instr->src[instr->num_srcs - 1].value = offset;
      }
   }

   unsigned reach = agxc_op_infos[AGXC_OP_STACK_LOAD].src[0].max_imm;

   return program->stack_bytes <= reach + 1 ||
          agxc_fail(program->compilation->error,
                    "private arrays and spills need %u bytes for each thread, "
                    "and a shader that spills can have %u",
                    program->stack_bytes, reach + 1);
}
