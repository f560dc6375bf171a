/* SPDX-License-Identifier: MIT */

/* The passes that work on the execution mask: control_flow, skip_inactive and
 * divergent_shuffle.
 */

#include "snippets.h"

namespace {

class Lanewise : public Pass {
 protected:
   Lanewise()
   {
      inputs[1] = lanes_of([](unsigned lane) { return lane; });
   }

   Listing lowered(const std::string &text, const char *last = "control_flow")
   {
      return after("control_flow", last, text).without(":");
   }
};

using ControlFlow = Lanewise;
using Skip = Lanewise;
using Shuffles = Lanewise;

const std::string test = "if_icmp r1, 9 cond=ult nest=1; then:;";
const std::string work = "r2 = iadd r2, 1;";
const std::string leave = test + "break; else:; endif:;";

TEST_F(ControlFlow, StraightCodeNeedsNoCounter)
{
   EXPECT_EQ(lowered(work).opcodes(), "iadd");
   EXPECT_EQ(lowered(test + "else:; endif:").opcodes(), "");
}

TEST_F(ControlFlow, AnIfHasAnElseOnlyForTwoArms)
{
   EXPECT_EQ(lowered(test + work + "else:;" + work + "endif:").opcodes(),
             "mov_imm if_icmp iadd else_fcmp iadd pop_exec");
   EXPECT_EQ(lowered(test + work + "else:; endif:").opcodes(),
             "mov_imm if_icmp iadd pop_exec");
   EXPECT_EQ(lowered(test + "else:;" + work + "endif:").opcodes(),
             "mov_imm if_icmp iadd pop_exec");
   EXPECT_COUNT(program(), "if_icmp.*invert", 1);
   EXPECT_COUNT(program(), "r0l = mov_imm 0l", 1);
}

TEST_F(ControlFlow, ANanTakesTheElse)
{
   inputs[2] = lanes_of([](unsigned lane) { return lane % 2 * 0x7fc00000; });

   Outcome outcome = run("inputs; if_fcmp %2, 0x3f800000 cond=lt nest=1; then:;"
                         "else:; %4 = iadd %1, 100; endif:; %5 = phi %1, %4;"
                         "export %5 half=2");

   EXPECT_EQ(outcome.word(1),
             lanes_of([](unsigned lane) { return lane + lane % 2 * 100; }));
}

TEST_F(ControlFlow, AConditionalBreakIsOneWhile)
{
   EXPECT_EQ(lowered("loop:;" + work + leave + "endloop:").opcodes(),
             "mov_imm label iadd while_icmp jmp_exec_any pop_exec");
}

TEST_F(ControlFlow, AWhileKeepsTheLanesThatDoNotBreak)
{
   auto test_of = [&](const std::string &conditional) {
      return lowered("loop:;" + work + conditional + "endif:; endloop:")
         .between("iadd", "jmp")
         .text();
   };
   const std::string unless = "if_fcmp r1, 0 cond=lt invert=1 nest=1; then:;";

   EXPECT_EQ(test_of(test + "break; else:;"),
             "while_icmp r1, 9 cond=ult invert=1 nest=1");
   EXPECT_EQ(test_of(test + "else:; break;"),
             "while_icmp r1, 9 cond=ult nest=1");
   EXPECT_EQ(test_of(unless + "break; else:;"),
             "while_fcmp r1, 0 cond=lt nest=1");
}

TEST_F(ControlFlow, AConditionalBreakInAnIfSelectsTheCount)
{
   auto inside_an_if = [&](const std::string &conditional) {
      return lowered("loop:;" + test + work + conditional + work +
                     "else:; endif:; endloop:")
         .between("iadd", "iadd");
   };

   EXPECT_EQ(inside_an_if(leave).opcodes(), "icmpsel pop_exec");
   EXPECT_COUNT(program(), "r0l = icmpsel r1, 9, 2l, r0l", 1);

   inside_an_if("if_fcmp r1, 0 cond=lt nest=1; then:; else:; break; endif:;");
   EXPECT_COUNT(program(), "r0l = fcmpsel r1, 0, r0l, 2l cond=lt", 1);
}

TEST_F(ControlFlow, ABreakBesideOtherWorkKeepsItsIf)
{
   for (const std::string &arms :
        {work + "break; else:;", "break; else:;" + work,
         work + "else:; break;"}) {
      EXPECT_COUNT(lowered("loop:;" + test + arms + "endif:; endloop:"),
                   "if_icmp|r0l = mov_imm 2l", 2);
   }
}

TEST_F(ControlFlow, OnlyANestedLoopPushesAndOnlyOneThatRepeatsJumps)
{
   const std::string once = "loop:;" + work + "break; endloop:;";

   EXPECT_EQ(lowered(once).opcodes(), "mov_imm iadd mov_imm pop_exec");
   EXPECT_EQ(lowered(test + once + "else:; endif:").opcodes(),
             "mov_imm if_icmp if_fcmp iadd mov_imm pop_exec pop_exec");
}

TEST_F(ControlFlow, ALoopThatIsSureToRunIsNotTestedFirst)
{
   auto tests = [&](const std::string &start, const std::string &conditional) {
      const std::string text = "inputs; loop:; %4 = phi " + start +
                               ", %5; if_icmp " + conditional +
                               "endif:; %5 = iadd %4, 1; endloop:;"
                               "export %4 half=2";

      expect_same_outcome(text);
      return program().count("while");
   };
   const std::string stay = " nest=1; then:; else:; break;";
   const std::string go = " nest=1; then:; break; else:;";

   EXPECT_EQ(tests("0", "%4, 3 cond=ult" + stay), 1u);
   EXPECT_EQ(tests("0", "3, %4 cond=ugt" + stay), 1u);
   EXPECT_EQ(tests("0", "%4, 3 cond=ueq" + go), 1u);
   EXPECT_EQ(tests("0", "%4, 3 cond=ult invert=1" + go), 1u);

   EXPECT_EQ(tests("3", "%4, 3 cond=ult" + stay), 2u);
   EXPECT_EQ(tests("3", "%4, 3 cond=ueq" + go), 2u);
   EXPECT_EQ(tests("%1", "%4, 99 cond=ult" + stay), 2u);
   EXPECT_EQ(tests("0", "%4, %1 cond=ult" + stay), 2u);
}

TEST_F(ControlFlow, ATestAtTheTopSparesTheLastTrip)
{
   const std::string text = "r2 = mov_imm 0; loop:;"
                            "if_icmp r2, r1 cond=ueq nest=1; then:; break;"
                            "else:; endif:;" +
                            work + "endloop:; export r2 half=4";

   EXPECT_EQ(run(text, "frame").word(2), inputs[1]);
   EXPECT_EQ(program().without(":").between("^label", "^pop").opcodes(),
             "iadd while_icmp jmp_exec_any");
}

TEST_F(ControlFlow, TheSampleLoopsCounterIsLeftAlone)
{
   settings.stage = AGXC_SIM_FRAGMENT;
   settings.inside_sample_loop = true;
   EXPECT_EQ(lowered(test + work + "else:; endif:").opcodes(),
             "if_icmp iadd pop_exec");
}

/* A mask instruction counts at most three levels. */
TEST_F(ControlFlow, ABreakLeavesAnyNumberOfIfs)
{
   for (int depth = 1; depth <= 5; depth++) {
      for (std::string before_break : {"", "r3 = iadd r3, 100;"}) {
         Outcome outcome =
            run("r2 = mov_imm 0; r3 = mov_imm 0; loop:;" + work +
                   for_each(1, depth,
                            "r4 = iadd r1, $; if_icmp r2, r4 cond=ugt "
                            "nest=1; then:;") +
                   before_break + "break;" +
                   for_each(1, depth, "else:; endif:; r3 = iadd r3, 1;") +
                   "endloop:; export r2 half=4; export r3 half=6",
                "frame");

         /* Trip t enters the ifs whose lane + number is below t. */
         EXPECT_EQ(outcome.word(2),
                   lanes_of([&](unsigned lane) { return lane + depth + 1; }));
         EXPECT_EQ(outcome.word(3), lanes_of([&](unsigned lane) {
                      return lane + depth * (depth + 1) / 2 +
                             (before_break.empty() ? 0 : 100);
                   }));
      }
   }
}

TEST_F(ControlFlow, TheEndOfALoopWakesOnlyItsOwnLanes)
{
   Outcome outcome =
      run("r2 = mov_imm 0; r3 = mov_imm 0;" + test +
             "loop:; r4 = mov_imm 0; loop:; r3 = iadd r3, 1; r4 = iadd r4, 1;"
             "if_icmp r4, r2 cond=ugt nest=1; then:; break; else:; endif:;"
             "endloop:;" +
             work +
             "if_icmp r2, r1 cond=ugt nest=1; then:; break; else:; endif:;"
             "endloop:; r3 = iadd r3, 100; else:; r3 = iadd r3, 7; endif:;"
             "export r3 half=6",
          "frame");

   EXPECT_EQ(outcome.word(3), lanes_of([](unsigned lane) {
                return lane < 9 ? (lane + 1) * (lane + 2) / 2 + 100 : 7;
             }));
}

const std::string much_work = for_each(1, 100, work);

TEST_F(Skip, JumpsOverLongArmsOnly)
{
   EXPECT_COUNT(lowered(test + work + "else:; endif:", "skip_inactive"), "jmp",
                0);

   /* A jump must land on the else or pop that ends its region. */
   EXPECT_EQ(
      lowered(test + much_work + "else:;" + much_work + "endif:",
              "skip_inactive")
         .without("iadd")
         .opcodes(),
      "mov_imm if_icmp jmp_exec_none label else_fcmp jmp_exec_none label "
      "pop_exec");
}

TEST_F(Skip, AnArmOf24CyclesOrOneAccessPaysForAJump)
{
   auto jumps = [&](const std::string &then,
                    const std::string &otherwise = "") {
      return lowered(much_work + test + then + "else:;" + otherwise + "endif:",
                     "skip_inactive")
         .count("jmp_exec_none");
   };

   EXPECT_EQ(jumps(repeated(24, work)), 1u);
   EXPECT_EQ(jumps(repeated(23, work)), 0u);
   EXPECT_EQ(jumps(repeated(23, work), repeated(23, work)), 0u);
   EXPECT_EQ(jumps(work, repeated(24, work)), 1u);
   EXPECT_EQ(jumps(repeated(3, "r2 = rsqrt r2;")), 1u);
   EXPECT_EQ(jumps("r2 = device_load [u0]64, 0 format=i32 mask=x;"), 1u);
   EXPECT_EQ(jumps("r2 = local_load 0l, 0l format=i32 mask=x;"), 0u);
}

/* The jump back to the top is one of the cycles. */
TEST_F(Skip, LeavingALoopEarlyMustSave64Cycles)
{
   auto loop = [&](const std::string &body) {
      return lowered("loop:;" + work + body + "endloop:", "skip_inactive");
   };

   EXPECT_COUNT(loop(leave + repeated(63, work)), "jmp_exec_none", 1);
   EXPECT_COUNT(loop(leave + repeated(62, work)), "jmp_exec_none", 0);
   EXPECT_EQ(
      loop(leave + much_work + leave + much_work).without("iadd").opcodes(),
      "mov_imm label while_icmp jmp_exec_none while_icmp jmp_exec_none "
      "jmp_exec_any label pop_exec");
}

TEST_F(Skip, APushNeedsNoJumpAndABreakEndsNoRegion)
{
   EXPECT_EQ(
      lowered(test + "loop:;" + much_work + leave + "endloop:; else:; endif:",
              "skip_inactive")
         .without("iadd")
         .opcodes(),
      "mov_imm if_icmp jmp_exec_none if_fcmp label while_icmp "
      "jmp_exec_any pop_exec label pop_exec");

   EXPECT_EQ(
      lowered("loop:;" + test + leave + much_work + "else:; endif:; endloop:",
              "skip_inactive")
         .without("iadd")
         .opcodes(),
      "mov_imm label if_icmp jmp_exec_none icmpsel pop_exec label "
      "pop_exec jmp_exec_any pop_exec");
}

TEST_F(Skip, AnArmThatNoLaneTakesIsNotRun)
{
   inputs[1].fill(20);

   Outcome outcome = run("r2 = mov_imm 0;" + test + much_work + "else:;" +
                            work + "endif:; export r2 half=4",
                         "frame");

   EXPECT_EQ(outcome.word(2)[0], 1u);
   EXPECT_LT(result.steps, 20u);
}

/* Nobody knows what a stop does when no lane is active. */
TEST_F(Skip, JumpsOverAStop)
{
   EXPECT_BEFORE(lowered(test + "stop; else:; endif:", "skip_inactive"),
                 "jmp_exec_none", "^stop");
}

TEST_F(Skip, AnElectedLaneIsAlwaysThere)
{
   auto jumps = [&](const std::string &number, const std::string &comparison) {
      return lowered("r1 = get_sr index=" + number + "; if_icmp " + comparison +
                        " nest=1; then:;" + much_work + "else:; endif:",
                     "skip_inactive")
         .count("jmp");
   };

   EXPECT_EQ(jumps("simd_active_index", "r1, 0 cond=ueq"), 0u);
   EXPECT_EQ(jumps("lane", "r1, 0 cond=ueq"), 1u);

   for (const char *other : {"r1, 1 cond=ueq", "r2, 0 cond=ueq",
                             "r1, 0 cond=ugt", "r1, 0 cond=ueq invert=1"})
      EXPECT_EQ(jumps("simd_active_index", other), 1u) << other;
}

TEST_F(Skip, AJumpInAnIfStaysInItsLoop)
{
   Listing skipped = lowered("loop:;" + test + much_work +
                                "break; else:; endif:;" + work + "endloop:",
                             "skip_inactive");

   EXPECT_COUNT(skipped.between("jmp_exec_none", "jmp_exec_any"), "^label", 1);
}

TEST_F(Skip, MergesUpToThreePops)
{
   Outcome outcome =
      run("r2 = mov_imm 0;" +
             for_each(5, 1, "if_icmp r1, $ cond=ult nest=1; then:;" + work) +
             for_each(1, 5, "else:; endif:;") + work + "export r2 half=4",
          "frame");

   EXPECT_COUNT(program(), "pop_exec", 2);
   EXPECT_COUNT(program(), "pop_exec nest=3", 1);
   EXPECT_EQ(outcome.word(2),
             lanes_of([](unsigned lane) { return lane < 5 ? 6 - lane : 1; }));
}

const char *const shuffles[] = {
   "simd_shuffle", "simd_shuffle_xor", "simd_shuffle_up", "simd_shuffle_down",
   "quad_shuffle", "quad_shuffle_xor", "quad_shuffle_up", "quad_shuffle_down",
};

/* The last lane of each quad sits out, with 3 in the index's register. */
std::string
in_a_branch(const std::string &shuffle, const char *marks = "splits_quads")
{
   return "inputs; %4 = bitop %1, 3 table=8; if_icmp %4, 3 cond=ult nest=1;"
          "then: " +
          std::string(marks) + "; %5 = " + shuffle +
          "; else:; endif:; %6 = phi %5, 99; export %6 half=2";
}

TEST_F(Shuffles, AnInactiveLanesIndexDoesNotCount)
{
   inputs[2] = lanes_of([](unsigned lane) { return lane % 4 == 3 ? 3 : 0; });

   for (std::string shuffle : shuffles) {
      SCOPED_TRACE(shuffle);

      const std::string text = in_a_branch(shuffle + " %1, %2l");
      Lanes expected = lanes_of([&](unsigned lane) {
         return lane % 4 == 3               ? 99
                : shuffle == "simd_shuffle" ? 0
                : shuffle == "quad_shuffle" ? lane & ~3
                                            : lane;
      });

      settings.disable = nullptr;
      EXPECT_EQ(run(text).word(1), expected);

      settings.disable = "divergent_shuffle";
      ignore_hazards = true;
      EXPECT_NE(run(text).word(1), expected);
      ignore_hazards = false;
   }
}

TEST_F(Shuffles, R0hIsZeroWheneverTheMaskChanges)
{
   Listing guarded =
      after("divergent_shuffle",
            "inputs; if_icmp %1, 3 cond=ult nest=1; then: splits_quads;"
            "%4 = simd_shuffle %1, %2l; %5 = simd_shuffle %3, %2l;"
            "%6 = quad_shuffle %5, %3l; if_icmp %6, %4 nest=1;"
            "then:; else:; endif:; else:; endif:");

   EXPECT_COUNT(guarded.between("^entry:", "if_icmp"), "r0h = mov 0l", 1);
   EXPECT_EQ(guarded.between("^then:", "if_icmp").text(),
             "r0h = mov %2l; %4 = simd_shuffle %1, r0h; "
             "%5 = simd_shuffle %3, r0h; r0h = mov %3l; "
             "%6 = quad_shuffle %5, r0h; r0h = mov 0l");
}

TEST_F(Shuffles, OnlyTheLowHalfOfAnIndexIsCopied)
{
   EXPECT_COUNT(after("divergent_shuffle", in_a_branch("simd_shuffle %1, %2")),
                "r0h = mov %2l|simd_shuffle %1, r0h", 2);
}

TEST_F(Shuffles, NoValueIsAllocatedToR0h)
{
   Listing allocated =
      after("divergent_shuffle", "allocate",
            in_a_branch(
               "simd_shuffle %1, %2l;" +
               for_each(10, 19, "%$l = get_sr index=lane;") +
               for_each(10, 19, "local_store %$l, 0l, 0l format=i16 mask=x;")));

   EXPECT_COUNT(allocated, "^r0[lh]? = get_sr", 0);
}

TEST_F(Shuffles, WholeQuadsAndConstantIndicesPayNothing)
{
   for (const std::string &text : {in_a_branch("simd_shuffle %1, %2l", ""),
                                   in_a_branch("simd_shuffle %1, 5l")})
      EXPECT_COUNT(after("divergent_shuffle", text), "r0h", 0);
}

} // namespace
