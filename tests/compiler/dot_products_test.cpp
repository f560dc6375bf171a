/* SPDX-License-Identifier: MIT */

#include <cmath>
#include <cstring>

#include "formula.h"

namespace {

float
as_float(uint32_t bits)
{
   float value;
   memcpy(&value, &bits, sizeof(value));
   return value;
}

class DotProducts : public OnFormulas {
 protected:
   DotProducts() : OnFormulas("rank,dot_products")
   {
      given = "n = frsq(w); m = frsq(k); plain = fadd(fmul(x, u), fmul(y, v));"
              "squares = fadd(fmul(x, x), fmul(y, y));";
   }

   /* (x, y) times a scale, dotted with (u, v) */
   static std::string scaled_dot(const std::string &scale,
                                 const std::string &flags = "")
   {
      return "e = " + scale + "; fadd(fmul(fmul[" + flags +
             "](x, e), u), fmul(fmul[" + flags + "](y, e), v))";
   }
};

TEST_F(DotProducts, ANormalizedVectorIsScaledOnceWhereverTheScaleStands)
{
   const char *const terms[] = {"fmul(fmul(a, n), b)", "fmul(fmul(n, a), b)",
                                "fmul(b, fmul(a, n))", "fmul(b, fmul(n, a))"};

   for (std::string first : terms) {
      for (std::string second : terms) {
         expect_rewrites({{"a = x; b = u; e = " + first +
                              "; a = y; b = v; fadd(e, " + second + ")",
                           "fmul(plain, n)"}});
      }
   }

   EXPECT_TRUE(progress);
   EXPECT_COUNT(instructions(scaled_dot("n")), "fmul", 3);
}

TEST_F(DotProducts, UpToFourTermsAreOneDotProduct)
{
   const std::string scaled = repeat(5, "a$ = fmul(fmul(x, n), $.5);");
   const std::string bare = repeat(4, "a$ = fmul(x, $.5);");

   for (std::string sum : {"fadd(fadd(a0, a1), a2)", "fadd(a0, fadd(a1, a2))",
                           "fadd(fadd(fadd(a0, a1), a2), a3)",
                           "fadd(fadd(a0, a1), fadd(a2, a3))"})
      expect_rewrites({{scaled + sum, bare + "fmul(" + sum + ", n)"}});

   const std::string four = "e = fadd(fadd(fadd(a0, a1), a2), a3);";

   expect_rewrites({
      {scaled + four + "fadd(e, a4)",
       scaled + bare + four + "fadd(fmul(e, n), a4)"},
      {scaled + "fadd(fadd(a0, a1), z)",
       bare + "fadd(fmul(fadd(a0, a1), n), z)"},
      {scaled + "e = fadd(a0, a1); fadd(e, a2); e",
       scaled +
          "e = fmul(fadd(fmul(x, 0.5), fmul(x, 1.5)), n); fadd(e, a2); e"},
   });
}

TEST_F(DotProducts, BothVectorsMayBeNormalized)
{
   expect_rewrites({{"fadd(fmul(fmul(x, n), fmul(u, m)),"
                     "     fmul(fmul(y, n), fmul(v, m)))",
                     "fmul(fmul(plain, m), n)"}});
}

TEST_F(DotProducts, OnlyAnInverseRootOrASignIsTakenOut)
{
   expect_rewrites({
      {scaled_dot("bcsel(c, -1.0, 1.0)"), "fmul(plain, bcsel(c, -1.0, 1.0))"},
      {scaled_dot("n", "no_reassoc"), "fmul(plain, n)"},
   });
   expect_unchanged({
      scaled_dot("frcp(w)"),
      scaled_dot("frsq[exact](w)"),
      scaled_dot("n", "no_contract"),
      scaled_dot("bcsel(c, -2.0, 1.0)"),
      scaled_dot("bcsel(c, -1.0, 2.0)"),
      scaled_dot("bcsel(c, -1.0, z)"),
      scaled_dot("bcsel(c, -1.0, 1.0)", "no_reassoc"),
   });
   EXPECT_FALSE(progress);
}

TEST_F(DotProducts, TheScaleStaysUnlessEveryTermCanDropIt)
{
   given += "a = fmul(x, n); b = fmul(y, n);";

   expect_unchanged({
      "fadd(fmul(a, u), fmul(y, v))",
      "fadd(fmul(a, u), fmul(fmul(y, m), v))",
      "fadd(fmul(a, u), fmul(b, v)); a",
      "fadd(fmul(a, u), fmul(b, v)); b",
      "e = fmul(b, v); fadd(fmul(a, u), e); e",
      "fadd[ieee](fmul(a, u), fmul(b, v))",
      "fsub(fmul(a, u), fmul(b, v))",
      "e = frsq(t); fadd(fmul(fmul(h, e), t), fmul(fmul(g, e), t))",
   });
}

TEST_F(DotProducts, TheComponentsOfAVectorKeepTheirPlaces)
{
   given += "a = load[32x3](p);";

   expect_rewrites({{"fadd(fmul[no_transform](fmul(a.z, n), u),"
                     "     fmul(fmul(a.y, n), v))",
                     "fmul[no_transform](fadd(fmul[no_transform](a.z, u),"
                     "                        fmul(a.y, v)), n)"}});
}

TEST_F(DotProducts, AFalloffNeedsNoSubtraction)
{
   for (const char *falloff :
        {"fsat(fadd(1.0, fneg(squares)))", "fsat(fadd(fneg(squares), 1.0))",
         "fadd(1.0, fneg(fsat(squares)))"}) {
      expect_rewrites(
         {{falloff, "fsat(ffma(fneg(y), y, ffma(fneg(x), x, 1.0)))"}});
      EXPECT_TRUE(progress);
      EXPECT_COUNT(instructions(falloff), "fadd|fmul", 0);
   }

   EXPECT_SAYS(formulas("fsat(fadd(1.0, fneg("
                        "fadd[no_transform](fmul(x, x), fmul(y, y)))))"),
               "ffma[fp=");
}

/* Its root would be NaN if another order made it negative. */
TEST_F(DotProducts, AnyOtherDifferenceKeepsItsOrder)
{
   expect_unchanged({
      "fadd(1.0, fneg(squares))",
      "fadd(1.0, fneg(fsqrt(squares)))",
      "fsat(fadd(2.0, fneg(squares)))",
      "fsat(fadd(z, fneg(squares)))",
      "fsat(fadd(1.0, fabs(squares)))",
      "fsat(fadd(1.0, fneg(plain)))",
      "fsat(fadd(1.0, fneg(fadd(fmul(x, x), fmul(y, z)))))",
      "fsat(fadd(1.0, fneg(fadd(fmul[no_reassoc](x, x), fmul(y, y)))))",
   });
}

TEST_F(DotProducts, AFalloffIsNotFoldedIfAPartOfItIsStillNeeded)
{
   expect_unchanged({
      "fsat(fadd(1.0, fneg(squares))); squares",
      "e = fneg(squares); fsat(fadd(1.0, e)); e",
      "e = fadd(1.0, fneg(squares)); fsat(e); e",
      "e = fsat(squares); fadd(1.0, fneg(e)); e",
   });
}

TEST_F(DotProducts, TheRewrittenShaderComputesTheSame)
{
   given = "a = fmul(u2f32(load_subgroup_invocation()), 0.03125);"
           "b = fadd(a, 0.25); squares = fadd(fmul(a, a), fmul(b, b));";

   Outcome outcome = outcome_of(
      "n = frsq(squares); fadd(fmul(fmul(a, n), b), fmul(fmul(b, n), 3.0));"
      "fsat(fadd(1.0, fneg(fadd(fmul(b, b), fmul(0.5, 0.5)))));"
      "e = fsqrt(a); fadd(1.0, fneg(fsat(fadd(fmul(e, e), fmul(a, a)))))");

   for (unsigned lane = 0; lane < AGXC_SIM_LANES; lane++) {
      double a = lane / 32.0, b = a + 0.25;

      EXPECT_NEAR(as_float(outcome.word(1)[lane]),
                  (a * b + b * 3) / hypot(a, b), 1e-5);
      EXPECT_NEAR(as_float(outcome.word(2)[lane]), fmax(0.75 - b * b, 0), 1e-6);
      EXPECT_NEAR(as_float(outcome.word(3)[lane]), fmax(1 - a - a * a, 0),
                  1e-5);
   }
}

} // namespace
