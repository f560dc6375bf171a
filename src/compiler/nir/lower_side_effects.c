/* SPDX-License-Identifier: MIT */

/* The hardware tests depth before it shades and skips hidden fragments, but the
 * APIs let a fragment write memory even if it then fails the test. Writing
 * depth is what moves the test behind the shader.
 *
 * Helper lanes must write nothing. The hardware drops their plain stores,
 * except under sample shading, and never their atomics.
 */

#include "compiler/nir/preprocess.h"

#include "compiler/nir/nir_builder.h"

#define DEPTH_OUTPUT   BITFIELD64_BIT(FRAG_RESULT_DEPTH)
#define STENCIL_OUTPUT BITFIELD64_BIT(FRAG_RESULT_STENCIL)

/* At the very end, since a lane that fails the test writes nothing more. */
static void
write_own_depth(nir_shader *nir)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(nir);
   nir_builder b = nir_builder_at(nir_after_impl(impl));

   /* The hardware skips the shader when the depth function is NEVER. The driver
    * then picks ALWAYS and sets this flag: a NaN depth fails even that.
    */
   b.fp_math_ctrl = nir_fp_no_fast_math;
   nir_def *never = nir_i2b(&b, nir_load_depth_never_agx(&b));
   nir_def *depth =
      nir_bcsel(&b, never, nir_imm_float(&b, NAN), nir_load_frag_coord_z(&b));

   nir_store_output(&b, depth, nir_imm_int(&b, 0), .src_type = nir_type_float32,
                    .io_semantics.location = FRAG_RESULT_DEPTH);
   nir->info.outputs_written |= DEPTH_OUTPUT;
   nir_progress(true, impl, nir_metadata_control_flow);
}

bool
agxc_nir_lower_side_effects(nir_shader *nir)
{
   if (!nir->info.writes_memory)
      return false;

   bool progress =
      nir_lower_helper_writes(nir, nir->info.fs.uses_sample_shading);

   bool tests_late =
      nir->info.outputs_written & (DEPTH_OUTPUT | STENCIL_OUTPUT);
   if (tests_late || nir->info.fs.early_fragment_tests)
      return progress;

   write_own_depth(nir);
   return true;
}
