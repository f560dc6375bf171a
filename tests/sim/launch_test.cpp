/* SPDX-License-Identifier: MIT */

/* Grids, workgroups, preambles, host threads, and what watches a run. */

#include "machine.h"

namespace {

class Launch : public Machine {
 protected:
   Launch()
   {
      launch.environment.exports = nullptr;
   }

   /* Stores a special register at the thread's place in a grid 8 wide. */
   void record(const std::string &name)
   {
      EXPECT_RUNS("get_sr r1 index=global_id_x; get_sr r2 index=global_id_y;"
                  "iadd r1, r1, r2 shift=3; get_sr r3 index=" +
                  name + "; device_store r3, du0, r1 format=i32 mask=x");
   }
};

TEST_F(Launch, WorkgroupsAtTheGridsEdgeAreCutShort)
{
   launch.grid[0] = 7, launch.grid[1] = 5;
   launch.local[0] = 4, launch.local[1] = 3;
   constexpr unsigned corner = 4 * 8 + 6;

   record("dispatch_group_size_x");
   EXPECT_EQ(std::count(memory.begin(), memory.end(), 4), 35);
   record("group_size_x");
   EXPECT_EQ(memory[corner], 3u);
   record("group_id_y");
   EXPECT_EQ(memory[corner], 1u);
   record("local_id_x");
   EXPECT_EQ(memory[corner], 2u);
   record("local_index");
   EXPECT_EQ(memory[corner], 5u);
}

TEST_F(Launch, AWorkgroupCanStandAnywhere)
{
   set_threads(70);
   launch.first_workgroup[0] = 2;

   record("subgroup_id");
   EXPECT_EQ(memory[140 + 69], 2u);
   record("lane");
   EXPECT_EQ(memory[140 + 69], 5u);
}

TEST_F(Launch, ABarrierHoldsEveryGroupThatHasNotEnded)
{
   set_threads(100);
   launch.shared_bytes = 256;

   /* Threads below 64 read their mirror image's word. The rest end first. */
   EXPECT_RUNS("get_sr r1 index=local_index; mov_imm r0l, 0;"
               "if_icmp r1, 63 cond=ugt nest=1; stop; pop_exec nest=1;"
               "local_store r1, 0, r1l format=i32 mask=x; threadgroup_barrier;"
               "iadd r2l, 63, r1l.neg; local_load r3, 0, r2l format=i32 mask=x;"
               "device_store r3, du0, r1 format=i32 mask=x");

   for (unsigned i = 0; i < 64; i++)
      EXPECT_EQ(memory[i], 63 - i);
}

TEST_F(Launch, AGroupThatSpinsLetsTheOthersRun)
{
   set_threads(33);
   launch.step_limit = 1000000;

   EXPECT_RUNS(
      "get_sr r1 index=subgroup_id; mov_imm r0l, 0; again:;"
      "device_atomic r2, r1, du0, 0 atomic=or; wait slot=0;"
      "while_icmp r2, 0 cond=ueq nest=1; jmp_exec_any again; pop_exec nest=1");
}

TEST_F(Launch, ThePreambleRunsOnceAndConstantsReachUniforms)
{
   const uint32_t constant = 40;
   binary.constants = &constant;
   binary.constant_base = 300;
   binary.constant_halves = 2;
   launch.grid[0] = 64;

   preamble = "iadd r1, u150, 2; uniform_store r1l_r1h, 100 mask=xy;"
              "device_atomic _, r1, du0, 0 atomic=add";
   EXPECT_RUNS("iadd r1, u50, 0; device_atomic _, r1, du0, 1 atomic=add");

   EXPECT_EQ(memory[0], 42u);
   EXPECT_EQ(memory[1], 42u * 64);
}

TEST_F(Launch, HostThreadsShareAtomicsAndAgreeOnTheOutcome)
{
   const char *count = "mov_imm r1, 1; device_atomic _, r1, du0, 0 atomic=add";
   launch.grid[0] = 200000;
   launch.model_cycles = true;

   EXPECT_RUNS(count);
   agxc_sim_result alone = result;

   launch.host_threads = 4;
   EXPECT_RUNS(count);
   EXPECT_EQ(memory[0], 400000u);
   EXPECT_EQ(result.steps, alone.steps);
   EXPECT_EQ(result.cycles, alone.cycles);

   EXPECT_STOPS(
      "get_sr r1 index=global_id_x; device_store r1, du0, r1 format=i32 mask=x",
      OUT_OF_BOUNDS, "thread 0 of workgroup 128,0,0");
}

TEST_F(Launch, CountsLeaveOutWhatNoLaneRan)
{
   std::vector<uint64_t> counts(6);
   launch.counts = counts.data();
   set_threads(64);

   EXPECT_RUNS("get_sr r1 index=local_index; mov_imm r0l, 0;"
               "if_icmp r1, 3 cond=ult nest=1; mov_imm r2, 0; pop_exec nest=1");
   EXPECT_EQ(counts, (std::vector<uint64_t>{2, 2, 2, 1, 2, 2}));
   EXPECT_EQ(addresses, (std::vector<uint32_t>{0, 4, 8, 14, 20, 26}));
}

TEST_F(Launch, TheTraceFollowsOneThread)
{
   static std::string seen;
   seen.clear();

   launch.grid[0] = 128;
   launch.local[0] = 64;
   launch.traced = {{1, 0, 0}, 37, false};
   launch.environment.trace = [](auto, const agxc_sim_step *step) {
      if (!step->active)
         seen += "- ";
      else if (step->written_count)
         seen += std::to_string(step->registers[step->first_written]) + " ";
   };

   EXPECT_RUNS(
      "get_sr r1 index=global_id_x; mov_imm r0l, 0;"
      "if_icmp r1, 100 cond=ult nest=1; mov_imm r2, 7; pop_exec nest=1");
   EXPECT_EQ(seen, "101 0 1 - - ");
}

TEST_F(Launch, Limits)
{
   set_threads(1025);
   EXPECT_STOPS("", BAD_LAUNCH, "1025 threads");

   set_threads(512);
   binary.main.registers = 208;
   EXPECT_RUNS("");
   binary.main.registers = 209;
   EXPECT_STOPS("", BAD_LAUNCH, "holds 448");

   set_threads(1);
   agxc_sim_region twice[] = {region, region};
   launch.regions = twice;
   launch.region_count = 2;
   EXPECT_STOPS("", BAD_LAUNCH, "overlap");
}

} // namespace
