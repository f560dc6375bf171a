/* SPDX-License-Identifier: MIT */

/* The passes that make operands fit: promote_constants, legalize and
 * lower_moves.
 */

#include "pass.h"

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
