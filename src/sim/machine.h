/* SPDX-License-Identifier: MIT */

/* The state of a run, a host thread, a workgroup and a SIMD group. */

#pragma once

#include "agxc/sim_draw.h"
#include "sim/happens_before.h"
#include "sim/program.h"
#include "sim/shadow.h"
#include "util/bitscan.h"
#include "util/macros.h"
#include "util/rand_xor.h"

#define AGXC_SIM_REGISTERS (AGXC_SIM_REGISTER_HALVES / 2)
#define AGXC_SIM_STATES    128
#define AGXC_SIM_GROUPS    (AGXC_SIM_MAX_WORKGROUP / AGXC_SIM_LANES)
#define AGXC_SIM_JUNK_BYTE 0xdb

/* Inside the sample loop, r1l is the mask of the samples being shaded. */
#define AGXC_SIM_SAMPLE_BIT 2

/* The first halves of r5 and r6, which a vertex shader starts with */
#define AGXC_SIM_VERTEX_ID   10
#define AGXC_SIM_INSTANCE_ID 12

/* What host threads share. The last two fields are atomic, and the others do
 * not change after the preamble.
 */
struct agxc_sim_run {
   const struct agxc_sim_program *program;
   const struct agxc_sim_launch *launch;
   const struct agxc_sim_environment *environment;

   /* The launch's, with the defaults filled in */
   uint32_t grid[3], local[3], workgroups[3];
   uint64_t step_limit;
   bool weak_memory;

   /* NULL unless the launch looks for races, on its one host thread */
   struct agxc_sim_races *races;

   /* Each lane's access must take the slow path, where it can be watched. */
   bool accesses_by_lane;

   /* By address: the launch's own if those are in order, or else the copy */
   const struct agxc_sim_region *regions;
   struct agxc_sim_region *sorted_regions;

   uint16_t uniforms[AGXC_SIM_UNIFORM_HALVES];
   BITSET_DECLARE(uniforms_written, AGXC_SIM_UNIFORM_HALVES);
   struct agxc_sim_descriptor textures[AGXC_SIM_STATES];
   struct agxc_sim_descriptor samplers[AGXC_SIM_STATES];

   uint64_t next_workgroup;
   bool failed;
};

/* A host thread */
struct agxc_sim_worker {
   struct agxc_sim_run *run;
   const struct agxc_sim_part *part;

   /* The SIMD group of a draw that it is shading, or NULL */
   const struct agxc_sim_batch *batch;

   /* Some instruction of the part would read an unwritten uniform. */
   bool check_uniforms;

   const struct agxc_sim_region *last_region;

   /* The state of the generator that the schedule seed starts */
   uint64_t random[2];

   /* NULL unless the launch is timed */
   struct agxc_sim_timer *timer;

   struct agxc_sim_result result;
   struct agxc_error error;

   /* If the result is a failure, the number of the workgroup that failed */
   uint64_t failed_workgroup;
};

/* Its allocations serve one workgroup after another. */
struct agxc_sim_workgroup {
   struct agxc_sim_worker *worker;

   /* Its number in the launch, its position and its size */
   uint64_t number;
   uint32_t position[3], size[3];

   uint8_t *shared;

   /* The batch's tile or `image_block`, or NULL */
   const struct agxc_sim_tile *tile;
   struct agxc_sim_tile image_block;

   /* The first `live` have started and not ended, and are in order. The rest
    * are NULL, or free for reuse.
    */
   struct agxc_sim_group *groups[AGXC_SIM_GROUPS];
   unsigned live;

   /* For each timing model, the sum over the SIMD groups that have ended */
   struct agxc_timing_usage *usage;

   /* With weak memory, its core's cache */
   struct agxc_sim_cache *cache;

   /* For the race detector. The shadow is of threadgroup memory. */
   struct agxc_sim_workgroup_order order;
   struct agxc_sim_shadow shadow;
};

enum agxc_sim_state {
   AGXC_SIM_RUNNING,
   AGXC_SIM_YIELDED,
   AGXC_SIM_AT_BARRIER,
   AGXC_SIM_ENDED,
};

struct agxc_sim_slot {
   BITSET_DECLARE(halves, AGXC_SIM_REGISTER_HALVES);
   unsigned count;
};

/* A fragment shader's pixels, and what the ordering rules track of them */
struct agxc_sim_fragments {
   uint8_t input[AGXC_SIM_LANES], covered[AGXC_SIM_LANES];
   uint8_t tested[AGXC_SIM_LANES], stored[AGXC_SIM_LANES];
   uint16_t sample_bit[AGXC_SIM_LANES];

