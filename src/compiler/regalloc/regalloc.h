/* SPDX-License-Identifier: MIT */

/* Register allocation.
 *
 * This is a tree-scan allocator on SSA form: one walk over the blocks in
 * dominance order gives each value a register at its definition, and frees it
 * at its last use. See Colombet et al., "Graph-Coloring and Treescan Register
 * Allocation Using Repairing" (2011). Spilling happens in the same walk, by
 * next-use distance, after Braun and Hack, "Register Spilling and Live-Range
 * Splitting for SSA-Form Programs" (2009).
 *
 * The file is an array of 16-bit halves. A value takes one half or an aligned
 * pair. The members of a group, which is a vector or 64-bit operand or the
 * results of one instruction, must be adjacent and aligned to their total size
 * rounded up to a power of two. They are separate values before and after.
 * A pack is a `mov` that makes a word of two halves, which are such a group.
 *
 * For each instruction (instruction.c), the allocator picks a range for each
 * group and for the results, and reloads any source that is on the stack. A
 * value that is in the way moves to another register: this is live-range
 * splitting. All those moves form one parallel copy (parallel_copy.c) in front
 * of the instruction. If no register is free, the allocator gives up a step of
 * occupancy for more. Only at the last step does it evict the value whose next
 * use is furthest (spill.c), where a value that needs no store counts as
 * further. One that is computed from constants and uniforms alone is
 * rematerialized rather than stored. What a loop has no room for is evicted
 * before the loop.
 *
 * Splitting makes no new SSA value, so no phi is added and SSA needs no repair.
 * The allocator just tracks where each value is now. A block starts with the
 * assignment that one predecessor ended with (blocks.c). Afterwards, edges.c
 * puts a parallel copy at the end of each predecessor, which moves the live
 * values and the phis' sources to where the successor has them. That is the
 * resolution phase of Traub et al., "Quality and Speed in Linear-scan Register
 * Allocation" (1998). Last, stack.c gives the spill slots their offsets.
 *
 * Coalescing is by biased colouring (affinity.c): each value has a preferred
 * register, which allocation may ignore. Other values avoid the registers that
 * something is about to want, unless they die first (claims.c). Before all
 * this, accumulators.c copies what would keep a matrix from staying in place.
 *
 * Invariants:
 *
 * - `owners`, `free` and each value's `reg` describe the same assignment.
 * - No value is in r0l while there is control flow, nor in r0h while shuffles
 *   use it. Those are the program's reserved_halves.
 * - A value is stored at most once, at a point that dominates all its reloads.
 *   So a live value that is in no register is spilled or rematerializable. A
 *   phi that starts on the stack is stored on each incoming edge instead.
 * - A matrix instruction's results do not overlap its A or B.
 * - Control flow is structured, so there is no critical edge.
 *
 * check.c proves each allocation right in builds that validate.
 */

#pragma once

#include "compiler/passes/passes.h"

#define AGXC_NO_REG UINT16_MAX

/* The largest group is the eight words of a sparse texture load's results. */
#define AGXC_MAX_GROUP_HALVES 16

/* A group that some instruction needs, and whose members would therefore best
 * be defined side by side.
 */
struct agxc_group_affinity {
   const struct agxc_ref *members;
   uint8_t count, halves;

   /* The range that was set aside when its first member was defined, or
    * AGXC_NO_REG
    */
   uint16_t base;
};

/* A phi web: the values that phis connect. If they all get one register, the
 * phis need no moves. Webs are a union-find structure, and a value that no phi
 * touches is a web of its own. Fields but `parent` are valid only at the root.
 */
struct agxc_web {
   uint32_t parent;

   /* The group that it would best lie in, or NULL, and its half within that */
   struct agxc_group_affinity *group;
   uint8_t offset;

   /* Its preferred register, or AGXC_NO_REG: that of its export if it has one,
    * and otherwise the one that a member has been given. A loop's phi
    * overrides even the export's, because a move in the loop costs more.
    */
   uint16_t preferred;
   bool exported;

   /* How many of its values are live now. This is 0 unless `counted` is the
    * current block, which saves clearing every web at each block.
    */
   uint32_t live;
   const struct agxc_block *counted;
};

