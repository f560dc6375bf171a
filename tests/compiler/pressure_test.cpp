/* SPDX-License-Identifier: MIT */

#include <climits>
#include <set>

#include "schedule_fixture.h"

namespace {

using ReducePressure = SchedulerPart;
using Instrs = std::vector<RandomBlock::Instr>;
using Live = std::set<int>;

int
halves(const RandomBlock &block, const Live &live)
{
   int total = 0;
   for (int value : live)
      total += block.sizes[value];

   return total;
}

Live
live_before(const RandomBlock::Instr &instr, Live live)
{
   for (int value : instr.results)
      live.erase(value);

   live.insert(instr.sources.begin(), instr.sources.end());
   return live;
}

int
peak(const RandomBlock &block, const Instrs &instrs)
{
   Live live = {1, 2, 3};
   int highest = 0;

   for (auto instr = instrs.rbegin(); instr != instrs.rend(); instr++) {
      live.insert(instr->results.begin(), instr->results.end());
      highest = std::max(highest, halves(block, live));
      live = live_before(*instr, live);
   }

   return highest;
}

/* From the end, always the instruction that leaves the least live before it */
Instrs
greedy_order(const RandomBlock &block)
{
   Instrs left = block.instrs, placed;
   Live live = {1, 2, 3};

   while (!left.empty()) {
      int best = 0, least = INT_MAX;
      bool store_follows = false;
      Live wanted;

      for (int i = left.size() - 1; i >= 0; i--) {
         bool ready = !(left[i].is_store && store_follows);

         for (int value : left[i].results)
            ready &= !wanted.count(value);

         if (ready && halves(block, live_before(left[i], live)) < least) {
            least = halves(block, live_before(left[i], live));
            best = i;
         }

         wanted.insert(left[i].sources.begin(), left[i].sources.end());
         store_follows |= left[i].is_store;
      }

      live = live_before(left[best], live);
      placed.insert(placed.begin(), left[best]);
      left.erase(left.begin() + best);
   }

   return placed;
}

TEST_F(ReducePressure, TheGreedyOrderIsKeptOnlyIfItNeedsFewerRegisters)
{
   unsigned lowered = 0;

   for (unsigned seed = 0; seed < 60; seed++) {
      RandomBlock block(seed, 14, seed % 2);
      Instrs best = greedy_order(block);
      std::vector<int> expected;

      if (peak(block, best) < peak(block, block.instrs))
         lowered++;
      else
         best = block.instrs;

      for (const auto &instr : best)
         expected.push_back(instr.is_store ? 0 : instr.results[0]);

      read(block.text);
      EXPECT_EQ(int(shim_reduce_pressure(shim.get(), 0)), peak(block, best));
      ASSERT_EQ(results(), expected) << "seed " << seed;
   }

   EXPECT_GT(lowered, 10u);
   EXPECT_LT(lowered, 55u);
}

TEST_F(ReducePressure, Only48ReadyInstructionsAreWeighed)
{
   for (auto [others, expected] : {std::pair(47, 47), {48, 0}}) {
      read("%4 = fadd %1, %2;" + adds(others) + "export %4 half=8;");
      shim_reduce_pressure(shim.get(), 0);
      EXPECT_EQ(place(4), expected);
   }
}

/* 32 halves are free under either cap, and 30 of those are the scheduler's. */
TEST_F(ReducePressure, IsLoweredOnlyInABlockWhereItMayCostOccupancy)
{
   auto block = [](int first, int pressure) {
      int last = first + pressure - 6 - 2;

      return for_each(first, last, "%$l = iadd %1l, %2l;") + "%?l = mov 0l;" +
             for_each(first, last,
                      "local_store %$l, 0l, 0l format=i16 mask=x;");
   };

   auto stored_at_once = [&](int first) {
      return place(first + 20) > place(first) + 20;
   };

   read(block(100, 30) + in_loop(block(200, 31)));
   require(shim_run(shim.get(), "schedule", "schedule"));
   EXPECT_FALSE(stored_at_once(100));
   EXPECT_TRUE(stored_at_once(200));

   /* A preamble runs alone, and has 96. */
   shader.is_preamble = true;
   read(block(100, 96) + in_loop(block(200, 97)));
   require(shim_run(shim.get(), "schedule", "schedule"));
   EXPECT_FALSE(stored_at_once(100));
   EXPECT_TRUE(stored_at_once(200));
}

} // namespace
