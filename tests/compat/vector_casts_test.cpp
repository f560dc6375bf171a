/* SPDX-License-Identifier: MIT */

#include "compat/vector_casts.h"
#include "reproducer.h"

namespace {

class VectorCasts : public Reproducer {
 protected:
   /* Copies the first byte of a uint8. */
   nir_intrinsic_instr *load_byte()
   {
      nir_deref_instr *vector = nir_build_deref_var(
         b, nir_local_variable_create(b->impl, glsl_uvec_type(8), "vector"));
      nir_def *byte =
         nir_load_deref(b, nir_build_deref_cast(b, &vector->def, vector->modes,
                                                glsl_uint8_t_type(), 0));

      nir_store_global(b, byte, nir_imm_int64(b, 0));
      return nir_def_as_intrinsic(byte);
   }
};

/* Without assertions it overruns an array, which need not crash. */
#ifndef NDEBUG
TEST_F(VectorCasts, MesaCrashesOnAByteOfAWideVector)
{
   load_byte();
   EXPECT_DEATH(nir_opt_deref(b->shader), "");
}
#endif

TEST_F(VectorCasts, WeLoadItsFirstElement)
{
   nir_intrinsic_instr *load = load_byte();

   EXPECT_TRUE(agxc_nir_opt_deref(b->shader));
   EXPECT_EQ(nir_src_as_deref(load->src[0])->type, glsl_uint_type());
}

/* The reason for spirv/constant_vectors.c */
TEST(ConstantVectors, NirCannotIndexThem)
{
   EXPECT_FALSE(nir_var_vec_indexable_modes & nir_var_mem_constant);
}

} // namespace
