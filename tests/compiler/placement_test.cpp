/* SPDX-License-Identifier: MIT */

/* Finding room for one instruction, and the moves that make it. */

#include <climits>
#include <numeric>

#include "regalloc_fixture.h"

namespace {

/* Preloads that fill a file at random, and stores that keep them alive. A value
 * is numbered 100 more than its first half.
 */
struct RandomFile {
   RandomFile(std::mt19937 &random, int size, unsigned percent,
              bool with_halves)
       : owners(size)
   {
      for (int half = 0, halves; half < size; half += halves) {
         halves =
            half % 2 || (with_halves && half < size - 2 && random() % 3 == 0)
               ? 1
               : 2;
         if (random() % 100 >= percent)
            continue;

         owners[half] = owners[half + halves - 1] = 100 + half;
         sizes[100 + half] = halves;
         preloads += name(100 + half) + " in " + std::to_string(half) + ";";
      }
   }

   std::string name(int value)
   {
      return value_name(value, sizes[value]);
   }

   void let_die(int value)
   {
      std::replace(owners.begin(), owners.end(), value, 0);
   }

   std::string stores()
   {
      std::string text;

      for (int half = 0; half < int(owners.size()); half++)
         text +=
            owners[half] == 100 + half ? "keep " + name(100 + half) + ";" : "";

      return text;
   }

   int taken(int first, int halves) const
   {
      return halves - std::count(&owners[first], &owners[first] + halves, 0);
   }

