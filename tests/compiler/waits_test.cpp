/* SPDX-License-Identifier: MIT */

/* The scoreboard, and the hints for the register cache. */

#include "snippets.h"

namespace {

class Waits : public Pass {
 protected:
   /* The slot of each access, in order */
   std::string slots(const std::string &text)
   {
      std::string digits;

      for (const std::string &line : after("waits", text + "stop").lines) {
         if (line.find("device_") != line.npos)
            digits += line.find("slot=1") == line.npos ? '0' : '1';
      }

      return digits;
   }
};

using Hints = Pass;

const std::string load = " = device_load [u0]64, 0 format=i32 mask=x;";
const std::string store = "device_store r1, [u0]64, 0 format=i32 mask=x;";

/* Instructions that have nothing to do with the rest */
std::string
gap(int count)
{
   return repeated(count, "r60 = mov_imm 0;");
}

TEST_F(Waits, ComeJustBeforeTheFirstUse)
{
   EXPECT_EQ(
      after("waits", "r4" + load +
                        "r5 = rcp r1; r6 = fmul r4, r5; r7 = fadd r4, r6;"
                        "stop")
         .opcodes(),
      "device_load rcp wait fmul fadd stop");
}

TEST_F(Waits, GuardEveryHalfAgainstReadsAndWrites)
{
   for (std::string touch : {"r9l = iadd r7h, 1l;", "r6l = mov_imm 1l;",
                             "r4 = local_load 0l, 0l format=i32 mask=x;",
                             "r5 = device_load [u0]64, 0 format=i32 mask=x;"}) {
      Listing waited =
         after("waits", "[r4 r5 r6 r7]32 = device_load [u0]64, 0 format=i32 "
                        "mask=xyzw;" +
                           touch + "stop");

      EXPECT_EQ(waited.place("^wait"), 2u) << waited;
   }
}

TEST_F(Waits, AreNotNeededForSourcesThreadgroupMemoryOrAStop)
{
   EXPECT_COUNT(after("waits", store +
                                  "r1 = mov_imm 0;"
                                  "r2 = local_load 0l, 0l format=i32 mask=x;"
                                  "r3 = iadd r2, 1; r4" +
                                  load + "stop"),
                "wait", 0);
}

TEST_F(Waits, ASlotHoldsEightOperationsAndStoresCount)
{
   /* The simulator stops at a ninth. */
   run(for_each(1, 40, store) + "stop", "waits");
   EXPECT_COUNT(program().between("^entry:", "^wait"), "device_store", 16);

   run(for_each(10, 49, "r$" + load) + for_each(10, 49, "r1 = iadd r1, r$;") +
          "stop",
       "waits");
   EXPECT_LE(program().count("^wait"), 5u);
}

TEST_F(Waits, ALaterLoadStaysInFlightOnTheOtherSlot)
{
   run("r4" + load + for_each(1, 40, "r1 = iadd r1, 1;") + "r5" + load +
          "r2 = rcp r4;" + for_each(1, 40, "r1 = iadd r1, 1;") +
          "r3 = fmul r2, r5; stop",
       "waits");

   EXPECT_COUNT(program(), "device_load.*slot=1", 1);
   EXPECT_COUNT(program().between("rcp", "fmul"), "^wait", 1);
}

TEST_F(Waits, LoadsThatAreNeededTogetherShareAWait)
{
   run("r4" + load + for_each(1, 40, "r1 = iadd r1, 1;") + "r5" + load +
          "r2 = rcp r4; r3 = fmul r2, r5; stop",
       "waits");

   EXPECT_COUNT(program(), "^wait", 1);
}

const std::string use_4 = "r1 = rcp r4;", use_5 = "r1 = rcp r5;",
                  use_6 = "r1 = rcp r6;", far = gap(20);

TEST_F(Waits, LoadsThatStartWithinTwelveInstructionsShareASlot)
{
   const std::string uses = use_4 + far + use_5 + far + use_6;

   EXPECT_EQ(slots(far + "r4" + load + gap(11) + "r5" + load + uses), "00");
   EXPECT_EQ(slots(far + "r4" + load + gap(12) + "r5" + load + uses), "01");

   /* The distance is from the slot's latest. */
   EXPECT_EQ(
      slots("r4" + load + gap(11) + "r5" + load + gap(11) + "r6" + load + uses),
      "000");
}

TEST_F(Waits, ALoadJoinsAWaitThatComesAtMostTwelveInstructionsEarly)
{
   const std::string loads = "r4" + load + far + "r5" + load;

   EXPECT_EQ(slots(loads + use_4 + gap(11) + use_5), "00");
   EXPECT_EQ(slots(loads + use_4 + gap(12) + use_5), "01");
   EXPECT_EQ(slots(loads + use_5 + far + use_4), "00");

   /* A slot's wait comes at the first use of any of its results. */
   for (const std::string &uses : {use_4 + far + use_5, use_5 + far + use_4}) {
      EXPECT_EQ(
         slots("r4" + load + "r5" + load + far + "r6" + load + uses + use_6),
         "001");
   }
}

TEST_F(Waits, AnyTouchOfAResultIsItsUse)
{
   const std::string loads =
      "r4" + load + far +
      "[r6 r7]32 = device_load [u0]64, 0 format=i32 mask=xy;";

   for (std::string touch :
        {"r1 = mov r6l;", "r1 = mov r7h;", "r1 = iadd r1, r7;",
         "r6l = mov_imm 0l;", "r7h = mov_imm 0l;"})
      EXPECT_EQ(slots(loads + use_4 + touch + far + use_6), "00") << touch;

   for (std::string other :
        {"r1 = mov r5;", "r1 = mov r8l;", "r1 = mov u6;", "r5 = mov_imm 12;"})
      EXPECT_EQ(slots(loads + use_4 + other + far + use_6), "01") << other;
}

/* Nothing waits for a store, so it should not delay a load's wait. */
TEST_F(Waits, StoresKeepToASlotOfTheirOwn)
{
   const std::string put = "device_store r2, [u0]64, 0 format=i32 mask=x;";

   EXPECT_EQ(slots(put + far + put), "00");
   EXPECT_EQ(slots("r4" + load + put + use_4 + put), "011");
   EXPECT_EQ(slots("r4" + load + put + "r5" + load + put + use_4 + use_5),
             "0101");
   EXPECT_EQ(slots(put + "r4" + load + put + "r5" + load + use_4 + use_5),
             "0101");
}

TEST_F(Waits, ALoadThatSuitsNeitherSlotJoinsTheLaterWait)
{
   const std::string rest =
      far + "r5" + load + far + "r6" + load + use_4 + far + use_5 + far + use_6;

   EXPECT_EQ(slots("r4" + load + rest), "011");
   EXPECT_EQ(slots(store + rest), "010");
}

TEST_F(Waits, AFullSlotIsTheLastResortAndTheOlderDrainsFirst)
{
   EXPECT_EQ(slots(repeated(25, store)), "0000000011111111000000001");
   EXPECT_EQ(slots(repeated(8, store) + "r4" + load + store + use_4),
             "0000000011");
}

TEST_F(Waits, DrainEverythingBeforeABarrier)
{
   for (std::string barrier :
        {"threadgroup_barrier", "memory_barrier a=1 b=2 c=9"}) {
      Listing waited =
         after("waits", for_each(1, 12, store) + barrier + "; stop");

      EXPECT_COUNT(waited.between("^entry:", "barrier"), "^wait", 2);
   }
}

TEST_F(Waits, NothingIsPendingWhenTheMaskChanges)
{
   EXPECT_EQ(
      after("waits", "r4" + load + "if_icmp r1, 0 nest=1; then:;" + store +
                        "else:; endif:; stop")
         .opcodes(),
      "device_load wait if_icmp then: device_store wait else: endif: stop");
}

TEST_F(Waits, ALinkedPartEndsWithItsResultsArrived)
{
   settings.no_stop = true;
   EXPECT_EQ(after("waits", "r4" + load + "export r4 half=8").opcodes(),
             "device_load wait");
   EXPECT_EQ(after("waits", "r4" + load).opcodes(), "device_load wait");
}

TEST_F(Waits, OnlyTheEndOfTheProgramMayLeaveAStorePending)
{
   settings.no_stop = true;
   EXPECT_COUNT(after("waits", store), "wait", 0);
   EXPECT_BEFORE(after("waits", "if_icmp r1, 0 nest=1; then:;" + store +
                                   "stop; else:; endif:"),
                 "wait", "stop");
}

TEST_F(Waits, CanFollowEveryOperationForDebugging)
{
   settings.wait_early = true;
   EXPECT_EQ(after("waits", "r4" + load + store + "stop").opcodes(),
             "device_load wait device_store wait stop");
}

TEST_F(Hints, CacheUntilTheLastUseAndThenDiscard)
{
   EXPECT_EQ(after("cache_hints", "r4 = fmul u2, u3; r5 = fadd r4, u2;"
                                  "r6 = fmul r4, r5; export r6 half=12")
                .text(),
             "r4.cache = fmul u2, u3; r5.cache = fadd r4.cache, u2; "
             "r6 = fmul r4.discard, r5.discard; export r6 half=12");
}

TEST_F(Hints, DoNotDiscardWhatIsStillWanted)
{
   for (std::string later : {"export r1 half=2", "export r1h half=3",
                             "r5l = iadd r1h, 1l", store.c_str()})
      EXPECT_COUNT(after("cache_hints", "r4 = rcp r1;" + later), "r1.discard",
                   0);
}

/* A discard may hit inactive lanes, which can still want the register. */
TEST_F(Hints, DiscardOnlyBeforeControlFlow)
{
   const std::string text = "inputs; %4 = iadd %1, %2;"
                            "if_icmp %3, 99 cond=ult nest=1;"
                            "then:; %5 = iadd %1, 1; else:; %6 = iadd %1, %4;"
                            "endif:; %7 = phi %5, %6; export %7 half=2";

   expect_same_outcome(text);
   EXPECT_COUNT(program(), "r2.discard", 1);
   EXPECT_COUNT(program().between("^then:", "^stop"), "discard", 0);
}

TEST_F(Hints, CacheOnlyForAUseWithin32Instructions)
{
   for (auto [distance, cached] : {std::pair{32, 2}, {33, 0}}) {
      Listing hinted = after("cache_hints", "r4 = rcp r1;" + gap(distance - 1) +
                                               "r5 = fadd r4, r1");

      EXPECT_EQ(hinted.count("^r4.cache") + hinted.count("r1.cache"),
                unsigned(cached));
   }
}

const std::string sample = "[r8 r9 r10 r11]32 = texture_sample [r2 r3]32, "
                           "none, none, 0l, 0l dim=2d mask=xyzw;";

TEST_F(Hints, CacheOnlyWhatArithmeticReadsInTheSameBlock)
{
   for (const std::string &later :
        {store, std::string("r1 = mov_imm 0; r2 = rcp r1"),
         std::string("r2 = iadd u1, 2"),
         std::string(
            "if_icmp r2, 0 nest=1; then:; r2 = rcp r1; else:; endif:")})
      EXPECT_COUNT(after("cache_hints", "r1 = rcp u2;" + later), "cache = rcp",
                   0);

   EXPECT_COUNT(after("cache_hints", "r2 = rcp u2;" + sample), "cache", 0);

   /* A word hides an earlier write of its high half. */
   EXPECT_COUNT(
      after("cache_hints", "r1h = rcp u2; r1 = mov_imm 0; r2 = rcp r1h"),
      "cache = rcp", 0);

   /* A load has no hint to give. */
   EXPECT_COUNT(after("cache_hints", "r4" + load + use_4), "cache", 0);
}

TEST_F(Hints, DiscardWhatIsOverwrittenBeforeItsNextUse)
{
   EXPECT_COUNT(after("cache_hints", "r1 = rcp r1;" + store), "rcp r1.discard",
                1);
   EXPECT_COUNT(after("cache_hints", "r4 = rcp r1; r1l = mov_imm 0l;" + store),
                "discard", 0);

   /* Coordinates go together. */
   EXPECT_COUNT(after("cache_hints", sample), "r2.discard", 1);
   EXPECT_COUNT(after("cache_hints", sample + "export r3 half=6"), "discard",
                0);
}

TEST_F(Hints, AsAnExperimentDiscardWhatNoWaitingLaneWants)
{
   auto discards = [&](const std::string &before, const std::string &rest) {
      return after("cache_hints", before + "r5 = rcp r4;" + rest)
         .count("r5 = rcp r4.discard");
   };
   const std::string then = "if_icmp r1, 0 nest=1; then:;";
   const std::string set = "r4 = mov_imm 1;", read = "r6 = rcp r4;";
   const std::string end_if = "else:; endif:;";
   const std::string end_loop = then + "break;" + end_if + "endloop:;";

   settings.loop_discards = true;
   EXPECT_EQ(discards(then, end_if), 1u);
   EXPECT_EQ(discards(then, end_if + set + read), 1u);
   EXPECT_EQ(discards(then, end_if + "r6 = imad u4, 8, r7"), 1u);
   EXPECT_EQ(discards("loop:;" + set, end_loop), 1u);

   /* The lane itself reads it again. */
   EXPECT_EQ(discards(then, end_if + "r7 = mov_imm 0;" + read), 0u);
   EXPECT_EQ(discards(set + "r1 = mov_imm 0; loop:;", end_loop), 0u);
   EXPECT_EQ(discards("loop:;" + read + then + end_if, end_loop), 0u);

   /* Only the lanes that are waiting do. */
   EXPECT_EQ(discards(then, "else:;" + read + "endif:"), 0u);
   EXPECT_EQ(discards(then + then, end_if + "else:;" + read + "endif:"), 0u);
   EXPECT_EQ(discards("loop:;", set + end_loop + read), 0u);

   EXPECT_COUNT(
      after("cache_hints", then + "r5 = simd_shuffle u1, r0h;" + end_if),
      "r0h.discard", 0);
}

} // namespace
