/* SPDX-License-Identifier: MIT */

/* Reproducers for what Mesa lacks, which only its sources can show. */

#include <gtest/gtest.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "compat/type_lookup.h"

static std::string
mesa_source(const std::string &path)
{
   std::ifstream file(getenv("AGXC_MESA_SOURCE") + ("/" + path));
   EXPECT_TRUE(file) << path;

   std::stringstream text;
   text << file.rdbuf();
   return text.str();
}

TEST(BuiltinTypes, MesaHasNoLookupByName)
{
   /* Such a function would take a name and nothing else. */
   const std::regex lookup(R"(glsl_type \*\s*\w+\(const char \*\s*\w+\);)");
   std::string header = mesa_source("src/compiler/glsl_types.h");

   for (std::sregex_iterator i(header.begin(), header.end(), lookup), end;
        i != end; ++i) {
      /* This one makes a new type of that name. */
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "glsl_subroutine_type",
                          i->str());
   }

   EXPECT_EQ(agxc_find_builtin_type("vec4"), glsl_vec4_type());
   EXPECT_EQ(agxc_find_builtin_type("vec6"), nullptr);
}

/* constant-tables.patch. .ci/long/constant-tables runs the patched driver. */
TEST(ConstantTables, HoneykrispDoesNotGatherLargeConstants)
{
   std::string source = mesa_source("src/asahi/vulkan/hk_shader.c");

   /* Its only call is commented out. */
   EXPECT_PRED_FORMAT2(testing::IsSubstring,
                       "// NIR_PASS(_, nir, nir_opt_large_constants", source);
   EXPECT_EQ(source.find("nir_opt_large_constants"),
             source.rfind("nir_opt_large_constants"));
}

/* cooperative-matrix.patch. .ci/long/matrices runs the patched driver. */
TEST(CooperativeMatrix, HoneykrispDoesNotOfferIt)
{
   EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "cooperative_matrix",
                       mesa_source("src/asahi/vulkan/hk_physical_device.c"));
}

/* matrix_variables.h. NIR's one pass only splits large matrices into small. */
TEST(CooperativeMatrix, NirHasNoLoweringToVectors)
{
   const std::regex pass(R"(bool nir_\w*(cooperative_matrix|cmat)\w*\()");
   std::string header = mesa_source("src/compiler/nir/nir.h");

   for (std::sregex_iterator i(header.begin(), header.end(), pass), end;
        i != end; ++i)
      EXPECT_PRED_FORMAT2(testing::IsSubstring, "flexible_dimensions",
                          i->str());
}

/* cache-key.patch */
TEST(CacheKey, TheDriversKeyOnlyTheirOwnFlags)
{
   EXPECT_PRED_FORMAT2(testing::IsSubstring, "return pdev->dev.debug;",
                       mesa_source("src/asahi/vulkan/hk_shader.c"));
   EXPECT_PRED_FORMAT2(
      testing::IsSubstring, "driver_flags = screen->dev.debug;",
      mesa_source("src/gallium/drivers/asahi/agx_disk_cache.c"));
}

TEST(MultisampledStores, GalliumDoesNotLowerThoseOfAGeometryShadersParts)
{
   std::string source = mesa_source("src/gallium/drivers/asahi/agx_state.c");
   const std::string lowering = ", agx_nir_lower_multisampled_image_store)";

   EXPECT_NE(source.find("nir" + lowering), std::string::npos);

   for (const std::string part : {"gs_count", "gs_copy"}) {
      EXPECT_NE(source.find("dev, " + part + ", &pctx->debug"),
                std::string::npos);
      EXPECT_EQ(source.find(part + lowering), std::string::npos);
   }
}

/* unroll.h. Whether the overflow hangs depends on the C compiler, so this looks
 * at the arithmetic. tests/random/found/int_max_trips.comp runs such a loop.
 */
TEST(Unroll, MesaBiasesATripCountOfIntMaxInAnInt)
{
   std::string source = mesa_source("src/compiler/nir/nir_loop_analyze.c");

   EXPECT_EQ(source.find(" INT_MAX"), std::string::npos);
   EXPECT_PRED_FORMAT2(testing::IsSubstring,
                       "const int iter_bias = iter_int + bias;", source);
}

/* blend_factors.h */
TEST(BlendFactors, MesaMultipliesByTheSecondColourAtItsOwnSize)
{
   std::string source = mesa_source("src/compiler/nir/nir_lower_blend.c");

   EXPECT_PRED_FORMAT2(testing::IsSubstring,
                       "return nir_channel(b, src1, chan);", source);
   EXPECT_FALSE(std::regex_search(
      source, std::regex(R"(nir_f2f(32|N)\(b, (ctx->)?src1)")));
}

/* source-lines.patch. tests/commands/test_pipelines.py runs the patched driver.
 */
TEST(SourceLines, HoneykrispNeverAsksForThem)
{
   EXPECT_PRED_FORMAT2(testing::IsNotSubstring, "debug_info",
                       mesa_source("src/asahi/vulkan/hk_shader.c"));
}