   std::vector<int> owners;
   std::map<int, int> sizes;
   std::string preloads;
};

std::string
register_name(int half, int halves)
{
   return "r" + std::to_string(half / 2) +
          (halves == 2 ? ""
           : half % 2  ? "h"
                       : "l");
}

/* Every fourth word up to this half, so that four in a row are never free */
std::vector<int>
scattered(int limit)
{
   std::vector<int> registers;
   for (int reg = 1; reg < limit / 2; reg += 4)
      registers.push_back(reg);

   return registers;
}

using Results = Allocator;
using Groups = Allocator;
using Limit = Allocator;
using ParallelCopy = Allocator;

const std::string four = "[%10 %11 %12 %13]32 = new";

TEST_F(Results, TakeTheLowestAlignedRange)
{
   expect_placements({
      {occupying({0, 2}, "%10 = new"), "r1", 0},
      {occupying({0, 3}, "[%10 %11]32 = new"), "r4", 0},
      {occupying({3}, "[%10 %11 %12]32 = new"), "r0", 0},
      {occupying({2}, "[%10 %11 %12]32 = new"), "r4", 0},
      {occupying(scattered(72), four), "r36", 0},

      /* A half keeps words whole. */
      {"%1l in 7; %10l = new; keep %1l", "r3l", 0},
      {"%1l in 6; %10l = new; keep %1l", "r3h", 0},
      {"%1 in 0; %10l = new; keep %1", "r1l", 0},
   });

   EXPECT_EQ(moves("%1 in 0; %2 = iadd %1, 1; keep %2"), 0u);
   EXPECT_EQ(first_register("iadd"), "r0");
}

TEST_F(Results, DisplaceAsFewValuesAsTheyCan)
{
   std::mt19937 random(1);
   settings.register_budget = 32;

   for (int round = 0; round < 40; round++) {
      RandomFile file(random, 32, 55, false);
      int best = 0;

      for (int base = 0; base < 32; base += 8)
         best = file.taken(base, 8) < file.taken(best, 8) ? base : best;

      if (file.taken(0, 32) > 24)
         continue;

      Listing listing = allocate(file.preloads + four + ";" + file.stores());

      EXPECT_EQ(register_of(10), register_name(best, 2)) << listing;
      EXPECT_COUNT(listing, "bitop", file.taken(best, 8) / 2);
      EXPECT_COUNT(listing, "stack", 0);
   }
}

TEST_F(Results, ADisplacedValueGoesWhereItIsWanted)
{
   settings.register_budget = 24;

   EXPECT_EQ(
      moves("%1 in 2;" + occupying({4, 5, 8, 9}, four) + "export %1 half=22"),
      1u);
   EXPECT_EQ(moves("%1 in 2; %2 in 20;" + occupying({4, 5, 8}, four) +
                   "keep [%2 %1]32"),
             1u);
}

TEST_F(Results, HalvesCloseUpToMakeRoomForADisplacedWord)
{
   settings.register_budget = 16;

   for (auto [first, second] : {std::pair(5, 10), {4, 13}}) {
      std::string preloads = "%1 in 0; %2 in 14;", stores = "keep %1; keep %2;";

      for (int half = 4; half < 14; half++) {
         if (half != first && half != second) {
            preloads += for_each(half, half, "%$+100l in $;");
            stores += for_each(half, half, "keep %$+100l;");
         }
      }

      Listing listing = allocate(preloads + "[%10 %11]32 = new;" + stores);

      EXPECT_COUNT(listing, "bitop", 2);
      EXPECT_COUNT(listing, "stack", 0);
   }
}

/* The file is full once the results are written. */
TEST_F(Results, MayOverwriteASourceThatDies)
{
   settings.register_budget = 16;

   Listing listing =
      allocate("%1 in 0; %2 in 2;" + occupying({2, 3, 4, 5, 6, 7},
                                               "[%10 %11]64 = imad %1, %2, 0;"
                                               "keep %10; keep %11"));

   EXPECT_COUNT(listing, "stack", 0);
}

/* A move costs 4, and each value that it displaces 5 more. */
TEST_F(Groups, AreAssembledWhereThatCostsLeast)
{
   std::mt19937 random(1);
   settings.register_budget = 40;

   for (int round = 0; round < 100; round++) {
      RandomFile file(random, 40, 45 + round % 4 * 10, true);
      std::vector<int> members(2 + random() % 3);
      int halves = 1 + random() % 2, start = random() % 5 * 8;
      std::string group;

      for (int i = 0; i < int(members.size()); i++) {
         int value = 100 + (random() % 2 ? start + i * halves : random() % 40);

         members[i] = file.sizes[value] == halves ? value : 0;
         group += i ? " " : "";
         group += members[i] ? file.name(value) : halves == 1 ? "7l" : "7";

         if (members[i] && random() % 2)
            file.let_die(value);
      }

      int size = members.size() * halves, best = 0, least = INT_MAX;

      for (int base = 0; base < 40;
           base += members.size() == 3 ? 4 * halves : size) {
         int cost = 0, half = base;

         for (int member : members) {
            int low = file.owners[half], high = file.owners[half + halves - 1];

            if (member != 100 + half)
               cost += 4 + 5 * (low != 0) + 5 * (high != 0 && high != low);

            half += halves;
         }

         best = cost < least ? base : best;
         least = std::min(least, cost);
      }

      allocate(file.preloads + "keep [" + group +
               (halves == 1 ? "]16;" : "]32;") + file.stores());
      ASSERT_EQ(first_register("local_store"), register_name(best, halves))
         << group << program();
   }
}

TEST_F(Groups, OnlyWhatIsOutOfPlaceMoves)
{
   const std::string pair = "%1 in 8; %2 in 10;";

   EXPECT_EQ(moves(pair + "keep [%1 %2]32; keep %1; keep %2"), 0u);
   EXPECT_EQ(moves(pair + "keep [%1 %1]32"), 1u);
   EXPECT_EQ(moves(pair + "keep [%1l %1h %2l]16"), 0u);
   EXPECT_EQ(moves("%1 in 10; %2 in 12; keep [%1 %2]32"), 2u);

   /* Padding takes nothing's place. */
   EXPECT_EQ(moves(pair + "[%3 %4]32 = texture_sample [%1 _]32, none, none, 3l,"
                          "1l dim=2d mask=xy; keep %3; keep %4; keep %2"),
             0u);
}

TEST_F(Groups, KeepClearOfClaimsIfThatCostsNoMove)
{
   allocate("keep [7 7]32; export 7 half=2");
   EXPECT_EQ(first_register("local_store"), "r2");

   allocate("%1 in 0; keep [%1 7]32; export 7 half=2");
   EXPECT_EQ(first_register("local_store"), "r0");
}

TEST_F(Groups, TheLargestChoosesFirst)
{
   allocate("%1 in 40; %2 in 50; device_store [7 7 7 7]32, [%2 %1]64, 0 "
            "format=i32 mask=xyzw");
   EXPECT_COUNT(program(), "device_store \\[r0 r1 r2 r3\\]32, \\[r4 r5\\]", 1);
}

TEST_F(Groups, AReloadedMemberStaysInItsPlace)
{
   settings.register_budget = 16;

   Listing listing =
      allocate("%1 = new;" + crowd(8) + "keep [7 %1]32; keep %1");

   EXPECT_COUNT(listing, "stack_load", 1);
   EXPECT_COUNT(listing, "bitop", 0);
}

/* Each step of occupancy is used up before the next, even at a move's cost. */
TEST_F(Limit, IsTheStepThatThePressureNeeds)
{
   expect_placements({
      {occupying(scattered(96), four), "r48", 0},
      {occupying(scattered(104), four), "r0", 1},
      {occupying(scattered(104), four + ";" + crowd(39)), "r0", 1},
      {occupying(scattered(104), four + ";" + crowd(40)), "r52", 0},

      /* r0l is one half too many. */
      {occupying(scattered(104),
                 four + ";" + crowd(39) + "if; keep 7; else:; endif:"),
       "r52", 0},
   });
}

TEST_F(Limit, IsHigherWhereRegistersAreCheap)
{
   allocate(occupying(scattered(104), four + "; loop:; %1 = new; until"));
   EXPECT_EQ(register_of(10), "r4");

   allocate(occupying(scattered(104), four + "; loop:; fence; until"));
   EXPECT_EQ(register_of(10), "r52");
}

TEST_F(Limit, RisesByOneStepForAGroupThatDoesNotFit)
{
   Listing listing = allocate(for_each(100, 151, "%$ = new;") +
                              "keep [%100 %100 %100 %100]32;" +
                              for_each(100, 151, "keep %$;"));

   EXPECT_COUNT(listing, "stack|r5[6-9]", 0);
}

TEST_F(Limit, TightRegistersAreOnlyWhatThePressureNeeds)
{
   tight = true;
   expect_placements({
      {occupying(scattered(24), four), "r0", 1},
      {occupying(scattered(24), four + ";" + crowd(9)), "r0", 1},
      {occupying(scattered(24), four + ";" + crowd(10)), "r12", 0},
      {occupying(scattered(16), four), "r8", 0},
   });
}

/* That is its results and sources, each aligned, and the largest once more. */
TEST_F(Limit, ABudgetIsRaisedToWhatAnInstructionMayNeed)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"", 8},
      {"%1 = ffma %100, %100, %100; export %1 half=0", 16},
      {"%1l = new; keep %1l", 16},
      {"[%1 %2]32 = new", 16},
      {"keep [7 7]32", 16},
      {"[%1 %2 %3]32 = new", 24},
      {"keep [7 7 7]32", 24},
      {"device_store [7 7 7]32, [%100 %101]64, 0 format=i32 mask=xyz", 24},
      {"export 7 half=30", 32},
      {"export 7l half=31", 40},
   };

   settings.register_budget = 1;

   for (const auto &[instr, halves] : cases) {
      allocate(for_each(100, 124, "%$ = new;") + "%199 = new;" +
               for_each(100, 124, "%$+100 = iadd %$+99, %$;") +
               "%9 = local_load %224l, 0l format=i32 mask=x +volatile;" +
               instr);
      EXPECT_EQ(shim_declared_halves(shim.get()), halves) << instr;
   }
}

