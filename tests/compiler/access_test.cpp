/* SPDX-License-Identifier: MIT */

/* Which accesses are found to be neighbours, and free to pass each other. */

#include "formula.h"

namespace {

class Access : public OnFormulas {
 protected:
   Access() : OnFormulas("addresses")
   {
      given = "e = u2u64(x); o = amul(x, 16); a = load_exported_agx[32x2]();";
      scratch_bytes = 256;
   }

   /* Each pair is two addresses, of which the second is 4 bytes higher. */
   void expect_merged(bool merged, const std::string &load,
                      std::initializer_list<Rewrite> pairs)
   {
      for (const auto &[low, high] : pairs) {
         const std::string text =
            load + "(" + low + ");" + load + "(" + high + ")";

         EXPECT_COUNT(instructions(text), "^load.*32x2", merged) << text;
      }
   }

   bool loads_pass(const std::string &between, const std::string &flags = "")
   {
      return instructions("load[" + flags + "](p);" + between + "; load[" +
                          flags + "](p + 4)")
         .count("load_agx.32x2");
   }

   bool stores_pass(const std::string &between)
   {
      return instructions("store(x, p);" + between + "; store(y, p + 4)")
         .count("store_agx.32x2");
   }
};

TEST_F(Access, SumsAreComparedHoweverTheyAreWritten)
{
   expect_merged(true, "load",
                 {{"p + r", "4 + r + p"},
                  {"p + e * 4", "p + (e + 1) * 4"},
                  {"p + 4 * e", "p + ishl(e, 66) + 4"},
                  {"p + e * 4", "p + e * 2 * 2 + 4"},
                  {"p + e * 3 + e", "p + amul(e, 4) + 4"},
                  {"p + (r + 1) * 4", "p + r * 4 + 8"},
                  {"p + r + -4", "p + r"}});
   expect_merged(true, "load_shared",
                 {{"a.x + a.y", "a.y + a.x + 4"},
                  {"x + -4", "x"},
                  {"h + -4", "h"},
                  {"u2u16(x * 4)", "u2u16(x * 4 + 4)"},
                  {"x * 8 + 4", "(x + 1) * 2 * 4"}});
}

TEST_F(Access, AnyDifferenceButTheConstantKeepsThemApart)
{
   expect_merged(false, "load",
                 {{"p", "q + 4"},
                  {"p", "p + q + 4"},
                  {"p + q", "p + 4"},
                  {"p + r", "p + r * 2 + 4"},
                  {"p + r * 4", "p + (r + 1) * 2 * 2"},
                  {"p + e * 4", "p + e * 8 + 4"},
                  {"p + e * 4", "p + i2i64(x) * 4 + 4"},
                  {"p + e * 4", "p + u2u64(y) * 4 + 4"},
                  {"p + u2u64(8)", "p + u2u64(16) + 4"},
                  {"p + ishl(const[64](4), x)", "p + e * 4 + 4"}});
   expect_merged(false, "load_shared",
                 {{"a.x", "a.y + 4"}, {"x * 4", "ishl(2, x) + 4"}});
}

TEST_F(Access, OnlyOffsetsIntoOneVariableAreTakenNotToWrapApart)
{
   expect_merged(true, "load",
                 {{"p + u2u64(o + 4)", "p + u2u64(o + 8)"},
                  {"p + u2u64(o + 8) + 4", "p + u2u64(o + 4) + 12"},
                  {"p + u2u64(amul(x, 4))", "p + u2u64(amul(x + 1, 4))"},
                  {"p + u2u64(o + y * 4)", "p + u2u64(o + (y + 1) * 4)"},
                  {"p + u2u64(o + 0x1ffffff8)", "p + u2u64(o + 0x1ffffffc)"}});
   expect_merged(false, "load",
                 {{"p + u2u64(x * 16 + 4)", "p + u2u64(x * 16 + 8)"},
                  {"p + u2u64(o * 2 + 4)", "p + u2u64(o * 2 + 8)"},
                  {"p + i2i64(o + 4)", "p + i2i64(o + 8)"},
                  {"p + u2u64(o + 4) * 2", "p + u2u64(o + 8) * 2"},
                  {"p + u2u64(amul(h, 8) + 4)", "p + u2u64(amul(h, 8) + 8)"},
                  {"p + u2u64(o + 0x20000000)", "p + u2u64(o + 0x20000004)"}});
}

TEST_F(Access, ASumIsTakenApartOnlySoFar)
{
   const std::string six = "x + y + z + w + u + v";

   expect_merged(true, "load_shared",
                 {{six, six + " + 4"},
                  {"x + 44", "x" + repeat(12, " + 4")},
                  {"x * 16 + 12", "(x + 2) * 2 * 4 + x * 8"}});
   expect_merged(false, "load_shared",
                 {{six + " + k", six + " + k + 4"},
                  {"x + 48", "x" + repeat(13, " + 4")},
                  {"x * 8 + 4", "(x + 1) * 2 * 2 * 2"}});
}

TEST_F(Access, InterleavedFamiliesAreToldApart)
{
   for (std::string address :
        {"p + r + b$", "p + u2u64(i$) * 4", "b$", "p + u2u64(amul(i$, 16))"}) {
      const std::string text = repeat(6, "i$ = ixor(x, $); b$ = ixor(r, $);") +
                               repeat(6, "load(" + address + ");") +
                               repeat(6, "load(" + address + " + 4);");

      /* The table of families is small, and may forget one. */
      EXPECT_GE(instructions(text).count("load_agx.32x2"), 5u) << address;
   }

   EXPECT_EQ(sequence("load", "load_shared(x); load_scratch(x);"
                              "load_shared(x + 4); load_scratch(x + 4)"),
             "load_shared.32x2 load_scratch.32x2");
   EXPECT_EQ(sequence("load", "load_shared(a.x); load_shared(a.y);"
                              "load_shared(a.x + 4); load_shared(a.y + 4)"),
             "load_shared.32x2 load_shared.32x2");
}

TEST_F(Access, ALoadPassesReadsAndOtherSpaces)
{
   for (const char *between :
        {"load(q)", "store_shared(x, y)", "store_scratch(x, y)",
         "load_subgroup_invocation()", "load_shared[volatile](x)"})
      EXPECT_TRUE(loads_pass(between)) << between;

   for (const char *between : {"store(x, q)", "global_atomic(q, x)",
                               "load[coherent](q)", "barrier()"}) {
      EXPECT_FALSE(loads_pass(between)) << between;
      EXPECT_TRUE(loads_pass(between, "invariant")) << between;
   }
}

TEST_F(Access, LoadsAfterAStoreMergeAmongThemselves)
{
   EXPECT_EQ(sequence("agx", "load(p); store(x, q); load(p + 8); load(p + 4)"),
             "load_agx.32 store_agx.32 load_agx.32x2");
   EXPECT_EQ(sequence("shared", "load_shared(x); barrier(); load_shared(x + 4);"
                                "load_shared(x + 8)"),
             "load_shared.32 load_shared.32x2");
}

TEST_F(Access, AStorePassesOnlyWhatCannotSeeIt)
{
   for (const char *between :
        {"", "load_global_constant(q)", "load_shared(x)", "store_shared(x, y)"})
      EXPECT_TRUE(stores_pass(between)) << between;

   for (const char *between : {"load(q)", "load(p)", "store(x, q)", "barrier()",
                               "load_shared[coherent](x)"})
      EXPECT_FALSE(stores_pass(between)) << between;
}

TEST_F(Access, StoresMergeOnlyGoingUp)
{
   EXPECT_EQ(sequence("store", "store(x, p + 4); store(y, p); store(z, p + 4)"),
             "store_agx.32 store_agx.32x2");
   EXPECT_EQ(sequence("store", "store(a, p); store(y, p + 4)"),
             "store_agx.32x2 store_agx.32");
   EXPECT_EQ(sequence("store", "store(a, p); store(y, p + 8)"),
             "store_agx.32x3");
}

TEST_F(Access, VolatileCoherentAndAtomicAccessesStayApart)
{
   EXPECT_FALSE(loads_pass("", "volatile"));
   EXPECT_FALSE(loads_pass("", "coherent"));
   EXPECT_FALSE(loads_pass("", "coherent invariant"));
   EXPECT_EQ(
      sequence("agx", "store[coherent](x, p); store[coherent](y, p + 4)"),
      "store_agx.32 store_agx.32");
   EXPECT_EQ(sequence("agx", "global_atomic(p, x); global_atomic(p + 4, y)"),
             "global_atomic_agx.32 global_atomic_agx.32");
}

} // namespace
