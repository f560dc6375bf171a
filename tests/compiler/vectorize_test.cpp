/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Vectorize : public OnFormulas {
 protected:
   Vectorize() : OnFormulas("addresses")
   {
      scratch_bytes = 256;
   }

   /* The types of the accesses that remain */
   std::string types(const std::string &text)
   {
      const Listing listing = instructions(text);
      std::string all;

      for (const std::string &line : listing.lines) {
         if (line.rfind("load", 0) == 0 || line.rfind("store", 0) == 0)
            all += (all.empty() ? "" : " ") + line.substr(line.find('.') + 1);
      }

      return all;
   }

   static std::string work(int instructions)
   {
      return "e = y;" + repeat(instructions, "e = fsqrt(e);") + "e;";
   }

   /* So many loads, then other work, and then a neighbour of each */
   static std::string pairs(int count, const std::string &type, int bytes,
                            int first = 0)
   {
      const std::string load = "load_shared[" + type + " base=$](x);";

      return repeat(count, load, first, 32) + work(48) +
             repeat(count, load, first + bytes, 32);
   }
};

TEST_F(Vectorize, LoadsMergeAtTheFirstAndStoresAtTheLast)
{
   expect_rewrites({
      {"load(p + 12); load(p + 4); load[32x2](p + 16)",
       "a = load_agx[32x3 signed](p, 3); a.x; load_agx[signed](p, 1);"
       "vec2(a.y, a.z)"},
      {"load(p + 8); load(p + 4)", "a = load_agx[32x2 signed](p, 1); a.y; a.x"},
      {"store(x, p + 4); store(vec2(y, z), p + 8)",
       "store_agx[signed](vec3(x, y, z), p, 1)"},
      {"load_shared[base=4](x); load_shared(x)",
       "a = load_shared[32x2 base=4](x + -4); a.y; a.x"},
      {"store_shared(h, x); store_shared[base=2](g, x)",
       "store_shared[base=2](vec2(h, g), x + -2)"},
   });

   EXPECT_EQ(sequence("agx|fsqrt", "load(r + 4); fsqrt(x); load(r)"),
             "load_agx.32x2 fsqrt.32");
   EXPECT_EQ(sequence("agx|fsqrt", "store(x, r); fsqrt(x); store(y, r + 4)"),
             "fsqrt.32 store_agx.32x2");
}

TEST_F(Vectorize, AnAccessHasAtMostFourElements)
{
   EXPECT_EQ(types(repeat(5, "load(p + $);", 0, 4)), "32x4 32");
   EXPECT_EQ(types(repeat(6, "store(x, p + $);", 0, 4)), "32x4 32x2");
   EXPECT_EQ(types(repeat(6, "load[8 align_mul=4](p + $);")), "8x4 8x2");
   EXPECT_EQ(types("load[32x3](p); load[32x2](p + 12)"), "32x3 32x2");
}

TEST_F(Vectorize, LoadsMayOverlapButNothingSpansAGap)
{
   EXPECT_EQ(types("load(p); load(p)"), "32");
   EXPECT_EQ(types("load[32x3](p); load(p + 4)"), "32x3");
   EXPECT_EQ(types("load[32x3](p); load(p + 4); load(p + 12)"), "32x4");
   EXPECT_EQ(types("load(p); load(p + 8)"), "32 32");
   EXPECT_EQ(types("load(p); load(p + 2)"), "32 32");
   EXPECT_EQ(types("store(x, p); store(y, p + 8)"), "32 32");
}

TEST_F(Vectorize, OnlyAccessesOfOneKindMerge)
{
   EXPECT_EQ(types("load(p); load[16](p + 4)"), "32 16");
   EXPECT_EQ(types("load(p); load[speculate](p + 4)"), "32 32");
   EXPECT_EQ(
      types("load[invariant](p); load_global_constant[invariant](p + 4)"),
      "32 32");
}

