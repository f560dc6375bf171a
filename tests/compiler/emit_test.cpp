/* SPDX-License-Identifier: MIT */

/* The ends of a program, and the layout of the binary. */

#include <cstring>

#include "pass.h"

namespace {

using Frame = Pass;

class Emit : public Pass {
 protected:
   agxc_sim_binary emitted(const std::string &text, const char *first = "frame")
   {
      after(first, "emit", text);
      return shim_binary(shim.get());
   }

   static std::string hex(const agxc_sim_code &code)
   {
      std::string digits;

      for (size_t i = 0; i < code.size; i++) {
         char pair[3];
         snprintf(pair, sizeof(pair), "%02x",
                  static_cast<const uint8_t *>(code.bytes)[i]);
         digits += pair;
      }

      return digits;
   }

   /* applegpu's encodings of a stop and of eight traps */
   const std::string ending = "8800" + for_each(1, 8, "0800");
};

TEST_F(Frame, EndsWithOneStopUnlessAPartFollows)
{
   EXPECT_EQ(after("frame", "r1 = mov_imm 1").opcodes(), "mov_imm stop");
   EXPECT_EQ(after("frame", "stop").opcodes(), "stop");

   settings.no_stop = true;
   EXPECT_EQ(after("frame", "r1 = mov_imm 1").opcodes(), "mov_imm");
}

TEST_F(Frame, AsksFirstForTheWordsUsedAndTenMoreInFours)
{
   for (auto [bytes, words] : {std::pair{8u, 12u}, {16u, 16u}, {400u, 112u}}) {
      settings.array_bytes = bytes;

      Listing framed =
         after("frame", "emit",
               "if_icmp r1, 0 nest=1; then:; r1 = mov_imm 1; else:; endif:");

      EXPECT_EQ(framed.lines[1], "stack_adjust words=" + std::to_string(words));
      EXPECT_EQ(info().stack_words, words);
   }
}

TEST_F(Frame, RefusesAStackPastTheLimit)
{
   settings.array_bytes = 128 * 1024;
   EXPECT_SAYS(refusal(""), "the limit is 128 KiB");
}

TEST_F(Frame, GivesTheStackBackInTheSampleLoop)
{
   settings.stage = AGXC_SIM_FRAGMENT;
   settings.inside_sample_loop = settings.no_stop = true;
   settings.array_bytes = 8;

   EXPECT_EQ(after("frame", "r1 = mov_imm 1").text(),
             "stack_adjust words=12; r1 = mov_imm 1; stack_adjust words=-12");
}

TEST_F(Frame, AVertexShaderClosesItsVaryings)
{
   settings.stage = AGXC_SIM_VERTEX;

   Listing framed = after("frame", "st_vary 0l, r5; st_vary 1l, r6");
   EXPECT_COUNT(framed, "last", 1);
   EXPECT_COUNT(framed, "r6.*last", 1);

   EXPECT_EQ(after("frame", "").opcodes(), "no_varyings stop");

   /* A prolog leaves that to the main part. */
   settings.secondary = settings.no_stop = true;
   EXPECT_EQ(after("frame", "").opcodes(), "");
}

/* The driver skips a shader of one instruction. */
TEST_F(Emit, OnlyAnEmptyShaderCountsOneInstruction)
{
   EXPECT_EQ(hex(emitted("").main), ending);
   EXPECT_EQ(info().instrs, 1u);

   settings.no_stop = true;
   emitted("r1 = mov_imm 1");
   EXPECT_NE(info().instrs, 1u);
}

TEST_F(Emit, APartHasNothingAroundItsCode)
{
   settings.no_stop = settings.secondary = true;

   agxc_sim_binary binary = emitted("inputs; %4 = iadd %1, 1000;"
                                    "export %4 half=2",
                                    "optimize");

   EXPECT_EQ(binary.main.address, 0u);
   EXPECT_EQ(hex(binary.main).find("0800"), std::string::npos);
   EXPECT_EQ(simulate().word(1)[0], inputs[1][0] + 1000);
}

TEST_F(Emit, ConstantsComeFirstAndProgramsStartOnCacheLines)
{
   agxc_sim_binary binary =
      emitted("inputs; %4 = rcp u2; %5 = bitop %1, 0x12345678 table=6;"
              "%6 = fmul %5, %4; export %6 half=2",
              "optimize");
   uint32_t constant;

   ASSERT_EQ(binary.constant_halves, 2u);
   memcpy(&constant, binary.constants, sizeof(constant));
   EXPECT_EQ(constant, 0x12345678u);
   EXPECT_LT(binary.constants, binary.main.bytes);

   for (const agxc_sim_code &code : {binary.main, binary.preamble}) {
      ASSERT_GT(2 * code.size, ending.size());
      EXPECT_EQ(code.address % 128, 0u);
      EXPECT_EQ(hex(code).substr(2 * code.size - ending.size()), ending);
   }
}

TEST_F(Emit, JumpsCountBytesFromTheirOwnStart)
{
   settings.no_stop = true;

   /* Each jump is six bytes, the last four its offset, and a stop is two. */
   std::string bytes =
      hex(emitted("label offset=0; jmp_exec_none offset=1;"
                  "stop; label offset=1; jmp_exec_any offset=0")
             .main);

   EXPECT_EQ(bytes.substr(4, 8), "08000000");
   EXPECT_EQ(bytes.substr(20, 8), "f8ffffff");
}

TEST_F(Emit, RefusesWhatItCannotEncode)
{
   EXPECT_SAYS(refusal("r1 = iadd r1, 256", "emit"), "the largest is 255");
   EXPECT_SAYS(refusal("r1 = fmul r1, 0x3dcccccd", "emit"), "0x3dcccccd: ");
   EXPECT_SAYS(refusal("r1 = mov r2", "emit"), "no pass has lowered it");
   EXPECT_SAYS(refusal("%1 = rcp r2", "emit"), "rcp");
}

TEST_F(Emit, DeclaresEveryRegisterThatItTouches)
{
   emitted("%1 = preload half=110; export %1h half=2", "legalize");
   EXPECT_EQ(info().registers, 112u);
   EXPECT_EQ(info().threads, 896u);
}

} // namespace
