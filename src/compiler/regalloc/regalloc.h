/* SPDX-License-Identifier: MIT */

/* Register allocation, in one walk over the blocks in dominance order.
 *
 * A value is not tied to a register. It moves aside when a group needs its
 * place, and goes to the stack when there is no room, furthest next use first.
 * Where control flow joins, moves on the edges reconcile the places, so a split
 * or a reload needs no phi.
 */

#pragma once

#include "compiler/passes/passes.h"

#define AGXC_NO_REG UINT16_MAX

/* An operand or a result whose members must lie side by side. */
struct agxc_group {
   const struct agxc_ref *members;
   uint8_t count, halves;

   /* Where its first member was put in the hope of the rest, or AGXC_NO_REG */
   uint16_t base;
};

/* Values that phis connect, and that would best share a register. */
struct agxc_web {
   uint32_t parent;

   /* The group that it would best lie in, and where in it */
   struct agxc_group *group;
   uint8_t offset;

   /* Its export's register, else its latest phi's, or AGXC_NO_REG */
   uint16_t wish;
   bool exported;

   /* How many of its values are live at the point being allocated, if that is
    * in the block `counted`
    */
   uint32_t live;
   const struct agxc_block *counted;
};

struct agxc_allocation {
   /* Where it is now, or AGXC_NO_REG if it is on the stack or not live */
   uint16_t reg;

   /* Where its definition put it */
   uint16_t first_reg;

   /* It has been stored, for the rest of its life. */
   bool stored;

   /* It needs no other value, so it is made again rather than stored. */
   bool remade;

   /* No other value of its web was live at its definition, so all such values
    * can share one stack slot.
    */
   bool shares_slot;

   /* For sets of values that empty when agxc_allocator.last_mark moves on */
   uint32_t mark;

   uint32_t position;

   /* Its uses' positions, as a range of agxc_allocator.uses */
   uint32_t first_use, end_use;

   /* The position of its next use, unless allocation has passed that */
   uint32_t ahead;
};

struct agxc_placement {
   uint32_t value;
   uint16_t reg;
};

/* The values that are in registers at one end of a block. */
struct agxc_snapshot {
   struct agxc_placement *places;
   unsigned count;
};

struct agxc_block_state {
   struct agxc_snapshot entry, exit;
   uint32_t start, end;

   /* Of a loop's first block: the highest pressure inside */
   unsigned loop_pressure;
};

struct agxc_allocator {
   struct agxc_program *program;

   /* By value, but a web is found at its root */
   struct agxc_allocation *values;
   struct agxc_web *webs;

   struct agxc_block_state *blocks;
   uint32_t *uses;

   /* The value in each half, or 0 */
   uint32_t owners[AGXC_ISA_REG_HALVES];
   struct agxc_register_set free;

   /* Free halves that some group hopes to have */
   struct agxc_register_set planned;

   /* The halves being handed out, and how many could be */
   unsigned limit, max_limit;

   struct agxc_block *block;
   uint32_t position, last_mark;

   /* Some value has left the registers, and some value is on the stack. */
   bool spilled, uses_stack;

   /* For agxc_check_allocation, or NULL */
   struct hash_table *originals;
};

static inline unsigned
agxc_value_size(const struct agxc_allocator *ra, uint32_t value)
{
   return ra->program->values[value].size;
}

static inline unsigned
agxc_group_alignment(unsigned halves)
{
   return util_next_power_of_two(halves);
}

/* registers.c: the state of the file */

void agxc_occupy(struct agxc_allocator *ra, uint32_t value, unsigned reg);
void agxc_vacate(struct agxc_allocator *ra, uint32_t value);
void agxc_raise_limit(struct agxc_allocator *ra, unsigned limit);

/* Takes the next step of occupancy, if there is one within max_limit. */
bool agxc_grow(struct agxc_allocator *ra);

/* The lowest aligned range within `set`, or AGXC_NO_REG. It keeps clear of what
 * groups have planned, and of large holes, where it can.
 */
unsigned agxc_find_range(const struct agxc_allocator *ra,
                         const struct agxc_register_set *set, unsigned halves);

