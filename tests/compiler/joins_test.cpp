/* SPDX-License-Identifier: MIT */

/* The registers of phis, and of the matrix accumulators that they carry. */

#include <numeric>

#include "regalloc_fixture.h"

namespace {

class Joins : public Allocator {
 protected:
   /* Where %20 is at the end */
   std::string phi_register(const std::string &text)
   {
      allocate(text + "; local_store %20, 99l, 0l "
                      "format=i32 mask=x");
      return first_register("99l");
   }
};

TEST_F(Joins, AnEmptyElseStaysEmpty)
{
   auto with = [&](const std::string &otherwise) {
      return allocate("%1 in 2; if; %10 = new; keep %1; else:;" + otherwise +
                      "endif:; %20 = phi %10, %1; keep %20")
         .without("local_|if_")
         .opcodes();
   };

   EXPECT_EQ(with(""), "then: bitop else: endif:");
   EXPECT_EQ(with("keep 7;"), "then: else: bitop endif:");
}

TEST_F(Joins, APhiTakesTheFirstOfItsSourcesRegistersThatIsFree)
{
   const std::string start = "%1 in 8; %2 in 12; if; else:; keep 7; endif:;";

   EXPECT_EQ(phi_register(start + "%20 = phi %1, %2"), "r4");
   EXPECT_EQ(phi_register(start + "%20 = phi %2, %1"), "r6");
   EXPECT_EQ(phi_register(start + "%20 = phi 1, %2"), "r6");
   EXPECT_EQ(phi_register(start + "%20 = phi %1, %2; keep %1"), "r6");
   EXPECT_EQ(phi_register(start + "%20 = phi 1, 2"), "r1");

   EXPECT_EQ(moves(start + "%20l = phi %1h, 7l; keep %20l"), 0u);
   EXPECT_EQ(moves("%1 in 8; if; else:; endif:; %20l = phi %1h, 7l; keep %20l"),
             0u);
   EXPECT_EQ(moves(start + "%20 = phi 1, 2; export %20 half=20"), 0u);
}

TEST_F(Joins, PhisThatCanStayChooseFirst)
{
   EXPECT_EQ(
      moves("%1 in 2; if; else:; endif:; %19 = phi 1, 2; %20 = phi %1, %1;"
            "keep %19; keep %20"),
      0u);
}

/* Each half of %1 is no member of the phi's web, so only the edge leads there.
 */
TEST_F(Joins, OnlyTheFirstFourExitsOfALoopAreTried)
{
   auto moves_with = [&](const std::string &sources) {
      return moves("%1 in 8; loop:; leave; leave; leave; leave; until;"
                   "%20l = phi " +
                   sources + "; keep %20l");
   };

   EXPECT_EQ(moves_with("0l, 0l, 0l, %1h, 0l"), 0u);
   EXPECT_EQ(moves_with("0l, 0l, 0l, 0l, %1h"), 1u);
}

TEST_F(Joins, APhiCostsOccupancyBeforeItSpills)
{
   /* The pressure fits in 104 halves, but no whole word of them is free. */
   std::vector<int> words(49);
   std::iota(words.begin(), words.end(), 3);

   EXPECT_EQ(
      phi_register("%1l in 2; %2l in 4;" +
                   occupying(words, "if; else:; endif:; %20 = phi 1, 2") +
                   "keep %1l; keep %2l"),
      "r52");
}

TEST_F(Joins, LaterPassesAreToldWhatOutlivesTheEntryBlock)
{
   auto live = [&](const std::string &text) {
      std::vector<unsigned> halves;

      allocate(text);
      for (unsigned half = 0; half < 16; half++) {
         if (shim_is_live_after_entry(shim.get(), half))
            halves.push_back(half);
      }

      return halves;
   };

   EXPECT_EQ(
      live("%1 in 8; %2l in 5; %3 in 12; keep %3; if; %4 = new; keep %1;"
           "else:; endif:; keep %2l; %5 = new; if; keep %5; else:; endif:"),
      std::vector({5u, 8u, 9u}));
   EXPECT_EQ(live("%1 in 8; loop:; %2 = phi %1, 7; keep %2; keep %1; until"),
             std::vector({2u, 3u, 8u, 9u}));
}

class Accumulators : public Allocator {
 protected:
   static std::string multiply(const std::string &results, const std::string &c)
   {
      return "[" + results +
             "]32 = simd_matrix_ffma [%1l %1h]16, [%2l %2h]16, [" + c + "]32;";
   }

