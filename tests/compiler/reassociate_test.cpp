/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Reassociate : public OnFormulas {
 protected:
   Reassociate() : OnFormulas("reassociate")
   {
   }

   /* Whether u and v meet, with so many other operands between them */
   bool meet(const std::string &op, int between)
   {
      return Listing(formulas("a = u;" +
                              repeat(between, "a = " + op + "(a, x);") + op +
                              "(a, v)"))
         .count("\\(u4, u6\\)");
   }
};

TEST_F(Reassociate, TermsThatChangeLessOftenAreAddedFirst)
{
   expect_rewrites({
      {"u + x + v", "u + v + x"},
      {"u + (x + v)", "v + u + x"},
      {"(x + u) + (y + v)", "u + v + x + y"},
      {"u + x + 1 + v", "1 + u + v + x"},
      {"1 + u + 2", "1 + 2 + u"},
      {"t + h + 1", "t + 1 + h"},
      {"loop { i = phi(0, n); n = x + i + y }",
       "loop { i = phi(0, n); n = x + y + i }"},
   });
}

TEST_F(Reassociate, TermsOfOneRankKeepTheirOrder)
{
   expect_rewrites({{"z + u + y + v + x + w", "u + v + z + y + x + w"}});
   expect_unchanged({"x + y + u", "x + (y + (z + u))", "k + (v + u)"});
}

TEST_F(Reassociate, SubtractionsKeepTheirSigns)
{
   expect_rewrites({
      {"isub(u + x, v)", "u + ineg(v) + x"},
      {"isub(u, isub(v, x))", "u + ineg(v) + x"},
      {"isub(ineg(isub(u, x)), v)", "ineg(u) + ineg(v) + x"},
   });
}

TEST_F(Reassociate, AChainEndsAtWhatIsSharedOrElsewhere)
{
   expect_unchanged({
      "a = u + x; a + v; a",
      "a = ineg(u + x); a + v; a",
      "a = u + x; if (c) { a + v }",
      "fneg(u + x) + v",
      "fmul(u + x, v)",
      "fmul(u, x) + v + y",
      "a = fmul(u, x); fmul(a, v); a",
      "p + r + q",
      "load[32x2](p) + u + v",
   });
}

TEST_F(Reassociate, ATermIsStillAddedWhereItWas)
{
   const std::string start = "a = x + u + bit_count(y) + ufind_msb(z);";
   const char *spread =
      "iadd.32 iadd.32 bit_count.32 iadd.32 ufind_msb.32 iadd.32";

   EXPECT_EQ(sequence("32", start + "a + v"), spread);
   EXPECT_EQ(sequence("32", "if (c) {" + start + "a + v }"), spread);

   /* All wait for a uniform term that comes late. */
   EXPECT_EQ(
      sequence("32", start + "a + inot(v)"),
      "bit_count.32 ufind_msb.32 inot.32 iadd.32 iadd.32 iadd.32 iadd.32");
}

TEST_F(Reassociate, LongChainsAreTakenInPieces)
{
   EXPECT_TRUE(meet("iadd", 31));
   EXPECT_FALSE(meet("iadd", 32));
   EXPECT_TRUE(meet("fmul", 5));
   EXPECT_FALSE(meet("fmul", 6));
}

TEST_F(Reassociate, UniformFactorsMeetAndTakeTheSign)
{
   expect_rewrites({
      {"fmul(fmul(u, x), v)", "fmul(fmul(u, v), x)"},
      {"fmul(fmul(u, fneg(x)), v)", "fmul(fmul(fneg(u), v), x)"},
      {"fmul(fmul(fneg(v), fneg(x)), u)", "fmul(fmul(u, v), x)"},
      {"fmul(fneg(fmul(u, v)), fmul(x, 3.0))",
       "fmul(fmul(fmul(fneg(3.0), u), v), x)"},
      {"fmul(fmul(u, ineg(x)), v)", "fmul(fmul(u, v), ineg(x))"},
      {"fmul[no_transform](fmul[no_transform](u, x), v)",
       "fmul[no_transform](fmul[no_transform](u, v), x)"},
   });
   expect_unchanged({"fmul(fneg(x), u)"});
}

TEST_F(Reassociate, TheMostUsedFactorsMeetFirst)
{
   given = "a = load[32x2](p);";

   expect_rewrites({
      {"fmul(fmul(z, y), x)", "fmul(fmul(x, y), z)"},
      {"fmul(fmul(x, y), z); y; z", "fmul(fmul(y, z), x); y; z"},
      {"fmul(fmul(x, y), z); x; y; y; z; z",
       "fmul(fmul(y, z), x); x; y; y; z; z"},

      /* A vector's uses are spread over its components. */
      {"fmul(fmul(a.y, y), x); a", "fmul(fmul(x, y), a.y); a"},
      {"fmul(fmul(x, y), a.y); a; a", "fmul(fmul(a.y, x), y); a; a"},
   });
}

TEST_F(Reassociate, FloatSumsAndStrictProductsKeepTheirOrder)
{
   expect_unchanged({
      "fadd(fadd(u, x), v)",
      "fmul(fmul[no_reassoc](u, x), v)",
      "fmul[no_reassoc](fmul(u, x), v)",
      "fmul(fmul[ieee](u, x), v)",
      "fmul[no_contract](fmul(u, x), v)",
   });
}

TEST_F(Reassociate, EachStepBuildsOnTheOnesBeforeIt)
{
   expect_rewrites({
      {"(x + u) * 4 + v", "u * 4 + v + x * 4"},
      {"fadd(fmul(fmul(u, x), v), y)", "ffma(fmul(u, v), x, y)"},
      {"n = frsq(u); fmul(fadd(fmul(fmul(x, n), z), fmul(fmul(y, n), w)), v)",
       "fmul(fmul(v, frsq(u)), ffma(y, w, fmul(x, z)))"},

      /* Without its scale, this dot product is uniform. */
      {"n = frsq(x); fmul(fadd(fmul(fmul(u, n), v), fmul(fmul(k, n), k)), 3.0)",
       "fmul(fmul(3.0, ffma(k, k, fmul(u, v))), frsq(x))"},

      /* And so is a sum with a product by zero. */
      {"u + x + inot(fmul(y, 0.0))", "inot(0) + u + x"},
   });
}

TEST_F(Reassociate, UniformOperandsMeetInThePreamble)
{
   for (std::string op : {"fmul", "iadd"}) {
      outcome_of(op + "(" + op + "(u, x), v)");

      EXPECT_COUNT(program(), op + " .*u[23]\\b", 0);
      EXPECT_COUNT(preamble(), op + " .*u[23], u[23]", 1);
   }
}

TEST_F(Reassociate, ExactArithmeticKeepsItsOrderToTheEnd)
{
   /* In this order, 2^30 swallows the lane's number. */
   uniforms[2] = 0x4e800000;
   uniforms[3] = 0xce800000;

   EXPECT_EQ(outcome_of("a = u2f32(load_subgroup_invocation());"
                        "fadd[exact](fadd[exact](u, a), v)")
                .word(1),
             Lanes{});

   outcome_of("fadd[exact](fmul[exact](x, y), z)");
   EXPECT_COUNT(program(), "ffma", 0);
}

} // namespace
