/* SPDX-License-Identifier: MIT */

/* The scheduler may use 96 halves at the first step of occupancy, and 103 at
 * the second.
 */

#include "schedule_fixture.h"

namespace {

const std::string peak = "[%? %? %? %?]32 = device_load [u0]64, 0 "
                         "format=i32 mask=xyzw +volatile;";
const std::string gap = peak + repeat(40, "fence;");
const std::string family = for_each(10, 12, "%$ = iadd %1, $;");
const std::string uses = for_each(10, 12, local_store("%$"));

class Rematerialize : public SchedulerPart {
 protected:
   /* With three words live across it, the peak needs `pressure` halves. */
   void read_at(int pressure, const std::string &body)
   {
      int last = 99 + pressure - 6 - 6 - 8;
      const std::string stores =
         for_each(100, last, "local_store %$l, 0l, 0l format=i16 mask=x;");

      read(for_each(100, last, "%$l = get_sr index=lane;") + stores + body +
           stores);
      require(shim_eliminate_dead_code(shim.get()));
   }

   unsigned arithmetic_after_peak() const
   {
      return program()
         .between("device_load", "export")
         .count("iadd|imad|bitop|fadd");
   }

   unsigned copies(int pressure, const std::string &body)
   {
      read_at(pressure, body);
      bool changed = shim_rematerialize(shim.get());

      require(shim_validate(shim.get()));
      EXPECT_EQ(changed, arithmetic_after_peak() > 0);
      return arithmetic_after_peak();
   }
};

TEST_F(Rematerialize, OnlyIfThatGainsAStepOfOccupancy)
{
   const std::string fences = repeat(40, "fence;");

   for (auto [pressure, expected] :
        {std::pair(96, 0u), {97, 3}, {102, 3}, {103, 0}, {104, 3}}) {
      EXPECT_EQ(copies(pressure, family + peak + fences + uses), expected)
         << pressure;
      EXPECT_EQ(copies(pressure, family + fences + peak + uses), expected)
         << pressure;
   }
}

TEST_F(Rematerialize, NotIfAnotherPeakWouldStay)
{
   EXPECT_EQ(copies(97, family + gap + uses + peak + uses), 0u);
}

TEST_F(Rematerialize, ThePassDoesSoWhereReorderingIsNotEnough)
{
   for (auto [pressure, expected] : {std::pair(96, 0u), {97, 3}}) {
      read_at(pressure, family + uses + gap + uses);
      require(shim_run(shim.get(), "schedule", "schedule"));
      EXPECT_COUNT(program(), "iadd", 3 + expected);
   }
}

TEST_F(Rematerialize, AUseMustBeMoreThan32InstructionsAway)
{
   EXPECT_EQ(copies(97, family + peak + repeat(28, "fence;") + uses), 0u);
   EXPECT_EQ(copies(97, family + peak + repeat(29, "fence;") + uses), 3u);

   /* An earlier use counts as the definition does. */
   EXPECT_EQ(copies(97, family + repeat(40, "fence;") + uses + peak + uses),
             0u);
}

TEST_F(Rematerialize, OnlyCheapFunctionsOfOneValue)
{
   const std::pair<std::string, unsigned> cases[] = {
      {"%$ = bitop %1, $ table=14;", 3},
      {"%$ = imad %1, $, u2;", 3},
      {"%$ = imad %1, %1, $;", 3},
      {"%$ = imad %1, %2, $;", 0},
      {"%$ = iadd u2, $;", 0},
      {"%$ = fadd %1, %1;", 0},
      {"[%$ %?]64 = imad %1, $, 0;", 0},

      /* Two instructions at most */
      {"%$+10 = imad %1, $, 0; %$ = iadd %$+10, 1;", 6},
      {"%$+10 = iadd %1, $; %$+20 = iadd %$+10, 1; %$ = iadd %$+20, 1;", 0},
   };

   for (const auto &[member, expected] : cases)
      EXPECT_EQ(copies(97, for_each(10, 12, member) + gap + uses), expected)
         << member;
}

TEST_F(Rematerialize, AValueThatSeveralAreComputedFromIsKept)
{
   EXPECT_EQ(copies(97, "%9 = imad %1, 5, 0;" +
                           for_each(10, 12, "%$ = iadd %9, $;") + gap + uses),
             3u);
}

TEST_F(Rematerialize, AKeptValueMustStandForThree)
{
   const std::string two =
      "%10 = iadd %1, 1; %11 = iadd %1, 2; %12 = iadd %2, 3;";

   EXPECT_EQ(copies(97, two + gap + uses), 0u);
   EXPECT_EQ(copies(97, two + gap + uses + gap + uses), 0u);

   /* %13 has no family. It stays, so no step is within reach from 103. */
   const std::string body =
      family + "%13 = iadd %2, 1;" + gap + uses + local_store("%13");

   EXPECT_EQ(copies(102 - 2, body), 3u);
   EXPECT_EQ(copies(103 - 2, body), 0u);
}

TEST_F(Rematerialize, ACopyLastsUntilThePressureIsTooHighAgain)
{
   const std::string lower = "[%? %? %?]32 = device_load [u0]64, 0 "
                             "format=i32 mask=xyz +volatile;";
   const std::string first = family + gap + uses;

   EXPECT_EQ(copies(98, first + uses), 3u);
   EXPECT_EQ(copies(98, first + lower + repeat(40, "fence;") + uses), 3u);
   EXPECT_EQ(copies(99, first + lower + repeat(40, "fence;") + uses), 6u);
}

TEST_F(Rematerialize, ACopyInOneBranchDoesNotServeTheOther)
{
   EXPECT_EQ(copies(97, family + gap + "if_icmp %1, 0 nest=1; then:;" + uses +
                           "else:;" + uses + "endif:;"),
             6u);
}

TEST_F(Rematerialize, WorkMovesIntoALoopOnlyInPlaceOfSpilling)
{
   EXPECT_EQ(copies(97, in_loop(family + gap + uses)), 3u);
   EXPECT_EQ(copies(97, family + gap + in_loop(uses)), 0u);

   settings.register_budget = 96;
   EXPECT_EQ(copies(96, family + gap + in_loop(uses)), 0u);
   EXPECT_EQ(copies(97, family + gap + in_loop(uses)), 3u);
}

TEST_F(Rematerialize, APhiKeepsTheOriginal)
{
   EXPECT_EQ(copies(97, family + gap + "if_icmp %1, 0 nest=1; then:; else:;" +
                           "endif:;" + for_each(10, 12, "%$+10 = phi %$, 0;") +
                           for_each(20, 22, local_store("%$"))),
             0u);
}

} // namespace
