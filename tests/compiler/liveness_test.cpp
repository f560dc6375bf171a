/* SPDX-License-Identifier: MIT */

/* The registers that groups and control flow need, counted in halves. */

#include "snippets.h"

namespace {

class LiveHalves : public Pass {
 protected:
   unsigned of(const std::string &text)
   {
      parse("%1 = mov 1;" + text);
      return shim_pressure(shim.get());
   }
};

TEST_F(LiveHalves, AGroupNeedsRegistersForItsConstantsAndPadding)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"%1", 2},          {"[%1 7]32", 4},     {"[7 %1]32", 4},
      {"[u2 _ %1]32", 6}, {"[%1 7 8 9]32", 8}, {"[%1l 7l]16", 3},
   };

   for (const auto &[data, halves] : cases)
      EXPECT_EQ(of("local_store " + data + ", u2l, 0l"), halves) << data;
}

TEST_F(LiveHalves, AValueCountsOnceAndEveryResultCounts)
{
   EXPECT_EQ(of("%2 = ffma %1, %1h, %1"), 2u);
   EXPECT_EQ(of("[%2l %3l %4l]16 = local_load %1l, 0l;" + stored("%3l")), 3u);
   EXPECT_EQ(of("[%2l %3l %4l]16 = local_load 0l, 0l;" + stored("%1")), 5u);
}

TEST_F(LiveHalves, AValueLivesOnEveryPathToAUse)
{
   const std::string test = "if_icmp u2, 0 nest=1; then:;";
   const std::string busy = "%2l = mov 2l;", read = stored("%1");

   EXPECT_EQ(of(test + busy + "else:; endif:;" + read), 3u);
   EXPECT_EQ(of(test + "else:;" + busy + "endif:;" + read), 3u);
   EXPECT_EQ(of(busy + test + "else:;" + read + "endif:"), 3u);
   EXPECT_EQ(of(test + busy + "else:; endif:; %3 = phi %1, 0"), 3u);

   EXPECT_EQ(of(test + busy + "else:;" + read + "endif:"), 2u);
   EXPECT_EQ(of(test + busy + "else:; endif:; %3 = phi 0, %1"), 2u);
   EXPECT_EQ(of(read + test + busy + "else:; endif:"), 2u);
}

} // namespace
