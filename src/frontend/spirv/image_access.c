/* SPDX-License-Identifier: MIT */

/* Texture and image instructions of a standalone kernel. What a driver must dig
 * out of the descriptors, such as sizes, is here beside them in plain words.
 * As with buffers, a fetch has no check on its level or layer.
 */

#include "frontend/spirv/images.h"
#include "kernel/images.h"

static const char no_samples[] = "multisampled images are not supported";
static const char no_residency[] = "sparse images are not supported";

struct image_shape {
   enum glsl_sampler_dim dim;
   bool is_array;
};

static bool
is_one_row(enum glsl_sampler_dim dim)
{
   return dim == GLSL_SAMPLER_DIM_1D || dim == GLSL_SAMPLER_DIM_BUF;
}

static nir_def *
heap_handle(nir_builder *b, nir_def *argument, unsigned field)
{
   return nir_bindless_image_agx(b, nir_iadd_imm(b, argument, field),
                                 .desc_set = 0);
}

static nir_def *
query_size(nir_builder *b, nir_def *argument, struct image_shape shape,
           nir_def *level, const nir_def *result)
{
   nir_def *size = agxc_load_image_field(b, argument, size, 3, 32);
   nir_def *answer[3];

   for (unsigned c = 0; c < result->num_components; ++c) {
      if (shape.is_array && c == result->num_components - 1u) {
         answer[c] = nir_udiv_imm(b, nir_channel(b, size, 2),
                                  shape.dim == GLSL_SAMPLER_DIM_CUBE ? 6 : 1);
      } else if (level) {
         answer[c] = nir_umax_imm(
            b, nir_ushr(b, nir_channel(b, size, c), nir_u2u32(b, level)), 1);
      } else {
         answer[c] = nir_channel(b, size, c);
      }
   }

   return nir_u2uN(b, nir_vec(b, answer, result->num_components),
                   result->bit_size);
}

/* Gives a 1D image or a buffer the second coordinate that the hardware has. */
static nir_def *
add_row(nir_builder *b, nir_def *coords, struct image_shape shape, nir_def *row)
{
   nir_def *x = nir_channel(b, coords, 0);

   if (shape.dim == GLSL_SAMPLER_DIM_BUF) {
      return nir_vec2(
         b, nir_iand_imm(b, x, BITFIELD_MASK(AGXC_TEXEL_BUFFER_ROW_LOG2)),
         nir_ushr_imm(b, x, AGXC_TEXEL_BUFFER_ROW_LOG2));
   }

   return shape.is_array ? nir_vec3(b, x, row, nir_channel(b, coords, 1))
                         : nir_vec2(b, x, row);
}

/* The hardware takes the layer as an integer, and does not clamp it. */
static nir_def *
round_layer(nir_builder *b, nir_def *coords, nir_def *argument,
            struct image_shape shape)
{
   unsigned last = coords->num_components - 1;
   nir_def *layers =
      query_size(b, argument, shape, NULL,
                 &(nir_def){.num_components = 1, .bit_size = 32});
   nir_def *layer = nir_fclamp(
      b, nir_fround_even(b, nir_channel(b, coords, last)), nir_imm_float(b, 0),
      nir_u2f32(b, nir_iadd_imm(b, layers, -1)));

   return nir_vector_insert_imm(b, coords, nir_f2u32(b, layer), last);
}

/* Four bits for each axis */
static nir_def *
pack_offsets(nir_builder *b, nir_def *offsets)
{
   nir_def *word = nir_imm_int(b, 0);

   for (unsigned c = 0; c < offsets->num_components; ++c) {
      word = nir_bitfield_insert_imm(
         b, word, nir_i2i32(b, nir_channel(b, offsets, c)), 4 * c, 4);
   }

   return word;
}

static void
convert_operands(nir_builder *b, nir_tex_instr *tex, bool adds_row)
{
   for (unsigned i = 0; i < tex->num_srcs; ++i) {
      nir_tex_src *source = &tex->src[i];
      nir_def *value = source->src.ssa;

      switch (source->src_type) {
      case nir_tex_src_lod:
      case nir_tex_src_min_lod:
         value = tex->op == nir_texop_txf ? nir_u2u16(b, value)
                                          : nir_f2f16(b, value);
         break;
      case nir_tex_src_ddx:
      case nir_tex_src_ddy:
         value = adds_row ? nir_pad_vector_imm_int(b, value, 0, 2) : value;
         break;
      case nir_tex_src_offset:
         value = pack_offsets(b, value);
         source->src_type = nir_tex_src_backend2;
         break;
      default:
         break;
      }

      nir_src_rewrite(&source->src, value);
   }
}