   /* A loop whose accumulator starts as these two values */
   static std::string loop(const std::string &first, const std::string &second)
   {
      return "loop:; %20 = phi " + first + ", %22; %21 = phi " + second +
             ", %23;" + multiply("%22 %23", "%20 %21") +
             "until; keep [%22 %23]32;";
   }

   /* The copies that are made for it, whether or not they come to be moves */
   unsigned copies(const std::string &body)
   {
      read(factors + body);
      require(shim_run(shim.get(), "allocate", "allocate"));

      EXPECT_COUNT(program().between("^loop", "^endloop"), "mov|bitop", 0);
      return program().count("mov");
   }

   const std::string factors = "%1 in 2; %2 in 4;";
};

TEST_F(Accumulators, OnlyAStartingValueThatIsWantedElsewhereIsCopied)
{
   const std::string two = "%10 = new; %11 = new;";
   const std::string product = multiply("%10 %11", "0 0");

   EXPECT_EQ(copies(two + loop("%10", "%11")), 0u);
   EXPECT_EQ(copies(two + "keep %10;" + loop("%10", "%11")), 1u);
   EXPECT_EQ(copies(two + loop("%10", "%10")), 2u);
   EXPECT_EQ(copies("[%10 %11]32 = new;" + loop("%10", "%11")), 2u);

   /* Two of these put the zeros in place. */
   EXPECT_EQ(copies(product + loop("%10", "%11")), 2u);
   EXPECT_EQ(copies(product + loop("%11", "%11")), 2 + 1u);
}

TEST_F(Accumulators, AreFollowedBackThroughPhis)
{
   const std::string join = "[%8 %9]32 = new; if; else:; endif:;"
                            "%10 = phi %8, %8; %11 = phi %9, %9;";

   EXPECT_EQ(copies(join + loop("%10", "%11")), 4u);

   /* A phi of a factor is none. */
   EXPECT_EQ(
      copies("[%8 %9]32 = new; loop:; %20 = phi %8, %20; %21 = phi %9, %21;"
             "[%28 %29 %30 %31]32 = new; [%22 %23]32 = simd_matrix_ffma "
             "[%20 %21]32, [%28 %29]32, [%30 %31]32; keep [%22 %23]32; until"),
      0u);
}

TEST_F(Accumulators, AResultStaysWhereItsAccumulatorWas)
{
   const std::string start = factors + "%3 in 16; %4 in 18;";

   allocate(start + multiply("%10 %11", "%3 %4") + "keep %10; keep %11");
   EXPECT_EQ(first_register("matrix"), "r8");

   allocate(start + multiply("%10 %11", "%3 %4") + "keep %10; keep %3");
   EXPECT_EQ(first_register("matrix"), "r4");

   allocate(start + multiply("%10 %11", "%3 %3") + "keep %10; keep %11");
   EXPECT_EQ(first_register("matrix"), "r8");

   /* It goes home, if it has a home. */
   allocate(factors + "%3 in 16; %4 in 20;" + multiply("%10 %11", "%4 %4") +
            "export %10 half=24; export %11 half=26");
   EXPECT_EQ(first_register("matrix"), "r12");
}

/* A and B die, but the results must displace something else. */
TEST_F(Accumulators, AResultNeverTakesTheRegistersOfAFactor)
{
   settings.register_budget = 24;
   allocate("%1 in 0; %2 in 4;" +
            occupying({4, 5, 6, 7, 8, 9, 10, 11},
                      multiply("%10 %11", "%110 %111") + "keep %10; keep %11"));
   EXPECT_EQ(first_register("matrix"), "r4");
}

TEST_F(Accumulators, AnAccumulatorIsDefinedWhereItsResultIsWanted)
{
   const std::string start = factors + "%10 = new; %11 = new;";
   const std::string exports = "export %12 half=24; export %13 half=26";

   expect_placements({
      {start + multiply("%12 %13", "%10 %11") + exports, "r12", 0},
      {start + multiply("%12 %13", "%10 0") + exports, "r12", 0},
      {start + multiply("%12 %13", "%10 %11") + "keep %10; keep %11;" + exports,
       "r4", 0},
      {start + multiply("%12 %13", "%10 %10") + exports, "r5", 1},
   });
}

} // namespace
