/* SPDX-License-Identifier: MIT */

/* Loads and stores of a tilebuffer that the simulator holds. */

#include <math.h>

#include "sim/formats.h"
#include "sim/lanes.h"
#include "util/format_srgb.h"

/* Gallium's blits store four components to an image block, whatever its samples
 * have room for. They work, so the hardware must drop the rest.
 */
static unsigned
components_of(const struct agxc_sim_group *group,
              const struct agxc_isa_instr *instr)
{
   const union agxc_payload *payload = &instr->payload;
   unsigned stride = group->workgroup->tile->sample_stride;
   unsigned room = (stride - MIN2(payload->tile.offset, stride)) /
                   agxc_sim_element_size(payload->tile.format);

   if (agxc_sim_packed_components(payload->tile.format))
      return 0x1;

   return instr->op == AGXC_OP_ST_TILE && !group->worker->batch && room
             ? payload->tile.mask & BITFIELD_MASK(MIN2(room, 4))
             : payload->tile.mask;
}

/* Each lane's pixel within the tile */
static ALWAYS_INLINE void
find_coords(const struct agxc_sim_group *group, struct agxc_operand coords,
            uint32_t *restrict x, uint32_t *restrict y)
{
   const struct agxc_sim_workgroup *workgroup = group->workgroup;

   if (coords.kind != AGXC_OPERAND_NONE) {
      agxc_sim_read_piece(group, coords, 0, x);
      agxc_sim_read_piece(group, coords, 1, y);
   } else if (group->worker->batch) {
      agxc_foreach_lane(l) {
         x[l] = group->fragments.x[l] - workgroup->tile->x;
         y[l] = group->fragments.y[l] - workgroup->tile->y;
      }
   } else {
      agxc_foreach_lane(l) {
         x[l] = (group->first_thread + l) % workgroup->size[0];
         y[l] = (group->first_thread + l) / workgroup->size[0];
      }
   }
}

/* Where the instruction reaches into each lane's first sample, in bytes from
 * the start of the tile
 */
static ALWAYS_INLINE bool
find_pixels(struct agxc_sim_group *group, const struct agxc_sim_op *op,
            struct agxc_operand coords, uint32_t lanes,
            uint32_t *restrict pixels)
{
   const struct agxc_sim_tile tile = *group->workgroup->tile;
   const union agxc_payload *payload = &op->instr.payload;
   uint32_t x[AGXC_SIM_LANES], y[AGXC_SIM_LANES], outside[AGXC_SIM_LANES];

   unsigned offset = payload->tile.offset;
   unsigned elements = util_last_bit(components_of(group, &op->instr));
   unsigned end =
      offset + elements * agxc_sim_element_size(payload->tile.format);

   find_coords(group, coords, x, y);
   agxc_foreach_lane(l) {
      outside[l] = -(uint32_t)((x[l] >= tile.width) | (y[l] >= tile.height));
      pixels[l] =
         (y[l] * tile.width + x[l]) * tile.samples * tile.sample_stride +
         offset;
   }

   if (lanes && end > tile.sample_stride) {
      return agxc_sim_stop(group, op, lanes, AGXC_SIM_OUT_OF_BOUNDS,
                           "it reaches byte %u of a sample that has %u", end,
                           tile.sample_stride);
   }

   u_foreach_bit(l, lanes & agxc_sim_mask_of(outside)) {
      return agxc_sim_stop(group, op, 1u << l, AGXC_SIM_OUT_OF_BOUNDS,
                           "pixel %u,%u is outside the %u x %u tile", x[l],
                           y[l], tile.width, tile.height);
   }

   return true;
}

/* With a constant size in each branch, these copies are single moves. */
static ALWAYS_INLINE void
copy_element(void *to, const void *from, size_t size)
{
   if (size == 1)
      memcpy(to, from, 1);
   else if (size == 2)
      memcpy(to, from, 2);
   else
      memcpy(to, from, 4);
}