TEST_F(Limit, AnExportBeyondItIsAnError)
{
   settings.is_helper = true;
   allocate("export 7 half=30");

   read("export 7 half=32");
   EXPECT_FALSE(shim_run(shim.get(), "allocate", "allocate"));
   EXPECT_SAYS(shim_error(shim.get()), "more than the 32 register halves");
}

TEST_F(Limit, OnlyWhatIsUsedIsDeclared)
{
   auto declared = [&](const std::string &text) {
      allocate(text);
      return shim_declared_halves(shim.get());
   };

   EXPECT_EQ(declared(""), 1u);
   EXPECT_EQ(declared("%1l in 20; keep %1l"), 21u);
   EXPECT_EQ(declared("%1 = iadd u7, 200; keep %1"), 2u);

   settings.stage = AGXC_SIM_VERTEX;
   EXPECT_EQ(declared(""), 14u);
}

/* A cycle of N takes N - 1 swaps, and a swap three instructions. */
TEST_F(ParallelCopy, TakesAMoveForEachCopyOutsideACycle)
{
   std::mt19937 random(1);

   for (int round = 0; round < 60; round++) {
      int halves = 1 + round % 2;
      std::vector<int> from(8);
      std::string text;
      unsigned expected = 0;

      std::iota(from.begin(), from.end(), 0);
      std::shuffle(from.begin(), from.end(), random);
      for (int changes = round % 3; changes > 0; changes--)
         from[random() % 8] = random() % 8;

      for (int to = 0; to < 8; to++) {
         int at = from[to], lowest = to;

         for (int step = 0; step < 8 && at != to; step++, at = from[at])
            lowest = std::min(lowest, at);

         expected += at != to ? 1 : lowest == to ? 0 : 3;
         text = value_name(10 + to, halves) + " in " + std::to_string(2 * to) +
                ";" + text + "export " + value_name(10 + from[to], halves) +
                " half=" + std::to_string(2 * to) + ";";
      }

      ASSERT_EQ(moves(text), expected) << text << program();
   }
}

TEST_F(ParallelCopy, MovesTwoHalvesTogetherWhereItCan)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"export %1l half=8; export %1h half=9", 1},
      {"export %1h half=9; export %1l half=8", 1},
      {"export 1l half=8; export 2l half=9", 1},
      {"export u3l half=8; export u3h half=9", 1},
      {"export %1h half=8; export %1l half=9", 2},
      {"export %1h half=8; export %2l half=9", 2},
      {"export %1l half=8; export u1h half=9", 2},
      {"export %1l half=8; export 3l half=9", 2},
      {"export %1l half=9; export %1h half=10", 2},

      /* A word waits until both of its halves have been read. */
      {"export %1 half=4; export %2h half=8", 2},
      {"export %1 half=4; export %2l half=8", 2},
      {"export %1 half=4; export %2h half=6; export %3l half=8", 3},

      /* It is split if that breaks a cycle. */
      {"export %1 half=4; export %2l half=3", 3},
      {"export %1 half=4; export %2h half=2", 3},

      {"export %1l half=4; export %1h half=5; export %2 half=2", 3},
      {"export %1l half=3; export %1h half=2", 3},
   };

   for (const auto &[exports, count] : cases) {
      EXPECT_COUNT(allocate("%1 in 2; %2 in 4; %3 in 6;" + exports),
                   "bitop|mov", count);
   }
}

} // namespace
