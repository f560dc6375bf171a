/* SPDX-License-Identifier: MIT */

/* The IR's parser, printer and validator, and liveness. */

#include "pass.h"

namespace {

using Text = Pass;
using Validator = Pass;
using Liveness = Pass;

const char every_form[] = R"(entry:
   %1 = preload half=2
   %2l = preload half=5
   [%3 %4]32 = device_load [u0 u1]64, %1.sext format=i32 mask=xy +invariant +speculate
   %5 = ffma %3.abs.neg, u3h, 0x3f800000 saturate=1
   %6 = mov [%2l %5h]32
   [%7l %8l %9l %10l]16 = texture_sample [%5 _]32, none, none, 3l, 1l dim=2d mask=xyzw
   if_icmp %2l, 7l cond=slt nest=1
then: splits_quads
loop: splits_quads
   %11 = phi %6, %12
   %12 = iadd %11, 1.neg shift=2
   if_fcmp %12, 0 cond=ge invert=1 nest=1
then:
   break
else:
endif:
endloop:
else:
   r0h = mov 0l
endif:
   %13 = phi %12, 0xffffffff
   export %13 half=8
)";

TEST_F(Text, PrintsWhatItParsed)
{
   parse(every_form);
   EXPECT_STREQ(shim_print(shim.get()), every_form);
}

TEST_F(Text, ReadsBackWhatPassesLeave)
{
   for (const char *last :
        {"optimize", "preamble", "legalize", "schedule", "allocate",
         "lower_moves", "waits", "cache_hints"}) {
      Listing printed = after("optimize", last, every_form);

      parse(printed.text());
      EXPECT_EQ(program().lines, printed.lines) << last;
   }
}

TEST_F(Text, IgnoresCommentsTabsAndWindowsLineEnds)
{
   parse("// after select: main\r\nentry:\r\n\r\n\t%1 = mov\t7 // why\r\n"
         "export %1 half=2\r\n");
   EXPECT_EQ(program().text(), "%1 = mov 7; export %1 half=2");
}

TEST_F(Text, NamesTheLineAndCauseOfAnError)
{
   const std::pair<std::string, const char *> cases[] = {
      {"%1 = frobnicate 1", "unknown opcode \"frobnicate\""},
      {"%1 = iadd 1,", "expected an operand"},
      {"%1 = iadd 1, x", "expected an operand"},
      {"%1 = mov [1l 2l", "expected an operand"},
      {"%1 = mov [1l 2l]24", "expected 16, 32 or 64"},
      {"%1 = iadd 1.sx, 2", "unknown modifier"},
      {"%1 = iadd 1, 2 +fast", "unknown flag"},
      {"%1 = iadd 1, 2 colour=3", "no field 'colour'"},
      {"%1 = iadd 1, 2 saturate", "expected \"=\""},
      {"%1 = mov 1 half=2", "no field 'half'"},
      {"%1 = preload half=256", "below 256"},
      {"%1 = preload half=two", "not a number"},
      {"%0 = mov 1", "numbered from 1"},
      {"%99999999 = mov 1", "too large"},
      {"%1 = mov 0x100000000", "too large"},
      {"%1l = mov 0x10000l", "too large for a half"},
      {"%1 = iadd 1" + for_each(1, 8, ", $"), "more than 6 sources"},
      {"%1 = mov [" + for_each(1, 65, "$ ") + "]32", "more than 64"},
      {"middle:", "unknown kind of block"},
      {"loop: break", "a line to itself"},
   };

   for (const auto &[line, cause] : cases) {
      EXPECT_SAYS(refusal(line), "line 2: ");
      EXPECT_SAYS(refusal(line), cause);
   }
}

TEST_F(Text, RefusesBlocksThatDoNotNest)
{
   for (const char *text : {
           "then:; else:; endif:",
           "if_icmp 0, 0 nest=1",
           "if_icmp 0, 0 nest=1; then:; endif:",
           "if_icmp 0, 0 nest=1; then:; else:",
           "if_icmp 0, 0 nest=1; loop:; endloop:",
           "if_icmp 0, 0 nest=1; then:; loop:; else:; endloop:; endif:",
           "loop:",
           "endloop:",
           "break",
           "entry:; entry:",
        })
      EXPECT_SAYS(refusal(text), "do not nest") << text;

   EXPECT_SAYS(refusal("stop; entry:"), "expected \"entry:\"");
}

