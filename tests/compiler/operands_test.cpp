/* SPDX-License-Identifier: MIT */

/* The passes that make operands fit: promote_constants, legalize and
 * lower_moves.
 */

#include "snippets.h"

namespace {

using Promote = Pass;
using LowerMoves = Pass;

class Legalize : public Pass {
 protected:
   /* How many moves an instruction needs. The encoder must then take it. */
   unsigned moves(const std::string &instr)
   {
      std::string text = "inputs;" + instr;
      if (instr[0] == '%')
         text += "; export %4l half=2";

      EXPECT_EQ(refusal(text), "");
      return after("legalize", text).count(" = mov ");
   }
};

TEST_F(Legalize, AnIntegerImmediateHasEightBits)
{
   EXPECT_EQ(moves("%4 = bitop %1, 255 table=8"), 0u);
   EXPECT_EQ(moves("%4 = bitop %1, 256 table=8"), 1u);
   EXPECT_EQ(moves("%4 = imad 300, 400, 500"), 3u);
   EXPECT_EQ(moves("%4 = icmpsel %1, 0xffffffff, 1, 0 cond=slt"), 1u);
}

TEST_F(Legalize, ANegativeAddendIsSubtracted)
{
   EXPECT_EQ(moves("%4 = iadd %1, 0xffffff01"), 0u);
   EXPECT_EQ(moves("%4l = iadd %1l, 0xfff0l"), 0u);

   EXPECT_EQ(run("inputs; %4 = iadd %1, 0xffffff01; export %4 half=2").word(1),
             lanes_of([&](unsigned lane) { return inputs[1][lane] - 255; }));

   /* Into 64 bits that word is a large positive number. */
   EXPECT_EQ(
      run("inputs; [%4 %5]64 = iadd %1, 0xffffff01; export %5 half=2").word(1),
      lanes_of([&](unsigned lane) { return inputs[1][lane] >= 255; }));
}

TEST_F(Legalize, AConstantTakesItsSmallestForm)
{
   const std::pair<std::string, const char *> cases[] = {
      {"%4 = iadd %1, 0xffffffff", "iadd %1, 1.neg$"},
      {"%4 = iadd %1, 0xffffl.sext", "iadd %1, 1l.neg$"},
      {"%4 = iadd %1, 0xfffffffb.neg", "iadd %1, 5$"},
      {"%4 = iadd %1, 0.neg", "iadd %1, 0$"},
      {"%4 = iadd %1, 0xffff0001", "mov 0xffffl"},
      {"%4 = iadd %1, 0xffff0000", "mov 0xffff0000"},
      {"%4 = iadd %1, 0xffff", "mov 0xffffl"},
      {"%4 = iadd %1, 0x10000", "mov 0x10000"},
      {"%4 = iadd %1, 0x7fffffff", "mov 0x7fffffff"},
      {"%4 = iadd %1, 0x80000001", "mov 0x80000001"},
      {"%4 = imad %1, 0xffffffff, 0", "mov 0xffffffff"},
      {"%4 = iadd %1, 0xffffffff saturate=1", "mov 0xffffffff"},
      {"%4 = bitop %1, 0xffff table=6", "mov 0xffffl"},
      {"%4 = icmpsel %1, 0x7000, 1, 0 cond=ult", "mov 0x7000l"},
      {"%4 = icmpsel %1, 0, 0x7000, 0 cond=ult", "mov 0x7000$"},
      {"%4 = device_load [u0 u1]64, 0xffff.sext format=i32 mask=x", "0xffff f"},

      /* 1, -1 and 1024 as floats */
      {"%4 = fmul %1, 0x3f800000.neg", "fmul %1, 0xbf800000$"},
      {"%4 = fmul %1, 0xbf800000.abs", "fmul %1, 0x3f800000$"},
      {"%4 = fmul %1, 0xbf800000.abs.neg", "fmul %1, 0xbf800000$"},
      {"%4 = fmul %1, 0x44800000", "mov 0x6400l"},
      {"%4 = fmul %1, 0x44800001", "mov 0x44800001"},
   };

   for (const auto &[instr, form] : cases)
      EXPECT_COUNT(after("legalize", "inputs;" + instr + ";" + stored("%4")),
                   form, 1);
}

/* The hardware would read the immediate as a small float. */
TEST_F(Legalize, AScanOfFloatsTakesNoImmediateButZero)
{
   for (std::string scan :
        {"simd_reduce", "simd_prefix", "quad_reduce", "quad_prefix"}) {
      auto moves_for = [&](const std::string &rest) {
         return after("legalize", "%4 = " + scan + rest + ";" + stored("%4"))
            .count("mov");
      };

      for (std::string op : {"fadd", "fmul", "fmin", "fmax"})
         EXPECT_EQ(moves_for(" 1 op=" + op), 1u) << scan << op;

      EXPECT_EQ(moves_for(" 0 op=fadd"), 0u) << scan;
      EXPECT_EQ(moves_for(" 1 op=iadd"), 0u) << scan;
   }
}

TEST_F(Legalize, AFloatImmediateIsAMinifloat)
{
   /* 31, -0.5 and 1/64; then 32, 1/128 and 0.1 */
   for (std::string fits : {"0x41f80000", "0xbf000000", "0x3c800000"})
      EXPECT_EQ(moves("%4 = fmul %1, " + fits), 0u) << fits;

   for (std::string wide : {"0x42000000", "0x3c000000", "0x3dcccccd"})
      EXPECT_EQ(moves("%4 = fmul %1, " + wide), 1u) << wide;

   /* A select's arms are raw bits. */
   EXPECT_EQ(moves("%4 = fcmpsel %1, 0x3f800000, 0x3f800000, 0 cond=lt"), 1u);
}

TEST_F(Legalize, AConstantKeepsItsValueInAHalf)
{
   inputs[1].fill(0x3f800000);
   inputs[2] = lanes_of([](unsigned lane) { return 0x8ff0 + lane; });

   Outcome outcome =
      run("inputs; %4 = fmul %1, 0x44800000;"
          "%5 = fmul %1, 0x44800001;"
          "%6 = icmpsel %2, 0x9000, 1, 0 cond=slt;"
          "export %4 half=2; export %5 half=4; export %6 half=6");

   EXPECT_EQ(outcome.word(1)[0], 0x44800000u);
   EXPECT_EQ(outcome.word(2)[0], 0x44800001u);
   EXPECT_EQ(outcome.word(3),
             lanes_of([](unsigned lane) { return lane < 16; }));
}

TEST_F(Legalize, ArithmeticTakesAnyNumberOfUniforms)
{
   EXPECT_EQ(moves("%4 = ffma u1, u255, u200h"), 0u);
}

TEST_F(Legalize, DataAndIndicesAreNotUniforms)
{
   const std::string word = " format=i32 mask=x";

   EXPECT_EQ(moves("device_store u2, [u0 u1]64, %1" + word), 1u);
   EXPECT_EQ(moves("device_store 0, [u0 u1]64, %1" + word), 1u);
   EXPECT_EQ(moves("%4 = device_load [u0 u1]64, u2" + word), 1u);
   EXPECT_EQ(moves("%4 = device_load [u0 u1]64, 0xffff" + word), 0u);
   EXPECT_EQ(moves("%4 = device_load [u0 u1]64, 0x10000" + word), 1u);
   EXPECT_EQ(moves("%4 = local_load u2l, 0l" + word), 0u);
   EXPECT_EQ(moves("local_atomic %1, u2l, 0l atomic=add"), 1u);
   EXPECT_EQ(moves("%4 = icmp_ballot %1, u2 cond=ult"), 1u);
}

TEST_F(Legalize, ABaseIsALowPairOfUniformsOrRegisters)
{
   auto base_of = [&](const std::string &pair) {
      return after("legalize", "emit",
                   "inputs; %4 = device_load [" + pair +
                      "]64, %1 format=i32 mask=x; export %4 half=2");
   };

   EXPECT_COUNT(base_of("u126 u127"), "device_load \\[u126", 1);

   for (const char *pair : {"u128 u129", "u2 u4", "u2 0"})
      EXPECT_COUNT(base_of(pair), "device_load \\[r", 1);
}

TEST_F(Legalize, NeighboursShareAMove)
{
   EXPECT_EQ(moves("%4 = imad %1, 1000, 1000"), 1u);
}

TEST_F(Legalize, AMoveServesUntil32InstructionsPassWithoutAUse)
{
   auto uses_after = [&](int distance) {
      return repeated(distance - 1, "fence;") + stored("1000");
   };

   EXPECT_EQ(moves(uses_after(40) + uses_after(32) + uses_after(32)), 1u);
   EXPECT_EQ(moves(uses_after(1) + uses_after(33)), 2u);
   EXPECT_EQ(moves(stored("1000") + if_around(stored("1000"))), 2u);
}

TEST_F(Legalize, TheLast16MovesAreRemembered)
{
   EXPECT_EQ(moves(repeated(2, repeated(16, stored("$")))), 16u);
   EXPECT_EQ(moves(repeated(17, stored("$")) + stored("2") + stored("1")), 18u);
}

/* A value has one register, so it cannot stand in two places of groups. */
TEST_F(Legalize, OnlyEqualGroupsShareTheirMoves)
{
   auto pair = [](const std::string &words) {
      return "local_store [" + words + "]32, 0l, 0l format=i32 mask=xy;";
   };

   EXPECT_EQ(moves(pair("7 7")), 2u);
   EXPECT_EQ(moves(pair("7 u2") + pair("7 u2")), 2u);
   EXPECT_EQ(moves(pair("7 8") + pair("7 9")), 4u);
   EXPECT_EQ(moves(pair("7 8") + pair("9 8")), 4u);
   EXPECT_EQ(moves(pair("7 8") + pair("8 7")), 4u);
   EXPECT_EQ(moves(pair("7 4") + pair("7 u2")), 4u);
   EXPECT_EQ(moves(pair("7 8") + stored("7")), 3u);

   /* The allocator assembles a group that has a value in it. */
   EXPECT_EQ(moves(pair("7 %1")), 0u);
}

TEST_F(Legalize, AConstantGroupIsMadeOnce)
{
   const std::string store =
      "device_store [1 2 3 4]32, [u0 u1]64, %1 format=i32 mask=xyzw;";

   EXPECT_COUNT(after("legalize", "emit", "inputs;" + store + store),
                "^r[1-9][0-9]* = mov_imm", 4);
}

TEST_F(Legalize, AnArmThatOnlySetsAConstantNeedsNoElse)
{
   Outcome outcome = run("inputs; if_icmp %1, 99 cond=ult nest=1; then:;"
                         "%4 = iadd %2, 1; else:; endif:; %5 = phi %4, 1000;"
                         "export %5 half=8");

   EXPECT_COUNT(program(), "else_", 0);
   EXPECT_EQ(outcome.word(4), lanes_of([&](unsigned lane) {
                return inputs[1][lane] < 99 ? inputs[2][lane] + 1 : 1000;
             }));
}

TEST_F(Legalize, OnlyOneEmptyArmHasItsConstantsSetEarly)
{
   auto early = [&](const std::string &then, const std::string &otherwise) {
      return after("legalize", "inputs; if_icmp %1, 0 nest=1; then:;" + then +
                                  "else:;" + otherwise +
                                  "endif:; %5 = phi 1, u2; %6 = phi %2, %3;" +
                                  stored("%5") + stored("%6"))
         .between("^entry", "^if_icmp")
         .without("preload")
         .text();
   };
   const std::string work = stored("%1");

   EXPECT_EQ(early(work, ""), "%7 = mov u2");
   EXPECT_EQ(early("", work), "%7 = mov 1");
   EXPECT_EQ(early("", ""), "%7 = mov u2");
   EXPECT_EQ(early(work, work), "");
   EXPECT_EQ(early(work, if_around(work)), "");
}

TEST_F(Legalize, ASamplerThatThePreambleLeftGoesByItsNumber)
{
   EXPECT_EQ(moves("%4l = sampler [u2]64, %1, %2l"), 1u);
   EXPECT_COUNT(program(), "%4l = mov %2l", 1);
   EXPECT_TRUE(info().uses_sampler_heap);
}

TEST_F(Legalize, RefusesWhatNoRegisterCouldHoldEither)
{
   EXPECT_SAYS(refusal("inputs; stack_map %1, 0x10000"),
               "stack_map is out of the hardware's range");
}

const std::string large_constants =
   "inputs; %4 = bitop %1, 0x12345678 table=6; %5 = imad %4, 1000, 200;"
   "%6 = bitop %5, 0x12345678 table=14; export %6 half=2";

TEST_F(Promote, LargeConstantsBecomeUniformsAfterTheDrivers)
{
   Listing promoted = after("promote_constants", large_constants);

   EXPECT_COUNT(promoted, "0x", 0);
   EXPECT_COUNT(promoted, "imad.*, 200", 1);
   EXPECT_COUNT(promoted, " u[0-7][^0-9]", 0);

   /* One word and one half */
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms + 3);
   expect_same_outcome(large_constants);
}

