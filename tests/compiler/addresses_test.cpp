/* SPDX-License-Identifier: MIT */

#include "formula.h"

namespace {

class Addresses : public OnFormulas {
 protected:
   Addresses() : OnFormulas("addresses")
   {
      given = "e = u2u64(x); o = amul(x, 64);";
   }

   /* Of a load in a shader that has a bounds check */
   void expect_checked_index(const std::string &offset,
                             const std::string &index)
   {
      const std::string check = "ult(amul(y, 4), v);";

      expect_rewrites({{check + "load(p + u2u64(" + offset + "))",
                        check + "load_agx[signed](p, " + index + ")"}});
   }

   /* Whether the base and the index are added up for all the loads */
   bool sums_once(const std::string &loads)
   {
      return instructions(loads).count("u2u64");
   }
};

/* An intrinsic's `base` is its shift: the index counts 1, 2 or 4 elements. */
TEST_F(Addresses, AConstantIsAnImmediateIndexWithTheLargestShift)
{
   expect_rewrites({
      {"load(p + 4)", "load_agx[signed](p, 1)"},
      {"load(r + 24)", "load_agx[signed base=1](r, 3)"},
      {"load(p + 64)", "load_agx[signed base=2](p, 4)"},
      {"load(p + -16)", "load_agx[signed base=2](p, -1)"},
      {"load[16](p + 12)", "load_agx[16 signed base=1](p, 3)"},
      {"load[8](p + 3)", "load_agx[8 signed](p, 3)"},
      {"load(p + 2)", "load_agx[signed](p + 2, 0)"},
      {"load(p + 0x80000004)", "load_agx[signed](p + 0x80000004, 0)"},
      {"load(const[64](20))", "load_agx[signed](const[64](0), 5)"},
   });
}

TEST_F(Addresses, EachKindOfAccessKeepsItsOperandsAndQualifiers)
{
   expect_rewrites({
      {"load_global_constant[32x2 speculate](p + e * 4)",
       "load_constant_agx[32x2 speculate](p, x)"},
      {"store[coherent](h, p + e * 4)", "store_agx[coherent base=1](h, p, x)"},
      {"global_atomic[atomic_op=3](p + e * 4, y)",
       "global_atomic_agx[atomic_op=3](p, x, y)"},
      {"global_atomic_swap[atomic_op=9](p + e * 4, y, z)",
       "global_atomic_swap_agx[atomic_op=9](p, x, y, z)"},
   });
}

TEST_F(Addresses, AnAtomicHasNoShift)
{
   expect_rewrites({
      {"global_atomic(p + 16, y)", "global_atomic_agx[signed](p, 4, y)"},
      {"global_atomic(p + u2u64(o), y)",
       "global_atomic_agx[signed](p, x * 16, y)"},
      {"global_atomic(p + e * 8, y)",
       "global_atomic_agx[signed](p + e * 8, 0, y)"},
   });
}

TEST_F(Addresses, AScaledIndexNeedsNoWideAddition)
{
   expect_rewrites({
      {"load(p + e * 4)", "load_agx(p, x)"},
      {"load(8 * e + p)", "load_agx[base=1](p, x)"},
      {"load(p + ishl(e, 4))", "load_agx[base=2](p, x)"},
      {"load(p + i2i64(x) * 4)", "load_agx[signed](p, x)"},
      {"load[8](p + i2i64(x))", "load_agx[8 signed](p, x)"},
      {"load[8](p + e)", "load_agx[8](p, x)"},
      {"load[8](p + u2u64(h))", "load_agx[8](p, u2u32(h))"},
      {"load(p + i2i64(h) * 4)", "load_agx[signed](p, i2i32(h))"},
      {"load(r + u2u64(u) * 4)", "load_agx(r, u)"},
   });
}

TEST_F(Addresses, AnyOtherScaleGoesIntoTheBase)
{
   for (std::string sum : {"p + e * 32", "p + e * 12", "p + e * 2", "p + e",
                           "p + i2i64(x) * 12", "p + r * -4", "e * 4"}) {
      expect_rewrites(
         {{"load(" + sum + " + 4)", "load_agx[signed](" + sum + ", 1)"}});
   }
}

TEST_F(Addresses, TheTermThatChangesMostOftenIsTheIndex)
{
   expect_rewrites({
      {"a = u2u64(u); load(p + a + u2u64(y) * 4)", "load_agx(p + u2u64(u), y)"},
      {"load(p + e * 4 + u2u64(u))", "load_agx(p + u2u64(u), x)"},
      {"load(r + e * 4 + u2u64(u) + p)", "load_agx(p + u2u64(u) + r, x)"},
   });
}

TEST_F(Addresses, AUniformAddressIsSummedForThePreamble)
{
   expect_rewrites({{"load(p + u2u64(u) * 4 + 4)",
                     "load_agx[signed](p + u2u64(u) * 4, 1)"}});
}

TEST_F(Addresses, AProductThatCannotWrapNeedsNoMask)
{
   expect_rewrites({
      {"load(p + u2u64(amul(x, 4)))", "load_agx[signed](p, x)"},
      {"load(p + u2u64(amul(x, 12)))", "load_agx[signed](p, x * 3)"},
      {"load(p + u2u64(o))", "load_agx[signed base=2](p, x * 4)"},
      {"load(p + u2u64(amul(x + 1, 4)))", "load_agx[signed](p, x + 1)"},
      {"load[16](p + u2u64(amul(x, 2)))", "load_agx[16 signed](p, x)"},
      {"load[8](p + u2u64(amul(x, 3)))", "load_agx[8](p, amul(x, 3))"},
      {"load(p + u2u64(amul(x, 2)) + 4)",
       "load_agx[signed](p + i2i64(x) * 2, 1)"},
   });
}

TEST_F(Addresses, AnyOtherOffsetIsMaskedWhereItWouldWrap)
{
   expect_rewrites({
      {"load(p + u2u64(x * 4))", "load_agx[signed](p, iand(x, 0x3fffffff))"},
      {"load[16](p + u2u64(x * 2))",
       "load_agx[16 signed](p, iand(x, 0x7fffffff))"},
      {"load(p + u2u64(x * 16 + 32))",
       "load_agx[signed base=2](p, iand(x + 2, 0x0fffffff))"},
      {"load(p + u2u64(o + -4))",
       "load_agx[signed](p, iand(x * 16 + -1, 0x3fffffff))"},
      {"load(p + u2u64(amul(x, -4)))",
       "load_agx[signed](p, iand(x * -1, 0x3fffffff))"},
      {"load(p + u2u64(x * 8 + y * 4 + inot(u) * 8))",
       "load_agx[signed](p, iand(inot(u) * 2 + x * 2 + y, 0x3fffffff))"},
      {"load(p + u2u64(x * 2) + 4)", "load_agx[signed](p + u2u64(x * 2), 1)"},
   });
}

TEST_F(Addresses, AnOffsetThatIsComputedAnywayIsShiftedDown)
{
   expect_rewrites({{"a = x * 8; load(p + u2u64(a)); a",
                     "load_agx[signed base=1](p, ushr(x * 8, 3)); x * 8"}});
}

TEST_F(Addresses, AProductWrapsOnceAnyComparisonMaySeeOne)
{
   given += "load(p + u2u64(amul(y, 4)));";

   for (const char *text : {"ult(o, u)", "ieq(u, inot(o + 4))",
                            "bounds_agx(z, o, u)", "if (c) {}; phi(z, o + 4)"})
      EXPECT_COUNT(instructions(text), "ushr", 1) << text;

   for (const char *text : {"o + 4", "ult(x, u); o", "ult(x * 64, u)",
                            "ult(amul(r, 4), p)", "if (c) {}; phi(x, z); o"})
      EXPECT_COUNT(instructions(text), "ushr|iand", 0) << text;
}

TEST_F(Addresses, AnIndexThatIsClampedToTheBufferCannotWrap)
{
   given = "n = ushr(u, 2); i = bcsel(ult(x, n), x, 0);";
   expect_checked_index("amul(i, 4)", "i");
   expect_checked_index("amul(i, 12)", "ushr(i * 12, 2)");

   for (std::string index :
        {"bcsel(ult(x, n), x, 1)", "bcsel(ult(x, n), x, y)",
         "bcsel(ult(y, n), x, 0)", "bcsel(ilt(x, n), x, 0)",
         "bcsel(ult(x, ushr(u, 1)), x, 0)", "bcsel(ult(x, ushr(u, 33)), x, 0)",
         "bcsel(ult(x, ushr(u, v)), x, 0)", "bcsel(ult(x, ishr(u, 2)), x, 0)",
         "umin(x, n)"})
      expect_checked_index("amul(" + index + ", 4)",
                           "ushr(" + index + " * 4, 2)");
}

TEST_F(Addresses, CheckedFieldsOfAnAlignedElementShareItsOffset)
{
   given += "ult(o, u); i = ushr(x * 64, 4); j = ushr(x * 64, 2);";

   expect_rewrites({
      {"load(p + u2u64(o))", "load_agx[signed base=2](p, i)"},
      {"load(p + u2u64(o + 60))", "load_agx[signed base=2](p + 60, i)"},
      {"load(p + u2u64(o + 8)); load(p + u2u64(o + 20))",
       "load_agx[signed](p + 8, j); load_agx[signed](p + 20, j)"},
      {"load[8](p + u2u64(o + 1)); load[8](p + u2u64(o + 4))",
       "a = ushr(x * 64, 1); load_agx[8 signed base=1](p + 1, a);"
       "load_agx[8 signed base=1](p + 4, a)"},
      {"load[16](p + u2u64(amul(x, 2)))",
       "load_agx[16 signed](p, ushr(x * 2, 1))"},
   });

   /* These could wrap apart, or would need a 64-bit addition in each lane. */
   for (const char *loads :
        {"load(p + u2u64(o + 64))", "load(p + u2u64(o + -4))",
         "load(p + u2u64(o + 8)); load(p + u2u64(o + 64))",
         "load(p + u2u64(o + 8)); load(p + u2u64(o + -4))",
         "load(p + u2u64(amul(x + 1, 64) + 4))", "load(p + u2u64(o + y * 64))",
         "load(r + u2u64(o + 4))"})
      EXPECT_COUNT(instructions(loads), "iand", 1) << loads;

   EXPECT_COUNT(instructions("load[8](p + u2u64(amul(x, 3)))"), "ushr", 0);
}

TEST_F(Addresses, AFamilyComputesItsHighestOffsetOnce)
{
   given +=
      "a = u2u64(o + 16); b = u2u64(o + 48);"
      "i = iand(x * 4 + 3, 0x0fffffff); j = iand(x * 16 + 12, 0x3fffffff);";

   expect_rewrites({
      {"load(p + a); load(p + b)",
       "load_agx[signed base=2](p + -32, i); load_agx[signed base=2](p, i)"},
      {"load(r + b); load(r + a)",
       "load_agx[signed base=2](r, i); load_agx[signed base=2](r, i + -2)"},
      {"load(r + a); load(r + b); o + 16",
       "load_agx[signed base=2](r, i + -2); load_agx[signed base=2](r, i);"
       "o + 16"},
      {"load(r + a); load(r + u2u64(o + 28)); load(r + b)",
       "load_agx[signed](r, j + -8); load_agx[signed](r, j + -5);"
       "load_agx[signed](r, j)"},
      {"load(r + u2u64(o + -48)); load(r + u2u64(o + -16))",
       "i = iand(x * 4 + -1, 0x0fffffff);"
       "load_agx[signed base=2](r, i + -2); load_agx[signed base=2](r, i)"},
      {"a = amul(x, 3); load[8](p + u2u64(a + 1)); load[8](p + u2u64(a + 5))",
       "load_agx[8](p + -4, x * 3 + 5); load_agx[8](p, x * 3 + 5)"},
   });
   EXPECT_COUNT(instructions("load(r + a); load(r + b)"), "iand", 1);
}

TEST_F(Addresses, EachSizeOfElementHasItsOwnScale)
{
   expect_rewrites({{
      "a = p + u2u64(o); load(a); load[16](a); load[8](a); global_atomic(a, y)",
      "load_agx[signed base=2](p, x * 4); load_agx[16 signed base=2](p, x * 8);"
      "load_agx[8 signed base=2](p, x * 16);"
      "global_atomic_agx[signed](p, x * 16, y)",
   }});
}

TEST_F(Addresses, AConstantGoesIntoAUniformBaseOrElseIntoTheIndex)
{
   given += "a = u2u64(o);";

   expect_rewrites({
      {"load(p + a + 4)", "load_agx[signed base=2](p + 4, x * 4)"},
      {"load(r + a + 4)", "load_agx[signed](r, x * 16 + 1)"},
      {"load(r + a + -32)", "load_agx[signed base=2](r, x * 4 + -2)"},
      {"load(r + a + 0x1ffffff0)",
       "load_agx[signed base=2](r, x * 4 + 0x1ffffff)"},
      {"load[16](r + u2u64(o + 2)); load[16](r + u2u64(o + 6))",
       "i = iand(x * 32 + 3, 0x7fffffff);"
       "load_agx[16 signed](r, i + -2); load_agx[16 signed](r, i)"},
   });
}

TEST_F(Addresses, AConstantThatTheIndexCannotHoldTakesAWideAddition)
{
   given += "a = u2u64(o);";

   expect_rewrites({
      {"load(r + e * 4 + 4)", "load_agx(r + 4, x)"},
      {"load(r + a + 2)", "load_agx[signed](r + 2, x * 16)"},
      {"load(r + a + 0x20000000)",
       "load_agx[signed base=2](r + 0x20000000, x * 4)"},
      {"load[16](r + a + 2)", "load_agx[16 signed](r + 2, x * 32)"},
   });
}

TEST_F(Addresses, OnlyThirtyTwoBasesAreShifted)
{
   const std::string load = "load(p + $ + u2u64(amul(ixor(x, y), 16)));";

   given += repeat(2, load, 16, 0) + repeat(31, load, 32, 16);

   EXPECT_COUNT(instructions(repeat(1, load, 16) + repeat(1, load, 512)),
                "iadd.32", 0);
   EXPECT_COUNT(instructions(repeat(2, load, 528, 16)), "iadd.32", 2);
   EXPECT_COUNT(instructions("load(q + 16 + u2u64(o))"), "iadd.32", 1);
}

TEST_F(Addresses, ALargeFamilyAddsUpItsAddressOnceAndUsesImmediates)
{
   EXPECT_FALSE(sums_once(repeat(3, "load(r + e * 4 + $);", 0, 32)));
   EXPECT_TRUE(sums_once(repeat(4, "load(r + e * 4 + $);", 0, 32)));
   EXPECT_FALSE(sums_once(repeat(7, "load(p + e * 4 + $);", 0, 32)));
   EXPECT_TRUE(sums_once(repeat(8, "load(p + e * 4 + $);", 0, 32)));

   /* Loads that merge count once. */
   EXPECT_FALSE(sums_once(repeat(12, "load(r + e * 4 + $);", 0, 4)));

   expect_rewrites({
      {repeat(4, "load(r + e * 4 + $);", 4, 8),
       repeat(4, "load_agx[signed](r + e * 4, $);", 1, 2)},
      {repeat(4, "load(r + e * 4 + $);", 12, -8),
       "a = r + -12 + e * 4; load_agx[signed base=1](a, 3);"
       "load_agx[signed base=2](a, 1); load_agx[signed base=1](a, 1);"
       "load_agx[signed base=2](a, 0)"},
   });
}

TEST_F(Addresses, ImmediatesSpanSixteenBits)
{
   given += "a = r + e; load[8](a + -5);";

   const std::string others = "load[8](a + 16); load[8](a + 32);";

   EXPECT_TRUE(sums_once("load[8](a + 65530);" + others));
   EXPECT_FALSE(sums_once("load[8](a + 65531);" + others));
}

TEST_F(Addresses, ThreadgroupAndStackOffsetsCountFromTheFirst)
{
   scratch_bytes = 256;
   given = "a = x * 4 + 4; b = u2u16(a);";

   expect_rewrites({
      {"load_scratch(a); load_scratch((x + 9) * 4)",
       "load_scratch(a); load_scratch(a + 32)"},
      {"load_shared(b); store_shared(y, u2u16(x * 4 + 36))",
       "load_shared(b); store_shared(y, b + 32)"},
      {"load_shared[base=64](a); load_shared[base=8](x * 4 + 36)",
       "load_shared[base=64](a); load_shared[base=8](a + 32)"},
      {"load_shared(a); load_shared(x * 4 + 36); load_shared(x * 4 + 32)",
       "e = load_shared[32x2](a + 28); load_shared(a); e.y; e.x"},
   });
   expect_unchanged({"load_shared(a); load_shared(u2u16(x * 4 + 36))",
                     "load_shared(a); load_scratch(x * 4 + 36)"});
}

TEST_F(Addresses, ANegativeIndexGoesBackwards)
{
   given = "lane = load_subgroup_invocation();";

   EXPECT_EQ(outcome_of("load(p + 256 + i2i64(ineg(lane)) * 4)").word(1),
             lanes_of([&](unsigned lane) { return memory[64 - lane]; }));
}

/* The hardware extends the index before it scales or adds anything. */
TEST_F(Addresses, AnOffsetThatWrapsStillDoes)
{
   given = "lane = load_subgroup_invocation();";
   uniforms[2] = 0xfffffff0;

   for (std::string offset : {"u + 64 + lane * 4", "(lane + 0x4000000c) * 4"}) {
      EXPECT_EQ(outcome_of("load(p + u2u64(" + offset + "))").word(1),
                lanes_of([&](unsigned lane) { return memory[12 + lane]; }));
   }
}

/* Loads at base + zext(offset), for offsets that reach 4 GiB or wrap there. */
class FarOffsets : public Addresses {
 protected:
   /* `text` computes `offset` from x, which is `index` in all lanes. */
   void expect_loads_at(const std::string &text, uint32_t index,
                        uint32_t expected)
   {
      const uint64_t base =
         (uniforms[0] | uint64_t(uniforms[1]) << 32) - expected;

      uniforms[6] = uint32_t(base);
      uniforms[7] = base >> 32;
      inputs[1].fill(index);

      for (unsigned bytes = 1; bytes <= 4 && expected % bytes == 0;
           bytes *= 2) {
         const std::string load = "; u2u32(load[" + std::to_string(8 * bytes) +
                                  "](q + u2u64(offset)))";

         EXPECT_EQ(outcome_of(text + load + check).word(1)[0],
                   uint32_t(memory[0] & ((uint64_t(1) << 8 * bytes) - 1)))
            << text << " of " << index << ", " << bytes << " bytes";
      }
   }

