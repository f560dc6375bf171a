/* SPDX-License-Identifier: MIT */

/* The rules of ir/memory_order.h, in each pass that moves, merges or removes an
 * access.
 */

#include "from_nir.h"

namespace {

class MemoryOrder : public FromNir {
 protected:
   static std::string shared_load(int result, const std::string &access)
   {
      return for_each(result, result,
                      "32 %$ = @load_shared (%80) (base=0, access=" + access +
                         ", align_mul=4, align_offset=0);");
   }

   static std::string barrier(const std::string &scope)
   {
      return "@barrier (execution_scope=" + scope +
             ", memory_scope=WORKGROUP, mem_semantics=ACQ|REL, "
             "mem_modes=shared);";
   }

   /* A loop that runs until `load` gives a %10 that is not zero. */
   static std::string wait_for(const std::string &load)
   {
      return "32 %9 = load_const (0x0); loop {;" + load +
             "1 %11 = ine %10, %9; if %11 {; break; } else {; }; };";
   }
};

/* The Ordering cases show that the scheduler obeys these. */
TEST_F(MemoryOrder, SelectionKeepsEveryBarrierAndEveryOrder)
{
   for (const char *scope : {"NONE", "SUBGROUP"}) {
      Listing listing = compiled(shared_load(10, "atomic") + barrier(scope) +
                                    shared_load(11, "none") + store("%11", 0) +
                                    store("%10", 2),
                                 "schedule");

      EXPECT_BEFORE(listing, "local_load.*coherent$", "^fence");
      EXPECT_BEFORE(listing, "^fence", "local_load.*mask=x$");
   }
}

TEST_F(MemoryOrder, AnAccessHasTheStrictestOrderThatItsQualifiersName)
{
   const std::pair<const char *, const char *> cases[] = {
      {"none", "mask=x$"},
      {"readonly|reorderable", "mask=x .invariant$"},
      {"coherent|readonly|reorderable", " .coherent$"},
      {"atomic", " .coherent$"},
      {"coherent|volatile", " .volatile$"},
   };

   for (auto [access, flags] : cases)
      EXPECT_COUNT(compiled(load(10, 0, access) + store("%10", 1), "select")
                      .without("store"),
                   flags, 1);
}

TEST_F(MemoryOrder, WhatDependsOnCoverageStaysAfterADiscard)
{
   settings.stage = AGXC_SIM_FRAGMENT;

   for (std::string work : {"dfdx %2", "get_sr index=is_active +convergent"}) {
      Listing listing = after(
         "schedule", "inputs; %4 = rcp %1; %5l = rcp %4;"
                     "sample_mask 255l, %5l; %6 = " +
                        work +
                        "; %7 = device_load [u0 u1]64, %6 format=i32 mask=x;"
                        "export %7 half=2");

      EXPECT_BEFORE(listing, "sample_mask", "^%6 = ");
   }
}

TEST_F(MemoryOrder, AFenceCostsNoInstruction)
{
   compiled(store("%1", 0), "emit");
   const unsigned without = info().instrs;

   compiled(barrier("SUBGROUP") + store("%1", 0), "emit");
   EXPECT_EQ(info().instrs, without);
}

TEST_F(MemoryOrder, ALoopThatWaitsOnMemoryStays)
{
   const std::string image =
      "32x4 %12 = vec4 %9, %9, %9, %9; 16 %13 = load_const (0x0);"
      "32 %14 = @bindless_image_agx (%9) (desc_set=0);"
      "32 %10 = @bindless_image_load (%14, %12, %13, %13) (image_dim=2D, "
      "image_array=false, format=none, access=coherent, dest_type=uint32);";

   for (const std::string &waiting :
        {shared_load(10, "atomic"), shared_load(10, "none"),
         load(10, 0, "coherent"), load(10, 0, "volatile"), image}) {
      Listing listing = compiled(wait_for(waiting) + store("%1", 1), "hoist");

      EXPECT_COUNT(listing.between("^loop:", "^endloop:"), "_load", 1);
   }
}

TEST_F(MemoryOrder, ACoherentLoadIsRepeatedThoughTheShaderNeverWritesIt)
{
   const std::string flag =
      "32 %$ = @load_global (%2) (access=coherent|"
      "readonly|reorderable, align_mul=4, align_offset=0);";

   Listing listing =
      compiled(wait_for(for_each(10, 10, flag)) + for_each(20, 21, flag) +
                  store("%20", 1) + store("%21", 2),
               "hoist");

   EXPECT_COUNT(listing.between("^loop:", "^endloop:"), "device_load", 1);
   EXPECT_COUNT(listing, "device_load", 3);
}

TEST_F(MemoryOrder, OnlyAVolatileLoadOutlivesItsUses)
{
   EXPECT_COUNT(compiled(load(10, 0, "volatile"), "emit"), "device_load", 1);
   EXPECT_COUNT(compiled(load(10, 0, "coherent"), "emit"), "device_load", 0);
}

TEST_F(MemoryOrder, AStoreDoesNotMergePastAnAtomicStoreElsewhere)
{
   const std::string flag = "@store_shared (%1, %80) (base=0, access=atomic, "
                            "wrmask=x, align_mul=4, align_offset=0);";

   EXPECT_BEFORE(compiled(store("%6", 0) + flag + store("%7", 1), "schedule"),
                 "device_store", "local_store");
}

TEST_F(MemoryOrder, ATileLoadFollowsAThreadgroupStore)
{
   Listing listing =
      after("schedule", "inputs; %4 = imad %1, %2, %3; %5 = imad %4, %4, %4;"
                        "local_store %5, %1l, 0l format=i32 mask=x;"
                        "%6 = ld_tile 1l format=i32 mask=x; export %6 half=2");

   EXPECT_BEFORE(listing, "local_store", "ld_tile");
}

} // namespace
