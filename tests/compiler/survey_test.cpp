/* SPDX-License-Identifier: MIT */

#include "compiler/nir/nir.h"

extern "C" {
#include "compiler/nir/survey.h"
}

#include "formula.h"

namespace {

class Survey : public OnFormulas {
 protected:
   Survey() : OnFormulas("finish")
   {
      given = "a = load_exported_agx[32x2](); b = u2u8(x);";
   }

   /* A flag too many costs a pass, which may also change the shader. */
   void expect_contents(unsigned contents,
                        std::initializer_list<const char *> texts)
   {
      for (const char *text : texts)
         EXPECT_EQ(agxc_nir_survey(read(text)).contents, contents) << text;
   }
};

TEST_F(Survey, PlainScalarCodeNeedsNoPass)
{
   expect_contents(0, {"fmul(x, 2.0)", "frcp(x)", "vec2(x, y)", "r + u2u64(x)",
                       "b + b", "load_subgroup_invocation()"});
}

TEST_F(Survey, ControlFlowIsToldApart)
{
   expect_contents(AGXC_HAS_BRANCH, {"if (c) { x }"});
   expect_contents(AGXC_HAS_LOOP, {"loop { break }"});
   expect_contents(AGXC_HAS_UNDEF, {"undef()"});
   expect_contents(AGXC_HAS_BRANCH | AGXC_HAS_PHI, {"if (c) {}; phi(x, y)"});
   expect_contents(AGXC_HAS_BRANCH | AGXC_HAS_PHI | AGXC_HAS_VECTOR_PHI,
                   {"if (c) {}; phi(a, a)"});
}

TEST_F(Survey, AVectorThatIsOnlyMovedOrPackedIsNoArithmetic)
{
   const unsigned arithmetic = AGXC_HAS_VECTOR_ALU | AGXC_HAS_VECTOR_ARITHMETIC;

   expect_contents(AGXC_HAS_VECTOR_ALU,
                   {"unpack_32_2x16(x)", "pack_32_2x16(vec2(h, g))"});
   expect_contents(arithmetic, {"fadd(a, a)"});
   expect_contents(arithmetic | AGXC_HAS_UNSUPPORTED_ALU, {"fdot2(a, a)"});
}

TEST_F(Survey, EachOperationWithItsOwnLoweringHasAFlag)
{
   const unsigned unsupported = AGXC_HAS_UNSUPPORTED_ALU;

   expect_contents(unsupported, {"fsign(x)", "fdiv(x, y)"});
   expect_contents(unsupported | AGXC_HAS_SIGNED_ZERO_FSIGN,
                   {"fsign[ieee](x)"});
   expect_contents(unsupported | AGXC_HAS_FREXP,
                   {"frexp_exp(x)", "frexp_sig(x)"});
   expect_contents(unsupported | AGXC_HAS_FLRP, {"flrp(x, y, z)"});
   expect_contents(unsupported | AGXC_HAS_SINCOS, {"fsin(x)", "fcos(x)"});
   expect_contents(unsupported | AGXC_HAS_INTEGER_DIVISION,
                   {"udiv(x, y)", "irem(x, y)"});
   expect_contents(AGXC_HAS_EXACT_RECIPROCAL, {"frcp[exact](x)"});
}

TEST_F(Survey, EachWideOperationThatMustBeSplitIsNamed)
{
   const char *text = "ufind_msb(r); iabs(s); r + s";

   expect_contents(AGXC_HAS_UNSUPPORTED_ALU | AGXC_HAS_UNSUPPORTED_WIDE,
                   {"ufind_msb(r)", "iabs(r)"});
   EXPECT_EQ(agxc_nir_survey(read(text)).unsupported_wide,
             unsigned(nir_lower_ufind_msb64 | nir_lower_iabs64));
}

TEST_F(Survey, TheHardwareMovesUpToFourAlignedElements)
{
   expect_contents(AGXC_HAS_MEMORY_ACCESS,
                   {"load[32x4](p)", "load[64x2 align_mul=4](p)", "load[8](p)",
                    "store(a, p)", "store_shared(h, x)",
                    "global_atomic_swap[atomic_op=9](p, x, y)"});
   expect_contents(AGXC_HAS_MEMORY_ACCESS | AGXC_HAS_UNSUPPORTED_ACCESS,
                   {"load[32x5](p)", "load[64x3](p)", "load[align_mul=2](p)",
                    "load[16 align_mul=1](p)", "store[write_mask=2](a, p)"});
   expect_contents(AGXC_HAS_MEMORY_ACCESS | AGXC_HAS_SCRATCH,
                   {"load_scratch(x)", "store_scratch(x, y)"});
   expect_contents(AGXC_HAS_MEMORY_ACCESS | AGXC_HAS_COHERENT_LOAD,
                   {"load[coherent](p)"});
}

TEST_F(Survey, WorkAcrossLanesIsToldApart)
{
   const unsigned scan = AGXC_HAS_SUBGROUP_OP | AGXC_HAS_CHEAPER_IF_UNIFORM;

   expect_contents(AGXC_HAS_MEMORY_ACCESS | AGXC_HAS_CHEAPER_IF_UNIFORM,
                   {"global_atomic(p, x)", "shared_atomic(x, y)"});
   expect_contents(AGXC_HAS_SUBGROUP_OP, {"ballot(c)", "load_subgroup_size()"});
   expect_contents(scan | AGXC_HAS_SHUFFLE, {"shuffle(x, y)"});
   expect_contents(scan, {"reduce[reduction_op=iadd](x)"});
   expect_contents(scan | AGXC_HAS_UNSUPPORTED_WIDE,
                   {"reduce[64 reduction_op=iadd](r)"});
   expect_contents(scan | AGXC_HAS_UNSUPPORTED_NARROW,
                   {"exclusive_scan[8 reduction_op=iadd](b)"});
   expect_contents(AGXC_HAS_BARRIER, {"barrier()"});
   expect_contents(AGXC_HAS_FIXED_ADDRESS, {"load_printf_buffer_size()"});
}

using Finish = Survey;

TEST_F(Finish, BarriersInARowBecomeOne)
{
   EXPECT_EQ(
      sequence("barrier|store", "barrier(); barrier(); store(x, p); barrier()"),
      "barrier store_global.32 barrier");
}

TEST_F(Finish, DivergenceIsKnownOnlyToAShaderWithShuffles)
{
   for (bool shuffles : {false, true}) {
      nir_shader *nir = read(shuffles ? "shuffle(x, y)" : "x");
      nir_function_impl *impl = nir_shader_get_entrypoint(nir);

      if (!shuffles)
         nir_divergence_analysis(nir);

      shim_run_nir_steps(shim.get(), "finish");
      EXPECT_EQ(bool(impl->valid_metadata & nir_metadata_divergence), shuffles);
   }
}

} // namespace
