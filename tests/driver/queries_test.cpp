/* SPDX-License-Identifier: MIT */

#include "building.h"

class Queries : public Building {
 protected:
   nir_def *varying(unsigned location)
   {
      nir_io_semantics semantics = {};
      semantics.location = location;
      semantics.num_slots = 1;

      nir_def *centre = nir_load_barycentric_pixel(b, 32);
      nir_def *value =
         nir_load_interpolated_input(b, 2, 32, centre, nir_imm_int(b, 0));
      nir_intrinsic_set_io_semantics(nir_def_as_intrinsic(value), semantics);
      return value;
   }

   void sample(nir_def *coordinates)
   {
      nir_tex_instr *tex = nir_tex_instr_create(b->shader, 1);

      tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_coord, coordinates);
      nir_def_init(&tex->instr, &tex->def, 4, 32);
      nir_builder_instr_insert(b, &tex->instr);
   }

   nir_def *amul(nir_def *index, uint64_t stride)
   {
      return nir_amul(b, index, nir_imm_intN_t(b, stride, index->bit_size));
   }

   /* What `offset` multiplies `index` by after the clean-up, or 0 */
   uint64_t stride_of(nir_def *offset, nir_def *index)
   {
      nir_intrinsic_instr *store = output(offset);
      agx_nir_cleanup_amul(b->shader);

      nir_alu_instr *alu = nir_src_as_alu(store->src[0]);
      return alu->op == nir_op_amul && alu->src[0].src.ssa == index
                ? nir_src_as_uint(alu->src[1].src)
                : 0;
   }

   static bool vectorizes(unsigned alignment, unsigned bits,
                          unsigned components, int hole = 0)
   {
      return agx_mem_vectorize_cb(64, alignment, bits, components, hole,
                                  nullptr, nullptr, nullptr);
   }
};

TEST_F(Queries, VectorisesWhatOneAccessCanMove)
{
   EXPECT_TRUE(vectorizes(4, 32, 4));
   EXPECT_TRUE(vectorizes(1, 8, 3));
   EXPECT_TRUE(vectorizes(2, 16, 2, -2));
   EXPECT_FALSE(vectorizes(2, 32, 2));
   EXPECT_FALSE(vectorizes(8, 64, 2));
   EXPECT_FALSE(vectorizes(4, 32, 5));
   EXPECT_FALSE(vectorizes(4, 32, 3, 4));
}

TEST_F(Queries, FindsInputsThatAreTextureCoordinates)
{
   begin(MESA_SHADER_FRAGMENT);
   output(varying(VARYING_SLOT_VAR0));
   sample(varying(VARYING_SLOT_VAR1));
   sample(nir_channel(b, varying(VARYING_SLOT_VAR2), 1));
   sample(nir_fsqrt(b, varying(VARYING_SLOT_VAR3)));
   sample(varying(VARYING_SLOT_VAR0_16BIT));

   EXPECT_EQ(agx_gather_texcoords(b->shader),
             VARYING_BIT_VAR(1) | VARYING_BIT_VAR(2));
}

TEST_F(Queries, MergesStridesThatCannotWrap)
{
   begin();
   nir_def *index = input();
   nir_def *zero = nir_imm_int(b, 0);
   nir_def *wide = nir_u2u64(b, index);

   EXPECT_EQ(stride_of(amul(nir_iadd(b, zero, amul(index, 3)), 16), index),
             48u);
   EXPECT_EQ(stride_of(amul(nir_ishl_imm(b, wide, 2), 5), wide), 20u);
   EXPECT_EQ(stride_of(amul(nir_ishl_imm(b, index, 2), 5), index), 0u);
}
