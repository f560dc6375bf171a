/* SPDX-License-Identifier: MIT */

/* A set of register halves. An operand is aligned to its size rounded up to a
 * power of two, so its halves never straddle two words of the set.
 */

#pragma once

#include "isa/instr.h"
#include "util/bitscan.h"
#include "util/macros.h"
#include "util/u_math.h"

struct agxc_register_set {
   uint64_t words[AGXC_ISA_REG_HALVES / 64];
};

static inline uint64_t
agxc_range_bits(unsigned first, unsigned halves)
{
   return BITFIELD64_MASK(halves) << (first % 64);
}

static inline void
agxc_set_add(struct agxc_register_set *set, unsigned first, unsigned halves)
{
   set->words[first / 64] |= agxc_range_bits(first, halves);
}

static inline void
agxc_set_remove(struct agxc_register_set *set, unsigned first, unsigned halves)
{
   set->words[first / 64] &= ~agxc_range_bits(first, halves);
}

static inline bool
agxc_set_has_any(const struct agxc_register_set *set, unsigned first,
                 unsigned halves)
{
   return set->words[first / 64] & agxc_range_bits(first, halves);
}

static inline bool
agxc_set_has_all(const struct agxc_register_set *set, unsigned first,
                 unsigned halves)
{
   return !(~set->words[first / 64] & agxc_range_bits(first, halves));
}

static inline struct agxc_register_set
agxc_set_without(struct agxc_register_set set,
                 const struct agxc_register_set *other)
{
   for (unsigned i = 0; i < ARRAY_SIZE(set.words); i++)
      set.words[i] &= ~other->words[i];

   return set;
}

static inline unsigned
agxc_set_count(const struct agxc_register_set *set)
{
   unsigned count = 0;
   for (unsigned i = 0; i < ARRAY_SIZE(set->words); i++)
      count += util_bitcount64(set->words[i]);

   return count;
}
