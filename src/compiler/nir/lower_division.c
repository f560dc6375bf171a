/* SPDX-License-Identifier: MIT */

/* The hardware cannot divide, and its reciprocal may be one unit off in the
 * last place. NIR divides integers with an exact reciprocal, so exact ones are
 * corrected here.
 */

#include "compiler/nir/preprocess.h"

#include "compiler/nir/nir_builder.h"

static bool
mark_as_old(UNUSED nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   alu->instr.pass_flags = 1;
   return false;
}

/* NIR divides narrow integers as floats, and the least one over 1 comes out a
 * fraction too low. Truncation mends that, but if the operands turn out to be
 * constant, NIR folds the conversion to 0 as out of range. A wider one is safe.
 */
static bool
widen_quotient(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if (alu->instr.pass_flags ||
       (alu->op != nir_op_f2i8 && alu->op != nir_op_f2i16))
      return false;

   b->cursor = nir_before_instr(&alu->instr);

   nir_def *wide = nir_f2i32(b, nir_ssa_for_alu_src(b, alu, 0));

   nir_def_replace(&alu->def, nir_i2iN(b, wide, alu->def.bit_size));
   return true;
}

bool
agxc_nir_lower_integer_division(nir_shader *nir)
{
   const nir_lower_idiv_options options = {.allow_fp16 = true};

   /* There is no 8-bit multiply, so an 8-bit division takes the general way. */
   bool progress = nir_opt_idiv_const(nir, 16);

   nir_shader_alu_pass(nir, mark_as_old, nir_metadata_all, NULL);

   if (!nir_lower_idiv(nir, &options))
      return progress;

   nir_shader_alu_pass(nir, widen_quotient, nir_metadata_control_flow, NULL);
   agxc_nir_lower_exact_reciprocals(nir);
   return true;
}

static bool
correct_reciprocal(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if (alu->op != nir_op_frcp || alu->def.bit_size != 32 ||
       !nir_alu_instr_is_exact(alu))
      return false;

   b->cursor = nir_before_instr(&alu->instr);

   /* The estimate is not exact, so a second run leaves it alone. */
   b->fp_math_ctrl = nir_fp_preserve_sz_inf_nan;
   nir_def *divisor = nir_ssa_for_alu_src(b, alu, 0);
   nir_def *estimate = nir_frcp(b, divisor);

   /* One Newton step. The residual is meaningful only if it stays fused. */
   b->fp_math_ctrl = nir_fp_no_fast_math;
   nir_def *residual =
      nir_ffma(b, nir_fneg(b, divisor), estimate, nir_imm_float(b, 1.0f));
   nir_def *corrected = nir_ffma(b, residual, estimate, estimate);

   /* For zero and infinity the step gives NaN, and the estimate is right. */
   nir_def *usable = nir_feq(b, corrected, corrected);
   nir_def_replace(&alu->def, nir_bcsel(b, usable, corrected, estimate));
   return true;
}

bool
agxc_nir_lower_exact_reciprocals(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, correct_reciprocal,
                              nir_metadata_control_flow, NULL);
}
