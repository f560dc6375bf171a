/* SPDX-License-Identifier: MIT */

#include "snippets.h"

namespace {

class Preamble : public Pass {
 protected:
   /* Whether the work that defines %5 leaves the main program. */
   bool moves(const std::string &before, const std::string &work,
              const std::string &rest = "")
   {
      after("preamble", "inputs;" + before + "%5 = " + work +
                           "; %6 = rcp %5; %7 = fmul %6, %1;"
                           "local_store %7, 0l, 0l format=i32 mask=x;" +
                           rest);

      return program().count("^%5 = ") == 0;
   }

   /* A use that differs between threads, and that could read a uniform */
   std::string used(const std::string &value)
   {
      uses++;
      return for_each(uses, uses,
                      "%$ = fmul " + value + ", %1;" + stored("%$"));
   }

   /* The uniform halves that the preamble of a text takes, once uses are
    * counted */
   unsigned halves_for(const std::string &text)
   {
      parse("inputs;" + text);
      require(shim_eliminate_dead_code(shim.get()));
      require(shim_run(shim.get(), "preamble", "preamble"));
      return info().uniforms - settings.reserved_uniforms;
   }

   const std::string load = "device_load [u0 u1]64, 3 format=i32 mask=x";
   int uses = 100;
};

TEST_F(Preamble, ComputesUniformWorkOnceIntoFreeUniforms)
{
   const std::string text = "inputs; %4 = imad u2, u3, u4; %5 = imad %4, %4, 1;"
                            "%6 = iadd %5, %1; export %6 half=2";

   EXPECT_EQ(after("preamble", text).opcodes(), "iadd");
   EXPECT_COUNT(program(), "iadd u8, %1", 1);
   EXPECT_EQ(preamble().opcodes(), "imad imad uniform_store");
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms + 2);

   uint32_t first = uniforms[2] * uniforms[3] + uniforms[4];

   EXPECT_EQ(run(text, "preamble").word(1), lanes_of([&](unsigned lane) {
                return first * first + 1 + inputs[1][lane];
             }));
}

TEST_F(Preamble, IsLeftOutWhenThereIsNothingToDo)
{
   EXPECT_FALSE(moves("", "fadd %2, u2"));
   EXPECT_TRUE(preamble().lines.empty());
}

TEST_F(Preamble, ASecondaryPartHasNone)
{
   settings.secondary = true;
   EXPECT_FALSE(moves("", "rcp u2"));
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms);
}

TEST_F(Preamble, LeavesWhatDiffersBetweenThreads)
{
   for (const char *work :
        {"get_sr index=lane", "get_sr index=group_size_x",
         "simd_prefix u2 op=iadd", "icmp_ballot u2, 0 cond=ugt",
         "local_load 0l, 0l format=i32 mask=x",
         "stack_load 0 format=i32 mask=x"})
      EXPECT_FALSE(moves("", work)) << work;
}

TEST_F(Preamble, TakesOnlyLoadsThatNothingWritesTo)
{
   EXPECT_TRUE(moves("", load + " +invariant"));
   EXPECT_FALSE(moves("", load));
   EXPECT_FALSE(moves("", load + " +invariant +volatile"));
}

TEST_F(Preamble, TakesOnlySamplesThatNeedNoDerivatives)
{
   auto sample = [](const std::string &operands) {
      return "texture_sample [u2 u3]32, " + operands +
             " dim=2d mask=x +invariant";
   };

   EXPECT_TRUE(moves("", sample("0l, none, 0l, 0l lod=explicit")));
   EXPECT_TRUE(moves("", sample("none, none, 0l, 0l gather=r")));
   EXPECT_FALSE(moves("", sample("none, none, 0l, 0l")));

   /* Only the main program can reach a heap above half 124. */
   EXPECT_TRUE(moves("", sample("0l, [u62]64, 0, 0l lod=explicit")));
   EXPECT_FALSE(moves("", sample("0l, [u64]64, 0, 0l lod=explicit")));
}

TEST_F(Preamble, RunsNoLoadThatTheShaderMightNotHave)
{
   const std::string some = "if_icmp %2, 0 nest=1; then:;",
                     end = "else:; endif:";

   EXPECT_FALSE(moves(some, load + " +invariant", end));
   EXPECT_FALSE(moves(some + "stop; else:; endif:;", load + " +invariant"));
   EXPECT_TRUE(moves(some, load + " +invariant +speculate", end));
   EXPECT_TRUE(moves(some, "rcp u2", end));
}