   /* In a batch: each lane's pixel, and the coefficient registers if all of its
    * quads have the same
    */
   uint16_t x[AGXC_SIM_LANES], y[AGXC_SIM_LANES];
   const struct agxc_sim_plane *shared_planes;

   /* For each of wait_pix's low bits, the lanes that have waited for it */
   uint32_t waited[4];
};

struct agxc_sim_group {
   uint32_t registers[AGXC_SIM_REGISTERS][AGXC_SIM_LANES];

   /* `exec`, with a word for each lane's bit */
   uint32_t exec_words[AGXC_SIM_LANES];

   /* For each half: the lanes that hold a value, and whether the others lost
    * theirs to a discard
    */
   uint32_t written[AGXC_SIM_REGISTER_HALVES];
   bool discarded[AGXC_SIM_REGISTER_HALVES];

   /* Each lane's stack in turn, of stack_words. The allocation is reused. */
   uint8_t *stack;
   size_t stack_capacity;

   /* With weak memory: the device accesses that are issued and not complete,
    * and the complete stores that other SIMD groups cannot see yet
    */
   struct agxc_sim_queue *in_flight;
   struct agxc_sim_cache *store_buffer;

   /* If the launch is timed, one for each model */
   struct agxc_sim_clock *clocks;

   /* From here on, all is zeroed at the start. */
   struct agxc_sim_workgroup *workgroup;
   struct agxc_sim_worker *worker;
   struct agxc_sim_run *run;

   /* Lane 0's index in the workgroup */
   unsigned first_thread;

   /* Lanes that exist, have not stopped, are active, and have no coverage */
   uint32_t present, alive, exec, helpers;

   enum agxc_sim_state state;
   uint32_t next_op;
   uint64_t steps;
   unsigned back_jumps, stack_words;

   /* When interleaved: the most memory accesses that one of its turns may have,
    * and how many this turn has left. Otherwise both are 0.
    */
   unsigned longest_turn, turn_left;

   /* How many instructions of a device-scope fence it has just run */
   unsigned fence_progress;

   /* Of the memory instruction that is running, if it is timed */
   struct agxc_sim_traffic traffic;

   /* For the race detector */
   struct agxc_sim_group_order order;

   struct agxc_sim_slot slots[AGXC_SIM_SLOTS];
   struct agxc_sim_fragments fragments;
   bool varyings_ended;
};

static inline bool
agxc_sim_in_preamble(const struct agxc_sim_group *group)
{
   return group->worker->part == &group->run->program->preamble;
}

/* As agxc_sim_instr_address takes it */
static inline size_t
agxc_sim_index_of(const struct agxc_sim_group *group,
                  const struct agxc_sim_op *op)
{
   size_t index = op - group->worker->part->ops;
   return agxc_sim_in_preamble(group)
             ? index
             : index + group->run->program->preamble.count;
}

static inline bool
agxc_sim_checks(const struct agxc_sim_group *group)
{
   return !group->run->launch->ignore_hazards;
}

static inline uint64_t
agxc_sim_workgroup_count(const struct agxc_sim_run *run)
{
   return (uint64_t)run->workgroups[0] * run->workgroups[1] *
          run->workgroups[2];
}

static inline void
agxc_sim_position_of(const struct agxc_sim_run *run, uint64_t workgroup,
                     uint32_t position[3])
{
   for (unsigned axis = 0; axis < 3; axis++) {
      position[axis] =
         run->launch->first_workgroup[axis] + workgroup % run->workgroups[axis];
      workgroup /= run->workgroups[axis];
   }
}

/* The next of the worker's pseudorandom numbers, below `bound` */
static inline unsigned
agxc_sim_random(struct agxc_sim_worker *worker, unsigned bound)
{
   return (rand_xorshift128plus(worker->random) >> 32) * bound >> 32;
}

/* step.c */

/* Runs until the group's state changes. */
bool agxc_sim_resume(struct agxc_sim_group *group);

struct agxc_sim_site agxc_sim_site_of(const struct agxc_sim_group *group,
                                      const struct agxc_sim_op *op,
                                      unsigned lane);

/* The instruction and the thread, as a report gives them. The caller frees the
 * text, which is NULL if memory has run out.
 */
char *agxc_sim_describe_place(const struct agxc_sim_op *op,
                              struct agxc_sim_thread thread);

/* Records why the run stops, at the first of `lanes`, and returns false. */
bool agxc_sim_stop(struct agxc_sim_group *group, const struct agxc_sim_op *op,
                   uint32_t lanes, enum agxc_sim_status status,
                   const char *format, ...) PRINTFLIKE(5, 6);

