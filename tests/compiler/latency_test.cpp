/* SPDX-License-Identifier: MIT */

#include "schedule_fixture.h"

namespace {

using Order = std::vector<int>;

class Latency : public SchedulerPart {
 protected:
   Order order(const std::string &body, unsigned budget = 1000)
   {
      read(body);
      schedule = shim_hide_latency(shim.get(), body.find("loop:") == 0, budget);
      EXPECT_TRUE(shim_validate(shim.get())) << shim_error(shim.get());
      return results();
   }

   int place_of(int value, const std::string &body, unsigned budget = 1000)
   {
      order(body, budget);
      return place(value);
   }

   /* %100 and on, each of which reads the one before twice */
   static std::string chain(int length)
   {
      return "%100 = iadd %1, %1;" +
             for_each(101, 99 + length, "%$ = iadd %$-1, %$-1;");
   }

   /* %5 would stall. */
   const std::string stall = "%4 = fadd %1, %2; %5 = fadd %4, %4;";

   shim_schedule schedule = {};
};

/* Stalls */

TEST_F(Latency, OnlyAStallChangesTheOrderOfArithmetic)
{
   const std::string others =
      "%6 = fadd %1, %1; %7 = fadd %2, %2; %8 = fadd %3, %3;";

   EXPECT_EQ(order(others), Order({6, 7, 8}));
   EXPECT_EQ(order(stall + others), Order({4, 6, 7, 5, 8}));

   shader.is_preamble = true;
   EXPECT_EQ(order(stall + others), Order({4, 5, 6, 7, 8}));
}

TEST_F(Latency, TheShortestStallGoesFirstAndOfEqualsTheEarliest)
{
   EXPECT_EQ(order("%4 = icmpsel %1, %2, %1, %2; %5 = fadd %1, %2;"
                   "%6 = fadd %4, %4; %7 = fadd %5, %5; %8 = fadd %5, %1;"),
             Order({4, 5, 7, 8, 6}));
}

/* Other SIMD groups can use the whole of those stalls. */
TEST_F(Latency, AStallOnAPipeOrALoadIsBetterThanOneOnArithmetic)
{
   EXPECT_EQ(order("%6 = rcp %1;" + stall + "%7 = rcp %2;"),
             Order({6, 4, 7, 5}));

   for (const std::string &load : {device_load("%6"), local_load("%6")})
      EXPECT_EQ(order(load + stall + "%7 = fadd %6, %6;"), Order({6, 4, 7, 5}));

   /* A cycle of those counts as a tick. Here %5 has 2 ticks to wait. */
   auto place_with = [&](const std::string &op) {
      return place_of(7, "%6 = " + op + stall + adds(1) + "%7 = " + op +
                            repeat(14, use("%5")));
   };

   EXPECT_EQ(place_with("imad %1, %2, %3;"), 3);
   EXPECT_EQ(place_with("rcp %1;"), 4);
}

TEST_F(Latency, AStallIsFilledFromFurtherAheadInALoop)
{
   auto body = [&](int blocked) {
      return stall + repeat(blocked, use("%5")) + "%6 = fadd %1, %1;";
   };

   EXPECT_EQ(place_of(6, body(23)), 1);
   EXPECT_GT(place_of(6, body(24)), 1);
   EXPECT_EQ(place_of(6, in_loop(body(63))), 1);
   EXPECT_GT(place_of(6, in_loop(body(64))), 1);
}

TEST_F(Latency, AStallIsFilledOnlyWithinTheBudget)
{
   /* %6 would pass %5, which needs 8 halves. */
   EXPECT_EQ(place_of(6, stall + "%6 = fadd %1, %1;", 10), 1);
   EXPECT_EQ(place_of(6, stall + "%6 = fadd %1, %1;", 9), 2);
   EXPECT_EQ(place_of(6, stall + "%6l = fadd %1, %1;", 9), 1);

   /* Now it would pass an instruction that needs 10 as well. */
   const std::string peak = stall + use("%5") + use("%5") + "%6 = fadd %1, %1;";

   EXPECT_EQ(place_of(6, peak, 12), 1);
   EXPECT_EQ(place_of(6, peak, 11), 4);
}

TEST_F(Latency, WhatFreesAsMuchAsItTakesNeedsNoBudget)
{
   auto place_with = [&](const std::string &later) {
      return place_of(
         6, "%7 = fadd %1, %1;" + adds(9) + stall + "%6 = fadd %7, %1;" + later,
         0);
   };

   EXPECT_EQ(place_with(""), 11);
   EXPECT_EQ(place_with("%8 = fadd %7, %5;"), 12);
   EXPECT_EQ(place_with("export %7 half=8;"), 12);
}

/* A chain of 5 takes 110 ticks, which is over half of the work that is left
 * once that is down to 21 instructions.
 */
TEST_F(Latency, AChainStartsWhileThereIsWorkToPutBetweenItsLinks)
{
   EXPECT_EQ(place_of(100, adds(20) + chain(5)), 20 - 16);
   EXPECT_EQ(place_of(100, adds(20) + chain(5), 9), 20);

   /* A longer one is seen from 24 instructions away, in a loop too. */
   EXPECT_EQ(place_of(100, adds(30) + chain(20)), 30 - 24);
   EXPECT_EQ(place_of(100, in_loop(adds(30) + chain(20))), 30 - 24);

   order(adds(20) + chain(10));
   EXPECT_EQ(schedule.elapsed, 30 * 10u);
}

TEST_F(Latency, TheLongestChainStartsFirstAndOfEqualsTheEarliest)
{
   const std::string three = stall + use("%5");

   EXPECT_EQ(place_of(100, three + chain(3)), 1);
   EXPECT_EQ(place_of(100, three + chain(4)), 0);
   EXPECT_EQ(place_of(100, adds(1) + chain(4) + three), 0);
}

/* Loads */

/* Every eighth step takes the loads that are due within 16 cycles. */
TEST_F(Latency, ALoadStartsJustInTime)
{
   const std::string load = local_load("%4") + use("%4");

   /* It is due after 112 additions, and then after 113. */
   EXPECT_EQ(place_of(4, adds(200) + load), 112 - 16);
   EXPECT_EQ(place_of(4, adds(201) + load), 112 - 8);
   EXPECT_EQ(schedule.elapsed, 201 * 10 + 20 + 10u);

   shader.is_preamble = true;
   EXPECT_EQ(place_of(4, adds(200) + load), 112 - 16);
}

TEST_F(Latency, ALoadThatIsNotDueDoesNotFillAStall)
{
   EXPECT_EQ(place_of(6, stall + repeat(20, use("%5")) + local_load("%6") +
                            repeat(90, use("%5"))),
             8);
}

/* The first starts at 960 ticks, and the second is due at 1150 plus the gap. */
TEST_F(Latency, ALoadThatIsDueWithinHalfALatencyGoesAlong)
{
   auto second = [&](int gap) {
      return place_of(5, adds(200) + local_load("%4") + use("%4") + adds(gap) +
                            local_load("%5") + use("%5"));
   };

   EXPECT_EQ(second(26), 97);
   EXPECT_EQ(second(27), 1 + 128);
}

TEST_F(Latency, ALoadIsFetchedFrom512InstructionsAhead)
{
   const std::string chase =
      device_load("%4") + device_load("%5", "%4") + use("%5");

   EXPECT_EQ(place_of(4, adds(512) + chase), 0);
   EXPECT_EQ(place_of(4, adds(513) + chase), 8);
}

/* An addition goes between each two links of the chain. */
TEST_F(Latency, ALoadBringsUpTo23InstructionsAlong)
{
   EXPECT_EQ(place_of(4, adds(100) + chain(23) + device_load("%4", "%122")),
             2 * 23);
   EXPECT_GT(place_of(100, adds(100) + chain(24) + device_load("%4", "%123")),
             70);

   /* Those need not be one chain. */
   auto tree = [&](int length) {
      return adds(100) + "%5 = iadd %2, 1;" + chain(length) +
             "%6 = iadd %5, %" + std::to_string(99 + length) + ";" +
             device_load("%4", "%6");
   };

   EXPECT_EQ(place_of(5, tree(21)), 0);
   EXPECT_GT(place_of(5, tree(22)), 70);
}

/* A select leaves 37 ticks, and less than a cycle is not worth filling. */
TEST_F(Latency, AStallInAnAddressIsFilledForAsLongAsItLasts)
{
   EXPECT_EQ(place_of(5, adds(40) + "%4 = icmpsel %1, %2, %1, %2;" +
                            device_load("%5", "%4")),
             1 + 3);
}

TEST_F(Latency, ALoadBringsNoStoreAlong)
{
   EXPECT_GT(place_of(4, adds(60) + local_store("%1") + local_load("%4")), 30);
}

/* The address arrives at 920 ticks, and the search at step 48 is at 520. */
TEST_F(Latency, ALoadWaitsUntilItsLoadedAddressIs40CyclesOff)
{
   order(adds(200) + local_load("%4") + device_load("%5", "%4") + use("%5") +
         device_load("%6"));
   EXPECT_LT(place(4), 2);
   EXPECT_LT(place(6), 2);
   EXPECT_EQ(place(5), 2 + 48);
}

TEST_F(Latency, TheSearchGivesUpAfter16LoadsThatCannotStart)
{
   auto behind = [&](int blocked) {
      return place_of(5, adds(40) + device_load("%4") +
                            repeat(blocked, local_load("%?", "%4l")) +
                            local_load("%5"));
   };

   EXPECT_EQ(behind(15), 1);
   EXPECT_GT(behind(16), 40);
}

TEST_F(Latency, OnlySlottedLoadsAreLimitedToWhatTheSlotsHold)
{
   order(adds(40) + for_each(100, 119, device_load("%$")) +
         for_each(200, 219, local_load("%$")));

   EXPECT_EQ(place(115), 15);
   EXPECT_EQ(place(219), 35);
   EXPECT_GT(place(116), 36 + 30);
}

TEST_F(Latency, ASlottedLoadDoesNotPassABarrierThatWouldWaitForIt)
{
   auto beyond = [&](const std::string &barrier, const std::string &load) {
      return place_of(4, adds(7) + barrier + adds(30) + load);
   };

   const std::string slotted = device_load("%4", "%1", "+invariant");

   EXPECT_EQ(beyond("threadgroup_barrier;", slotted), 8);
   EXPECT_EQ(beyond(adds(1) + "threadgroup_barrier;", slotted), 16);
   EXPECT_EQ(beyond("fence;", slotted), 0);
   EXPECT_EQ(beyond("threadgroup_barrier;",
                    "%4 = local_load %1l, 0l format=i32 mask=x +invariant;"),
             0);
}

/* The store blocks %5 at step 0, and the next regular search is at step 8. */
TEST_F(Latency, LoadsAreSoughtBeforeALongStall)
{
   auto with = [&](const std::string &slow) {
      return place_of(5, slow + local_store("%1") + repeat(30, use("%4")) +
                            local_load("%5"));
   };

   EXPECT_EQ(with(device_load("%4")), 2);
   EXPECT_EQ(with("%4 = rsqrt %1;"), 8);
}

TEST_F(Latency, AddressesAreInterleavedAndThreadgroupLoadsGoLast)
{
   EXPECT_EQ(
      order("%4 = iadd %1, 1; %5 = iadd %4, 1;" + device_load("%6", "%5") +
            "%7 = iadd %2, 1; %8 = iadd %7, 1;" + device_load("%9", "%8")),
      Order({4, 7, 5, 8, 6, 9}));

   EXPECT_EQ(order(local_load("%4") + "%5 = iadd %1, 1;" +
                   local_load("%6", "%5l") + "%7 = iadd %5, 1;" +
                   local_load("%8", "%7l")),
             Order({5, 7, 4, 6, 8}));
}

TEST_F(Latency, ALongRunOfThreadgroupLoadsIsUnbroken)
{
   order(adds(1) + for_each(100, 132,
                            "%$+100l = iadd %1l, $l;" +
                               local_load("%$", "%$+100l") + use("%$")));

   EXPECT_EQ(place(100), 33);
   EXPECT_EQ(place(132), 65);
}

/* A run has 192 places, and the last load may need 24. The store makes all of
 * these due at once.
 */
TEST_F(Latency, ARunEndsWhileItHasRoomForAnySlice)
{
   order(adds(20) + for_each(100, 299, local_load("%$")) + local_store("%1") +
         local_load("%4") + device_load("%5", "%4") + device_load("%6", "%5"));

   EXPECT_EQ(place(100 + 168), 168);
   EXPECT_EQ(place(100 + 169), 169 + 8);
}

TEST_F(Latency, AnAddressDoesNotWaitForAFillerThatWouldStall)
{
   const std::string address = chain(2) + device_load("%9", "%101");

   EXPECT_EQ(order("%6 = fadd %1, %1;" + address), Order({100, 6, 101, 9}));

   /* A stall of 8 cycles on a pipe is the longest that is taken. */
   EXPECT_EQ(order("%6 = rsqrt %1; %7 = rsqrt %2;" + address),
             Order({100, 6, 101, 7, 9}));
   EXPECT_EQ(order(device_load("%6") + "%7 = fadd %6, %6;" + address),
             Order({6, 100, 101, 9, 7}));
   EXPECT_EQ(order("%6 = icmpsel %1, %2, %1, %2; %7 = fadd %6, %6;" + address),
             Order({100, 6, 101, 9, 7}));
}

/* Registers */

TEST_F(Latency, ALoadThatIsLateForWantOfRegistersIsStarved)
{
   const std::string body = adds(30) + device_load("%4") + use("%4");

   EXPECT_EQ(place_of(4, body, 10), 0);
   EXPECT_FALSE(schedule.starved);
   EXPECT_EQ(schedule.pressure, 10u);

   EXPECT_EQ(place_of(4, body, 9), 30);
   EXPECT_TRUE(schedule.starved);
   EXPECT_EQ(schedule.pressure, 8u);
}

/* The last search that fails comes after 8 additions. */
TEST_F(Latency, ALoadThatIsOnlyNearlyDueIsNotStarved)
{
   order(adds(10) + local_load("%4") + adds(87) + use("%4"), 0);
   EXPECT_FALSE(schedule.starved);

   order(adds(10) + local_load("%4") + adds(86) + use("%4"), 0);
   EXPECT_TRUE(schedule.starved);
}

TEST_F(Latency, ASmallLoadDoesNotTakeTheRegistersOfAMoreUrgentOne)
{
   order(adds(30) +
            "[%4 %5 %6]32 = device_load [u0]64, %1 format=i32 mask=xyz;"
            "%7 = ffma %4, %5, %6;" +
            device_load("%8") + use("%8"),
         14 - 1);

   EXPECT_EQ(place(4), 30);
   EXPECT_GT(place(8), 30);
}

/* The store needs 14 halves, but it fills the first stall. */
TEST_F(Latency, APeakThatHasBeenIssuedLimitsNothing)
{
   EXPECT_EQ(
      place_of(5,
               device_load("%4") + use("%4") +
                  "local_store [7 7 7 7]32, 0l, 0l format=i32 mask=xyzw;" +
                  local_load("%5"),
               10),
      2);
}

TEST_F(Latency, ALoadReusesTheRegisterOfItsAddress)
{
   const std::string load = device_load("%5", "%4") + use("%5");

   EXPECT_EQ(place_of(4, adds(30) + "%4 = iadd %1, 1;" + load, 10), 0);
   EXPECT_EQ(place_of(5, "%4 = iadd %1, 1;" + adds(30) + load, 0), 8);
}

TEST_F(Latency, RandomBlocksKeepToTheBudgetAndReportTheirPressure)
{
   for (unsigned seed = 0; seed < 60; seed++) {
      const std::string text = RandomBlock(seed, 30, true).text;

      read(text);
      unsigned before = shim_pressure(shim.get()), budget = before + seed % 8;

      order(text, budget);
      unsigned reached = std::max(before, shim_pressure(shim.get()));

      EXPECT_LE(reached, budget) << "seed " << seed;

      /* The estimate does not see the order among instructions that moved. */
      EXPECT_NEAR(schedule.pressure, reached, 4) << "seed " << seed;
   }
}

} // namespace
