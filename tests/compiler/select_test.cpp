/* SPDX-License-Identifier: MIT */

/* Selection takes the shortest sequence that the hardware's rules allow. The
 * check shows that the sequences are right.
 */

#include "pass.h"
#include "shader_text.h"

namespace {

struct Selection {
   std::string nir, opcodes;
};

class Select : public Pass {
 protected:
   Listing selected(const std::string &body, const char *last = "optimize")
   {
      start();
      require(shim_run_on_nir(shim.get(),
                              shader_text(stage, header, body).c_str(), last));
      return program().without("^(then|else|endif):");
   }

   /* Each case's result is %50. */
   void expect_opcodes(const std::vector<Selection> &cases)
   {
      for (const Selection &each : cases) {
         EXPECT_EQ(selected(each.nir + keep("%50")).opcodes(), each.opcodes)
            << each.nir << program();
      }
   }

   void expect_counts(const std::string &pattern,
                      const std::map<std::string, unsigned> &cases)
   {
      for (const auto &[nir, count] : cases)
         EXPECT_EQ(selected(nir).count(pattern), count) << nir << program();
   }

   std::string stage = "COMPUTE", header = "workgroup_size: 64, 2, 1";
};

std::string
constant(int name, int bits, const std::string &value)
{
   return std::to_string(bits) + " %" + std::to_string(name) +
          " = load_const (" + value + ");";
}

/* A select gives its second source for a tie, and only zeros tie and differ. */
TEST_F(Select, AnExtremumOrdersZerosOnlyWhereTheyCanTie)
{
   const auto extremum = [](const std::string &op, const std::string &bits,
                            const std::string &sources) {
      return constant(20, 16, bits) + "16 %21 = u2u16 %1; 16 %50 = " + op +
             " " + sources + " // preserve:sz" + keep("%50");
   };

   expect_counts(
      "fcmpsel",
      {{extremum("fmin", "0x0", "%3, %21"), 2},
       {extremum("fmin", "0x3c00", "%3, %20"), 1},
       {extremum("fmax", "0xbc00", "%20, %3"), 1},
       {extremum("fmin", "0x0001", "%3, %20"), 1},
       {extremum("fmin", "0x8000", "%3, %20"), 1},
       {extremum("fmin", "0x0000", "%3, %20"), 2},
       {extremum("fmax", "0x0000", "%3, %20"), 1},
       {extremum("fmax", "0x8000", "%3, %20"), 2},
       {"16 %21 = u2u16 %1; 16 %50 = fmin %3, %21" + keep("%50"), 1}});

   /* A 32-bit denormal compares as a zero. */
   for (auto [bits, count] : {std::pair{"0x00800000", 1}, {"0x00000001", 2}}) {
      EXPECT_COUNT(selected(constant(20, 32, bits) +
                            "32 %50 = fmin %1, %20 // preserve:sz" +
                            keep("%50")),
                   "fcmpsel", count);
   }
}

TEST_F(Select, ASignedFieldThatEndsAHalfOrAWordIsOneShift)
{
   const auto field = [](const char *offset, const char *bits) {
      return constant(20, 32, offset) + constant(21, 32, bits) +
             "32 %50 = ibitfield_extract %1, %20, %21";
   };

   expect_opcodes({{field("0x8", "0x8"), "asr"},
                   {field("0x18", "0x8"), "asr"},
                   {field("0xc", "0x14"), "asr"},
                   {field("0x10", "0x10"), "iadd"},
                   {field("0x0", "0x10"), "iadd"}});

   EXPECT_EQ(selected(field("0xc", "0x8") + keep("%50")).count("^%.* = [^p]"),
             2u);
}

TEST_F(Select, BytesAndHalvesOfAWordNeedNoMoreThanAMaskOrAShift)
{
   expect_opcodes({{"16x2 %50 = unpack_32_2x16 %1", ""},
                   {"64 %20 = pack_64_2x32_split %1, %2;"
                    "32x2 %50 = unpack_64_2x32 %20",
                    ""},
                   {"32x2 %20 = vec2 %1, %2; 64 %50 = pack_64_2x32 %20", ""}});

   EXPECT_COUNT(selected("8x4 %20 = unpack_32_4x8 %1; 16x4 %50 = u2u16 %20" +
                         keep("%50")),
                "^%.* = [^p]", 4);
}

TEST_F(Select, WideArithmeticOnExtendedWordsIsOneMultiply)
{
   const std::string extended = "64 %20 = i2i64 %1; 64 %21 = i2i64 %2;"
                                "64 %22 = u2u64 %1; 64 %23 = u2u64 %2;";

   expect_opcodes(
      {{extended + "64 %50 = imul %20, %21", "imad"},
       {extended + "64 %50 = imul %22, %23", "imad"},
       {extended + constant(24, 64, "0x7") + "64 %50 = imul %20, %24", "imad"},
       {extended + constant(24, 64, "0xfffffffffffffff9") +
           "64 %50 = imul %20, %24",
        "imad"},
       {extended + constant(24, 32, "0x9") + "64 %50 = ishl %20, %24", "imad"},
       {extended + constant(24, 32, "0x9") + "64 %50 = ishl %22, %24",
        "imad"}});
}

TEST_F(Select, AWideShiftByAConstantTakesAnInstructionAWord)
{
   const auto shift = [](const char *op, const char *count) {
      return "64 %20 = pack_64_2x32_split %1, %2;" + constant(21, 32, count) +
             "64 %50 = " + op + " %20, %21" + keep("%50");
   };

   expect_counts("^%.* = [^p]", {{shift("ishl", "0x9"), 2},
                                 {shift("ushr", "0x9"), 2},
                                 {shift("ishr", "0x9"), 2},
                                 {shift("ishl", "0x29"), 1},
                                 {shift("ushr", "0x29"), 1},
                                 {shift("ishl", "0x20"), 0}});
}

TEST_F(Select, AMaskThatKeepsEveryBitOfAnIdIsDropped)
{
   const auto masked = [](const std::string &id, const char *mask) {
      return id + ";" + constant(22, 32, mask) + "32 %50 = iand %20" +
             (id.rfind("32x3", 0) == 0 ? ".x" : "") + ", %22" + keep("%50");
   };
   const std::string lane = "32 %20 = @load_subgroup_invocation",
                     group = "32 %20 = @load_subgroup_id",
                     index = "32 %20 = @load_local_invocation_index",
                     local = "32x3 %20 = @load_local_invocation_id";
   const std::string masks = "bitop|bfeil|bfi";

   expect_counts(masks, {{masked(lane, "0x1f"), 0},
                         {masked(lane, "0xf"), 1},
                         {masked(group, "0x1f"), 0},
                         {masked(index, "0x3ff"), 0},
                         {masked(index, "0x3f"), 1},
                         {masked(local, "0x3f"), 0},
                         {masked(local, "0x1f"), 1}});

   header = "workgroup_size: 0, 0, 0 (variable)";
   expect_counts(masks,
                 {{masked(local, "0x3ff"), 0}, {masked(local, "0x1ff"), 1}});
}

TEST_F(Select, ReadsOfASpecialRegisterMergeUnlessItDependsOnTheMask)
{
   const auto twice = [](const std::string &load) {
      return "32 %20 = @" + load + "; 1 %21 = ult %1, %20;" +
             "if %21 {; block b1:; 32 %22 = @" + load + ";" +
             "@store_shared (%22, %2) (base=0, wrmask=x, align_mul=4, "
             "align_offset=0); } else {; block b2:; }; block b3:";
   };

   expect_counts("get_sr", {{twice("load_subgroup_invocation"), 1},
                            {twice("load_local_invocation_index"), 1},
                            {twice("load_core_id"), 1},
                            {twice("load_active_subgroup_invocation_agx"), 2},
                            {twice("load_active_subgroup_count_agx"), 2},
                            {twice("load_helper_op_id_agx"), 2}});
}

/* The hardware puts the next request in these registers after a doorbell, so
 * no read may cross one.
 */
TEST_F(Select, EachRequestOfTheHelperIsReadAnew)
{
   for (std::string part : {"op_id", "arg_lo", "arg_hi"}) {
      const std::string load = " = @load_helper_" + part + "_agx;";

      expect_counts("get_sr .*\\+volatile",
                    {{constant(20, 8, "0x20") + "32 %21" + load +
                         "@doorbell_agx (%20); 32 %22" + load +
                         "32 %50 = ixor %21, %22" + keep("%50"),
                      2}});
   }
}

/* A shuffle is needed for each value that the low two bits of the index take.
 */
TEST_F(Select, OneShuffleServesWhereTheLanesOfEachQuadAgree)
{
   const auto by = [](const std::string &index) {
      return constant(20, 32, "0x1c") + constant(21, 32, "0x2") +
             constant(22, 32, "0x1e") + index +
             "; 32 %50 = @shuffle (%1, %30)" + keep("%50");
   };

   expect_counts("simd_shuffle",
                 {{by("32 %30 = @load_preamble (base=4)"), 1},
                  {by("32 %30 = iand %2, %20"), 1},
                  {by("32 %30 = iand %20, %2"), 1},
                  {by("32 %29 = iand %2, %20; 32 %30 = ior %29, %21"), 1},
                  {by("32 %29 = iand %2, %20; 32 %30 = iadd %21, %29"), 1},
                  {by("32 %28 = iand %2, %20; 32 %29 = iadd %28, %21;"
                      "32 %30 = iand %29, %22"),
                   1},
                  {by("32 %30 = iand %2, %22"), 2},
                  {by("32 %30 = iadd %2, %20"), 4},
                  {by("32 %29 = iand %2, %20; 32 %30 = ior %29, %1"), 4}});

   expect_counts("icmpsel", {{by("32 %30 = iadd %2, %20"), 3}});
}

TEST_F(Select, AConstantRelativeShuffleIsOneInstructionWhereOneHasEvidence)
{
   const auto by = [](const std::string &op, const char *delta) {
      return constant(20, 32, delta) + "32 %50 = @" + op + " (%1, %20)" +
             keep("%50");
   };

   expect_counts("shuffle", {{by("shuffle_xor", "0x0"), 0},
                             {by("shuffle_xor", "0x1"), 1},
                             {by("shuffle_xor", "0x3"), 1},
                             {by("shuffle_down", "0x1"), 1},
                             {by("shuffle_down", "0x1f"), 1},
                             {by("shuffle_up", "0x1"), 4},
                             {by("quad_broadcast", "0x2"), 1}});

   const std::string any = "32 %50 = @quad_broadcast (%1, %2)" + keep("%50");
   expect_counts("shuffle", {{any, 4}});
   expect_counts("icmpsel", {{any, 3}});
}

TEST_F(Select, ABarrierHasTheFencesOfItsScopeAndNoMore)
{
   const auto barrier = [](const std::string &scope, const std::string &modes) {
      return "@barrier (execution_scope=NONE, memory_scope=" + scope +
             ", mem_semantics=ACQ|REL, mem_modes=" + modes + ")";
   };

   expect_counts("memory_barrier", {{barrier("WORKGROUP", "shared"), 0},
                                    {barrier("WORKGROUP", "global"), 1},
                                    {barrier("QUEUE_FAMILY", "global"), 7},
                                    {barrier("WORKGROUP", "image"), 5},
                                    {barrier("DEVICE", "image"), 11}});
   expect_counts("threadgroup_barrier", {{barrier("DEVICE", "global"), 0}});
}

TEST_F(Select, AnAtomicIsCoherentWhereTheChipNeedsIt)
{
   const std::string atomic =
      "64 %20 = pack_64_2x32_split %1, %2;"
      "32 %50 = @global_atomic (%20, %1) (atomic_op=iadd)";

   expect_counts("device_atomic.*coherent", {{atomic, 0}});
   settings.needs_g13x_coherency = true;
   expect_counts("device_atomic.*coherent", {{atomic, 1}});
}

TEST_F(Select, ALoadMayRunEarlyOnlyIfItCannotFault)
{
   const auto load = [](const std::string &access) {
      return "64 %20 = pack_64_2x32_split %1, %2;"
             "32 %50 = @load_global (%20) (access=" +
             access + ", align_mul=4, align_offset=0)" + keep("%50");
   };

   expect_counts("\\+speculate",
                 {{load("none"), 0}, {load("speculatable"), 1}});

   settings.soft_fault = true;
   expect_counts("\\+speculate", {{load("none"), 1}});
   expect_counts("\\+invariant", {{load("readonly|reorderable"), 1}});
}

TEST_F(Select, ALoadedByteNeedsNoMask)
{
   expect_counts("bitop|bfeil",
                 {{"8 %20 = @load_shared (%1) (base=0, align_mul=1, "
                   "align_offset=0); 8 %21 = @load_shared (%2) (base=0, "
                   "align_mul=1, align_offset=0); 8 %22 = umax %20, %21;"
                   "16 %50 = u2u16 %22" +
                      keep("%50"),
                   0}});
}

TEST_F(Select, EachPathWaitsOnceForTheEarlierPixels)
{
   const std::string load = "32 %50 = @load_local_pixel_agx (%12) (base=0, "
                            "format=r32_uint)" +
                            keep("%50");
   const std::string branch = "1 %21 = ult %1, %2; if %21 {; block b1:;" +
                              tile_store + "} else {; block b2:; }; block b3:;";

   stage = "FRAGMENT";
   header = "";
   expect_counts("wait_pix", {{tile_store + tile_store, 1},
                              {tile_store + load, 1},
                              {load + tile_store, 2},
                              {tile_store + branch, 1},
                              {branch + tile_store, 2},
                              {"@sample_mask_agx (%3, %11)", 0},
                              {"@sample_mask_agx (%12, %3)", 1}});

   settings.ignore_tib_dependencies = true;
   expect_counts("wait_pix", {{tile_store, 0}});
}

TEST_F(Select, ATextureOperationAsksOnlyForWhatIsRead)
{
   const auto fetch = [](const std::string &op, const std::string &rest) {
      return "32x2 %20 = vec2 %1, %2; 32x4 %21 = (float32)" + op +
             " %20 (backend1), " + rest + "0 (texture), " +
             (op == "txf" ? "" : "0 (sampler), ") +
             "2D; 32 %50 = fadd %21.y, %21.w" + keep("%50");
   };
   const std::string sample = fetch("txl", "%11 (lod), ");

   expect_counts("^\\[%. %. %. %.\\]32 = texture_sample.*"
                 "mask=yw.*\\+invariant",
                 {{sample, 1}});
   expect_counts("mask=(x|y|z)?w?( |$)",
                 {{fetch("tg4", "2 (gather_component), "), 0}});

   /* Without derivatives, the automatic level is 0. */
   expect_counts("lod=", {{sample, 0},
                          {fetch("txl", "%3 (lod), "), 1},
                          {fetch("txf", "%11 (lod), "), 0}});

   stage = "FRAGMENT";
   header = "";
   expect_counts("lod=", {{sample, 1}, {fetch("txf", "%11 (lod), "), 0}});
}

TEST_F(Select, RearrangingComponentsTakesNoInstruction)
{
   expect_opcodes(
      {{"16x2 %20 = unpack_32_2x16 %1; 32 %50 = pack_32_2x16 %20", ""},
       {"64 %20 = pack_64_2x32_split %1, %2; 64x2 %50 = vec2 %20, %20", ""}});
   EXPECT_COUNT(selected(keep("%1"), "select"), "preload", 1);
}

/* Honeykrisp's own copies are only right with their state promoted. */
TEST_F(Select, ADriversOwnShaderKeepsItsPreamble)
{
   const std::string uniform_work =
      "32 %20 = @load_preamble (base=4); 32 %50 = frcp %20" + keep("%50");

   settings.disable = "preamble";
   EXPECT_COUNT(selected(uniform_work, "preamble"), "rcp", 1);

   header += "; internal: true";
   EXPECT_COUNT(selected(uniform_work, "preamble"), "rcp", 0);
}

/* Only an experiment sets it, since nobody knows what it means. */
TEST_F(Select, AThreadgroupLoadLeavesBit47Clear)
{
   selected(
      "32 %50 = @load_shared (%10) (base=0, align_mul=4, align_offset=0)" +
         keep("%50"),
      "emit");

   const auto *bytes =
      static_cast<const uint8_t *>(shim_binary(shim.get()).main.bytes);
   ASSERT_EQ(program().opcodes(), "local_load stop");
   EXPECT_EQ(bytes[47 / 8] >> 47 % 8, 0);
}

/* The driver's helper has a jump of its own length before each doorbell. */
TEST_F(Select, ADoorbellFollowsAJumpToIt)
{
   selected(constant(20, 8, "0x20") + "@doorbell_agx (%20)", "emit");
   EXPECT_EQ(info().instrs, 3u);

   const auto *bytes =
      static_cast<const uint8_t *>(shim_binary(shim.get()).main.bytes);
   EXPECT_EQ(bytes[2], 6);
}

} // namespace
