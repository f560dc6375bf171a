/* SPDX-License-Identifier: MIT */

/* The depth and stencil tests, and the count of samples that pass. */

#include <math.h>

#include "sim/lanes.h"
#include "util/u_atomic.h"
#include "vgpu/render/render.h"

/* A function has a bit each for less, equal and greater. */
static ALWAYS_INLINE bool
passes(unsigned function, float value, float stored)
{
   return function & (value < stored    ? AGX_ZS_FUNC_LESS
                      : value == stored ? AGX_ZS_FUNC_EQUAL
                                        : AGX_ZS_FUNC_GREATER);
}

static uint8_t
apply(enum agx_stencil_op op, uint8_t stored, uint8_t reference)
{
   switch (op) {
   case AGX_STENCIL_OP_ZERO:
      return 0;
   case AGX_STENCIL_OP_REPLACE:
      return reference;
   case AGX_STENCIL_OP_INCR_SAT:
      return stored + (stored < UINT8_MAX);
   case AGX_STENCIL_OP_DECR_SAT:
      return stored - (stored > 0);
   case AGX_STENCIL_OP_INVERT:
      return ~stored;
   case AGX_STENCIL_OP_INCR_WRAP:
      return stored + 1;
   case AGX_STENCIL_OP_DECR_WRAP:
      return stored - 1;
   default:
      return stored;
   }
}

/* Updates the stored value, and returns whether both tests pass. */
static bool
test_stencil(const struct AGX_FRAGMENT_STENCIL *state, uint8_t reference,
             bool depth_passes, uint8_t *stored)
{
   bool stencil_passes =
      passes(state->compare, (float)(reference & state->read_mask),
             (float)(*stored & state->read_mask));
   enum agx_stencil_op op = !stencil_passes ? state->stencil_fail
                            : depth_passes  ? state->depth_pass
                                            : state->depth_fail;

   *stored ^= (*stored ^ apply(op, *stored, reference)) & state->write_mask;
   return stencil_passes && depth_passes;
}

static ALWAYS_INLINE unsigned
index_of(const struct agxc_sim_tile *tile, const struct agxc_render_quad *quad,
         unsigned bit)
{
   unsigned x = quad->x + bit / 4 % 2, y = quad->y + bit / 8;
   return (y * tile->width + x) * tile->samples + bit % 4;
}

/* The plane is evaluated as the simulator does it, so that a shader which
 * writes its own depth back changes nothing.
 */
static ALWAYS_INLINE float
depth_of(const struct agxc_render_worker *worker,
         const struct agxc_render_quad *quad, struct agxc_sim_plane plane,
         unsigned bit, const float *given)
{
   const float *range = quad->primitive->depth_range;
   const float *offset = worker->batch.sample_positions[bit % 4];
   unsigned column = (worker->tile.x + quad->x) % AGXC_SIM_PLANE_SPAN;
   unsigned row = (worker->tile.y + quad->y) % AGXC_SIM_PLANE_SPAN;

   column += bit / 4 % 2;
   row += bit / 8;

   float x = (float)column + offset[0], y = (float)row + offset[1];
   float depth = given ? *given : agxc_sim_plane_at(plane, x, y);

   depth = CLAMP(depth, range[0], range[1]);
   return worker->pass->zls.z_format == AGX_ZLS_FORMAT_16
             ? rintf(SATURATE(depth) * UINT16_MAX)
             : depth;
}

AGXC_SIM_VECTORISED uint16_t
agxc_render_pretest(const struct agxc_render_worker *worker,
                    const struct agxc_render_quad *quad)
{
   const struct agxc_render_primitive *primitive = quad->primitive;
   const struct agxc_render_face *face =
      &primitive->draw->faces[primitive->shape.back_facing];
   struct agxc_sim_plane plane =
      agxc_render_localise(primitive->planes[AGXC_RENDER_DEPTH], &worker->tile);
   uint16_t passed = 0;

   u_foreach_bit(bit, quad->covered) {
      passed |= passes(face->api.depth_function & face->shader.depth_function,
                       depth_of(worker, quad, plane, bit, NULL),
                       worker->depth[index_of(&worker->tile, quad, bit)])
                << bit;
   }

   return passed;
}

AGXC_SIM_VECTORISED uint16_t
agxc_render_test(struct agxc_render_worker *worker,
                 const struct agxc_render_quad *quad, uint16_t samples,
                 const float *depth, const uint8_t *stencil)
{
   const struct agxc_render_primitive *primitive = quad->primitive;
   struct agxc_render_draw *draw = primitive->draw;
   const struct agxc_render_face *face =
      &draw->faces[primitive->shape.back_facing];
   struct agxc_sim_plane plane =
      agxc_render_localise(primitive->planes[AGXC_RENDER_DEPTH], &worker->tile);

   unsigned function = face->api.depth_function & face->shader.depth_function;
   bool writes =
      !face->api.disable_depth_write || !face->shader.disable_depth_write;
   uint8_t reference = stencil ? *stencil : face->api.stencil_reference;
   uint16_t passed = 0;

   u_foreach_bit(bit, samples) {
      unsigned index = index_of(&worker->tile, quad, bit);
      float value = depth_of(worker, quad, plane, bit, depth);
      bool ok = passes(function, value, worker->depth[index]);

      if (draw->tests_stencil)
         ok = test_stencil(&face->stencil, reference, ok,
                           &worker->stencil[index]);
      if (ok && writes)
         worker->depth[index] = value;

      passed |= ok << bit;
   }

   if (draw->visibility && passed)
      p_atomic_add(&draw->passed, util_bitcount(passed));

   return passed;
}
