/* SPDX-License-Identifier: MIT */

/* Inputs and results of the graphics shapes, as a driver's lowering leaves
 * them. Variables beyond the first few go through memory, as in compute.
 */

#include "to_nir.h"

#define PASSED_VARIABLES 23
#define FIRST_HALF       16

/* With different strides, registers come in and go out in different orders. */
static unsigned
passed_half(unsigned variable, unsigned stride)
{
   return FIRST_HALF + 4 * (variable * stride % PASSED_VARIABLES);
}

static nir_def *
interpolate(nir_builder *b, unsigned variable)
{
   nir_def *place = nir_load_barycentric_pixel(
      b, 32,
      .interp_mode =
         variable & 4 ? INTERP_MODE_NOPERSPECTIVE : INTERP_MODE_SMOOTH);

   return nir_load_interpolated_input(
      b, 1, 32, place, nir_imm_int(b, 0), .component = variable % 4,
      .dest_type = nir_type_float32,
      .io_semantics = {.location = VARYING_SLOT_VAR0 + variable / 4,
                       .num_slots = 1});
}

nir_def *
build_stage_input(nir_builder *b, const struct program *program,
                  unsigned variable, unsigned bit_size)
{
   if (program->shape == SHAPE_COMPUTE || variable >= PASSED_VARIABLES)
      return NULL;

   if (program->shape == SHAPE_FRAGMENT)
      return bit_size <= 32 ? interpolate(b, variable) : NULL;

   return nir_load_exported_agx(b, 1, bit_size,
                                .base = (int)passed_half(variable, 1));
}

static void
store_pixel(nir_builder *b, unsigned variable, nir_def *value)
{
   if (value->bit_size == 64)
      value = nir_unpack_64_2x32(b, value);

   nir_store_local_pixel_agx(
      b, value, nir_imm_intN_t(b, 0xff, 16), nir_undef(b, 2, 16),
      .base = (int)(8 * (variable % 8)),
      .format =
         value->bit_size == 16 ? PIPE_FORMAT_R16_UINT : PIPE_FORMAT_R32_UINT);
}

bool
build_stage_output(nir_builder *b, const struct program *program,
                   unsigned variable, nir_def *value)
{
   if (program->shape == SHAPE_COMPUTE ||
       (program->shape != SHAPE_FRAGMENT && variable >= PASSED_VARIABLES) ||
       (program->shape == SHAPE_VERTEX && value->bit_size != 32))
      return false;

   value = nir_u2uN(b, value, MAX2(value->bit_size, 16));

   if (program->shape == SHAPE_FRAGMENT) {
      store_pixel(b, variable, value);
   } else if (program->shape == SHAPE_VERTEX) {
      nir_store_uvs_agx(b, value, nir_imm_intN_t(b, variable, 16));
   } else {
      unsigned stride = 1 + program->seed % 3;
      nir_export_agx(b, value, .base = (int)passed_half(variable, stride));
   }

   return true;
}
