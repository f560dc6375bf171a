/* SPDX-License-Identifier: MIT */

/* The model against what philipturner/metal-benchmarks measured on an M1. */

#include "machine.h"

namespace {

class Timing : public Machine {
 protected:
   Timing()
   {
      launch.model_cycles = true;
      binary.main.registers = 104;
      for (unsigned r = 0; r < 12; r++)
         inputs[r].fill(0);
   }

   double cycles_each(const std::string &code, unsigned times = 200)
   {
      EXPECT_RUNS(repeat(code + ";", times));
      return result.cycles / times;
   }

   const std::string load = "device_load r4, du0, 0 format=i32 mask=x;";
   const std::string four_adds = "fadd r2, r2, 1.0; fadd r3, r3, 1.0;"
                                 "fadd r4, r4, 1.0; fadd r5, r5, 1.0;";
};

TEST_F(Timing, ChainsAtFullOccupancy)
{
   EXPECT_NEAR(cycles_each("fadd r2, r2, 1.0"), 1.84, 0.01);
   EXPECT_NEAR(cycles_each(four_adds) / 4, 1.01, 0.01);
}

TEST_F(Timing, IssueCosts)
{
   const std::pair<const char *, double> costs[] = {
      {"icmpsel r2, r1, 0, 1, 2 cond=ueq", 1},
      {"imad r2, r1, r1, 0", 4},
      {"bfeil r2, 0, r1, 3 width=4", 4},
      {"bfeil r2, 0, r1, r1", 8},
      {"imad dr2, r1, r1, 0", 8},
      {"iadd dr2, dr4, dr6", 4.7},
      {"exp2 r2, r1", 4},
      {"rcp r2, r1", 6},
      {"rsqrt r2, r1", 8},
      {"simd_shuffle r2, r1, 0", 2},
      {"icmp_ballot r2, r1, 0 cond=ueq", 2},
   };

   for (auto [code, cost] : costs)
      EXPECT_NEAR(cycles_each(code), cost, 0.02) << code;
}

TEST_F(Timing, ThePipesOverlap)
{
   EXPECT_NEAR(cycles_each("rsqrt r6, r1;" + four_adds), 8, 0.02);
   EXPECT_NEAR(cycles_each("rsqrt r6, r1; imad r7, r1, r1, 0"), 12, 0.02);
}

/* When groups do little but wait, a scheduler's share of them wait together. */
TEST_F(Timing, OccupancyHidesLoadLatency)
{
   /* Past each of these counts a core holds 64 threads fewer, or at first 128.
    */
   double threads = 1024;

   for (unsigned halves : {104, 112, 128, 136, 144, 160, 184, 208, 232, 256}) {
      binary.main.registers = halves;

      for (unsigned latency : {550, 1100}) {
         launch.load_latency = latency;
         double expected = latency / (threads / 128);
         EXPECT_NEAR(cycles_each(load + "wait slot=0"), expected,
                     expected / 25);
      }

      threads -= halves == 104 ? 128 : 64;
   }
}

TEST_F(Timing, LoadsInFlightTogetherWaitOnce)
{
   std::string other = "device_load r5, du0, 1 format=i32 mask=x;";
   double together = cycles_each(load + other + "wait slot=0");
   double apart = cycles_each(load + "wait slot=0;" + other + "wait slot=0");

   EXPECT_NEAR(apart / together, 2, 0.05);
}

TEST_F(Timing, APreambleHidesNothing)
{
   preamble = load + "wait slot=0";
   EXPECT_RUNS("");
   EXPECT_NEAR(result.preamble_cycles, AGXC_SIM_LOAD_LATENCY, 3);
}

TEST_F(Timing, ALoopSlowsDownPastTwelveKilobytes)
{
   auto cycles_an_add = [&](unsigned bytes) {
      unsigned adds = bytes / 8;
      EXPECT_RUNS("again:;" + repeat("iadd r2, r3, 1;", adds) +
                  "iadd r1, r1, 1; while_icmp r1, 10 cond=ult nest=1;"
                  "jmp_exec_any again; pop_exec nest=1");
      return result.cycles / adds / 10;
   };

   EXPECT_NEAR(cycles_an_add(12000), 1, 0.01);
   EXPECT_GT(cycles_an_add(12600), 1.02);
}

} // namespace
