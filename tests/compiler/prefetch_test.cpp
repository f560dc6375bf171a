/* SPDX-License-Identifier: MIT */

/* Loading a tiled loop's next tile during the work on this one. */

#include "snippets.h"

namespace {

const std::string barrier = "threadgroup_barrier;";
const std::string safe = " format=i32 mask=x +invariant +speculate;";

/* Adds up the words of four tiles. %4 is the lane, %10 the index of its word,
 * and the part `fetch` leaves that word in %20.
 */
struct TiledLoop {
   std::string step = "iadd %10, 32";
   std::string fetch = "%20 = device_load [u0 u1]64, %10" + safe;
   std::string before_work, after_work, at_end;

   /* Issue cycles between the barriers */
   int cycles = 128;

   std::string text() const
   {
      /* The load and the sum take 3 cycles, and an rsqrt 8. */
      const std::string work = "%30 = local_load %5l, 0l format=i32 mask=x;"
                               "%13 = iadd %12, %30;" +
                               repeated((cycles - 3) / 8, "r60 = rsqrt u2;") +
                               repeated((cycles - 3) % 8, "r60 = mov_imm 0;");

      return "inputs; %4 = get_sr index=lane; %5l = iadd 0l, %4l shift=2;"
             "loop:; %10 = phi %4, %11; %12 = phi 0, %13; %14 = phi 0, %15;" +
             fetch + "local_store %20, %5l, 0l format=i32 mask=x;" +
             before_work + barrier + work + barrier + after_work +
             "%11 = " + step +
             "; %15 = iadd %14, 1; if_icmp %15, 4 cond=ueq nest=1;"
             "then:; break; else:; endif:; endloop:;" +
             at_end + "export %13 half=2";
   }
};

class Prefetch : public Pass {
 protected:
   Prefetch()
   {
      settings.shared_bytes = 1024;
   }

   /* The opcodes at the top of a trip that still come before its first store */
   std::string left(const std::string &text)
   {
      return after("legalize", "prefetch", text)
         .between("^loop:", "^local_store")
         .without("phi")
         .opcodes();
   }

   std::string left()
   {
      return left(loop.text());
   }

   Lanes sums()
   {
      return run(loop.text()).word(1);
   }

