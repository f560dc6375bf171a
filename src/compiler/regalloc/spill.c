/* SPDX-License-Identifier: MIT */

/* Spilling by next-use distance, after Braun and Hack. A value is stored at
 * most once, at a place that dominates all its reloads.
 */

#include "compiler/regalloc/regalloc.h"
#include "util/hash_table.h"

#define LOOP_EXIT_DISTANCE (1u << 24)

static bool
needs_no_value(const struct agxc_instr *instr)
{
   agxc_foreach_src(instr, src) {
      if (src->kind != AGXC_REF_IMM && src->kind != AGXC_REF_UNIFORM)
         return false;
   }

   return instr->num_dests == 1 && agxc_is_pure(instr) &&
          instr->num_srcs == agxc_info(instr->op)->num_srcs &&
          agxc_info(instr->op)->pipe != AGXC_PIPE_MEMORY;
}

static void
visit_use(struct agxc_allocator *ra, const struct agxc_ref *src,
          uint32_t position)
{
   if (src->kind != AGXC_REF_SSA)
      return;

   struct agxc_allocation *value = &ra->values[src->value];

   if (ra->uses)
      ra->uses[value->end_use] = position;

   /* An instruction cannot make just one half of its result again. */
   value->remade &= src->size == agxc_value_size(ra, src->value);
   value->end_use++;
}

/* Counts the uses, or lists them once ra->uses has room. */
static void
visit_uses(struct agxc_allocator *ra)
{
   uint32_t position = 0;

   agxc_foreach_block(ra->program, block) {
      ra->blocks[block->index].start = position;

      agxc_foreach_instr(block, instr) {
         instr->index = ++position;

         agxc_foreach_ssa_dest(instr, dest) {
            ra->values[dest->value].position = position;
            ra->values[dest->value].remade = needs_no_value(instr);
         }

         for (unsigned i = 0; instr->op != AGXC_OP_PHI && i < instr->num_srcs;
              i++)
            visit_use(ra, &instr->src[i], position);
      }

      ra->blocks[block->index].end = ++position;

      agxc_foreach_succ(block, succ) {
         agxc_foreach_phi(succ, phi)
            visit_use(ra, &phi->src[block->pred_index], position);
      }

      position++;
   }
}

void
agxc_number_uses(struct agxc_allocator *ra)
{
   uint32_t total = 0;

   visit_uses(ra);

   for (uint32_t i = 0; i < ra->program->num_values; i++) {
      struct agxc_allocation *value = &ra->values[i];

      value->first_use = total;
      total += value->end_use;
      value->end_use = value->first_use;
   }

   ra->uses = agxc_scratch_array(ra->program, uint32_t, total);
   visit_uses(ra);
}

/* The position of a value's first use from `position` on, or UINT32_MAX. */
static uint32_t
use_from(const struct agxc_allocator *ra, uint32_t value, uint32_t position)
{
   uint32_t low = ra->values[value].first_use, end = ra->values[value].end_use;

   for (uint32_t high = end; low < high;) {
      uint32_t middle = low + (high - low) / 2;

      if (ra->uses[middle] < position)
         low = middle + 1;
      else
         high = middle;
   }

   return low < end ? ra->uses[low] : UINT32_MAX;
}

bool
agxc_used_in_loop(const struct agxc_allocator *ra, uint32_t value,
                  const struct agxc_block *header)
{
   return use_from(ra, value, ra->blocks[header->index].start) <
          ra->blocks[header->closer->index].start;
}

static uint64_t
distance_in_loops(const struct agxc_allocator *ra, uint32_t value)
{
   uint32_t now = ra->position, ahead = ra->values[value].ahead;
   uint64_t exits = 0;

   for (const struct agxc_block *loop = ra->block->loop; loop;
        loop = agxc_outer_loop(loop), exits += LOOP_EXIT_DISTANCE) {
      uint32_t start = ra->blocks[loop->index].start;
      uint32_t end = ra->blocks[loop->closer->index].start;

      if (ahead < end)
         break;

      uint32_t next_trip = use_from(ra, value, start);

      if (ra->values[value].position < start && next_trip < end)
         return exits + (end - now) + (next_trip - start);
   }

   return exits + (ahead - now);
}

