/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Reroll : public OnFormulas {
 protected:
   Reroll() : OnFormulas("reroll")
   {
   }

   /* The loop is one instruction larger than `body`, which works on a. */
   static std::string in_loop(const std::string &body)
   {
      return "loop { a = phi(x, a);" + body + "if (c) { break } }; a;";
   }

   /* Each starts from the one before, so the first differs from the rest. */
   static std::string roots(int count)
   {
      return repeat(count, "a = fsqrt(a);");
   }

   /* How many instructions that match stand before, in and after each new loop
    */
   std::vector<unsigned> shape(const std::string &pattern,
                               const std::string &text)
   {
      const Listing all = instructions(text);
      std::vector<unsigned> counts = {0};
      unsigned depth = 0;

      for (const std::string &line : all.lines) {
         if (line == "loop" ? depth++ > 0 : line == "endloop" && --depth > 0)
            counts.push_back(0);

         counts.back() += line.rfind(pattern, 0) == 0;
      }

      return counts;
   }

   using Shape = std::vector<unsigned>;
};

TEST_F(Reroll, ARepeatBecomesACountedLoopWithTheRestInFront)
{
   expect_rewrites({{
      in_loop(roots(3 * 256 + 40)),
      in_loop(roots(40) + "loop { a = phi(a, a); i = phi(0, next);" +
              roots(256) + "next = i + 1; if (ieq(next, 3)) { break } };"),
   }});
}

TEST_F(Reroll, OnlyALoopOfMoreThan800InstructionsIsTooLarge)
{
   EXPECT_EQ(shape("fsqrt", in_loop(roots(799))), Shape({799}));
   EXPECT_EQ(shape("fsqrt", in_loop(roots(800))), Shape({32, 256, 0}));
   EXPECT_EQ(shape("fsqrt", "a = x;" + roots(800) + "a;" + in_loop(roots(1))),
             Shape({801}));
}

TEST_F(Reroll, TwoBodiesAreEnoughInALoopThatIsLargeForOtherReasons)
{
   const std::string other =
      "if (d) { b = y;" + repeat(300, "b = fexp2(b);") + "b };";

   EXPECT_EQ(shape("fsqrt", in_loop(roots(512) + other)), Shape({512}));
   EXPECT_EQ(shape("fsqrt", in_loop(roots(513) + other)), Shape({1, 256, 0}));
   EXPECT_EQ(shape("store", in_loop(repeat(512, "store(x, r);") + other)),
             Shape({0, 256, 0}));
}

TEST_F(Reroll, LoopsAreFoundOnBothSidesOfABranch)
{
   const std::string large = in_loop(roots(800));

   EXPECT_COUNT(instructions("if (d) {" + large + "} else {" + large + "}"),
                "^loop", 4);
}

TEST_F(Reroll, ABodyIsAnEvenNumberOfPeriodsAndAtLeast256Instructions)
{
   const std::pair<int, unsigned> periods_in_body[] = {
      {3, 86}, {5, 52}, {100, 4}, {260, 2}};

   for (auto [period, count] : periods_in_body) {
      const std::string step = "a = fexp2(a);" + roots(period - 1);

      EXPECT_EQ(shape("fexp2", in_loop(repeat(4 * count + 1, step))),
                Shape({1, count, 0}));
   }
}

TEST_F(Reroll, EachRepeatOfABlockGetsItsOwnLoop)
{
   EXPECT_EQ(shape("f", in_loop(roots(520) + repeat(530, "a = fexp2(a);") +
                                "a = flog2(a);")),
             Shape({8, 256, 18, 256, 1}));
}

TEST_F(Reroll, AnyDifferenceEndsARepeat)
{
   given = "b = load[32x2](p); e = load[32x3](p);";

   const Rewrite usual_and_odd[] = {
      {"a = fmax(a, y);", "a = fmin(a, y);"},
      {"a = fmax(a, y);", "a = fmax[ieee](a, y);"},
      {"a = fmax(a, y);", "a = fmax(a, z);"},
      {"a = fmax(a, y);", "a = fmax(a, 1.0);"},
      {"a = fmax(a, b.x);", "a = fmax(a, b.y);"},
      {"a = fmax(a, 1.0);", "a = fmax(a, 2.0);"},
      {"a = iadd(a, y);", "a = iadd[nuw](a, y);"},

      {"a = load_shared(a);", "a = load_shared[base=4](a);"},
      {"a = load_shared(a);", "a = fsqrt(a);"},
      {"store_shared(x, y);", "store_shared(h, y);"},
   };

   /* The 701 that follow the odd one make two trips, and not three. */
   for (const auto &[usual, odd] : usual_and_odd) {
      Listing all =
         instructions(in_loop(repeat(100, usual) + odd + repeat(701, usual)));

      EXPECT_EQ(all.between("^loop", "^endloop")
                   .between("^loop", "^if")
                   .without("phi|ieq")
                   .lines.size(),
                256u + 1)
         << odd;
      EXPECT_EQ(all.between("^loop", "^loop").without("phi").lines.size(),
                802u - 512)
         << odd;
   }
}

TEST_F(Reroll, OnlyAConstantThatIsAddedMayGrow)
{
   EXPECT_EQ(shape("ixor", in_loop(repeat(801, "a = ixor(a, y + $);"))),
             Shape({33, 128, 0}));
   EXPECT_EQ(shape("store", in_loop(repeat(801, "store_shared(x, h + $);"))),
             Shape({33, 128, 0}));

   /* One constant is out of step, so there are two repeats. */
   EXPECT_EQ(shape("ixor", in_loop(repeat(450, "a = ixor(a, y + $);") +
                                   repeat(351, "a = ixor(a, y + $);", 451))),
             Shape({66, 128, 95, 128, 0}));
}

TEST_F(Reroll, AValueMustComeFromTheLastTripAndBeUsedByTheNext)
{
   /* A value from the middle is gone when the loop ends. */
   for (std::string use : {"b;", "if (d) { b };", "a = a + b;"}) {
      EXPECT_EQ(
         shape("fsqrt", in_loop(roots(576) + "b = a;" + roots(256) + use)),
         Shape({832}))
         << use;
      EXPECT_EQ(
         shape("fsqrt", in_loop(roots(577) + "b = a;" + roots(255) + use)),
         Shape({64, 256, 0}))
         << use;
   }

   /* Each sum reads a value from more than a body before it. */
   EXPECT_EQ(shape("fadd", in_loop(repeat(520, "b$ = load_shared(y);") +
                                   repeat(520, "a = fadd(a, b$);"))),
             Shape({520}));
}

/* Selection must see a handle itself, so only a load's result goes in a phi. */
TEST_F(Reroll, OtherIntrinsicsAreNotCarriedRoundTheLoop)
{
   EXPECT_EQ(shape("load", in_loop(repeat(800, "a = load_shared(a);"))),
             Shape({32, 256, 0}));
   EXPECT_EQ(
      shape("bindless", in_loop(repeat(800, "a = bindless_image_agx(a);"))),
      Shape({800}));
}

/* Two values go round, and constants grow on both sides of an addition. */
TEST_F(Reroll, TheLoopComputesTheSame)
{
   const std::string text =
      "b = y; loop { a = phi(x, a); i = phi(0, n);" +
      repeat(210, "e = ixor(a * b, z + $); b = a; a = ushr(e, 1) + ($ + w);", 0,
             3) +
      "n = i + 1; if (uge(n, u)) { break } }; a; b";

   inputs[4] = inputs[1];
   uniforms[2] = 2;

   EXPECT_COUNT(instructions(text), "^loop", 2);
   expect_same_without("reroll", text);
}

} // namespace
