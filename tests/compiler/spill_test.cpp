/* SPDX-License-Identifier: MIT */

/* A budget of 16 halves holds eight words, or seven beside r0l. */

#include <set>

#include "regalloc_fixture.h"

namespace {

class Spill : public Allocator {
 protected:
   Spill()
   {
      settings.register_budget = 16;
   }

   /* The blocks, and the stores and reloads that the allocator adds to them */
   std::string traffic(const std::string &text)
   {
      return allocate(text)
         .without("local_|bitop|mov|if_|break|iadd")
         .opcodes();
   }

   /* The words of the stack that are stored to */
   unsigned stack_words() const
   {
      std::set<int> offsets;

      for (const std::string &line : program().lines) {
         if (line.rfind("stack_store", 0) == 0)
            offsets.insert(
               std::stoi(line.substr(line.find(',') + 1), nullptr, 0));
      }

      return offsets.size();
   }

   uint64_t distance(const std::string &text)
   {
      read(text);
      return shim_next_use(shim.get(), 1, 9);
   }
};

/* Belady's rule, where a value that is on the stack already counts as twice as
 * far, and a constant 64 times. Each step defines or uses the value it names.
 */
struct Belady {
   explicit Belady(const std::vector<int> &steps)
   {
      std::set<int> defined, stored;
      std::vector<int> file(8);

      for (auto now = steps.begin(); now != steps.end(); now++) {
         auto next_use = [&](int value) {
            return std::find(now + 1, steps.end(), value);
         };

         auto score = [&](int value) {
            int weight = is_constant(value) ? 64 : stored.count(value) ? 2 : 1;
            return value ? (next_use(value) - now + 1) * weight : 1 << 20;
         };

         bool is_new = defined.insert(*now).second;
         auto reg = std::find(file.begin(), file.end(), *now);

         if (reg == file.end()) {
            reg = std::max_element(file.begin(), file.end(), [&](int a, int b) {
               return score(a) < score(b);
            });

            if (*reg && !is_constant(*reg) && stored.insert(*reg).second)
               opcodes += "stack_store ";

            opcodes += is_constant(*now) ? "mov_imm "
                       : is_new          ? "local_load "
                                         : "stack_load ";
            words = std::max<unsigned>(words, stored.size());
            *reg = *now;
         }

         opcodes += is_new ? "" : "local_store ";

         if (next_use(*now) == steps.end()) {
            stored.erase(*now);
            *reg = 0;
         }
      }
   }

   static bool is_constant(int value)
   {
      return value % 7 == 0;
   }

   std::string opcodes;

   /* The most values that are stored and still live, at any step */
   unsigned words = 0;
};

TEST_F(Spill, TheValueWhoseNextUseIsFurthestGoes)
{
   std::mt19937 random(1);

   for (int round = 0; round < 25; round++) {
      std::vector<int> steps;
      std::set<int> defined;
      std::string text;

      for (int i = 0; i < 60; i++)
         steps.push_back(1 + i % 20);

      std::shuffle(steps.begin(), steps.end(), random);

      for (int value : steps) {
         text += for_each(value, value,
                          !defined.insert(value).second ? "keep %$;"
                          : Belady::is_constant(value)  ? "%$ = mov $;"
                                                        : "%$ = new;");
      }

      Belady expected(steps);

      ASSERT_EQ(allocate(text).opcodes() + " ", expected.opcodes) << program();
      EXPECT_LE(stack_words(), expected.words);
   }
}

/* The constant is used next, which counts as 2 * 64. */
TEST_F(Spill, AConstantGoesUnlessAnotherValueIs64TimesAsFar)
{
   auto stores = [&](int fences) {
      return allocate("%2 = mov 7; %1 = new;" + for_each(10, 16, "%$ = new;") +
                      "%3 = iadd %2, %16; keep %3;" +
                      for_each(10, 15, "keep %$;") +
                      for_each(1, fences, "fence;") + "keep %1")
         .between("^entry", "iadd")
         .count("mov");
   };

   EXPECT_EQ(stores(127 - 9), 2u);
   EXPECT_EQ(stores(128 - 9), 1u);
}

TEST_F(Spill, OnlyAWholeValueThatNeedsNoOtherIsRematerialized)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"%1 = mov 7; keep %1", 0},
      {"%1l = mov u3h; keep %1l", 0},
      {"%1 = imad u2, 7, u3; keep %1", 0},
      {"%1 = get_sr index=lane; keep %1", 0},
      {"%1 = get_sr index=lane; keep %1h", 1},
      {"%1 = get_sr index=lane +convergent; keep %1", 1},
      {"%2 = mov 7; %1 = iadd u2, %2; keep %1", 1},
      {"%1 = mov [1l u3l]32; keep %1", 1},
      {"[%1 %2]64 = imad u2, u3, 0; keep %2", 1},
      {"%1 = device_load [u0]64, 0 format=i32 mask=x +invariant; keep %1", 1},
   };

   for (auto [text, stores] : cases) {
      text.insert(text.find("keep"), crowd(8));
      EXPECT_COUNT(allocate(text), "stack_store", stores);
   }
}

