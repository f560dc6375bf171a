/* SPDX-License-Identifier: MIT */

/* Draws: one preamble, many batches, and the fixed-function units' part. */

#include "agxc/sim_draw.h"
#include "machine.h"

namespace {

/* One quad at (34, 2), in a tile of two 16-byte samples that starts at (32, 0).
 */
class Draw : public Machine {
 protected:
   Draw()
   {
      launch.environment = {};
      binary.stage = AGXC_SIM_FRAGMENT;
      batch.threads = 4;
      batch.tile = &tile;
      batch.quads[0] = {34, 2, {3, 3, 2, 0}, {3, 3, 2, 0}, false, planes};
      batch.plane_count = 2;
      batch.data = this;
   }

   ~Draw() override
   {
      agxc_sim_end_draw(draw, nullptr);
      agxc_sim_destroy_core(core);
      agxc_sim_free(program);
   }

   agxc_sim_status shade(const std::string &source)
   {
      auto main = assemble(source + "; stop");
      auto before = assemble(preamble + "; stop");
      binary.main = {main.data(), main.size()};
      binary.preamble = {before.data(), before.size(), 0x100000};

      agxc_sim_end_draw(draw, nullptr);
      agxc_sim_free(program);
      program = agxc_sim_load(&binary, &error);
      draw = agxc_sim_begin_draw(program, &launch, &result, &error);
      if (draw)
         agxc_sim_shade(core, draw, &batch, &result, &error);

      return result.status;
   }

   uint32_t stored(unsigned lane, unsigned sample, size_t word = 0) const
   {
      uint32_t value;
      memcpy(&value,
             agxc_sim_tile_sample(&tile, 2 + lane % 2, 2 + lane / 2, sample) +
                word * 4,
             sizeof(value));
      return value;
   }

   std::vector<uint8_t> bytes = std::vector<uint8_t>(size_t{4} * 4 * 2 * 16);
   agxc_sim_tile tile = {bytes.data(), 4, 4, 2, 16, 32, 0, 7};
   agxc_sim_plane planes[2] = {{1, 10, 100}, {0, 0, 4}};
   agxc_sim_batch batch = {};
   agxc_sim_program *program = nullptr;
   agxc_sim_draw *draw = nullptr;
   agxc_sim_core *core = agxc_sim_create_core();

