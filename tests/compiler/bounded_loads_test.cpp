/* SPDX-License-Identifier: MIT */

/* Robust loads, as Honeykrisp lowers them. */

#include "formula.h"

namespace {

class BoundedLoads : public OnFormulas {
 protected:
   BoundedLoads() : OnFormulas("bounded_loads")
   {
      settings.soft_fault = true;
      given = "zero_page = 0x100000000; base = bcsel(c, p, zero_page);"
              "i = bcsel(c, x, 0); one = bcsel(c, x, 1);";
   }

   bool is_speculated(const std::string &load)
   {
      return formulas(load).find("bcsel") <= 1;
   }

   /* Exports the four words of element number `lane` of a buffer of u bytes. */
   static std::string load_vector(int alignment)
   {
      std::string text = "lane = load_subgroup_invocation();";

      for (int offset = 0; offset < 16; offset += 4) {
         text += repeat(1,
                        "c = ult(amul(lane, 16) + $, u); load[align_mul=" +
                           std::to_string(alignment) + " align_offset=" +
                           std::to_string(offset % alignment) +
                           "](bcsel(c, p, zero_page) +"
                           "  u2u64(amul(bcsel(c, lane, 0), 16) + $));",
                        offset);
      }

      return text;
   }

   unsigned loads_in_binary(const std::string &text)
   {
      outcome_of(text);
      return program().count("device_load");
   }
};

TEST_F(BoundedLoads, TheSelectMovesFromTheAddressToTheResult)
{
   expect_rewrites({
      {"load(base)", "bcsel(c, load(p), 0)"},
      {"load(base + u2u64(amul(i, 4) + 8))",
       "bcsel(c, load(p + u2u64(amul(x, 4) + 8)), 0)"},
      {"load_global_constant[16](u2u64(ishl(i, 1)) + base + 2)",
       "bcsel(c, load_global_constant[16](u2u64(ishl(x, 1)) + p + 2), 0)"},
      {"load[32x2](base)",
       "a = load[32x2](p); vec2(bcsel(c, a.x, 0), bcsel(c, a.y, 0))"},
   });
}

/* It is 16 KiB long. */
TEST_F(BoundedLoads, AnInvalidLoadMustLieWhollyOnTheZeroPage)
{
   const std::pair<const char *, const char *> inside_and_outside[] = {
      {"load(base + 0)", "load(base + -1)"},
      {"load(base + 16380)", "load(base + 16381)"},
      {"load[16x3](base + 16378)", "load[16x3](base + 16379)"},
      {"load(base + u2u64(ishl(one, 13)))",
       "load(base + u2u64(ishl(one, 14)))"},
      {"load(base + u2u64(ishl(one, 45)))",
       "load(base + u2u64(ishl(one, 46)))"},
      {"load(base + u2u64(one * 16380))", "load(base + u2u64(one * 16381))"},
      {"load(base + u2u64(one + -1))", "load(base + u2u64(one + -2))"},
      {"load(base + u2u64(one + 16379))", "load(base + u2u64(one + 16380))"},
      {"load(bcsel(c, p, zero_page))", "load(bcsel(c, p, 0x200000000))"},
   };

   for (auto [inside, outside] : inside_and_outside) {
      EXPECT_TRUE(is_speculated(inside)) << inside;
      EXPECT_FALSE(is_speculated(outside)) << outside;
   }
}

TEST_F(BoundedLoads, OnlyPlainLoadsWithAKnownInvalidAddressChange)
{
   expect_unchanged({
      "load(base + u2u64(x))",
      "load(base + u2u64(bcsel(d, x, 0)))",
      "load(base + u2u64(ixor(i, 4)))",
      "load(bcsel(c, zero_page, p))",
      "load[volatile](base)",
      "load[coherent](base)",
      "store(x, base)",
      "global_atomic(base, x)",
   });
}

TEST_F(BoundedLoads, AnAddressIsFollowedOnlySoFar)
{
   EXPECT_TRUE(is_speculated("load(4 + (4 + base))"));
   EXPECT_FALSE(is_speculated("load(4 + (4 + (4 + base)))"));
   EXPECT_FALSE(is_speculated("load(base + 4 + 4 + 4)"));
   EXPECT_TRUE(is_speculated("load(base + u2u64(i + 4 + 4 + 4 + 4))"));
   EXPECT_FALSE(is_speculated("load(base + u2u64(i + 4 + 4 + 4 + 4 + 4))"));
}

TEST_F(BoundedLoads, WithSoftFaultsAnAlignedVectorIsOneLoad)
{
   EXPECT_EQ(loads_in_binary(load_vector(16)), 1u);
   EXPECT_COUNT(program(), "icmpsel", 4);

   /* This one could lie partly on a page that is unmapped. */
   EXPECT_EQ(loads_in_binary(load_vector(4)), 4u);
}

TEST_F(BoundedLoads, EachWordPastTheEndIsZero)
{
   for (unsigned words : {0, 1, 6, 127, 128}) {
      uniforms[2] = 4 * words;
      Outcome outcome = outcome_of(load_vector(16));

      for (unsigned i = 0; i < 128; i++)
         ASSERT_EQ(outcome.word(1 + i % 4)[i / 4], i < words ? memory[i] : 0);
   }
}

TEST_F(BoundedLoads, WithoutSoftFaultsTheAddressIsStillChecked)
{
   settings.soft_fault = false;
   expect_unchanged({"load(base)"});
}

} // namespace
