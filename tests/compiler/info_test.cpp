/* SPDX-License-Identifier: MIT */

/* What the driver is told besides the code, which no run of the code can show.
 * The meanings are those of Mesa's agx_compile.h.
 */

#include "driver_info.h"
#include "pass.h"
#include "shader_text.h"

namespace {

struct Told {
   std::string header, body, fields;
};

void
expect_told(const std::string &stage, const std::vector<Told> &cases)
{
   for (const Told &told : cases) {
      std::unique_ptr<char, decltype(&free)> info(
         driver_info(shader_text(stage, told.header, told.body).c_str()), free);

      EXPECT_EQ(Listing(info.get()).text(), told.fields)
         << told.header << told.body;
   }
}

const std::string coordinates = "32x2 %20 = vec2 %1, %2;";

TEST(Info, AComputeShaderDeclaresItsWorkgroupAndItsUniforms)
{
   expect_told(
      "COMPUTE",
      {{"workgroup_size: 8, 4, 2; shared_size: 96", "",
        "local_size=96; workgroup_size[0]=8; workgroup_size[1]=4; "
        "workgroup_size[2]=2"},
       {"image_block_size_per_thread_agx: 16", "", "imageblock_stride=16"},
       {"", "32x3 %20 = @load_preamble (base=10)" + keep("%20"),
        "push_count=16"},
       {"", "16 %20 = @load_preamble (base=7)" + keep("%20"), "push_count=8"}});
}

TEST(Info, AVertexShaderNamesTheOutputsAndParametersThatNeedState)
{
   /* The layer is slot 22, and the viewport 23. */
   for (const char *stage : {"VERTEX", "TESS_EVAL"}) {
      expect_told(stage,
                  {{"outputs_written: 0,32", "", ""},
                   {"outputs_written: 22", "", "writes_layer_viewport=1"},
                   {"outputs_written: 23", "",
                    "nonzero_viewport=1; writes_layer_viewport=1"}});
   }

   /* gl_system_value has the base vertex at 13, and then the first vertex, and
    * two places on the base instance and the draw's number.
    */
   expect_told("VERTEX",
               {{"system_values_read: 0x00002000", "", "uses_base_param=1"},
                {"system_values_read: 0x00004000", "", "uses_base_param=1"},
                {"system_values_read: 0x00010000", "", "uses_base_param=1"},
                {"system_values_read: 0x00020000", "", "uses_draw_id=1"}});
}

TEST(Info, OnlyAFragmentShaderThatLeavesNoTraceNeedsNoTag)
{
   expect_told(
      "FRAGMENT",
      {{"", "", "tag_write_disable=1"},
       {"", tile_store, ""},
       {"writes_memory: true", "", "disable_tri_merging=1"},
       {"", "@sample_mask_agx (%12, %3)", "writes_sample_mask=1"},
       {"", "@store_zs_agx (%12, %1, %3) (base=1)", "writes_sample_mask=1"},
       {"",
        "32x4 %20 = vec4 %1, %2, %1, %2; @image_store (%10, %20, %11, %20, "
        "%11) (image_dim=2D, image_array=false, format=none, access=none, "
        "range_base=0, src_type=float32)",
        ""}});
}

TEST(Info, AFragmentShaderSaysWhatOrdersAndSeparatesItsPixels)
{
   expect_told(
      "FRAGMENT",
      {{"uses_fbfetch_output: true", tile_store, "reads_tib=1"},
       {"workgroup_size: 8, 8, 1", tile_store, ""},
       {"early_fragment_tests: true", tile_store, "early_fragment_tests=1"},
       {"needs_coarse_quad_helper_invocations: true", tile_store,
        "disable_tri_merging=1"},
       {"uses_wide_subgroup_intrinsics: true", tile_store,
        "disable_tri_merging=1"}});
}

/* gl_frag_depth_layout has "any" at 1, and "greater" at 2. */
TEST(Info, DepthThatIsWrittenMayBeAnythingUnlessDeclared)
{
   expect_told(
      "FRAGMENT",
      {{"outputs_written: 0", tile_store, "depth_layout=1"},
       {"outputs_written: 0; depth_layout: 2", tile_store, "depth_layout=2"},
       {"outputs_written: 4; depth_layout: 2", tile_store, ""}});
}

TEST(Info, FetchesAndIndexedSamplersNeedTheirState)
{
   const std::string sample =
      "32x4 %21 = (float32)txl %3 (lod), %20 (backend1)";
   const std::string rest = ", 0 (texture), 0 (sampler), 2D" + keep("%21");

   expect_told(
      "COMPUTE",
      {{"", coordinates + sample + rest, ""},
       {"", coordinates + sample + ", %3 (sampler_handle)" + rest,
        "uses_sampler_heap=1"},
       {"",
        coordinates +
           "32x4 %21 = (float32)txf %3 (lod), %20 (backend1), 0 (texture), 2D" +
           keep("%21"),
        "uses_txf=1; sampler_state_count=1"}});
}

std::string
varying(int result, int count, const std::string &mode, int slot, int component,
        const std::string &offset = "%10", int slots = 1)
{
   using std::to_string;

   return for_each(
      result, result,
      "32x2 %$+1 = @load_barycentric_pixel (interp_mode=INTERP_MODE_" + mode +
         "); 32x" + to_string(count) +
         " %$ = @load_interpolated_input (%$+1, " + offset +
         ") (base=0, component=" + to_string(component) +
         ", dest_type=float32, io location=VARYING_SLOT_VAR" + to_string(slot) +
         " slots=" + to_string(slots) + ")" + keep("%$", result));
}

TEST(Info, CoefficientsAreBoundForWThenZThenTheComponentsThatAreRead)
{
   const std::string depth = "32 %30 = @load_frag_coord_z" + keep("%30", 30);

   expect_told(
      "FRAGMENT",
      {{"", tile_store + depth,
        "varyings.fs.reads_z=1; varyings.fs.nr_cf=1; cf0=POS.z linear"},
       {"", tile_store + "32 %30 = @load_frag_coord_w" + keep("%30"),
        "varyings.fs.nr_cf=1; cf0=POS.w linear"},
       {"", tile_store + varying(20, 2, "NOPERSPECTIVE", 3, 1),
        "varyings.fs.nr_cf=2; cf0=VAR3.yz linear"},
       {"",
        tile_store + varying(40, 2, "SMOOTH", 5, 2) + depth +
           varying(20, 3, "NOPERSPECTIVE", 1, 0),
        "varyings.fs.reads_z=1; varyings.fs.nr_cf=7; cf0=POS.w linear; "
        "cf1=POS.z linear; cf2=VAR1.xyz linear; cf5=VAR5.zw perspective"},
       {"", tile_store + varying(20, 2, "NOPERSPECTIVE", 0, 0, "%1", 2),
        "varyings.fs.nr_cf=8; cf0=VAR0.xyzw linear; cf4=VAR1.xyzw linear"},
       {"",
        tile_store +
           "32x3 %20 = @load_coefficients_agx (%10) (component=1, io "
           "location=VARYING_SLOT_VAR2 slots=1, interp_mode=INTERP_MODE_FLAT)" +
           keep("%20"),
        "varyings.fs.nr_cf=1; cf0=VAR2.y flat"}});
}

} // namespace
