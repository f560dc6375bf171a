/* SPDX-License-Identifier: MIT */

/* What the planner chooses and refuses, and the list of built-ins. */

#include <random>
#include <set>

#include "harness.h"

namespace {

constexpr uint64_t MIB = 1 << 20, GIB = 1 << 30;
constexpr uint8_t pattern[128] = {1, 2, 3};

/* The kernel's name, or the error */
std::string
planned(const agxc_fill &fill)
{
   agxc_plan plan;
   agxc_error error;

   return agxc_plan_fill(&fill, 0, &plan, &error) ? plan.builtin.name
                                                  : error.message;
}

std::string
planned(const agxc_rect_copy &copy)
{
   agxc_plan plan;
   agxc_error error;

   return agxc_plan_rect_copy(&copy, 0, &plan, &error) ? plan.builtin.name
                                                       : error.message;
}

std::string
planned_copy(uint64_t dst, uint64_t src, uint64_t size)
{
   return planned(agxc_rect_copy{{dst}, {src}, size, 1, 1});
}

bool
contains(const std::string &text, const char *part)
{
   return text.find(part) != std::string::npos;
}

TEST(Plan, ChoosesByAlignmentAndSize)
{
   EXPECT_EQ(planned({DST, 64, pattern, 2}), "fill_direct16");
   EXPECT_EQ(planned({DST + 4, 64, pattern, 2}), "fill_direct4");
   EXPECT_EQ(planned({DST, 64, pattern, 32}), "fill_align16_pattern32");
   EXPECT_EQ(planned({DST, MIB, pattern, 4}), "fill_align16_pattern4");
   EXPECT_EQ(planned({DST, MIB + 4, pattern, 8}), "fill_align4_pattern8");
   EXPECT_EQ(planned({DST + 2, MIB, pattern, 1}), "fill_align1_pattern1");

   EXPECT_EQ(planned_copy(DST, SRC, 64), "copy_direct16");
   EXPECT_EQ(planned_copy(DST, SRC + 4, 64), "copy_direct4");
   EXPECT_EQ(planned_copy(DST, SRC, MIB), "copy_align16");
   EXPECT_EQ(planned_copy(DST + 8, SRC, MIB), "copy_align4");
   EXPECT_EQ(planned_copy(DST + 1, SRC + 5, MIB), "copy_align1");
   EXPECT_EQ(planned_copy(DST + 1, SRC + 2, MIB), "copy_shifted");
}

TEST(Plan, PackedRectanglesAreOneRow)
{
   EXPECT_EQ(planned({{DST}, {SRC}, 1024, 1024, 4}), "copy_align16");
   EXPECT_EQ(planned({{DST, 2048}, {SRC}, 1024, 1024, 4}), "copy_rect_align16");
   EXPECT_EQ(planned({{DST, 1025}, {SRC}, 1024, 2, 1}), "copy_rect_shifted");
   EXPECT_EQ(planned({{DST, 1025}, {SRC}, 1024, 1, 1}), "copy_direct16");
}

TEST(Plan, ZeroLengthIsNoWork)
{
   agxc_fill fill = {DST + 1, 0, pattern, 4};
   agxc_copy copy = {DST, DST, 0};
   agxc_plan plan;
   agxc_dispatch dispatch;
   agxc_error error;

   ASSERT_TRUE(agxc_plan_fill(&fill, 0, &plan, &error));
   EXPECT_EQ(plan.dispatch_count, 0U);
   EXPECT_FALSE(agxc_plan_dispatch(&plan, 0, &dispatch));
   EXPECT_TRUE(agxc_run_plan(&plan, nullptr, 0, &error));

   ASSERT_TRUE(agxc_plan_copy(&copy, 0, &plan, &error));
   EXPECT_EQ(plan.dispatch_count, 0U);
   EXPECT_EQ(planned({{DST}, {DST}, 8, 0, 1}), "");
   EXPECT_EQ(planned({{DST}, {DST}, 8, 1, 0}), "");
}

TEST(Plan, RefusesBadRequests)
{
   for (unsigned size : {0, 3, 24, 256})
      EXPECT_PRED2(contains, planned({DST, 64, pattern, size}),
                   "a pattern has");

   EXPECT_PRED2(contains, planned({DST, 64, nullptr, 4}), "NULL");
   EXPECT_PRED2(contains, planned({DST, UINT64_MAX, pattern, 4}), "the end");
   EXPECT_PRED2(contains, planned_copy(DST, UINT64_MAX - 3, 8),
                "source passes the end");
   EXPECT_PRED2(contains, planned({{DST, UINT64_MAX / 2}, {SRC}, 8, 4, 1}),
                "destination passes the end");
   EXPECT_PRED2(contains, planned({{DST, 7}, {SRC}, 8, 2, 1}),
                "destination's row pitch, 7, is less than a row's 8 bytes");
   EXPECT_PRED2(contains, planned({{DST}, {SRC, 10, 17}, 8, 2, 2}),
                "source's slice pitch, 17, is less than a slice's 18 bytes");
}

TEST(Plan, RefusesOverlapButNotNeighbours)
{
   EXPECT_PRED2(contains, planned_copy(0x1000, 0x1000, 1), "overlap at 0x1000");
   EXPECT_PRED2(contains, planned_copy(0x1000, 0x103f, 64),
                "overlap at 0x103f");
   EXPECT_PRED2(contains, planned_copy(0x103f, 0x1000, 64),
                "overlap at 0x103f");
   EXPECT_EQ(planned_copy(0x1000, 0x1040, 64), "copy_direct16");

   /* The two halves of a very tall image */
   EXPECT_EQ(planned({{DST, 64}, {DST + 32, 64}, 32, UINT32_MAX, 1}),
             "copy_rect_align16");
   EXPECT_PRED2(contains,
                planned({{DST, 64}, {DST + 32, 128}, 32, UINT32_MAX, 1}),
                "too many");
}

std::set<uint64_t>
bytes_of(const agxc_rect_copy &copy, const agxc_rect &rect)
{
   std::set<uint64_t> bytes;

   for (uint64_t i = 0; i < copy.width * copy.height * copy.depth; ++i) {
      uint64_t row = i / copy.width;

      bytes.insert(rect.address + i % copy.width +
                   row % copy.height * rect.row_pitch +
                   row / copy.height * rect.slice_pitch);
   }

   return bytes;
}

TEST(Plan, RectangleOverlapIsExact)
{
   unsigned refused = 0, trials = 20000;

   for (unsigned seed = 0; seed < trials; ++seed) {
      std::minstd_rand random(seed * 7919 + 1);
      agxc_rect_copy copy = {{}, {}, random() % 4 + 1};

      copy.height = random() % 4 + 1;
      copy.depth = random() % 3 + 1;

      for (agxc_rect *rect : {&copy.dst, &copy.src}) {
         rect->row_pitch = copy.width + random() % 9;
         rect->slice_pitch =
            rect->row_pitch * (copy.height - 1) + copy.width + random() % 20;
      }

      if (seed % 2)
         copy.src = copy.dst;

      copy.dst.address = random() % 60;
      copy.src.address = random() % 60;

      std::set<uint64_t> both = bytes_of(copy, copy.dst);
      both.merge(bytes_of(copy, copy.src));

      bool overlap = both.size() < 2 * copy.width * copy.height * copy.depth;
      ASSERT_EQ(contains(planned(copy), "overlap"), overlap) << seed;
      refused += overlap;
   }

   EXPECT_GT(refused, trials / 4);
   EXPECT_LT(refused, trials * 3 / 4);
}

TEST(Plan, HugeRangesAreCoveredOnceWithinTheLimits)
{
   for (uint32_t max_groups : {0U, 100000U, UINT32_MAX}) {
      for (uint64_t size : {4 * GIB, 4 * GIB + 1, 300 * GIB - 3}) {
         agxc_copy copy = {DST + 1, 4096 * GIB, size};
         agxc_plan plan;
         agxc_dispatch dispatch;
         agxc_error error;
         uint64_t done = 0;

         ASSERT_TRUE(agxc_plan_copy(&copy, max_groups, &plan, &error));

         for (uint64_t i = 0; agxc_plan_dispatch(&plan, i, &dispatch); ++i) {
            uint64_t part = element(dispatch.arguments, 64, 4);

            ASSERT_EQ(element(dispatch.arguments, 64, 0), copy.dst + done);
            ASSERT_EQ(element(dispatch.arguments, 64, 2), copy.src + done);
            ASSERT_LE(part, 32 * GIB);
            ASSERT_GE(dispatch.grid[0] * UINT64_C(128), part);
            ASSERT_LE(dispatch.grid[0] / 32, max_groups ? max_groups : 65535);
            done += part;
         }

         EXPECT_EQ(done, size);
      }
   }
}

TEST(Plan, TallRectanglesStayWithinTheLimits)
{
   agxc_rect_copy copy = {{DST, 2}, {4096 * GIB, 3}, 1, 300000, 70000};
   agxc_plan plan;
   agxc_dispatch dispatch;
   agxc_error error;
   uint64_t rows = 0;

   ASSERT_TRUE(agxc_plan_rect_copy(&copy, 0, &plan, &error));

   for (uint64_t i = 0; agxc_plan_dispatch(&plan, i, &dispatch); ++i) {
      for (unsigned axis = 0; axis < 3; ++axis)
         EXPECT_LE(dispatch.grid[axis] / dispatch.workgroup_size[axis], 65535U);

      rows += element(dispatch.arguments, 32, 10) *
              element(dispatch.arguments, 32, 11);
   }

   EXPECT_EQ(rows, UINT64_C(300000) * 70000);
}

TEST(Builtins, NamesAreDistinctAndComplete)
{
   std::set<std::string> names;

   for (unsigned i = 0; i < agxc_builtin_count(); ++i)
      names.insert(agxc_builtin_at(i).name);

   /* The tests of each family run them by name. */
   unsigned fills = 3 * 8 + 2, copies = 4 + 4 + 2, vectors = 2 * 11 * 5;
   unsigned halves = 2 * 6 * (1 + 2 * 5);

   EXPECT_EQ(agxc_builtin_count(), fills + copies + vectors + halves);
   EXPECT_EQ(names.size(), agxc_builtin_count());
   EXPECT_STREQ(agxc_builtin_at(agxc_builtin_count()).name, "");
}

TEST(Builtins, AnUnknownNameIsAnError)
{
   agxc_error error;

   ASSERT_EQ(agxc_compile_builtin("fill_align2", &error), nullptr);
   EXPECT_PRED2(contains, error.message, "\"fill_align2\"");
}

} // namespace
