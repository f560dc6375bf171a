/* SPDX-License-Identifier: MIT */

/* Removes what no side effect depends on, whole ifs and loops too, and counts
 * the uses of the rest.
 */

#include "compiler/passes/passes.h"

struct marker {
   struct util_dynarray work;

   /* By the block before it: an if or a loop has something that is kept. */
   bool *region_kept;
};

static void
keep(struct marker *m, struct agxc_instr *instr)
{
   if (instr && !instr->index) {
      instr->index = true;
      util_dynarray_append(&m->work, instr);
   }
}

/* Keeps whatever decides if, and how often, a block runs. */
static void
keep_scopes(struct marker *m, const struct agxc_block *block)
{
   for (const struct agxc_block *scope = block->scope;
        scope && !m->region_kept[scope->before->index];
        scope = scope->before->scope) {
      m->region_kept[scope->before->index] = true;

      if (scope->kind != AGXC_BLOCK_LOOP) {
         keep(m, agxc_terminator(scope->before));
         continue;
      }

      for (unsigned i = 0; i < scope->closer->num_preds; i++)
         keep(m, agxc_terminator(scope->closer->preds[i]));
   }
}

static void
mark(struct agxc_program *program, struct marker *m)
{
   agxc_foreach_block(program, block) {
      agxc_foreach_instr(block, instr) {
         instr->index = false;

         if (agxc_has_side_effects(instr) && !agxc_is_if(instr) &&
             instr->op != AGXC_OP_BREAK)
            keep(m, instr);
      }
   }

   agxc_foreach_block(program, block) {
      /* A loop that is never left keeps lanes from what follows it. */
      if (block->kind == AGXC_BLOCK_LOOP && block->num_preds &&
          !block->closer->num_preds)
         keep_scopes(m, block);
   }

   while (m->work.size) {
      struct agxc_instr *instr =
         util_dynarray_pop(&m->work, struct agxc_instr *);

      keep_scopes(m, instr->block);

      for (unsigned i = 0; instr->op == AGXC_OP_PHI && i < instr->num_srcs; i++)
         keep_scopes(m, instr->block->preds[i]);

      agxc_foreach_ssa_src(instr, src) {
         if (program->values[src->value].uses++ == 0)
            keep(m, program->values[src->value].def);
      }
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

/* The block after a dead if or loop joins the one before it. */
static void
remove_dead_regions(struct agxc_program *program, const bool *region_kept)
{
   unsigned count = 1;

   for (unsigned i = 1; i < program->num_blocks; i++) {
      struct agxc_block *block = program->blocks[i];

      if (region_kept[block->before->index]) {
         program->blocks[count++] = block;
         continue;
      }

      struct agxc_builder b = agxc_at_end(program, program->blocks[count - 1]);

      agxc_foreach_instr_safe(block, instr)
         agxc_move(&b, instr);
   }

   if (count == program->num_blocks)
      return;

   program->num_blocks = count;
   for (unsigned i = 0; i < count; i++)
      program->blocks[i]->index = i;

   agxc_link_blocks(program);
}

bool
agxc_eliminate_dead_code(struct agxc_program *program)
{
   struct marker m = {
      .region_kept = agxc_scratch_array(program, bool, program->num_blocks),
   };

   util_dynarray_init(&m.work, program->compilation->scratch);

   for (unsigned i = 0; i < program->num_values; i++)
      program->values[i].uses = 0;

   mark(program, &m);

   agxc_foreach_block(program, block) {
      agxc_foreach_instr_safe(block, instr) {
         if (instr->index)
            drop_unused_results(program, instr);
         else
            agxc_remove(instr);
      }
   }

   remove_dead_regions(program, m.region_kept);
   return true;
}
