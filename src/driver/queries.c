/* SPDX-License-Identifier: MIT */

/* What the OpenGL driver asks of the back end while it lowers a shader. */

#include "asahi/compiler/agx_compile.h"
#include "asahi/compiler/agx_nir.h"
#include "compiler/nir/nir_builder.h"
#include "driver/choice.h"
#include "driver/upstream.h"

static bool
is_upstreams(const char *logged_name)
{
   return !agxc_chooses_shared_part(AGXC_STEP_PREPROCESS, logged_name);
}

/* One access moves up to four adjacent, naturally aligned elements of at most
 * 32 bits.
 */
bool
agx_mem_vectorize_cb(unsigned align_mul, unsigned align_offset,
                     unsigned bit_size, unsigned num_components,
                     int64_t hole_size, nir_intrinsic_instr *low,
                     nir_intrinsic_instr *high, void *data)
{
   if (is_upstreams(NULL)) {
      return agxc_upstream->should_vectorize(align_mul, align_offset, bit_size,
                                             num_components, hole_size, low,
                                             high, data);
   }

   return hole_size <= 0 && num_components <= 4 && bit_size <= 32 &&
          nir_combined_align(align_mul, align_offset) * 8ull >= bit_size;
}

static bool
note_coordinate_inputs(UNUSED nir_builder *b, nir_tex_instr *tex, void *data)
{
   nir_def *coordinates = nir_get_tex_src(tex, nir_tex_src_coord);
   uint64_t *locations = data;

   for (unsigned i = 0; coordinates && i < coordinates->num_components; ++i) {
      nir_intrinsic_instr *load =
         nir_scalar_as_intrinsic(nir_scalar_resolved(coordinates, i));

      if (!load || load->intrinsic != nir_intrinsic_load_interpolated_input)
         continue;

      /* Locations from 64 up are 16-bit already. */
      nir_io_semantics input = nir_intrinsic_io_semantics(load);
      if (input.location < 64)
         *locations |= BITFIELD64_MASK(input.num_slots) << input.location;
   }

   return false;
}

/* The inputs that serve directly as texture coordinates. The driver keeps them
 * at 32 bits even if they are mediump, since 16 cannot address a large texture.
 */
uint64_t
agx_gather_texcoords(nir_shader *nir)
{
   if (is_upstreams(NULL))
      return agxc_upstream->gather_texcoords(nir);

   uint64_t locations = 0;

   nir_shader_tex_pass(nir, note_coordinate_inputs, nir_metadata_all,
                       &locations);
   return locations;
}

/* If `value` is `op` of a constant and another value, gives those two. */
static bool
split_constant(nir_scalar value, nir_op op, nir_scalar *other,
               uint64_t *constant)
{
   if (!nir_scalar_is_alu(value) || nir_scalar_alu_op(value) != op)
      return false;

   bool commutes =
      nir_op_infos[op].algebraic_properties & NIR_OP_IS_2SRC_COMMUTATIVE;

   for (unsigned i = commutes ? 0 : 1; i < 2; ++i) {
      nir_scalar source = nir_scalar_chase_alu_src(value, i);

      if (nir_scalar_is_const(source)) {
         *constant = nir_scalar_as_uint(source);
         *other = nir_scalar_chase_alu_src(value, 1 - i);
         return true;
      }
   }

   return false;
}

/* If `value` is a constant multiple that cannot wrap, gives its factors. */
static bool
split_multiple(nir_scalar value, nir_scalar *index, uint64_t *stride)
{
   uint64_t shift;

   if (split_constant(value, nir_op_amul, index, stride))
      return true;

   if (!split_constant(value, nir_op_ishl, index, &shift) || shift >= 32)
      return false;

   *stride = BITFIELD64_BIT(shift);
   return nir_scalar_is_alu(*index) &&
          nir_scalar_alu_op(*index) == nir_op_u2u64 &&
          nir_scalar_chase_alu_src(*index, 0).def->bit_size <= 32;
}

static bool
simplify_offset(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   nir_scalar value = nir_get_scalar(&alu->def, 0), inner, index;
   uint64_t constant, stride;

   if (alu->def.num_components > 1)
      return false;

   b->cursor = nir_before_instr(&alu->instr);

   if (split_constant(value, nir_op_iadd, &inner, &constant) && !constant) {
      nir_def_replace(&alu->def, nir_mov_scalar(b, inner));
      return true;
   }

   if (split_constant(value, nir_op_amul, &inner, &constant) &&
       split_multiple(inner, &index, &stride)) {
      nir_def *product =
         nir_imm_intN_t(b, constant * stride, alu->def.bit_size);

      nir_def_replace(&alu->def,
                      nir_amul(b, nir_mov_scalar(b, index), product));
      return true;
   }

   return false;
}

/* Brings offsets to the form index * stride, which NIR's vectoriser and our
 * address selection look for. NIR's own rules do little with amul, the multiply
 * that promises not to wrap.
 */
bool
agx_nir_cleanup_amul(nir_shader *shader)
{
   /* The driver calls this once for each shader, so it logs for all three. */
   if (is_upstreams("OpenGL's queries ahead of preprocessing"))
      return agxc_upstream->cleanup_amul(shader);

   return nir_shader_alu_pass(shader, simplify_offset,
                              nir_metadata_control_flow, NULL);
}
