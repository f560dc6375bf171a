/* SPDX-License-Identifier: MIT */

/* What the generated encoder and decoder are built from. */

#pragma once

#include <string.h>

#include "isa/syntax.h"
#include "util/bitscan.h"
#include "util/macros.h"
#include "util/u_math.h"

/* An instruction's bits. The hardware is little-endian. */
struct agxc_word {
   uint64_t lo, hi;
};

/* If `extended` is not zero, setting `bit` chooses it over `basic`. */
struct agxc_length {
   uint8_t basic, extended, bit;
   bool always_extended;
};

/* These write the message, and return the length 0. */
unsigned agxc_bad_operand(const struct agxc_isa_instr *instr, int index,
                          struct agxc_error *error);
unsigned agxc_bad_field(const struct agxc_isa_instr *instr, unsigned index,
                        struct agxc_error *error);
unsigned agxc_stray_payload(const struct agxc_isa_instr *instr,
                            struct agxc_error *error);

/* agxc_write_word, for an instruction with a forced length or flipped bits */
unsigned agxc_write_odd_word(const struct agxc_isa_instr *instr,
                             struct agxc_word word, struct agxc_length length,
                             uint8_t *out, struct agxc_error *error);

/* Fills in a zeroed instruction's opcode, operands and payload. Returns its
 * length, or 0.
 */
unsigned agxc_decode_fields(struct agxc_word bytes,
                            struct agxc_isa_instr *instr);

static inline bool
agxc_in_set(unsigned value, uint64_t set)
{
   return value < 64 && (set >> value & 1);
}

/* A source register's hint field. Asking for both hints overflows it. */
static inline unsigned
agxc_hint(unsigned mods)
{
   return 1 + !!(mods & AGXC_MOD_CACHE) + 2 * !!(mods & AGXC_MOD_DISCARD);
}

static inline unsigned
agxc_hint_mods(unsigned hint)
{
   return hint == 2 ? AGXC_MOD_CACHE : hint == 3 ? AGXC_MOD_DISCARD : 0;
}

/* A layer or a sample takes one more element, and the two share one. */
static inline unsigned
agxc_coordinate_count(enum agxc_dim dim, bool with_layer)
{
   switch (dim) {
   case AGXC_DIM_1D:
      return 1;
   case AGXC_DIM_1D_ARRAY:
      return 1 + with_layer;
   case AGXC_DIM_2D:
      return 2;
   case AGXC_DIM_2D_ARRAY:
   case AGXC_DIM_2D_MS_ARRAY:
      return 2 + with_layer;
   case AGXC_DIM_CUBE_ARRAY:
      return 3 + with_layer;
   default:
      return 3;
   }
}

static inline unsigned
agxc_gradient_count(enum agxc_dim dim)
{
   return dim == AGXC_DIM_2D_MS ? 4 : 2 * agxc_coordinate_count(dim, false);
}

static inline struct agxc_word
agxc_truncate_word(struct agxc_word word, unsigned length)
{
   if (length <= 8)
      return (struct agxc_word){word.lo & BITFIELD64_MASK(8 * length), 0};

   word.hi &= BITFIELD64_MASK(8 * (length - 8));
   return word;
}

static inline bool
agxc_word_fits(struct agxc_word word, unsigned length)
{
   struct agxc_word kept = agxc_truncate_word(word, length);
   return kept.lo == word.lo && kept.hi == word.hi;
}

static inline unsigned
agxc_store_word(struct agxc_word word, unsigned length, uint8_t *out)
{
   uint64_t bytes[] = {util_cpu_to_le64(word.lo), util_cpu_to_le64(word.hi)};
   memcpy(out, bytes, length);
   return length;
}

/* Writes the shortest encoding that the driver also uses. */
static ALWAYS_INLINE unsigned
agxc_write_word(const struct agxc_isa_instr *instr, struct agxc_word word,
                struct agxc_length length, uint8_t *out,
                struct agxc_error *error)
{
   if (unlikely(instr->forced_length | instr->flipped[0] | instr->flipped[1]))
      return agxc_write_odd_word(instr, word, length, out, error);

   if (!length.extended ||
       (!length.always_extended && agxc_word_fits(word, length.basic)))
      return agxc_store_word(word, length.basic, out);

   word.lo |= BITFIELD64_BIT(length.bit);
   return agxc_store_word(word, length.extended, out);
}
