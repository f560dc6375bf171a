/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Distribute : public OnFormulas {
 protected:
   Distribute() : OnFormulas("rank,distribute")
   {
      given = "a = fsqrt(x); b = fsqrt(y); sign = bcsel(c, -1.0, 1.0);";
   }

   bool distributes(const std::string &addend, const std::string &factor)
   {
      transformed("fmul(fadd(x, " + addend + "), " + factor + ")");
      return progress;
   }
};

TEST_F(Distribute, AScaledSumBecomesOneMultiplyAdd)
{
   expect_rewrites({
      {"fmul(fadd(x, 1.0), u)", "ffma[exact](x, u, fmul[exact](1.0, u))"},
      {"fmul(u, fadd(1.0, x))", "ffma[exact](x, u, fmul[exact](1.0, u))"},
      {"fmul(fsub(x, 1.0), u)", "ffma[exact](x, u, fmul[exact](fneg(1.0), u))"},
      {"fmul(fsub(1.0, x), u)", "ffma[exact](fneg(x), u, fmul[exact](1.0, u))"},
   });
}

TEST_F(Distribute, AFactorMovesIntoASumOnlyIfThatIsExact)
{
   for (const char *power : {"-1.0", "0.5", "-0.25", "0.00390625"}) {
      EXPECT_TRUE(distributes("u", power)) << power;
      EXPECT_TRUE(distributes(power, "u")) << power;
   }

   /* These could overflow, round, or underflow by too much. */
   for (const char *other : {"2.0", "0.75", "7.0", "0.001953125", "v"}) {
      EXPECT_FALSE(distributes("u", other)) << other;
      EXPECT_FALSE(distributes(other, "u")) << other;
   }

   EXPECT_TRUE(distributes("7.0", "3.0"));
   EXPECT_TRUE(distributes("0x1.fffffep126", "2.0"));
   EXPECT_FALSE(distributes("0x1.0p127", "2.0"));
   EXPECT_FALSE(distributes("0.1", "3.0"));
}

TEST_F(Distribute, ASumStaysWholeWhereNothingIsSaved)
{
   expect_unchanged({
      "fadd(fmul(fadd(x, u), 0.5), y)",
      "fmul(fadd(fmul(x, y), u), 0.5)",
      "fmul(fadd(x, y), 0.5)",
      "fmul(fadd(x, 0.5), y)",
      "fmul(fadd(u, v), 0.5)",
      "fmul(fmax(x, u), 0.5)",
      "e = fadd(x, u); fmul(e, 0.5); e",
      "e = fadd(x, u); if (c) { fmul(e, 0.5) }",
      "fmul(fadd(load[32x2](p), u).x, 0.5)",
   });
}

TEST_F(Distribute, HalvesAndStrictArithmeticKeepTheirRoundings)
{
   expect_unchanged({
      "fmul(fadd(h, t), 0.5)",
      "fmul(fadd[no_contract](x, u), 0.5)",
      "fmul[no_contract](fadd(x, u), 0.5)",
      "fmul[ieee](fadd(x, u), 0.5)",
   });
}

TEST_F(Distribute, ANegatedResultBecomesNegatedSources)
{
   expect_rewrites({
      {"fneg(fadd(x, y))", "fadd(fneg(x), fneg(y))"},
      {"fneg(fsub(x, y))", "fsub(fneg(x), fneg(y))"},
      {"fneg(fmul(x, y))", "fmul(fneg(x), y)"},
   });
   expect_unchanged({"fneg(fmax(x, y))", "fneg(fadd(u, v))",
                     "fneg(fadd[ieee](x, y))", "e = fadd(x, y); fneg(e); e"});
}

TEST_F(Distribute, AnIntegerFactorMeetsTheUniformOperand)
{
   expect_rewrites({
      {"(x + u) * v", "x * v + u * v"},
      {"v * (u + x)", "x * v + u * v"},
      {"amul(x + u, 12)", "amul(x, 12) + amul(u, 12)"},
      {"ishl(x + u, 2)", "ishl(x, 2) + ishl(u, 2)"},
      {"x * u * v", "x * (u * v)"},
      {"amul(x, u) * v", "x * (u * v)"},
      {"ishl(x * u, 2)", "x * ishl(u, 2)"},
   });
   expect_unchanged({"ishl(x + u, v)", "ishl(2, x + u)", "(x + y) * u",
                     "(x + u) * y", "ixor(x, u) * v", "(r + p) * q",
                     "(load[32x2](p) + u) * v"});
}

TEST_F(Distribute, AChoiceOfSignIsAProduct)
{
   expect_rewrites({
      {"bcsel(c, fneg(a), a)", "fmul(a, sign)"},
      {"bcsel(c, a, fneg(a))", "fmul(fneg(a), sign)"},
   });
   expect_unchanged({"bcsel(c, fneg(a), b)", "bcsel(c, fabs(a), a)",
                     "bcsel(c, fneg[ieee](a), a)"});
}

TEST_F(Distribute, BitsThatAreNoFloatKeepTheirSelect)
{
   expect_unchanged({"bcsel(c, fneg(x), x)", "bcsel(c, x, fneg(x))",
                     "e = x + y; bcsel(c, fneg(e), e)"});
   expect_rewrites({{"fsqrt(bcsel(c, fneg(x), x))", "fsqrt(fmul(x, sign))"}});
}

TEST_F(Distribute, ChoicesOnOneConditionInOneBlockShareTheSign)
{
   given += "bcsel(c, fneg(a), a); e = fsqrt(h);";

   EXPECT_EQ(sequence("bcsel", "bcsel(c, b, fneg(b))"), "bcsel.32");
   EXPECT_EQ(sequence("bcsel", "bcsel(d, b, fneg(b))"), "bcsel.32 bcsel.32");
   EXPECT_EQ(sequence("bcsel", "bcsel(c, e, fneg(e))"), "bcsel.32 bcsel.16");
   EXPECT_EQ(sequence("bcsel", "if (d) { bcsel(c, b, fneg(b)) }"),
             "bcsel.32 bcsel.32");
}

TEST_F(Distribute, ASignOutlivesADeadUse)
{
   expect_rewrites({{"fmul(bcsel(c, fneg(a), a), 0.0); bcsel(c, fneg(b), b)",
                     "0; fmul(b, sign)"}});
}

TEST_F(Distribute, ZeroesAndOnesThatPadAVectorCostNothing)
{
   expect_rewrites({
      {"fmul(x, 0.0)", "0"},
      {"fmul(1.0, x)", "fcanonicalize(x)"},
      {"fadd(x, 0.0)", "fcanonicalize(x)"},
   });
   expect_unchanged({"fadd(x, 1.0)", "fmul(x, 2.0)", "fmax(x, 0.0)",
                     "fmul[ieee](x, 0.0)", "fadd[ieee](x, 0.0)"});
}

/* Later rewrites go by the number of uses. */
TEST_F(Distribute, WhatIsReplacedLeavesNothingBehind)
{
   EXPECT_EQ(sequence("^f", "fneg(fmul(x, y))"), "fneg.32 fmul.32");
   EXPECT_EQ(sequence("^f", "fmul(x, 0.0)"), "");
}

} // namespace