TEST_F(Preamble, AGuardedLoadKeepsItsGuard)
{
   const std::string text =
      "inputs; if_icmp u2, 1024 cond=ult nest=1; then:;"
      "%4 = device_load [u0 u1]64, u2 format=i32 mask=x +invariant;"
      "else:; endif:; %5 = phi %4, 7; %6 = iadd %5, %1; export %6 half=2";

   uniforms[2] = 5;
   EXPECT_EQ(run(text, "preamble").word(1)[0], memory[5] + inputs[1][0]);
   EXPECT_COUNT(program(), "device_load|if_icmp", 0);

   /* The simulator would stop at this address. */
   uniforms[2] = 1 << 20;
   EXPECT_EQ(run(text, "preamble").word(1)[0], 7 + inputs[1][0]);
}

const std::string uniform_if = "if_icmp u3, 0 nest=1; then:;";

TEST_F(Preamble, AGuardCountsOnlyIfAllThreadsReachIt)
{
   const std::string some = "if_icmp %2, 0 nest=1; then:;",
                     end = "else:; endif:;";
   const std::string read = load + " +invariant";

   EXPECT_TRUE(moves(uniform_if + uniform_if, read, end + end));
   EXPECT_COUNT(preamble(), "if_icmp", 2);
   EXPECT_TRUE(moves(some + stored("%1") + end + uniform_if, read, end));
   EXPECT_COUNT(preamble(), "if_icmp", 1);

   EXPECT_FALSE(moves(some + uniform_if, read, end + end));
   EXPECT_FALSE(moves(uniform_if + some, read, end + end));
   EXPECT_FALSE(moves(some + "stop;" + end + uniform_if, read, end));

   /* Arithmetic needs no guard. */
   EXPECT_TRUE(moves(some + uniform_if, "rcp u2", end + end));
   EXPECT_COUNT(preamble(), "if_icmp", 0);
}

TEST_F(Preamble, APhiMovesWithItsIf)
{
   const std::string arms = "%4 = rcp u2; else:; endif:;";

   EXPECT_TRUE(moves("if_icmp %2, 0 nest=1; then:;" + uniform_if + arms,
                     "phi %4, 0", "else:; endif:"));
   EXPECT_EQ(preamble().opcodes(),
             "if_icmp then: rcp else: endif: phi rcp uniform_store");

   EXPECT_FALSE(moves(uniform_if + arms, "phi %4, %2"));
   EXPECT_FALSE(moves("if_icmp %2, 0 nest=1; then:;" + arms, "phi %4, 0"));
   EXPECT_FALSE(moves("loop:;" + uniform_if + "break; else:; endif:;", "phi u2",
                      "endloop:"));
}

TEST_F(Preamble, AConditionTakesAUniformOnlyIfItsIfStays)
{
   const std::string test = "%4 = rcp u2; if_icmp %4, 0 nest=1; then:;";
   const std::string end = "else:; endif:;";

   EXPECT_EQ(halves_for(test + end + "%5 = phi 1, 2;" + used("%5")), 2u);
   EXPECT_COUNT(program(), "if_icmp", 0);

   for (const std::string &rest :
        {stored("%1") + end, "else:;" + stored("%1") + "endif:",
         uniform_if + stored("%1") + end + end,
         end + "%5 = phi %2, 2;" + used("%5")}) {
      EXPECT_EQ(halves_for(test + rest), 2u);
      EXPECT_COUNT(program(), "if_icmp u8", 1);
   }
}

TEST_F(Preamble, ALoopMovesIfAllThreadsTakeTheSameTrips)
{
   auto up_to = [](const std::string &limit) {
      return "inputs; loop:; %4 = phi 0, %6; %5 = phi 1, %7; %6 = iadd %4, 1;"
             "%7 = imad %5, %6, 0; if_icmp %6, " +
             limit +
             " cond=ugt nest=1; then:; break; else:; endif:; endloop:;"
             "%8 = iadd %7, %1; export %8 half=2";
   };

   uniforms[2] = 4;
   inputs[1].fill(0);
   inputs[2] = lanes_of([](unsigned lane) { return lane % 2 + 2; });

   /* No hardware is known to run a loop in a preamble. */
   for (bool experimental : {false, true}) {
      settings.preamble_loops = experimental;
      EXPECT_EQ(run(up_to("u2"), "preamble").word(1)[0], 120u);
      EXPECT_COUNT(program(), "^loop:", !experimental);
   }

   EXPECT_EQ(run(up_to("%2"), "preamble").word(1),
             lanes_of([](unsigned lane) { return lane % 2 ? 24 : 6; }));
}

