/* SPDX-License-Identifier: MIT */

/* Removes what no side effect depends on, and counts the uses of the rest. */

#include "compiler/passes/passes.h"

static void
keep(struct agxc_instr *instr, struct util_dynarray *work)
{
   if (!instr->index) {
      instr->index = true;
      util_dynarray_append(work, instr);
   }
}

static bool
is_plain_load(const struct agxc_instr *instr)
{
   return (instr->op == AGXC_OP_DEVICE_LOAD ||
           instr->op == AGXC_OP_LOCAL_LOAD ||
           instr->op == AGXC_OP_STACK_LOAD) &&
          instr->payload.mem.format <= AGXC_FORMAT_I32 &&
          !(instr->flags & AGXC_INSTR_VOLATILE);
}

static void
drop_unused_results(const struct agxc_program *program,
                    struct agxc_instr *instr)
{
   bool atomic =
      instr->op == AGXC_OP_DEVICE_ATOMIC || instr->op == AGXC_OP_LOCAL_ATOMIC;

   if (!atomic && !is_plain_load(instr))
      return;

   while (instr->num_dests &&
          !program->values[instr->dest[instr->num_dests - 1].value].uses)
      instr->num_dests--;

   if (!atomic)
      instr->payload.mem.mask = BITFIELD_MASK(instr->num_dests);
}

bool
agxc_eliminate_dead_code(struct agxc_program *program)
{
   struct util_dynarray work;
   util_dynarray_init(&work, program->compilation->scratch);

   for (unsigned i = 0; i < program->num_values; i++)
      program->values[i].uses = 0;

   agxc_foreach_block(program, block) {
      agxc_foreach_instr(block, instr) {
         instr->index = false;
         if (agxc_has_side_effects(instr))
            keep(instr, &work);
      }
   }

   while (work.size) {
      struct agxc_instr *instr = util_dynarray_pop(&work, struct agxc_instr *);

      agxc_foreach_ssa_src(instr, src) {
         if (program->values[src->value].uses++ == 0)
            keep(program->values[src->value].def, &work);
      }
   }

   agxc_foreach_block(program, block) {
      agxc_foreach_instr_safe(block, instr) {
         if (instr->index)
            drop_unused_results(program, instr);
         else
            agxc_remove(instr);
      }
   }

   return true;
}