TEST_F(Promote, AWordStartsOnAnEvenHalf)
{
   settings.reserved_uniforms = 17;
   expect_same_outcome(large_constants);
}

TEST_F(Promote, NeedsTheKeysConsent)
{
   settings.secondary = true;
   EXPECT_COUNT(after("promote_constants", large_constants), " u[0-9]", 0);

   settings.secondary = settings.promote_constants = false;
   EXPECT_COUNT(after("promote_constants", large_constants), " u[0-9]", 0);
}

TEST_F(Promote, TheLastUniformsGoToLoops)
{
   settings.reserved_uniforms = 510;

   Listing promoted =
      after("promote_constants",
            "inputs; %4 = bitop %1, 0x11111111 table=6; loop:; %5 = phi %4, %6;"
            "%6 = imad %5, 0x22222222, 1; if_icmp %6, %2 cond=ult nest=1;"
            "then:; break; else:; endif:; endloop:; export %6 half=2");

   EXPECT_COUNT(promoted, "bitop %1, 0x11111111", 1);
   EXPECT_COUNT(promoted, "imad %5, u255", 1);
   EXPECT_EQ(info().uniforms, 512u);
}

TEST_F(Promote, TheLastWordGoesToTheMostUsesPerHalf)
{
   auto left_with = [&](const std::vector<std::string> &constants) {
      std::string text = "inputs;";

      for (const std::string &constant : constants)
         text += "r9 = bitop %1, " + constant + " table=6;";

      return after("promote_constants", text);
   };
   const std::string a = "0xaaaaaaaa", b = "0xbbbbbbbb", half = "0xcccc";

   settings.reserved_uniforms = 510;
   EXPECT_COUNT(left_with({a, b, b}), b, 0);
   EXPECT_COUNT(left_with({a, a, b}), a, 0);
   EXPECT_COUNT(left_with({a, half}), half, 0);
   EXPECT_COUNT(left_with({a, a, a, half}), a, 0);
   EXPECT_COUNT(left_with({a, a, a, a, a, half, half, half}), half, 0);
   EXPECT_COUNT(left_with({a, half, "0xdddd"}), "0x", 1);

   /* The choice between equals does not depend on their order. */
   EXPECT_COUNT(left_with({a, b}), a, 0);
   EXPECT_COUNT(left_with({b, a}), a, 0);

   settings.reserved_uniforms = 509;
   EXPECT_COUNT(left_with({a, a, a, half}), "0x", 1);
}