static ALWAYS_INLINE void
unpack(unsigned format, unsigned component, const uint32_t *restrict raw,
       float *restrict values)
{
   if (format == AGXC_FORMAT_F16) {
      agxc_foreach_lane(l)
         values[l] = agxc_float_of(agxc_widen_half(raw[l]));
   } else if (format == AGXC_FORMAT_SRGBA8 && component < 3) {
      agxc_foreach_lane(l)
         values[l] = util_format_srgb_8unorm_to_linear_float(raw[l]);
   } else if (format == AGXC_FORMAT_U8NORM) {
      agxc_foreach_lane(l)
         values[l] = (float)(int32_t)raw[l] / UINT8_MAX;
   } else {
      agxc_foreach_lane(l)
         values[l] = agxc_sim_unpack(format, component, raw[l]);
   }
}

static bool
keeps_bits(unsigned format, struct agxc_operand data)
{
   return format == AGXC_FORMAT_F16 ? data.size == 1
                                    : agxc_sim_format_is_raw(format);
}

/* Of several samples, a load takes the first. */
AGXC_SIM_VECTORISED bool
agxc_sim_read_tile(struct agxc_sim_group *group, const struct agxc_sim_op *op)
{
   const struct agxc_isa_instr *instr = &op->instr;
   const struct agxc_sim_tile *tile = group->workgroup->tile;
   unsigned format = instr->payload.tile.format, piece = 0;
   size_t size = agxc_sim_element_size(format);
   size_t step = agxc_sim_packed_components(format) ? 0 : size;
   uint32_t pixels[AGXC_SIM_LANES];

   if (!find_pixels(group, op, instr->src[1], group->exec, pixels))
      return false;

   u_foreach_bit(l, tile->samples > 1 ? group->exec : 0) {
      unsigned samples = agxc_sim_get(group, instr->src[0], 0, l) &
                         BITFIELD_MASK(tile->samples);
      if (samples)
         pixels[l] += (ffs((int)samples) - 1) * tile->sample_stride;
   }

   u_foreach_bit(c, instr->payload.tile.mask) {
      uint32_t raw[AGXC_SIM_LANES] = {0};
      float values[AGXC_SIM_LANES];

      u_foreach_bit(l, group->exec)
         copy_element(&raw[l], tile->bytes + pixels[l] + c * step, size);

      if (keeps_bits(format, instr->dest)) {
         agxc_sim_write_piece(group, instr->dest, piece++, raw);
      } else {
         unpack(format, c, raw, values);
         agxc_sim_write_float(group, instr->dest, piece++, values);
      }
   }

   return true;
}

/* Clamps to [low, 1], with NaN as 0, and rounds to nearest even. */
static ALWAYS_INLINE void
normalise(uint32_t *values, float low, float scale)
{
   agxc_foreach_lane(l) {
      float value = agxc_float_of(values[l]);
      value = isnan(value) ? 0 : value;
      value = value < low ? low : value;
      value = value > 1 ? 1 : value;
      values[l] = (uint32_t)(int32_t)rintf(value * scale);
   }
}

/* From fp32 to an element. Formats that share an exponent or a word are left
 * for pack_word().
 */
static ALWAYS_INLINE void
pack_element(unsigned format, unsigned component, uint32_t *values)
{
   bool is_signed =
      format == AGXC_FORMAT_S8NORM || format == AGXC_FORMAT_S16NORM;

   if (format == AGXC_FORMAT_F16) {
      agxc_foreach_lane(l)
         values[l] = agxc_round_to_half(values[l]);
   } else if (format == AGXC_FORMAT_SRGBA8 && component < 3) {
      agxc_foreach_lane(l)
         values[l] =
            util_format_linear_float_to_srgb_8unorm(agxc_float_of(values[l]));
   } else if (format == AGXC_FORMAT_RGB10A2) {
      normalise(values, 0, component < 3 ? 1023 : 3);
   } else if (!agxc_sim_packed_components(format)) {
      unsigned bits = agxc_sim_element_size(format) * 8 - is_signed;
      normalise(values, is_signed ? -1 : 0, (float)BITFIELD_MASK(bits));
   }
}

static uint32_t
pack_word(unsigned format, uint32_t elements[4][AGXC_SIM_LANES], unsigned lane)
{
   if (format == AGXC_FORMAT_RGB10A2) {
      return elements[0][lane] | elements[1][lane] << 10 |
             elements[2][lane] << 20 | elements[3][lane] << 30;
   }

   float values[4];
   for (unsigned c = 0; c < ARRAY_SIZE(values); c++)
      values[c] = agxc_float_of(elements[c][lane]);

   return agxc_sim_pack_word(format, values);
}