/* Puts a new value in a register, or on the stack for AGXC_NO_REG. */
void agxc_define(struct agxc_allocator *ra, uint32_t value, unsigned reg);

/* Counts a value as live in its web, or as dead. */
void agxc_count_live(struct agxc_allocator *ra, uint32_t value, int change);

/* affinity.c: where a value would best be */

void agxc_find_affinities(struct agxc_allocator *ra);
struct agxc_web *agxc_web(const struct agxc_allocator *ra, uint32_t value);

/* A place in `available` for results that lie side by side, which spares a move
 * later, or AGXC_NO_REG.
 */
unsigned agxc_preferred_range(struct agxc_allocator *ra,
                              const struct agxc_ref *dests, unsigned count,
                              const struct agxc_register_set *available);

/* spill.c: what goes to the stack, and where */

void agxc_number_uses(struct agxc_allocator *ra);

/* How far off a value's next use is. Leaving a loop counts as very far. */
uint64_t agxc_next_use(const struct agxc_allocator *ra, uint32_t value);
bool agxc_used_in_loop(const struct agxc_allocator *ra, uint32_t value,
                       const struct agxc_block *header);

/* The value to do without, of those wholly outside `keep`, or 0. */
uint32_t agxc_choose_victim(const struct agxc_allocator *ra,
                            const struct agxc_register_set *keep);

/* Makes sure that a value can be reloaded. It is in `reg` where `b` stands, and
 * `b` may be NULL.
 */
void agxc_store_value(struct agxc_allocator *ra, struct agxc_builder *b,
                      uint32_t value, unsigned reg);

/* Brings back all of a value, or one half of it. */
void agxc_reload(struct agxc_allocator *ra, struct agxc_builder *b,
                 struct agxc_ref ref, unsigned reg);

/* Stack slots have numbers until agxc_lay_out_stack gives them offsets. */
uint32_t agxc_stack_slot(const struct agxc_allocator *ra, uint32_t value);
void agxc_store_to_slot(struct agxc_builder *b, uint32_t slot,
                        struct agxc_ref reg);
void agxc_load_from_slot(struct agxc_builder *b, uint32_t slot, bool high,
                         struct agxc_ref reg);

/* stack.c */

bool agxc_lay_out_stack(struct agxc_allocator *ra, unsigned num_slots);

/* copies.c: moves that all happen at once */

struct agxc_copy {
   /* A register, a uniform, a constant, or a value on the stack */
   struct agxc_ref from;
   unsigned to;
};

struct agxc_copies {
   struct agxc_copy list[AGXC_ISA_REG_HALVES];
   unsigned count;
};

void agxc_add_copy(struct agxc_copies *copies, unsigned to,
                   struct agxc_ref from);
void agxc_emit_copies(struct agxc_allocator *ra, struct agxc_builder *b,
                      const struct agxc_copies *copies);

/* A reference as a copy's source, given where its value is. */
static inline struct agxc_ref
agxc_locate(struct agxc_ref ref, unsigned reg)
{
   if (ref.kind == AGXC_REF_SSA && reg != AGXC_NO_REG)
      return agxc_reg(reg + ref.high, ref.size);

   return agxc_with_mods(ref, 0);
}

/* instruction.c: one instruction's operands and results */

bool agxc_allocate_instr(struct agxc_allocator *ra, struct agxc_instr *instr);

/* blocks.c: what is where as a block starts and ends */

void agxc_enter_block(struct agxc_allocator *ra, struct agxc_block *block);
void agxc_leave_block(struct agxc_allocator *ra);

/* edges.c: the moves that make predecessors agree */

static inline bool
agxc_needs_edge_moves(const struct agxc_block *block)
{
   return block->num_preds && block->kind != AGXC_BLOCK_THEN &&
          block->kind != AGXC_BLOCK_ELSE;
}

/* Returns how many numbers the stack slots have. */
unsigned agxc_resolve_edges(struct agxc_allocator *ra);

/* check.c */

/* Keeps a copy of each instruction, for the check after allocation. */
struct hash_table *agxc_record_originals(struct agxc_program *program);

/* Runs the allocated program on symbols, and checks that every operand reads
 * what the original did.
 */
bool agxc_check_allocation(const struct agxc_program *program,
                           struct hash_table *originals);