TEST_F(Promote, AConstantAndItsNegationShareAUniform)
{
   after("promote_constants",
         "inputs; r9 = iadd %1, 1000; r9 = iadd %1, 1000.neg");
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms + 1);
}

TEST_F(Promote, LeavesWhatCouldNotReadTheUniform)
{
   after("promote_constants", "inputs;" + stored("1000") + if_around("") +
                                 "%4 = phi 1000, 0; %5 = mov [1000l %1l]32;");
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms);

   /* A level of detail must be below half 256. */
   for (unsigned reserved : {255, 256}) {
      settings.reserved_uniforms = reserved;
      EXPECT_COUNT(after("promote_constants",
                         "inputs; [%4 %5 %6 %7]32 = texture_sample [%1 %2]32, "
                         "0x3c00l, none, 0l, 0l dim=2d lod=explicit mask=x"),
                   "0x3c00l", reserved == 256);
   }
}

TEST_F(Promote, APreambleRunsOnceAndGetsNone)
{
   after(
      "preamble", "promote_constants",
      "inputs; %4 = imad u2, 0x12345, 0; %5 = iadd %4, %1; export %5 half=2");
   EXPECT_COUNT(preamble(), "0x12345", 1);
}

TEST_F(Promote, MoreConstantsThanUniformsStillRun)
{
   expect_same_outcome("inputs; %99 = mov %1;" +
                       for_each(100, 399, "%$ = imad %$-1, 0x$0001, %2;") +
                       "export %399 half=2");
}

TEST_F(LowerMoves, UsesLogicForRegistersAndMovImmForConstants)
{
   EXPECT_EQ(after("lower_moves", "r1 = preload half=2; r1 = mov r1;"
                                  "r2 = mov r1; r3 = mov 0x12345678;"
                                  "r4h = mov u1l; r2 = mov [r2l r2h]32")
                .opcodes(),
             "bitop mov_imm bitop");
   EXPECT_COUNT(program(), "preload", 0);
}

TEST_F(LowerMoves, MovesKeepEveryBitAndExtendWithZeroes)
{
   /* A denormal and a NaN with a payload, which a float move would lose */
   inputs[1] = lanes_of([](unsigned lane) { return lane ? 0xffc1ffff : 1; });
   inputs[2].fill(0xffff8001);
   inputs[3].fill(0xffffffff);

   Outcome outcome = run("r4 = mov r1; r2 = mov r2l; r3 = mov 0x8002l;"
                         "export r4 half=8; export r2 half=4; export r3 half=6",
                         "lower_moves");

   EXPECT_EQ(outcome.word(4), inputs[1]);
   EXPECT_EQ(outcome.word(2)[0], 0x8001u);
   EXPECT_EQ(outcome.word(3)[0], 0x8002u);
}

} // namespace
