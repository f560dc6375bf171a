/* SPDX-License-Identifier: MIT */

/* Kernels give their results, on each kind of chip. */

#include <cstring>
#include <numeric>

#include "agxc/asm.h"
#include "fixture.h"

namespace {

/* Adds 1 to each thread's word, and doubles it. */
const char *const STEP = "get_sr r1 index=global_id_x\n"
                         "device_load r2, du0, r1 format=i32 mask=x\n"
                         "wait slot=0\n"
                         "iadd r2, 2, r2 shift=1\n"
                         "device_store r2, du0, r1 format=i32 mask=x";

TEST_F(Launch, DescribesAnM1)
{
   const agxc_device_info *info = agxc_describe_device(device);

   EXPECT_STREQ(info->name, "G13G");
   EXPECT_EQ(info->chip, 0x8103u);
   EXPECT_EQ(info->cores, 8u);
}

TEST_F(Launch, RunsAPlanOfSeveralDispatchesAcrossPages)
{
   const agxc_buffer *data = buffer(Words(10000));
   const agxc_fill fill = {data->address + 1, 39990, "ab", 2};
   agxc_plan plan;

   ASSERT_TRUE(agxc_plan_fill(&fill, 2, &plan, &error));
   ASSERT_GT(plan.dispatch_count, 1u);

   agxc_kernel *kernel = agxc_compile_builtin(plan.builtin.name, &error);
   const agxc_device_kernel *uploaded = upload(*kernel);
   std::vector<agxc_dispatch> dispatches(plan.dispatch_count);
   std::vector<agxc_command> commands;

   agxc_free_kernel(kernel);
   for (agxc_dispatch &dispatch : dispatches) {
      agxc_plan_dispatch(&plan, commands.size(), &dispatch);
      commands.push_back({uploaded, nullptr, &dispatch});
   }

   std::string expected(40000, '\0');
   for (size_t i = 0; i < fill.size; i++)
      expected[1 + i] = "ab"[i % 2];

   EXPECT_EQ(run(commands), "");
   EXPECT_EQ(std::string(static_cast<char *>(data->data), data->size),
             expected);
}

TEST_F(Launch, CommandsAndJobsRunInOrder)
{
   const agxc_buffer *data = buffer(Words(32));
   const agxc_dispatch dispatch = dispatch_on(data);
   std::vector<agxc_command> commands(
      10, {upload(assemble(STEP)), nullptr, &dispatch});

   agxc_job *first = agxc_submit(device, commands.data(), 10, &error);
   agxc_job *second = agxc_submit(device, commands.data(), 5, &error);

   ASSERT_EQ(agxc_wait(second, AGXC_WAIT_FOREVER, &error), AGXC_JOB_DONE);
   EXPECT_EQ(read(data), Words(32, 0xfffe));
   EXPECT_EQ(agxc_job_seconds(first), 0);
   EXPECT_EQ(agxc_wait(first, 0, nullptr), AGXC_JOB_DONE);
   EXPECT_GT(agxc_job_seconds(first), 0);
}

TEST_F(Launch, AStreamMayTakeManyPages)
{
   const agxc_buffer *data = buffer(Words(1));
   const agxc_dispatch dispatch = dispatch_on(data);
   const agxc_device_kernel *count =
      upload(assemble("mov_imm r1, 1\ndevice_atomic _, r1, du0, 0 atomic=add"));

   EXPECT_EQ(run(std::vector<agxc_command>(2000, {count, nullptr, &dispatch})),
             "");
   EXPECT_EQ(read(data), Words{64000});
}

TEST_F(Launch, BindsPartsOfABufferAndSharesMemory)
{
   const uint32_t size = 32, count = size * size;
   const agxc_buffer *data = buffer(Words(3 * count));
   float *a = static_cast<float *>(data->data), *b = a + count, *c = b + count;

   for (uint32_t i = 0; i < 2 * count; i++)
      a[i] = float(i * 7 % 13);

   const agxc_binding parts[] = {
      {{0, 2}, c, 4 * count}, {{0, 0}, a, 4 * count}, {{0, 1}, b, 4 * count}};
   const agxc_launch launch = {{2, 2}, {}, parts, 3, &size, sizeof(size)};

   ASSERT_EQ(run({{upload(*compile("multiply_tiled")), &launch}}), "");

   for (uint32_t i = 0; i < count; i++) {
      float sum = 0;
      for (uint32_t k = 0; k < size; k++)
         sum += a[i / size * size + k] * b[k * size + i % size];

      ASSERT_EQ(c[i], sum) << i;
   }
}

TEST_F(Launch, GivesAKernelItsConstantTables)
{
   Words indices(64), expected;
   for (uint32_t i = 0; i < 64; i++) {
      indices[i] = i << 26 | i * 15;

      uint32_t n = i * 15;
      expected.push_back(n * n * 2654435761u + (i * 3 ^ i * 5) +
                         i * 7 * i * 11);
   }

   const agxc_kernel *kernel = compile("tables");
   const agxc_buffer *data = buffer(indices);
   const agxc_binding binding = {{}, data->data, data->size};
   const agxc_launch launch = {{1}, {}, &binding, 1};

   ASSERT_GT(kernel->constant_data_size, 0u);
   EXPECT_EQ(run({{upload(*kernel), &launch}}), "");
   EXPECT_EQ(read(data), expected);
}

TEST_F(Launch, LoadsArgumentsFromMemoryAndConstantsIntoHighUniforms)
{
   const agxc_argument arguments[] = {
      {AGXC_ARGUMENT_PUSH_CONSTANTS, {}, 0, 2048, ""},
      {AGXC_ARGUMENT_BUFFER, {}, 2048, 8, ""}};
   agxc_kernel kernel = {};

   kernel.arguments = arguments;
   kernel.argument_count = 2;
   kernel.argument_block_size = 2056;
   kernel.arguments_in_memory = true;
   kernel.uniforms = 320;
   kernel.rodata_offset = 512;
   kernel.rodata_uniform = 254;
   kernel.rodata_halves = 4;
   kernel =
      assemble("device_load r4, du0, 511 format=i32 mask=x\n"
               "device_load r2_r3, du0, 512 format=i32 mask=xy\n"
               "iadd r5, u127, 0\n"
               "iadd r6, u128, 0\n"
               "iadd r7, u150, 0\n"
               "wait slot=0\n"
               "device_store r4_r5_r6_r7, dr2, 0 format=i32 mask=xyzw\n"
               "stop\ntrap\n.align 512\n.long 11\n.long 12",
               kernel, "mov_imm r1, 13\nuniform_store r1l_r1h, 300 mask=xy");

   Words push(512);
   std::iota(push.begin(), push.end(), 1000);

   const agxc_buffer *data = buffer(Words(4));
   const agxc_binding binding = {{}, data->data, data->size};
   const agxc_launch launch = {{1}, {1}, &binding, 1, push.data(), 2048};

   EXPECT_EQ(run({{upload(kernel), &launch}}), "");
   EXPECT_EQ(read(data), (Words{1511, 11, 12, 13}));
}

TEST_F(Launch, BindsThePagesThatBoundsChecksUse)
{
   const agxc_buffer *data = buffer({7});
   const agxc_dispatch dispatch = dispatch_on(data);
   const agxc_kernel kernel =
      assemble("mov_imm r2, 0\nmov_imm r3, 1\n"
               "device_load r4, dr2, 4095 format=i32 mask=x\nwait slot=0\n"
               "device_store r3, dr2, 4096 format=i32 mask=x\n"
               "device_store r4, du0, 0 format=i32 mask=x");

   EXPECT_EQ(run({{upload(kernel), nullptr, &dispatch}}), "");
   EXPECT_EQ(read(data), Words{0});
}

TEST_F(Launch, EverythingIsInWholePagesOf16KiBWithAGapAfter)
{
   const agxc_buffer *first = buffer(Words(1)), *second = buffer(Words(4097));
   uint64_t end = 0;

   EXPECT_EQ(bindings.at(first->address).range, 16384u);
   EXPECT_EQ(bindings.at(second->address).range, 32768u);

   /* The two pages for bounds checks are adjacent. */
   for (auto each = bindings.lower_bound(code_base); each != bindings.end();
        ++each) {
      EXPECT_EQ(each->first % 16384, 0u);
      EXPECT_GT(each->first, end);
      end = each->first + each->second.range;
   }
}

/* Mesa's agx_gather_device_key says which chips need it. */
TEST_F(Launch, AtomicsGetTheCoherencyBitWhereTheChipNeedsIt)
{
   const struct {
      uint32_t generation, clusters, dies;
      bool coherent;
   } chips[] = {
      {13, 1, 1, false}, {13, 2, 1, true}, {14, 4, 1, false}, {14, 8, 2, true}};

   for (const auto &chip : chips) {
      become([=](drm_asahi_params_global &params) {
         params.gpu_generation = chip.generation;
         params.num_clusters_total = chip.clusters;
         params.num_dies = chip.dies;
      });

      std::string atomic = "device_atomic _, r1, du0, 0 atomic=add";
      upload(assemble(atomic, {}, atomic));

      atomic += chip.coherent ? " coherent" : "";
      agxc_kernel expected = assemble(atomic, {}, atomic);
      EXPECT_EQ(memcmp(host(bindings.lower_bound(code_base)->first),
                       expected.binary, expected.binary_size),
                0)
         << "G" << chip.generation << " with " << chip.clusters;
   }
}

/* The virtual GPU is an M1, so these streams are only read. Mesa's cmdbuf.xml
 * gives their form.
 */
TEST_F(Launch, OnlyALargeM2HasTwoMoreWordsInALaunch)
{
   for (uint32_t clusters : {1, 2}) {
      become([=](drm_asahi_params_global &params) {
         params.gpu_generation = 14;
         params.num_clusters_total = clusters;
      });
      intercept = [](unsigned long request, void *) {
         return request == DRM_IOCTL_ASAHI_SUBMIT ? 0 : -1;
      };

      const agxc_dispatch dispatch = {{10, 20, 30}, {1, 2, 3}};
      const agxc_command command = {upload(assemble("")), nullptr, &dispatch};
      ASSERT_TRUE(agxc_submit(device, &command, 1, &error));

      Words expected = {10, 20, 30, 1, 2, 3, 0x600fffff};
      if (clusters > 1)
         expected.insert(expected.begin(), {0, 1u << 30});

      const auto *stream =
         reinterpret_cast<uint32_t *>(host(submitted.cdm_ctrl_stream_base));
      EXPECT_EQ(Words(stream + 2, stream + 2 + expected.size()), expected);
   }
}

} // namespace
