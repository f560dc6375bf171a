/* SPDX-License-Identifier: MIT */

/* The launch library on the virtual GPU. Every ioctl passes through the
 * fixture, which can make the device another chip, fail a request or hold one
 * back.
 */

#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "agxc/device.h"
#include "drm-uapi/asahi_drm.h"

using Words = std::vector<uint32_t>;

#define EXPECT_HAS(text, part)                                                 \
   EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

class Launch : public testing::Test {
 public:
   /* Returns 0 or an errno. */
   int serve(int node, unsigned long request, void *argument);

 protected:
   void SetUp() override;
   void TearDown() override;

   /* Opens the device again, with these parameters. */
   void become(const std::function<void(drm_asahi_params_global &)> &change);

   /* Fills in the binary. It lasts until the test ends. */
   agxc_kernel assemble(const std::string &main, agxc_kernel kernel = {},
                        const std::string &preamble = "");

   /* tests/vulkan/shaders/NAME.comp. It lasts until the test ends. */
   const agxc_kernel *compile(const std::string &name);

   const agxc_device_kernel *upload(const agxc_kernel &kernel);
   const agxc_buffer *buffer(const Words &contents);

   /* One SIMD group, with the buffer's address in u0_u1 */
   static agxc_dispatch dispatch_on(const agxc_buffer *buffer);

   /* Why the job failed or was refused, or "" */
   std::string run(const std::vector<agxc_command> &commands);

   /* Where the host has what is bound at a GPU's address */
   uint8_t *host(uint64_t address);

   static Words read(const agxc_buffer *buffer);

   agxc_device *device = nullptr;
   agxc_error error = {};

   /* Returns an errno or 0 in the device's place, or -1 to let it answer. */
   std::function<int(unsigned long request, void *argument)> intercept;

   /* Passes a request to the virtual GPU. */
   int forward(unsigned long request, void *argument) const;

   std::map<uint64_t, drm_asahi_gem_bind_op> bindings;
   drm_asahi_cmd_compute submitted = {};
   uint64_t code_base = 0;

   /* The kernel's objects that are alive, of every kind */
   int objects = 0;

 private:
   void observe(unsigned long request, void *argument);

   int fd = -1;
   std::function<void(drm_asahi_params_global &)> change_params;
   std::vector<std::function<void()>> cleanups;
};
