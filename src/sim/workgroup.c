/* SPDX-License-Identifier: MIT */

/* Starts a workgroup's SIMD groups, and runs them from barrier to barrier. */

#include <stdlib.h>

#include "sim/lanes.h"
#include "support/fail.h"
#include "util/os_memory.h"

#define VERTEX_ID_HALF   10
#define INSTANCE_ID_HALF 12

AGXC_SIM_VECTORISED static void
fill_with_junk(struct agxc_sim_group *group, unsigned halves)
{
   for (unsigned r = 0; r < DIV_ROUND_UP(halves, 2); r++) {
      agxc_foreach_lane(l)
         group->registers[r][l] = agxc_sim_junk(r, l);
   }
}

static void
preset(struct agxc_sim_group *group, unsigned half, unsigned lane,
       uint16_t value)
{
   agxc_sim_set_half(group, half, lane, value);
   group->written[half] |= 1u << lane;
}

static void
preset_for_stage(struct agxc_sim_group *group)
{
   const struct agxc_sim_binary *binary = &group->run->program->binary;

   if (binary->stage == AGXC_SIM_VERTEX) {
      u_foreach_bit(l, group->present) {
         preset(group, VERTEX_ID_HALF, l, group->first_thread + l);
         preset(group, VERTEX_ID_HALF + 1, l, 0);
         preset(group, INSTANCE_ID_HALF, l, 0);
         preset(group, INSTANCE_ID_HALF + 1, l, 0);
      }
   } else if (binary->inside_sample_loop) {
      u_foreach_bit(l, group->present) {
         preset(group, 0, l, 0);
         preset(group, AGXC_SIM_SAMPLE_BIT, l, 1);
      }
   }
}

static void
copy_registers(const struct agxc_sim_group *group,
               struct agxc_sim_registers *registers)
{
   for (unsigned h = 0; h < AGXC_SIM_REGISTER_HALVES; h++) {
      registers->written[h] = group->written[h] & group->present;
      agxc_foreach_lane(l)
         registers->value[h][l] = agxc_sim_get_half(group, h, l);
   }
}

static void
preload(struct agxc_sim_group *group, const struct agxc_sim_op *entry)
{
   struct agxc_sim_site site = agxc_sim_site_of(group, entry, 0);
   struct agxc_sim_registers registers;

   copy_registers(group, &registers);
   group->run->environment->preload(&site, &registers);

   for (unsigned h = 0; h < AGXC_SIM_REGISTER_HALVES; h++) {
      group->written[h] = 0;
      u_foreach_bit(l, registers.written[h])
         preset(group, h, l, registers.value[h][l]);
   }
}

static void
start_fragments(struct agxc_sim_group *group, const struct agxc_sim_op *entry)
{
   const struct agxc_sim_environment *environment = group->run->environment;
   struct agxc_sim_fragments *fragments = &group->fragments;

   u_foreach_bit(l, group->present) {
      if (environment->coverage) {
         struct agxc_sim_site site = agxc_sim_site_of(group, entry, l);
         fragments->input[l] = environment->coverage(&site);
      }

      fragments->covered[l] = fragments->input[l];
      fragments->sample_bit[l] =
         agxc_sim_get_half(group, AGXC_SIM_SAMPLE_BIT, l);
      group->helpers |= (uint32_t)!fragments->input[l] << l;
   }
}

static void
start_group(struct agxc_sim_worker *worker, struct agxc_sim_group *group,
            unsigned first_thread, unsigned threads)
{
   struct agxc_sim_run *run = worker->run;
   const struct agxc_sim_environment *environment = run->environment;
   size_t kept = offsetof(struct agxc_sim_group, worker);

   memset((char *)group + kept, 0, sizeof(*group) - kept);
   memset(group->written, 0, sizeof(group->written));
   memset(group->discarded, 0, sizeof(group->discarded));
   memset(group->fragments.input, 1, AGXC_SIM_LANES);
   memset(group->fragments.covered, 1, AGXC_SIM_LANES);
   if (run->launch->model_cycles)
      memset(&group->clock, 0, sizeof(group->clock));

   group->worker = worker;
   group->run = run;
   group->first_thread = first_thread;
   group->present = group->alive = BITFIELD_MASK(MIN2(threads, AGXC_SIM_LANES));
   agxc_sim_set_exec(group, group->present);

   /* Mask instructions and calls use r0 and r1 without naming them. */
   bool shown =
      environment->preload || environment->exports || environment->trace;
   fill_with_junk(group, shown ? AGXC_SIM_REGISTER_HALVES
                               : MAX2(worker->part->used_registers, 4));

   if (!agxc_sim_in_preamble(group)) {
      preset_for_stage(group);
      if (environment->preload)
         preload(group, worker->part->ops);
      if (run->program->binary.stage == AGXC_SIM_FRAGMENT)
         start_fragments(group, worker->part->ops);
   }

   if (!agxc_sim_checks(group))
      memset(group->written, 0xff, sizeof(group->written));
}

