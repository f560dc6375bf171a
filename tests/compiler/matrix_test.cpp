/* SPDX-License-Identifier: MIT */

/* The registers of matrix instructions. The simulator stops at an overlap. */

#include "pass.h"

namespace {

class MatrixRegisters : public Pass {
 protected:
   /* The moves in the loop of a program that has no bitop of its own */
   unsigned moves_in_loop(const std::string &text)
   {
      return after("legalize", "lower_moves", text)
         .between("^loop", "^endloop")
         .count("bitop");
   }
};

/* Two accumulators of floats and one of halves, from the given values */
std::string
accumulate(const std::string &word, const std::string &half)
{
   return "loop:; %10 = phi 0, %11;" +
          for_each(20, 23, "%$ = phi " + word + ", %$+20;") +
          for_each(24, 25, "%$l = phi " + half + ", %$+20l;") +
          "[%12l %13l %14l %15l]16 = local_load %10l, 0l format=i16 mask=xyzw;"
          "[%30 %31]32 = simd_matrix_ffma [%12l %13l]16, [%14l %15l]16, "
          "[%20 %21]32;"
          "[%42 %43]32 = simd_matrix_ffma [%14l %15l]16, [%12l %13l]16, "
          "[%22 %23]32;"
          "[%40 %41]32 = simd_matrix_ffma [%14l %15l]16, [%12l %13l]16, "
          "[%30 %31]32;"
          "[%44l %45l]16 = simd_matrix_hfma [%12l %13l]16, [%14l %15l]16, "
          "[%24l %25l]16;"
          "%11 = iadd %10, 8; if_icmp %11, 64 cond=ugt nest=1;"
          "then:; break; else:; endif:; endloop:;"
          "device_store [%40 %42 %41 %43]32, [u0 u1]64, 0 format=i32 mask=xyzw;"
          "device_store [%45l %44l]16, [u0 u1]64, 8 format=i16 mask=xy";
}

TEST_F(MatrixRegisters, AccumulatorsStayInPlace)
{
   EXPECT_EQ(moves_in_loop(accumulate("0", "0l")), 0u);
}

TEST_F(MatrixRegisters, AccumulatorsStayInPlaceWhenOneValueStartsThemAll)
{
   EXPECT_EQ(moves_in_loop("inputs; %4 = fadd %1, %2; %5l = fadd %1, %3;" +
                           accumulate("%4", "%5l")),
             0u);
}

/* A and B die and C lives on, so theirs are the registers that come free. */
TEST_F(MatrixRegisters, AResultKeepsClearOfAAndB)
{
   const std::string text =
      "inputs;" + for_each(4, 9, "%$ = fmul %1, %$-3;") +
      "[%10 %11]32 = simd_matrix_ffma [%4 %5]32, [%6 %7]32, [%8 %9]32;"
      "[%12 %13]32 = simd_matrix_ffma [%10 %11]32, [%10 %11]32, [%10 %11]32;"
      "[%14l %15l]16 = simd_matrix_hfma [%12l %12h]16, [%13h %13l]16, "
      "[%12l %12h]16;"
      "export %14l half=2; export %15l half=3; export %8 half=4;"
      "export %9 half=6";
   Outcome roomy = run(text);

   settings.register_budget = 1;
   EXPECT_EQ(run(text).halves, roomy.halves);
}

/* Two loads of a column-major B give two tiles, and each is used twice. */
TEST_F(MatrixRegisters, ATileIsPairedOnceForAllItsUses)
{
   const std::string text =
      "inputs; %4 = get_sr index=lane;"
      "[%5l %6l %7l]16 = device_load [u0 u1]64, %4 format=i16 mask=xyz shift=2;"
      "[%8l %9l %10l]16 = device_load [u0 u1]64, %4 format=i16 mask=xyz;"
      "[%20 %21]32 = simd_matrix_ffma [%1l %1h]16, [%5l %8l]16, [0 0]32;"
      "[%22 %23]32 = simd_matrix_ffma [%1l %1h]16, [%7l %10l]16, [%20 %21]32;"
      "[%24 %25]32 = simd_matrix_ffma [%2l %2h]16, [%5l %8l]16, [%22 %23]32;"
      "[%26 %27]32 = simd_matrix_ffma [%2l %2h]16, [%7l %10l]16, [%24 %25]32;"
      "device_store [%26 %27]32, [u0 u1]64, %4 format=i32 mask=xy shift=1";

   EXPECT_COUNT(after("pair_factors", "lower_moves", text), "bitop|bfi", 2);

   inputs[1] = lanes_of([](unsigned l) { return 0x3c004000 + l; });
   inputs[2] = lanes_of([](unsigned l) { return 0xb8003400 + l; });
   for (unsigned i = 0; i < memory.size(); i++)
      memory[i] = 0x38003800 + (i * 0x30007 & 0x03ff03ff);

   expect_same_outcome(text);
}

TEST_F(MatrixRegisters, OnlyElementsThatOtherGroupsHoldApartArePaired)
{
   auto copies = [&](const std::string &a, const std::string &c = "%1 %2") {
      return after("pair_factors",
                   "inputs; [%4 %5 %6 %7]32 = local_load 0l, 0l format=i32 "
                   "mask=xyzw; [%8 %9]32 = simd_matrix_ffma [" +
                      a + "]32, [%2 %3]32, [" + c + "]32; export %8 half=2")
         .count("mov");
   };

   for (const char *apart : {"%5 %6", "%5 %4", "%4 %7", "%4 %1", "%1 %5"})
      EXPECT_EQ(copies(apart), 2u) << apart;

   for (const char *free : {"%4 %5", "%6 %7", "%1 %3", "%4 0", "0 %4"})
      EXPECT_EQ(copies(free), 0u) << free;

   EXPECT_EQ(copies("%4 %5", "%5 %6"), 0u);
}

TEST_F(MatrixRegisters, TheLast32PairsAreRemembered)
{
   auto pairings = [&](int tiles) {
      const std::string uses = for_each(
         10, 9 + tiles,
         "[r8 r9]32 = simd_matrix_ffma [%1l %1h]16, [%4l %$l]16, [0 0]32;");

      return after(
                "pair_factors",
                "inputs; [%4l %5l]16 = local_load 0l, 0l format=i16 mask=xy;" +
                   for_each(10, 9 + tiles, "%$l = mov $l;") + uses + uses)
         .count("bfi");
   };

   EXPECT_EQ(pairings(32), 32u);
   EXPECT_GT(pairings(33), 33u);
}

TEST_F(MatrixRegisters, AnOperandKeepsItsConversion)
{
   EXPECT_COUNT(after("optimize",
                      "inputs; %4 = fadd %1l, 0x8000l; %5 = fadd %1h, 0x8000l;"
                      "[%6 %7]32 = simd_matrix_ffma [%4 %5]32, [%2 %3]32, "
                      "[%4 %5]32; export %6 half=2"),
                "fadd", 2);
}

TEST_F(MatrixRegisters, NeverRunsWithNoLaneActive)
{
   EXPECT_BEFORE(
      after("legalize", "skip_inactive",
            "inputs; if_icmp u2, 0 nest=1; then:;"
            "[%4 %5]32 = simd_matrix_ffma [%1l %1h]16, "
            "[%2l %2h]16, [%3 %3]32;"
            "local_store %4, 0l, 0l format=i32 mask=x; else:; endif:"),
      "jmp_exec_none", "simd_matrix");
}

} // namespace