const char *
agxc_lower_texture_access(nir_builder *b, nir_tex_instr *tex, nir_def *argument,
                          nir_def *sampler)
{
   const struct image_shape shape = {tex->sampler_dim, tex->is_array};
   bool is_fetch = tex->op == nir_texop_txf;

   if (shape.dim == GLSL_SAMPLER_DIM_MS || tex->is_sparse)
      return tex->is_sparse ? no_residency : no_samples;

   if (tex->op == nir_texop_txs) {
      nir_def_replace(&tex->def,
                      query_size(b, argument, shape,
                                 nir_get_tex_src(tex, nir_tex_src_lod),
                                 &tex->def));
      return NULL;
   }

   if (tex->op == nir_texop_query_levels) {
      nir_def *levels = agxc_load_image_field(b, argument, levels, 1, 16);

      nir_def_replace(&tex->def, nir_u2uN(b, levels, tex->def.bit_size));
      return NULL;
   }

   if (!is_fetch && tex->op != nir_texop_txl && tex->op != nir_texop_txd &&
       tex->op != nir_texop_tg4)
      return "a compute shader has no derivatives for a level of detail";

   nir_def *coords = nir_steal_tex_src(tex, nir_tex_src_coord);
   coords = is_fetch ? nir_i2i32(b, coords) : nir_f2f32(b, coords);

   if (is_one_row(shape.dim)) {
      coords = add_row(b, coords, shape,
                       is_fetch ? nir_imm_int(b, 0) : nir_imm_float(b, 0.5f));
      tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
      tex->coord_components = coords->num_components;
   }

   if (shape.is_array && !is_fetch)
      coords = round_layer(b, coords, argument, shape);

   convert_operands(b, tex, is_one_row(shape.dim));
   nir_tex_instr_add_src(tex, nir_tex_src_backend1, coords);
   nir_tex_instr_add_src(
      tex, nir_tex_src_texture_handle,
      heap_handle(b, argument, offsetof(struct agxc_image_argument, texture)));

   if (sampler)
      nir_tex_instr_add_src(tex, nir_tex_src_sampler_handle, sampler);

   return NULL;
}

/* Atomics are on 32-bit texels. A buffer's rows follow each other without a
 * gap, so it can be taken as one.
 */
static nir_def *
texel_address(nir_builder *b, nir_def *argument, struct image_shape shape,
              nir_def *coords)
{
   nir_def *zero = nir_imm_int(b, 0);
   bool has_slices = shape.is_array || shape.dim == GLSL_SAMPLER_DIM_CUBE;
   unsigned axes = is_one_row(shape.dim) ? 1 : 2;
   nir_def *place = nir_vec3(b, nir_channel(b, coords, 0),
                             axes > 1 ? nir_channel(b, coords, 1) : zero,
                             has_slices ? nir_channel(b, coords, axes) : zero);
   nir_def *steps =
      nir_vec3(b, nir_imm_int(b, 4),
               agxc_load_image_field(b, argument, row_bytes, 1, 32),
               agxc_load_image_field(b, argument, slice_bytes, 1, 32));
   nir_def *inside = nir_ball(
      b, nir_ult(b, place, agxc_load_image_field(b, argument, size, 3, 32)));
   nir_def *terms = nir_imul(b, place, steps);
   nir_def *offset = zero;

   for (unsigned c = 0; c < 3; ++c)
      offset = nir_iadd(b, offset, nir_channel(b, terms, c));

   return nir_iadd(
      b, agxc_load_image_field(b, argument, address, 1, 64),
      nir_i2i64(b, nir_bcsel(b, inside, offset, nir_imm_int(b, -4))));
}

/* Writes and atomics bypass the cache that reads go through. */
static void
order_before_reads(nir_builder *b, nir_intrinsic_instr *intr)
{
   if (nir_intrinsic_access(intr) & ACCESS_NON_READABLE)
      return;

   if (intr->intrinsic == nir_intrinsic_image_deref_store) {
      b->cursor = nir_after_instr(&intr->instr);
      nir_fence_pbe_to_tex_agx(b);
      return;
   }

   nir_foreach_use(atomic, &intr->def) {
      b->cursor = nir_after_instr(nir_src_parent_instr(atomic));
      nir_fence_mem_to_tex_agx(b);
   }
}

const char *
agxc_lower_image_access(nir_builder *b, nir_intrinsic_instr *intr,
                        nir_def *argument)
{
   const struct image_shape shape = {nir_intrinsic_image_dim(intr),
                                     nir_intrinsic_image_array(intr)};
   bool is_store = intr->intrinsic == nir_intrinsic_image_deref_store;

   if (shape.dim == GLSL_SAMPLER_DIM_MS)
      return no_samples;

   switch (intr->intrinsic) {
   case nir_intrinsic_image_deref_size:
      nir_def_replace(&intr->def,
                      query_size(b, argument, shape, NULL, &intr->def));
      return NULL;

   case nir_intrinsic_image_deref_texel_address: {
      if (shape.dim == GLSL_SAMPLER_DIM_3D)
         return "atomics on 3D images are not supported";

      nir_def *address =
         texel_address(b, argument, shape, nir_i2i32(b, intr->src[1].ssa));

      order_before_reads(b, intr);
      nir_def_replace(&intr->def, address);
      return NULL;
   }

   case nir_intrinsic_image_deref_load:
   case nir_intrinsic_image_deref_store:
      break;

   case nir_intrinsic_image_deref_sparse_load:
      return no_residency;

   default:
      return "queries of an image's format or levels are not supported";
   }

   nir_def *coords = nir_i2i32(b, intr->src[1].ssa);
   nir_def *handle =
      heap_handle(b, argument,
                  is_store ? offsetof(struct agxc_image_argument, pbe)
                           : offsetof(struct agxc_image_argument, texture));

   if (is_one_row(shape.dim))
      coords = nir_pad_vec4(b, add_row(b, coords, shape, nir_imm_int(b, 0)));

   if (is_store)
      order_before_reads(b, intr);

   nir_src_rewrite(&intr->src[1], coords);
   nir_rewrite_image_intrinsic(intr, handle, nir_image_intrinsic_type_bindless);

   if (is_one_row(shape.dim))
      nir_intrinsic_set_image_dim(intr, GLSL_SAMPLER_DIM_2D);

   return NULL;
}
