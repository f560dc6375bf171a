/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class FuseMultiplies : public OnFormulas {
 protected:
   FuseMultiplies() : OnFormulas("rank,fuse_multiplies")
   {
      given = "m = fmul(x, y);";
   }
};

TEST_F(FuseMultiplies, AProductFusesOnEitherSideAndWithEitherSign)
{
   expect_rewrites({
      {"fadd(m, z)", "ffma(x, y, z)"},
      {"fadd(z, m)", "ffma(x, y, z)"},
      {"fsub(m, z)", "ffma(x, y, fneg(z))"},
      {"fsub(z, m)", "ffma(fneg(x), y, z)"},
      {"fadd(fneg(m), z)", "ffma(fneg(x), y, z)"},
      {"fsub(z, fneg(m))", "ffma(x, y, z)"},
      {"fsub(m, fneg(z))", "ffma(x, y, z)"},
   });
}

TEST_F(FuseMultiplies, AUniformFactorTakesTheSign)
{
   expect_rewrites({
      {"fsub(z, fmul(x, u))", "ffma(fneg(u), x, z)"},
      {"fsub(z, fmul(u, x))", "ffma(fneg(u), x, z)"},
   });
}

TEST_F(FuseMultiplies, ADotProductIsOneChain)
{
   const std::string dot = "fadd(fadd(m, fmul(z, w)), fmul(x, u))";

   expect_rewrites({{dot, "ffma(x, u, ffma(z, w, m))"}});
   EXPECT_EQ(sequence("^f", dot), "fmul.32 ffma.32 ffma.32");
}

TEST_F(FuseMultiplies, ASharedProductFusesOnlyIfItThenGoesAway)
{
   expect_rewrites(
      {{"fadd(m, z); fsub(m, w)", "ffma(x, y, z); ffma(x, y, fneg(w))"}});
   expect_unchanged({
      "fadd(m, z); m",
      "fadd(m, z); fneg(m)",
      "fadd(m, z); fmax(m, w)",
      "fadd(m, z); fadd[no_contract](m, w)",
   });
}

TEST_F(FuseMultiplies, AUniformProductIsLeftToThePreambleUnlessItIsAHalf)
{
   expect_unchanged({"fadd(fmul(u, v), x)"});
   expect_rewrites({
      {"fadd(fmul(u, v), k)", "ffma(u, v, k)"},
      {"fadd(m, fmul(u, v))", "ffma(x, y, fmul(u, v))"},
      {"fadd(fmul(t, 2.0), h)", "ffma(t, 2.0, h)"},
   });
}

TEST_F(FuseMultiplies, TheFlagsOfBothOperationsHold)
{
   expect_unchanged(
      {"fadd[no_contract](m, z)", "fadd(fmul[no_contract](x, y), z)"});
   expect_rewrites({{"fadd[no_reassoc](fmul[ieee](x, y), z)",
                     "ffma[no_reassoc ieee](x, y, z)"}});
}

TEST_F(FuseMultiplies, OnlyScalarSumsOfUpTo32BitsFuse)
{
   expect_unchanged({
      "fmax(m, z)",
      "m + z",
      "fadd(fmax(x, y), z)",
      "fadd(fmul(r, s), r)",
      "a = load[32x2](p); fadd(fmul(a, a).y, z)",
      "fadd(m, load[32x2](p))",
   });
}

} // namespace
