/* SPDX-License-Identifier: MIT */

/* How values and variables get past the paths that guards add */

#include "graph.h"

namespace {

class LiveRanges : public Graph {
 protected:
   /* Only b and f lead to d, but in the code a path leads round both. */
   static std::string guarded(const std::string &in_b,
                              const std::string &in_d = "get(x)")
   {
      return "a > b c; b " + in_b + " > d; c > f z; f set(x) > d; d " + in_d +
             " > z; z";
   }

   bool kills(const std::string &graph)
   {
      return code_for(graph).find("kill") != std::string::npos;
   }

   /* b dominates y, but in the code the first break leads round it. */
   static std::string two_exits(const std::string &in_b,
                                const std::string &in_y)
   {
      return "a > h; h > x b; b " + in_b + " > y h; x > z; y " + in_y +
             " > z; z";
   }
};

TEST_F(LiveRanges, AVariableIsKilledBeforeTheOutermostIfThatSetsIt)
{
   expect_shapes({
      {guarded("set(x)"), "a kill(x) if a { b set(x) } else { c if c { f "
                          "set(x) } } guard { d get(x) } z"},
      {"a > b z; b > c z; c set(x) > d; d get(x) > z; z",
       "a if a { b if b { c set(x) d get(x) } } z"},
      {"a > b e; b > c d; c set(x) > z; d set(x) > z; e set(x) > z; z get(x)",
       "a kill(x) if a { b if b { c set(x) } else { d set(x) } } else { e "
       "set(x) } z get(x)"},

      /* An if that holds the whole range has no false path round it. */
      {"s > a y;" + guarded("set(x)") + " > y; y",
       "s if s { a kill(x) if a { b set(x) } else { c if c { f set(x) } } "
       "guard { d get(x) } z } y"},
      {"s set(x) > a;" + guarded("set(x)", "get(x)") + " get(x)",
       "s set(x) a if a { b set(x) } else { c if c { f set(x) } } guard { d "
       "get(x) } z get(x)"},
   });
}

TEST_F(LiveRanges, AVariableIsKilledAtTheTopOfEachLoopThatItLeaves)
{
   expect_shapes({
      {two_exits("set(v)", "get(v)"),
       "a loop { kill(v) h if h { break } b set(v) if b { break } } guard { x "
       "} guard { y get(v) } z"},
      {"a > h; h > i; i set(v) > c i; c > z h; z get(v)",
       "a loop { kill(v) h loop { kill(v) i set(v) if i { break } } c if c { "
       "break } } z get(v)"},
      {"a > h; h > i; i set(v) > c i; c get(v) > z h; z",
       "a loop { h loop { kill(v) i set(v) if i { break } } c get(v) if c { "
       "break } } z"},

      /* One stays within an iteration, and one is live round the loop. */
      {"a > h; h set(v) > z b; b get(v) > h; z",
       "a loop { h set(v) if h { break } b get(v) } z"},
      {"a set(v) > h; h get(v) set(v) > z h; z get(v)",
       "a set(v) loop { h get(v) set(v) if h { break } } z get(v)"},
   });
}

TEST_F(LiveRanges, OnlyTheFirstAccessInANodeCounts)
{
   EXPECT_TRUE(kills(guarded("set(x) get(x)")));
   EXPECT_FALSE(kills(guarded("get(x) set(x)")));
   EXPECT_TRUE(kills(guarded("set(x)", "get(x) set(x)")));
   EXPECT_FALSE(kills(guarded("set(x)", "set(x) get(x)")));
}

TEST_F(LiveRanges, ARangeMayHoldALoop)
{
   EXPECT_TRUE(kills("a > b c; b set(x) > h; c set(x) > h; h > i; i > z h;"
                     "z get(x)"));
}

TEST_F(LiveRanges, VariablesDoNotDisturbEachOther)
{
   code_for(guarded("set(y) set(x) set(w)", "get(y) get(x) get(w)"));
   EXPECT_EQ(count("kill(x)"), 1u);
   EXPECT_EQ(count("kill(y)") + count("kill(w)"), 0u);
}

TEST_F(LiveRanges, OnlyAWholeStoreStartsARange)
{
   auto cast = [&](const glsl_type *type) {
      return nir_build_deref_cast(b, &variable("x")->def, nir_var_function_temp,
                                  type, 8);
   };
   auto starts = [&](const std::function<nir_deref_instr *()> &pointer,
                     unsigned mask) {
      words["store"] = [&](auto) {
         nir_deref_instr *to = pointer();
         unsigned size = glsl_get_vector_elements(to->type);

         nir_store_deref(b, to, nir_replicate(b, current->value, size), mask);
      };
      return kills(guarded("store"));
   };

   EXPECT_TRUE(starts([&] { return variable("x"); }, 3));
   EXPECT_TRUE(starts([&] { return cast(glsl_uvec2_type()); }, 3));

   EXPECT_FALSE(starts([&] { return variable("x"); }, 1));
   EXPECT_FALSE(starts([&] { return cast(glsl_uint_type()); }, 1));
   EXPECT_FALSE(starts(
      [&] {
         return nir_build_deref_ptr_as_array(b, cast(glsl_uvec2_type()),
                                             current->value);
      },
      3));
}

TEST_F(LiveRanges, AVariableWhoseAddressEscapesIsLeftAlone)
{
   words["add"] = [&](auto) {
      nir_iadd(b, current->value, &variable("x")->def);
   };
   words["copy"] = [&](auto) {
      nir_copy_deref(b, variable("y"), variable("x"));
   };
   words["keep"] = [&](auto) {
      nir_store_var(b,
                    nir_local_variable_create(b->impl, glsl_uint_type(), "p"),
                    &variable("x")->def, 1);
   };
   words["pass"] = [&](auto) { current->value = &variable("x")->def; };

   for (std::string escape : {"add", "copy", "keep", "pass"})
      EXPECT_FALSE(kills(guarded("set(x) " + escape, "phi get(x)"))) << escape;

   EXPECT_TRUE(kills(guarded("set(x)", "phi get(x)")));
}

TEST_F(LiveRanges, TheSearchGivesUpPast256Nodes)
{
   for (std::string word : {"", "get(x)"}) {
      for (int live : {256, 257}) {
         std::string chain = for_each(2, live, "n$-1 " + word + " > n$;") +
                             for_each(live, live, "n$ get(x)");

         EXPECT_EQ(kills("a > b c; b set(x) > n1; c set(x) > n1;" + chain),
                   live == 256);
      }
   }
}

TEST_F(LiveRanges, AValueGoesThroughAVariableOnlyWhereItNoLongerDominates)
{
   expect_shapes({
      {two_exits("", "use(h)"), "a loop { h if h { break } b if b { break } } "
                                "guard { x } guard { y } z"},
      {two_exits("use(b)", "use(b) use(b)"),
       "a loop { kill() h if h { break } b set() if b { break } } guard { x } "
       "guard { y get() get() } z"},
   });
   expect_same_paths();
}

TEST_F(LiveRanges, AValueLivesUntilItsLastUse)
{
   for (const char *uses :
        {"y use(b) > v h; v use(b) > z", "v use(b) > z; y use(b) > v h"}) {
      code_for("a > h; h > i; i > x b; b > y i; x > z h;" + std::string(uses) +
               "; z");
      EXPECT_SAYS(code, "loop { kill() h loop { kill() i");
      expect_same_paths();
   }
}

TEST_F(LiveRanges, AValueOfAnyTypeGetsAVariable)
{
   for (unsigned bits : {1, 16, 64}) {
      words["make"] = [&](auto) {
         nir_def *zero = nir_imm_zero(b, 3, bits);
         current->value = nir_ior(b, zero, zero);
      };
      code_for(two_exits("make", "use(b)"));
      EXPECT_EQ(count("set()"), 1u) << bits;
   }
}

TEST_F(LiveRanges, ConstantsUndefsAndPointersAreMadeAgain)
{
   words["constant"] = [&](auto) { current->value = nir_imm_int(b, 77); };
   words["undef"] = [&](auto) { current->value = nir_undef(b, 1, 32); };
   words["pointer"] = [&](auto) { current->value = &variable("v")->def; };

   for (const char *word : {"undef", "pointer", "constant"}) {
      code_for(two_exits(word, "use(b)"));
      EXPECT_EQ(count("set()") + count("kill()"), 0u) << word;
   }

   EXPECT_COUNT(Listing(nir_shader_as_str(b->shader, b->shader)),
                "load_const.*0x0000004d", 2);
}

} // namespace