TEST_F(Spill, AHalfIsAVictimToo)
{
   Listing listing = allocate(
      "%1l = new; %2l = new;" + for_each(10, 16, "%$ = new;") + "%3l = new;" +
      for_each(10, 16, "keep %$;") + "keep %3l; keep %1l; keep %2l");

   EXPECT_COUNT(listing, "stack_store", 1);
   EXPECT_COUNT(listing, "stack_store r0h", 1);
}

/* A block's end and the next one's start each count as an instruction. */
TEST_F(Spill, DistancesFollowLoopsRound)
{
   const uint64_t exit = 1 << 24;
   const int to_end = 1 + 2 + 1 + 2 + 2 + 2;

   EXPECT_EQ(distance("%1 = new; keep %1; %9 = new; fence; keep %1; keep %1"),
             2u);
   EXPECT_EQ(
      distance("%1 = new; %9 = new; loop:; %2 = phi %1, 0; keep %2; until"),
      1u);
   EXPECT_EQ(distance("%1 = new; loop:; keep %1; %9 = new; keep %1; until"),
             1u);
   EXPECT_EQ(
      distance("%1 = new; loop:; fence; keep %1; %9 = new; keep %9; until"),
      to_end + 3u);
   EXPECT_EQ(distance("%1 = new; loop:; %9 = new; until; keep %1"),
             exit + to_end + 1);
   EXPECT_EQ(
      distance("%1 = new; loop:; loop:; %9 = new; until; until; keep %1"),
      2 * exit + 2 * to_end + 1);
   EXPECT_EQ(
      distance("%1 = new; loop:; keep %1; loop:; %9 = new; until; until"),
      exit + 2 * to_end + 1);

   /* The next trip has its own %1. */
   EXPECT_EQ(distance("loop:; %1 = new; keep %1; %9 = new; until; keep %1"),
             exit + to_end + 1);
}

TEST_F(Spill, TheStoreGoesAsLateAsStillReachesEveryReload)
{
   const std::string branch = "if; keep 7; else:; endif:;";

   EXPECT_EQ(traffic("%1 = new;" + branch + crowd(7) + "keep %1"),
             "then: else: endif: stack_store stack_load");
   EXPECT_EQ(traffic("%1 = new; if;" + crowd(7) + "else:; endif:; keep %1"),
             "stack_store then: else: endif: stack_load");
   EXPECT_EQ(traffic("%1 = new; if; else:;" + crowd(7) + "endif:; keep %1"),
             "stack_store then: else: endif: stack_load");

   Listing listing =
      allocate("if; %1 = new;" + crowd(7) + "keep %1; else:; endif:");
   EXPECT_BEFORE(listing, "local_load 205", "stack_store");
}