   const std::string store =
      "; wait_pix mask=12; st_tile r2, 255, _ format=i32 mask=x";
};

#define EXPECT_SHADES(source)                                                  \
   EXPECT_EQ(shade(source), AGXC_SIM_OK) << error.message

TEST_F(Draw, ThePreambleRunsOnceForManyBatches)
{
   const uint32_t vertices[] = {5, 9}, instances[] = {100, 200};
   std::array<uint32_t, 5> outputs = {};

   binary.stage = AGXC_SIM_VERTEX;
   batch = {2, vertices, instances, outputs.data(), 2};
   preamble = "mov_imm r2, 1; device_atomic r3, r2, du0, 0 atomic=add slot=0;"
              "wait slot=0";

   EXPECT_SHADES("st_vary 0, r5; st_vary 2, r5; st_vary 1, r6 last");
   EXPECT_TRUE(agxc_sim_shade(core, draw, &batch, nullptr, nullptr));
   EXPECT_EQ(outputs, (std::array<uint32_t, 5>{5, 100, 9, 200, 0}));
   EXPECT_EQ(memory[0], 1u);

   agxc_sim_end_draw(draw, &result);
   draw = nullptr;
   EXPECT_EQ(result.steps, 4u + 2 * 4);
}

TEST_F(Draw, PlanesCountFromTheCornerOfTheirSquare)
{
   batch.sample_positions[1][0] = 0.25f;
   batch.sample_positions[1][1] = 0.75f;

   EXPECT_SHADES("iter r2, 0, _ channels=1" + store);
   EXPECT_EQ(stored(1, 0), bits(3.5f + 25 + 100));

   EXPECT_SHADES("iterproj r2, 0, 1, _ channels=1" + store);
   EXPECT_EQ(stored(2, 1), bits((2.5f + 35 + 100) / 4));

   EXPECT_SHADES("iter r2, 0, _ channels=1 interpolation=centroid" + store);
   EXPECT_EQ(stored(0, 0), bits(2.5f + 25 + 100));
   EXPECT_EQ(stored(2, 1), bits(2.25f + 37.5f + 100));

   EXPECT_EQ(shade("iter r2_r3, 1, _ channels=2"), AGXC_SIM_UNDECLARED);
}

/* 3.5 * (1 + 2^-23) is no float, so a rounded product would differ. */
TEST_F(Draw, InterpolationRoundsAsTheDriversFusedMultiplyAddsDo)
{
   planes[0] = {1 + 0x1p-23f, 0, -3.5f};

   EXPECT_SHADES("iter r2, 0, _ channels=1" + store);
   EXPECT_EQ(stored(1, 0), bits(3.5f * 0x1p-23f));
}

TEST_F(Draw, QuadsOfDifferentPrimitivesHaveTheirOwnPlanes)
{
   const agxc_sim_plane others[2] = {{0, 0, 7}};
   batch.quads[1] = batch.quads[0];
   batch.quads[0] = {32, 0, {1, 1, 1, 1}, {1, 1, 1, 1}, false, others};
   batch.threads = 8;

   EXPECT_SHADES("iter r2, 0, _ channels=1" + store);
   EXPECT_EQ(stored(1, 0), bits(3.5f + 25 + 100));
}

TEST_F(Draw, HelpersGiveDerivativesAndStoreNothing)
{
   EXPECT_SHADES("iter r3, 0, _ channels=1; dfdy r2, r3" + store);
   EXPECT_EQ(stored(1, 0), bits(10));
   EXPECT_EQ(stored(2, 0), 0u);
   EXPECT_EQ(stored(3, 0) | stored(3, 1), 0u);
}

TEST_F(Draw, AFailedTestTakesCoverageAway)
{
   const std::string source =
      "iter r3, 0, _ channels=1; wait_pix mask=1; zs_emit 255, r3 depth;"
      "get_sr r2 index=coverage" +
      store;

   EXPECT_EQ(shade(source), AGXC_SIM_BAD_ORDER);

   batch.test = [](auto, unsigned, uint8_t, const float *depth, auto) {
      return uint8_t(*depth < 128 ? 1 : 2);
   };

   EXPECT_SHADES(source);
   EXPECT_EQ(stored(0, 0), 1u);
   EXPECT_EQ(stored(0, 1), 0u);
   EXPECT_EQ(stored(1, 0), 0u);
   EXPECT_EQ(stored(1, 1), 2u);

   EXPECT_EQ(shade("mov_imm r2, 0" + store), AGXC_SIM_BAD_ORDER);
}

/* 0.5, 1, -1 and 0.25, with Vulkan's conversions */
TEST_F(Draw, TileFormats)
{
   const std::pair<std::string, uint32_t> cases[] = {
      {"u8norm mask=xyzw", 0x4000ff80},  {"s8norm mask=xyzw", 0x20817f40},
      {"srgba8 mask=xyzw", 0x4000ffbc},  {"rgb10a2 mask=xyzw", 0x400ffe00},
      {"u16norm mask=xyzw", 0xffff8000}, {"f16 mask=xyzw", 0x3c003800},
   };

   const std::string colour =
      "mov_imm r4, 0x3f000000; mov_imm r5, 0x3f800000; mov_imm r6, 0xbf800000;"
      "mov_imm r7, 0x3e800000; wait_pix mask=12;";

   for (auto &[format, word] : cases) {
      std::string source = colour + "st_tile r4_r5_r6_r7, 255, _ format=";
      EXPECT_SHADES(source += format);
      EXPECT_EQ(stored(0, 1), word) << format;
   }

   EXPECT_SHADES(colour + "st_tile r4_r5_r6, 255, _ format=rg11b10f mask=xyz;"
                          "ld_tile r2_r3_r4, 2, _ format=rg11b10f mask=xyz;"
                          "st_tile r3, 255, _ format=i32 mask=x offset=4");
   EXPECT_EQ(stored(0, 0), 0x380u | 0x3c0u << 11);
   EXPECT_EQ(stored(0, 0, 1), bits(1));

   EXPECT_EQ(shade(colour + "st_tile r4, 255, _ format=i32 mask=x offset=16"),
             AGXC_SIM_OUT_OF_BOUNDS);
}

TEST_F(Draw, AnOutputMayBeUnwrittenButNotDiscarded)
{
   EXPECT_SHADES("mov_imm r3, 0" + store);
   EXPECT_EQ(shade("mov_imm r2, 0; iadd r3, r2.discard, 1" + store),
             AGXC_SIM_DISCARDED);
   EXPECT_EQ(shade("mov_imm r2, 0; wait_pix mask=12;"
                   "st_tile r2, r3l, _ format=i32 mask=x"),
             AGXC_SIM_UNWRITTEN);
}

TEST_F(Draw, ABadBatchIsRefused)
{
   batch.threads = 3;
   EXPECT_EQ(shade("mov_imm r2, 0"), AGXC_SIM_BAD_LAUNCH);
   EXPECT_TRUE(says("whole quads"));
}

} // namespace