   std::string check;
};

TEST_F(FarOffsets, AProductMayUseAllOf32Bits)
{
   for (uint32_t stride : {1, 2, 4, 6, 16, 34, 64}) {
      for (uint32_t added : {0u, 3u, -3u, 0x20000000u}) {
         for (uint32_t offset : {0x7fffff00u, 0x80000100u, 0xffffff00u}) {
            const uint32_t element = offset / stride / 4 * 4;

            expect_loads_at("offset = amul(x + " + std::to_string(added) +
                               ", " + std::to_string(stride) + ")",
                            element - added, element * stride);
         }
      }
   }
}

TEST_F(FarOffsets, ASumOfProductsWraps)
{
   for (uint32_t added : {0u, 32u, -32u, 0x80000000u}) {
      for (uint32_t index : {1u, 0x07ffffffu, 0x0cccccccu, 0x0fffffffu}) {
         for (std::string op : {"amul", "imul"}) {
            expect_loads_at("offset = amul(x, 16) + " + op + "(x, 4) + " +
                               std::to_string(added),
                            index, index * 20 + added);
         }
      }
   }
}

TEST_F(FarOffsets, AnAccessUsesTheOffsetThatWasChecked)
{
   check = "; b2i32(ult(offset, -1))";

   for (uint32_t stride : {2, 4, 12, 16}) {
      for (uint32_t index : {0x10000000u, 0x40000002u, 0x80000004u, -4u}) {
         expect_loads_at("offset = amul(x, " + std::to_string(stride) + ")",
                         index, index * stride);
      }
   }
}

} // namespace