TEST_F(Spill, AValueThatBothBranchesReloadStaysInItsRegister)
{
   EXPECT_EQ(traffic("%1 = new;" + crowd(7) +
                     "if; keep %1; else:; keep %1; endif:; keep %1"),
             "stack_store then: stack_load else: stack_load endif:");
   EXPECT_EQ(traffic("%1 = new;" + crowd(7) +
                     "if; keep %1; else:; keep 7; endif:; keep %1"),
             "stack_store then: stack_load else: endif: stack_load");
}

TEST_F(Spill, ALoopEvictsJustEnoughBeforeItStarts)
{
   for (int words = 3; words <= 7; words++) {
      for (bool nested : {false, true}) {
         std::string loop =
            "loop:; if;" + crowd(words) + "else:; endif:; until;";

         if (nested)
            loop = "loop:;" + loop + "loop:; keep 7; until; until;";

         Listing listing = allocate(for_each(1, 4, "%$ = new;") + loop +
                                    for_each(1, 4, "keep %$;"));

         EXPECT_COUNT(listing.between("^entry", "^loop"), "stack_store",
                      words - 3);
         EXPECT_COUNT(listing, "stack_", 2 * (words - 3));
         EXPECT_COUNT(listing, "bitop", 0);
      }
   }
}

/* It is stored at its definition, and leaves its register to the loop. */
TEST_F(Spill, ALoopKeepsWhatItUsesAndCountsWhatIsGoneAlready)
{
   auto with = [&](const std::string &before, int words) {
      return allocate("%1 = new; %2 = new; %3 = new;" + before +
                      "loop:; keep %1;" + crowd(words) +
                      "until; keep %2; keep %3");
   };

   EXPECT_COUNT(with("", 5), "stack_store r2", 1);
   EXPECT_COUNT(with("", 5), "stack_", 2);
   EXPECT_COUNT(with(crowd(5, 100), 5), "stack_store r3", 1);
   EXPECT_COUNT(with(crowd(5, 100), 5), "stack_", 2);
}

TEST_F(Spill, WhatALoopUsesIsReloadedBeforeItIfThereIsRoom)
{
   for (int words = 4; words <= 7; words++) {
      Listing listing =
         allocate(for_each(1, 4, "%$ = new;") + crowd(7, 100) + "loop:;" +
                  for_each(2, 4, "keep %$;") + crowd(words) + "until; keep %1");

      EXPECT_COUNT(listing.between("^entry", "^loop"), "stack_load", 7 - words);
   }

   /* r0h is the last half. */
   EXPECT_COUNT(allocate("%1l = new; %2l = new;" + crowd(7, 100) +
                         "%3l = new;" + crowd(7, 110) +
                         "keep %3l; loop:; keep %1l; keep %2l;" + crowd(7) +
                         "until")
                   .between("local_store r0h", "^loop"),
                "stack_load", 1);
}

TEST_F(Spill, APhiStartsOnTheStackIfEverythingElseIsUsedSooner)
{
   const std::string join =
      for_each(1, 7, "%$ = new;") + "if; else:; endif:; %10 = phi 1, 2;";

   EXPECT_EQ(traffic(join + "keep %10;" + for_each(1, 7, "keep %$;")),
             "stack_store then: else: endif: stack_load");
   EXPECT_EQ(traffic(join + for_each(1, 7, "keep %$;") + "keep %10"),
             "then: stack_store stack_store stack_load "
             "else: stack_store stack_store stack_load endif: stack_load");
}

TEST_F(Spill, APhiSharesTheSlotOfASourceThatEndsThere)
{
   auto with = [&](const std::string &later) {
      return allocate("%20 = new;" + for_each(1, 7, "%$ = new;") +
                      for_each(1, 7, "keep %$;") +
                      "if; keep %1; else:; endif:; %10 = phi %20, %20;" +
                      for_each(1, 7, "keep %$;") + "keep %10;" + later);
   };

   EXPECT_COUNT(with(""), "stack_", 2);
   EXPECT_EQ(stack_words(), 1u);

   /* It needs its own, and one to save the word that the copy goes through. */
   with("keep %20");
   EXPECT_EQ(stack_words(), 3u);
}

