/* SPDX-License-Identifier: MIT */

/* Allocation, which the symbolic checker judges in every case here, and the
 * checker itself.
 */

#include "pass.h"

namespace {

class Allocate : public Pass {
 protected:
   Allocate()
   {
      /* It would undo the pressure that these programs set up. */
      settings.disable = "hoist,schedule";
   }

   /* The moves and swaps that are left, in a program with no bitop */
   unsigned copies(const std::string &text)
   {
      return after("legalize", "lower_moves", text).count("bitop");
   }
};

/* Keeps %100 and the values after it alive over `middle`, and hashes them. */
std::string
under_pressure(int count, const std::string &middle = "")
{
   int last = 99 + count;

   return "inputs;" + for_each(100, last, "%$ = imad %1, $-100, %2;") + middle +
          "; %999 = mov 0;" +
          for_each(100, last, "%$+900 = imad %$+899, 3, %$;") + "export %" +
          std::to_string(last + 900) + " half=2";
}

uint32_t
hash_under_pressure(int count, uint32_t first, uint32_t second)
{
   uint32_t hash = 0;
   for (int i = 0; i < count; i++)
      hash = hash * 3 + first * i + second;

   return hash;
}

const std::string next_trip =
   "%11 = iadd %10, 1; if_icmp %11, %9 cond=ugt nest=1;"
   "then:; break; else:; endif:; endloop:;";

TEST_F(Allocate, AChainNeedsOneRegister)
{
   after("legalize", "emit",
         "%1 = get_sr index=lane;" + for_each(2, 40, "%$ = imad %$-1, 3, 1;") +
            "local_store %40, 0l, 0l format=i32 mask=x");
   EXPECT_EQ(info().registers, 2u);
}

TEST_F(Allocate, HalvesShareWords)
{
   after("legalize", "emit",
         for_each(1, 20, "%$l = get_sr index=lane;") +
            for_each(1, 20, "local_store %$l, 0l, 0l format=i16 mask=x;"));
   EXPECT_EQ(info().registers, 20u);
}

TEST_F(Allocate, ControlFlowKeepsR0l)
{
   EXPECT_COUNT(after("allocate", "%1l = get_sr index=lane; if_icmp %1l, 3l "
                                  "nest=1; then:; stop; else:; endif:"),
                "r0l", 0);
}

TEST_F(Allocate, AVertexDeclaresThroughR6)
{
   settings.stage = AGXC_SIM_VERTEX;
   after("legalize", "emit", "");
   EXPECT_GE(info().registers, 14u);
}

TEST_F(Allocate, GroupsAreAlignedAndSideBySide)
{
   Outcome outcome = run("inputs; %4 = get_sr index=lane;"
                         "device_store [%3 7 %1 %3]32, [u0 u1]64, %4 "
                         "format=i32 mask=xyzw shift=2; export %1 half=2");

   for (unsigned lane = 0; lane < AGXC_SIM_LANES; lane++) {
      const uint32_t *stored = &outcome.memory[4 * lane];

      EXPECT_EQ(
         std::vector<uint32_t>(stored, stored + 4),
         std::vector({inputs[3][lane], 7u, inputs[1][lane], inputs[3][lane]}));
   }

   EXPECT_EQ(outcome.word(1), inputs[1]);
}

TEST_F(Allocate, CoalescesGroupsExportsAndPhis)
{
   EXPECT_EQ(copies("inputs;" + for_each(7, 4, "%$ = iadd %1, $;") +
                    "device_store [%4 %5 %6 %7]32, [u0 u1]64, %2 format=i32 "
                    "mask=xyzw"),
             0u);

   EXPECT_EQ(copies("inputs; %4 = iadd %1, %2; export %4 half=40"), 0u);

   EXPECT_EQ(copies("inputs; if_icmp %1, 9 cond=ult nest=1;"
                    "then:; %4 = iadd %2, 1; else:; %5 = iadd %3, 2; endif:;"
                    "%6 = phi %4, %5; %7 = imad %6, %2, %3; export %7 half=2"),
             0u);

   EXPECT_EQ(copies("inputs; %9 = iadd %1, 1; loop:; %10 = phi %2, %11;" +
                    next_trip + "%4 = iadd %11, 1; export %4 half=2"),
             0u);
}

TEST_F(Allocate, ExportsMayFormACycle)
{
   Outcome outcome =
      run("inputs; export %2 half=2; export %3 half=4; export %1h half=6;"
          "export %1l half=7; export 9 half=8; export u2 half=10");

   EXPECT_EQ(outcome.word(1), inputs[2]);
   EXPECT_EQ(outcome.word(2), inputs[3]);
   EXPECT_EQ(outcome.word(3), lanes_of([&](unsigned lane) {
                return inputs[1][lane] << 16 | inputs[1][lane] >> 16;
             }));
   EXPECT_EQ(outcome.word(4)[0], 9u);
   EXPECT_EQ(outcome.word(5)[0], uniforms[2]);
}

/* Each trip moves every value one phi along, in registers or on the stack. */
TEST_F(Allocate, PhisTakeTheirSourcesAllAtOnce)
{
   const int count = 20;
   inputs[3] = lanes_of([](unsigned lane) { return lane; });

   for (unsigned budget : {0, 16}) {
      for (std::string half : {"", "l"}) {
         settings.register_budget = budget;

         Outcome outcome =
            run("inputs; %9 = mov %3;" +
                for_each(100, 119, "%$" + half + " = iadd %1, $-100;") +
                "loop:; %10 = phi 0, %11;" +
                for_each(200, 218,
                         "%$" + half + " = phi %$-100" + half + ", %$+1" +
                            half + ";") +
                "%219" + half + " = phi %119" + half + ", %200" + half + ";" +
                next_trip + "export %200l half=2");

         EXPECT_EQ(outcome.halves[2], lanes_of([&](unsigned lane) {
                      return uint16_t(inputs[1][lane] + lane % count);
                   }));
         EXPECT_EQ(info().spills > 0, budget > 0);
      }
   }
}

/* Every aligned range of four words holds a survivor, but few are live. */
TEST_F(Allocate, SplitsLiveRangesRatherThanSpill)
{
   settings.register_budget = 32;
   inputs[4].fill(4);
   inputs[8].fill(8);
   inputs[12].fill(12);

   Outcome outcome = run(
      "inputs; %4 = preload half=8; %5 = preload half=16;"
      "%6 = preload half=24; [%10 %11 %12 %13]32 = device_load [u0 u1]64, 0 "
      "format=i32 mask=xyzw; %20 = imad %4, %5, %6; %21 = iadd %20, %1;" +
      for_each(10, 13, "%$+12 = iadd %$+11, %$;") + "export %25 half=2");

   EXPECT_EQ(outcome.word(1)[0], 4 * 8 + 12 + inputs[1][0] + memory[0] +
                                    memory[1] + memory[2] + memory[3]);
   EXPECT_EQ(info().spills, 0u);
   EXPECT_LE(info().registers, 32u);
}

TEST_F(Allocate, GivesUpOccupancyBeforeSpilling)
{
   run(under_pressure(120));
   EXPECT_EQ(info().spills, 0u);
   EXPECT_EQ(info().threads, 384u);
}

TEST_F(Allocate, SpillsPastTheFileAndStoresEachValueOnce)
{
   EXPECT_EQ(run(under_pressure(200)).word(1), lanes_of([&](unsigned lane) {
                return hash_under_pressure(200, inputs[1][lane],
                                           inputs[2][lane]);
             }));

   /* The file holds 128 words. */
   EXPECT_GE(info().spills, 72u);
   EXPECT_LE(info().spills, 80u);
   EXPECT_LE(info().fills, info().spills);
}

TEST_F(Allocate, AWholeWorkgroupMustFitOnACore)
{
   settings.workgroup_size = 1024;
   run(under_pressure(80));
   EXPECT_LE(info().registers, 104u);
}

TEST_F(Allocate, SpillsOnlyIfTheKeyHasScratch)
{
   settings.has_scratch = false;
   EXPECT_SAYS(refusal(under_pressure(200)), "lacks has_scratch");

   settings.is_helper = true;
   EXPECT_SAYS(refusal(under_pressure(20)), "more than 32 register halves");
}

TEST_F(Allocate, RemakesConstantsRatherThanSpillThem)
{
   settings.register_budget = 24;

   Outcome outcome = run(
      "inputs; %199 = mov %1;" + for_each(100, 139, "%$ = mov 0x$0000;") +
      for_each(100, 139, "%$+100 = iadd %$+99, %$;") + "export %239 half=2");

   uint32_t sum = inputs[1][0];
   for (int i = 100; i <= 139; i++)
      sum += std::stoul(std::to_string(i), nullptr, 16) << 16;

   EXPECT_EQ(outcome.word(1)[0], sum);
   EXPECT_EQ(info().stack_words, 0u);
}

TEST_F(Allocate, SpillsWhatALoopDoesNotUseOutsideIt)
{
   settings.register_budget = 32;

   Outcome outcome = run(under_pressure(
      20, "%9 = bitop %3, 3 table=8; loop:; %10 = phi 0, %11;" +
             for_each(20, 25, "%$ = imad %10, $, %100;") +
             for_each(20, 25, "local_store %$, 0l, 0l format=i32 mask=x;") +
             next_trip));

   EXPECT_EQ(outcome.word(1)[5],
             hash_under_pressure(20, inputs[1][5], inputs[2][5]));
   EXPECT_GT(info().spills, 0u);
   EXPECT_COUNT(program().between("^loop:", "^endloop:"), "stack_", 0);
}

TEST_F(Allocate, ASpillInOneArmServesLanesOfTheOther)
{
   settings.register_budget = 32;

   Outcome outcome = run(under_pressure(
      10, "if_icmp %3, 99 cond=ult nest=1; then:;" +
             for_each(20, 31, "%$ = imad %3, $, 1;") +
             for_each(20, 31, "local_store %$, 0l, 0l format=i32 mask=x;") +
             "else:; endif:"));

   EXPECT_GT(info().spills, 0u);
   EXPECT_EQ(outcome.word(1), lanes_of([&](unsigned lane) {
                return hash_under_pressure(10, inputs[1][lane],
                                           inputs[2][lane]);
             }));
}

TEST_F(Allocate, SpillsLieAfterTheShadersArrays)
{
   settings.register_budget = 24;
   settings.array_bytes = 16;

   Outcome outcome = run(under_pressure(
      20, "stack_store [%3 %3 %3 %3]32, 0 format=i32 mask=xyzw"));

   EXPECT_EQ(outcome.word(1)[5],
             hash_under_pressure(20, inputs[1][5], inputs[2][5]));
}

TEST_F(Allocate, SlotsAreUsedAgain)
{
   auto stack_words = [&](int rounds) {
      std::string text = "inputs;";

      for (int first = 100; first <= 100 * rounds; first += 100) {
         text += for_each(first, first + 29, "%$ = imad %1, %3, %2;") +
                 for_each(first, first + 29,
                          "local_store %$, 0l, 0l format=i32 mask=x;");
      }

      run(text);
      return info().stack_words;
   };

   settings.register_budget = 24;
   EXPECT_GT(stack_words(1), 0u);
   EXPECT_LE(stack_words(5), stack_words(1) + 4);
}

class Checker : public Pass {
 protected:
   bool accepts(const std::string &before, const std::string &allocated)
   {
      settings.array_bytes = 16;
      parse(before);

      if (shim_check_allocation(shim.get(), expand(allocated).c_str()))
         return true;

      EXPECT_SAYS(shim_error(shim.get()), "do not hold its operands");
      return false;
   }
};

TEST_F(Checker, FollowsValuesThroughRegistersAndTheStack)
{
   auto with = [&](const std::string &middle, const std::string &operands) {
      return accepts("%1 = preload half=2; %2 = rcp %1; %3 = fadd %1, %2",
                     "r1 = preload half=2;" + middle + "; r1 = fadd " +
                        operands);
   };

   const std::string spill = " format=i32 mask=x +spill;";
   const std::string stored = "stack_store r1, 4" + spill + "r1 = rcp r1;";
   const std::string swap = "r2 = rcp r1; r1 = bitop r1, r2 table=6;"
                            "r2 = bitop r1, r2 table=6;";

   EXPECT_TRUE(with("r2 = rcp r1", "r1, r2"));
   EXPECT_TRUE(with("r2 = mov r1; r1 = rcp r1", "r2, r1"));
   EXPECT_TRUE(with(stored + "r2 = stack_load 4" + spill, "r2, r1"));
   EXPECT_TRUE(with(swap + "r1 = bitop r1, r2 table=6", "r2, r1"));

   EXPECT_FALSE(with("r2 = rcp r1", "r2, r1"));
   EXPECT_FALSE(with("r1 = rcp r1", "r1, r1"));
   EXPECT_FALSE(with("r2 = rcp r1", "r1, r3"));
   EXPECT_FALSE(with("r2 = rcp r1; r1h = mov 0l", "r1, r2"));
   EXPECT_FALSE(with("r2l = mov r1l; r1 = rcp r1", "r2, r1"));
   EXPECT_FALSE(with(stored + "r2 = stack_load 8" + spill, "r2, r1"));
   EXPECT_FALSE(with(swap, "r2, r1"));
}

TEST_F(Checker, WantsPreloadsWhereTheyArrive)
{
   EXPECT_FALSE(accepts("%1 = preload half=2", "r2 = preload half=2"));
}

TEST_F(Checker, WantsGroupsWholeAndAligned)
{
   auto in = [&](const std::string &low, const std::string &high) {
      const std::string rest = "]32, 0l, 0l format=i32 mask=xy";

      return accepts("%1 = rcp u1; local_store [%1 5" + rest,
                     low + " = rcp u1;" + high + " = mov 5; local_store [" +
                        low + " " + high + rest);
   };

   EXPECT_TRUE(in("r2", "r3"));
   EXPECT_FALSE(in("r2", "r4"));
   EXPECT_FALSE(in("r3", "r2"));
   EXPECT_FALSE(in("r3", "r4"));
}

TEST_F(Checker, WantsEveryPathToAgree)
{
   auto with = [&](const std::string &then, const std::string &otherwise) {
      return accepts("%1 = preload half=2; if_icmp %1, 0 nest=1;"
                     "then:; %2 = rcp %1; else:; endif:; %3 = phi %2, 7;"
                     "%4 = fadd %1, %3",
                     "r1 = preload half=2; if_icmp r1, 0 nest=1; then:;" +
                        then + "; else:;" + otherwise +
                        "; endif:; r2 = phi _, _; r1 = fadd r1, r2");
   };

   EXPECT_TRUE(with("r2 = rcp r1", "r2 = mov 7"));
   EXPECT_FALSE(with("r3 = rcp r1", "r2 = mov 7"));
   EXPECT_FALSE(with("r2 = rcp r1", "r2 = mov 8"));
   EXPECT_FALSE(with("r2 = rcp r1", ""));
   EXPECT_FALSE(with("r2 = rcp r1", "r2 = mov 7; r1 = mov 7"));
}

TEST_F(Checker, SeesWhatOnlyTheSecondTripWould)
{
   auto into = [&](const std::string &reg) {
      const std::string end =
         ", 0 nest=1; then:; break; else:; endif:; endloop:";

      return accepts("%1 = preload half=2; loop:; %2 = rcp %1; if_icmp %2" +
                        end,
                     "r1 = preload half=2; loop:;" + reg +
                        " = rcp r1; if_icmp " + reg + end);
   };

   EXPECT_TRUE(into("r2"));
   EXPECT_FALSE(into("r1"));

   /* r0l counts the nesting. */
   EXPECT_FALSE(into("r0"));
}

} // namespace