uint64_t
agxc_next_use(const struct agxc_allocator *ra, uint32_t value)
{
   uint32_t *ahead = &ra->values[value].ahead;

   if (*ahead <= ra->position)
      *ahead = use_from(ra, value, ra->position);

   return ra->block->loop ? distance_in_loops(ra, value)
                          : *ahead - ra->position;
}

uint32_t
agxc_choose_victim(const struct agxc_allocator *ra,
                   const struct agxc_register_set *keep)
{
   uint32_t victim = 0;
   uint64_t furthest = 0;

   for (unsigned reg = 0, size; reg < ra->limit; reg += size) {
      uint32_t value = ra->owners[reg];

      size = value && ra->owners[reg ^ 1] == value ? 2 : 1;
      if (!value || agxc_set_has_any(keep, reg, size))
         continue;

      /* Losing a value costs less if it needs no store, or no load either. */
      uint64_t distance = agxc_next_use(ra, value) + 1;
      if (ra->values[value].remade)
         distance *= 64;
      else if (ra->values[value].stored)
         distance *= 2;

      if (distance > furthest) {
         furthest = distance;
         victim = value;
      }
   }

   return victim;
}

uint32_t
agxc_stack_slot(const struct agxc_allocator *ra, uint32_t value)
{
   return ra->values[value].shares_slot ? agxc_web(ra, value)->parent
                                        : ra->program->num_values + value;
}

static union agxc_payload
stack_access(struct agxc_ref reg)
{
   return AGXC_PAYLOAD(.mem = {
                          .format =
                             reg.size == 2 ? AGXC_FORMAT_I32 : AGXC_FORMAT_I16,
                          .mask = 1,
                       });
}

/* Until the stack is laid out, an offset is twice the slot plus the half. */
void
agxc_store_to_slot(struct agxc_builder *b, uint32_t slot, struct agxc_ref reg)
{
   agxc_effect(b, AGXC_OP_STACK_STORE, stack_access(reg), reg,
               agxc_imm(2 * slot, 2))
      ->flags = AGXC_INSTR_SPILL;
}

void
agxc_load_from_slot(struct agxc_builder *b, uint32_t slot, bool high,
                    struct agxc_ref reg)
{
   agxc_alu_to(b, AGXC_OP_STACK_LOAD, stack_access(reg), reg,
               agxc_imm(2 * slot + high, 2))
      ->flags = AGXC_INSTR_SPILL;
}

void
agxc_store_value(struct agxc_allocator *ra, struct agxc_builder *b,
                 uint32_t value, unsigned reg)
{
   struct agxc_instr *def = ra->program->values[value].def;
   struct agxc_builder at_definition;

   ra->spilled = true;
   if (ra->values[value].stored || ra->values[value].remade)
      return;

   /* Later is better, while it still dominates whatever follows. */
   if (!b || (b->block != def->block && b->block->scope)) {
      at_definition = def->op == AGXC_OP_PHI || def->op == AGXC_OP_PRELOAD
                         ? agxc_after_phis(ra->program, def->block)
                         : agxc_after(ra->program, def);
      b = &at_definition;
      reg = ra->values[value].first_reg;
   }

   ra->values[value].stored = true;
   ra->uses_stack = true;
   agxc_store_to_slot(b, agxc_stack_slot(ra, value),
                      agxc_reg(reg, agxc_value_size(ra, value)));
}

void
agxc_reload(struct agxc_allocator *ra, struct agxc_builder *b,
            struct agxc_ref ref, unsigned reg)
{
   if (!ra->values[ref.value].remade) {
      agxc_load_from_slot(b, agxc_stack_slot(ra, ref.value), ref.high,
                          agxc_reg(reg, ref.size));
      return;
   }

   struct agxc_instr *def = ra->program->values[ref.value].def;
   struct agxc_instr *copy = agxc_clone(b, def);

   *copy->dest = agxc_reg(reg, ref.size);

   if (ra->originals) {
      _mesa_hash_table_insert(
         ra->originals, copy,
         _mesa_hash_table_search(ra->originals, def)->data);
   }
}
