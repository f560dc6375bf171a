/* SPDX-License-Identifier: MIT */

/* The rules for logic, shifts and bit fields. A left shift is a bfi into 0, and
 * a right shift a bfeil into 0.
 */

#include "fold.h"

namespace {

using FoldBits = Fold;

TEST_F(FoldBits, IdentitiesVanish)
{
   expect_rewrites({
      {"%4 = bitop %1, 0 table=14", "%1"},
      {"%4 = bitop %1, 0xffffffff table=8", "%1"},
      {"%4 = bitop %1, 0xffffffff table=14", "0xffffffff"},
      {"%4l = bitop %1l, 0xffffl table=14", "0xffffl"},
      {"%4 = asr %1, 0l", "%1"},
      {"%4 = bfeil 0, %1, 0l", "%1"},
      {"%4 = bfi 0, %1, 0l", "%1"},
      {"%4 = extr %1, %2, 0l", "%1"},
   });
   expect_kept({"%4 = asr %1l, 0l"});
}

TEST_F(FoldBits, AMaskIsAnAndWithTheConstantLast)
{
   expect_rewrites({
      {"%4 = bitop 85, %1 table=8", "%4 = bitop %1, 85 table=8"},
      {"%4 = bitop 85, %1 table=2", "%4 = bitop %1, 85 table=4"},
      {"%4 = bitop %1, 0xffffff0f table=2", "%4 = bitop %1, 240 table=8"},
      {"%4 = bfeil 0, %1, 0l width=5", "%4 = bitop %1, 31 table=8"},
   });
}

TEST_F(FoldBits, MasksCombine)
{
   expect_rewrites({
      {"%4 = bitop %1, 60 table=8; %5 = bitop %4, 15 table=8",
       "%4 = bitop %1, 12 table=8"},
      {"%4 = popcount %1; %5 = bitop %4, 63 table=8", "%4 = popcount %1"},
   });
   expect_kept({"%4 = bitop %1, 60 table=14; %5 = bitop %4, 15 table=8",
                "%4 = bitop %1, %2 table=8; %5 = bitop %4, 15 table=8"});
}

TEST_F(FoldBits, LogicAbsorbsComplements)
{
   const std::string inverse = "%4 = bitop %2, 0 table=1;";
   const std::string differ = "%4 = bitop %1, %2 table=6;";

   expect_rewrites({
      {"%4 = bitop %1, 0xffffffff table=6", "%4 = bitop %1, 0 table=1"},
      {"%4l = bitop %1l, 0xffffl table=6", "%4l = bitop %1l, 0l table=1"},
      {inverse + "%5 = bitop %4, 0 table=1", "%2"},
      {inverse + "%5 = bitop %4, %1 table=8", "%4 = bitop %2, %1 table=4"},
      {inverse + "%5 = bitop %1, %4 table=8", "%4 = bitop %2, %1 table=4"},
      {inverse + "%5 = bitop %1, %4 table=2", "%4 = bitop %2, %1 table=8"},
      {differ + "%5 = bitop %4, 0 table=1", "%4 = bitop %1, %2 table=9"},
   });
   expect_kept({
      differ + "%5 = bitop %4, 0 table=1; export %4 half=2",
      "%4 = bitop %2, 5 table=1; %5 = bitop %1, %4 table=8",
      "%4l = bitop %2l, 0l table=1; %5 = bitop %1, %4l table=8",
      "%4l = bitop %1l, %2l table=9; %5 = bitop %4l, 0 table=1",
   });
}

TEST_F(FoldBits, ARightShiftTakesOverMasksAndShifts)
{
   expect_rewrites({
      {"%4 = bfeil 0, %1, 8l; %5 = bitop %4, 63 table=8",
       "%4 = bfeil 0, %1, 8l width=6"},
      {"%4 = bitop %1, 0xff00 table=8; %5 = bfeil 0, %4, 8l",
       "%4 = bfeil 0, %1, 8l width=8"},
      {"%4 = bitop %1, 0xff00 table=8; %5 = bfeil 0, %4, 8l width=3",
       "%4 = bfeil 0, %1, 8l width=3"},
      {"%4 = bfeil 0, %1, 3l width=9; %5 = bfeil 0, %4, 2l",
       "%4 = bfeil 0, %1, 5l width=7"},
      {"%4 = bfi 0, %1, 8l; %5 = bfeil 0, %4, 12l",
       "%4 = bfeil 0, %1, 4l width=20"},
      {"%4 = bfi 0, %1, 24l; %5 = bfeil 0, %4, 24l",
       "%4 = bitop %1, 255 table=8"},
   });
   expect_kept({
      "%4 = bfeil 0, %1, 8l; %5 = bitop %4, 85 table=8",
      "%4 = bfeil 0, %1, 8l; %5 = bitop %4, 63 table=8; export %4 half=2",
      "%4 = bfeil %2, %1, 8l width=4; %5 = bitop %4, 63 table=8",
      "%4 = bitop %1, 0xf500 table=8; %5 = bfeil 0, %4, 8l",
      "%4 = bfi 0, %1, 9l; %5 = bfeil 0, %4, 8l",
      "%4 = bfeil 0, %1, %2l; %5 = bfeil 0, %4, 8l",
   });
}

TEST_F(FoldBits, AFieldMayIncludeBitsThatAreKnownToBeClear)
{
   const std::string times_16 = "%4 = imad %1, 48, 0;";

   expect_rewrites({
      {times_16 + "%5 = bitop %4, 240 table=8; %6 = bfeil 0, %5, 2l",
       times_16 + " %5 = bfeil 0, %4, 2l width=6"},
      {times_16 + "%5 = bitop %4, 240 table=8; %6 = bfi 0, %5, 9l",
       times_16 + " %5 = bfi 0, %4, 9l width=8"},
      {times_16 + "%5 = bitop %4, 0xfff0 table=8", times_16 + " %5 = mov %4l"},
   });
}

/* NIR wraps a count at the width, and the hardware does not. */
TEST_F(FoldBits, AFieldKeepsTheMaskOfARunTimeCount)
{
   const std::string body = "%4 = bfi 0, %2, 3l; %5 = bitop %4, 31 table=8;"
                            "%6 = bfeil 0, %1, %5; %7 = bitop %6, 255 table=8";

   inputs[2] = lanes_of([](unsigned lane) { return lane; });

   EXPECT_EQ(run(whole(body), "optimize").word(4), lanes_of([&](unsigned lane) {
                return inputs[1][lane] >> (lane % 4 * 8) & 255;
             }));
}

TEST_F(FoldBits, ALeftShiftTakesOverMasksAndShifts)
{
   const std::string masked = "%4 = bitop %1, 63 table=8;";

   expect_rewrites({
      {"%4 = bfi 0, %1, 4l", "%4 = iadd 0, %1 shift=4"},
      {"%4 = bfi 0, %1, 7l; %5 = bfi 0, %4, 9l", "%4 = bfi 0, %1, 16l"},
      {"%4 = bfi 0, %1, 2l; %5 = bfi 0, %4, 3l", "%4 = bfi 0, %1, 5l"},
      {masked + "%5 = bfi 0, %4, 5l", "%4 = bfi 0, %1, 5l width=6"},
   });
   expect_kept({
      "%4 = bfi 0, %1, 5l",
      "%4 = bfi 0, %1, 2l width=6",
      "%4 = bfi %2, %1, 2l",
      masked + "%5 = bfi 0, %4, 9l; export %4 half=2",
      "%4 = bitop %1, 62 table=8; %5 = bfi 0, %4, 9l",
      "%4l = bfi 0l, %1l, 7l; %5 = bfi 0, %4l, 9l",
   });
}

TEST_F(FoldBits, AShiftOfNoSignOrOfOneWordIsAPlainOne)
{
   const std::string positive = "%4 = bitop %1, 0x7f0f0f0f table=8;";

   expect_rewrites({
      {positive + "%5 = asr %4, %2l", positive + " %5 = bfeil 0, %4, %2l"},
      {"%4 = extr %1, 0, 5l width=9", "%4 = bfeil 0, %1, 5l width=9"},
   });
   expect_kept({"%4 = bitop %1, 0x80000001 table=8; %5 = asr %4, %2l",
                "%4 = asr %1l, 3l", "%4 = extr %1, %2, 5l",
                "%4 = extr %1, 0, %2l"});
}

TEST_F(FoldBits, HalvesAreReadInPlace)
{
   expect_rewrites({
      {"%4 = bitop %1, 0xffff table=8; %5 = iadd %4, %2", "%4 = iadd %1l, %2"},
      {"%4 = bfeil 0, %1, 16l; %5 = iadd %4, %2", "%4 = iadd %1h, %2"},
      {"%4 = bfeil 0, %1, 19l width=5", "%4 = bfeil 0, %1h, 3l width=5"},
      {"%4 = bfi 0, %2, 16l; %5 = bitop %1h, %4 table=14",
       "%4 = mov [%1h %2l]32"},
      {"%4 = bfi 0, %2h, 16l; %5 = bitop %4, 0xffff table=6",
       "%4 = mov [0xffffl %2h]32"},
   });
   expect_kept({"%4 = bfeil 0, %1, 15l", "%4 = bitop %1, 0x1ffff table=8"});
}

TEST_F(FoldBits, ARotationIsOneInstruction)
{
   for (int left = 1; left < 32; left++) {
      const std::string shifts = "%4 = bfi 0, %1, " + std::to_string(left) +
                                 "l; %5 = bfeil 0, %1, " +
                                 std::to_string(32 - left) + "l;";
      const char *expected = left == 16 ? "mov" : "extr";

      EXPECT_FOLDS(shifts + "%6 = bitop %4, %5 table=14", expected);
      EXPECT_FOLDS(shifts + "%6 = bitop %5, %4 table=6", expected);
   }
}

TEST_F(FoldBits, AnExtractionMustReplaceALongShift)
{
   auto extractions = [&](int left, int right, const std::string &rest) {
      return folded("%4 = bfi 0, %1, " + std::to_string(left) +
                    "l; %5 = bfeil 0, %2, " + std::to_string(right) +
                    "l; %6 = bitop %4, %5 table=14;" + rest)
         .count("extr");
   };
   const std::string left = "export %4 half=2;", right = "export %5 half=4;";

   EXPECT_EQ(extractions(4, 28, left), 1u);
   EXPECT_EQ(extractions(5, 27, right), 1u);
   EXPECT_EQ(extractions(4, 28, right), 0u);
   EXPECT_EQ(extractions(5, 27, left + right), 0u);
   EXPECT_EQ(extractions(5, 28, ""), 0u);
}

TEST_F(FoldBits, DisjointPartsMergeInOneInstruction)
{
   const std::string low = "%4 = bitop %1, 7 table=8;";
   const std::string high = "%4 = bitop %1, 0xff00 table=8;";
   const std::string merge = "; %6 = bitop %4, %5 table=14";
   const std::string shared = merge + "; export %5 half=2";

   expect_rewrites({
      {low + "%5 = bfi 0, %2, 3l" + merge, low + " %5 = iadd %4, %2 shift=3"},
      {low + "%5 = bfi 0, %2, 7l" + merge, low + " %5 = imad %2, 128, %4"},
      {low + "%5 = bfi 0, %2, 7l; %6 = bitop %5, %4 table=6",
       low + " %5 = imad %2, 128, %4"},
      {low + "%5 = bfi 0, %2, 3l width=5" + merge,
       low + " %5 = bfi %4, %2, 3l width=5"},
      {high + "%5 = bfeil 0, %2, 3l width=8" + merge,
       high + " %5 = bfeil %4, %2, 3l width=8"},
   });
   expect_kept({
      low + "%5 = bfi 0, %2, 7l" + shared,
      low + "%5 = bfi 0, %2, 3l width=5" + shared,
      high + "%5 = bfeil 0, %2, 3l width=8" + shared,
      high + "%5 = bfeil 0, %2, 3l width=9" + merge,
      low + "%5 = bfi 0, %2, 2l width=5" + merge,
      low + "%7 = imad %2, 96, 0; %5 = bfeil 0, %7, 2l width=8" + merge,
      low + "%5l = bfi 0l, %2l, 7l; %6 = bitop %4, %5l table=14",
   });

   /* A short shift is free, so it may have other uses. */
   EXPECT_COUNT(folded(low + "%5 = bfi 0, %2, 4l" + shared),
                "iadd %4, %2 shift=4", 1);
}

} // namespace
