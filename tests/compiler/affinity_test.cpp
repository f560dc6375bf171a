/* SPDX-License-Identifier: MIT */

/* Where a value is defined: coalescing, and the registers set aside for it. */

#include "regalloc_fixture.h"

namespace {

using Affinity = Allocator;
using Claims = Allocator;

TEST_F(Affinity, AMemberGoesBesideOneThatHasARegister)
{
   expect_placements({
      {"%1 in 8; %10 = new; keep [%1 %10]32", "r5", 0},
      {"%1 in 10; %10 = new; keep [%10 %1]32", "r4", 0},
      {"%1 in 12; %10 = new; keep [7 %10 %1]32", "r5", 0},
      {"%1 in 8; %10l = new; keep [%1l %1h %10l]16", "r5l", 0},
      {"%1 in 10; %10l = new; keep [%10l 7l 7l %1h]16", "r4l", 0},

      /* Where it is counts first, and then where it will be. */
      {"%1 in 8; %10 = new; keep [%1 %10]32; export %1 half=20", "r5", 1},
      {"%10 = new; %11 = new; keep [%10 %11]32; export %11 half=10", "r4", 0},

      /* Not one that is out of line, or whose neighbour is taken */
      {"%1 in 8; %10 = new; keep [%10 %1]32", "r0", 1},
      {"%1 in 8; %2 in 10; %10 = new; keep %2; keep [%1 %10]32", "r1", 1},
      {"%1 in 10; %2 in 20; %10 = new; keep [%10 %1 %2]32", "r4", 1},
      {"%1 in 10; %2 in 20; %10 = new; keep [%1 %10 %2]32", "r9", 1},
   });
}

TEST_F(Affinity, TheFirstMemberLeavesRoomForTheRest)
{
   expect_placements({
      {"%10 = new; %11 = new; keep [%11 %10]32", "r1", 0},
      {"%1 in 6; %10 = new; keep [7 7 %10]32; keep %1", "r2", 0},
      {"%1 in 4; %10 = new; keep [%10 7 7]32; keep %1", "r4", 0},
      {"[%10 %11]32 = new; keep [7 7 %10 %11]32", "r2", 0},
      {"[%10 %11]32 = new; keep [7 7 7 %11]32; keep %10", "r2", 1},

      /* These results cannot lie there, so nothing is set aside. */
      {"[%11 %12]32 = new; %10 = new; keep %10; keep [7 %11 %12]32", "r2", 2},
   });
}

TEST_F(Affinity, AnExportComesBeforeAGroup)
{
   expect_placements({
      {"%1 in 8; %10 = new; keep [%1 %10]32; export %10 half=2", "r1", 1},
      {"%10l = new; export %10l half=7", "r3h", 0},
      {"%10 = new; export %10h half=7", "r0", 1},
      {"[%10 %11]32 = new; export %11 half=10", "r4", 0},
      {"[%10 %11]32 = new; export %11 half=8", "r0", 1},
      {"[%10 %11]32 = new; export %11 half=0", "r2", 1},
      {"[%10 %11]32 = new; export %10 half=8; export %11 half=14", "r4", 1},
   });
}

TEST_F(Affinity, OfSeveralGroupsTheMostFrequentWinsAndThenTheFirst)
{
   expect_placements({
      {"%10 = new; keep [%10 7]32; keep [7 %10]32", "r0", 1},
      {"%10 = new; keep [7 %10]32; keep [%10 7]32", "r1", 1},
   });

   allocate("%10 = new; keep [%10 7]32; loop:; keep [7 %10]32; until");
   EXPECT_EQ(register_of(10), "r3");
}

TEST_F(Affinity, TheHalvesOfAPackAreDefinedWhereTheWordIsWanted)
{
   const std::string pack = "%10l = new; %11l = new; %12 = mov [%11l %10l]32;";

   expect_placements({
      {pack + "keep %12", "r0h", 0},
      {pack + "export %12 half=8", "r4h", 0},
      {pack + "keep [7 %12]32", "r1h", 0},
      {"%1 in 8;" + pack + "keep [%1 %12]32", "r5h", 0},
      {"%10 = new; %12 = mov [%10h 7l]32; export %12 half=8", "r0", 1},
   });
}

TEST_F(Affinity, APackIsAssembledWhereTheWordIsWanted)
{
   EXPECT_EQ(moves("%1 in 2; %2 in 4; %3 = mov [%1h %2l]32; export %3 half=8"),
             2u);
   EXPECT_EQ(moves("%1 in 2; %2 in 4; %4 in 8; %3 = mov [%1h %2l]32;"
                   "keep [%4 %3]32"),
             2u);

   /* It stays there, though a lower word is free. */
   EXPECT_EQ(moves("%1l in 8; %2l in 9; %3 = mov [%1l %2l]32; keep %3"), 0u);
}

TEST_F(Affinity, AWebFollowsItsFirstValue)
{
   const std::string first = "%1 in 2; if; %11 = new; keep %1; else:;";

   expect_placements({
      {first + "%10 = new; endif:; %12 = phi %11, %10; keep %12", "r2", 0},
      {first + "%10 = new; endif:; %12 = phi %11, %10; keep [7 %12]32", "r3",
       0},

      /* Half of a value does not join the web. */
      {first + "%10 = new; endif:; %12l = phi %11l, %10l; keep %12l", "r1", 1},
   });
}

TEST_F(Affinity, PhisOfAVectorStartSideBySide)
{
   expect_placements({
      {"%10 = new; %20 = new; %11 = new; loop:; %12 = phi %11, %14;"
       "%13 = phi %10, %15; keep %12; keep %13; [%14 %15]32 = new; until;"
       "keep %20",
       "r3", 0},

      /* A group that reads them says more. */
      {"%10 = new; %11 = new; loop:; %12 = phi %10, %14; %13 = phi %11, %15;"
       "keep [7 7 %12 %13]32; [%14 %15]32 = new; until",
       "r6", 0},
   });
}

TEST_F(Affinity, ALoopsPhiOverridesAnExportButAJoinsDoesNot)
{
   expect_placements({
      {"%1 in 2; loop:; %11 = phi %1, %10; keep %11; %10 = new; until;"
       "export %10 half=8",
       "r1", 1},
      {"%1 in 2; if; else:; endif:; %11 = phi 7, %1; if; %10 = new; else:;"
       "endif:; %12 = phi %10, %11; export %12 half=8",
       "r4", 2},
      {"%1 in 4; %2 in 6; if; keep %1; else:; endif:; %11 = phi %1, %2;"
       "if; %10 = new; else:; endif:; %12 = phi %10, %11; keep %12",
       "r3", 1},
   });
}

/* No value is wanted in two places, so nothing need move. */
TEST_F(Affinity, RandomGroupsAndExportsNeedNoMove)
{
   std::mt19937 random(1);

   for (int round = 0; round < 40; round++) {
      std::vector<std::vector<std::string>> tasks;
      std::string text, exports;

      for (int first = 10; first < 90; first += 10) {
         int count = 1 + random() % 4, halves = 1 + random() % 2;
         std::vector<std::string> steps;
         std::string group;

         for (int i = first; i < first + count; i++) {
            group += (i == first ? "" : " ") + value_name(i, halves);
            steps.push_back(value_name(i, halves) + " = new;");
         }

         std::shuffle(steps.begin(), steps.end(), random);

         if (count > 1)
            steps.push_back("keep [" + group + (halves == 1 ? "]16;" : "]32;"));
         else if (random() % 2)
            steps.push_back("keep " + group + ";");
         else
            exports +=
               "export " + group + " half=" + std::to_string(first / 5) + ";";

         tasks.push_back(steps);
      }

      while (!tasks.empty()) {
         auto task = tasks.begin() + random() % tasks.size();

         text += task->front();
         task->erase(task->begin());
         if (task->empty())
            tasks.erase(task);
      }

      ASSERT_EQ(moves(text + exports), 0u) << text << exports << program();
   }
}

TEST_F(Claims, AValueThatDiesInTimeBorrowsAMembersRegister)
{
   const std::string start = "%1 = new;", group = "keep [%1 %2]32;";

   expect_placements({
      {start + "%10 = new; keep %10; %2 = new;" + group, "r1", 0},
      {start + "%10 = new; %2 = new;" + group, "r1", 0},
      {start + "%10 = new; %2 = iadd %10, 1;" + group, "r1", 0},
      {start + "%10 = new; %2 = new; keep %10;" + group, "r2", 0},
      {start + "%10 = new; keep %10; %2 = new; keep %10;" + group, "r2", 0},

      /* The claim outlasts the loan, but not the group. */
      {start + "%3 = new; %4 = iadd %3, 1; keep %4; %10 = new; %2 = new;" +
          group + "keep %10",
       "r2", 0},
      {start + "%2 = new; keep %2;" + group + "%10 = new; keep %10; keep %1",
       "r1", 0},
   });
}

TEST_F(Claims, AClaimEndsIfAValueOutstaysIt)
{
   expect_placements({
      {"%1 in 0; %2 = new; keep %1; %10 = new; keep %10; export %2 half=0",
       "r0", 1},
   });
}

TEST_F(Claims, ALoanIsAsLongAsTheLongestLivedResult)
{
   const std::string pair = "[%10 %11]32 = new; keep %11; %2 = new;";

   expect_placements({
      {pair + "export %2 half=0", "r0", 0},
      {pair + "keep %10; export %2 half=0", "r2", 0},
      {"[%10 %11]32 = new; keep %10; %2 = new; keep %11; export %2 half=2",
       "r2", 0},
   });
}

TEST_F(Claims, NothingIsLentThatMayBeNeededEarly)
{
   const std::string brief = "%1 = new; %10 = new; keep %10;";

   expect_placements({
      {brief + "keep [%1 7]32", "r2", 0},
      {brief + "%2 = mov u2; keep [%1 %2]32", "r2", 1},
      {"%10 = new; keep %10; if; else:; endif:; %2 = phi 1, 2;"
       "export %2 half=2",
       "r2", 0},

      /* A constant's claim ends with its group. */
      {"%1 = new; keep [%1 7]32; %10 = new; keep %10; keep %1", "r1", 0},
   });
}

TEST_F(Claims, AClaimGivesWayBeforeAnythingSpills)
{
   settings.register_budget = 16;
   EXPECT_COUNT(allocate(crowd(8) + "export 7 half=0"), "stack|bitop", 0);
}

TEST_F(Claims, AnUnusedResultIsAvoidedUntilItsLoadHasArrived)
{
   const std::string rest = "%10 = new; keep %10; keep %1";

   expect_placements({
      {"[%1 %2]32 = fetch;" + rest, "r2", 0},
      {"[%1 %2]32 = fetch; keep %1;" + rest, "r1", 0},
      {"[%1 %2]32 = new;" + rest, "r1", 0},
      {"[%2 %1 %3]32 = fetch; keep %1; %4 = new;" + rest + "; keep %4", "r2",
       0},
      {"[%1 %2]32 = fetch; [%3 %4]32 = fetch; keep %3;" + rest + "; keep %3",
       "r3", 0},

      /* A later use of the load leaves a newer claim there alone. */
      {"[%1 %2 %3 %4]32 = fetch; keep %1; %5 = new; keep %1; %10 = new;"
       "%11 = new; keep [%5 7]32; keep %11; keep %10; keep %1",
       "r1", 0},
   });

   EXPECT_EQ(register_of(11), "r4");
}

TEST_F(Claims, ALoopsPhiKeepsItsRegisterForTheNextTrip)
{
   auto loop = [](const std::string &next, const std::string &body) {
      return "%1 in 2; loop:; %2 = phi %1, " + next + ";" + body + "; until";
   };

   expect_placements({
      {loop("%3", "keep %2; %10 = new; %3 = new; keep %10"), "r2", 0},
      {loop("%3", "keep [%2l %2h]16; %10 = new; %3 = new; keep %10"), "r2", 0},
      {loop("%3", "keep %2; %10 = new; keep %10; %3 = new"), "r1", 0},
      {loop("7", "keep %2; %10 = new; keep %10"), "r1", 0},

      /* The next value has another register already. */
      {loop("%3", "%3 = new; keep %2; %10 = new; keep %10"), "r1", 1},
      {loop("%3", "[%3 %4]64 = imad %2, %2, 0; keep %4; %10 = new; keep %10"),
       "r1", 1},

      /* The halves of a pack will want it early. */
      {loop("%3", "keep %2; %10 = new; keep %10; %3 = mov [%10l %10h]32"), "r2",
       1},

      /* A join's phi has no next trip. */
      {"%1 in 2; loop:; if; else:; %3 = new; endif:; %2 = phi 7, %3; keep %2;"
       "%10 = new; keep %10; until",
       "r1", 0},
   });
}

} // namespace
