/* SPDX-License-Identifier: MIT */

/* Stacks, and the helper program that hands them out. */

#include <numeric>
#include <set>

#include "fixture.h"

namespace {

/* Passes 5 through the last word of a stack. */
std::string
through_stack(unsigned words)
{
   return "stack_adjust words=" + std::to_string(words) +
          "\nmov_imm r1, 5\nmov_imm r2, " + std::to_string(4 * words - 4) +
          "\nstack_store r1, r2 format=i32 mask=x\n"
          "stack_load r3, r2 format=i32 mask=x\nwait slot=0\n";
}

class Stacks : public Launch {
 protected:
   /* What came through */
   uint32_t use_stack(unsigned words)
   {
      agxc_kernel kernel = {};
      kernel.scratch_size = 4 * words;
      kernel = assemble(through_stack(words) +
                           "device_store r3, du0, 0 format=i32 mask=x",
                        kernel);

      const agxc_buffer *data = buffer({0});
      const agxc_dispatch dispatch = dispatch_on(data);
      EXPECT_EQ(run({{upload(kernel), nullptr, &dispatch}}), "");
      return read(data)[0];
   }

   /* The virtual GPU asks the helper for one stack on one core. This asks it
    * more, in the simulator.
    */
   struct Core {
      uint32_t number;
      Words requests;

      /* Each doorbell but those for a request, and the stacks that it holds */
      Words answers;
      std::vector<Words> held;

      uint64_t data;
      size_t asked;
      Words mapped;
   };

   void converse(Core &core)
   {
      const drm_asahi_helper_program helper = submitted.helper;
      agxc_sim_binary binary = {};
      agxc_sim_launch launch = {};
      const agxc_sim_region lists = {helper.data, bindings[helper.data].range,
                                     host(helper.data)};

      binary.main = {host(code_base + helper.binary - 1), 1024, 0, 32};
      launch.regions = &lists;
      launch.region_count = 1;
      launch.step_limit = 100000;
      launch.environment.data = &core;
      launch.environment.special_register = read_register;
      launch.environment.effect = take_effect;
      launch.environment.stack_unmap = unmap;

      core.data = helper.data;
      core.asked = 0;
      core.answers.clear();
      core.requests.push_back(15);

      agxc_sim_program *program = agxc_sim_load(&binary, &error);
      EXPECT_TRUE(program && agxc_sim_run(program, &launch, nullptr, &error))
         << error.message;
      EXPECT_EQ(core.asked, core.requests.size());
      agxc_sim_free(program);
   }

 private:
   /* The numbers are those of Mesa's agx_opcodes.py and helper.cl. */
   static bool read_register(const agxc_sim_site *site, unsigned number,
                             uint32_t *value)
   {
      const Core &core = *static_cast<Core *>(site->data);

      *value = number == 20    ? core.number
               : number == 144 ? core.requests.at(core.asked - 1)
               : number == 146 ? uint32_t(core.data)
                               : uint32_t(core.data >> 32);
      return true;
   }

   static void take_effect(const agxc_sim_site *site,
                           const agxc_sim_effect *effect)
   {
      Core &core = *static_cast<Core *>(site->data);

      if (effect->kind == AGXC_SIM_EFFECT_STACK_MAP) {
         core.mapped.push_back(effect->value[0]);
         if (effect->index == 3)
            core.held.push_back(std::exchange(core.mapped, {}));
      } else if (effect->kind == AGXC_SIM_EFFECT_DOORBELL) {
         if (effect->index == 32)
            core.asked++;
         else
            core.answers.push_back(effect->index);
      }
   }

