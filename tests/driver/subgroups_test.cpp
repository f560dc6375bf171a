/* SPDX-License-Identifier: MIT */

/* Each lowered subgroup operation, run on the simulator, gives what the NIR
 * interpreter gets from the original.
 */

#include <gtest/gtest.h>

#include "trials.h"

static void
expect_right(const char *name, unsigned bits, const char *reduction = nullptr,
             unsigned cluster = 0)
{
   for (bool divergent : {false, true}) {
      trial result = try_subgroup(name, bits, reduction, cluster, divergent);

      EXPECT_TRUE(result.checked)
         << name << " " << (reduction ? reduction : "") << " of " << bits
         << " bits, cluster " << cluster << (divergent ? ", divergent" : "")
         << ": " << result.error.message;
   }
}

static void
expect_right_scans(std::initializer_list<const char *> reductions,
                   std::initializer_list<unsigned> sizes)
{
   for (const char *reduction : reductions) {
      for (unsigned bits : sizes) {
         expect_right("inclusive_scan", bits, reduction);
         expect_right("exclusive_scan", bits, reduction);

         for (unsigned cluster : {0, 4, 8, 64})
            expect_right("reduce", bits, reduction, cluster);
      }
   }
}

TEST(Subgroups, IntegerScans)
{
   expect_right_scans({"iadd", "imul", "imin", "umax"}, {8, 32, 64});
   expect_right_scans({"iadd", "imax", "umin"}, {16});
}

TEST(Subgroups, BitwiseScans)
{
   expect_right_scans({"iand", "ior", "ixor"}, {1, 8, 64});
}

TEST(Subgroups, FloatScans)
{
   expect_right_scans({"fadd", "fmin", "fmax"}, {16, 32});
}

TEST(Subgroups, MovesBetweenLanes)
{
   for (const char *name :
        {"shuffle", "shuffle_xor", "shuffle_up", "shuffle_down", "rotate",
         "read_first_invocation", "quad_broadcast", "quad_swap_diagonal"}) {
      for (unsigned bits : {1, 8, 16, 32, 64})
         expect_right(name, bits);
   }
}

TEST(Subgroups, Votes)
{
   for (const char *name :
        {"elect", "vote_all", "vote_any", "quad_vote_all", "quad_vote_any"})
      expect_right(name, 1);

   for (unsigned bits : {1, 8, 32, 64})
      expect_right("vote_ieq", bits);

   expect_right("vote_feq", 16);
   expect_right("vote_feq", 32);
}

TEST(Subgroups, Queries)
{
   for (const char *name :
        {"first_invocation", "last_invocation", "load_num_subgroups",
         "load_subgroup_size", "load_subgroup_lt_mask"})
      expect_right(name, 32);
}
