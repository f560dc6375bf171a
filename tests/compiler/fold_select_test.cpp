/* SPDX-License-Identifier: MIT */

/* The rules for comparisons. A boolean is a select between constants, and
 * selects, ifs and ballots each make their own comparison.
 */

#include "fold.h"
#include "snippets.h"

namespace {

using FoldSelect = Fold;

const std::string less = "%4l = icmpsel %1, %2, 1l, 0l cond=slt;";
const std::string below = "%4l = fcmpsel %1, %2.abs, 1l, 0l cond=lt;";

/* Ends a case whose last line is an if. */
const std::string branches = " nest=1; then:; else:; endif:; %19 = phi %1, %3";

TEST_F(FoldSelect, AKnownComparisonPicksItsArm)
{
   auto compare = [](const std::string &x, const std::string &cond,
                     const std::string &y) {
      return "%4 = bitop %1, 10 table=8; %5 = icmpsel " + x + ", " + y +
             ", %2, %3 cond=" + cond;
   };

   expect_rewrites({
      {compare("%4", "ueq", "%4"), "%2"},
      {compare("%1", "seq", "%1"), "%2"},
      {compare("%1", "slt", "%1"), "%3"},
      {compare("%4", "ugt", "%4"), "%3"},
      {compare("%4", "ult", "11"), "%2"},
      {compare("%4", "slt", "11"), "%2"},
      {compare("%4", "ugt", "10"), "%3"},
      {compare("%4", "ueq", "6"), "%3"},
      {compare("7", "ueq", "6"), "%3"},
      {compare("7", "ugt", "6"), "%2"},
      {compare("0xffffl", "slt", "0"), "%2"},
      {compare("0xffffl", "ult", "0"), "%3"},
      {compare("0", "sgt", "0xffffl"), "%2"},
      {compare("7l", "ult", "7"), "%3"},
      {compare("7l", "ugt", "7"), "%3"},
      {compare("7l", "ueq", "7"), "%2"},
      {"%4 = icmpsel %2, %3, %1, %1 cond=ult", "%1"},
   });
   expect_kept({compare("%4", "ult", "10"), compare("%4", "ugt", "9"),
                compare("%4", "ueq", "8"), compare("%4", "ult", "%1")});
}

TEST_F(FoldSelect, ABallotThatNoLanePassesIsZero)
{
   expect_rewrites({
      {"%4 = icmp_ballot 0, 1 cond=ueq", "0"},
      {"%4 = icmp_ballot %1, %1 cond=ueq invert=1", "0"},
   });
   expect_kept({"%4 = icmp_ballot %1, %1 cond=ueq",
                "%4 = icmp_ballot 0, 1 cond=ueq invert=1"});
}

TEST_F(FoldSelect, ActiveLanesAreCountedWhereTheBallotIs)
{
   const std::string text =
      "inputs; %4 = icmp_ballot 1l, 0l cond=ueq invert=1;"
      "if_icmp %1, 0 cond=ueq nest=1; then:; %5 = popcount %4; else:; endif:;"
      "%6 = phi %5, 0; export %6 half=2";

   inputs[1] = lanes_of([](unsigned lane) { return lane % 2; });

   EXPECT_COUNT(after("optimize", text), "ballot|popcount", 0);
   EXPECT_EQ(run(text, "optimize").word(1)[0], 32u);
}

TEST_F(FoldSelect, OnlyAWholeBallotOfEveryLaneCountsThem)
{
   expect_rewrites({{"%4 = icmp_ballot 0, 0 cond=ueq; %5l = popcount %4",
                     "%4l = get_sr index=simd_active_count +convergent"}});
   expect_kept({"%4l = icmp_ballot 0, 0 cond=ueq; %5 = popcount %4l",
                "%4 = icmp_ballot %1, 0 cond=ueq; %5 = popcount %4"});
}

TEST_F(FoldSelect, NumbersWithNoSignCompareWithoutOne)
{
   const std::string positive = "%4 = bfeil 0, %1, 1l;";

   expect_rewrites({
      {positive + "%5 = icmpsel %4, 0x7fffl, %2, %3 cond=sgt",
       positive + " %5 = icmpsel %4, 0x7fffl, %2, %3 cond=ugt"},
      {positive + "%5 = icmpsel %4, 9, %2, %3 cond=seq",
       positive + " %5 = icmpsel %4, 9, %2, %3 cond=ueq"},
   });
   expect_kept({positive + "%5 = icmpsel %4, 0x8000l, %2, %3 cond=sgt",
                positive + "%5 = icmpsel %2, %4, %2, %3 cond=sgt",
                "%4 = mov %1l; %5 = icmpsel %4, %2, 1, 0 cond=slt"});
}

TEST_F(FoldSelect, ArithmeticOnABooleanMovesIntoItsArms)
{
   expect_rewrites({
      {less + "%5 = mov %4l", "%4 = icmpsel %1, %2, 1, 0 cond=slt"},
      {less + "%5 = imad %4l, 100, 3", "%4 = icmpsel %1, %2, 103, 3 cond=slt"},
      {less + "%5 = iadd 9, %4l.neg", "%4 = icmpsel %1, %2, 8, 9 cond=slt"},
      {less + "%5 = bfi 0, 3, %4l", "%4 = icmpsel %1, %2, 6, 3 cond=slt"},
      {below + "%5l = bitop %4l, 1l table=6",
       "%4l = fcmpsel %1, %2.abs, 0l, 1l cond=lt"},
   });
   expect_kept({less + "%5 = iadd %3, %4l",
                "%4 = icmpsel %1, %2, %3, 0 cond=slt; %5 = iadd %4, 1",
                "%4 = icmpsel %1, %2, 0, %3 cond=slt; %5 = iadd %4, 1"});
}

TEST_F(FoldSelect, LogicWithABooleanChoosesTheOtherSourceOrAConstant)
{
   const std::string mask = "%4 = icmpsel %1, %2, 0xffffffff, 0 cond=slt;";

   expect_rewrites({
      {mask + "%5 = bitop %4, %3 table=8",
       "%4 = icmpsel %1, %2, %3, 0 cond=slt"},
      {mask + "%5 = bitop %3, %4 table=14",
       "%4 = icmpsel %1, %2, 0xffffffff, %3 cond=slt"},
      {mask + "%5 = bitop %3, %4 table=2",
       "%4 = icmpsel %1, %2, 0, %3 cond=slt"},
   });
   expect_kept({mask + "%5 = bitop %4, %3 table=6",
                mask + "%5 = bitop %4, %3l table=8",
                less + "%5l = bitop %4l, %3l table=8"});
}

/* Repeating a comparison keeps its sources alive. */
TEST_F(FoldSelect, ASharedBooleanIsRepeatedOnlyInItsOwnBlock)
{
   const std::string use = "%5 = imad %4l, 100, 3;" + stored("%5");
   const std::string other_use = "export %4l half=2";

   EXPECT_COUNT(after("optimize", "inputs;" + less + use + other_use), "imad",
                0);
   EXPECT_COUNT(after("optimize", "inputs;" + less + if_around(use)), "imad",
                0);
   EXPECT_COUNT(
      after("optimize", "inputs;" + less + if_around(use) + other_use), "imad",
      1);
}

TEST_F(FoldSelect, ATestOfABooleanRepeatsItsComparison)
{
   expect_rewrites({
      {less + "%5 = icmpsel %4l, 0l, %2, %3 cond=ueq",
       "%4 = icmpsel %1, %2, %3, %2 cond=slt"},
      {less + "%5 = icmpsel %4l, 0l, %2, %3 cond=ugt",
       "%4 = icmpsel %1, %2, %2, %3 cond=slt"},
      {less + "%5 = icmp_ballot %4l, 0l cond=ueq invert=1",
       "%4 = icmp_ballot %1, %2 cond=slt"},

      /* With a NaN, "not less" is not "greater or equal". */
      {below + "%5 = icmpsel %4l, 0l, %2, %3 cond=ueq",
       "%4 = fcmpsel %1, %2.abs, %3, %2 cond=lt"},
   });
   EXPECT_COUNT(folded(below + "if_icmp %4l, 0l cond=ueq" + branches),
                "^if_fcmp %1, %2.abs cond=lt invert=1", 1);

   expect_kept({less + "%5 = icmpsel %4l, %1l, %2, %3 cond=ueq"});

   /* Ballots have no modifiers. */
   expect_kept({below + "%5 = icmp_ballot %4l, 0l cond=ueq",
                "%4l = fcmpsel %1.neg, %2, 1l, 0l cond=lt;"
                "%5 = icmp_ballot %4l, 0l cond=ueq"});
}

TEST_F(FoldSelect, ATestForZeroLooksThroughAnXorOrASingleBit)
{
   const std::string bit = "%4 = bitop %1, 8 table=8";
   const std::string differ = "%4 = bitop %1, %2 table=6;";

   expect_rewrites({
      {differ + "%5 = icmpsel %4, 0, %3, 7 cond=ueq",
       "%4 = icmpsel %1, %2, %3, 7 cond=ueq"},
      {bit + "; %5 = icmpsel %4, 0, 0, 8 cond=ueq", bit},
   });
   expect_kept({
      differ + "%5 = icmpsel %4, 1, %3, 7 cond=ueq",
      differ + "%5 = icmpsel %4, 0, %3, 7 cond=sgt",
      "%4l = bitop %1, %2l table=6; %5 = icmpsel %4l, 0, %3, 7 cond=ueq",
      "%4l = bitop %1l, %2 table=6; %5 = icmpsel %4l, 0, %3, 7 cond=ueq",
      bit + "; %5 = icmpsel %4, 0, 0, 1 cond=ueq",
      bit + "; %5 = icmpsel %4, 0, 1, 8 cond=ueq",
      "%4 = bitop %1, 9 table=8; %5 = icmpsel %4, 0, 0, 9 cond=ueq",
   });
}

/* %5l is "%2 > %3 and %4l", or with other arms some other logic of the two. */
std::string
combined(const std::string &arms = "%4l, 0l")
{
   return "%5l = icmpsel %2, %3, " + arms + " cond=sgt;";
}

TEST_F(FoldSelect, SelectingOnTwoConditionsNeedsNoBoolean)
{
   const std::string choose = "%6 = icmpsel %5l, 0l, %1, %3 cond=ueq;";
   const std::string inner = "%4 = icmpsel %1, %2, %3, %1 cond=slt; ";

   expect_rewrites({
      {less + combined() + choose,
       inner + "%5 = icmpsel %2, %3, %4, %1 cond=sgt"},
      {less + combined("1l, %4l") + choose,
       inner + "%5 = icmpsel %2, %3, %3, %4 cond=sgt"},
      {less + combined() +
          "%6l = icmpsel %5l, 0l, 0l, 5l cond=ueq;"
          "%7 = icmpsel %6l, 0l, %1, %3 cond=ueq",
       inner + "%5 = icmpsel %2, %3, %4, %1 cond=sgt"},
   });
   expect_kept({
      less + combined() + choose + "export %4l half=2",
      less + combined() + choose + "export %5l half=2",
      less + combined("%4l, %1l") + choose,
      "%4l = iadd %1l, 1l;" + combined() + choose,
   });
}

TEST_F(FoldSelect, ABranchOnAConditionAndABoundNeedsNoBoolean)
{
   auto bound = [](const std::string &arms) {
      return "%4l = icmpsel %1, %2, " + arms + " cond=ult;";
   };
   const std::string test = "if_icmp %5l, 0l cond=ueq" + branches;

   for (const char *arms : {"%4l, 0l", "0l, %4l"}) {
      EXPECT_COUNT(folded(bound("1l, 0l") + combined(arms) + test), "icmpsel",
                   1);
      EXPECT_COUNT(program(), "^if_icmp %1, .* cond=ult invert=1", 1);
   }

   expect_kept({
      less + combined() + test,
      below + combined() + test,
      bound("0l, 1l") + combined() + test,
      bound("1l, 2l") + combined() + test,
      bound("1l, 0l") + combined("%4l, 1l") + test,
      bound("1l, 0l") + combined() + test + "; export %4l half=2",
      bound("1l, 0l") + combined() + test + "; export %5l half=2",
      bound("1l, 0l") + "loop:;" + combined() +
         "if_icmp %5l, 0l cond=ueq nest=1; then:; break; else:; endif:;"
         "threadgroup_barrier; endloop:; %7 = rcp %1",
   });
}

TEST_F(FoldSelect, ABoundsCheckSaturatesAtBothEnds)
{
   auto check = [](const std::string &least, const std::string &sum = "%4, 7") {
      return "%4 = icmpsel " + least + "; %5 = iadd " + sum +
             "; %6 = icmpsel %5, %2, 1, 0 cond=ult";
   };
   const std::string least = "%1, 0xfffffff8, %1, 0xfffffff8 cond=ult";

   inputs[1] = lanes_of([](unsigned lane) { return lane % 8 * 3 - 12; });
   inputs[2] = lanes_of([](unsigned lane) { return lane / 8 * 7 - 8; });

   expect_rewrites({{check(least), "%4 = iadd %2, 7.neg saturate=1; "
                                   "%5 = icmpsel %1, %4, 1, 0 cond=ult"}});
   expect_kept({
      check(least, "%4, 8"),
      check(least, "%4, 7 saturate=1"),
      check("%1, 0xfffffff8, %1, 0xfffffff8 cond=slt"),
      check("%1, 0xfffffff9, %1, 0xfffffff8 cond=ult"),
      check("%1, 0xfffffff8, %1, 0xfffffff9 cond=ult"),
      check("%1, 0xfffffff8, %3, 0xfffffff8 cond=ult"),
   });
}

/* x + k < n is x < n - k if the sum cannot wrap. That pays only if the preamble
 * can do the subtraction.
 */
TEST_F(FoldSelect, AnOffsetMovesToTheSideOfABuffersSize)
{
   auto size = [](const std::string &index, const std::string &flags) {
      return "%7 = device_load [u0 u1]64, " + index + " format=i32 mask=x " +
             flags + ";";
   };
   auto check = [](const std::string &sum, const std::string &bound = "%7") {
      return "%4 = bitop %1, 0xfffffff0 table=8; %5 = iadd " + sum +
             "; %6 = icmpsel %5, " + bound + ", 1, 0 cond=ult;";
   };
   const std::string uniform = size("0", "+invariant");

   memory[0] = 20;

   for (const std::string &body :
        {check("%4, 15"), check("3, %4 shift=2"), check("63, %4 shift=2"),
         "%8 = iadd %7, 3.neg;" + check("%4, 15", "%8")})
      EXPECT_COUNT(folded(uniform + body), "iadd %[78], .*neg saturate", 1);

   /* A bounds check's own constant comes off first. */
   EXPECT_COUNT(folded(uniform +
                       "%4 = bitop %1, 0xfffffff0 table=8; %5 = iadd %4, 15;"
                       "%6 = icmpsel %5, 0xfffffffc, %5, 0xfffffffc cond=ult;"
                       "%8 = iadd %6, 3; %9 = icmpsel %8, %7, 1, 0 cond=ult"),
                "iadd .*neg saturate|icmpsel %4", 3);

   expect_kept({
      uniform + check("%4, 16"),
      uniform + check("64, %4 shift=2"),
      uniform + check("0, %4 shift=2"),
      uniform + check("3, %4.neg"),
      uniform + check("%4, %2"),
      uniform + check("%4, 15 saturate=1"),
      uniform + check("%4, 15", "%7l"),
      uniform + check("%4, 15") + "export %5 half=2",
      uniform + "%8 = iadd %7, %2;" + check("%4, 15", "%8"),
      size("0", "") + check("%4, 15"),
      size("%2", "+invariant") + check("%4, 15"),
      check("%4, 15", "%2"),
   });
}

} // namespace