/* What the allocator knows of one value. A position numbers a point in the
 * program, counting instructions and the ends of blocks in block order.
 */
struct agxc_allocation {
   /* Where it is now, or AGXC_NO_REG if it is evicted or not live */
   uint16_t reg;

   /* Where its definition put it. This is AGXC_NO_REG only for a phi that
    * starts on the stack.
    */
   uint16_t first_reg;

   /* Its stack slot holds it, and will for the rest of its live range. */
   bool spilled;

   /* It depends on no other value, so it is recomputed rather than stored. */
   bool rematerializable;

   /* No other value of its web was live at its definition. Such values do not
    * interfere, so they share the web's stack slot, and a phi among them needs
    * no move from slot to slot.
    */
   bool shares_slot;

   /* It is in the set that blocks.c is building if this equals `last_mark`. */
   uint32_t mark;

   /* The position of its definition */
   uint32_t position;

   /* The positions of its uses, in order, as a range of agxc_allocator.uses */
   uint32_t first_use, end_use;

   /* The position of its next use, cached until the walk passes it */
   uint32_t next_use;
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

   /* The positions before its first instruction and after its last */
   uint32_t start, end;

   /* Of a loop's header: the highest pressure inside the loop */
   unsigned loop_pressure;
};

struct agxc_allocator {
   struct agxc_program *program;

   /* By value. agxc_web finds the root of a value's web. */
   struct agxc_allocation *values;
   struct agxc_web *webs;

   struct agxc_block_state *blocks;
   uint32_t *uses;

   /* The value in each half, or 0 */
   uint32_t owners[AGXC_ISA_REG_HALVES];
   struct agxc_register_set free;
   unsigned used_halves;

   /* Halves that other values avoid if they can: the ranges set aside for
    * groups and exports, and those that a load in flight will write though
    * nothing reads them. A half stops being avoided when it is assigned.
    */
   struct agxc_register_set avoided;

   /* Those of the second kind, which are free again once the load is used */
   struct agxc_register_set in_flight;

   /* By avoided half: the position of the definition that it is set aside for.
    * A value that dies by then may borrow it. This is 0 for a load in flight.
    */
   uint32_t claimed_from[AGXC_ISA_REG_HALVES];

   /* Only halves below `limit` are used. It rises by steps of occupancy, as far
    * as `max_limit`.
    */
   unsigned limit, max_limit;

   /* Where the walk is */
   struct agxc_block *block;
   uint32_t position;

   uint32_t last_mark;

   /* Some value has been evicted, and some value has needed the stack. */
   bool has_evicted, uses_stack;

   /* For agxc_check_allocation, or NULL */
   struct hash_table *originals;
};

bool agxc_allocate_registers(struct agxc_program *program);

static inline unsigned
agxc_value_size(const struct agxc_allocator *ra, uint32_t value)
{
   assert(value > 0 && value < ra->program->num_values);
   return ra->program->values[value].size;
}

static inline unsigned
agxc_group_alignment(unsigned halves)
{
   return util_next_power_of_two(halves);
}

/* registers.c: the state of the file */

void agxc_assign_register(struct agxc_allocator *ra, uint32_t value,
                          unsigned reg);
void agxc_free_register(struct agxc_allocator *ra, uint32_t value);
void agxc_raise_limit(struct agxc_allocator *ra, unsigned limit);

/* Raises the limit to the next step of occupancy, unless it is at max_limit. */
bool agxc_lower_occupancy(struct agxc_allocator *ra);

/* The lowest aligned range within `set`, or AGXC_NO_REG. Where it can, it does
 * not break up a free word for a half.
 */
unsigned agxc_lowest_range(const struct agxc_register_set *set,
                           unsigned halves);

/* The same, but clear of `avoided` where it can be. */
unsigned agxc_find_range(const struct agxc_allocator *ra,
                         const struct agxc_register_set *set, unsigned halves);

/* Puts a new value in a register, or on the stack for AGXC_NO_REG. */
void agxc_define(struct agxc_allocator *ra, uint32_t value, unsigned reg);

