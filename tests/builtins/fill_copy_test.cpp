/* SPDX-License-Identifier: MIT */

/* Fills and copies, against plain loops and the simulator's access log. */

#include <random>
#include <set>

#include "harness.h"

namespace {

constexpr size_t GUARD = 48, MIB = 1 << 20;
constexpr unsigned pattern_sizes[] = {1, 2, 4, 8, 16, 32, 64, 128};

/* With no `kernel`, the planner chooses. A named one gets the offset as its
 * argument, and a workgroup more than it needs.
 */
struct Choice {
   std::string kernel;
   uint32_t max_groups = 0;
};

uint32_t
generous_grid(size_t size)
{
   return (size / 4096 + 2) * 32;
}

testing::AssertionResult
fills(size_t offset, size_t size, unsigned pattern_size,
      const Choice &choice = {})
{
   Bytes pattern = random_bytes(pattern_size, size + 1);
   Buffer dst(DST, random_bytes(offset + size + GUARD, 0));
   Bytes expected = dst.bytes;

   for (size_t i = 0; i < size; ++i)
      expected[offset + i] = pattern[i % pattern_size];

   if (choice.kernel.empty()) {
      agxc_fill fill = {DST + offset, size, pattern.data(), pattern_size};
      agxc_plan plan;
      agxc_error error;

      if (!agxc_plan_fill(&fill, choice.max_groups, &plan, &error))
         return testing::AssertionFailure() << error.message;

      run_plan(plan, {&dst});
   } else {
      Program::builtin(choice.kernel)
         .run(make_dispatch(generous_grid(size), {DST, offset, size}, pattern),
              {&dst});
   }

   auto result =
      written_once(dst, expected, range_mask(expected.size(), offset, size));

   /* Only the direct word kernel may go without wide stores. */
   if (result && dst.wide_bytes + 30 < size && !choice.max_groups &&
       ((offset | size) % 4 || size >= 8192))
      result = testing::AssertionFailure() << "too few wide stores";

   if (!result) {
      result << ", filling " << size << " bytes at " << offset << " with "
             << pattern_size << " " << choice.kernel;
   }

   return result;
}

testing::AssertionResult
copies(size_t dst_offset, size_t src_offset, size_t size,
       const Choice &choice = {})
{
   Buffer dst(DST, Bytes(dst_offset + size + GUARD, 0xa5));
   Buffer src(SRC, random_bytes(src_offset + size + GUARD, 1));
   Bytes expected = dst.bytes;

   std::copy_n(&src.bytes[src_offset], size, &expected[dst_offset]);

   if (choice.kernel.empty()) {
      agxc_copy copy = {DST + dst_offset, SRC + src_offset, size};
      agxc_plan plan;
      agxc_error error;

      if (!agxc_plan_copy(&copy, choice.max_groups, &plan, &error))
         return testing::AssertionFailure() << error.message;

      run_plan(plan, {&dst, &src});
   } else {
      Program::builtin(choice.kernel)
         .run(make_dispatch(generous_grid(size),
                            {DST, dst_offset, SRC, src_offset, size}),
              {&dst, &src});
   }

   auto result = written_once(dst, expected,
                              range_mask(expected.size(), dst_offset, size));
   if (result)
      result =
         read_only_within(src, range_mask(src.bytes.size(), src_offset, size));

   if (result && std::min(dst.wide_bytes, src.wide_bytes) + 38 < size &&
       !choice.max_groups &&
       ((dst_offset | src_offset | size) % 4 || size >= 8192))
      result = testing::AssertionFailure() << "too few wide accesses";

   if (!result) {
      result << ", copying " << size << " bytes from " << src_offset << " to "
             << dst_offset << " " << choice.kernel;
   }

   return result;
}

/* Around the ends of one and two tiles */
std::vector<size_t>
tile_sizes(unsigned alignment)
{
   std::vector<size_t> sizes = {0, 16, 32, 48, 496, 512, 528, 1040, 8192, 8208};

   for (size_t size = 4096 - 16; size <= 4096 + 48; size += alignment)
      sizes.push_back(size);

   return sizes;
}

TEST(Fill, EveryOffsetLengthAndPattern)
{
   for (unsigned pattern_size : pattern_sizes) {
      for (size_t offset = 0; offset <= 33; ++offset) {
         for (size_t size = 0; size <= 130; ++size)
            ASSERT_TRUE(fills(offset, size, pattern_size));
      }
   }
}

TEST(Fill, EveryTiledKernelAroundTheEndOfATile)
{
   for (unsigned alignment : {16, 4, 1}) {
      for (unsigned pattern_size : pattern_sizes) {
         Choice choice = {"fill_align" + std::to_string(alignment) +
                          "_pattern" + std::to_string(pattern_size)};

         for (size_t size : tile_sizes(alignment)) {
            for (size_t step : {0, 1, 7})
               ASSERT_TRUE(fills(step * alignment, size, pattern_size, choice));
         }
      }
   }
}

TEST(Fill, Megabytes)
{
   for (unsigned pattern_size : pattern_sizes)
      EXPECT_TRUE(fills(pattern_size + 5, MIB + 77, pattern_size));

   EXPECT_TRUE(fills(0, 4 * MIB, 4));
   EXPECT_TRUE(fills(16, MIB - 16, 16));
   EXPECT_TRUE(fills(32, 2 * MIB + 48, 128));
   EXPECT_TRUE(fills(12, 3 * MIB + 8, 8));
}

TEST(Fill, PastTheGridLimitKeepsThePatternInPhase)
{
   for (unsigned pattern_size : pattern_sizes) {
      for (size_t offset : {0, 4, 13})
         EXPECT_TRUE(fills(offset, 20000, pattern_size, {"", 2}));
   }

   EXPECT_TRUE(fills(4, 1000, 2, {"", 3}));
}

TEST(Copy, EveryPairOfOffsetsAndLength)
{
   for (size_t dst_offset = 0; dst_offset <= 33; ++dst_offset) {
      for (size_t src_offset = 0; src_offset <= 33; ++src_offset) {
         for (size_t size = 0; size <= 130; ++size)
            ASSERT_TRUE(copies(dst_offset, src_offset, size));
      }
   }
}

TEST(Copy, EveryTiledKernelAroundTheEndOfATile)
{
   for (size_t size : tile_sizes(16))
      ASSERT_TRUE(copies(16, 32, size, {"copy_align16"}));

   for (size_t size : tile_sizes(4))
      ASSERT_TRUE(copies(4, 24, size, {"copy_align4"}));

   for (size_t size : tile_sizes(1)) {
      for (size_t offset : {0, 1, 12, 15}) {
         ASSERT_TRUE(copies(offset, offset + 4, size, {"copy_align1"}));

         for (size_t shift = 0; shift < 4; ++shift)
            ASSERT_TRUE(copies(offset, shift, size, {"copy_shifted"}));
      }
   }
}

TEST(Copy, Megabytes)
{
   EXPECT_TRUE(copies(0, 16, 4 * MIB));
   EXPECT_TRUE(copies(0, 16, MIB - 16));
   EXPECT_TRUE(copies(4, 8, MIB + 12));
   EXPECT_TRUE(copies(3, 7, MIB + 2));

   for (size_t shift = 1; shift < 4; ++shift)
      EXPECT_TRUE(copies(9, 9 + shift, shift * MIB + 5));
}

TEST(Copy, PastTheGridLimit)
{
   for (size_t dst_offset : {0, 4, 13}) {
      for (size_t src_offset : {0, 1, 2, 4}) {
         EXPECT_TRUE(copies(dst_offset, src_offset, 20000, {"", 2}));
         EXPECT_TRUE(copies(dst_offset, src_offset, 1000, {"", 1}));
      }
   }
}

/* Calls `visit` with the offsets in destination and source of each row. */
template <typename Visit>
void
for_each_row(const agxc_rect_copy &copy, Visit visit)
{
   auto offset = [](const agxc_rect &rect, uint64_t y, uint64_t z) {
      return rect.address + y * rect.row_pitch + z * rect.slice_pitch;
   };

   for (uint64_t z = 0; z < copy.depth; ++z) {
      for (uint64_t y = 0; y < copy.height; ++y)
         visit(offset(copy.dst, y, z) - DST, offset(copy.src, y, z) - SRC);
   }
}

/* Returns the kernel's name. */
std::string
check_rect(const agxc_rect_copy &copy, uint32_t max_groups)
{
   Buffer dst(DST, Bytes(copy.depth * copy.dst.slice_pitch + 2 * GUARD, 0xa5));
   Buffer src(SRC,
              random_bytes(copy.depth * copy.src.slice_pitch + 2 * GUARD, 2));
   Bytes expected = dst.bytes, written(dst.bytes.size()),
         read(src.bytes.size());

   for_each_row(copy, [&](size_t to, size_t from) {
      std::copy_n(&src.bytes[from], copy.width, &expected[to]);
      std::fill_n(&written[to], copy.width, 1);
      std::fill_n(&read[from], copy.width, 1);
   });

   agxc_plan plan;
   agxc_error error;

   EXPECT_TRUE(agxc_plan_rect_copy(&copy, max_groups, &plan, &error));
   run_plan(plan, {&dst, &src});
   EXPECT_TRUE(written_once(dst, expected, written));
   EXPECT_TRUE(read_only_within(src, read));
   return plan.builtin.name;
}

agxc_rect_copy
random_rect(unsigned seed)
{
   std::mt19937 random(seed);
   uint64_t unit = seed % 3 == 0 ? 16 : seed % 3 == 1 ? 4 : 1;
   auto gap = [&] { return random() % 3 ? random() % 40 / unit * unit : 0; };
   agxc_rect_copy copy = {{DST + gap()}, {SRC + gap()}};

   copy.width = (random() % (seed % 5 ? 70 : 2200) / unit + 1) * unit;
   copy.height = random() % 10 + 1;
   copy.depth = random() % 3 + 1;

   for (agxc_rect *rect : {&copy.dst, &copy.src}) {
      rect->row_pitch = copy.width + gap();
      rect->slice_pitch = rect->row_pitch * copy.height + gap();
   }

   /* Equally misaligned, which chance seldom gives */
   if (seed % 4 == 0) {
      copy.src = copy.dst;
      copy.src.address += SRC - DST + 4;
   }

   return copy;
}

TEST(RectCopy, RandomShapesReachEveryKernel)
{
   std::set<std::string> kernels;

   for (unsigned seed = 0; seed < 1500 && !HasFailure(); ++seed) {
      SCOPED_TRACE(seed);
      kernels.insert(
         check_rect(random_rect(seed), seed % 7 < 2 ? 1 + seed % 2 : 0));
   }

   for (const char *name : {"copy_rect_align16", "copy_rect_align4",
                            "copy_rect_align1", "copy_rect_shifted"})
      EXPECT_EQ(kernels.count(name), 1U) << name;
}

TEST(RectCopy, PitchesPast4GiB)
{
   const uint64_t pitch = (UINT64_C(5) << 30) + 1;
   agxc_rect_copy copy = {{DST, pitch, 4 * pitch}, {SRC, 50, 100}, 50, 2, 2};
   Buffer src(SRC, random_bytes(200, 3));
   std::vector<Buffer> rows;
   std::vector<Buffer *> buffers = {&src};

   rows.reserve(4);
   for_each_row(copy, [&](uint64_t to, uint64_t) {
      buffers.push_back(&rows.emplace_back((DST + to) & ~3ULL, Bytes(56)));
   });

   agxc_plan plan;
   agxc_error error;

   ASSERT_TRUE(agxc_plan_rect_copy(&copy, 0, &plan, &error));
   run_plan(plan, buffers);

   for_each_row(copy, [&](uint64_t to, uint64_t from) {
      EXPECT_EQ(memcmp(&rows[from / 50].bytes[to % 4], &src.bytes[from], 50),
                0);
   });
}

/* Runs only the last three workgroups of a plan that is too large to hold, and
 * returns the memory around its end.
 */
Buffer
run_last_groups(const agxc_plan &plan, uint64_t end, Buffer *src)
{
   Buffer dst((end - 16384) & ~3ULL, Bytes(16384 + GUARD));
   agxc_dispatch dispatch;
   agxc_sim_launch launch = {};

   EXPECT_TRUE(agxc_plan_dispatch(&plan, plan.dispatch_count - 1, &dispatch));
   launch.first_workgroup[0] = dispatch.grid[0] / 32 - 3;
   dispatch.grid[0] = 3 * 32;

   /* The last workgroup also writes the dispatch's first bytes. */
   Buffer dst_head(element(dispatch.arguments, 64, 0) & ~3ULL, Bytes(GUARD));
   Buffer src_head(element(dispatch.arguments, 64, 2) & ~3ULL, Bytes(GUARD));
   std::vector<Buffer *> buffers = {&dst, &dst_head};

   if (src)
      buffers.insert(buffers.end(), {src, &src_head});

   Program::builtin(plan.builtin.name).run(dispatch, buffers, launch);
   return dst;
}

TEST(Huge, KernelsReachTheEndOfTheRange)
{
   const uint64_t size = (UINT64_C(30) << 30) + 123456789, start = DST + 5;
   Bytes pattern = random_bytes(128, 4);
   Buffer src(SRC + size / 4 * 4 - 16384, random_bytes(16384 + GUARD, 5));

   for (uint32_t max_groups : {0U, UINT32_MAX}) {
      agxc_fill fill = {start, size, pattern.data(), 128};
      agxc_copy copy = {start, SRC + 2, size};
      agxc_plan fill_plan, copy_plan;
      agxc_error error;

      ASSERT_TRUE(agxc_plan_fill(&fill, max_groups, &fill_plan, &error));
      ASSERT_TRUE(agxc_plan_copy(&copy, max_groups, &copy_plan, &error));

      Buffer filled = run_last_groups(fill_plan, start + size, nullptr);
      Buffer copied = run_last_groups(copy_plan, start + size, &src);

      for (uint64_t i = size - 8000; i < size + 16; ++i) {
         size_t at = start + i - filled.address;

         ASSERT_EQ(filled.bytes[at], i < size ? pattern[i % 128] : 0) << i;
         ASSERT_EQ(copied.bytes[at],
                   i < size ? src.bytes[copy.src + i - src.address] : 0)
            << i;
      }
   }
}

} // namespace
