/* SPDX-License-Identifier: MIT */

/* The world as one run, of NIR or of a binary, sees and changes it. The
 * interpreter speaks to it in the same terms as the simulator.
 */

#pragma once

#include "check/inputs.h"

/* The bytes that an effect's number in a thread's sequence stands for */
#define AGXC_EFFECT_STRIDE 64

/* The words of an effect that is one of a sequence */
enum agxc_effect_field {
   AGXC_FIELD_VALUE, /* four of them */
   AGXC_FIELD_X = 4,
   AGXC_FIELD_Y,
   AGXC_FIELD_Z,
   AGXC_FIELD_LAYER,
   AGXC_FIELD_SAMPLES,
   AGXC_FIELD_LEVEL,
   AGXC_FIELD_TARGET, /* two of them */
   AGXC_FIELD_OFFSET = 12,
   AGXC_FIELD_FORMAT,
   AGXC_FIELD_MODE,
};

/* The last that one thread wrote to a word. Each thread's stores are effects of
 * their own, so that it does not matter which of two racing threads wins.
 */
struct agxc_effect {
   struct agxc_place place;
   struct agxc_value value;
   uint8_t written; /* a mask of bytes */
};

/* Who touched a byte last, and after how many barriers */
struct agxc_touch {
   uint16_t who;
   uint16_t when : 15;

   /* Only by atomic, coherent or volatile accesses, which may race together */
   uint16_t coherent : 1;
};

struct agxc_memory_word {
   struct agxc_place place;
   struct agxc_value value;
   struct agxc_touch reads[4], writes[4];
   uint8_t contested;
};

struct agxc_thread_state {
   /* A fragment's samples that are alive, and those that have been tested */
   uint8_t coverage, tested;

   /* What it does has depended on something undefined. */
   bool astray;

   /* By space, the effects so far */
   uint16_t effect_counts[AGXC_SPACE_COUNT];
};

struct agxc_run {
   struct agxc_inputs *inputs;
   struct agxc_table memory, effects;
   struct agxc_thread_state *threads;

   /* Why the run has no single right outcome, if it has none. The simulator may
    * then rightly stop at a bad address.
    */
   const char *undefined;

   /* More than values are in doubt, so the run is unlikely to show much. */
   bool derailed;

   /* Why it did not reach the end, if it did not */
   const char *unfinished;

   uint64_t steps;
};

struct agxc_run *agxc_run_create(void *mem_ctx, struct agxc_inputs *inputs);

/* The drivers leave the lowest addresses unmapped, but for these pages. */
enum agxc_mapping {
   AGXC_MAPPED,
   AGXC_ZERO_PAGE,
   AGXC_JUNK_PAGE,
   AGXC_UNMAPPED,
};

enum agxc_mapping agxc_mapping_of(uint64_t address);

/* The word that holds the first of `size` bytes. If the run has not met it yet,
 * it comes from the inputs, with those bytes chosen for `roles`. The next call
 * may move it.
 */
struct agxc_memory_word *agxc_memory_word(struct agxc_run *run,
                                          struct agxc_place place,
                                          unsigned size, unsigned roles);

/* Records 1 to 8 bytes of an effect. */
void agxc_record(struct agxc_run *run, struct agxc_place place, unsigned size,
                 const struct agxc_value *value);

/* `slack` is that of the four values, or NULL. */
void agxc_record_effect(struct agxc_run *run, unsigned thread,
                        const struct agxc_sim_effect *effect,
                        const struct agxc_slack *slack);

void agxc_load_tile(const struct agxc_run *run, unsigned thread,
                    const struct agxc_sim_pixel *pixel, uint32_t result[4]);

uint32_t agxc_unmap_stack(struct agxc_run *run, unsigned thread,
                          unsigned index);

/* `doubt` is the sum of the error bounds of the query's floats. */
void agxc_read_texels(const struct agxc_run *run, unsigned thread,
                      const struct agxc_sim_texture_query *query, double doubt,
                      struct agxc_value result[5]);

/* Where the inputs note that the shader may write to an image that it reads. */
struct agxc_place agxc_writable_image(struct agxc_sim_descriptor image);