TEST_F(Vectorize, NeighboursAreFoundInAnyOrder)
{
   EXPECT_EQ(types("load(q + 8); load(p + 4); load(q); load(p + 12); load(p);"
                   "load(q + 4); load(p + 8)"),
             "32x3 32x4");
   EXPECT_EQ(types("load(p + 8); load(p + 12); barrier(); load(p + 4);"
                   "load(p + 8); load(p)"),
             "32x2 32x3");
}

TEST_F(Vectorize, HalvesThatStartOnAWordMoveAsWords)
{
   const char *const expected[] = {"16x4",    "16x4 16", "32x3",
                                   "32x3 16", "32x4",    "32x4 16"};

   for (int count = 4; count <= 9; count++) {
      EXPECT_EQ(types("load[16 align_mul=4](p);" +
                      repeat(count - 1, "load[16](p + $);", 2, 2)),
                expected[count - 4]);
   }

   EXPECT_EQ(types(repeat(2, "load[16x4](p + $);", 0, 8)), "16x4 16x4");
   EXPECT_EQ(types(repeat(2, "load_scratch[16x4 align_mul=4](x + $);", 0, 8)),
             "16x4 16x4");
   EXPECT_EQ(types("load[16x4 align_mul=4](p); load[16](p + 2);"
                   "load[16x3](p + 8)"),
             "16x4 16x3");
}

TEST_F(Vectorize, HalvesKeepTheirPlacesInTheWords)
{
   given = "a = load_shared[32x3](x);"
           "b = vec3(unpack_32_2x16_split_x(a.x), unpack_32_2x16_split_y(a.x),"
           "         unpack_32_2x16_split_x(a.y));"
           "e = vec3(unpack_32_2x16_split_y(a.y), unpack_32_2x16_split_x(a.z),"
           "         unpack_32_2x16_split_y(a.z));";

   expect_rewrites({
      {"load_shared[16x3 align_mul=4](x); load_shared[16x3](x + 6)", "b; e"},
      {"store[align_mul=4](vec3(h, g, t), p + 4); store(vec3(g, h, h), p + 10)",
       "store_agx[signed](vec3(pack_32_2x16_split(h, g),"
       "   pack_32_2x16_split(t, g), pack_32_2x16_split(h, h)), p, 1)"},
   });
}

TEST_F(Vectorize, SixtyFourBitsMoveAsTwoWords)
{
   given = "a = load_agx[32x4 signed](p, 1); b = load_agx[32x3 signed](p, 1);";

   expect_rewrites({
      {"load[64x2](p + 4)", "vec2(pack_64_2x32_split(a.x, a.y),"
                            "     pack_64_2x32_split(a.z, a.w))"},
      {"load(p + 4); load[64](p + 8)", "b.x; pack_64_2x32_split(b.y, b.z)"},
      {"store(r, p + 4)", "store_agx[signed](vec2(unpack_64_2x32_split_x(r),"
                          "   unpack_64_2x32_split_y(r)), p, 1)"},
   });
}

TEST_F(Vectorize, AMergedLoadKeepsItsRankForTheAddressesThatItFeeds)
{
   given = "a = load[64 invariant](p); b = load[64](p);";

   EXPECT_COUNT(instructions("load(a + u2u64(amul(x, 4)) + 4)"), "iadd.64", 1);
   EXPECT_COUNT(instructions("load(b + u2u64(amul(x, 4)) + 4)"), "iadd.64", 0);
   EXPECT_COUNT(instructions("if (c) { load(a + u2u64(amul(x, 4)) + 4) }"),
                "iadd.64", 1);
   EXPECT_COUNT(instructions("if (c) { load(b + u2u64(amul(x, 4)) + 4) }"),
                "iadd.64", 0);
}

TEST_F(Vectorize, ALoadPastItsBoundMergesOnlyWithinItsAlignment)
{
   const std::pair<const char *, const char *> alignments[] = {
      {"align_mul=4", "32 32"},
      {"align_mul=8", "32x2"},
      {"align_mul=16 align_offset=8", "32x2"},
      {"align_mul=16 align_offset=12", "32 32"},
   };

   for (auto [alignment, expected] : alignments) {
      given = std::string("a = load[") + alignment + "](p); b = load(p + 4);";

      EXPECT_EQ(types("bounds_agx(a, x, u); b"), expected) << alignment;
      EXPECT_EQ(types("a; bcsel(c, b, 0)"), expected) << alignment;
   }
}

