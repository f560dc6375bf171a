/* SPDX-License-Identifier: MIT */

/* The hardware has only a sine, and its angle is in right angles, from 0 to 4.
 * fsin_agx stands for that.
 */

#include "compiler/nir/preprocess.h"

#include "compiler/nir/nir_builder.h"

static bool
lower_sincos(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if (alu->op != nir_op_fsin && alu->op != nir_op_fcos)
      return false;

   b->cursor = nir_before_instr(&alu->instr);

   /* A cosine leads the sine by a quarter of a circle. */
   nir_def *circles =
      nir_fmul_imm(b, nir_ssa_for_alu_src(b, alu, 0), 1.0 / (2.0 * M_PI));
   if (alu->op == nir_op_fcos)
      circles = nir_fadd_imm(b, circles, 1.0 / 4.0);

   nir_def *part = nir_fsub(b, circles, nir_ffloor(b, circles));
   nir_def_replace(&alu->def, nir_fsin_agx(b, nir_fmul_imm(b, part, 4.0)));
   return true;
}

bool
agxc_nir_lower_sincos(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, lower_sincos, nir_metadata_control_flow,
                              NULL);
}
