/* SPDX-License-Identifier: MIT */

/* What the fixed-function units exchange with a draw's SIMD group: its first
 * registers, its special registers, varyings and vertex outputs.
 */

#include "sim/lanes.h"
#include "util/u_math.h"

static void
preset(struct agxc_sim_group *group, unsigned half, const uint32_t *values)
{
   memcpy(group->registers[half / 2], values,
          group->worker->batch->threads * sizeof(*values));
   group->written[half] = group->written[half + 1] = group->present;
}

static ALWAYS_INLINE void
start_quads(struct agxc_sim_group *group)
{
   const struct agxc_sim_batch *batch = group->worker->batch;
   struct agxc_sim_fragments *fragments = &group->fragments;
   uint32_t uncovered[AGXC_SIM_LANES];

   fragments->shared_planes = batch->quads[0].planes;

   for (size_t l = 0; l < batch->threads; l += 4) {
      const struct agxc_sim_quad *quad = &batch->quads[l / 4];
      const uint16_t x[] = {quad->x, quad->x + 1, quad->x, quad->x + 1};
      const uint16_t y[] = {quad->y, quad->y, quad->y + 1, quad->y + 1};

      memcpy(&fragments->x[l], x, sizeof(x));
      memcpy(&fragments->y[l], y, sizeof(y));
      memcpy(&fragments->input[l], quad->input, sizeof(quad->input));
      memcpy(&fragments->covered[l], quad->covered, sizeof(quad->covered));

      if (quad->planes != batch->quads[0].planes)
         fragments->shared_planes = NULL;
   }

   agxc_foreach_lane(l)
      uncovered[l] = fragments->covered[l] ? 0 : ~0u;

   group->helpers = agxc_sim_mask_of(uncovered) & group->present;
}

AGXC_SIM_VECTORISED void
agxc_sim_start_batch(struct agxc_sim_group *group)
{
   const struct agxc_sim_batch *batch = group->worker->batch;
   enum agxc_sim_stage stage = group->run->program->binary.stage;

   if (stage == AGXC_SIM_VERTEX) {
      preset(group, AGXC_SIM_VERTEX_ID, batch->vertex_ids);
      preset(group, AGXC_SIM_INSTANCE_ID, batch->instance_ids);
   } else if (stage == AGXC_SIM_FRAGMENT) {
      start_quads(group);
   }
}

bool
agxc_sim_read_batch_register(const struct agxc_sim_group *group,
                             unsigned number, uint32_t *values)
{
   const struct agxc_sim_batch *batch = group->worker->batch;
   if (group->run->program->binary.stage != AGXC_SIM_FRAGMENT)
      return false;

   for (unsigned l = 0; l < batch->threads; l++) {
      if (number == AGXC_SR_GLOBAL_ID_X)
         values[l] = group->fragments.x[l];
      else if (number == AGXC_SR_GLOBAL_ID_Y)
         values[l] = group->fragments.y[l];
      else if (number == AGXC_SR_BACKFACING)
         values[l] = batch->quads[l / 4].back_facing;
      else if (number == AGXC_SR_SAMPLES_LOG2)
         values[l] = util_logbase2(batch->tile->samples);
      else
         return false;
   }

   return true;
}

void
agxc_sim_store_outputs(struct agxc_sim_group *group,
                       const struct agxc_sim_op *op)
{
   const struct agxc_sim_batch *batch = group->worker->batch;
   uint32_t slots[AGXC_SIM_LANES], values[AGXC_SIM_LANES];

   agxc_sim_read(group, op->instr.src[0], slots);
   agxc_sim_read(group, op->instr.src[1], values);

   u_foreach_bit(l, group->exec) {
      if (slots[l] < batch->output_count)
         batch->outputs[l * batch->output_count + slots[l]] = values[l];
   }
}

/* The sample at which a lane interpolates, or -1 for its pixel's centre. The
 * centroid of a pixel that is partly covered is its first covered sample.
 */
static int
sample_of(const struct agxc_sim_group *group,
          const struct agxc_isa_instr *instr, unsigned lane)
{
   unsigned samples = group->worker->batch->tile->samples;
   unsigned input = group->fragments.input[lane];

   if (instr->payload.iter.interpolation == AGXC_INTERP_CENTROID)
      return input == BITFIELD_MASK(samples) ? -1 : ffs((int)input) - 1;

   struct agxc_operand index = instr->src[1 + (instr->op == AGXC_OP_ITERPROJ)];
   return (int)(agxc_sim_get(group, index, 0, lane) % samples);
}

static ALWAYS_INLINE void
find_positions(const struct agxc_sim_group *group,
               const struct agxc_isa_instr *instr, float *restrict x,
               float *restrict y)
{
   const struct agxc_sim_batch *batch = group->worker->batch;

   agxc_foreach_lane(l) {
      x[l] = (float)(group->fragments.x[l] % AGXC_SIM_PLANE_SPAN) + 0.5f;
      y[l] = (float)(group->fragments.y[l] % AGXC_SIM_PLANE_SPAN) + 0.5f;
   }

   if (instr->payload.iter.interpolation == AGXC_INTERP_CENTER)
      return;

   u_foreach_bit(l, group->exec) {
      int sample = sample_of(group, instr, l);

      if (sample >= 0) {
         x[l] += batch->sample_positions[sample][0] - 0.5f;
         y[l] += batch->sample_positions[sample][1] - 0.5f;
      }
   }
}

