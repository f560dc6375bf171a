/* SPDX-License-Identifier: MIT */

/* Texture lookups, as a driver's lowering leaves them. They have the widest
 * operands of all instructions, which is what makes them hard to allocate.
 */

#include "to_nir.h"

#define DESCRIPTOR_BYTES 24

struct lookup {
   nir_builder *b;
   nir_def *const *sources;

   /* What is left of the node's free choices */
   uint64_t choices;

   nir_tex_src srcs[8];
   unsigned count;
};

static unsigned
choose(struct lookup *l, unsigned options)
{
   unsigned choice = l->choices % options;

   l->choices /= options;
   return choice;
}

static void
add(struct lookup *l, nir_tex_src_type type, nir_def *def)
{
   l->srcs[l->count++] = nir_tex_src_for_ssa(type, def);
}

/* A vector of the sources from `first` on. As floats they are exact. */
static nir_def *
gather_sources(struct lookup *l, unsigned first, unsigned count,
               nir_alu_type type)
{
   nir_def *elements[3];

   for (unsigned i = 0; i < count; ++i) {
      nir_def *bits = l->sources[1 + (first + i) % (MAX_OPERANDS - 1)];

      if (type != nir_type_uint32)
         bits = nir_iand_imm(l->b, bits, 255);

      elements[i] = nir_type_convert(l->b, bits, nir_type_uint32, type,
                                     nir_rounding_mode_undef);
   }

   return nir_vec(l->b, elements, count);
}

static void
add_level(struct lookup *l, nir_texop op, unsigned axes)
{
   if (op == nir_texop_txd) {
      add(l, nir_tex_src_ddx, gather_sources(l, 1, axes, nir_type_float32));
      add(l, nir_tex_src_ddy, gather_sources(l, 3, axes, nir_type_float32));
   } else if (op != nir_texop_tex) {
      add(l, op == nir_texop_txb ? nir_tex_src_bias : nir_tex_src_lod,
          gather_sources(l, 3, 1,
                         op == nir_texop_txf ? nir_type_uint16
                                             : nir_type_float16));
   }
}

/* A driver that lets textures be promoted binds none itself. */
static void
add_descriptor(struct lookup *l, const struct program *program)
{
   nir_builder *b = l->b;
   nir_def *index = nir_iand_imm(b, l->sources[0], 7);

   if (program->settings.promote_textures || choose(l, 2)) {
      add(l, nir_tex_src_texture_handle,
          nir_bindless_image_agx(b, nir_imul_imm(b, index, DESCRIPTOR_BYTES),
                                 .desc_set = HEAP_UNIFORM));
   } else if (choose(l, 2)) {
      add(l, nir_tex_src_texture_offset, nir_u2u16(b, index));
   }
}

/* A sampler has both a descriptor in the heap and a number. */
static void
add_sampler(struct lookup *l)
{
   nir_builder *b = l->b;
   nir_def *index = nir_iand_imm(b, l->sources[1], 3);

   add(l, nir_tex_src_sampler_handle,
       nir_bindless_sampler_agx(b, nir_imul_imm(b, index, 8),
                                nir_iadd_imm(b, nir_u2u16(b, index), 32),
                                .desc_set = HEAP_UNIFORM));
}

nir_def *
build_lookup(nir_builder *b, const struct program *program,
             const struct node *node, nir_def *const *sources)
{
   /* Only fragment shaders have the last two. */
   static const nir_texop ops[] = {nir_texop_txf, nir_texop_txl, nir_texop_txd,
                                   nir_texop_txb, nir_texop_tex};
   struct lookup l = {b, sources, node->value};
   nir_texop op = ops[choose(&l, program->shape == SHAPE_FRAGMENT ? 5 : 3)];
   bool is_fetch = op == nir_texop_txf;
   unsigned axes = 2 + choose(&l, 2);

   add(&l, nir_tex_src_backend1,
       gather_sources(&l, choose(&l, 4), axes,
                      is_fetch ? nir_type_uint32 : nir_type_float32));
   add_level(&l, op, axes);
   add_descriptor(&l, program);

   if (!is_fetch && program->settings.promote_textures)
      add_sampler(&l);

   if (!is_fetch && !choose(&l, 4))
      add(&l, nir_tex_src_backend2, nir_iand_imm(b, sources[2], 0xff));

   nir_tex_instr *tex = nir_tex_instr_create(b->shader, l.count);

   memcpy(tex->src, l.srcs, l.count * sizeof(nir_tex_src));
   tex->op = op;
   tex->sampler_dim = axes == 2 ? GLSL_SAMPLER_DIM_2D : GLSL_SAMPLER_DIM_3D;
   tex->coord_components = axes;
   tex->sampler_index = !is_fetch;
   tex->dest_type = nir_type_uint | type_bits(node->type);
   tex->texture_non_uniform = true;
   tex->sampler_non_uniform = !is_fetch;

   nir_def_init(&tex->instr, &tex->def, 4, type_bits(node->type));
   nir_builder_instr_insert(b, &tex->instr);
   return &tex->def;
}
