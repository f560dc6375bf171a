/* SPDX-License-Identifier: MIT */

/* The rules for iadd, which is a + ±b << n, and imad, which is a * b + ±c << n.
 * n is at most 4, and an iadd takes a quarter of the time of an imad or a
 * shift.
 */

#include "fold.h"

namespace {

using FoldArithmetic = Fold;
using FoldWide = Fold;

TEST_F(FoldArithmetic, AConstantGoesLastAndTakesItsOwnScale)
{
   expect_rewrites({
      {"%4 = iadd 7, %1", "%4 = iadd %1, 7"},
      {"%4 = imad 100, %1, %2", "%4 = imad %1, 100, %2"},
      {"%4 = iadd %1, 3 shift=2", "%4 = iadd %1, 12"},
      {"%4 = iadd %1, 3.neg", "%4 = iadd %1, 0xfffffffd"},
      {"%4 = imad %1, %2, 3 shift=1", "%4 = imad %1, %2, 6"},
   });
   expect_kept({"%4 = iadd 7, %1.neg", "%4 = iadd 7, %1 shift=1"});
}

TEST_F(FoldArithmetic, AddingZeroOnlyChangesTheSize)
{
   expect_rewrites({
      {"%4 = iadd %1, 0", "%1"},
      {"%4 = iadd %1l, 0", "%4 = mov %1l"},
      {"%4l = iadd %1, 0l", "%1l"},
      {"%4l = iadd %1h.sext, 0l", "%1h"},
   });
   expect_kept({"%4 = iadd %1l.sext, 0"});
}

TEST_F(FoldArithmetic, ConstantAddendsAreSummed)
{
   expect_rewrites({
      {"%4 = iadd %1, 3; %5 = iadd %4, 4", "%4 = iadd %1, 7"},
      {"%4 = iadd %1, 9; %5 = iadd %4, 9.neg", "%1"},
      {"%4 = iadd 3, %1.neg shift=2; %5 = iadd %4, 4",
       "%4 = iadd 7, %1.neg shift=2"},
   });
   expect_kept({"%4 = iadd %1, %2; %5 = iadd %4, 4",
                "%4l = iadd %1l, 3l; %5 = iadd %4l, 4"});
}

TEST_F(FoldArithmetic, AnAddendShiftsAndNegatesForNothing)
{
   const std::string times_4 = "%4 = bfi 0, %1, 2l;";
   const std::string negated = "%4 = iadd 0, %1.neg;";

   expect_rewrites({
      {times_4 + "%5 = iadd %2, %4 shift=2", "%4 = iadd %2, %1 shift=4"},
      {times_4 + "%5 = iadd %4, %2", "%4 = iadd %2, %1 shift=2"},
      {times_4 + "%5 = iadd %2, %4.neg", "%4 = iadd %2, %1.neg shift=2"},
      {times_4 + "%5 = imad %2, %3, %4", "%4 = imad %2, %3, %1 shift=2"},
      {negated + "%5 = iadd %2, %4", "%4 = iadd %2, %1.neg"},
      {negated + "%5 = iadd %2, %4.neg", "%4 = iadd %2, %1"},
   });
   expect_kept({
      "%4 = iadd 0, %1 shift=2; %5 = iadd %2, %4 shift=3",
      "%4 = iadd 0, %1 shift=4; %5 = iadd %4, %2.neg",
      "%4 = iadd %3, %1 shift=2; %5 = iadd %2, %4",
      "%4l = iadd 0l, %1l shift=2; %5 = iadd %2, %4l",
   });
}

TEST_F(FoldArithmetic, AnySourceExtendsItsOwnSign)
{
   const std::string extended = "%4 = iadd %1l.sext, 0;";

   expect_rewrites({
      {extended + "%5 = iadd %2, %4.neg", "%4 = iadd %2, %1l.neg.sext"},
      {extended + "%5 = imad %4, %2, %3", "%4 = imad %1l.sext, %2, %3"},
   });
}

TEST_F(FoldArithmetic, ScalingAnIndexUndoesTheShiftThatMadeIt)
{
   const std::string bytes = "%4 = bitop %1, 0xf0c table=8;";
   const std::string index = bytes + "%5 = bfeil 0, %4, 2l;";

   expect_rewrites({
      {index + "%6 = iadd %2, %5 shift=2", bytes + " %5 = iadd %2, %4"},
      {index + "%6 = iadd %2, %5 shift=3", bytes + " %5 = iadd %2, %4 shift=1"},
   });
   expect_kept({
      index + "%6 = iadd %2, %5 shift=1",
      index + "%6 = iadd %2, %5.neg shift=2",
      bytes + "%5 = bfeil 0, %4, 3l; %6 = iadd %2, %5 shift=3",
      bytes + "%5 = bfeil 0, %4, 2l width=8; %6 = iadd %2, %5 shift=2",
      bytes + "%5 = bfeil 0, %4, %2l; %6 = iadd %2, %5 shift=4",
      bytes + "%5l = bfeil 0l, %4, 2l; %6 = iadd %2, %5l shift=2",
   });
}

TEST_F(FoldArithmetic, CheapFactorsNeedNoMultiplier)
{
   expect_rewrites({
      {"%4 = imad 6, 7, %1", "%4 = iadd %1, 42"},
      {"%4 = imad %2, 0, %1", "%1"},
      {"%4 = imad %1, 1, 0", "%1"},
      {"%4 = imad %1, 1, %2.neg", "%4 = iadd %1, %2.neg"},
      {"%4 = imad %1, 2, 0", "%4 = iadd 0, %1 shift=1"},
      {"%4 = imad %1, 16, %2", "%4 = iadd %2, %1 shift=4"},
      {"%4 = imad %1, 0xfffffffc, %2", "%4 = iadd %2, %1.neg shift=2"},
      {"%4l = imad %1l, 0xfffcl, %2l", "%4l = iadd %2l, %1l.neg shift=2"},
      {"%4 = imad %1l.sext, 4, %2", "%4 = iadd %2, %1l.sext shift=2"},
      {"%4 = imad %1, 3, 0", "%4 = iadd %1, %1 shift=1"},
      {"%4 = imad %1, 17, 0", "%4 = iadd %1, %1 shift=4"},
      {"%4 = imad %1, 0xfffffffd, 0", "%4 = iadd %1, %1.neg shift=2"},
      {"%4 = imad %1, 64, 0", "%4 = bfi 0, %1, 6l"},
   });
   expect_kept({"%4 = imad %1, 32, %2", "%4 = imad %1, 33, 0",
                "%4 = imad %1, 9, %2", "%4 = imad %1, 8, %2.neg",
                "%4 = imad %1, 8, %2 shift=1", "%4 = imad %1l.sext, 64, 0"});
}

TEST_F(FoldArithmetic, AFactorTakesOverAShift)
{
   expect_rewrites({
      {"%4 = bfi 0, %1, 5l; %5 = imad %4, 7, %2", "%4 = imad %1, 224, %2"},
      {"%4 = bfi 0, %1, 1l; %5 = imad %4, 7, %2", "%4 = imad %1, 14, %2"},
   });
   expect_kept({
      "%4l = bfi 0l, %1l, 5l; %5 = imad %4l, 7, %2",
      "%4 = bfi 0, %1, 5l width=8; %5 = imad %4, 7, %2",
      "%4 = bfi 0, %1, %3l; %5 = imad %4, 7, %2",
      "%4 = bfi %3, %1, 5l; %5 = imad %4, 7, %2",
      "%4 = iadd 0, %1.neg shift=1; %5 = imad %4, 7, %2",
   });
}

TEST_F(FoldArithmetic, ProductsFuseWithSums)
{
   const std::string product = "%4 = imad %1, %2, 0;";
   const std::string times_50 = "%4 = imad %1, 50, 0;";

   expect_rewrites({
      {product + "%5 = iadd %3, %4", "%4 = imad %1, %2, %3"},
      {product + "%5 = iadd %4, 7", "%4 = imad %1, %2, 7"},
      {product + "%5 = bfeil 0, %3, 2l; %6 = iadd %4, %5 shift=2",
       "%4 = bfeil 0, %3, 2l; %5 = imad %1, %2, %4 shift=2"},
      {product + "%5 = iadd %4, %3.neg shift=2",
       "%4 = imad %1, %2, %3.neg shift=2"},
      {times_50 + "%5 = iadd %3, %4.neg", "%4 = imad %1, 0xffffffce, %3"},
      {times_50 + "%5 = iadd %3, %4 shift=2", "%4 = imad %1, 200, %3"},
      {"%4 = bfi 0, %1, 5l; %5 = iadd %4, %2", "%4 = imad %1, 32, %2"},
   });
   expect_kept({
      product + "%5 = iadd %3, %4.neg",
      product + "%5 = iadd %3, %4 shift=2",
      "%4 = imad %1, %2, 1; %5 = iadd %4, %3",
      "%4l = imad %1l, %2l, 0l; %5 = iadd %4l, %3",
   });
}

TEST_F(FoldArithmetic, AProductIsNeverComputedMoreOften)
{
   const std::string product = "%4 = imad %1, %2, 0;";
   const std::string sum = "%5 = iadd %4, %3; if_icmp %5, %5 nest=1; then:;"
                           "break; else:; endif:; endloop:";

   expect_kept({product + "%5 = iadd %4, %3; export %4 half=2",
                product + "loop:;" + sum});
   EXPECT_COUNT(folded("loop:;" + product + sum), "iadd", 0);
}

TEST_F(FoldArithmetic, SaturationIsNotReassociated)
{
   expect_kept({
      "%4 = iadd %1, 9 saturate=1; %5 = iadd %4, 9",
      "%4 = iadd %1, 9; %5 = iadd %4, 9 saturate=1",
      "%4 = imad %1, %2, 0; %5 = iadd %4, %3 saturate=1",
      "%4 = imad %1, %2, 0 saturate=1; %5 = iadd %4, %3",
   });
}

const std::string wide_sum = "[%4 %5]64 = iadd [%1 %2]64, ";

TEST_F(FoldWide, AHighWordOfZeroesOrSignsNeedNotExist)
{
   expect_rewrites({
      {wide_sum + "[%3 0]64", wide_sum + "%3"},
      {wide_sum + "[0xfffffff0 0]64", wide_sum + "0xfffffff0"},
      {wide_sum + "[0x80000000 0xffffffff]64", wide_sum + "0x80000000.sext"},
      {"%9 = asr %3, 31l;" + wide_sum + "[%3 %9]64", wide_sum + "%3.sext"},
      {"%9 = asr %3, 31l;" + wide_sum + "[%3.neg %9]64",
       wide_sum + "%3.neg.sext"},
      {"[%4 %5]64 = iadd [%1 0]64, [%2 %3]64 shift=2",
       "[%4 %5]64 = iadd %1, [%2 %3]64 shift=2"},
      {"[%4 %5]64 = imad %1, %2, [%3 0]64", "[%4 %5]64 = imad %1, %2, %3"},
   });
   expect_kept({
      wide_sum + "[0x7fffffff 0xffffffff]64",
      wide_sum + "[0xfffffff0 1]64",
      "%9 = asr %3, 30l;" + wide_sum + "[%3 %9]64",
      "%9 = asr %2, 31l;" + wide_sum + "[%3 %9]64",
   });
}

TEST_F(FoldWide, AddingZeroIsNothing)
{
   EXPECT_FOLDS(wide_sum + "[0 0]64", "");
   expect_kept(
      {wide_sum + "1", wide_sum + "[0 1]64", "[%4 %5]64 = iadd %1.sext, 0"});
}

TEST_F(FoldWide, ALowWordAloneTakes32BitArithmetic)
{
   expect_rewrites({
      {wide_sum + "[%3 %1]64 shift=1; %6 = mov %4", "%4 = iadd %1, %3 shift=1"},
      {"[%4 %5]64 = imad %1, %2, [%3 %1]64; %6 = mov %4",
       "%4 = imad %1, %2, %3"},
   });
}

TEST_F(FoldWide, ASumTakesOverAProduct)
{
   auto times = [](const std::string &factor) {
      return "[%8 %9]64 = imad %3, " + factor + ", 0;";
   };
   const std::string sum = wide_sum + "[%8 %9]64";

   expect_rewrites({
      {times("16") + sum, wide_sum + "%3 shift=4"},
      {times("32") + sum, "[%4 %5]64 = imad %3, 32, [%1 %2]64"},
      {times("12") + sum, "[%4 %5]64 = imad %3, 12, [%1 %2]64"},
      {times("%2.sext") + sum, "[%4 %5]64 = imad %3, %2.sext, [%1 %2]64"},
      {times("%2") + "[%4 %5]64 = iadd [%8 %9]64, %1",
       "[%4 %5]64 = imad %3, %2, %1"},
   });
   expect_kept({
      times("12") + sum + " shift=1",
      times("12") + sum + "; export %8 half=2",
      times("12") + wide_sum + "[%8.neg %9]64",
      times("12") + wide_sum + "[%9 %8]64",
      times("12") + wide_sum + "[%8 %1]64; export %9 half=2",
      times("12") + "[%4 %5]64 = iadd [%8 %9]64, %1.neg",
      "[%8 %9]64 = imad %3, 12, 1;" + sum,
      "[%8 %9]64 = imad %3, 12, [0 1]64;" + sum,
   });

   /* A shift costs nothing, so the product may have other uses. */
   EXPECT_COUNT(folded(times("8") + sum + "; export %8 half=2"),
                "iadd .*%3 shift=3", 1);
}

} // namespace
