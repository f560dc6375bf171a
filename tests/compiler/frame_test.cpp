/* SPDX-License-Identifier: MIT */

/* Where the instructions that frame a program go. */

#include "pass.h"

namespace {

using Framing = Pass;

TEST_F(Framing, AProgramThatRunsOnceKeepsItsStackToTheEnd)
{
   settings.stage = AGXC_SIM_FRAGMENT;
   settings.array_bytes = 9;

   /* Three words and ten more, in fours */
   EXPECT_EQ(after("frame", "").text(), "stack_adjust words=16; stop");
}

TEST_F(Framing, NothingFollowsAProgramsOwnStop)
{
   settings.stage = AGXC_SIM_VERTEX;
   EXPECT_EQ(after("frame", "stop").opcodes(), "no_varyings stop");
}

TEST_F(Framing, APreambleStopsAndHasNoVaryingsWhateverTheMainPartDoes)
{
   settings.stage = AGXC_SIM_VERTEX;
   settings.no_stop = true;

   after("preamble", "frame",
         "inputs; %4 = rcp u2; %5 = fmul %4, %1; st_vary 0l, %5");
   EXPECT_EQ(preamble().opcodes(), "rcp uniform_store stop");
   EXPECT_COUNT(program(), "stop", 0);
}

} // namespace
