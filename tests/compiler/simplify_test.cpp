/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Simplify : public OnFormulas {
 protected:
   Simplify() : OnFormulas("simplify")
   {
   }

   bool keeps_branch(const std::string &text)
   {
      return instructions(text).count("^if");
   }
};

TEST_F(Simplify, ConstantsFoldAndRepeatedWorkIsShared)
{
   expect_rewrites({{"x + (1 + 2)", "x + 3"}, {"bcsel(c, x, undef())", "x"}});
   EXPECT_EQ(sequence(".", "fsqrt(x); fsqrt(x)"), "fsqrt.32");
   EXPECT_EQ(sequence(".", "bcsel(ult(x, z), undef(), y)"), "");
}

TEST_F(Simplify, FastMathIsLimitedInWhatTheDriverAdded)
{
   expect_rewrites({{"fadd(x, y)", "fadd[no_reassoc](x, y)"}});
}

TEST_F(Simplify, ADecidedBranchGoesAndMayDecideAnother)
{
   expect_rewrites({
      {"if (ult(1, 2)) { x } else { y }", "x"},
      {"if (1) {}; if (ieq(phi(1, 2), 1)) { x } else { y }", "x"},
      {"if (c) { x }; a = phi(y, y); a", "if (c) { x }; y"},
      {"if (ult(x, 4)) { if (ult(x, 8)) { y } else { z } }",
       "if (ult(x, 4)) { y }"},
   });
}

TEST_F(Simplify, UpTo64InstructionsAreCheaperThanABranch)
{
   for (int size : {64, 65}) {
      EXPECT_EQ(keeps_branch("a = x; if (c) {" + repeat(size, "a = fsqrt(a);") +
                             "}; phi(a, x)"),
                size > 64);
   }

   expect_rewrites(
      {{"if (c) { a = frcp(x) }; phi(a, y)", "bcsel(c, frcp(x), y)"}});
}

TEST_F(Simplify, WithSoftFaultsAnInvariantLoadNeedsNoBranch)
{
   const char *invariant = "if (c) { a = load_global_constant(r) }; phi(a, y)";

   EXPECT_TRUE(keeps_branch(invariant));

   settings.soft_fault = true;
   EXPECT_FALSE(keeps_branch(invariant));
   expect_rewrites({{"if (c) { load[invariant](r); load(r) }",
                     "if (c) { load[invariant speculate](r); load(r) }"}});
}

TEST_F(Simplify, ALoopWhoseCountBecomesKnownIsUnrolled)
{
   expect_rewrites({{"if (1) {}; count = phi(2, u);"
                     "loop { i = phi(0, n); if (uge(i, count)) { break };"
                     "store(i, r); n = i + 1 }",
                     "store(0, r); store(1, r)"}});
}

TEST_F(Simplify, WhatSelectionLacksIsLowered)
{
   for (const char *text :
        {"udiv(x, y)", "fdiv(x, y)", "isign(x)", "r * s", "udiv(r, s)",
         "ufind_msb(r)", "u2u32(umul_high(u2u8(x), u2u8(y)))",
         "fdot2(vec2(x, y), vec2(y, z))", "unpack_64_2x32(r)",
         "pack_64_4x16(vec4(h, g, h, g))", "reduce[64 reduction_op=iadd](r)",
         "u2u32(reduce[8 reduction_op=iadd](u2u8(x)))"}) {
      read(text);
      EXPECT_TRUE(shim_run(shim.get(), "lower", "select"))
         << text << ": " << shim_error(shim.get());
   }
}

TEST_F(Simplify, OnlyTheWideOperationsThatMustBeAreSplit)
{
   Listing all = instructions("ufind_msb(s); load(p + u2u64(x) * 12)");

   EXPECT_COUNT(all, "^(iadd|imul|u2u64).64", 3);
}

/* It would make a shift of this product. */
TEST_F(Simplify, TheAlgebraicRulesRunOnlyIfThereIsSomethingToLower)
{
   expect_rewrites({
      {"x * 4", "x * 4"},
      {"x * 4; if (0) { fdiv(y, z) }", "x * 4"},
      {"x * 4; fdiv(1.0, z)", "ishl(x, 2); frcp(z)"},
   });
}

TEST_F(Simplify, ABranchThatLoweringDecidesGoesToo)
{
   EXPECT_FALSE(keeps_branch("fdiv(x, y); if (ieq(y, y)) { z }"));
}

} // namespace