TEST_F(Preamble, ALoopMovesWholeOrNotAtAll)
{
   auto loop = [&](const std::string &body,
                   const std::string &exit = "break;") {
      return "loop:; %10 = phi u2, %11;" + body + "%11 = rcp %10;" +
             "if_icmp %11, u3 nest=1; then:;" + exit +
             "else:; endif:; endloop:;";
   };
   auto loops_left = [&](const std::string &text) {
      return after("preamble", "inputs;" + text).count("^loop:");
   };
   const std::string inner =
      "loop:; " + uniform_if + "break; else:; endif:; endloop:;";

   settings.preamble_loops = true;
   EXPECT_EQ(loops_left(loop("") + used("%11")), 0u);
   EXPECT_EQ(loops_left(loop(inner) + used("%11")), 0u);
   EXPECT_EQ(loops_left(loop("%4 = " + load + " +invariant;") + used("%4")),
             0u);
   EXPECT_EQ(loops_left(uniform_if + loop("") + used("%11") + "else:; endif:"),
             0u);

   EXPECT_EQ(loops_left(loop(stored("%10")) + used("%11")), 1u);
   EXPECT_EQ(loops_left(loop("%4 = rcp %1;") + used("%4")), 1u);
   EXPECT_EQ(loops_left(if_around(loop("") + used("%11"))), 1u);

   loops_left(loop("", "") + used("u2"));
   EXPECT_COUNT(preamble(), "loop:", 0);
}

TEST_F(Preamble, WhatBothArmsComputeTakesOneUniform)
{
   auto branch_on = [](const std::string &condition) {
      return "inputs; if_icmp " + condition +
             ", 99 cond=ult nest=1; then:; %4 = imad u2, u3, 1;"
             "%5 = iadd %4, %2; else:; %6 = imad u2, u3, 1; %7 = iadd %6, %3;"
             "endif:; %8 = phi %5, %7; export %8 half=2";
   };

   expect_same_outcome(branch_on("%1"));
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms + 2);

   /* The preamble may run just one arm of this. */
   for (uint32_t condition : {0, 100}) {
      uniforms[4] = condition;
      expect_same_outcome(branch_on("u4"));
   }
}

TEST_F(Preamble, EqualChainsShareAUniformIfThePreambleRunsTheFirst)
{
   auto chain = [&](int value) {
      return for_each(value, value, "%$ = rcp u2; %$+1 = rcp %$;") +
             used("%" + std::to_string(value + 1));
   };
   const std::string end = "else:; endif:;";

   EXPECT_EQ(halves_for(if_around(chain(10)) + chain(20)), 2u);
   EXPECT_EQ(halves_for(uniform_if + if_around(chain(10)) + chain(20) + end),
             2u);
   EXPECT_EQ(halves_for(uniform_if + if_around(chain(10)) + end + chain(20)),
             4u);
   EXPECT_EQ(halves_for(uniform_if + chain(10) + end + if_around(chain(20)) +
                        if_around(chain(30))),
             4u);

   /* Without room, each keeps its own. */
   settings.reserved_uniforms = 480;
   EXPECT_EQ(halves_for(if_around(chain(10)) + chain(20)), 0u);
   EXPECT_COUNT(program(), "rcp", 4);
}

TEST_F(Preamble, EqualAddressesShareTheirUniforms)
{
   auto load_from = [&](int value, const std::string &offset) {
      return for_each(
         value, value,
         "[%$ %$+1]64 = iadd [u0 u1]64, " + offset +
            "; %$+2 = device_load [%$ %$+1]64, %1 format=i32 mask=x;" +
            stored("%$+2"));
   };

   EXPECT_EQ(halves_for(if_around(load_from(10, "8")) + load_from(20, "8")),
             4u);
   EXPECT_EQ(halves_for(if_around(load_from(10, "8")) + load_from(20, "4")),
             8u);
}

TEST_F(Preamble, ABaseAddressLandsWhereALoadCanReadIt)
{
   const std::string text =
      "inputs; [%4 %5]64 = iadd [u0 u1]64, 64; %6 = get_sr index=lane;"
      "%7 = device_load [%4 %5]64, %6 format=i32 mask=x; export %7 half=2";

   settings.reserved_uniforms = 17;
   EXPECT_EQ(run(text, "preamble").word(1),
             lanes_of([&](unsigned lane) { return memory[16 + lane]; }));
   EXPECT_COUNT(program(), "device_load \\[u10\\]64", 1);

   /* No uniform from half 256 on can be a base. */
   settings.reserved_uniforms = 256;
   EXPECT_EQ(run(text, "preamble").word(1)[3], memory[19]);
}

