/* SPDX-License-Identifier: MIT */

/* A core has 104 Ki register halves and 60 KiB of threadgroup memory. */

#include <algorithm>
#include <vector>

#include "schedule_fixture.h"

namespace {

/* Threads come 64 at a time, and a thread's halves 8 at a time. */
std::vector<shim_step>
steps_that_fill_a_core()
{
   std::vector<shim_step> steps;

   for (unsigned threads = 1024; threads >= 384; threads -= 64) {
      unsigned halves = std::min(104 * 1024 / threads / 8 * 8, 256u);
      if (steps.empty() || halves > steps.back().halves)
         steps.push_back({halves, threads});
   }

   return steps;
}

const std::vector<shim_step> steps = steps_that_fill_a_core();

class Occupancy : public SchedulerPart {
 protected:
   unsigned limit()
   {
      read("");
      return shim_register_limit(shim.get());
   }

   unsigned groups(unsigned halves, unsigned cap)
   {
      read("");
      return shim_resident_groups(shim.get(), halves, cap);
   }

   unsigned cheap(const std::string &body, unsigned halves = 16)
   {
      read(body);
      return shim_cheap_registers(shim.get(), halves);
   }
};

TEST_F(Occupancy, FallsInTheDriversSteps)
{
   const shim_step *step = steps.data();

   /* Mesa's driver counts ten steps, and has none for 960 threads. */
   ASSERT_EQ(steps.size(), 10u);
   ASSERT_EQ(steps[1].threads, 896u);

   for (unsigned halves = 0; halves <= 256; halves++) {
      step += halves > step->halves;
      EXPECT_EQ(shim_occupancy_step(halves).halves, step->halves);
      EXPECT_EQ(shim_occupancy_step(halves).threads, step->threads);
   }

   for (shim_step top : steps)
      EXPECT_EQ(groups(top.halves, 1024), top.threads / 32);
}

TEST_F(Occupancy, TheLimitLetsAWholeWorkgroupRun)
{
   for (unsigned i = 1; i < std::size(steps); i++) {
      settings.workgroup_size = steps[i].threads;
      EXPECT_EQ(limit(), steps[i].halves);

      settings.workgroup_size++;
      EXPECT_EQ(limit(), steps[i - 1].halves);
   }

   settings.workgroup_size = 1;
   EXPECT_EQ(limit(), 256u);

   shader.variable_size = true;
   EXPECT_EQ(limit(), 104u);

   settings.stage = AGXC_SIM_FRAGMENT;
   EXPECT_EQ(limit(), 256u);

   settings.is_helper = true;
   EXPECT_EQ(limit(), 32u);
}

TEST_F(Occupancy, ABudgetOnlyLowersTheLimitOfAShaderThatCanSpill)
{
   settings.workgroup_size = 1024;

   for (auto [budget, expected] :
        {std::pair(24u, 24u), {25, 32}, {33, 40}, {200, 104}}) {
      settings.register_budget = budget;
      EXPECT_EQ(limit(), expected);
   }

   settings.register_budget = 24;
   settings.has_scratch = false;
   EXPECT_EQ(limit(), 104u);
}

TEST_F(Occupancy, ACoreHoldsWholeWorkgroups)
{
   const struct {
      unsigned threads, shared_bytes, halves, cap, groups;
   } cases[] = {
      {32, 0, 0, 3072, 96},    {32, 0, 32, 3072, 96},
      {32, 0, 33, 3072, 82},   {32, 0, 32, 1024, 32},
      {1, 0, 104, 3072, 32},   {0, 0, 104, 3072, 32},
      {96, 0, 104, 1024, 30},  {65, 0, 104, 1024, 30},
      {512, 0, 112, 1024, 16}, {1024, 0, 256, 1024, 32},
      {64, 20480, 8, 1024, 6}, {64, 20481, 8, 1024, 4},
      {64, 65536, 8, 1024, 2},
   };

   for (const auto &c : cases) {
      settings.workgroup_size = c.threads;
      settings.shared_bytes = c.shared_bytes;
      EXPECT_EQ(groups(c.halves, c.cap), c.groups) << &c - cases;
   }
}

TEST_F(Occupancy, OnlyTheMainProgramOfAKernelOfKnownSizeHasWorkgroups)
{
   settings.workgroup_size = 96;

   shader = {true, false};
   EXPECT_EQ(groups(104, 1024), 32u);

   shader = {false, true};
   EXPECT_EQ(groups(104, 1024), 32u);

   shader = {};
   settings.stage = AGXC_SIM_FRAGMENT;
   EXPECT_EQ(groups(104, 1024), 32u);
}

TEST_F(Occupancy, FreeRegistersAreTheMostThatCostNoGroup)
{
   for (auto [threads, bytes] :
        {std::pair(32, 0), {96, 0}, {160, 12000}, {512, 0}, {64, 30000}}) {
      settings.workgroup_size = threads;
      settings.shared_bytes = bytes;
      unsigned top = limit();

      for (unsigned cap : {1024, 3072}) {
         auto resident = [&](unsigned halves) {
            return shim_resident_groups(shim.get(), halves, cap);
         };

         for (unsigned halves = 1; halves <= 256; halves += 5) {
            unsigned most = std::min(halves, top);

            while (most < top && resident(most + 1) == resident(halves))
               most++;

            ASSERT_EQ(shim_free_registers(shim.get(), halves, cap), most)
               << halves << " halves, " << threads << " threads, cap " << cap;
         }
      }
   }
}

/* A loop that issues for B cycles and stalls for S wants 8 (B + S) / B groups,
 * and at least 16. Here S is 90, and B is 3 more than the additions.
 */
TEST_F(Occupancy, ALoopNeedsFewerGroupsTheMoreArithmeticItHas)
{
   const std::pair<int, unsigned> cases[] = {
      {300, 208}, {90, 208}, {86, 184}, {71, 184},
      {68, 160},  {28, 104}, {26, 32},  {0, 32},
   };

   for (auto [count, halves] : cases)
      EXPECT_EQ(cheap(in_loop(local_load("%4") + adds(count))), halves)
         << count;
}

TEST_F(Occupancy, CheapRegistersGoByWhatHoldsTheIssuePort)
{
   const std::string load = local_load("%4");

   EXPECT_EQ(cheap(in_loop(load + repeat(28, "%? = rsqrt %1;"))), 104u);
   EXPECT_EQ(cheap(in_loop(load + repeat(14, "%? = get_sr index=lane;"))),
             104u);
   EXPECT_EQ(cheap(in_loop(load + local_load("%5") + adds(26))), 104u);
}

TEST_F(Occupancy, CheapRegistersGoByWhatRunsMostOften)
{
   EXPECT_EQ(cheap(adds(100)), 32u);
   EXPECT_EQ(cheap(device_load("%4") + in_loop(adds(4))), 208u);
   EXPECT_EQ(cheap(in_loop(local_load("%4") + in_loop(adds(20)))), 208u);
   EXPECT_EQ(cheap(in_loop(adds(100) + in_loop(local_load("%4")))), 32u);
}

TEST_F(Occupancy, CheapRegistersIncludeTheFreeOnesAndKeepToTheLimit)
{
   EXPECT_EQ(cheap(in_loop(adds(4)), 210), 232u);
   EXPECT_EQ(cheap(in_loop(device_load("%4")), 50), 56u);

   settings.workgroup_size = 1024;
   EXPECT_EQ(cheap(in_loop(adds(4))), 104u);
}

} // namespace