/* Stops the run because the environment has no callback for `what`. */
bool agxc_sim_lacks(struct agxc_sim_group *group, const struct agxc_sim_op *op,
                    const char *what);

bool agxc_sim_report(struct agxc_sim_group *group, const struct agxc_sim_op *op,
                     unsigned lane, const struct agxc_sim_effect *effect);

/* hazards.c. The check before an instruction also notes what it writes. */
bool agxc_sim_check_reads(struct agxc_sim_group *group,
                          const struct agxc_sim_op *op, uint32_t lanes);
bool agxc_sim_check_before(struct agxc_sim_group *group,
                           const struct agxc_sim_op *op);
void agxc_sim_apply_discards(struct agxc_sim_group *group,
                             const struct agxc_sim_op *op);
bool agxc_sim_check_end(struct agxc_sim_group *group,
                        const struct agxc_sim_op *op);

/* graphics.c */
bool agxc_sim_check_stage_end(struct agxc_sim_group *group,
                              const struct agxc_sim_op *op);

/* batch.c: what the fixed-function units do for a batch. The handlers of the
 * same instructions come here if the worker has one.
 */
void agxc_sim_start_batch(struct agxc_sim_group *group);
bool agxc_sim_read_batch_register(const struct agxc_sim_group *group,
                                  unsigned number, uint32_t *values);
bool agxc_sim_interpolate_planes(struct agxc_sim_group *group,
                                 const struct agxc_sim_op *op);
void agxc_sim_store_outputs(struct agxc_sim_group *group,
                            const struct agxc_sim_op *op);

/* tile.c: likewise if the workgroup has a tile */
bool agxc_sim_read_tile(struct agxc_sim_group *group,
                        const struct agxc_sim_op *op);
bool agxc_sim_write_tile(struct agxc_sim_group *group,
                         const struct agxc_sim_op *op);

/* integer.c: each lane's condition as 0 or ~0, without `invert` */
void agxc_sim_compare(const struct agxc_sim_group *group,
                      const struct agxc_sim_op *op, uint32_t *passed);

/* The handlers, by file */
#define AGXC_SIM_HANDLER(name)                                                 \
   bool agxc_sim_##name(struct agxc_sim_group *group,                          \
                        const struct agxc_sim_op *op)

/* integer.c */
AGXC_SIM_HANDLER(move_immediate);
AGXC_SIM_HANDLER(add);
AGXC_SIM_HANDLER(add_wide);
AGXC_SIM_HANDLER(shift);
AGXC_SIM_HANDLER(bitop);
AGXC_SIM_HANDLER(bit_function);
AGXC_SIM_HANDLER(select);

/* float.c */
AGXC_SIM_HANDLER(float_arithmetic);
AGXC_SIM_HANDLER(float_function);
AGXC_SIM_HANDLER(convert);

/* subgroup.c */
AGXC_SIM_HANDLER(ballot);
AGXC_SIM_HANDLER(shuffle);
AGXC_SIM_HANDLER(reduce);

/* matrix.c */
AGXC_SIM_HANDLER(multiply_matrices);

/* control.c */
AGXC_SIM_HANDLER(change_mask);
AGXC_SIM_HANDLER(jump);
AGXC_SIM_HANDLER(retire);
AGXC_SIM_HANDLER(end_of_code);
AGXC_SIM_HANDLER(unmodelled);
AGXC_SIM_HANDLER(special_register);
AGXC_SIM_HANDLER(serve_helper);

/* synchronise.c */
AGXC_SIM_HANDLER(synchronise);

/* Whether it is the memory barrier that every fence of device memory starts
 * with, and that upstream drains both slots for.
 */
bool agxc_sim_starts_fence(const struct agxc_isa_instr *instr);

/* memory.c */
AGXC_SIM_HANDLER(memory_load);
AGXC_SIM_HANDLER(memory_store);
AGXC_SIM_HANDLER(atomic);
AGXC_SIM_HANDLER(adjust_stack);
AGXC_SIM_HANDLER(store_uniform);

/* texture.c */
AGXC_SIM_HANDLER(store_state);
AGXC_SIM_HANDLER(texture);
AGXC_SIM_HANDLER(write_image);
AGXC_SIM_HANDLER(store_block);

/* graphics.c */
AGXC_SIM_HANDLER(interpolate);
AGXC_SIM_HANDLER(store_varying);
AGXC_SIM_HANDLER(load_tile);
AGXC_SIM_HANDLER(store_tile);
AGXC_SIM_HANDLER(test_samples);
AGXC_SIM_HANDLER(wait_for_pixel);
