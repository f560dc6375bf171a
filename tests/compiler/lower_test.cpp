/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Lower : public OnFormulas {
 protected:
   Lower() : OnFormulas("lower")
   {
   }
};

TEST_F(Lower, FixedAddressesAreThoseOfTheDriversHeaders)
{
   expect_rewrites({
      {"load_printf_buffer_address[64]()", "const[64](0x1000000000)"},
      {"load_printf_buffer_size()", "16384"},
      {"load_ro_sink_address_poly[64]()", "const[64](0x100000000)"},
      {"ro_to_rw_poly[64](r)", "bcsel(ieq(r, 0x100000000), 0x100004000, r)"},
      {"load_from_texture_handle_agx[64](bindless_image_agx[desc_set=12](x))",
       "q + u2u64(x)"},
   });
   expect_unchanged({"load_from_texture_handle_agx[64](x)"});
}

TEST_F(Lower, AnAccessIsSplitIntoTheWidestElementsThatFit)
{
   const Rewrite cases[] = {
      {"32x8 align_mul=32", "32x4 32x4"},
      {"32x5", "32x4 32"},
      {"64x3", "32x4 32x2"},
      {"32 align_mul=2", "16x2"},
      {"32x2 align_mul=1", "8x4 8x4"},
      {"32 align_mul=8 align_offset=2", "16x2"},
      {"16x8 align_mul=4", "32x4"},
      {"16x5 align_mul=4", "32x2 16"},
      {"8x5 align_mul=4", "32 8"},
      {"8x8 align_mul=2", "16x4"},
      {"16x4 align_mul=4", "16x4"},
      {"8x4 align_mul=4", "8x4"},
      {"8x3 align_mul=4", "8x3"},
   };

   /* One access that must be split brings the others before the pass too. */
   given = "store[align_mul=1](h, p);";

   for (const auto &[attributes, expected] : cases) {
      const Listing all = instructions("load[" + attributes + "](r)");
      std::string types;

      for (const std::string &line : all.without("^([^l]|l[^o])").lines)
         types += " " + line.substr(line.find('.') + 1);

      EXPECT_EQ(types, " " + expected) << attributes;
   }
}

TEST_F(Lower, EverySpaceIsSplitAndOnlyIfItMustBe)
{
   scratch_bytes = 16;

   EXPECT_EQ(sequence("load", "load_shared[align_mul=2](x)"),
             "load_shared.16x2");
   EXPECT_EQ(sequence("load", "load_scratch[align_mul=2](x)"),
             "load_scratch.16x2");
   EXPECT_EQ(sequence("load", "load_global_constant[align_mul=2](r)"),
             "load_global_constant.16x2");
   EXPECT_EQ(sequence("store", "store[write_mask=5](vec3(x, y, z), r)"),
             "store_global.32 store_global.32");
   expect_unchanged({"load[64x2 align_mul=4](r)"});
}

TEST_F(Lower, VectorArithmeticAndPhisBecomeScalars)
{
   given = "a = load[32x2](r); b = load[32x2](s);";

   EXPECT_EQ(sequence("fadd", "fadd(a, b)"), "fadd.32 fadd.32");
   EXPECT_EQ(sequence("phi", "if (c) {}; phi(a, b)"), "phi.32 phi.32");
}

TEST_F(Lower, AnOrderedLoadLosesItsFreedomToMove)
{
   expect_rewrites({{"load[coherent invariant](p)", "load[coherent](p)"}});
}

TEST_F(Lower, OnlyTheDriversOwnKernelsGiveUpTheirStack)
{
   const std::string text =
      "store_scratch(x, 0); store_scratch(y, 4); load_scratch(iand(z, 4))";

   steps = "lower,simplify";
   scratch_bytes = 256;
   EXPECT_COUNT(instructions(text), "scratch", 3);

   internal = true;
   scratch_bytes = 8;
   EXPECT_COUNT(instructions(text), "scratch|deref|^if", 0);
}

TEST_F(Lower, AFragmentsCoordinatesComeFromItsPixel)
{
   settings.stage = AGXC_SIM_FRAGMENT;

   Listing all = instructions("load_frag_coord[32x4]()");

   EXPECT_COUNT(all, "load_pixel_coord", 1);
   EXPECT_COUNT(all, "u2f32.32x", 0);
}

} // namespace