   TiledLoop loop;
};

TEST_F(Prefetch, ALoadRunsBeforeTheLoopAndThenATripAhead)
{
   EXPECT_EQ(left(), "");
   EXPECT_COUNT(program().between("^entry", "^loop"), "device_load", 1);
   EXPECT_EQ(program()
                .between("barrier", "barrier")
                .without("r60|local_load|%13")
                .opcodes(),
             "iadd device_load");

   EXPECT_COUNT(program(), "device_load.*invariant .speculate", 2);

   /* The index is stepped once, and one more phi carries the word. */
   EXPECT_COUNT(program(), "iadd %10", 1);
   EXPECT_COUNT(program(), "phi", 4);

   EXPECT_EQ(sums(), lanes_of([&](unsigned lane) {
                return memory[lane] + memory[lane + 32] + memory[lane + 64] +
                       memory[lane + 96];
             }));
}

TEST_F(Prefetch, ArithmeticGoesWithItsLoadAndOnlyResultsAreCarried)
{
   loop.fetch = "%21 = iadd %10, 1; %22 = iadd %21, 2;"
                "[%23 %24 %25]32 = device_load [u0 u1]64, %22 format=i32 "
                "mask=xyz +invariant +speculate;"
                "%26 = iadd %24h, %25; %20 = iadd %26, %2;";

   EXPECT_EQ(left(), "");
   EXPECT_COUNT(program(), "phi", 4);
   EXPECT_EQ(sums(), lanes_of([&](unsigned lane) {
                uint32_t sum = 4 * inputs[2][lane];

                for (unsigned i = lane + 3; i < lane + 128; i += 32)
                   sum += (memory[i + 1] >> 16) + memory[i + 2];

                return sum;
             }));
}

TEST_F(Prefetch, WhatNoLoadFeedsIsRecomputedRatherThanCarried)
{
   loop.fetch = "%21 = iadd %10, 1; %22 = rcp %14;"
                "%20 = device_load [u0 u1]64, %21" +
                safe;
   loop.after_work = stored("%21") + stored("%22");

   EXPECT_EQ(left(), "iadd rcp");
   EXPECT_COUNT(program(), "phi", 4);
   EXPECT_COUNT(program(), "rcp", 1);
   EXPECT_BEFORE(program(), "local_store %22", "iadd %14");
}

TEST_F(Prefetch, ArithmeticOnWhatThisTripComputesStays)
{
   loop.fetch =
      "%21 = device_load [u0 u1]64, %10" + safe + "%20 = iadd %21h, %12;";

   EXPECT_EQ(left(), "iadd");
   EXPECT_EQ(sums(), lanes_of([&](unsigned lane) {
                uint32_t sum = 0;

                for (unsigned i = lane; i < 128; i += 32)
                   sum += sum + (memory[i] >> 16);

                return sum;
             }));
}

TEST_F(Prefetch, OnlyALoadThatIsSafeATripEarlyMoves)
{
   for (const char *flags : {"+invariant", "+speculate"}) {
      loop.fetch = "%20 = device_load [u0 u1]64, %10 format=i32 mask=x " +
                   std::string(flags) + ";";
      EXPECT_EQ(left(), "device_load") << flags;
   }

   loop.fetch = "%20 = stack_load %10 format=i32 mask=x +invariant +speculate;";
   EXPECT_EQ(left(), "stack_load");
}

TEST_F(Prefetch, TheIndexMustStepByAnInvariant)
{
   for (const char *step : {"iadd %10, %4", "iadd u2, %10", "iadd %10, %10"}) {
      loop.step = step;
      EXPECT_EQ(left(), "") << step;
   }

   for (const char *step :
        {"iadd %10, %30", "iadd %10, %14", "imad %10, 3, 1"}) {
      loop.step = step;
      EXPECT_EQ(left(), "device_load") << step;
   }
}

TEST_F(Prefetch, TheWorkBetweenTheBarriersMustHideALoad)
{
   const std::string work = "r60 = rsqrt u2;";

   loop.cycles = 127;
   loop.before_work = loop.after_work = work;
   EXPECT_EQ(left(), "device_load");

   /* The first and the last of several barriers count. */
   loop.after_work = work + barrier;
   EXPECT_EQ(left(), "");
   EXPECT_COUNT(program().between("^loop", "device_load"), "barrier", 2);
}

TEST_F(Prefetch, NeedsThreadgroupMemoryAndBarriersThatEveryTripReaches)
{
   TiledLoop guarded;

   guarded.fetch = "if_icmp u2, 0 nest=1; then:;" + guarded.fetch;
   guarded.after_work = "else:; break; endif:;";

   std::string text = guarded.text();
   text.replace(text.rfind("%13"), 3, "%12");
   EXPECT_EQ(left(text), "if_icmp then: device_load");

   settings.shared_bytes = 0;
   EXPECT_EQ(left(), "device_load");
}

/* 44 of 48 halves are usable, and the next tile takes two. */
TEST_F(Prefetch, TheNextTileMustFitWithoutSpilling)
{
   auto with_pressure = [&](int halves) {
      auto padded = [&](int count) {
         loop.at_end = repeated(count, stored("%$l"), 100);

         std::string text = loop.text();
         return text.insert(text.find("loop:"),
                            repeated(count, "%$l = mov %4l;", 100));
      };

      after("legalize", padded(0));
      return left(padded(halves - int(shim_pressure(shim.get()))));
   };

   settings.register_budget = 48;
   EXPECT_EQ(with_pressure(42), "");
   EXPECT_EQ(with_pressure(43), "device_load");
}

/* Each costs a walk of the whole program. */
TEST_F(Prefetch, TakesAtMostFourLoops)
{
   const std::string tiled =
      "loop:; %$0 = phi 0, %$1; %$2 = device_load [u0 u1]64, %$0" + safe +
      stored("%$2") + barrier + repeated(16, "r60 = rsqrt u2;") + barrier +
      "%$1 = iadd %$0, 1; if_icmp %$1, 9 nest=1; then:; break; else:; endif:;"
      "endloop:;";

   EXPECT_COUNT(after("legalize", "prefetch", for_each(1, 6, tiled)),
                "device_load", 6 + 4);
}

} // namespace
