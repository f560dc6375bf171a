/* SPDX-License-Identifier: MIT */

/* Draws on the simulator. A draw runs its preamble once, and then shades any
 * number of SIMD groups, which the caller's fixed-function units fill.
 */

#pragma once

#include <math.h>

#include "agxc/sim.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define AGXC_SIM_QUADS       (AGXC_SIM_LANES / 4)
#define AGXC_SIM_MAX_SAMPLES 4

/* Planes count from the corner of the aligned square of this many pixels. */
#define AGXC_SIM_PLANE_SPAN 32

/* A coefficient register: its value is a * x + b * y + c. */
struct agxc_sim_plane {
   float a, b, c;
};

/* It rounds as the drivers' own code for interpolateAtOffset does, so that an
 * offset of zero gives the varying's value.
 */
static inline float
agxc_sim_plane_at(struct agxc_sim_plane plane, float x, float y)
{
   return fmaf(plane.a, x, fmaf(plane.b, y, plane.c));
}

/* Four threads, at (x, y), (x + 1, y), (x, y + 1) and (x + 1, y + 1) */
struct agxc_sim_quad {
   /* In the framebuffer, and within the batch's tile */
   uint16_t x, y;

   /* For each thread: the samples that the primitive covers, and those of them
    * that no test has killed yet. A thread with none of those is a helper.
    */
   uint8_t input[4], covered[4];

   bool back_facing;

   /* The batch's plane_count coefficient registers */
   const struct agxc_sim_plane *planes;
};

/* One SIMD group's work */
struct agxc_sim_batch {
   /* From 1 to 32. Fragments come in whole quads. */
   unsigned threads;

   /* Vertices: what each thread gets in r5 and r6, and room for each one's
    * outputs in turn. A store beyond output_count is dropped.
    */
   const uint32_t *vertex_ids, *instance_ids;
   uint32_t *outputs;
   unsigned output_count;

   /* Fragments, or a compute shader that stores the tile */
   const struct agxc_sim_tile *tile;

   /* Fragments. They may come from several primitives. */
   struct agxc_sim_quad quads[AGXC_SIM_QUADS];
   unsigned plane_count;

   /* Each sample's x and y within its pixel */
   float sample_positions[AGXC_SIM_MAX_SAMPLES][2];

   /* Runs the depth and stencil tests on a thread's samples, and returns those
    * that pass. `depth` and `stencil` are NULL unless the shader gives them.
    * With this callback, the shader must test or kill every sample. Without it
    * the tests have run already, and the shader may do neither.
    */
   uint8_t (*test)(const struct agxc_sim_batch *batch, unsigned thread,
                   uint8_t samples, const float *depth, const uint8_t *stencil);
   void *data;
};

/* A program with its uniforms, after its preamble */
struct agxc_sim_draw;

/* What one host thread shades with. It serves any number of draws. */
struct agxc_sim_core;

/* Runs the preamble, and returns NULL if that fails. The program and the
 * launch's regions must outlive the draw. The launch's grid, threadgroup memory
 * and modes of concurrency do not apply. `result` may be NULL.
 */
struct agxc_sim_draw *
agxc_sim_begin_draw(const struct agxc_sim_program *program,
                    const struct agxc_sim_launch *launch,
                    struct agxc_sim_result *result, struct agxc_error *error);

/* Frees the draw. `result`, unless NULL, gets the steps and cycles of it all.
 */
void agxc_sim_end_draw(struct agxc_sim_draw *draw,
                       struct agxc_sim_result *result);

/* Returns NULL if memory has run out. */
struct agxc_sim_core *agxc_sim_create_core(void);
void agxc_sim_destroy_core(struct agxc_sim_core *core);

/* Runs main on a batch. Different cores may shade one draw at once. The thread
 * must have the default floating-point environment. `result`, unless NULL, is
 * written only on failure.
 */
bool agxc_sim_shade(struct agxc_sim_core *core, struct agxc_sim_draw *draw,
                    const struct agxc_sim_batch *batch,
                    struct agxc_sim_result *result, struct agxc_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