/* Counts a value as live in its web, or as dead. */
void agxc_count_live(struct agxc_allocator *ra, uint32_t value, int change);

/* accumulators.c: gives each matrix accumulator phi webs of its own */

void agxc_isolate_accumulators(struct agxc_program *program);

/* claims.c: the halves that are avoided */

/* Sets halves aside for a value that is defined at `position`. */
void agxc_claim(struct agxc_allocator *ra, unsigned reg, unsigned halves,
                uint32_t position);

/* Ends the claim on a value's new register, unless it only borrows that. */
void agxc_settle_claim(struct agxc_allocator *ra, uint32_t value, unsigned reg);

/* For a use of one of an instruction's results, and for a value's last use */
void agxc_finish_load(struct agxc_allocator *ra, const struct agxc_instr *def);
void agxc_keep_for_next_trip(struct agxc_allocator *ra, uint32_t value);

/* agxc_find_range for an instruction's results, which may borrow. */
unsigned agxc_find_result_range(const struct agxc_allocator *ra,
                                const struct agxc_register_set *set,
                                const struct agxc_instr *instr);

/* affinity.c: coalescing */

void agxc_find_affinities(struct agxc_allocator *ra);
struct agxc_web *agxc_web(const struct agxc_allocator *ra, uint32_t value);

/* The preferred range for `count` adjacent values, if it is in `available`, or
 * else AGXC_NO_REG. It may set a range aside for a group.
 */
unsigned agxc_preferred_range(struct agxc_allocator *ra,
                              const struct agxc_ref *dests, unsigned count,
                              const struct agxc_register_set *available);

/* spill.c: spilling and rematerialization */

void agxc_number_uses(struct agxc_allocator *ra);

/* How far off a value's next use is, in block order. So a use in the other
 * branch of an if counts as near. Leaving a loop counts as very far.
 */
uint64_t agxc_next_use(const struct agxc_allocator *ra, uint32_t value);
bool agxc_used_in_loop(const struct agxc_allocator *ra, uint32_t value,
                       const struct agxc_block *header);

/* The best value to evict of those wholly outside `keep`, or 0. */
uint32_t agxc_choose_victim(const struct agxc_allocator *ra,
                            const struct agxc_register_set *keep);

/* Makes sure that a value can be reloaded. The store goes at `b`, where the
 * value is in `reg`, if that point dominates all later uses. Otherwise, or if
 * `b` is NULL, it goes just after the definition.
 */
void agxc_spill_value(struct agxc_allocator *ra, struct agxc_builder *b,
                      uint32_t value, unsigned reg);

/* Reloads or rematerializes all of a value, or one half of it. */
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

/* parallel_copy.c: moves that all read their sources before any of them writes
 */

struct agxc_copy {
   /* A register, a uniform, a constant, or an evicted value */
   struct agxc_ref from;
   unsigned to;
};

struct agxc_parallel_copy {
   struct agxc_copy list[AGXC_ISA_REG_HALVES];
   unsigned count;
};

void agxc_add_copy(struct agxc_parallel_copy *copies, unsigned to,
                   struct agxc_ref from);
void agxc_emit_parallel_copy(struct agxc_allocator *ra, struct agxc_builder *b,
                             const struct agxc_parallel_copy *copies);

/* A reference as a copy's source, given its value's register or AGXC_NO_REG. */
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

/* edges.c: the parallel copies on control-flow edges */

static inline bool
agxc_needs_edge_moves(const struct agxc_block *block)
{
   return block->num_preds && block->kind != AGXC_BLOCK_THEN &&
          block->kind != AGXC_BLOCK_ELSE;
}

/* Returns one more than the highest number of a stack slot. */
unsigned agxc_resolve_edges(struct agxc_allocator *ra);

/* check.c */

/* Keeps a copy of each instruction, for the check after allocation. */
struct hash_table *agxc_record_originals(struct agxc_program *program);

/* Runs the allocated program on symbols, and checks that every operand reads
 * what the original did.
 */
bool agxc_check_allocation(const struct agxc_program *program,
                           struct hash_table *originals);
