/* SPDX-License-Identifier: MIT */

/* The preamble runs once before a draw or dispatch, and leaves its results in
 * uniforms and in texture and sampler state. agxc_form_preamble moves into it
 * the work that is the same for every thread, ifs and loops included, as far as
 * the uniform file has room.
 */

#pragma once

#include "compiler/passes/passes.h"

/* A value, or the two words of a base address, that could be a uniform. */
struct agxc_candidate {
   struct agxc_ref refs[2];
   unsigned count;
   float benefit;

   /* Its first uniform half, once chosen */
   unsigned home;
   bool chosen;
};

struct agxc_invariance {
   /* The share of its cost that each use bears */
   float cost;

   bool invariant;

   /* The preamble computes it, as the value `copy`. */
   bool needed;
   uint32_t copy;

   /* The first value that is known to be the same, or 0 */
   uint32_t twin;

   struct agxc_candidate *candidate;
};

/* An if or a loop. */
struct agxc_region {
   /* Every thread takes the same way through it. */
   bool invariant;

   /* Every thread comes to it, or none does, and the preamble can tell which.
    */
   bool certain;

   /* It holds work that stays in the main program, and work that leaves. */
   bool stays, copied;
};

/* A descriptor that the preamble loads into a state register. */
struct agxc_state_load {
   unsigned op, index;
   struct agxc_ref heap, offset;
};

struct agxc_former {
   struct agxc_program *main;

   /* By value, and by the block before the region. An instruction's index says
    * whether it is invariant.
    */
   struct agxc_invariance *values;
   struct agxc_region *regions;

   /* Pointers to candidates: in the end the chosen, in the order of their homes
    */
   struct util_dynarray candidates;
   struct hash_table_u64 *addresses;

   struct agxc_state_load
      states[AGXC_ISA_TEXTURE_STATES + AGXC_ISA_SAMPLER_STATES];
   unsigned num_states, next_texture, next_sampler;
};

static inline bool
agxc_is_invariant(const struct agxc_former *f, struct agxc_ref ref)
{
   return ref.kind != AGXC_REF_SSA || f->values[ref.value].invariant;
}

static inline struct agxc_ref
agxc_first_twin(const struct agxc_former *f, struct agxc_ref ref)
{
   if (ref.kind == AGXC_REF_SSA && f->values[ref.value].twin)
      ref.value = f->values[ref.value].twin;

   return ref;
}

/* The if or loop that a block starts, continues or ends. */
static inline struct agxc_region *
agxc_region_of(const struct agxc_former *f, const struct agxc_block *block)
{
   return &f->regions[block->before->index];
}

static inline bool
agxc_in_invariant_loop(const struct agxc_former *f,
                       const struct agxc_block *block)
{
   return block->loop && agxc_region_of(f, block->loop)->invariant;
}

static inline unsigned
agxc_candidate_halves(const struct agxc_candidate *c)
{
   return c->count * c->refs[0].size;
}

void agxc_find_invariants(struct agxc_former *f);
void agxc_find_twins(struct agxc_former *f);

/* Makes compilation->preamble, for the chosen candidates and the states. */
void agxc_build_preamble(struct agxc_former *f);