static ALWAYS_INLINE void
read_elements(const struct agxc_sim_group *group,
              const struct agxc_isa_instr *instr,
              uint32_t elements[4][AGXC_SIM_LANES])
{
   unsigned format = instr->payload.tile.format, piece = 0;
   struct agxc_operand data = instr->src[0];

   u_foreach_bit(c, instr->payload.tile.mask) {
      agxc_sim_read_piece(group, data, piece++, elements[c]);
      if (keeps_bits(format, data))
         continue;

      if (data.size == 1) {
         agxc_foreach_lane(l)
            elements[c][l] = agxc_widen_half(elements[c][l]);
      }

      pack_element(format, c, elements[c]);
   }
}

/* Joins narrow elements that fill whole words, since a store of each lane's
 * word costs no more than one of its byte. Returns the mask of those words, or
 * 0.
 */
static ALWAYS_INLINE unsigned
join_elements(uint32_t elements[4][AGXC_SIM_LANES], unsigned mask, size_t size)
{
   if (size == 1 && mask == 0xf) {
      agxc_foreach_lane(l) {
         elements[0][l] = (elements[0][l] & 0xff) |
                          (elements[1][l] & 0xff) << 8 |
                          (elements[2][l] & 0xff) << 16 | elements[3][l] << 24;
      }

      return 0x1;
   }

   if (size == 2 && (mask == 0xf || mask == 0x3)) {
      agxc_foreach_lane(l) {
         elements[0][l] = (elements[0][l] & 0xffff) | elements[1][l] << 16;
         elements[1][l] = (elements[2][l] & 0xffff) | elements[3][l] << 16;
      }

      return mask == 0xf ? 0x3 : 0x1;
   }

   return 0;
}

static ALWAYS_INLINE void
scatter(uint8_t *bytes, const uint32_t *pixels, const uint32_t *values,
        uint32_t lanes, size_t size)
{
   if (lanes == ~0u && size == 4) {
      agxc_foreach_lane(l)
         memcpy(bytes + pixels[l], &values[l], 4);
   } else {
      u_foreach_bit(l, lanes)
         copy_element(bytes + pixels[l], &values[l], size);
   }
}

AGXC_SIM_VECTORISED bool
agxc_sim_write_tile(struct agxc_sim_group *group, const struct agxc_sim_op *op)
{
   const struct agxc_isa_instr *instr = &op->instr;
   const struct agxc_sim_tile *tile = group->workgroup->tile;
   unsigned format = instr->payload.tile.format;
   unsigned mask = components_of(group, instr);
   size_t size = agxc_sim_element_size(format);
   uint32_t lanes = group->exec & ~group->helpers;
   uint32_t elements[4][AGXC_SIM_LANES] = {0}, samples[AGXC_SIM_LANES];
   uint32_t pixels[AGXC_SIM_LANES];

   if (!find_pixels(group, op, instr->src[2], lanes, pixels))
      return false;

   agxc_sim_read(group, instr->src[1], samples);
   if (group->run->program->binary.stage == AGXC_SIM_FRAGMENT) {
      agxc_foreach_lane(l)
         samples[l] &= group->fragments.covered[l];
   }

   read_elements(group, instr, elements);
   if (agxc_sim_packed_components(format)) {
      u_foreach_bit(l, lanes)
         elements[0][l] = pack_word(format, elements, l);
   }

   unsigned words = join_elements(elements, mask, size);
   if (words) {
      mask = words;
      size = 4;
   }

   agxc_foreach_lane(l) {
      samples[l] &= lanes & agxc_sim_lane_bits[l] ? ~0u : 0;
      group->fragments.stored[l] |= samples[l];
   }

   for (unsigned s = 0; s < tile->samples; s++) {
      uint8_t *bytes = agxc_sim_tile_sample(tile, 0, 0, s);
      uint32_t has_sample[AGXC_SIM_LANES];

      agxc_foreach_lane(l)
         has_sample[l] = -(samples[l] >> s & 1);

      uint32_t storing = agxc_sim_mask_of(has_sample);
      u_foreach_bit(c, mask)
         scatter(bytes + c * size, pixels, elements[c], storing, size);
   }

   return true;
}
