/* SPDX-License-Identifier: MIT */

/* The interpreter's state. */

#pragma once

#include "check/interpreter/arithmetic.h"
#include "check/interpreter/interpreter.h"

#define AGXC_LANES AGXC_SIM_LANES

/* A scalar in each lane. The bits above its size are zero. */
struct agxc_slot {
   nir_const_value value[AGXC_LANES];

   /* Only the lanes in `loose` have slack. */
   uint32_t loose;
   struct agxc_slack *slack;

   /* If it is an input, where its first lane came from, and the size */
   struct agxc_place origin;
   unsigned origin_size;
};

/* What the SIMD groups of a workgroup share */
struct agxc_workgroup {
   const struct agxc_reference *reference;
   struct agxc_run *run;
   struct agxc_exploration *exploration;
   struct agxc_rules rules;
   uint64_t step_limit;
   linear_ctx *arena;

   /* The descriptors that the preamble has put in state registers */
   struct agxc_sim_descriptor textures[256], samplers[256];

   /* Barriers so far, and that count at the last one for the whole workgroup */
   uint16_t clock, synchronized;
};

struct agxc_group {
   struct agxc_workgroup *workgroup;
   struct agxc_run *run;
   const struct agxc_function *function;
   struct agxc_slot *slots;

   unsigned first_thread;
   uint32_t exec, astray;

   /* The workgroup's clock at this group's last barrier */
   uint16_t synchronized;

   /* By block, the lanes that will run it, and those that will on the next trip
    * round the loop that it heads
    */
   uint32_t *waiting, *returning;

   /* Where to go on. `instr` is NULL between blocks. */
   unsigned block;
   nir_instr *instr;
};

static inline struct agxc_slot *
agxc_slot(const struct agxc_group *g, const nir_def *def, unsigned component)
{
   return &g->slots[agxc_slot_of(g->function, def, component)];
}

static inline struct agxc_value
agxc_slot_get(const struct agxc_slot *slot, unsigned lane)
{
   struct agxc_value value = {slot->value[lane].u64};
   if (slot->loose & BITFIELD_BIT(lane))
      value.slack = slot->slack[lane];

   return value;
}

static inline void
agxc_slot_set(struct agxc_group *g, struct agxc_slot *slot, unsigned lane,
              struct agxc_value value)
{
   slot->value[lane].u64 = value.bits;
   slot->loose &= ~BITFIELD_BIT(lane);

   if (agxc_has_slack(&value.slack)) {
      if (!slot->slack) {
         slot->slack = linear_alloc_array(g->workgroup->arena,
                                          struct agxc_slack, AGXC_LANES);
      }

      slot->slack[lane] = value.slack;
      slot->loose |= BITFIELD_BIT(lane);
   }
}

static inline struct agxc_value
agxc_get(const struct agxc_group *g, nir_src src, unsigned component,
         unsigned lane)
{
   return agxc_slot_get(agxc_slot(g, src.ssa, component), lane);
}

static inline void
agxc_set(struct agxc_group *g, nir_def *def, unsigned component, unsigned lane,
         struct agxc_value value)
{
   value.bits &= BITFIELD64_MASK(def->bit_size);
   value.slack.unknown &= BITFIELD64_MASK(def->bit_size);
   agxc_slot_set(g, agxc_slot(g, def, component), lane, value);
}

/* The bits of a source. Sets `*doubt` if they have slack. */
static inline uint64_t
agxc_get_bits(const struct agxc_group *g, nir_src src, unsigned component,
              unsigned lane, bool *doubt)
{
   const struct agxc_slot *slot = agxc_slot(g, src.ssa, component);
   *doubt |= (slot->loose >> lane) & 1;
   return slot->value[lane].u64;
}

static inline struct agxc_value
agxc_maybe(uint64_t bits, bool doubt)
{
   return doubt ? agxc_unknown(bits, 64) : agxc_known(bits);
}

static inline unsigned
agxc_roles(const struct agxc_group *g, const nir_def *def, unsigned component)
{
   const uint16_t *roles = g->workgroup->reference->roles;
   return roles ? roles[agxc_slot_of(g->function, def, component)] : 0;
}

/* Copies the active lanes. */
void agxc_copy_slot(struct agxc_group *g, struct agxc_slot *to,
                    const struct agxc_slot *from);

/* From here on, a binary's lane may rightly do something else. */
void agxc_go_astray(struct agxc_group *g, unsigned lane, const char *why);

void agxc_unsupported(struct agxc_group *g, const char *what);

void agxc_run_alu(struct agxc_group *g, nir_alu_instr *alu);
void agxc_run_tex(struct agxc_group *g, nir_tex_instr *tex);

/* Each returns whether the intrinsic is one of its own. */
bool agxc_run_memory(struct agxc_group *g, nir_intrinsic_instr *intr);
bool agxc_run_subgroup(struct agxc_group *g, nir_intrinsic_instr *intr);
bool agxc_run_input(struct agxc_group *g, nir_intrinsic_instr *intr);
bool agxc_run_output(struct agxc_group *g, nir_intrinsic_instr *intr);
bool agxc_run_image(struct agxc_group *g, nir_intrinsic_instr *intr);

/* The descriptor that a bindless handle names. */
struct agxc_sim_descriptor agxc_descriptor(struct agxc_group *g, nir_src handle,
                                           unsigned lane, bool *doubt);

struct agxc_value agxc_load_uniform(struct agxc_group *g, unsigned half,
                                    unsigned size, unsigned roles);

enum agx_format agxc_hardware_format(enum pipe_format format);
