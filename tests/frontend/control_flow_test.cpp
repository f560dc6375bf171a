/* SPDX-License-Identifier: MIT */

/* The graph that SPIR-V's blocks, switches and calls become */

#include "module.h"

namespace {

class ControlFlow : public Module {
 protected:
   /* Each of the targets %t0 to %t17 has an effect. The default has none. */
   Listing switch_on(const std::string &cases)
   {
      return translated(
         "OpSelectionMerge %end None; OpSwitch %x %end " + cases + ";" +
         for_each(0, 17, "%t$ = OpLabel; OpStore %word %x; OpBranch %end;") +
         "%end = OpLabel");
   }

   static std::string branch(const std::string &control)
   {
      return "OpSelectionMerge %join " + control +
             "; OpBranchConditional %if %then %join;"
             "%then = OpLabel; OpStore %word %c1; OpBranch %join;"
             "%join = OpLabel;";
   }

   /* It stores 7 on its way out, and 8 after its merge block. */
   static std::string loop(const std::string &control,
                           const std::string &leave = "OpBranch %end")
   {
      return "OpBranch %head; %head = OpLabel; %y = OpLoad %uint %word;"
             "%done = OpIEqual %bool %y %c1; OpLoopMerge %end %next " +
             control +
             "; OpBranchConditional %done %out %next;"
             "%out = OpLabel; OpStore %word %c7;" +
             leave +
             "; %next = OpLabel; OpBranch %head;"
             "%end = OpLabel; OpStore %word %c8; OpBranch %last;"
             "%last = OpLabel;";
   }

   static std::string function(const std::string &name, const std::string &body)
   {
      return "%" + name + " = OpFunction %void None %fn; %" + name +
             "_start = OpLabel;" + body + "; OpReturn; OpFunctionEnd;";
   }

   const char *const stores_7 = "store_deref.*\\(0x7\\)";
   const char *const stores_8 = "store_deref.*\\(0x8\\)";
};

TEST_F(ControlFlow, ASwitchTakesTheFewestComparisons)
{
   const struct {
      std::string cases;
      unsigned equalities, ranges, pivots, ifs;
   } switches[] = {
      /* Neighbours with one target are a range, in whatever order. */
      {"3 %t0 1 %t0 2 %t0", 0, 1, 0, 1},
      {"1 %t0 2 %t1 3 %t0 5 %t0 6 %t0", 3, 1, 0, 2},

      /* Over eight ranges are halved. */
      {for_each(0, 7, "$+10 %t$ "), 8, 0, 0, 8},
      {for_each(0, 8, "$+10 %t$ "), 9, 0, 1, 10},

      /* A part with no gap needs no test for its last case. */
      {for_each(0, 8, "$ %t$ "), 8, 0, 1, 9},
      {for_each(0, 8, "$+4294967287 %t$ "), 8, 0, 1, 9},
      {for_each(0, 17, "$+10 %t$ "), 16, 0, 3, 19},
      {"0 %t9 " + for_each(0, 7, "$+2 %t$ "), 9, 0, 1, 10},
      {"0 %t0 " + for_each(0, 8, "$+1 %t$ "), 7, 1, 1, 9},
   };

   for (auto &each : switches) {
      SCOPED_TRACE(each.cases);
      Listing code = switch_on(each.cases);

      EXPECT_COUNT(code, "= ieq", each.equalities);
      EXPECT_COUNT(code, "= uge", each.ranges);
      EXPECT_COUNT(code, "= ult", each.pivots);
      EXPECT_COUNT(code, "^if", each.ifs);
   }
}

TEST_F(ControlFlow, ASearchStartsInTheMiddle)
{
   EXPECT_COUNT(switch_on(for_each(0, 9, "$ %t$ ")), "= ult.*\\(0x5\\)", 1);
}

TEST_F(ControlFlow, VulkansHintsAreKept)
{
   const struct {
      const char *selection, *loop, *wanted;
      unsigned hints;
   } cases[] = {
      {"None", "None", "// (don't )?(flatten|unroll)", 0},
      {"Flatten", "Unroll", "// (flatten|unroll)", 2},
      {"DontFlatten", "DontUnroll", "// don't (flatten|unroll)", 2},
   };

   for (auto &each : cases) {
      EXPECT_COUNT(translated(branch(each.selection) + loop(each.loop)),
                   each.wanted, each.hints);
   }
}

TEST_F(ControlFlow, OnlyInVulkanDoesTheWayOutRunInTheLoop)
{
   Listing vulkan = translated(loop("Unroll"));

   EXPECT_BEFORE(vulkan, stores_7, "^break");
   EXPECT_BEFORE(vulkan, "^break", stores_8);

   is_kernel = true;
   Listing opencl = translated(loop("Unroll"));

   EXPECT_BEFORE(opencl, "^break", stores_7);
   EXPECT_COUNT(opencl, "unroll", 0);
}

TEST_F(ControlFlow, AReturnEndsALoopToo)
{
   functions = function("f", loop("None", "OpReturn"));

   Listing code = translated("%r = OpFunctionCall %void %f; OpStore %word %c8");

   EXPECT_BEFORE(code, stores_7, "^break");
   EXPECT_BEFORE(code, "^break", stores_8);
}

TEST_F(ControlFlow, EachCallGetsACopyWithItsOwnInitializedVariables)
{
   functions = function("f", "%v = OpVariable %local Function %c7;"
                             "%y = OpLoad %uint %v; OpStore %word %y") +
               function("g", "%r1 = OpFunctionCall %void %f");

   Listing code = translated(
      "%r2 = OpFunctionCall %void %g; %r3 = OpFunctionCall %void %f");

   EXPECT_COUNT(code, "decl_function", 1);
   EXPECT_COUNT(code, "decl_var +INTERP", 2);
   EXPECT_COUNT(code, stores_7, 2);
}

TEST_F(ControlFlow, RecursionIsRefusedByName)
{
   decorations = "OpName %f \"again\";";
   functions = function("f", "%r1 = OpFunctionCall %void %g") +
               function("g", "%r2 = OpFunctionCall %void %f");

   EXPECT_EQ(refusal("%r3 = OpFunctionCall %void %f"),
             "function 'again' is recursive");
}

TEST_F(ControlFlow, EachMemberOfAPhiOfAggregatesIsAPhi)
{
   declarations = "%pair = OpTypeArray %uint %c2;"
                  "%record = OpTypeStruct %uint %pair;"
                  "%p = OpConstantComposite %pair %c1 %c2;"
                  "%first = OpConstantComposite %record %c3 %p;"
                  "%second = OpConstantNull %record;";

   Listing code = translated(
      branch("None") + "%both = OpPhi %record %first %then %second %start;"
                       "%scalar = OpPhi %uint %c4 %then %c5 %start");

   EXPECT_COUNT(code, "= phi", 4);

   for (std::string value : {"1", "2", "3"})
      EXPECT_COUNT(code, "= phi.*\\(0x" + value + "\\).*\\(0x0\\)", 1);
}

} // namespace