TEST_F(Preamble, TheLastBaseGoesToTheGreatestSaving)
{
   auto read = [&](const std::string &base) {
      uses++;
      return for_each(uses, uses,
                      "%$ = device_load [" + base +
                         "]64, %1 format=i32 mask=x;" + stored("%$"));
   };
   const std::string twice = "[%6 %7]64 = iadd [u0 u1]64, 8;" + read("%6 %7") +
                             read("%6 %7") + "%8 = fmul u2, u3;" + used("%8");

   /* Each use saves a move. An imad takes three cycles more than an iadd. */
   settings.reserved_uniforms = 252;
   EXPECT_EQ(
      halves_for("[%4 %5]64 = iadd [u0 u1]64, 4;" + read("%4 %5") + twice), 6u);
   EXPECT_COUNT(program(), "device_load .u126 u127", 2);
   EXPECT_EQ(
      halves_for("[%4 %5]64 = imad u2, 9, [u0 u1]64;" + read("%4 %5") + twice),
      6u);
   EXPECT_COUNT(program(), "device_load .u126 u127", 1);
}

TEST_F(Preamble, AddressesComeFirstAndHalvesLastSoNothingIsPadded)
{
   EXPECT_EQ(halves_for("%4l = rcp u2; %5 = rcp u3; %6 = rcp u4;"
                        "[%7 %8]64 = iadd [u0 u1]64, 4;"
                        "device_store %1, [%7 %8]64, 0 format=i32 mask=x;" +
                        used("%4l") + used("%6") + used("%5h")),
             9u);

   for (const char *use :
        {"\\[u8 u9\\]", "fmul u10h", "fmul u11,", "fmul u12l"})
      EXPECT_COUNT(program(), use, 1);
}

TEST_F(Preamble, NeighboursShareAStoreIfThatTakesNoMoves)
{
   auto stores = [&](std::string text, const std::vector<std::string> &values) {
      for (const std::string &value : values)
         text += used(value);

      halves_for(text);
      return preamble().count("uniform_store");
   };
   const std::string words = for_each(4, 6, "%$ = rcp u$;");
   const std::string pair = "[%7 %8]32 = device_load [u0 u1]64, 0 format=i32 "
                            "mask=xy +invariant;";

   EXPECT_EQ(stores(words, {"%4", "%5"}), 1u);
   EXPECT_EQ(stores(words, {"%4", "%5", "%6"}), 2u);
   EXPECT_EQ(
      stores(words + "%7l = rcp u2; %8l = rcp u3;", {"%4", "%7l", "%8l"}), 1u);
   EXPECT_EQ(stores(pair, {"%7", "%8"}), 1u);
   EXPECT_EQ(
      stores(words + uniform_if + stored("%1") + "else:; endif:; %7 = rcp u7;",
             {"%4", "%7"}),
      1u);
   EXPECT_EQ(stores(words + pair, {"%4", "%8"}), 2u);
   EXPECT_EQ(stores(pair + "%9 = rcp u2;", {"%8", "%9"}), 2u);
   EXPECT_EQ(stores(words + uniform_if + "else:; endif:; %7 = phi 1, 2;",
                    {"%4", "%7"}),
             2u);
}

/* A move counts as half an instruction, and a loop as eight trips. */
TEST_F(Preamble, AValueStaysIfItsMovesWouldCostAsMuchAsItDoes)
{
   const std::string cheap = "%4 = fmul u2, u3;";

   EXPECT_EQ(halves_for(cheap + stored("%4")), 2u);
   EXPECT_EQ(halves_for(cheap + stored("%4") + stored("%4")), 0u);
   EXPECT_EQ(halves_for(cheap + used("%4") + used("%4")), 2u);
   EXPECT_EQ(halves_for("%4 = sin_pt_1 u2;" + loop_around(stored("%4"))), 2u);
   EXPECT_EQ(halves_for("%4 = log2 u2;" + loop_around(stored("%4"))), 0u);
}

/* The preamble may fill 480 halves. Each case is the work for %4, and the
 * cycles that a word of uniforms saves by it. A rival of one cycle more must
 * win the last word, and a rival of one cycle fewer must lose it.
 */
