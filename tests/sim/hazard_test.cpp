/* SPDX-License-Identifier: MIT */

/* Each hazard, beside the nearest code that keeps the rule. */

#include "machine.h"

namespace {

class Hazard : public Machine {
 protected:
   Hazard()
   {
      inputs[1] = lanes_of([](unsigned l) { return l; });
   }

   const std::string load = "device_load r4, du0, 0 format=i32 mask=x;";
   const std::string store = "device_store r1, du0, 0 format=i32 mask=x;";
   const std::string low_lanes =
      "mov_imm r0l, 0; if_icmp r1, 8 cond=ult nest=1;";
};

TEST_F(Hazard, AReportNamesTheAddressTheInstructionAndTheThread)
{
   binary.main.address = 0x80;
   EXPECT_EQ(run(low_lanes + "mov_imm r2, 1; pop_exec nest=1; iadd r3, r2, 1"),
             AGXC_SIM_UNWRITTEN);

   EXPECT_EQ(result.address, 0x80u + 4 + 6 + 6 + 6);
   EXPECT_EQ(result.thread.index, 8u);
   EXPECT_STREQ(error.message,
                "0x96: r2l is read but unwritten (iadd r3, r2, 1; "
                "thread 8 of workgroup 0,0,0)");
}

TEST_F(Hazard, UseBeforeTheWait)
{
   EXPECT_RUNS(load + "wait slot=0; iadd r5, r4, 1");
   EXPECT_STOPS(load + "iadd r5, r4h, 1", MISSING_WAIT, "r4h");
   EXPECT_STOPS(load + "wait slot=1; bitop r5, r4, 0 table=10", MISSING_WAIT,
                "slot 0");
   EXPECT_STOPS(load + "mov_imm r4, 0", MISSING_WAIT, "r4l");
   EXPECT_STOPS(load + load, MISSING_WAIT, "r4l");

   launch.ignore_hazards = true;
   EXPECT_RUNS(load + "iadd r5, r4, r9");
}

TEST_F(Hazard, ATextureClaimsFourRegistersWhateverItsMask)
{
   std::string fetch =
      "texture_load r4_r5_r6_r7, r1, _, _, 0, 0, _ dim=1d mask=y;";

   EXPECT_RUNS(fetch + "wait slot=0; iadd r8, r4, 1");
   EXPECT_STOPS(fetch + "mov_imm r7, 0", MISSING_WAIT, "r7l");
   EXPECT_STOPS("mov_imm r5, 0;" + fetch + "wait slot=0; iadd r8, r5, 1",
                UNWRITTEN, "r5l");
}

TEST_F(Hazard, ASlotHoldsEightAndStoresCount)
{
   EXPECT_RUNS(repeat(store, 8) + "wait slot=0;" + store);
   EXPECT_STOPS(repeat(store, 8) + load, SLOT_FULL, "slot 0");
}

TEST_F(Hazard, BarriersNeedDrainedSlots)
{
   EXPECT_RUNS(store +
               "wait slot=0; memory_barrier a=1 b=2 c=9; threadgroup_barrier");
   EXPECT_STOPS(store + "threadgroup_barrier", MISSING_WAIT, "barrier");
   EXPECT_STOPS(store + "memory_barrier a=1 b=2 c=9", MISSING_WAIT, "barrier");

   preamble = "threadgroup_barrier";
   EXPECT_STOPS("", BAD_BARRIER, "in the preamble");
}

TEST_F(Hazard, UnwrittenRegisters)
{
   EXPECT_RUNS(low_lanes + "mov_imm r2, 1; iadd r3, r2, 1; pop_exec nest=1");
   EXPECT_STOPS("mov_imm r2l, 1; fadd r3, r2, 1.0", UNWRITTEN, "r2h");
   EXPECT_STOPS("device_store r2, du0, 0 format=i32 mask=x", UNWRITTEN, "r2l");
   EXPECT_STOPS("mov_imm r0l, 0; if_icmp r2, 0 cond=ueq nest=1", UNWRITTEN,
                "r2l");
   EXPECT_STOPS("if_icmp r1, 0 cond=ueq nest=1", UNWRITTEN, "r0l");
   EXPECT_STOPS("simd_shuffle r4, r1, r2l", UNWRITTEN, "r2l");
   EXPECT_STOPS("simd_shuffle r4, r2, 0", UNWRITTEN, "r2l");

   /* An else asks the lanes that are not active. */
   EXPECT_STOPS(low_lanes + "mov_imm r2, 1; else_icmp r2, 1 cond=ueq nest=1",
                UNWRITTEN, "thread 8 ");
}

TEST_F(Hazard, CopiesPassOnWhatIsUnwritten)
{
   std::string copy =
      "mov_imm r2l, 1; mov_imm r3, 0; bitop r3, r2, 0 table=10;";
   EXPECT_RUNS(copy + "iadd r4, r3l, 1");
   EXPECT_STOPS(copy + "iadd r4, r3h, 1", UNWRITTEN, "r3h");

   std::string rotate = "mov_imm r2l, 1; extr r2, r2, r2, 16;";
   EXPECT_RUNS(rotate + "iadd r4, r2h, 1");
   EXPECT_STOPS(rotate + "iadd r4, r2l, 1", UNWRITTEN, "r2l");

   std::string swap = "bitop r1, r1, r2 table=6; bitop r2, r1, r2 table=6;"
                      "bitop r1, r1, r2 table=6;";
   EXPECT_RUNS(swap + "iadd r4, r2, 1");
   EXPECT_EQ(output(4)[5], 6u);
   EXPECT_STOPS(swap + "iadd r4, r1, 1", UNWRITTEN, "r1l");

   EXPECT_RUNS("icmpsel r3, r1, 32, r1, r2 cond=ult; iadd r4, r3, 1");
   EXPECT_STOPS("icmpsel r3, r1, 9, r1, r2 cond=ult; iadd r4, r3, 1", UNWRITTEN,
                "thread 9 ");
}

TEST_F(Hazard, DiscardedRegisters)
{
   EXPECT_RUNS("iadd r2, r1.discard, r1; mov_imm r1, 0; iadd r3, r1, 1");
   EXPECT_RUNS("iadd r1, r1.discard, 1; iadd r2, r1, 1");
   EXPECT_EQ(output(2)[3], 5u);

   EXPECT_STOPS("iadd r2, r1.discard, 1; iadd r3, r1, 1", DISCARDED, "r1l");
   EXPECT_STOPS(
      "iadd r2, r1.discard, 1; bitop r3, r1, 0 table=10; iadd r4, r3, 1",
      DISCARDED, "r3l");
   EXPECT_STOPS(low_lanes +
                   "iadd r1, r1.discard, 1; pop_exec nest=1; iadd r2, r1, 1",
                DISCARDED, "thread 8 ");
}

TEST_F(Hazard, ASpillOfADiscardedRegisterHoldsAWrongValue)
{
   binary.main.stack_words = 4;
   EXPECT_RUNS("stack_adjust words=4; iadd r2, r1.discard, 1;"
               "stack_store r1, 0 format=i32 mask=x;"
               "stack_load r4, 0 format=i32 mask=x; wait slot=0");
   EXPECT_NE(output(4)[3], 3u);
}

TEST_F(Hazard, DeclaredCounts)
{
   binary.main.registers = 9;
   binary.uniforms = 8;

   EXPECT_RUNS("iadd r4l, u3, 0");
   EXPECT_STOPS("mov_imm r4, 0", UNDECLARED, "r4h is above the 9 halves");
   EXPECT_STOPS("iadd r2, u4l, 0", UNDECLARED, "u4l is above the 8 halves");

   preamble = "mov_imm r1, 0; uniform_store r1l_r1h, 7 mask=xy";
   EXPECT_STOPS("", UNDECLARED, "8 uniform halves");
}

TEST_F(Hazard, UnwrittenUniforms)
{
   EXPECT_RUNS("iadd r2, u15, 0");
   EXPECT_STOPS("iadd r2, u16, 0", UNWRITTEN, "u16l");
}

TEST_F(Hazard, TheStackMustBeAdjustedAndDeclared)
{
   binary.main.stack_words = 4;

   EXPECT_STOPS("stack_store r1, 0 format=i32 mask=x", BAD_STACK,
                "before stack_adjust");
   EXPECT_STOPS("stack_adjust words=8", BAD_STACK, "8 words, of 4");
   EXPECT_STOPS("stack_adjust words=-4", BAD_STACK, "-4 words");
}

TEST_F(Hazard, APartHandsOverWithNothingPending)
{
   binary.falls_off_end = true;

   EXPECT_RUNS(load + "wait slot=0;" + store);
   EXPECT_STOPS(load, MISSING_WAIT, "next part");
   EXPECT_STOPS(low_lanes, BAD_ORDER, "inactive at the end");
}

TEST_F(Hazard, TheStepLimit)
{
   launch.step_limit = 3;

   EXPECT_RUNS("mov_imm r2, 0; mov_imm r2, 1");
   EXPECT_STOPS("again:; jmp_exec_any again", STEP_LIMIT, "limit of 3");
}

TEST_F(Hazard, CodeThatCannotRun)
{
   EXPECT_STOPS("trap", BAD_INSTRUCTION, "trap");
   EXPECT_STOPS(
      "jmp_exec_any end; stop; end:; mov_imm r2, 0; jmp_exec_any offset=-4",
      BAD_INSTRUCTION, "target");
   EXPECT_STOPS("mov_imm r2, 0; .long 0xffffffff", BAD_INSTRUCTION, "0x6: ");
   EXPECT_STOPS("device_load r4l, du0, 0 format=i32 mask=x", BAD_INSTRUCTION,
                "do not fit");
   EXPECT_STOPS("get_sr r2 index=backfacing", UNSUPPORTED, "special register");
   EXPECT_STOPS("iter r2, 0, _ channels=1", UNSUPPORTED, "varyings");
   EXPECT_STOPS("unknown_101c", UNSUPPORTED, "no source");
}

} // namespace
