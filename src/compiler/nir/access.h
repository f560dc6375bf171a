/* SPDX-License-Identifier: MIT */

/* Memory accesses, with their addresses taken apart into a variable part and a
 * constant. Accesses with the same variable part can be merged, or can share
 * the arithmetic for it.
 */

#pragma once

#include "compiler/nir/passes.h"

#define AGXC_MAX_TERMS 6

struct agxc_term {
   nir_scalar value;
   uint64_t factor;
};

/* The sum of the terms and the constant. The terms are sorted. */
struct agxc_sum {
   struct agxc_term terms[AGXC_MAX_TERMS];
   unsigned count;
   int64_t constant;
};

enum agxc_space {
   AGXC_SPACE_DEVICE,
   AGXC_SPACE_LOCAL,
   AGXC_SPACE_STACK,
   AGXC_NUM_SPACES,
};

/* A device address is base + extended(offset) * scale. The others are an
 * offset. */
struct agxc_address {
   /* Of 64-bit terms */
   struct agxc_sum base;

   /* Its def is NULL if there is none. */
   nir_scalar offset;
   uint64_t scale;
   bool is_signed;

   /* The offset is into a buffer, so it and its products are below 2^31, and it
    * can be taken apart without fear of wrapping.
    */
   bool bounded;

   /* The offset taken apart as far as is safe */
   struct agxc_sum parts;
};

struct agxc_access {
   /* NULL once it is merged into another */
   nir_intrinsic_instr *intr;

   struct agxc_address address;
   enum agxc_space space;

   /* Accesses of a block that differ only in `constant` have the same family,
    * which is the index of the first.
    */
   unsigned family;
   int64_t constant;

   /* Accesses of a family may pass each other if this is the same too. */
   unsigned epoch;

   /* In bytes, and how many */
   uint8_t element, count;

   /* What to add to the address in `intr`, after a merge */
   int32_t adjustment;

   bool stores, atomic;
};

/* Appends a struct agxc_access for each load, store and atomic of a block. */
void agxc_find_accesses(nir_block *block, struct util_dynarray *accesses);

/* Takes a 32-bit sum apart through `depth` levels of multiplication. */
void agxc_split_sum(nir_scalar scalar, unsigned depth, struct agxc_sum *sum);

/* Addresses name the old results of loads, so those stay until the block is
 * done. */
struct agxc_replacement {
   nir_def *old, *result;
};

/* Merges neighbours into vectors, and appends to the replacements. */
void agxc_vectorize(nir_builder *b, struct agxc_access *accesses,
                    unsigned count, struct util_dynarray *replacements);
