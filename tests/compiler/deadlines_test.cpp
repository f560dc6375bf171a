/* SPDX-License-Identifier: MIT */

/* What the scheduler works out about a block before it moves anything. */

#include "schedule_fixture.h"

namespace {

using Numbers = std::vector<int>;

class TimedBlock : public SchedulerPart {
 protected:
   template <typename Field>
   Numbers by_node(Field shim_node::*field, const std::string &body,
                   unsigned block = 0)
   {
      read(body);
      shim_timed_block timed = shim_time_block(shim.get(), block);
      Numbers column;

      for (unsigned i = 0; i < timed.num_nodes; i++)
         column.push_back(timed.nodes[i].*field);

      return column;
   }

   Numbers by_load(int shim_load::*field, const std::string &body)
   {
      read(body);
      shim_timed_block timed = shim_time_block(shim.get(), 0);
      Numbers column;

      for (unsigned i = 0; i < timed.num_loads; i++)
         column.push_back(timed.loads[i].*field);

      return column;
   }

   Numbers deadlines(const std::string &body)
   {
      return by_load(&shim_load::deadline, body);
   }

   Numbers pressure(const std::string &body, unsigned block = 0)
   {
      return by_node(&shim_node::pressure, body, block);
   }
};

TEST_F(TimedBlock, DataEdgesLeadOnlyToNodesOfTheSameBlock)
{
   EXPECT_EQ(by_node(&shim_node::data_preds,
                     "%4 = fadd %1, %2;" +
                        in_loop("%5 = phi 0, %8;" + adds(1) +
                                "%6 = fadd %4, %5; %7 = fadd %6, %1;"
                                "%8 = fadd %6, %7;"),
                     1),
             Numbers({0, 0, 0b10, 0b110}));
}

TEST_F(TimedBlock, AReadIsOrderedOnlyByTheWritesAroundIt)
{
   const std::string write = local_store("%1"), look = local_load("%?");

   EXPECT_EQ(by_node(&shim_node::ordering_preds, look + write + look + look +
                                                    device_load("%?") + write +
                                                    write + look + "fence;"),
             Numbers({0, 0b1, 0b10, 0b10, 0, 0b1110, 0b100000, 0b1000000,
                      0b11010000}));

   EXPECT_EQ(by_node(&shim_node::ordering_preds,
                     write + look + in_loop(adds(2) + look + write), 1),
             Numbers({0, 0, 0, 0b100}));
}

TEST_F(TimedBlock, ALoadIsDueALatencyBeforeItsFirstUse)
{
   const std::string early = adds(100) + local_load("%4");

   EXPECT_EQ(deadlines(early + adds(50) + use("%4") + adds(9) + use("%4")),
             Numbers{1520 - 900});

   /* The end of the block stands in for a use in another. */
   EXPECT_EQ(deadlines(early + adds(30)), Numbers{1320 - 900});

   /* It never starts later than where it stands. */
   EXPECT_EQ(deadlines(early + adds(100) + use("%4")), Numbers{1000});
}

TEST_F(TimedBlock, ALoadThatLeadsToAnotherIsDueEarlier)
{
   EXPECT_EQ(deadlines(local_load("%4") + use("%4") + "%5 = iadd %4, 1;" +
                       device_load("%6", "%5") + use("%6")),
             Numbers({60 - 4000 - 10 - 900, 60 - 4000}));
}

TEST_F(TimedBlock, LoadsAreListedByDeadlineAndThenInOrder)
{
   EXPECT_EQ(by_load(&shim_load::node, local_load("%4") + local_load("%5") +
                                          local_load("%6") + local_load("%7") +
                                          device_load("%8") + use("%7") +
                                          "%9 = ffma %6, %5, %4;"),
             Numbers({4, 3, 0, 1, 2}));
}

TEST_F(TimedBlock, StoresAtomicsAndArithmeticAreNotLoads)
{
   EXPECT_EQ(deadlines(local_store("%1") + "%4 = rsqrt %1;" +
                       device_load("%5", "%1", "+volatile") +
                       "%6 = device_atomic %1, [u0]64, %3 atomic=add;"),
             Numbers{});
}

TEST_F(TimedBlock, ALoadKnowsTheLastBarrierBeforeIt)
{
   const std::string load = device_load("%?", "%1", "+invariant");

   EXPECT_EQ(by_load(&shim_load::last_drain,
                     load + "threadgroup_barrier;" + load + "fence;" + load +
                        "threadgroup_barrier;" + adds(1) + load),
             Numbers({0, 2, 2, 6}));
}

TEST_F(TimedBlock, AHeightIsTheLongestChainWithNineCyclesForALoad)
{
   const std::string body = adds(1) +
                            "%4 = fadd %1, %2; %5 = icmpsel %4, %1, %1, %2;"
                            "%6 = fadd %4, %4;" +
                            local_load("%7", "%5l") + adds(1);

   EXPECT_EQ(by_node(&shim_node::height, body),
             Numbers({22, 22 + 47 + 90, 47 + 90, 22, 90, 22}));
   EXPECT_EQ(by_node(&shim_node::greatest_height, body),
             Numbers({159, 159, 137, 90, 90, 22}));
}

TEST_F(TimedBlock, AnUnusedResultTakesRegistersUntilItsLoadIsWaitedFor)
{
   auto with = [&](const std::string &load, int distance) {
      return pressure("[%4 %5 %6]32 = " + load + " format=i32 mask=xyz;" +
                      adds(distance) + use("%5") + adds(1) + use("%5"));
   };

   EXPECT_EQ(with("device_load [u0]64, %1", 2),
             Numbers({12, 14, 14, 10, 10, 8}));
   EXPECT_EQ(with("local_load %1l, 0l", 2), Numbers({12, 10, 10, 10, 10, 8}));

   /* It is counted for 64 instructions at most. */
   Numbers far = with("device_load [u0]64, %1", 70);

   EXPECT_EQ(far[63], 14);
   EXPECT_EQ(far[64], 10);
}

TEST_F(TimedBlock, AWideThreadgroupLoadKeepsItsRangeUntilItsLastResultDies)
{
   const std::string four = "[%4 %5 %6 %7]32 = ";
   const std::string wide = four + "local_load %1l, 0l format=i32 mask=xyzw;";
   const std::string three_uses = use("%5") + use("%4") + use("%6");
   const std::string uses = use("%4") + three_uses + use("%7") + adds(1);
   const Numbers plain = {14, 16, 14, 12, 10, 8, 8};

   EXPECT_EQ(pressure(wide + uses), plain);

   settings.shared_bytes = 64;
   EXPECT_EQ(pressure(wide + uses), Numbers({14, 16, 14, 14, 14, 14, 8}));
   EXPECT_EQ(
      pressure(four + "device_load [u0]64, %1 format=i32 mask=xyzw;" + uses),
      plain);
   EXPECT_EQ(pressure("[%4 %5 %6]32 = local_load %1l, 0l format=i32 mask=xyz;" +
                      three_uses),
             Numbers({12, 12, 10, 8}));

   /* Only the block of the load is affected. */
   EXPECT_EQ(pressure(wide + "if_icmp %1, 0 nest=1; then:;" + uses +
                         local_load("%8") + "else:; endif:;",
                      1),
             Numbers({16, 14, 12, 10, 8, 8, 8}));
}

} // namespace
