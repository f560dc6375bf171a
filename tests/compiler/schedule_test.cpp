/* SPDX-License-Identifier: MIT */

#include <cmath>

#include "schedule_fixture.h"

namespace {

using Schedule = Pass;

const std::string word = " format=i32 mask=x";

/* Loads into %100 and on, each added to the sum as soon as it is loaded. */
std::string
load_and_sum(int count)
{
   return "inputs; %299 = mov %1;" +
          for_each(100, 99 + count,
                   "%$ = device_load [u0 u1]64, $" + word +
                      "; %$+200 = imad %$+199, %2, %$;") +
          "export %" + std::to_string(299 + count) + " half=2";
}

TEST_F(Schedule, StartsLoadsBeforeWaitingForAny)
{
   Listing scheduled = after("schedule", load_and_sum(6));

   EXPECT_COUNT(scheduled.between("^entry:", "imad"), "device_load", 6);
   expect_same_outcome(load_and_sum(6));
}

TEST_F(Schedule, ALoadBringsItsAddressAlong)
{
   Listing scheduled =
      after("schedule", "inputs; %4 = device_load [u0 u1]64, %1" + word +
                           "; %5 = fmul %4, %4; %6 = iadd %2, 7;"
                           "%7 = device_load [u0 u1]64, %6" +
                           word + "; %8 = fadd %5, %7; export %8 half=2");

   EXPECT_BEFORE(scheduled, "%7 = device_load", "fmul");
}

TEST_F(Schedule, InterleavesIndependentChains)
{
   Listing scheduled =
      after("schedule",
            "inputs; %10 = rcp %1;" + for_each(11, 14, "%$ = rcp %$-1;") +
               "%20 = fmul %2, %2;" + for_each(21, 24, "%$ = fmul %$-1, %2;") +
               "export %14 half=2; export %24 half=4");

   EXPECT_BEFORE(scheduled, "^%20 = ", "^%14 = ");
}

/* Past 104 halves, occupancy falls whichever source is right. */
TEST_F(Schedule, SpendsFewRegistersOnLatency)
{
   after("legalize", "emit",
         "inputs; %299 = mov %1;" +
            for_each(100, 139,
                     "[%1$ %2$ %3$ %4$]32 = device_load [u0 u1]64, $ "
                     "format=i32 mask=xyzw; %5$ = imad %1$, %2$, %$+199;"
                     "%$+200 = imad %3$, %4$, %5$;") +
            "export %339 half=2");

   EXPECT_GT(program().between("^entry:", "imad").count("device_load"), 4u);
   EXPECT_LE(info().registers, 104u);
}

/* The address frees two registers, but it did so before the peak already. The
 * scheduler's share of the 104 halves is 96.
 */
TEST_F(Schedule, ALoadsAddressEarnsItNoRoomAtALaterPeak)
{
   for (int last = 138; last <= 144; last++) {
      const std::string text =
         "inputs; %4 = iadd %2, %3; %99 = mov %1;" +
         for_each(100, last, "%$ = imad %$-1, %$-1, 1;") + "%299 = mov %" +
         std::to_string(last) + ";" +
         for_each(100, last, "%$+200 = imad %$+199, %$, 1;") +
         "[%5 %6 %7]32 = device_load [u0 u1]64, %4 format=i32 mask=xyz;"
         "export %5 half=2; export %6 half=4; export %7 half=6; export %" +
         std::to_string(last + 200) + " half=8";

      after("schedule", text);
      EXPECT_LE(shim_pressure(shim.get()), 96u) << last;
   }
}

TEST_F(Schedule, LowersPressureThatWouldCostOccupancy)
{
   const std::string text =
      "inputs; %299 = mov %1;" + for_each(100, 199, "%$ = imad %2, $, %3;") +
      for_each(100, 199, "%$+200 = imad %$+199, %$, 1;") +
      "export %399 half=2; export %2 half=4; export %3 half=6";

   parse(text);
   EXPECT_GT(shim_pressure(shim.get()), 200u);

   after("schedule", text);
   EXPECT_LE(shim_pressure(shim.get()), 104u);
   expect_same_outcome(text);
}

TEST_F(Schedule, ThreadgroupLoadsStartTogetherAndAhead)
{
   const std::string text =
      "inputs; %299 = mov %1;" +
      for_each(100, 105,
               "%$+100l = iadd %3l, $l; %$ = local_load %$+100l, 0l" + word +
                  "; %$+200 = imad %$+199, %2, %$;") +
      "export %305 half=2";

   EXPECT_SAYS(after("schedule", text).opcodes(),
               "local_load local_load local_load local_load local_load "
               "local_load");
}

/* Forty indices are used twice, with forty words live in between. */
TEST_F(Schedule, RematerializesIndicesThatWouldCostOccupancy)
{
   const std::string text =
      "inputs; %4 = bitop %1, 31 table=8;" +
      for_each(100, 139,
               "%$ = iadd %4, $; %$+100 = device_load [u0 u1]64, %$" + word +
                  ";") +
      "threadgroup_barrier;" +
      for_each(100, 139, "device_store %$+100, [u0 u1]64, %$" + word + ";") +
      "export %2 half=2";

   parse(text);
   EXPECT_GT(shim_pressure(shim.get()), 160u);

   after("legalize", "schedule", text);
   EXPECT_LE(shim_pressure(shim.get()), 104u);
   expect_same_outcome(text);
}

/* Loads of four words, each used at once and followed by some additions */
std::string
kernel(int loads, int additions, bool threadgroup)
{
   const std::string load =
      threadgroup ? "local_load %1l, 0l" : "device_load [u0]64, %1";

   return for_each(10, 9 + loads,
                   "[%1$ %2$ %3$ %4$]32 = " + load +
                      " format=i32 mask=xyzw; %5$ = ffma %1$, %2$, %3$;"
                      "%? = fadd %5$, %4$;" +
                      adds(additions));
}

class Budget : public SchedulerPart {
 protected:
   /* The pressure once the pass has run */
   unsigned spent(const std::string &body)
   {
      read(body);
      require(shim_run(shim.get(), "schedule", "schedule"));
      return shim_pressure(shim.get());
   }

