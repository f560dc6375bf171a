/* SPDX-License-Identifier: MIT */

/* Makes IR instructions at a place in a block. */

#pragma once

#include "compiler/ir/ir.h"

/* Any instruction has room for this many sources, so that one arithmetic
 * instruction can be rewritten as another.
 */
#define AGXC_MIN_SRC_CAPACITY 4

#define AGXC_PAYLOAD(...) ((union agxc_payload){__VA_ARGS__})
#define AGXC_NO_PAYLOAD   AGXC_PAYLOAD(.bits = 0)

/* Truth tables of bitop's two sources, to combine with C's operators */
#define AGXC_TABLE_A 0xau
#define AGXC_TABLE_B 0xcu

struct agxc_builder {
   struct agxc_program *program;
   struct agxc_block *block;

   /* New instructions go before this. */
   struct list_head *cursor;

   const nir_instr *origin;
};

static inline struct agxc_builder
agxc_before(struct agxc_program *program, struct agxc_instr *instr)
{
   return (struct agxc_builder){program, instr->block, &instr->link,
                                instr->origin};
}

static inline struct agxc_builder
agxc_after(struct agxc_program *program, struct agxc_instr *instr)
{
   return (struct agxc_builder){program, instr->block, instr->link.next,
                                instr->origin};
}

static inline struct agxc_builder
agxc_at_start(struct agxc_program *program, struct agxc_block *block)
{
   return (struct agxc_builder){program, block, block->instrs.next, NULL};
}

static inline struct agxc_builder
agxc_at_end(struct agxc_program *program, struct agxc_block *block)
{
   return (struct agxc_builder){program, block, &block->instrs, NULL};
}

struct agxc_builder agxc_after_phis(struct agxc_program *program,
                                    struct agxc_block *block);

/* Before the block's terminator and exports. */
struct agxc_builder agxc_before_exit(struct agxc_program *program,
                                     struct agxc_block *block);

/* Inserts an instruction with room for so many references, and none yet. */
struct agxc_instr *agxc_build(struct agxc_builder *b, unsigned op,
                              union agxc_payload payload, unsigned max_dests,
                              unsigned max_srcs);

/* Inserts a copy of an instruction, with the same references. */
struct agxc_instr *agxc_clone(struct agxc_builder *b,
                              const struct agxc_instr *instr);

void agxc_move(struct agxc_builder *b, struct agxc_instr *instr);

struct agxc_ref agxc_new_value(struct agxc_program *program,
                               struct agxc_instr *def, unsigned size);

/* Appends a new value to the results. */
struct agxc_ref agxc_add_dest(struct agxc_program *program,
                              struct agxc_instr *instr, unsigned size);

static inline void
agxc_add_group(struct agxc_instr *instr, unsigned slot, unsigned elem,
               const struct agxc_ref *refs, unsigned count)
{
   for (unsigned i = 0; i < count; i++) {
      struct agxc_ref *src = &instr->src[instr->num_srcs++];
      *src = refs[i];
      src->slot = slot;
      src->elem = elem;
      src->dead = false;
   }
}

static inline void
agxc_add_src(struct agxc_instr *instr, unsigned slot, struct agxc_ref ref)
{
   agxc_add_group(instr, slot, ref.size, &ref, 1);
}

/* An instruction whose sources are scalars. `dest` may be NULL. */
struct agxc_instr *agxc_build_scalar(struct agxc_builder *b, unsigned op,
                                     union agxc_payload payload,
                                     const struct agxc_ref *dest,
                                     const struct agxc_ref *srcs,
                                     unsigned num_srcs);

/* The same with a new value of `size` halves as its result, which it returns.
 */
struct agxc_ref agxc_build_value(struct agxc_builder *b, unsigned op,
                                 union agxc_payload payload, unsigned size,
                                 const struct agxc_ref *srcs,
                                 unsigned num_srcs);

#define AGXC_REFS(...)                                                         \
   (const struct agxc_ref[]){__VA_ARGS__},                                     \
      sizeof((const struct agxc_ref[]){__VA_ARGS__}) / sizeof(struct agxc_ref)

#define agxc_alu(b, op, payload, size, ...)                                    \
   agxc_build_value(b, op, payload, size, AGXC_REFS(__VA_ARGS__))

#define agxc_effect(b, op, payload, ...)                                       \
   agxc_build_scalar(b, op, payload, NULL, AGXC_REFS(__VA_ARGS__))

#define agxc_alu_to(b, op, payload, dest, ...)                                 \
   agxc_build_scalar(b, op, payload, (const struct agxc_ref[]){dest},          \
                     AGXC_REFS(__VA_ARGS__))

static inline struct agxc_instr *
agxc_bare(struct agxc_builder *b, unsigned op, union agxc_payload payload)
{
   return agxc_build(b, op, payload, 0, 0);
}

static inline struct agxc_instr *
agxc_mov_to(struct agxc_builder *b, struct agxc_ref dest, struct agxc_ref src)
{
   return agxc_alu_to(b, AGXC_OP_MOV, AGXC_NO_PAYLOAD, dest, src);
}

static inline struct agxc_ref
agxc_mov(struct agxc_builder *b, unsigned size, struct agxc_ref src)
{
   return agxc_alu(b, AGXC_OP_MOV, AGXC_NO_PAYLOAD, size, src);
}

/* A 32-bit value from two halves. */
struct agxc_ref agxc_join(struct agxc_builder *b, struct agxc_ref low,
                          struct agxc_ref high);

static inline struct agxc_ref
agxc_bitop(struct agxc_builder *b, unsigned table, struct agxc_ref x,
           struct agxc_ref y)
{
   return agxc_alu(b, AGXC_OP_BITOP, AGXC_PAYLOAD(.alu.table = table & 0xf),
                   x.size, x, y);
}

static inline struct agxc_ref
agxc_and_imm(struct agxc_builder *b, struct agxc_ref x, uint32_t mask)
{
   return agxc_bitop(b, AGXC_TABLE_A & AGXC_TABLE_B, x, agxc_imm(mask, x.size));
}

static inline struct agxc_ref
agxc_iadd(struct agxc_builder *b, struct agxc_ref x, struct agxc_ref y)
{
   return agxc_alu(b, AGXC_OP_IADD, AGXC_NO_PAYLOAD, x.size, x, y);
}

static inline struct agxc_ref
agxc_icmpsel(struct agxc_builder *b, unsigned cond, struct agxc_ref x,
             struct agxc_ref y, struct agxc_ref if_true,
             struct agxc_ref if_false)
{
   return agxc_alu(b, AGXC_OP_ICMPSEL, AGXC_PAYLOAD(.cmp.cond = cond),
                   if_true.size, x, y, if_true, if_false);
}

/* Adding it changes no float, but for flushing a denormal. */
static inline struct agxc_ref
agxc_negative_zero(unsigned size)
{
   return agxc_imm(1u << (16 * size - 1), size);
}

/* The 64-bit uniform that holds the address of a descriptor heap. */
static inline struct agxc_ref
agxc_heap(unsigned half)
{
   return agxc_uniform(half, 2);
}

static inline void
agxc_add_heap(struct agxc_instr *instr, unsigned slot, struct agxc_ref heap)
{
   agxc_add_group(instr, slot, 4, &heap, 1);
}

/* Writes up to four halves of the uniform file. */
void agxc_store_uniforms(struct agxc_builder *b, unsigned first,
                         const struct agxc_ref *refs, unsigned count);

/* Loads a texture or sampler state register, and counts it in the info. */
void agxc_store_state(struct agxc_builder *b, unsigned op, unsigned index,
                      struct agxc_ref heap, struct agxc_ref offset);
