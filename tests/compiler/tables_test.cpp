/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Tables : public OnFormulas {
 protected:
   Tables() : OnFormulas("tables")
   {
   }

   /* Stores words of 100 plus their offsets, within so many loops. */
   std::string table(int words, int loops = 0)
   {
      scratch_bytes = 4 * words;
      return in_loops(loops, repeat(words, "store_scratch($+100, $);", 0, 4));
   }

   static std::string in_loops(int depth, const std::string &text)
   {
      return repeat(depth, "loop {") + text +
             repeat(depth, "; if (c) { break } };");
   }

   /* A search among two entries */
   static std::string either(const std::string &index_and_limit, int low,
                             int high)
   {
      return "if (ult(" + index_and_limit + ")) {}; phi(" +
             std::to_string(low) + ", " + std::to_string(high) + ");";
   }

   bool is_searched(const std::string &text)
   {
      return !instructions(text).count("scratch");
   }

   unsigned branches(const std::string &text)
   {
      EXPECT_TRUE(is_searched(text)) << text;
      return instructions(text).count("^if");
   }
};

TEST_F(Tables, ALoadBecomesABalancedSearch)
{
   expect_rewrites({
      {table(4) + "load_scratch(x)",
       "if (ult(x, 8)) { if (ult(x, 4)) {}; a = phi(100, 104) }"
       "else { if (ult(x, 12)) {}; b = phi(108, 112) }; phi(a, b)"},
      {"load_scratch(12);" + table(4), "112"},
      {table(4) + "load_scratch(0)", "100"},
   });
}

TEST_F(Tables, OnlyTheEntriesThatTheIndexReachesAreSearched)
{
   given = "i = iand(x, 1); j = iand(x, 7);";

   expect_rewrites({
      {table(8) + "load_scratch(i * 4)", either("i, 1", 100, 104)},
      {table(8) + "load_scratch(i * 12 + 8)", either("i, 1", 108, 120)},
      {table(8) + "load_scratch((i + 1) * 2 * 4)", either("i, 1", 108, 116)},
      {table(8) + "load_scratch(j * 12 + 16)", either("j, 1", 116, 128)},
   });
}

TEST_F(Tables, AnOffsetThatMayWrapIsSearchedAsItIs)
{
   given = "i = iand(x, 1);";

   for (std::string offset :
        {"x * 4", "i * 4 + -4", "i * 4 + 8", "i * 4 + iand(y, 1) * 4",
         "i * 0x80000000", "i * 0", "u2u16(i) * 4"}) {
      expect_rewrites({{table(2) + "load_scratch[align_mul=8](" + offset + ")",
                        either(offset + ", 4", 100, 104)}});
   }

   EXPECT_EQ(branches(table(2) + "load_scratch(8)"), 1u);
   EXPECT_EQ(branches(table(2) + "load_scratch(-4)"), 1u);
}

TEST_F(Tables, LoadsAndStoresOfAnySizeSeeTheSameBytes)
{
   scratch_bytes = 8;

   for (std::string stores :
        {repeat(2, "store_scratch(const[64](0x0807060504030201), 0);"),
         std::string(
            "store_scratch(0x08070605, 4); store_scratch(0x04030201, 0);"
            "store_scratch(const[16](0x0403), 2);")}) {
      expect_rewrites({
         {stores + "load_scratch[8](2)", "const[8](3)"},
         {stores + "load_scratch[16x2](2)",
          "vec2(const[16](0x0403), const[16](0x0605))"},
         {stores + "load_scratch[32x2](4)", "vec2(0x08070605, 0)"},
      });
   }
}

TEST_F(Tables, TheStackStaysUnlessEachByteHasOneConstant)
{
   for (const char *store :
        {"store_scratch(x, 0)", "store_scratch(100, x)",
         "store_scratch(101, 0)", "store_scratch(0x1000064, 0)",
         "store_scratch(const[8](0), 16)"})
      expect_unchanged({table(4) + store + "; load_scratch(y)"});

   EXPECT_TRUE(
      is_searched(table(4) + "store_scratch(100, 0); load_scratch(y)"));
}

