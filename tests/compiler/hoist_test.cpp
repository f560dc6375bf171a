/* SPDX-License-Identifier: MIT */

/* Loop-invariant code motion, and its choices when registers are short. */

#include "snippets.h"

namespace {

class Hoist : public Pass {
 protected:
   /* Hoists from a program that has been padded to need `pressure` halves.
    * Returns the numbers of the values from %20 to %29 that are then in front
    * of the first loop.
    */
   std::string hoisted(int pressure, const std::string &text)
   {
      const std::string end = stored("%1") + stored("%2") + stored("%3");
      std::string numbers;

      after("legalize", "inputs;" + text + end);
      const int padding = pressure - int(shim_pressure(shim.get()));

      after("legalize", "hoist",
            "inputs;" + repeated(padding, "%$l = mov %1l;", 500) + text + end +
               repeated(padding, stored("%$l"), 500));

      for (const std::string &line :
           program().between("^entry", "^loop").lines) {
         if (line[0] == '%' && std::stoi(line.substr(1)) / 10 == 2)
            numbers += (numbers.empty() ? "" : " ") + line.substr(1, 2);
      }

      return numbers;
   }

   /* With 48 halves, of which the allocator may need a twelfth for itself */
   std::string with_room(int halves, const std::string &text)
   {
      settings.register_budget = 48;
      return hoisted(44 - halves, text);
   }
};

/* A value that the rest of the loop reads */
std::string
wanted(const std::string &value, const std::string &work)
{
   return value + " = " + work + ";" + stored(value);
}

std::string
loads(int words)
{
   return repeated(
      words, "%$ = device_load [u0 u1]64, %10 format=i32 mask=x +volatile;",
      100);
}

/* A trip of it takes two issue cycles more than its body. */
std::string
inner_loop(const std::string &body)
{
   return "loop:; %40 = phi 0, %41;" + body +
          "; %41 = iadd %40, 1; if_icmp %41, %9 cond=ugt nest=1;"
          "then:; break; else:; endif:; endloop:;";
}

const std::string product = wanted("%20", "fmul %2, %3");

TEST_F(Hoist, MovesInvariantChainsBeforeTheLoop)
{
   const std::string text = "inputs;" +
                            loop_around("%4 = fmul %2, %3; %5 = rcp %4;"
                                        "%6 = fadd %5, %10") +
                            "export %6 half=2";
   Listing hoisted = after("legalize", "hoist", text);

   EXPECT_BEFORE(hoisted, "rcp", "^loop:");
   EXPECT_BEFORE(hoisted, "^loop:", "fadd");
   expect_same_outcome(text);
}

TEST_F(Hoist, LeavesAsManyLoopsAsItCan)
{
   Listing hoisted = after(
      "legalize", "hoist",
      "inputs;" +
         loop_around("loop:; %20 = phi 0, %23; %21 = fmul %2, %3;"
                     "%22 = imad %21, %10, 1; %23 = iadd %20, %22;"
                     "if_icmp %23, 9 cond=ugt nest=1; then:; break; else:;"
                     "endif:; endloop:") +
         "export %23 half=2");

   EXPECT_BEFORE(hoisted, "fmul", "^loop:");
   EXPECT_BEFORE(hoisted, "%10 = phi", "imad");
   EXPECT_BEFORE(hoisted, "imad", "%20 = phi");
}

TEST_F(Hoist, LeavesLoadsAndWhatDependsOnTheMask)
{
   for (const char *work :
        {"device_load [u0 u1]64, %1 format=i32 mask=x +invariant",
         "local_load 0l, 0l format=i32 mask=x", "icmp_ballot %2, 0 cond=ugt",
         "simd_reduce %2 op=or", "get_sr index=simd_active_count +convergent"})
      EXPECT_EQ(with_room(20, loop_around(wanted("%20", work))), "") << work;
}

TEST_F(Hoist, LeavesALoopThatNeverRepeats)
{
   EXPECT_EQ(with_room(20, "loop:;" + product + "break; endloop:;"), "");
}

/* A loop of arithmetic alone needs little occupancy, but must not spill. */
TEST_F(Hoist, StopsShortOfSpilling)
{
   after("legalize", "hoist",
         "inputs;" +
            loop_around("%300 = mov %10;" +
                        for_each(100, 249,
                                 "%$ = imad %2, $, %3;"
                                 "%$+201 = imad %$+200, %$, 1;")) +
            "export %450 half=2");

   EXPECT_GT(program().between("^entry:", "^loop:").count("imad"), 52u);
   EXPECT_LE(shim_pressure(shim.get()), 248u);
}

TEST_F(Hoist, AResultNeedsRoomForItsHalves)
{
   const std::string half = wanted("%20l", "fmul %2, %3");
   const std::string wide = "[%20 %21]64 = imad %2, %3, 0;" + stored("%21");

   EXPECT_EQ(with_room(2, loop_around(product)), "20");
   EXPECT_EQ(with_room(1, loop_around(product)), "");
   EXPECT_EQ(with_room(1, loop_around(half)), "20");
   EXPECT_EQ(with_room(0, loop_around(half)), "");

   with_room(4, loop_around(wide));
   EXPECT_BEFORE(program(), "imad", "^loop");
   with_room(3, loop_around(wide));
   EXPECT_BEFORE(program(), "^loop", "imad");
}

/* A worthwhile invariant leaves them half their size, and at most 8 halves. */
TEST_F(Hoist, LeavesTheSchedulerRoomForTheLoopsLoads)
{
   for (auto [words, spare] : {std::pair{1, 1}, {3, 3}, {8, 8}, {12, 8}}) {
      const std::string text = loop_around(product + loads(words));

      EXPECT_EQ(with_room(spare + 2, text), "20") << words;
      EXPECT_EQ(with_room(spare + 1, text), "") << words;
   }
}

/* An fmul issues in 1 cycle, an imad in 4, an rcp in 6 and an rsqrt in 8. */
TEST_F(Hoist, TheLastWordGoesToTheGreatestSavingPerHalf)
{
   const std::string reciprocal = wanted("%21", "rcp %2");
   const std::string root = "%22 = rsqrt %3;";
   const std::string root_twice =
      root + wanted("%23", "fmul %22, %2") + wanted("%24", "fmul %22, %3");
   const std::pair<std::string, const char *> cases[] = {
      {product + reciprocal, "21"},
      {reciprocal + product, "21"},
      {product + wanted("%21", "fadd %2, %3"), "20"},
      {reciprocal + wanted("%22l", "imad %2, %3, 1"), "22"},

      /* It saves its sources too, or its share of those that have other uses.
       */
      {reciprocal + root + wanted("%23", "fmul %22, %2"), "22 23"},
      {reciprocal + root_twice, "21"},
      {wanted("%21", "imad %2, %3, 1") + root_twice, "22 23"},

      /* Code under an if counts for half. */
      {if_around(reciprocal) + wanted("%22", "imad %2, %3, 1"), "22"},
      {if_around(reciprocal) + wanted("%22", "get_sr index=lane"), "21"},
   };

   for (const auto &[body, expected] : cases)
      EXPECT_EQ(with_room(2, loop_around(body)), expected) << body;
}

TEST_F(Hoist, AValueThatOnlyInvariantsReadTakesNoRoom)
{
   const std::string chain = "%21 = rsqrt %3;" + wanted("%22", "fmul %21, %2");

   EXPECT_EQ(with_room(4, loop_around(product + chain)), "20 21 22");
   EXPECT_EQ(with_room(4, loop_around(product + chain + stored("%21"))),
             "21 22");
}

TEST_F(Hoist, AnInvariantThatFreesItsSourcesNeedsNoRoom)
{
   const std::string sources = "%4 = rcp %2; %5 = rcp %3;";
   const std::string frees_one = loop_around(wanted("%21", "rcp %4"));
   const std::string frees_two =
      loop_around(product + wanted("%21", "imad %4, %5, 1"));

   EXPECT_EQ(with_room(-4, sources + frees_one), "21");
   EXPECT_EQ(with_room(0, sources + frees_one + stored("%4")), "");
   EXPECT_EQ(with_room(0, sources + frees_two), "20 21");
   EXPECT_EQ(with_room(-1, sources + frees_two), "21");
}

TEST_F(Hoist, WhatLeavesAnInnerLoopTakesRoomInTheOuter)
{
   const std::string text =
      loop_around(product + inner_loop(wanted("%30", "rcp %10")));

   EXPECT_EQ(with_room(4, text), "20");
   EXPECT_EQ(with_room(3, text), "");
   EXPECT_BEFORE(program(), "rcp", "%40 = phi");
}

TEST_F(Hoist, LooksAtEveryBlockAfterAnInnerLoop)
{
   EXPECT_EQ(with_room(8, loop_around(inner_loop(stored("%40")) + product +
                                      if_around(wanted("%21", "rcp %2")))),
             "20 21");
}

TEST_F(Hoist, EachLoopHasItsOwnRoom)
{
   const std::string crowded =
      inner_loop(repeated(4, "%$ = local_load 0l, 0l format=i32 mask=x;", 100) +
                 repeated(4, stored("%$"), 100));

   EXPECT_EQ(with_room(-4, loop_around(product) + crowded), "20");
}

/* A loop that waits for loads wants the most threads, which 32 halves allow. 30
 * are usable, and the load has 2 of them to spare. Beyond that, each half must
 * save a two-hundredth of a trip.
 */
TEST_F(Hoist, ARegisterThatCostsOccupancyMustBeWorthIt)
{
   /* The count, the product, its store and the load take 7 cycles. */
   auto moves = [&](int pressure, const std::string &work) {
      return hoisted(pressure, loop_around(product + loads(1) + work)) == "20";
   };
   auto cycles = [](int count) {
      return repeated(count / 8, "r20 = rsqrt %10;") +
             repeated(count % 8, "r20 = iadd %10, 1;");
   };

   EXPECT_TRUE(moves(26, cycles(150)));
   EXPECT_TRUE(moves(27, cycles(92)));
   EXPECT_FALSE(moves(27, cycles(94)));

   /* An inner loop is taken to run eight times. */
   EXPECT_TRUE(moves(27, inner_loop(cycles(9))));
   EXPECT_FALSE(moves(27, inner_loop(cycles(10))));
}

} // namespace
