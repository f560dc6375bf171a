/* SPDX-License-Identifier: MIT */

/* The order, the nesting and the guards of the structurizer's code */

#include <random>

#include "graph.h"

namespace {

class Structurize : public Graph {
 protected:
   /* Each of the tests may leave for z. The last leads to one more node. */
   static std::string early_exits(int tests)
   {
      return for_each(1, tests, "t$ > t$+1 z;") +
             for_each(tests, tests, "t$+1 > z; z");
   }

   /* Each node has an edge forwards, so all can reach the end. A silent one has
    * none backwards, so time passes in every loop.
    */
   std::string random_graph(unsigned size)
   {
      std::vector<std::string> names(size + 1, "z");
      std::string text;

      for (unsigned n = 0; n < size; n++)
         names[n] = (n && random() % 4 == 0 ? "_n" : "n") + std::to_string(n);

      for (unsigned n = 0; n < size; n++) {
         bool is_silent = names[n][0] == '_';
         unsigned least = is_silent || !goes_backwards ? n + 1 : 1;
         std::string targets[] = {names[n + 1 + random() % MIN2(size - n, 2)],
                                  names[least + random() % (size + 1 - least)]};

         text += names[n] + (n && !is_silent ? random_words() : "") + " > ";

         if (random() % 2)
            std::swap(targets[0], targets[1]);

         text += random() % 4 ? targets[0] + " " + targets[1] : names[n + 1];
         text += ";";
      }

      return text + "z get(x)";
   }

   std::string random_words()
   {
      std::string text;

      for (const char *word : {" phi", " phi16", " phi", " phi32x2", " set(x)",
                               " get(x)", " set(y) get(y)"})
         text += random() % 5 ? "" : word;

      return text;
   }

