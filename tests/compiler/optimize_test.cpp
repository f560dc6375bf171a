/* SPDX-License-Identifier: MIT */

/* Value numbering, phis, and dead code. The rules have fold.h. */

#include "snippets.h"

namespace {

using Optimize = Pass;

const std::string load = "device_load [u0 u1]64, %1 format=i32 mask=x";

TEST_F(Optimize, SharesEqualWork)
{
   auto results = [&](const std::string &first, const std::string &second) {
      return after("optimize", "inputs; %4 = " + first + "; %5 = " + second +
                                  "; export %4 half=2; export %5 half=4")
         .count("^%[45] = ");
   };

   EXPECT_EQ(results("fmul %1, %2", "fmul %2, %1"), 1u);
   EXPECT_EQ(results("iadd %1, %2", "iadd %2, %1"), 1u);
   EXPECT_EQ(results("imad %1, %2, %3 shift=1", "imad %2, %1, %3 shift=1"), 1u);
   EXPECT_EQ(results(load + " +invariant", load + " +invariant"), 1u);

   EXPECT_EQ(results("fmul %1, %2", "fmul %1, %2.neg"), 2u);
   EXPECT_EQ(results("fmul %1l, %2", "fmul %1h, %2"), 2u);
   EXPECT_EQ(results("fmul %1, %2", "fmul %1, %2 saturate=1"), 2u);
   EXPECT_EQ(results("ffma %1, %2, %3", "ffma %1, %3, %2"), 2u);
   EXPECT_EQ(results("iadd %1, %2 shift=1", "iadd %2, %1 shift=1"), 2u);
   EXPECT_EQ(results("bitop %1, %2 table=2", "bitop %2, %1 table=2"), 2u);
   EXPECT_EQ(results(load + " +volatile", load + " +volatile"), 2u);
   EXPECT_EQ(results(load + " +invariant +speculate", load + " +invariant"),
             2u);
}

TEST_F(Optimize, SharesOnlyResultsOfOneShape)
{
   auto count = [&](const std::string &first, const std::string &second) {
      return after("optimize", "inputs;" + first + ";" + second + ";" +
                                  stored("%4l") + stored("%5l") + stored("%7l"))
         .count("imad|iadd");
   };

   EXPECT_EQ(count("%4 = imad %1, %2, 0; %7 = mov %4", "%5l = imad %1, %2, 0"),
             2u);
   EXPECT_EQ(count("%4 = imad %1, %2, 0", "[%5 %7]64 = imad %1, %2, 0"), 2u);
   EXPECT_EQ(
      count("[%8 %4]64 = iadd [%1 %2]64, %3", "[%5 %7]64 = iadd [%2 %1]64, %3"),
      2u);
   EXPECT_EQ(
      count("[%8 %4]64 = iadd [%1 %2]64, %3", "[%5 %7]64 = iadd [%1 %2]64, %3"),
      1u);
}

/* These differ in one source, one field or the opcode alone, which is what a
 * poor hash confuses. The table is at most a quarter full.
 */
TEST_F(Optimize, FindsEveryRepeatInALargeProgram)
{
   auto work = [](int first) {
      std::string text;
      int value = first;

      auto add = [&](const std::string &instr) {
         text += for_each(value, value, "%$ = " + instr + ";" + stored("%$"));
         value++;
      };

      for (int i = 1; i <= 30; i++) {
         add("iadd %1, " + std::to_string(i));
         add("ffma %1, u" + std::to_string(i) + ", %2");
         add("bfi %1, %2, %3 width=" + std::to_string(i));
      }

      for (const char *op : {"rcp", "rsqrt", "log2", "exp2", "floor", "ceil",
                             "trunc", "bitrev", "ffs", "popcount"})
         add(op + std::string(" %1"));

      return text;
   };

   EXPECT_COUNT(after("optimize", "inputs;" + work(100) + work(200)),
                "^%2..? = ", 0);
}

TEST_F(Optimize, LoadsAgainAfterAStore)
{
   EXPECT_COUNT(
      after("optimize", "inputs; %4 = " + load +
                           "; device_store %2, [u0 u1]64, %3 format=i32 mask=x;"
                           "%5 = " +
                           load + "; export %4 half=2; export %5 half=4"),
      "device_load", 2);
}

TEST_F(Optimize, SharesOnlyWorkThatHasCertainlyRun)
{
   const std::string text =
      "inputs; %4 = fadd %1, %2; if_icmp %3, %4 cond=ult nest=1;"
      "then:; %5 = fadd %1, %2; %6 = fmul %5, %3; else:; %7 = fadd %4, %3;"
      "endif:; %8 = phi %6, %7; %9 = fmul %4, %3;"
      "export %8 half=2; export %9 half=4";

   EXPECT_COUNT(after("optimize", text), "fadd %1, %2", 1);
   expect_same_outcome(text);
}

TEST_F(Optimize, WorkThatABranchHidIsSharedFromItsNextPlace)
{
   const std::string twice = "%$ = rcp %2; %$+1 = rcp %2;" + stored("%$+1");
   std::string text = "inputs;";

   for (int value = 10; value < 40; value += 2)
      text += if_around(for_each(value, value, twice + stored("%$")));

   EXPECT_COUNT(after("optimize", text), "rcp", 15);
}

TEST_F(Optimize, RepeatsWhatDependsOnTheMask)
{
   for (std::string work :
        {"icmp_ballot %1, 0 cond=ugt", "simd_reduce %1 op=or",
         "get_sr index=simd_active_count +convergent"}) {
      expect_same_outcome(
         "inputs; %4 = " + work +
         "; if_icmp %2, 99 cond=ult nest=1; then:; %5 = " + work +
         "; else:; endif:; %6 = phi %5, 0;"
         "export %4 half=2; export %6 half=4");
   }
}

TEST_F(Optimize, RemovesAPhiOfOneValue)
{
   EXPECT_COUNT(after("optimize", "inputs; if_icmp %1, 0 nest=1;"
                                  "then:; %4 = mov %2; else:; endif:;"
                                  "%5 = phi %4, %2; export %5 half=2"),
                "export %2", 1);
}

TEST_F(Optimize, AssumesNothingOfALoopsPhiFromItsFirstValue)
{
   expect_same_outcome("inputs;" + loop_around("%4 = bitop %10, 2 table=8") +
                       "export %4 half=2");
}

TEST_F(Optimize, ALoopThatNeverRepeatsNeedsNoPhi)
{
   EXPECT_COUNT(after("optimize", "inputs; loop:; %4 = phi %2;" + stored("%4") +
                                     "break; endloop:"),
                "local_store %2", 1);
}

/* The sum can take over the product only if it is its one use. */
TEST_F(Optimize, CountsUsesExactlyAsItGoes)
{
   auto fuses = [&](const std::string &between, const std::string &product) {
      return after("optimize", "inputs; %4 = imad %1, %2, 0;" + between +
                                  "; %9 = iadd " + product +
                                  ", %3; export %9 half=2")
                .count("iadd") == 0;
   };

   EXPECT_TRUE(fuses("%5 = mov %4", "%5"));
   EXPECT_TRUE(fuses("%5 = imad %2, %1, 0", "%5"));
   EXPECT_TRUE(fuses("%5 = bfi 0, %4, 16l;" + stored("%5l"), "%4"));
   EXPECT_TRUE(
      fuses("[%5 %6]64 = imad %2, %3, [%1 %4]64;" + stored("%5"), "%4"));
   EXPECT_TRUE(fuses("%5 = bitop %4, 0 table=8;" + stored("%5"), "%4"));
   EXPECT_TRUE(fuses("%5 = rcp %4; %6 = rcp %5; %7 = icmpsel 0, 1, %6, 0;" +
                        stored("%7"),
                     "%4"));

   EXPECT_FALSE(fuses("%5 = mov %4;" + stored("%5"), "%4"));
   EXPECT_FALSE(fuses("%5 = mov %4;" + stored("%5"), "%5"));
   EXPECT_FALSE(fuses("%5 = imad %2, %1, 0;" + stored("%5"), "%4"));
}

class DeadCode : public Pass {
 protected:
   Listing kept(const std::string &text)
   {
      parse(text);
      require(shim_eliminate_dead_code(shim.get()));
      return program();
   }
};

TEST_F(DeadCode, RemovesChainsThatNothingReads)
{
   EXPECT_EQ(kept("inputs; %4 = " + load +
                  "; %5 = fmul %4, %4; %6 = iadd %2, 1; export %6 half=2")
                .text(),
             "%2 = preload half=4; %6 = iadd %2, 1; export %6 half=2");
}

TEST_F(DeadCode, KeepsSideEffects)
{
   EXPECT_EQ(kept("inputs; %4 = iadd %1, 1; local_store %4, 0l, 0l format=i32 "
                  "mask=x; threadgroup_barrier; r0h = mov 0l; %5 = " +
                  load + " +volatile")
                .opcodes(),
             "iadd local_store threadgroup_barrier mov device_load");
}

TEST_F(DeadCode, KeepsAnAtomicWithoutItsResult)
{
   EXPECT_COUNT(kept("inputs; %4 = device_atomic %2, [u0 u1]64, %1 atomic=add"),
                "^device_atomic %2", 1);
}

TEST_F(DeadCode, ShortensALoadFromItsEndOnly)
{
   const std::string vector = "inputs; [%4 %5 %6 %7]32 = device_load "
                              "[u0 u1]64, %1 format=i32 mask=xyzw";

   EXPECT_COUNT(kept(vector + "; export %5 half=2"), "%4 %5].* mask=xy$", 1);
   EXPECT_COUNT(kept(vector + "; export %7 half=2"), "mask=xyzw", 1);
   EXPECT_COUNT(kept(vector + " +volatile; export %4 half=2"), "mask=xyzw", 1);
}

TEST_F(DeadCode, ShortensOnlyLoadsOfSeparateElements)
{
   auto with = [&](const std::string &fields) {
      return kept("inputs; [%4 %5 %6]32 = device_load [u0 u1]64, %1 mask=xyz " +
                  fields + "; export %4 half=2")
         .count("^%4 = .*mask=x( |$)");
   };

   EXPECT_EQ(with("format=i16"), 1u);
   EXPECT_EQ(with("format=i32 +invariant"), 1u);
   EXPECT_EQ(with("format=i32 +coherent"), 0u);
   EXPECT_EQ(with("format=rgb10a2"), 0u);
}

TEST_F(DeadCode, RemovesACycleThroughAPhi)
{
   Listing left =
      kept("inputs;" + loop_around("%4 = phi %2, %5; %5 = fmul %4, %4") +
           "export %11 half=2");

   EXPECT_COUNT(left, "fmul|%4", 0);
   EXPECT_COUNT(left, "phi|break", 2);
}

TEST_F(DeadCode, RemovesIfsAndLoopsThatDecideNothing)
{
   EXPECT_EQ(kept("inputs; if_icmp %2, 0 nest=1; then:;" +
                  loop_around("%4 = fmul %10, %2") +
                  "else:; endif:; %5 = rcp %3; export %5 half=2")
                .opcodes(),
             "rcp");
}

TEST_F(DeadCode, KeepsALoopThatMayBeWaitingForAnotherThread)
{
   auto stays = [&](const std::string &read) {
      return kept(
                "inputs; loop:; %4 = " + read +
                "; if_icmp %4, 0 nest=1; then:; break; else:; endif:; endloop:")
         .count("^loop:");
   };

   EXPECT_TRUE(stays(load));
   EXPECT_TRUE(stays("local_load 0l, 0l format=i32 mask=x"));
   EXPECT_FALSE(stays(load + " +invariant"));
   EXPECT_FALSE(stays("stack_load 0 format=i32 mask=x"));
   EXPECT_EQ(kept("inputs;" + if_around("%4 = " + load)).opcodes(), "");
}

TEST_F(DeadCode, KeepsAnEmptyIfThatAPhiAsksAbout)
{
   EXPECT_EQ(kept("inputs; if_icmp %2, 0 nest=1; then:; else:; endif:;"
                  "%4 = phi 1, 2; export %4 half=2")
                .opcodes(),
             "if_icmp then: else: endif: phi");
}

TEST_F(DeadCode, KeepsALoopThatIsNeverLeft)
{
   EXPECT_EQ(kept("inputs; if_icmp %2, 0 nest=1; then:; loop:; endloop:;"
                  "else:; endif:; threadgroup_barrier")
                .count("if_icmp|^loop:"),
             2u);
}

} // namespace