static void
finish_group(struct agxc_sim_group *group, struct agxc_sim_demand *demand)
{
   const struct agxc_sim_part *part = group->worker->part;

   if (group->run->launch->model_cycles) {
      demand->issue += group->clock.demand.issue;
      demand->complex += group->clock.demand.complex;
      demand->elapsed += group->clock.demand.elapsed;
   }

   if (group->run->environment->exports && !agxc_sim_in_preamble(group)) {
      struct agxc_sim_site site =
         agxc_sim_site_of(group, &part->ops[part->count], 0);
      struct agxc_sim_registers registers;

      copy_registers(group, &registers);
      group->run->environment->exports(&site, &registers);
   }
}

/* Runs the group at `index` as far as it goes. Unless it ends, it becomes the
 * last of the `*waiting` groups at the front.
 */
static bool
take_turn(struct agxc_sim_worker *worker, unsigned index, unsigned *waiting,
          struct agxc_sim_demand *demand)
{
   struct agxc_sim_group *group = worker->groups[index];

   if (group->state != AGXC_SIM_AT_BARRIER) {
      uint64_t steps = group->steps;
      bool ran = agxc_sim_resume(group);

      worker->result.steps += group->steps - steps;
      if (!ran)
         return false;
   }

   if (group->state == AGXC_SIM_ENDED) {
      finish_group(group, demand);
   } else {
      worker->groups[index] = worker->groups[*waiting];
      worker->groups[(*waiting)++] = group;
   }

   return true;
}

/* Groups that have ended no longer count at a barrier. */
static void
open_barrier_if_full(struct agxc_sim_worker *worker, unsigned waiting)
{
   uint64_t latest = 0;

   for (unsigned g = 0; g < waiting; g++) {
      if (worker->groups[g]->state != AGXC_SIM_AT_BARRIER)
         return;

      latest = MAX2(latest, worker->groups[g]->clock.demand.elapsed);
   }

   for (unsigned g = 0; g < waiting; g++) {
      worker->groups[g]->state = AGXC_SIM_YIELDED;
      worker->groups[g]->clock.demand.elapsed = latest;
   }
}

static bool
allocate_group(struct agxc_sim_worker *worker, unsigned index)
{
   if (worker->groups[index])
      return true;

   struct agxc_sim_group *group = os_malloc_aligned(sizeof(*group), 64);
   if (!group) {
      worker->result.status = AGXC_SIM_BAD_LAUNCH;
      return agxc_fail(&worker->error, "out of memory");
   }

   group->stack = NULL;
   group->stack_capacity = 0;
   group->clock.demand.elapsed = 0;
   worker->groups[index] = group;
   return true;
}

void
agxc_sim_release_groups(struct agxc_sim_worker *worker)
{
   for (unsigned g = 0; g < ARRAY_SIZE(worker->groups) && worker->groups[g];
        g++) {
      free(worker->groups[g]->stack);
      os_free_aligned(worker->groups[g]);
   }
}

bool
agxc_sim_run_workgroup(struct agxc_sim_worker *worker)
{
   const struct agxc_sim_run *run = worker->run;
   unsigned threads = worker->size[0] * worker->size[1] * worker->size[2];
   struct agxc_sim_demand demand = {0};
   unsigned waiting = 0;

   if (run->launch->shared)
      memcpy(worker->shared, run->launch->shared, run->launch->shared_bytes);
   else
      memset(worker->shared, AGXC_SIM_JUNK_BYTE, run->launch->shared_bytes);

   for (unsigned first = 0; first < threads; first += AGXC_SIM_LANES) {
      if (!allocate_group(worker, waiting))
         return false;

      start_group(worker, worker->groups[waiting], first, threads - first);
      if (!take_turn(worker, waiting, &waiting, &demand))
         return false;
   }

   while (waiting) {
      unsigned count = waiting;
      open_barrier_if_full(worker, count);

      waiting = 0;
      for (unsigned g = 0; g < count; g++) {
         if (!take_turn(worker, g, &waiting, &demand))
            return false;
      }
   }

   /* Nothing else runs while a preamble does. */
   worker->ticks += worker->part == &run->program->preamble
                       ? demand.elapsed
                       : agxc_sim_loaded_time(demand, &run->load);
   return true;
}
