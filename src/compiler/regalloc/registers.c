/* SPDX-License-Identifier: MIT */

/* Which value is in which register half. */

#include "compiler/occupancy.h"
#include "compiler/regalloc/regalloc.h"

void
agxc_occupy(struct agxc_allocator *ra, uint32_t value, unsigned reg)
{
   unsigned size = agxc_value_size(ra, value);

   ra->values[value].reg = reg;
   ra->owners[reg] = ra->owners[reg + size - 1] = value;
   agxc_set_remove(&ra->free, reg, size);
   agxc_set_remove(&ra->planned, reg, size);
}

void
agxc_vacate(struct agxc_allocator *ra, uint32_t value)
{
   unsigned reg = ra->values[value].reg, size = agxc_value_size(ra, value);

   if (reg != AGXC_NO_REG) {
      ra->values[value].reg = AGXC_NO_REG;
      ra->owners[reg] = ra->owners[reg + size - 1] = 0;
      agxc_set_add(&ra->free, reg, size);
   }
}

void
agxc_count_live(struct agxc_allocator *ra, uint32_t value, int change)
{
   struct agxc_web *web = agxc_web(ra, value);

   web->live = (web->counted == ra->block ? web->live : 0) + change;
   web->counted = ra->block;
}

void
agxc_define(struct agxc_allocator *ra, uint32_t value, unsigned reg)
{
   agxc_count_live(ra, value, 1);
   ra->values[value].shares_slot = agxc_web(ra, value)->live == 1;
   ra->values[value].first_reg = reg;

   if (reg != AGXC_NO_REG) {
      struct agxc_web *web = agxc_web(ra, value);

      /* The other side of a branch will want the same register. */
      if (web->wish == AGXC_NO_REG)
         web->wish = reg;

      agxc_occupy(ra, value, reg);
   } else {
      ra->values[value].stored = true;
      ra->spilled = ra->uses_stack = true;
   }
}

void
agxc_raise_limit(struct agxc_allocator *ra, unsigned limit)
{
   for (; ra->limit < limit; ra->limit++) {
      if (ra->limit >= ra->program->reserved_halves)
         agxc_set_add(&ra->free, ra->limit, 1);
   }
}

bool
agxc_grow(struct agxc_allocator *ra)
{
   unsigned step = agxc_occupancy_for_registers(ra->limit + 1).max_registers;

   if (ra->limit == ra->max_limit)
      return false;

   agxc_raise_limit(ra, MIN2(step, ra->max_limit));
   return true;
}

/* The bits at which an aligned run of `halves` set bits starts. */
static uint64_t
run_starts(uint64_t bits, unsigned halves)
{
   uint64_t starts = UINT64_MAX / BITFIELD64_MASK(agxc_group_alignment(halves));

   for (unsigned i = 0; i < halves; i++)
      starts &= bits >> i;

   return starts;
}

static unsigned
lowest_range(const struct agxc_register_set *set, unsigned halves)
{
   for (unsigned i = 0; i < ARRAY_SIZE(set->words); i++) {
      uint64_t starts = run_starts(set->words[i], halves);

      /* A half whose neighbour is taken is of no use to a word. */
      if (halves == 1 && (starts & ~(3 * run_starts(starts, 2))))
         starts &= ~(3 * run_starts(starts, 2));

      if (starts)
         return 64 * i + u_bit_scan64(&starts);
   }

   return AGXC_NO_REG;
}

unsigned
agxc_find_range(const struct agxc_allocator *ra,
                const struct agxc_register_set *set, unsigned halves)
{
   struct agxc_register_set unplanned = agxc_set_without(*set, &ra->planned);
   unsigned reg = lowest_range(&unplanned, halves);

   return reg != AGXC_NO_REG ? reg : lowest_range(set, halves);
}
