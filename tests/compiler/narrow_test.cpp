/* SPDX-License-Identifier: MIT */

/* Making halves of the words whose high bits are never read or never set. */

#include "snippets.h"

namespace {

class Narrow : public Pass {
 protected:
   /* Whether %4 ends as a half, when the program's result is %9l */
   bool narrows(const std::string &body)
   {
      const std::string text = "inputs;" + body + "; export %9l half=2";

      expect_same_outcome(text);
      return after("narrow", text).count("^%4l = ");
   }
};

TEST_F(Narrow, ComputesInAHalfWhatOnlyAHalfIsWantedOf)
{
   const std::string text = "inputs; %4 = imad %1, %2, %3;"
                            "%5 = bitop %4, %1 table=6; export %5l half=2";

   EXPECT_COUNT(after("narrow", text), "^%[45]l = ", 2);
   expect_same_outcome(text);
}

TEST_F(Narrow, KeepsASmallValueInAHalf)
{
   const std::string text = "inputs; %4 = bfeil 0, %1, 3l width=12;"
                            "%5 = imad %4, %2, 0; export %5 half=2";

   EXPECT_COUNT(after("optimize", "narrow", text), "^%4l = ", 1);
   expect_same_outcome(text);
}

TEST_F(Narrow, IntegerOperationsAndSelectsCanWriteAHalf)
{
   for (std::string work :
        {"iadd %1, %2", "imad %1, %2, %3", "bitop %1, %2 table=6", "mov %1",
         "bfi %1, %2, %3", "bfeil %1, %2, %3", "asr %1, %2", "popcount %1",
         "icmpsel %1, %2, %3, %1 cond=ult", "fcmpsel %1, %2, %3, %1 cond=lt",
         "get_sr index=lane"})
      EXPECT_TRUE(narrows("%4 = " + work + "; %9l = mov %4l")) << work;

   for (std::string work : {"iadd %1, %2 saturate=1", "fmul %1, %2",
                            "bitrev %1", "mov [%1l %2l]32"})
      EXPECT_FALSE(narrows("%4 = " + work + "; %9l = mov %4l")) << work;

   EXPECT_COUNT(
      after("narrow", "%4 = get_sr index=helper_op; export %4l half=2"),
      "^%4 = ", 1);
}

TEST_F(Narrow, AUseThatReadsOnlyLowBitsMakesDoWithAHalf)
{
   for (std::string use :
        {"%9 = iadd %3, %4", "%9 = imad %4, %3, 1", "%9 = bitop %3, %4 table=6",
         "%9 = mov %4", "%9 = bfi %4, %3, 2l", "%9 = bfi %3, %4, 2l",
         "%9 = icmpsel %2, %3, %4, 0 cond=ult",
         "%9 = fcmpsel %2, %3, 0, %4 cond=lt", "%9 = bfeil 0, %4, 7l width=9",
         "%5 = bitop %4, 0xffff table=8; %9 = bitrev %5",
         "%5 = bfeil 0, %4, 8l; %9 = bitop %5, 255 table=8"})
      EXPECT_TRUE(narrows("%4 = iadd %1, %2;" + use)) << use;
}

TEST_F(Narrow, LeavesAWordWhoseHighBitsMatter)
{
   for (std::string use :
        {"%9l = bfeil 0l, %4, 9l", "%9 = bfeil 0, %4, 7l width=10",
         "%9l = bfeil 0l, %4, %3l", "%9l = asr %4, 1l", "%9l = popcount %4",
         "%9l = iadd %4h, 1l", "%9l = iadd %4, %3 saturate=1",
         "%9l = icmpsel %4, %3, 1l, 0l cond=ult", "%9l = fadd %4, %3",
         "%5 = bitop %4, 0x10000 table=8; %9 = bitrev %5",
         "[%5 %9]64 = iadd %4, %3"})
      EXPECT_FALSE(narrows("%4 = iadd %1, %2;" + use)) << use;
}

TEST_F(Narrow, ASmallValueStaysAWordForAUseThatWouldNotExtendIt)
{
   auto halves = [&](const std::string &width, const std::string &use) {
      return after("optimize", "narrow",
                   "inputs; %4 = bfeil 0, %1, 3l width=" + width +
                      "; %5 = " + use + "; export %5 half=2")
         .count("^%4l = ");
   };

   EXPECT_EQ(halves("16", "iadd %4, %2"), 1u);
   EXPECT_EQ(halves("17", "iadd %4, %2"), 0u);
   EXPECT_EQ(halves("16", "bitrev %4"), 0u);
   EXPECT_EQ(halves("16", "icmpsel %4, %2, %2, %3 cond=ult"), 1u);
   EXPECT_EQ(halves("16", "icmpsel %4, %2, %2, %3 cond=slt"), 0u);
}

TEST_F(Narrow, AHighHalfThatIsNamedMustExist)
{
   EXPECT_EQ(refusal("inputs; %4 = iadd %1, %2; %5l = bitop %4h, 0l table=8;"
                     "export %5l half=2",
                     "narrow"),
             "");
}

TEST_F(Narrow, DropsAMaskOfBitsThatNobodyReads)
{
   auto masked = [](const std::string &mask) {
      return "inputs; %4 = bitop %1, " + mask +
             " table=8; %5 = imad %4, %2, 0; %6 = bitop %5, 255 table=8;"
             "export %6 half=2";
   };

   EXPECT_COUNT(after("narrow", masked("255")), "bitop", 1);
   EXPECT_COUNT(after("narrow", masked("127")), "bitop", 2);
   expect_same_outcome(masked("255"));
}

TEST_F(Narrow, SeesTheUseThatComesRoundALoop)
{
   expect_same_outcome(
      "inputs;" +
      loop_around(
         "%4 = phi %2, %6; %5 = bfeil 0, %4, 9l; %6 = imad %5, %3, 1") +
      "export %6l half=2");
}

} // namespace