TEST_F(Preamble, TheLastWordGoesToTheGreatestSavingPerHalf)
{
   const std::string root = "%5 = rsqrt u2;";
   const std::pair<std::string, int> cases[] = {
      {"%4 = rcp u2;" + used("%4"), 6},
      {"%4 = rcp u2;" + used("%4") + used("%4"), 6},
      {"%4l = rcp u2;" + used("%4l"), 12},
      {root + "%4 = rcp %5;" + used("%4"), 14},
      {root + "%4 = fmul %5, %5;" + used("%4"), 9},
      {root + "%4 = rcp %5;" + used("%4") + used("%5"), 10},
      {loop_around("%4 = fmul u2, u3;" + used("%4")), 8},
      {loop_around(if_around("%4 = fmul u2, u3;" + used("%4"))), 8},
      {loop_around("") + "%4 = rcp u2;" + used("%4"), 6},

      /* The estimates for a load, a branch and a 64-bit result */
      {"%4 = " + load + " +invariant;" + used("%4"), 12},
      {uniform_if + "else:; endif:; %4 = phi 1, 2;" + used("%4"), 4},
      {"[%5 %4]64 = iadd [u0 u1]64, 4;" + used("%4"), 7},
   };
   const std::string costliest =
      "%20 = rsqrt u4;" + for_each(21, 23, "%$ = rsqrt %$-1;") + used("%23");

   settings.reserved_uniforms = 476;

   for (const auto &[work, cycles] : cases) {
      for (int rival : {cycles - 1, cycles + 1}) {
         halves_for(costliest + work + "%31 = fmul u5, u5;" +
                    for_each(32, 30 + rival, "%$ = fmul %$-1, u5;") +
                    used("%" + std::to_string(30 + rival)));

         EXPECT_EQ(program().count("%4(l|]64)? = ") > 0, rival > cycles)
            << work;
      }
   }
}

TEST_F(Preamble, StopsAtTheEndOfTheUniformFile)
{
   expect_same_outcome("inputs; %999 = mov %1;" +
                       for_each(100, 399,
                                "%$ = imad u2, $, u3;"
                                "%$+900 = imad %$+899, %$, 1;") +
                       "export %1299 half=2");

   EXPECT_GT(info().uniforms, 400u);
   EXPECT_LE(info().uniforms, 512u);
}

/* There are 32 texture states and 16 for samplers, of which 0 is for fetches.
 */
TEST_F(Preamble, LoadsDescriptorsWhileStatesLast)
{
   const std::string text =
      "inputs;" +
      for_each(10, 49,
               "%$l = sampler [u2]64, $0, $l;"
               "[%1$ %2$ %3$ %4$]32 = texture_sample [%1 %2]32, none, [u4]64, "
               "$00, %$l dim=2d mask=xyzw +invariant;"
               "local_store %1$, 0l, 0l format=i32 mask=x;");

   EXPECT_COUNT(after("preamble", text), "texture_sample.*\\[u4\\]64", 40);

   settings.promote_textures = true;
   EXPECT_COUNT(after("preamble", text), "texture_sample.*\\[u4\\]64", 40 - 32);
   EXPECT_COUNT(preamble(), "^sampler_state_store", 15);
   EXPECT_COUNT(preamble(), "^sampler_state_store.*index=0", 0);
   EXPECT_EQ(info().texture_states, 32u);
   EXPECT_EQ(info().sampler_states, 16u);
   EXPECT_EQ(refusal(text, "preamble"), "");
}

TEST_F(Preamble, EachInvariantDescriptorTakesOneState)
{
   auto fetch = [&](const std::string &descriptor) {
      uses++;
      return for_each(uses, uses,
                      "%$ = texture_load [%1 %2]32, none, " + descriptor +
                         ", 0l dim=2d mask=x;" + stored("%$"));
   };
   auto states = [&](const std::string &text) {
      halves_for(text);
      return info().texture_states;
   };
   const std::string first = fetch("[u2]64, 24");

   settings.promote_textures = true;
   EXPECT_EQ(states(first + fetch("[u2]64, 24")), 1u);
   EXPECT_COUNT(program(), "none, none, 0l", 2);
   EXPECT_EQ(states(first + fetch("[u2]64, 48")), 2u);
   EXPECT_COUNT(program(), "none, none, 1l", 1);
   EXPECT_EQ(states(first + fetch("[u4]64, 24")), 2u);
   EXPECT_EQ(states(fetch("[u2]64, %3")), 0u);
   EXPECT_EQ(states(fetch("none, 3l")), 0u);

   EXPECT_EQ(states(if_around("%4 = imad u6, 24, 0;" + fetch("[u2]64, %4")) +
                    "%5 = imad u6, 24, 0;" + fetch("[u2]64, %5")),
             1u);
   EXPECT_EQ(preamble().opcodes(), "imad tex_state_store");

   /* A sampler at the same place is another descriptor. */
   states(first + "%4l = sampler [u2]64, 24, 9l;" + stored("%4l"));
   EXPECT_COUNT(program(), "%4l = mov 1l", 1);
   EXPECT_EQ(info().sampler_states, 2u);
}

} // namespace