   /* SIMD groups end in the order in which they started. */
   static uint32_t unmap(const agxc_sim_site *site, unsigned index)
   {
      Core &core = *static_cast<Core *>(site->data);
      uint32_t block = core.held.at(0)[index];

      if (index == 3)
         core.held.erase(core.held.begin());

      return block;
   }
};

const uint32_t GRANTED = 48, REFUSED = 49;

TEST_F(Stacks, ACompiledKernelSpillsAndGetsItsValuesBack)
{
   const uint32_t live = 160, threads = 128, rounds = 2;
   Words expected(live * threads);
   std::iota(expected.begin(), expected.end(), 1);

   const agxc_kernel *kernel = compile("spill");
   const agxc_buffer *data = buffer(expected);
   const agxc_binding binding = {{}, data->data, data->size};
   const agxc_launch launch = {{2}, {}, &binding, 1, &rounds, sizeof(rounds)};

   for (uint32_t thread = 0; thread < threads; thread++) {
      uint32_t *own = &expected[thread * live];

      for (uint32_t i = 0; i < (rounds + thread % 64 % 3) * live; i++)
         own[i % live] = own[i % live] * 3 + own[(i + 7) % live];
   }

   ASSERT_GT(kernel->scratch_size, 0u);
   EXPECT_EQ(run({{upload(*kernel), &launch}}), "");
   EXPECT_EQ(read(data), expected);
}

TEST_F(Stacks, EachSizeIsServedAndOldOnesAreFreed)
{
   for (unsigned words : {4, 8, 12, 24, 28, 36, 96, 100, 388, 1536, 1540, 12})
      EXPECT_EQ(use_stack(words), 5u) << words;

   /* Only the stacks are larger than a page. */
   EXPECT_EQ(std::count_if(bindings.begin(), bindings.end(),
                           [](auto each) { return each.second.range > 16384; }),
             1);
}

TEST_F(Stacks, APreambleHasOneToo)
{
   agxc_kernel kernel = {};
   kernel.preamble_scratch_size = 4 * 40;
   kernel.uniforms = 16;
   kernel =
      assemble("iadd r1, u4, 0\ndevice_store r1, du0, 0 format=i32 mask=x",
               kernel, through_stack(40) + "uniform_store r3l_r3h, 8 mask=xy");

   const agxc_buffer *data = buffer({0});
   const agxc_dispatch dispatch = dispatch_on(data);
   EXPECT_EQ(run({{upload(kernel), nullptr, &dispatch}}), "");
   EXPECT_EQ(read(data), Words{5});
}

TEST_F(Stacks, TooLargeOnesAreRefusedAndTheDeviceLives)
{
   agxc_kernel kernel = {};
   kernel.scratch_size = 120000;

   const agxc_dispatch dispatch = {{32}, {32}};
   EXPECT_HAS(run({{upload(assemble("", kernel)), nullptr, &dispatch}}),
              "stacks of 120000 bytes for each thread need a buffer of 429");
   EXPECT_EQ(use_stack(4), 5u);
}

TEST_F(Stacks, TheHelperRefusesWhatItCannotDo)
{
   use_stack(4);

   /* A return of no stack, threadgroup memory twice, and an unknown request */
   Core core = {0, {1, 4, 5, 9}};
   converse(core);
   EXPECT_EQ(core.answers, Words(4, REFUSED));

   Words expected(128, GRANTED);
   expected.push_back(REFUSED);
   core.requests = Words(129, 0);
   converse(core);
   EXPECT_EQ(core.answers, expected);
}

TEST_F(Stacks, NoTwoGroupsOfAnyCoreShareABlock)
{
   /* Cores are numbered by 16 to a cluster, and some are switched off. */
   become([](drm_asahi_params_global &params) {
      params.num_clusters_total = 2;
      params.num_cores_per_cluster = 10;
      params.core_masks[0] = 0x201;
      params.core_masks[1] = 0x202;
   });
   use_stack(96);

   const drm_asahi_gem_bind_op memory = bindings[submitted.helper.data];
   std::set<uint64_t> blocks;

   for (uint32_t number : {0, 9, 17, 25}) {
      Core core = {number, Words(100, 0)};
      core.requests.insert(core.requests.end(), 60, 1);
      converse(core);

      /* The helper starts again, and finds its list as it left it. */
      core.requests = Words(88, 0);
      converse(core);
      ASSERT_EQ(core.held.size(), 128u);

      for (const Words &stack : core.held) {
         EXPECT_EQ(
            (Words{stack[0] & 15, stack[1] & 15, stack[2] & 15, stack[3]}),
            (Words{3, 1, 1, 0}));

         for (unsigned b = 0; b < 3; b++)
            blocks.insert(uint64_t(stack[b] & ~15u) << 8);
      }
   }

   EXPECT_EQ(blocks.size(), 4u * 128 * 3);
   EXPECT_GE(*blocks.begin(), memory.addr + 26 * 2064);
   EXPECT_LE(*blocks.rbegin() + 4096, memory.addr + memory.range);
}

} // namespace
