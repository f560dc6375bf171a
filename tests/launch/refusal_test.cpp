/* SPDX-License-Identifier: MIT */

/* Bad calls, a kernel that says no, faults and hangs. The fixture checks that
 * none of them leaks an object.
 */

#include <cstring>

#include "fixture.h"

namespace {

using Refusals = Launch;

const agxc_dispatch ONE_GROUP = {{32}, {32}};

TEST_F(Refusals, WhatIsNoAppleGpu)
{
   std::string path = testing::TempDir() + "agxc-launch-test";
   EXPECT_FALSE(agxc_open_device(path.c_str(), &error));
   EXPECT_HAS(error.message, "agxc-launch-test: No such file");

   fclose(fopen(path.c_str(), "w"));
   EXPECT_FALSE(agxc_open_device(path.c_str(), &error));
   EXPECT_HAS(error.message, "is not a GPU's render node");
   EXPECT_FALSE(agxc_open_device(path.c_str(), nullptr));
   remove(path.c_str());

   become([](drm_asahi_params_global &params) { params.gpu_generation = 15; });
   EXPECT_HAS(error.message, "the GPU is a G15");

   become([](drm_asahi_params_global &params) { params.vm_end = 1ull << 36; });
   EXPECT_HAS(error.message, "address space is too small");

   intercept = [](unsigned long, void *argument) {
      strcpy(static_cast<drm_version *>(argument)->name, "other");
      return 0;
   };
   become(nullptr);
   EXPECT_HAS(error.message, "found no Apple GPU: /dev/dri/renderD");
   EXPECT_HAS(error.message, "has the driver other");
}

TEST_F(Refusals, BuffersOfImpossibleSizes)
{
   EXPECT_FALSE(agxc_create_buffer(device, 0, &error));
   EXPECT_HAS(error.message, "at least one byte");
   EXPECT_FALSE(agxc_create_buffer(device, SIZE_MAX, &error));
   EXPECT_HAS(error.message, "has no room");
   EXPECT_FALSE(agxc_create_buffer(device, size_t(1) << 33, &error));
   EXPECT_HAS(error.message, "cannot create it: Cannot allocate memory");
}

TEST_F(Refusals, KernelsThatCannotRun)
{
   const std::pair<void (*)(agxc_kernel &), const char *> cases[] = {
      {[](auto &k) { k.is_graphics = true; }, "only a compute shader"},
      {[](auto &k) { k.main_offset = 2; }, "multiple of 128"},
      {[](auto &k) { k.main_offset = 4096; }, "main program does not fit"},
      {[](auto &k) { k.preamble_offset = 4096; }, "preamble does not fit"},
      {[](auto &k) { k.registers = 257; }, "256 register halves"},
      {[](auto &k) { k.uniforms = 513; }, "512 uniform halves"},
      {[](auto &k) { k.argument_block_size = 1028; }, "argument block"},
      {[](auto &k) { k.rodata_uniform = 513; }, "rodata does not fit in 512"},
      {[](auto &k) { k.rodata_offset = ~0u; }, "rodata does not fit in its"},
      {[](auto &k) { k.scratch_size = 1 << 17; }, "128 KiB of stack"},
      {[](auto &k) { k.threadgroup_size = 32769; }, "32 KiB"},
   };

   for (const auto &[spoil, message] : cases) {
      agxc_kernel kernel = assemble("", {}, "wait slot=0");
      spoil(kernel);
      EXPECT_FALSE(agxc_upload_kernel(device, &kernel, &error)) << message;
      EXPECT_HAS(error.message, message);
   }

   EXPECT_THROW(upload(assemble("wait slot=0\n.long 0xffffffff")),
                std::runtime_error);
   EXPECT_HAS(error.message, "code at 0x2");
   EXPECT_THROW(
      upload(assemble("image_write r4_r5_r6_r7, r2_r3, 0, _, 3 dim=2d")),
      std::runtime_error);
   EXPECT_HAS(error.message, "only a driver can bind");
}

TEST_F(Refusals, ABadCommandStopsItsWholeJob)
{
   const agxc_buffer *data = buffer(Words(64, 1));
   const agxc_device_kernel *tables = upload(*compile("tables"));
   agxc_binding binding = {{}, data->data, data->size};
   const agxc_launch good = {{1}, {}, &binding, 1};

   auto refusal = [&](agxc_command command) {
      return run({{tables, &good}, command});
   };

   agxc_launch launch = good;
   launch.binding_count = 0;
   EXPECT_HAS(refusal({tables, &launch}), "command 1: slot 0 (Data) needs a");

   Words elsewhere(64);
   agxc_binding outside[] = {{{}, elsewhere.data(), 256},
                             {{}, data->data, 257}};
   for (const agxc_binding &each : outside) {
      launch = {{1}, {}, &each, 1};
      EXPECT_HAS(refusal({tables, &launch}), "slot 0 does not lie in a buffer");
   }

   launch = {{0}, {}, &binding, 1};
   EXPECT_HAS(refusal({tables, &launch}), "no workgroups");
   launch = {{1}, {32}, &binding, 1};
   EXPECT_HAS(refusal({tables, &launch}), "fixes its workgroup size at 64");

   EXPECT_HAS(refusal({tables}), "either a launch or a dispatch");
   EXPECT_HAS(refusal({nullptr, &good}), "not uploaded to this device");
   EXPECT_HAS(refusal({tables, nullptr, &ONE_GROUP}), "0 bytes of arguments");

   agxc_kernel hungry = {};
   hungry.registers = 256;
   const agxc_dispatch large = {{512}, {512}};
   EXPECT_HAS(refusal({upload(assemble("", hungry)), nullptr, &large}),
              "with 256 register halves a core holds 384");

   EXPECT_EQ(read(data), Words(64, 1));
   EXPECT_EQ(run({{tables, &good}}), "");
}

TEST_F(Refusals, AFaultFailsTheJobAndLosesTheDevice)
{
   const agxc_buffer *data = buffer(Words(4096));
   const agxc_dispatch dispatch = dispatch_on(data);
   const agxc_kernel past_the_end =
      assemble("mov_imm r1, 0\ndevice_store r1, du0, 4096 format=i32 mask=x");

   testing::internal::CaptureStderr();
   EXPECT_HAS(run({{upload(past_the_end), nullptr, &dispatch}}), "faulted");
   EXPECT_HAS(testing::internal::GetCapturedStderr(), "out of bounds");
   EXPECT_HAS(run({}), "an earlier job failed");

   become(nullptr);
   EXPECT_EQ(run({{upload(assemble("")), nullptr, &ONE_GROUP}}), "");
}

TEST_F(Refusals, AWaitCanTimeOutAndBeRepeated)
{
   drm_asahi_submit held = {};
   std::string commands, syncs;

   intercept = [&](unsigned long request, void *argument) {
      if (request != DRM_IOCTL_ASAHI_SUBMIT)
         return -1;

      held = *static_cast<drm_asahi_submit *>(argument);
      commands.assign(reinterpret_cast<char *>(held.cmdbuf), held.cmdbuf_size);
      syncs.assign(reinterpret_cast<char *>(held.syncs),
                   sizeof(drm_asahi_sync));
      held.cmdbuf = uintptr_t(commands.data());
      held.syncs = uintptr_t(syncs.data());
      return 0;
   };

   agxc_job *job = agxc_submit(device, nullptr, 0, &error);
   EXPECT_EQ(agxc_wait(job, 1000000, &error), AGXC_JOB_RUNNING);
   EXPECT_HAS(error.message, "still running after 0.001 s");

   ASSERT_EQ(forward(DRM_IOCTL_ASAHI_SUBMIT, &held), 0);
   EXPECT_EQ(agxc_wait(job, AGXC_WAIT_FOREVER, &error), AGXC_JOB_DONE);

   agxc_free_job(agxc_submit(device, nullptr, 0, &error));
   EXPECT_HAS(run({}), "an earlier job failed");
}

TEST_F(Refusals, AnyOneRequestMayFail)
{
   agxc_kernel kernel = {};
   kernel.scratch_size = 16;
   kernel = assemble("", kernel);

   bool started = false;

   for (int failing = 0; !started; failing++) {
      agxc_close_device(std::exchange(device, nullptr));
      ASSERT_EQ(objects, 0) << failing;

      int count = 0;
      intercept = [&](unsigned long, void *) {
         return count++ == failing ? EIO : -1;
      };

      become(nullptr);
      agxc_command command = {
         device ? agxc_upload_kernel(device, &kernel, &error) : nullptr,
         nullptr, &ONE_GROUP};
      started = command.kernel && agxc_submit(device, &command, 1, &error);
      intercept = nullptr;

      ASSERT_EQ(started, count <= failing) << failing;
      if (!started) {
         EXPECT_HAS(error.message, failing ? "Input/output" : "no Apple GPU");
      }
   }
}

TEST_F(Refusals, AnInterruptedRequestIsRepeated)
{
   bool interrupt = false;
   intercept = [&](unsigned long, void *) {
      return (interrupt = !interrupt) ? EINTR : -1;
   };

   EXPECT_EQ(run({{upload(assemble("")), nullptr, &ONE_GROUP}}), "");
}

} // namespace