   /* Schedules a kernel and a loop, and returns their time on a full core. That
    * is the geometric mean over the two caps, with 26% more for each doubling
    * of the registers beyond the cheap ones.
    */
   double time_with(const std::string &body, unsigned budget, unsigned cheap)
   {
      double busy = 0, elapsed = 0, time = 1;
      unsigned halves = 0;

      read(body);

      for (auto [block, weight] : {std::pair(0, 1), {1, 8}}) {
         if (starved[block] || budget <= cheap)
            shares[block] = shim_usable_registers(budget);

         shim_schedule schedule =
            shim_hide_latency(shim.get(), block, shares[block]);

         busy += weight * schedule.busy;
         elapsed += weight * schedule.elapsed;
         halves = std::max(halves, shim_with_slack(schedule.pressure));
         starved[block] = schedule.starved;
      }

      halves = std::min(halves, budget);

      for (unsigned cap : {1024, 3072}) {
         double groups = shim_resident_groups(shim.get(), halves, cap) / 4.0;
         time *= sqrt(cbrt(pow(busy, 3) + pow(elapsed / groups, 3)));
      }

      return time * cbrt(std::max(with_free(halves), cheap));
   }

   unsigned with_free(unsigned halves)
   {
      return shim_free_registers(shim.get(), halves, 3072);
   }

   /* Tries the free registers, the cheap ones, and then a quarter more each
    * time for the blocks in which a load is late.
    */
   std::vector<int> fastest_order(const std::string &body)
   {
      read(body);

      unsigned needed = shim_with_slack(shim_pressure(shim.get()));
      unsigned cheap = shim_cheap_registers(shim.get(), needed);
      std::vector<int> order;
      double least = INFINITY;

      for (unsigned budget = with_free(needed);;) {
         double time = time_with(body, budget, cheap);

         if (time < least) {
            least = time;
            order = results();
         }

         if (budget < cheap)
            budget = cheap;
         else if ((starved[0] || starved[1]) &&
                  budget < shim_register_limit(shim.get()))
            budget = with_free(budget + budget / 4);
         else
            return order;
      }
   }