/* Each lane's coefficients in register `first + offset`, by coefficient. An
 * index that is computed may be out of range, and then gives zeroes.
 */
static ALWAYS_INLINE void
gather(const struct agxc_sim_group *group, struct agxc_operand first,
       unsigned offset, float out[restrict 3][AGXC_SIM_LANES])
{
   const struct agxc_sim_batch *batch = group->worker->batch;
   bool is_fixed = first.kind == AGXC_OPERAND_IMM &&
                   first.value + offset < batch->plane_count;

   if (is_fixed && group->fragments.shared_planes) {
      const struct agxc_sim_plane plane =
         group->fragments.shared_planes[first.value + offset];

      agxc_foreach_lane(l) {
         out[0][l] = plane.a;
         out[1][l] = plane.b;
         out[2][l] = plane.c;
      }

      return;
   }

   if (is_fixed) {
      for (unsigned q = 0; q < AGXC_SIM_QUADS; q++) {
         const struct agxc_sim_plane plane =
            batch->quads[q * 4 < batch->threads ? q : 0]
               .planes[first.value + offset];

         for (unsigned l = q * 4; l < q * 4 + 4; l++) {
            out[0][l] = plane.a;
            out[1][l] = plane.b;
            out[2][l] = plane.c;
         }
      }

      return;
   }

   memset(out, 0, 3 * sizeof(*out));
   u_foreach_bit(l, group->exec) {
      unsigned index = agxc_sim_get(group, first, 0, l) + offset;

      if (index < batch->plane_count) {
         const struct agxc_sim_plane plane = batch->quads[l / 4].planes[index];
         out[0][l] = plane.a;
         out[1][l] = plane.b;
         out[2][l] = plane.c;
      }
   }
}

static ALWAYS_INLINE void
evaluate(const struct agxc_sim_group *group, struct agxc_operand first,
         unsigned offset, const float *x, const float *y, float *restrict out)
{
   float planes[3][AGXC_SIM_LANES];
   gather(group, first, offset, planes);

   agxc_foreach_lane(l) {
      struct agxc_sim_plane plane = {planes[0][l], planes[1][l], planes[2][l]};
      out[l] = agxc_sim_plane_at(plane, x[l], y[l]);
   }
}

static bool
check_declared(struct agxc_sim_group *group, const struct agxc_sim_op *op)
{
   const struct agxc_isa_instr *instr = &op->instr;
   unsigned declared = group->worker->batch->plane_count, end = 0;

   if (instr->src[0].kind == AGXC_OPERAND_IMM) {
      end = instr->src[0].value +
            (instr->op == AGXC_OP_LDCF ? 1 : instr->dest.count);
   }

   if (instr->op == AGXC_OP_ITERPROJ)
      end = MAX2(end, instr->src[1].value + 1u);

   return end <= declared || !agxc_sim_checks(group) ||
          agxc_sim_stop(group, op, group->exec, AGXC_SIM_UNDECLARED,
                        "coefficient register %u is above the %u declared",
                        end - 1, declared);
}

/* Flat varyings are read this way, so a word keeps its bits. */
static void
load_coefficients(struct agxc_sim_group *group,
                  const struct agxc_isa_instr *instr)
{
   float planes[3][AGXC_SIM_LANES];
   gather(group, instr->src[0], 0, planes);

   for (unsigned c = 0; c < ARRAY_SIZE(planes); c++) {
      uint32_t bits[AGXC_SIM_LANES];
      memcpy(bits, planes[c], sizeof(bits));

      if (instr->dest.size == 1)
         agxc_sim_write_float(group, instr->dest, c, planes[c]);
      else
         agxc_sim_write_piece(group, instr->dest, c, bits);
   }
}

AGXC_SIM_VECTORISED bool
agxc_sim_interpolate_planes(struct agxc_sim_group *group,
                            const struct agxc_sim_op *op)
{
   const struct agxc_isa_instr *instr = &op->instr;
   float x[AGXC_SIM_LANES], y[AGXC_SIM_LANES], w[AGXC_SIM_LANES];
   float values[4][AGXC_SIM_LANES];

   if (group->run->program->binary.stage != AGXC_SIM_FRAGMENT)
      return agxc_sim_lacks(group, op, "varyings");
   if (!check_declared(group, op))
      return false;

   if (instr->op == AGXC_OP_LDCF) {
      load_coefficients(group, instr);
      return true;
   }

   find_positions(group, instr, x, y);
   for (unsigned c = 0; c < instr->dest.count; c++)
      evaluate(group, instr->src[0], c, x, y, values[c]);

   if (instr->op == AGXC_OP_ITERPROJ) {
      evaluate(group, instr->src[1], 0, x, y, w);

      for (unsigned c = 0; c < instr->dest.count; c++) {
         agxc_foreach_lane(l)
            values[c][l] /= w[l];
      }
   }

   for (unsigned c = 0; c < instr->dest.count; c++)
      agxc_sim_write_float(group, instr->dest, c, values[c]);

   return true;
}
