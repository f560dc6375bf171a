/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class UniformSubgroups : public OnFormulas {
 protected:
   UniformSubgroups() : OnFormulas("uniform_subgroups")
   {
      given = "lane = load_subgroup_invocation();";
   }
};

TEST_F(UniformSubgroups, AShuffleOfAUniformValueIsThatValue)
{
   expect_rewrites({{"shuffle(u, lane)", "u"},
                    {"shuffle_xor(u, 1)", "u"},
                    {"reduce[reduction_op=umax](u)", "u"}});
   expect_unchanged({"shuffle(lane, x)", "shuffle_xor(lane, 1)"});
}

TEST_F(UniformSubgroups, OneLaneDoesAnAtomicOnOneAddressForAll)
{
   EXPECT_EQ(sequence("^if|reduce|atomic", "a = global_atomic(p, lane)"),
             "reduce.32 if global_atomic.32");
   EXPECT_EQ(sequence("^if|reduce|atomic", "a = global_atomic(r, lane)"),
             "global_atomic.32");
}

TEST_F(UniformSubgroups, ASumOfAUniformValueCountsTheLanes)
{
   const char *text =
      "global_atomic(p, 3); exclusive_scan[reduction_op=iadd](u)";

   EXPECT_COUNT(instructions(text), "reduce|scan", 0);

   Outcome outcome = outcome_of(text);

   EXPECT_EQ(outcome.memory[0], memory[0] + 3 * AGXC_SIM_LANES);
   EXPECT_EQ(outcome.word(1),
             lanes_of([&](unsigned lane) { return memory[0] + 3 * lane; }));
   EXPECT_EQ(outcome.word(2),
             lanes_of([&](unsigned lane) { return uniforms[2] * lane; }));
}

} // namespace