TEST_F(Validator, NamesEachBrokenInvariant)
{
   const std::string branch = "inputs; if_icmp %1, 0 nest=1; then:; ";
   const std::pair<std::string, const char *> cases[] = {
      {"%1 = iadd %2, 1", "has no definition"},
      {"%1 = iadd %1, 1", "does not dominate"},
      {"%1 = iadd %2, 1; %2 = mov 1", "does not dominate"},
      {"%1 = mov 1; %1 = mov 2", "defined twice"},
      {"%1l = mov 1l; %2 = mov %1", "wider than its value"},
      {"%1l = mov 1l; %2l = mov %1h", "wider than its value"},
      {"%1 = iadd 1", "operand is missing"},
      {"%1 = iadd 1, 2, 3", "extra"},
      {"iadd 1, 2", "result is missing"},
      {"%1 = stop", "has no result"},
      {"u1 = mov 1", "neither a value nor a register"},
      {"%1 = mov r128", "out of range"},
      {"%1 = mov u256", "out of range"},
      {"%1 = bitop u1.neg, 2 table=8", "cannot take its modifier"},
      {"%1 = iadd u1.abs, 2", "cannot take its modifier"},
      {"uniform_store [1l 2]16, 0l mask=xyz", "misaligned member"},
      {"%1 = mov 1; %2 = preload half=2", "does not start its block"},
      {"loop:; break; %1 = mov 1; endloop:", "does not end its block"},
      {branch + "%4 = mov 1; else:; %5 = mov %4; endif:", "does not dominate"},
      {branch + "%4 = mov 1; else:; endif:; %5 = mov %4", "does not dominate"},
      {branch + "%4 = mov 1; else:; endif:; %5 = phi 0, %4", "not dominate"},
      {branch + "else:; endif:; %4 = phi 1", "predecessors"},
      {branch + "else:; endif:; %4 = phi 1, 2l", "mixes sizes"},
      {branch + "%4 = preload half=8; else:; endif:", "predecessors"},
      {branch + "export %1 half=2; else:; endif:", "not in the last block"},
   };

   for (const auto &[text, cause] : cases)
      EXPECT_SAYS(refusal(text), cause) << text;
}

TEST_F(Validator, ALoopsValueOutlivesItOnlyIfEveryExitHasIt)
{
   const std::string exit =
      "if_icmp %1, 0 nest=1; then:; break; else:; endif:;";
   const std::string use = "endloop:; export %4 half=2";

   EXPECT_EQ(refusal("inputs; loop:; %4 = iadd %2, 1;" + exit + use), "");
   EXPECT_SAYS(refusal("inputs; loop:;" + exit + "%4 = iadd %2, 1;" + use),
               "block 5: export %4 half=2: a definition does not dominate");
}

TEST_F(Liveness, CountsTheHalvesThatAreLiveAtOnce)
{
   auto pressure = [&](const std::string &text) {
      parse(text);
      return shim_pressure(shim.get());
   };

   /* A result may take the place of a source that dies. */
   EXPECT_EQ(pressure("%1 = mov 1; %2 = iadd %1, 1; export %2 half=2"), 2u);
   EXPECT_EQ(pressure("%1 = mov 1; %2l = mov 2l; %3 = iadd %1, %2l"), 3u);

   /* A result that nothing reads is still written. */
   EXPECT_EQ(pressure("%1 = mov 1; %2 = mov 2; export %1 half=2"), 4u);

   /* %1 is wanted again on the next trip, so it lives beside %2 and %3. */
   EXPECT_EQ(pressure("%1 = mov 1; loop:; %2 = iadd %1, 1; %3 = iadd %2, 1;"
                      "if_icmp %2, %3 nest=1; then:; break; else:; endif:;"
                      "endloop:"),
             6u);

   /* A phi's source lives only on its own edge. */
   EXPECT_EQ(pressure("%1 = mov 1; if_icmp u1, 0 nest=1; then:; else:;"
                      "%2 = mov 2; endif:; %3 = phi %1, %2; export %3 half=2"),
             2u);
}

} // namespace
