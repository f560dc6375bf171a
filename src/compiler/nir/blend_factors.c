/* SPDX-License-Identifier: MIT */

/* Where a dual-source blend has a 32-bit first colour and a 16-bit second one,
 * nir_lower_blend multiplies the two sizes together. That is invalid NIR, but
 * release builds of the drivers pass it on, and Mesa's back end takes it.
 */

#include "compiler/nir/preprocess.h"

#include "compiler/nir/nir_builder.h"

static bool
widen_factor(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if (!agxc_has_narrow_factor(alu))
      return false;

   nir_src *factor = &alu->src[1].src;

   b->cursor = nir_before_instr(&alu->instr);
   nir_src_rewrite(factor, nir_f2f32(b, factor->ssa));
   return true;
}

bool
agxc_nir_widen_blend_factors(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, widen_factor, nir_metadata_control_flow,
                              NULL);
}
