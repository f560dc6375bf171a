/* SPDX-License-Identifier: MIT */

/* Everything that one run of a shader reads from outside. While the incoming
 * shader runs, each word gets a value that suits its first use. After that the
 * inputs are fixed, and a word that it never read is a hash of its place.
 */

#pragma once

#include "agxc/sim.h"
#include "check/check.h"
#include "check/reference.h"
#include "check/table.h"
#include "check/value.h"

/* What kind of values to try */
struct agxc_style {
   uint64_t seed;

   /* Roughly the size of a count */
   unsigned scale;

   /* Some counts are far smaller than the others. */
   bool uneven;

   /* Offsets and counts are multiples of this. */
   unsigned granule;

   /* Sizes of buffers are as small as counts, so that bounds checks fail. */
   bool tight;

   /* Some values are extreme: NaNs, denormals, the largest integers. */
   bool wild;

   /* Half of the floats are negative, or else the other half, or none. */
   enum {
      AGXC_POSITIVE,
      AGXC_SOME_NEGATIVE,
      AGXC_OTHERS_NEGATIVE
   } signs;

   /* Even some counts and offsets are any bits at all. */
   bool reckless;

   /* Most texels are 0 or 1. */
   bool stark;
};

/* A value for an input, which turns a comparison the other way */
struct agxc_hint {
   struct agxc_place place;
   unsigned size;
   uint64_t bits;
};

struct agxc_inputs {
   struct agxc_style style;
   const struct agxc_check_options *options;
   mesa_shader_stage stage;

   uint32_t workgroup[3], local_size[3];
   unsigned threads;

   /* Of struct agxc_hint: with the style, all it takes to make them again */
   const struct util_dynarray *hints;

   struct agxc_table words;
   bool fixed;
};

enum agxc_special_register {
   AGXC_SR_LAYER = 2,
   AGXC_SR_SAMPLES_LOG2 = 14,
   AGXC_SR_CORE_ID = 20,
   AGXC_SR_BACK_FACING = 62,
   AGXC_SR_PIXEL_X = 80,
   AGXC_SR_PIXEL_Y = 81,
   AGXC_SR_INPUT_SAMPLE_MASK = 124,
   AGXC_SR_HELPER_OP = 144,
   AGXC_SR_HELPER_ARG_LOW = 146,
   AGXC_SR_HELPER_ARG_HIGH = 147,
};

/* One scalar of a fragment shader's input, by what it means */
struct agxc_varying {
   unsigned scalar; /* 4 * slot + component */
   enum glsl_interp_mode mode;
   enum agxc_sim_interpolation interpolation;
   unsigned index;
};

struct agxc_inputs *agxc_inputs_create(void *mem_ctx,
                                       const struct agxc_reference *incoming,
                                       const struct agxc_check_options *options,
                                       const struct agxc_style *style);

/* Whether the caller of the check has given a place its contents. */
bool agxc_is_given(const struct agxc_inputs *inputs, struct agxc_place place);

void agxc_apply_hint(struct agxc_inputs *inputs, const struct agxc_hint *hint);

/* Reads 1 to 8 bytes, which are used as `roles` says. */
uint64_t agxc_input(struct agxc_inputs *inputs, struct agxc_place place,
                    unsigned size, unsigned roles);

/* Notes a fact about the incoming shader, and looks one up. */
void agxc_note(struct agxc_inputs *inputs, struct agxc_place place,
               uint32_t value);
bool agxc_noted(const struct agxc_inputs *inputs, struct agxc_place place,
                uint32_t *value);

/* The bytes of a word of memory that threads race for. Marking says whether any
 * were new.
 */
unsigned agxc_contested(const struct agxc_inputs *inputs,
                        struct agxc_place word);
bool agxc_mark_contested(struct agxc_inputs *inputs, struct agxc_place word,
                         unsigned bytes);

struct agxc_place agxc_varying_place(const struct agxc_varying *varying,
                                     unsigned thread);

/* False for a register that the stage does not get from outside. */
bool agxc_special_register(struct agxc_inputs *inputs, unsigned number,
                           unsigned thread, uint32_t *value);

/* A fragment's samples at the start. A helper has none. */
uint8_t agxc_initial_coverage(const struct agxc_inputs *inputs,
                              unsigned thread);