   std::mt19937 random{1};
   bool goes_backwards = true;
};

TEST_F(Structurize, StructuredBranchesNeedNoGuard)
{
   expect_shapes({
      {"a > b; b > c; c", "a b c"},
      {"a > b c; b > d; c > d; d", "a if a { b } else { c } d"},
      {"a > b z; b > c z; c > z; z", "a if a { b if b { c } } z"},
      {"a > b e; b > c d; c > d; d > z; e > z; z",
       "a if a { b if b { c } d } else { e } z"},
      {"a > b c; b > z; c > d e; d > z; e > z; z",
       "a if a { b } else { c if c { d } else { e } } z"},
      {"a > b c; b > c; c > d z; d > z; z", "a if a { b } c if c { d } z"},
   });
}

/* NIR merges nested ifs only there. */
TEST_F(Structurize, AnOnlyArmGoesInTheThen)
{
   expect_shapes({
      {"a > b z; b > z; z", "a if a { b } z"},
      {"a > z b; b > z; z", "a if !a { b } z"},
      {"a > z b; b > z c; c > z; z", "a if !a { b if !b { c } } z"},
   });
}

TEST_F(Structurize, WhatFollowsABreakIsNotNested)
{
   expect_shapes({
      {"a > h; h > z b; b > h; z", "a loop { h if h { break } b } z"},
      {"a > h; h > b z; b > h; z", "a loop { h if h { } else { break } b } z"},
      {"a > h; h > z h; z", "a loop { h if h { break } } z"},
      {"a > h; h > z b; b > z c; c > h; z",
       "a loop { h if h { break } b if b { break } c } z"},
   });
}

TEST_F(Structurize, TheSmallerArmGoesFirstSoThatTheLargerFollowsItsBreak)
{
   expect_shapes({
      {"a > h; h until(z) > b x; b > c; c > h; x > z; z",
       "a loop { h if h { } else { x break } b c } z"},
      {"a > h; h until(z) > x b; b > c; c > h; x > z; z",
       "a loop { h if h { x break } b c } z"},

      /* The first edge wins a tie. */
      {"a > h; h until(z) > x b; b > h; x > z; z",
       "a loop { h if h { x break } b } z"},
      {"a > h; h until(z) > b x; b > h; x > z; z",
       "a loop { h if h { b } else { x break } } z"},
   });
}

TEST_F(Structurize, StructuredLoopsNeedNoGuard)
{
   expect_shapes({
      {"a > h; h > z b; b > h c; c > h; z",
       "a loop { h if h { break } b if !b { c } } z"},
      {"a > h z; h > z h; z", "a if a { loop { h if h { break } } } z"},
      {"a > h b; h > c h; c > z; b > z; z",
       "a if a { loop { h if h { break } } c } else { b } z"},
      {"a > h; h > i h; i > z i; z",
       "a loop { h if h { break } } loop { i if i { break } } z"},
      {"a > h; h > z i; i > c i; c > h; z",
       "a loop { h if h { break } loop { i if i { break } } c } z"},
      {"a > h; h > z i; i > h i; z",
       "a loop { h if h { break } loop { i if i { break } } } z"},
      {"a > h z; h > h; z", "a if a { loop { h } } else { z }"},
   });
}

TEST_F(Structurize, AGuardStandsOnlyWhereSomeLanesWaitForALaterNode)
{
   expect_shapes({
      {"a > c b; b > c z; c > z; z", "a if !a { b if b { } } guard { c } z"},

      /* The guard takes in all that its node dominates. */
      {"a > c b; b > c z; c > d e; d > e; e > z; z",
       "a if !a { b if b { } } guard { c if c { d } e } z"},
      {"a > h b; b > h z; h > c h; c > z; z",
       "a if !a { b if b { } } guard { loop { h if h { break } } c } z"},

      /* Unrelated nodes keep the order of the edges to them. */
      {"a > h; h > x b; b > y h; x > z; y > z; z",
       "a loop { h if h { break } b if b { break } } guard { x } guard { y } "
       "z"},
   });
}

TEST_F(Structurize, LeavingTwoLoopsTakesATestOnlyIfSomeLanesStay)
{
   expect_shapes({
      {"a > h; h > i; i > z j; j > c i; c > h; z",
       "a loop { h loop { i if i { break } j if j { break } } guard { break } "
       "c } z"},
      {"a > h; h until(z) > i h; i > z i; z",
       "a loop { h if h { loop { i if i { break } } break } } z"},
   });
}

TEST_F(Structurize, OnlyTheEarlierOfTwoEntriesIsGuarded)
{
   EXPECT_EQ(code_for("a > b c; b > c; c > z b; z"),
             "a if a { } loop { guard { c if c { break } } b } z");
   EXPECT_EQ(expect_same_paths(), 0u);
}

TEST_F(Structurize, UnreachableNodesAreDropped)
{
   EXPECT_EQ(code_for("a > z; b use(a) > c z; c > b; z"), "a z");
   EXPECT_TRUE(nir_def_is_unused(nodes[0].value));
}

TEST_F(Structurize, HintsReachTheirIfsAndLoops)
{
   words["flatten"] = [&](auto) {
      current->built->selection_control = nir_selection_control_flatten;
   };
   words["unroll"] = [&](auto) {
      current->built->loop_control = nir_loop_control_unroll;
   };
   code_for("a flatten > b h; b > h; h until(i) unroll > i h; i > z i; z");

   Listing printed(nir_shader_as_str(b->shader, b->shader));

   EXPECT_COUNT(printed, "// flatten", 1);
   EXPECT_COUNT(printed, "// unroll", 1);
   EXPECT_BEFORE(printed, "// flatten", "// unroll");
}

TEST_F(Structurize, EdgesShareTheSlotsOfTheirArguments)
{
   const struct {
      const char *graph;
      unsigned phis;
   } cases[] = {
      {"a > b; b phi > z; z phi", 0},
      {"a > b c; b > z; c > z; z phi phi16 phi", 3},
      {"a > h; h phi > z h; z", 1},

      /* One value that leaves by two breaks needs none. */
      {"a > _h; _h > z _b; _b > z c; c > _h; z phi", 0},

      /* For the selector: after each of two ifs, the inner of which passes one
       * value either way. For the slot: after the outer if, and the guard.
       */
      {"a > c b; b > c z; c phi > z; z phi", 4},

      /* A second entry costs the selector a phi in the header, and one before.
       */
      {"a > b c; b > c; c > z b; z", 2},
   };

   for (auto &each : cases) {
      code_for(each.graph);
      expect_same_paths();
      EXPECT_EQ(live_phis(), each.phis) << each.graph;
   }
}

TEST_F(Structurize, ThirtyTwoLevelsNestAndDeeperOnesAreGuarded)
{
   /* What is closed again does not count. */
   const std::string closed =
      "a > h1;" + for_each(1, 3, "h$ > h$ b$; b$ > c$ h$+1; c$ > h$+1;") +
      "h4 > t1;";

   code_for(closed + early_exits(32));
   EXPECT_EQ(count("guard"), 0u);
   EXPECT_EQ(depth(), 32u);

   code_for(closed + early_exits(33));
   EXPECT_EQ(count("guard"), 1u);

   code_for("a > h; h > y t1;" + early_exits(31) + " > h; y");
   EXPECT_EQ(count("guard"), 0u);

   code_for("a > h; h > y t1;" + early_exits(32) + " > h; y");
   EXPECT_EQ(count("guard"), 1u);
}

TEST_F(Structurize, ALongChainAddsOnlyALogarithmToTheDepth)
{
   code_for(early_exits(32 + 128));

   /* Each halving opens a guard and an if. */
   EXPECT_LE(depth(), 32u + 2 * 7);
   EXPECT_LE(count("guard"), 128u);
   expect_same_paths();
}

TEST_F(Structurize, PastTheDepthLimitAnArmOfUpToHalfTheRestStillNests)
{
   const std::string deep = for_each(1, 31, "t$ > t$+1 z;");

   EXPECT_SAYS(code_for(deep + "t32 > b d; b > c; c > d; d > z; z"),
               "t32 if t32 { b c } d }");
   EXPECT_SAYS(code_for(deep + "t32 > b e; b > c; c > d; d > e; e > z; z"),
               "t32 if t32 { } guard { b c d } e }");
}

TEST_F(Structurize, AnArmOfOver1024NodesIsCutIntoGuards)
{
   const std::string arm = "a > n1 z;" + for_each(1, 1023, "n$ > n$+1;");

   code_for(arm + "n1024 > z; z");
   EXPECT_EQ(count("guard"), 0u);

   code_for(arm + "n1024 > n1025; n1025 > z; z");
   EXPECT_SAYS(code, "a if a { } guard { n1 n2 ");
   EXPECT_SAYS(code, "n1023 n1024 } guard { n1025 } z");
}

TEST_F(Structurize, ExitsPastThe64thShareOneBreak)
{
   const std::string exits = "a > t1;" + for_each(1, 64, "t$ > z t$+1;");

   code_for(exits + "t65 > t1; z");
   EXPECT_EQ(count("break"), 64u);
   EXPECT_EQ(count("guard"), 0u);

   EXPECT_SAYS(code_for(exits + "t65 > z t66; t66 > z t1; z"),
               "t65 if t65 { } else { t66 if t66 { } } guard { break } } z");
   EXPECT_SAYS(code_for(exits + "t65 > z t66; t66 > t1 t65; z"),
               "t66 if t66 { break } } guard { break } } z");
   EXPECT_EQ(count("break"), 67u);
}

TEST_F(Structurize, AnyGraphKeepsItsPaths)
{
   for (unsigned i = 0; i < 150 && !HasFailure(); i++) {
      code_for(random_graph(3 + i % 14));
      expect_same_paths(6);
   }
}

TEST_F(Structurize, NoGuardOfAnAcyclicGraphIsTakenByAllLanes)
{
   goes_backwards = false;

   for (unsigned i = 0; i < 24 && !HasFailure(); i++) {
      code_for(random_graph(4 + i % 3));
      EXPECT_EQ(expect_same_paths(100), 0u) << source << "\nbecame " << code;
   }
}

} // namespace