TEST_F(Tables, LoadsWithOneIndexInOneBlockShareASearch)
{
   given = table(32) + "i = iand(x, 1); load_scratch(i * 8);";

   EXPECT_EQ(branches("load_scratch[32x2](i * 16 + 4)"), 1u);
   EXPECT_EQ(branches("load_scratch(iand(y, 1) * 8)"), 2u);
   EXPECT_EQ(branches("load_scratch(i * 8 + 120)"), 1u);
   EXPECT_EQ(branches("if (c) { load_scratch(i * 8 + 4) }"), 3u);

   given = "i = iand(x, 1);";
   expect_rewrites({
      {table(8) + "load_scratch[32x2](i * 8); load_scratch(i * 4 + 20)",
       "if (ult(i, 1)) {}; vec2(phi(100, 108), phi(104, 112)); phi(120, 124)"},
      {table(8) + "load_scratch(i * 8 + 28); load_scratch(i * 8)",
       "a = 128; if (ult(i, 1)) {}; a; phi(100, 108)"},
   });
}

TEST_F(Tables, ASearchYieldsAtMost32Values)
{
   given = table(32) + "i = iand(x, 1);" +
           repeat(7, "load_scratch[32x4](i * 16 + $);", 0, 16);

   EXPECT_EQ(branches("load_scratch[32x4](i * 4)"), 1u);
   EXPECT_EQ(branches("load_scratch[32x4](i * 4); load_scratch(i * 8)"), 2u);
}

/* A stored word costs 4, and an entry 3 and 1 for each of its values. */
TEST_F(Tables, SearchingMustCostNoMoreThanStoring)
{
   const std::string pair = "load_scratch[32x2](iand(x, 3) * 4)";

   EXPECT_TRUE(is_searched(table(5) + pair));
   EXPECT_FALSE(is_searched(table(4) + pair));
   EXPECT_TRUE(is_searched(table(8) + "load_scratch(x)"));
   EXPECT_FALSE(is_searched(table(8) + "load_scratch(x); load_scratch(0)"));

   steps = "simplify,tables";
   scratch_bytes = 16;
   EXPECT_TRUE(
      is_searched("store_scratch(vec4(1, 2, 3, 4), 0); load_scratch(x)"));
}

TEST_F(Tables, EachOfUpToFourLoopsCountsEightfold)
{
   const std::string load = "load_scratch(iand(x, 1) * 4)";

   EXPECT_TRUE(is_searched(table(16) + in_loops(1, load)));
   EXPECT_FALSE(is_searched(table(15) + in_loops(1, load)));
   EXPECT_TRUE(is_searched(table(2) + "if (c) {" + load + "}"));
   EXPECT_FALSE(is_searched(table(2, 3) + in_loops(4, load)));
   EXPECT_TRUE(is_searched(table(2, 4) + in_loops(5, load)));
}

TEST_F(Tables, TheSearchesTakeAtMostFourInstructionsForEachByte)
{
   given =
      table(4, 1) +
      "load_scratch(x); load_scratch(y); load_scratch(z); load_scratch(w);";

   EXPECT_TRUE(is_searched(""));
   EXPECT_FALSE(is_searched("load_scratch(0)"));
}

TEST_F(Tables, NoTableIsLargerThanAStack)
{
   for (unsigned bytes : {128 * 1024, 128 * 1024 + 4}) {
      scratch_bytes = bytes;
      EXPECT_EQ(is_searched("store_scratch(1, 0); load_scratch(0)"),
                bytes == 128 * 1024);
   }
}

TEST_F(Tables, AConstantTableNeedsNoStack)
{
   const std::string load = "load_scratch(iand(x, 7) * 4)";

   EXPECT_EQ(outcome_of(table(8) + load).word(1), lanes_of([&](unsigned lane) {
                return 100 + inputs[1][lane] % 8 * 4;
             }));
   EXPECT_EQ(info().stack_words, 0u);

   expect_same_without("tables", table(8) + "store_scratch(y, 0);" + load);
}

} // namespace
