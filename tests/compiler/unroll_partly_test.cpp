/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class UnrollPartly : public OnFormulas {
 protected:
   UnrollPartly() : OnFormulas("unroll")
   {
   }

   /* A trip is `size` instructions, one of which reads threadgroup memory. */
   static std::string trip(int size)
   {
      return "sum = ixor(a, load_shared(i));" +
             repeat(size - 2, "sum = fsqrt(sum);") + "next = i + 1;";
   }

   static std::string tests_first(int trips, int size = 2,
                                  const std::string &exit = "{ break }")
   {
      return "loop { i = phi(0, next); a = phi(x, sum); if (uge(i, " +
             std::to_string(trips) + "))" + exit + trip(size) + "}; a;";
   }

   static std::string tests_last(int trips, int size = 2)
   {
      return "loop { i = phi(0, next); a = phi(x, sum);" + trip(size) +
             "if (ult(next, " + std::to_string(trips) +
             ")) {} else { break } }; sum;";
   }

   /* Within a loop that has `size` instructions of its own, with its break */
   static std::string nested(int size, const std::string &inner)
   {
      return "loop { e = y;" + repeat(size - 2, "e = fsqrt(e);") +
             "e; if (d) {" + inner + "}; if (c) { break } }";
   }

   unsigned factor(const std::string &text)
   {
      return instructions(text).count("load_shared");
   }
};

TEST_F(UnrollPartly, TheFactorIsThePowerOfTwoUpToEightThatDividesTheTrips)
{
   const std::pair<int, unsigned> cases[] = {{64, 8}, {40, 8}, {36, 4}, {34, 2},
                                             {35, 1}, {16, 8}, {6, 2}};

   for (auto [trips, expected] : cases) {
      for (const std::string &text : {tests_first(trips), tests_last(trips)}) {
         EXPECT_EQ(factor(text), expected) << text;
         EXPECT_COUNT(instructions(text), "break", 1);
      }
   }
}

TEST_F(UnrollPartly, ALoopOfThatManyTripsGoesAltogether)
{
   for (int trips : {2, 4, 8}) {
      Listing all = instructions(tests_first(trips) + tests_last(trips));

      EXPECT_COUNT(all, "load_shared", 2 * trips);
      EXPECT_COUNT(all, "loop|iadd", 0);
   }
}

TEST_F(UnrollPartly, WorkThatTheTripsRepeatIsDoneOnce)
{
   for (int trips : {4, 16}) {
      EXPECT_COUNT(
         instructions(repeat(1,
                             "loop { i = phi(0, n); if (uge(i, $)) { break };"
                             "load_shared(fsqrt(x)); n = i + 1 }",
                             trips)),
         "fsqrt", 1);
   }
}

TEST_F(UnrollPartly, ANestGrowsToAtMost1300Instructions)
{
   /* With the inner break and the export, the nest is 2 more than its parts. */
   EXPECT_EQ(factor(tests_first(16, 162)), 8u);
   EXPECT_EQ(factor(tests_last(16, 163)), 4u);
   EXPECT_EQ(factor(nested(498, tests_last(16, 100))), 8u);
   EXPECT_EQ(factor(nested(499, tests_last(16, 100))), 4u);
   EXPECT_EQ(factor(nested(499, tests_first(16, 100))), 4u);
}

TEST_F(UnrollPartly, ABodyMayAlwaysHave400Instructions)
{
   EXPECT_EQ(factor(nested(1400, tests_first(16, 50))), 8u);
   EXPECT_EQ(factor(nested(1400, tests_last(16, 51))), 4u);
}

TEST_F(UnrollPartly, OnlyACountedLoopOfStraightCodeThatLoadsIsTaken)
{
   given = "loop { i = phi(0, next); next = i + 1;";

   expect_unchanged({
      "if (uge(i, u)) { break }; load_shared(i) }",
      "if (uge(i, 16)) { break }; load(r) }",
      "if (uge(i, 16)) { break }; store_shared(x, i) }",
      "if (uge(i, 16)) { break }; if (c) { load_shared(i) } }",
      "if (uge(i, 16)) { break }; load_shared(i); if (c) { break } }",
      "if (uge(i, 16)) { break } else { x }; load_shared(i) }",
      "if (uge(i, 16)) { if (c) { x }; break }; load_shared(i) }",
      "if (uge(i, 16)) { break } else { if (c) { x } }; load_shared(i) }",

      "if (uge(i, 0)) { break }; load_shared(i) }",
      "load_shared(i); loop { if (c) { break } } }",
   });
}

TEST_F(UnrollPartly, EveryLoopOfAShaderIsTried)
{
   EXPECT_EQ(factor(tests_first(35) + tests_first(16) + tests_last(6) +
                    tests_last(35)),
             1u + 8 + 2 + 1);
}

TEST_F(UnrollPartly, NothingIsUnrolledOnceALoopHadToBeRolledUp)
{
   steps = "reroll,unroll";

   EXPECT_EQ(factor(tests_first(16)), 8u);
   EXPECT_EQ(factor(tests_first(16) + nested(900, "")), 1u);
}

/* The phis swap their values, and both halves of the body have an effect. */
TEST_F(UnrollPartly, TheLoopComputesTheSame)
{
   given =
      "lane = load_subgroup_invocation() * 4; store_shared(x, u2u16(lane));"
      "loop { i = phi(0, next); a = phi(y, b); b = phi(z, e);"
      "next = i + 1;";

   const std::string work = "f = load_shared(u2u16(lane)) * a + i;"
                            "store_shared(f, u2u16(lane));";

   expect_same_without("unroll", "g = a * 3; if (uge(i, 36)) { break };" +
                                    work + "e = ixor(f, g) }; a; b; g");
   expect_same_without("unroll", work + "if (uge(next, 36)) { break };"
                                        "e = f * 3 }; a; b; f");
}

} // namespace
