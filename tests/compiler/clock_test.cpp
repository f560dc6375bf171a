/* SPDX-License-Identifier: MIT */

#include "schedule_fixture.h"

namespace {

const std::string texture =
   "%? = texture_sample [%1 %2]32, none, none, 3l, 1l dim=2d mask=x;";

class Clock : public SchedulerPart {
 protected:
   /* A preamble with no registers to spare keeps its order. */
   shim_schedule in_order(const std::string &body)
   {
      shader.is_preamble = true;
      read(body);
      return shim_hide_latency(shim.get(), 0, 0);
   }

   unsigned elapsed(const std::string &body)
   {
      return in_order(body).elapsed;
   }

   static std::string loads(int count)
   {
      return repeat(count, device_load("%?"));
   }
};

TEST_F(Clock, CostsAreTheMeasuredOnes)
{
   const std::string rest = " = device_load [u0]64, %1 format=";
   const std::pair<std::string, std::vector<int>> cases[] = {
      /* Issue, time in its pipe, latency */
      {"%4 = fadd %1, %2;", {10, 0, 22}},
      {"%4 = icmpsel %1, %2, %1, %2;", {10, 0, 47}},
      {"%4l = icmpsel %1, %2, %1l, %2l;", {10, 0, 22}},
      {"[%4 %5]64 = iadd [%1 %2]64, %3;", {47, 0, 110}},
      {"%4 = rcp %1;", {10, 60, 65}},
      {"%4 = bfeil 0, %1, 3l;", {10, 40, 40}},
      {"%4 = bfeil 0, %1, %2l;", {10, 80, 120}},
      {"fence;", {10, 0, 0}},
      {texture, {20, 160, 2650}},
      {local_load("%4"), {20, 0, 900}},

      /* Each word after the first takes a cycle. */
      {device_load("%4"), {20, 0, 4000}},
      {"[%4l %5l %6l]16" + rest + "i16 mask=xyz;", {30, 0, 4000}},
      {"[%4 %5]32" + rest + "i32 mask=xy;", {30, 0, 4000}},
      {"[%4 %5 %6 %7]32" + rest + "i32 mask=xyzw;", {50, 0, 4000}},
   };

   for (const auto &[instr, expected] : cases) {
      read(instr);
      shim_node node = shim_time_block(shim.get(), 0).nodes[0];

      EXPECT_EQ(std::vector({node.issue, node.occupancy, node.latency}),
                expected)
         << instr;
   }
}

/* Other groups can use a stall, except for 8 ticks of one on an operand. */
TEST_F(Clock, TellsTimeThatIsBusyFromTimeThatPasses)
{
   const std::string rcp = "%? = rcp %1;";
   const struct {
      std::string body;
      unsigned busy, elapsed;
   } cases[] = {
      {"", 0, 0},
      {adds(3), 30, 30},
      {"%4 = fadd %1, %2;" + use("%4"), 20 + 8, 22 + 10},
      {"%4 = fadd %1, %2;" + adds(1) + use("%4"), 30 + 1, 22 + 10},
      {"%4 = fadd %1, %2;" + adds(2) + use("%4"), 40, 40},
      {"%4 = icmpsel %1, %2, %1, %2;" + use("%4"), 20 + 8, 47 + 10},
      {local_load("%4") + use("%4"), 30 + 8, 900 + 10},
      {device_load("%4") + use("%4"), 30, 4000 + 10},
      {local_store("%1") + adds(1), 30, 30},

      /* A pipe works beside the port. */
      {rcp + rcp, 120, 120},
      {rcp + rcp + adds(11), 130, 60 + 120},
      {rcp + adds(5) + rcp + adds(6), 130, 130},
      {repeat(3, texture), 3 * 160, 40 + 2650},
   };

   for (const auto &c : cases) {
      shim_schedule timed = in_order(c.body);

      EXPECT_EQ(timed.busy, c.busy) << program();
      EXPECT_EQ(timed.elapsed, c.elapsed) << program();
   }
}

TEST_F(Clock, ABarrierAndTheEndOfABlockWaitForBothSlots)
{
   EXPECT_EQ(elapsed(loads(1)), 4000u);
   EXPECT_EQ(elapsed(loads(9)), 160 + 4000u);
   EXPECT_EQ(elapsed(loads(9) + "threadgroup_barrier;"), 160 + 4000 + 10u);
   EXPECT_EQ(elapsed(loads(1) + adds(500)), 20 + 5000u);
}

TEST_F(Clock, WhatFollowsAStoreDoesNotWaitForIt)
{
   EXPECT_EQ(elapsed("device_store %1, [u0]64, 0 format=i32 mask=x;" +
                     device_load("%4")),
             20 + 4000u);
}

TEST_F(Clock, UpToEightLoadsWithin48CyclesShareAWait)
{
   auto arrival = [&](const std::string &others) {
      return elapsed(device_load("%4") + others + use("%4") + adds(99)) - 1000;
   };

   EXPECT_EQ(arrival(loads(7)), 140 + 4000u);
   EXPECT_EQ(arrival(loads(8)), 140 + 4000u);
   EXPECT_EQ(arrival(adds(46) + loads(1)), 480 + 4000u);
   EXPECT_EQ(arrival(adds(47) + loads(1)), 4000u);
   EXPECT_EQ(arrival(repeat(2, adds(30) + loads(1))), 640 + 4000u);
   EXPECT_EQ(arrival(texture), 4000u);
}

TEST_F(Clock, ALoadJoinsAnOpenBatchRatherThanTakeAnEmptySlot)
{
   /* %4 leaves the first slot empty at 4000, just after %5 takes the second. */
   EXPECT_EQ(elapsed(device_load("%4") + adds(390) + device_load("%5") +
                     use("%4") + loads(1) + use("%5") + adds(99)),
             4010 + 4000 + 1000u);
}

TEST_F(Clock, ALoadWithNoSlotHoldsUpTheYoungerBatch)
{
   const std::string two = device_load("%4") + adds(50) + device_load("%5");

   EXPECT_EQ(elapsed(two + adds(50) + loads(1) + use("%4") + adds(199)),
             4000 + 2000u);
   EXPECT_EQ(elapsed(two + adds(50) + loads(1) + use("%5") + adds(199)),
             1040 + 4000 + 2000u);

   /* Now the younger is in the first slot. */
   EXPECT_EQ(elapsed(two + use("%4") + device_load("%6") + adds(47) + loads(1) +
                     use("%6") + adds(99)),
             4500 + 4000 + 1000u);
}

TEST_F(Clock, ALoadWaitsForTheOlderBatchIfTheYoungerIsFull)
{
   EXPECT_EQ(elapsed(loads(16)), 300 + 4000u);
   EXPECT_EQ(elapsed(loads(17)), 140 + 4000 + 4000u);
}

TEST_F(Clock, CountsTheLoadsThatCouldStartAndDelayNoOther)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"", 16},
      {loads(1), 15},
      {loads(9), 7},
      {loads(16), 0},
      {loads(1) + adds(46), 15},
      {loads(1) + adds(47), 8},
      {loads(1) + adds(397), 8},
      {loads(1) + adds(398), 16},
      {loads(3) + adds(400) + loads(1), 15},
      {loads(1) + adds(50) + loads(1) + adds(350) + loads(2), 6},
   };

   for (const auto &c : cases) {
      read(c.first);
      EXPECT_EQ(shim_open_entries(shim.get()), c.second) << &c - cases;
   }
}

} // namespace
