/* SPDX-License-Identifier: MIT */

/* The nodes that the structurizer removes, since they would cost guards */

#include "graph.h"

namespace {

class Simplify : public Graph {
 protected:
   /* Whether `a || b` becomes one test, if b has these words */
   bool merges(const std::string &second, const std::string &first = "")
   {
      code_for("a " + first + " > c _b; _b " + second + " > c z; c > z; z");
      return count("guard") == 0;
   }
};

TEST_F(Simplify, EmptyNodesAreSkipped)
{
   expect_shapes({
      {"a > _e b; b > _e z; _e > z; z", "a if !a { b if b { } } z"},
      {"a > _e b; _e > _f; _f > z; b > z; z", "a if !a { b } z"},
      {"a > h; h > z b; b > _e c; c > _e h; _e > h; z",
       "a loop { h if h { break } b if !b { c if c { } } } z"},

      /* One that takes a parameter is not empty. */
      {"a > _e b; b > _e z; _e phi > z; z",
       "a if !a { b if b { } } guard { } z"},
   });
}

/* Lanes that go round the outer loop would not wait for the inner one's. */
TEST_F(Simplify, AnEmptyHeaderStillStartsItsOwnLoop)
{
   EXPECT_EQ(code_for("a > _h; _h > i; i > c i; c > z _h; z"),
             "a loop { loop { i if i { break } } c if c { break } } z");
}

TEST_F(Simplify, TwoTestsWithATargetInCommonBecomeOne)
{
   const std::string rest = "; c > z; d > z; z";
   const std::string arms = " { c } else { d } z";

   expect_shapes({
      {"a > _b d; _b > c d" + rest, "a if (a & _b)" + arms},
      {"a > _b d; _b > d c" + rest, "a if (a & !_b)" + arms},
      {"a > d _b; _b > c d" + rest, "a if (!a & _b)" + arms},
      {"a > d _b; _b > d c" + rest, "a if (!a & !_b)" + arms},
      {"a > _b _e; _e > d; _b > c _f; _f > d" + rest, "a if (a & _b)" + arms},
      {"a > _e d; _e > _b; _b > c d" + rest, "a if (a & _b)" + arms},
      {"a > _b d; _b > _c d; _c > c d" + rest, "a if (a & (_b & _c))" + arms},

      /* a && (b || c) */
      {"a > _b d; _b > c _c; _c > c d" + rest,
       "a if (a & !(!_b & !_c))" + arms},

      /* (a && b) || c, whose last test has two edges to it at first */
      {"a > _b _c; _b > d _c; _c > d c" + rest,
       "a if (!(a & _b) & !_c)" + arms},
   });
}

TEST_F(Simplify, TestsMergeInALoopButNotItsExits)
{
   expect_shapes({
      {"a > h; h > _b d; _b > c d; c > d; d > z h; z",
       "a loop { h if (h & _b) { c } d if d { break } } z"},
      {"a > h; h > z _b; _b > z h; z",
       "a loop { h if h { break } if _b { break } } z"},
      {"a > _h z; _h > z c; c > _h; z",
       "a if a { loop { if _h { break } c } } z"},

      /* The second test is outside the first one's loop. */
      {"a > h; h > z i; i > _b j; j > i; _b > h z; z",
       "a loop { h if h { break } loop { i if i { break } j } if _b { } else { "
       "break } } z"},

      /* The common target is a loop further on. */
      {"a > _b h; _b > c h; c > h; h > z h; z",
       "a if (a & _b) { c } loop { h if h { break } } z"},
   });
}

TEST_F(Simplify, ATestStaysUnlessItIsOnlyHalfOfACondition)
{
   expect_shapes({
      {"a > _b e; _b > c d; c > z; d > z; e > z; z",
       "a if a { if _b { c } else { d } } else { e } z"},
      {"a > _b z; _b > c z; c > z; z phi", "a if a { if _b { c } } z"},
      {"a > _b z; _b phi > c z; c > z; z", "a if a { if _b { c } } z"},
      {"a > _b e; e > _b z; _b > c z; c > z; z",
       "a if !a { e if e { } } guard { if _b { c } } z"},
   });
}

TEST_F(Simplify, AHintKeepsItsBranch)
{
   words["hint"] = [&](auto) {
      current->built->selection_control = nir_selection_control_dont_flatten;
   };

   EXPECT_TRUE(merges(""));
   EXPECT_FALSE(merges("hint"));
   EXPECT_FALSE(merges("", "hint"));
}

/* The condition itself takes two. */
TEST_F(Simplify, ATestOfUpTo64InstructionsIsSpeculated)
{
   words["add"] = [&](auto) { nir_iadd(b, current->value, current->value); };

   EXPECT_TRUE(merges(for_each(1, 62, "add ")));
   EXPECT_FALSE(merges(for_each(1, 63, "add ")));
}

TEST_F(Simplify, OnlyALoadThatCannotFaultIsSpeculated)
{
   const glsl_type *word = glsl_uint_type();
   const glsl_struct_field field(word, "member");
   const glsl_type *record = glsl_struct_type(&field, 1, "record", false);

   auto local = [&](const glsl_type *type) {
      return nir_build_deref_var(b,
                                 nir_local_variable_create(b->impl, type, "v"));
   };
   auto cast = [&](nir_def *pointer) {
      return nir_build_deref_cast(b, pointer, nir_var_function_temp, word, 0);
   };
   auto speculates = [&](const std::function<nir_deref_instr *()> &pointer) {
      words["load"] = [&](auto) { nir_load_deref(b, pointer()); };
      return merges("load");
   };

   EXPECT_TRUE(speculates([&] { return local(word); }));
   EXPECT_TRUE(speculates([&] { return cast(&local(word)->def); }));
   EXPECT_TRUE(
      speculates([&] { return nir_build_deref_struct(b, local(record), 0); }));

   EXPECT_FALSE(speculates([&] { return cast(current->value); }));
   EXPECT_FALSE(
      speculates([&] { return cast(&local(glsl_uint8_t_type())->def); }));
   EXPECT_FALSE(speculates([&] {
      return nir_build_deref_array(b, local(glsl_array_type(word, 2, 0)),
                                   current->value);
   }));
   EXPECT_FALSE(speculates([&] {
      return nir_build_deref_var(
         b, nir_variable_create(b->shader, nir_var_mem_shared, word, "v"));
   }));

   EXPECT_FALSE(merges("set(x)"));
   EXPECT_FALSE(merges("barrier"));
}

} // namespace
