/* SPDX-License-Identifier: MIT */

/* Times one shader through Vulkan, and prints JSON. */

#include <cstdio>
#include <cstring>
#include <iostream>

#include "one_quad.h"
#include "stopwatch.h"

namespace {

const char *const USAGE =
   "Usage: run_vulkan TRIPS,SECONDS kernel FILE.spv\n"
   "       run_vulkan TRIPS,SECONDS texture FILE.spv WORKGROUPS\n"
   "       run_vulkan TRIPS,SECONDS draw VERTEX.spv FRAGMENT.spv\n"
   "\n"
   "A kernel's trips are dispatches, and the others' are a push constant.\n"
   "Paths are absolute.\n";

/* As kernels/common.glsl has them */
const uint32_t WORDS = 1 << 22, WORKGROUPS = 4096;

/* Few enough for the simulator to run them all */
const uint32_t CHECKED_WORKGROUPS = 4;

const unsigned SUMS = 13;

using Work = std::function<void(VkCommandBuffer, uint32_t trips)>;

void
time_work(Gpu &gpu, stopwatch watch, const Work &work)
{
   VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO};
   info.queryType = VK_QUERY_TYPE_TIMESTAMP;
   info.queryCount = 2;

   VkDevice device = gpu.device;
   VkQueryPool pool = VK_NULL_HANDLE;
   VK(vkCreateQueryPool(device, &info, nullptr, &pool));
   gpu.on_exit([=] { vkDestroyQueryPool(device, pool, nullptr); });

   auto run = [&](uint32_t trips) {
      gpu.run([&](VkCommandBuffer cmd) {
         const auto stage = VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT;

         vkCmdResetQueryPool(cmd, pool, 0, 2);
         vkCmdWriteTimestamp(cmd, stage, pool, 0);
         barrier(cmd);
         work(cmd, trips);
         barrier(cmd);
         vkCmdWriteTimestamp(cmd, stage, pool, 1);
      });

      int64_t ticks[2];
      VK(vkGetQueryPoolResults(device, pool, 0, 2, sizeof(ticks), ticks,
                               sizeof(*ticks), VK_QUERY_RESULT_64_BIT));
      return double(ticks[1] - ticks[0]) *
             gpu.properties.limits.timestampPeriod / 1e9;
   };

   print_times(
      watch,
      [](void *data, uint32_t trips) {
         return (*static_cast<decltype(run) *>(data))(trips);
      },
      &run);
}

/* Each sum is of every 13th float, so that a misplaced result shows too. */
void
print_sums(const Buffer &output)
{
   double sums[SUMS] = {};

   for (size_t i = 0; i < output.count; i++) {
      float value;
      memcpy(&value, &output.words[i], sizeof(value));
      sums[i % SUMS] += value;
   }

   /* As text, since JSON has no NaN. */
   printf("\"sums\": \"");
   for (unsigned i = 0; i < SUMS; i++)
      printf("%s%.7g", i ? " " : "", sums[i]);
   printf("\", ");
}

void
time_kernel(Gpu &gpu, stopwatch watch, const std::string &path)
{
   /* Floats from 1 to 2 */
   Words input = random_words(WORDS, 1);
   for (uint32_t &word : input)
      word = word >> 9 | 0x3f800000;

   Buffer output = gpu.buffer(Words(WORDS));
   Kernel kernel = gpu.kernel(path, {gpu.buffer(input), output});

   gpu.run([&](VkCommandBuffer cmd) {
      bind(cmd, kernel);
      vkCmdDispatch(cmd, CHECKED_WORKGROUPS, 1, 1);
   });
   print_sums(output);

   time_work(gpu, watch, [&](VkCommandBuffer cmd, uint32_t trips) {
      bind(cmd, kernel);
      for (uint32_t i = 0; i < trips; i++) {
         vkCmdDispatch(cmd, WORKGROUPS, 1, 1);
         barrier(cmd);
      }
   });
}

void
time_texture(Gpu &gpu, stopwatch watch, const std::string &path,
             uint32_t workgroups)
{
   Kernel kernel = gpu.kernel(path, {gpu.buffer({0})}, {blank_texture(gpu)});

   time_work(gpu, watch, [&](VkCommandBuffer cmd, uint32_t trips) {
      bind(cmd, kernel, {trips});
      vkCmdDispatch(cmd, workgroups, 1, 1);
   });
}

void
time_draw(Gpu &gpu, stopwatch watch, const std::string &vertex,
          const std::string &fragment)
{
   OneQuad quad(gpu, vertex, fragment);

   time_work(gpu, watch, [&](VkCommandBuffer cmd, uint32_t trips) {
      quad.draw(cmd, trips);
   });
}

} // namespace

int
main(int argc, char **argv)
{
   const std::string kind = argc > 2 ? argv[2] : "";
   stopwatch watch;

   if (argc != (kind == "kernel" ? 4 : 5) || !read_stopwatch(argv[1], &watch) ||
       (kind != "kernel" && kind != "texture" && kind != "draw")) {
      std::cerr << USAGE;
      return 2;
   }

   try {
      Gpu gpu;

      printf("{");
      if (kind == "kernel")
         time_kernel(gpu, watch, argv[3]);
      else if (kind == "texture")
         time_texture(gpu, watch, argv[3], std::stoul(argv[4]));
      else
         time_draw(gpu, watch, argv[3], argv[4]);
      printf("}\n");
   } catch (const std::exception &error) {
      std::cerr << "run_vulkan: " << error.what() << "\n";
      return 1;
   }

   return 0;
}
