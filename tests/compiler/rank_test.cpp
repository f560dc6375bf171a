/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

enum {
   CONSTANT,
   UNIFORM,
   VARYING
};

class Rank : public OnFormulas {
 protected:
   Rank() : OnFormulas("rank")
   {
   }

   void expect_rank(unsigned rank, std::initializer_list<std::string> texts)
   {
      for (const std::string &text : texts) {
         transformed(text);
         EXPECT_EQ(shim_rank_of_result(shim.get()), rank) << text;
      }
   }
};

TEST_F(Rank, ArithmeticChangesAsOftenAsItsFastestSource)
{
   expect_rank(CONSTANT, {"4", "undef()", "1 + 2"});
   expect_rank(UNIFORM, {"u", "u + 1", "1 + u"});
   expect_rank(VARYING, {"x", "u + x", "x + u", "ffma(1.0, u, x)",
                         "load_subgroup_invocation()"});
}

TEST_F(Rank, ALoadIsUniformIfItsAddressIsAndNothingWritesThere)
{
   expect_rank(UNIFORM,
               {"load_global_constant(p)", "load[invariant](p + 4)",
                "load_constant_agx(p, u)", "load_agx[invariant](p, 0)"});
   expect_rank(VARYING, {"load(p)", "load[invariant coherent](p)",
                         "load_global_constant(r)", "load_constant_agx(p, x)",
                         "load_constant_agx(r, 0)"});
}

TEST_F(Rank, ALoadThatMayNotRunIsUniformOnlyIfItCannotFault)
{
   const char *guarded = "if (c) { load_global_constant(p) }";

   expect_rank(VARYING, {guarded, "if (c) {} else { load[invariant](p) }"});
   expect_rank(UNIFORM, {"if (c) { load_global_constant[speculate](p) }"});

   settings.soft_fault = true;
   expect_rank(UNIFORM, {guarded});
}

TEST_F(Rank, EachLoopAroundAChangingValueAddsOne)
{
   expect_rank(VARYING, {"loop { x + u; break }", "loop { break }; load(p)"});
   expect_rank(VARYING + 1, {"loop { i = phi(0, n); n = i + 1; n }",
                             "loop { if (c) { load(p) }; break }",
                             "loop { if (c) {} else { load(p) }; break }"});
   expect_rank(VARYING + 2, {"loop { loop { load(p); break }; break }"});
}

} // namespace