TEST_F(Vectorize, ABoundIsSeenThroughThreeRepackings)
{
   given = "a = load(p); load(p + 4); e = u2u32(u2u16(a));";

   for (const char *use :
        {"bcsel(c, u2u16(e), 0)", "a; fsqrt(a); bcsel(c, a, 0)",
         "bcsel(c, vec2(a, x), 0)"})
      EXPECT_EQ(types(use), "32 32") << use;

   for (const char *use : {"bcsel(c, u2u32(u2u16(e)), 0)", "bcsel(c, a, x)",
                           "bcsel(c, fsqrt(a), 0)", "ffma(a, x, 0.0)"})
      EXPECT_EQ(types(use), "32x2") << use;

   given = "";
   EXPECT_EQ(types("bcsel(c, load_shared(x), 0); load_shared(x + 4)"), "32x2");
}

/* The distance is counted in 16 instructions, with at most 40 such between. */
TEST_F(Vectorize, LoadsFarApartMergeOnlyIfTheyAreUniform)
{
   const std::string first = work(20) + "load_shared(x);";

   EXPECT_EQ(types(first + work(670) + "load_shared[base=4](x)"), "32x2");
   EXPECT_EQ(types(first + work(671) + "load_shared[base=4](x)"), "32 32");
   EXPECT_EQ(types("load_shared[base=4](x);" + work(671) + "load_shared(x)"),
             "32 32");
   EXPECT_EQ(
      types("load[invariant](p);" + work(700) + "load[invariant](p + 4)"),
      "32x2");
}

TEST_F(Vectorize, MergingAddsAtMost72HalvesOfPressure)
{
   EXPECT_COUNT(instructions(pairs(40, "32", 4)), "32x2", 36);
   EXPECT_COUNT(instructions(pairs(75, "16", 2)), "16x2", 72);
}

TEST_F(Vectorize, AShaderThatIsShortOfRegistersGetsOnlyEightHalves)
{
   settings.workgroup_size = 1024;

   EXPECT_COUNT(instructions(pairs(10, "32", 4)), "32x2", 4);
   EXPECT_COUNT(instructions(pairs(10, "32x2", 8)), "32x4", 2);
   EXPECT_COUNT(instructions(pairs(10, "16", 2)), "16x2", 8);
   EXPECT_COUNT(instructions(pairs(10, "8", 1)), "8x2", 8);

   /* Live ranges that do not overlap do not add up. */
   EXPECT_COUNT(instructions(pairs(4, "32", 4) + pairs(4, "32", 4, 512)),
                "32x2", 8);
}

TEST_F(Vectorize, OnlyWholeIntervalsBetweenTwoLoadsCount)
{
   settings.workgroup_size = 1024;

   /* Five more loads start at instruction 31, or in the third interval. */
   for (int between : {26, 27}) {
      const std::string load = "load_shared[base=$](x);";

      EXPECT_COUNT(instructions(repeat(5, load, 0, 32) + work(between) +
                                repeat(5, load, 4, 32)),
                   "32x2", between == 26 ? 5 : 4);
   }
}

TEST_F(Vectorize, NothingPassesAnAccessToTheSameWord)
{
   given = "a = p + u2u64(amul(load_subgroup_invocation(), 8));";

   for (const char *text :
        {"b = load(a); store(x, a + 4); load(a + 4); b",
         "store(x, a); store(load(a), a + 4); load(a + 4)",
         "store(y, a + 4); store(y, a); store(x, a + 4); load(a + 4)"}) {
      Outcome outcome = outcome_of(text);

      EXPECT_EQ(outcome.word(1), inputs[1]) << text;
      EXPECT_EQ(outcome.memory[2 * 7 + 1], inputs[1][7]) << text;
   }
}

} // namespace