   /* By block */
   bool starved[2] = {};
   unsigned shares[2] = {};
};

/* Of 32 halves the scheduler may use 30: the inputs, and three loads. */
TEST_F(Budget, RegistersAreSpentOnlyWhereOtherGroupsCannotHideTheLatency)
{
   EXPECT_LE(spent(kernel(8, 40, false)), 32u);
   EXPECT_GT(spent(kernel(6, 0, false)), 32u);
}

TEST_F(Budget, WhatThreadgroupMemoryLeavesUnusedIsFree)
{
   settings.shared_bytes = 32768;
   EXPECT_EQ(spent(kernel(16, 0, true)), 6 + 16 * 8u);
}

TEST_F(Budget, APreambleHasTheFirstStepForNothing)
{
   shader.is_preamble = true;
   EXPECT_GE(spent(kernel(8, 40, false)), 6 + 8 * 8u);
}

TEST_F(Budget, TheFastestOfTheBudgetsIsChosen)
{
   std::mt19937 random(1);

   for (int round = 0; round < 40; round++) {
      int before = 1 + random() % 12, inside = 1 + random() % 14;
      int additions = random() % 4 * (random() % 4);
      std::string body = kernel(before + inside, additions, random() % 3 == 0);
      size_t split = body.find("[%1" + std::to_string(10 + before));

      body = body.substr(0, split) + in_loop(body.substr(split));
      settings.workgroup_size = 32 << random() % 6;
      settings.shared_bytes = random() % 3 ? 0 : 4096;

      std::vector<int> expected = fastest_order(body);

      spent(body);
      EXPECT_TRUE(results() == expected) << "round " << round;
   }
}

class Ordering : public Pass {
 protected:
   /* Whether `second` passes `first`, which has a long wait for %4. */
   bool passes(const std::string &first, const std::string &second)
   {
      Listing scheduled =
         after("schedule", "inputs; %4 = device_load [u0 u1]64, %1" + word +
                              " +invariant; %5l = iadd %4l, 1l;" + first + ";" +
                              second + "; export %1 half=2");

      auto place = [&](const std::string &instr) {
         return scheduled.place("^" + instr.substr(0, instr.find(' ')) + " ");
      };

      return place(second) < place(first);
   }

   const std::string load = "%7 = device_load [u0 u1]64, %2" + word;
   const std::string store = "device_store %4, [u0 u1]64, %3" + word;
   const std::string local_load = "%7 = local_load %2l, 0l" + word;
   const std::string local_store = "local_store %4, %3l, 0l" + word;
};

TEST_F(Ordering, ALoadStaysAfterAWriteThatItMightSee)
{
   EXPECT_FALSE(passes(store, load));
   EXPECT_FALSE(passes("device_atomic %4, [u0 u1]64, %3 atomic=add", load));
   EXPECT_FALSE(passes(local_store, local_load));
   EXPECT_FALSE(
      passes("stack_store %4, %3" + word, "%7 = stack_load %2" + word));
}

TEST_F(Ordering, ALoadPassesAWriteThatItCannotSee)
{
   EXPECT_TRUE(passes(store, load + " +invariant"));
   EXPECT_TRUE(passes(local_store, load));
}

TEST_F(Ordering, AWriteStaysAfterLoadsAndWrites)
{
   const std::string ready = "device_store %2, [u0 u1]64, %3" + word;

   EXPECT_FALSE(passes("%6 = device_load [u0 u1]64, %4" + word, ready));
   EXPECT_FALSE(passes("device_atomic %4, [u0 u1]64, %3 atomic=add", ready));
}

TEST_F(Ordering, NoAccessCrossesABarrier)
{
   EXPECT_FALSE(passes(local_store + "; threadgroup_barrier", load));
   EXPECT_FALSE(passes(store + "; threadgroup_barrier", local_load));
   EXPECT_FALSE(passes(local_store + "; fence", load));
   EXPECT_FALSE(passes(store + "; fence", local_load));
}

TEST_F(Ordering, CoherentLoadsKeepTheirOrder)
{
   EXPECT_FALSE(passes("%6 = device_load [u0 u1]64, %4" + word + " +coherent",
                       load + " +coherent"));
   EXPECT_FALSE(passes("%6 = local_load %4l, 0l" + word + " +coherent",
                       local_load + " +coherent"));
   EXPECT_FALSE(passes(store + " +coherent", local_load + " +coherent"));
}

TEST_F(Ordering, ADiscardKeepsItsPlace)
{
   const std::string discard = "sample_mask 255l, %5l";

   settings.stage = AGXC_SIM_FRAGMENT;
   EXPECT_FALSE(passes(discard, "%7 = dfdx %2"));
   EXPECT_FALSE(passes(discard, "%7l = get_sr index=coverage +convergent"));
   EXPECT_FALSE(passes(store, "sample_mask 255l, 0l"));
}

} // namespace