TEST_F(Spill, AVariableKeepsOneSlotRoundALoop)
{
   auto words = [&](const std::string &later) {
      allocate("%1 = new; loop:; %2 = phi %1, %3;" + crowd(7, 100) +
               "%3 = iadd %2, %2; keep %3;" + crowd(7) + later + "until");
      return stack_words();
   };

   EXPECT_EQ(words(""), 1u);
   EXPECT_EQ(words("keep %2;"), 2u);
}

TEST_F(Spill, AHighHalfIsReloadedAlone)
{
   EXPECT_COUNT(allocate("%1 = new;" + crowd(8) + "keep [%1h 7l]16"),
                "= stack_load 2 format=i16", 1);
}

TEST_F(Spill, ACopyToAPhisSlotGoesThroughAFreeRegisterIfThereIsOne)
{
   Listing listing = allocate("if; keep 7; else:; endif:;" +
                              for_each(10, 18, "%$ = phi 1, $;") +
                              for_each(10, 18, "keep %$;"));

   EXPECT_COUNT(listing.between("^then", "^else"), "stack_store", 2);
   EXPECT_COUNT(listing.between("^then", "^else"), "stack_load", 0);
}

/* The eighth and ninth phis are on the stack, and trade values. */
TEST_F(Spill, OnlyASlotThatIsStillToBeReadIsStaged)
{
   auto back_edge = [&](const std::string &first, const std::string &second) {
      return allocate("loop:;" + for_each(10, 16, "%$ = phi 0, %$;") +
                      "%17 = phi 0, " + first + "; %18 = phi 0, " + second +
                      ";" + for_each(10, 16, "keep %$;") + "until;" +
                      for_each(10, 18, "keep %$;"))
         .between("^endif", "^endloop")
         .count("stack_store");
   };

   EXPECT_EQ(back_edge("%17", "%18"), 0u);
   EXPECT_EQ(back_edge("%10", "%11"), 2u);
   EXPECT_EQ(back_edge("%10", "%18"), 1u);

   /* The temporary is saved once for the staging, and once after it. */
   EXPECT_EQ(back_edge("%10", "%17"), 2 + 1 + 2u);
   EXPECT_EQ(back_edge("%18", "%17"), 2 + 2 + 2u);
}

TEST_F(Spill, ASlotIsReusedInALoopOnlyIfOneBlockHasItAll)
{
   auto spilled = [](int value, const std::string &middle = "") {
      return for_each(value, value, "%$ = new;") + crowd(7, 10 * value) +
             middle + for_each(value, value, "keep %$;");
   };

   const std::string branch = "if; keep 7; else:; endif:;";
   const std::pair<std::string, unsigned> cases[] = {
      {spilled(2, branch) + spilled(3, branch), 1},
      {"loop:;" + spilled(2) + spilled(3) + "until", 1},
      {"loop:;" + spilled(2, branch) + spilled(3) + "until", 2},
      {"loop:;" + spilled(2) + spilled(3, branch) + "until", 2},
      {"loop:; loop:;" + spilled(2, branch) + "until;" + spilled(3) + "until",
       2},
      {spilled(4) + "loop:;" + spilled(2, branch) + "until;" + spilled(3), 1},
   };

   for (const auto &[text, words] : cases) {
      allocate(text);
      EXPECT_EQ(stack_words(), words) << program();
   }
}

TEST_F(Spill, TheLastSlotMustBeWithinReachOfAnOffset)
{
   settings.array_bytes = 65536 - 4;
   EXPECT_COUNT(allocate(crowd(9)), "stack_store r[0-9]+, 0xfffc", 1);

   read(crowd(10));
   EXPECT_FALSE(shim_run(shim.get(), "allocate", "allocate"));
   EXPECT_SAYS(shim_error(shim.get()),
               "need 65540 bytes for each thread, and a shader that spills can "
               "have 65536");
}

} // namespace
