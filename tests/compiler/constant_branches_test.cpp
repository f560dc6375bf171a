/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class ConstantBranches : public OnFormulas {
 protected:
   ConstantBranches() : OnFormulas("constant_branches")
   {
   }
};

TEST_F(ConstantBranches, OnlyTheSideThatIsTakenRemains)
{
   expect_rewrites({
      {"if (1) { x } else { y }", "x"},
      {"if (0) { x } else { y }", "y"},
      {"if (0) { a = x + 1 } else { b = y + 2 }; phi(a, b)", "y + 2"},
      {"if (0) { loop { if (ult(x, 4)) { break } else { store(x, p) } } }; y",
       "y"},
   });
   EXPECT_TRUE(progress);
   EXPECT_EQ(sequence(".", "a = ult(x, 4); if (0) { if (a) { x } }; y"), "");
}

TEST_F(ConstantBranches, TheyAreFoundAtAnyDepth)
{
   expect_rewrites({
      {"if (c) { if (0) { x }; y }", "if (c) { y }"},
      {"if (c) { y } else { if (0) { x } }", "if (c) { y }"},
      {"if (1) { if (0) { x }; y }", "y"},
      {"if (c) { y }; if (0) { x }; if (d) { z }",
       "if (c) { y }; if (d) { z }"},
      {"loop { x; if (0) { break }; if (c) { break } }",
       "loop { x; if (c) { break } }"},
   });
}

TEST_F(ConstantBranches, AShaderWithoutThemIsLeftAlone)
{
   expect_unchanged({"loop { if (c) { break } else { x } }; if (d) {}"});
   EXPECT_FALSE(progress);
}

} // namespace
