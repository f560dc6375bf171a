/* SPDX-License-Identifier: MIT */

/* Which nodes the structurizer puts in a loop */

#include "graph.h"

namespace {

class Loops : public Graph {
 protected:
   /* Tests t1 to tN lead out of a loop to x1 to xN, which the caller adds. */
   static std::string loop_with_exits(int exits)
   {
      return "a > t1;" + for_each(1, exits, "t$ > x$ t$+1;") +
             for_each(exits, exits, "t$+1 > t1;");
   }

   static std::string nest(int loops, const std::string &innermost = "")
   {
      return "a > h1;" + for_each(1, loops, "h$ > h$+1; l$ > l$-1 h$;") +
             for_each(loops, loops, "h$+1 " + innermost + " > l$; l0");
   }

   bool is_in_first_loop(const std::string &name) const
   {
      size_t end = code.find("loop {") + strlen("loop {");

      for (int open = 1; open; end++)
         open += (code.at(end) == '{') - (code.at(end) == '}');

      return code.find(" " + name + " ") < end;
   }
};

TEST_F(Loops, ADeclaredLoopTakesInAllBeforeItsEnd)
{
   expect_shapes({
      {"a > h; h until(m) > x h; x barrier > y; y > m; m > z; z",
       "a loop { h if h { x y break } } m z"},
      {"a > h; h > x h; x > y; y > m; m > z; z",
       "a loop { h if h { break } } x y m z"},

      /* Its end may start another loop. */
      {"a > h; h until(m) > m h; m > n; n > z m; z",
       "a loop { h if h { break } } loop { m n if n { break } } z"},

      /* A node that is also reached from elsewhere stays outside. */
      {"a > h x; h until(z) > x h; x > z; z",
       "a if a { loop { h if h { break } } } x z"},
   });
}

TEST_F(Loops, ALoopEndsAtItsFunctionsExit)
{
   words["returns"] = [&](auto) {
      current->built->loop_ends[0] = nodes[3].built;
   };

   EXPECT_EQ(code_for("a > h; h until(z) returns > x h; x > r; r > z; z"),
             "a loop { h if h { x break } } r z");
}

TEST_F(Loops, TheLastNodeIsInNoLoop)
{
   EXPECT_EQ(code_for("a > h; h until(m) > z h; m > z; z"),
             "a loop { h if h { break } } z");
}

TEST_F(Loops, MoreThanEightExitsRunInsideTheirLoop)
{
   code_for(loop_with_exits(8) + for_each(1, 8, "x$ > z;") + "z");
   EXPECT_FALSE(is_in_first_loop("x1"));
   EXPECT_EQ(count("guard"), 8u);

   code_for(loop_with_exits(9) + for_each(1, 9, "x$ > z;") + "z");
   EXPECT_TRUE(is_in_first_loop("x1"));
   EXPECT_EQ(count("guard"), 0u);
}

TEST_F(Loops, EdgesToOneExitCountOnce)
{
   code_for("a > t1;" + for_each(1, 9, "t$ > z t$+1;") +
            "t10 > x t1; x > z; z");
   EXPECT_FALSE(is_in_first_loop("x"));
}

TEST_F(Loops, ExitsOfBothALoopAndTheOneAroundItCountForEach)
{
   code_for("a > h; h > t1;" + for_each(1, 8, "t$ > x$ t$+1; x$ barrier > z;") +
            "t9 > y t10; t10 > h t1; y > z; z");
   EXPECT_SAYS(code, "if t9 { y break }");
}

TEST_F(Loops, WhereMoreThanEightExitsMeetIsAfterTheLoop)
{
   const std::string eight = loop_with_exits(9) + for_each(1, 8, "x$ > m;");

   code_for(eight + "x9 > z; m > z; z");
   EXPECT_TRUE(is_in_first_loop("m"));

   code_for(eight + "x9 > m; m > z; z");
   EXPECT_FALSE(is_in_first_loop("m"));
}

TEST_F(Loops, AnExitThatNeedsTheOtherLanesWaitsForThem)
{
   words["ballot"] = [&](auto) { nir_ballot(b, 1, 32, nir_imm_true(b)); };
   words["swap"] = [&](auto) { nir_quad_swap_vertical(b, current->value); };
   words["call"] = [&](auto) {
      nir_build_call(b, nir_function_create(b->shader, "f"), 0, nullptr);
   };

   const std::string others = loop_with_exits(9) + for_each(2, 9, "x$ > z;");

   for (std::string word : {"barrier", "ballot", "swap", "call", "set(v)"}) {
      code_for(others + "x1 " + word + " > z; z");
      EXPECT_EQ(is_in_first_loop("x1"), word == "set(v)") << word;
      EXPECT_TRUE(is_in_first_loop("x2")) << word;
   }

   code_for(others + "x1 > x1 z; z");
   EXPECT_FALSE(is_in_first_loop("x1"));
}

TEST_F(Loops, ANestIsMergedFromItsSixteenthLoop)
{
   for (int loops : {15, 16, 17, 20}) {
      code_for(nest(loops));
      EXPECT_EQ(count("loop"), MIN2(loops, 16)) << loops;
      expect_same_paths(4);
   }
}

TEST_F(Loops, ANestAroundABarrierIsKeptOrRefused)
{
   ASSERT_TRUE(structurize(nest(20, "barrier"), 20));
   EXPECT_EQ(count("loop"), 20u);
   EXPECT_EQ(count("guard"), 0u);

   EXPECT_FALSE(structurize(nest(21, "barrier"), 20));
   EXPECT_TRUE(structurize(nest(21), 20));
}

TEST_F(Loops, AMergedLoopCarriesValuesBetweenItsEntries)
{
   code_for(nest(19, "use(h16) use(h17) set(v)") + " get(v)");
   expect_same_paths(8);
   EXPECT_EQ(count("kill()") + count("kill(v)"), 0u);
}

} // namespace
