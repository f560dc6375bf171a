/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class EstimateSize : public OnFormulas {
 protected:
   EstimateSize() : OnFormulas("")
   {
   }

   /* Beyond that of the inputs and the exports */
   unsigned size_of(const std::string &result)
   {
      given = "x; y; r; s;";
      read("x");
      unsigned rest = shim_estimate_size(shim.get());

      read(result);
      return shim_estimate_size(shim.get()) - rest;
   }
};

TEST_F(EstimateSize, WhatBecomesPartOfAnotherInstructionIsFree)
{
   for (const char *text : {"amul(x, y)", "u2u32(u2u16(x))", "r + u2u64(x)",
                            "fneg(fabs(x))", "x + 4", "4 + x", "vec2(x, y)",
                            "ult(x, y)", "7", "if (ult(x, y)) {}; phi(x, y)"})
      EXPECT_EQ(size_of(text), 0u) << text;
}

TEST_F(EstimateSize, AnyOtherInstructionCountsOnce)
{
   for (const char *text : {"x + y", "x * 4", "fadd(x, 1.0)", "ixor(r, s)",
                            "bcsel(ult(x, y), x, y)", "load(r + 4)"})
      EXPECT_EQ(size_of(text), 1u) << text;

   EXPECT_EQ(size_of("fsqrt(load(r)) + x"), 3u);
}

} // namespace
