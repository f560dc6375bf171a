/* SPDX-License-Identifier: MIT */

/* Keeps the sign of zero where a shader asks for that, and NIR's rules would
 * lose it.
 */

#include "compiler/nir/preprocess.h"

#include <float.h>

#include "compiler/nir/nir_builder.h"
#include "compiler/nir/nir_range_analysis.h"

/* NIR's lowering of fsign gives +0 for both zeros. A denormal that flushes
 * counts as the zero of its sign.
 */
static bool
sign_zero_result(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if (alu->op != nir_op_fsign || !nir_alu_instr_is_signed_zero_preserve(alu))
      return false;

   b->cursor = nir_after_instr(&alu->instr);
   b->fp_math_ctrl = alu->fp_math_ctrl;
   alu->fp_math_ctrl &= ~nir_fp_preserve_signed_zero;

   unsigned size = alu->def.bit_size;
   uint64_t sign = BITFIELD64_BIT(size - 1);
   uint64_t zeroes = size == 32 ? fui(FLT_MIN) : 1;

   /* The sign of NaN is +0, whatever its sign bit. */
   nir_def *negative =
      nir_ilt_imm(b, nir_ssa_for_alu_src(b, alu, 0), sign | zeroes);
   nir_def *zero = nir_bcsel(b, negative, nir_imm_intN_t(b, sign, size),
                             nir_imm_intN_t(b, 0, size));

   nir_def_rewrite_uses_after(
      &alu->def, nir_bcsel(b, nir_feq_imm(b, &alu->def, 0), zero, &alu->def));
   return true;
}

bool
agxc_nir_lower_signed_zeroes(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, sign_zero_result, nir_metadata_control_flow,
                              NULL);
}

/* nir_opt_algebraic drops the fabs of what cannot be below zero, even if it can
 * be -0. It also looks through negation. For a value of one sign, adding +0
 * does the same as fabs.
 */
static bool
keep_absolute(nir_builder *b, nir_instr *instr, void *analysis)
{
   if (instr->type != nir_instr_type_alu)
      return false;

   nir_alu_instr *alu = nir_instr_as_alu(instr);
   if (alu->op != nir_op_fabs || !nir_alu_instr_is_signed_zero_preserve(alu))
      return false;

   fp_class_mask classes = nir_analyze_fp_class(analysis, alu->src[0].src.ssa);
   bool is_negative = classes & FP_CLASS_ANY_NEG;

   if (!(classes & FP_CLASS_ANY_ZERO) ||
       (is_negative && (classes & FP_CLASS_ANY_POS)))
      return false;

   b->cursor = nir_before_instr(&alu->instr);
   b->fp_math_ctrl = alu->fp_math_ctrl;

   nir_def *zero = nir_imm_zero(b, 1, alu->def.bit_size);
   nir_def *x = nir_ssa_for_alu_src(b, alu, 0);

   nir_def_replace(&alu->def,
                   nir_fadd(b, is_negative ? nir_fneg(b, x) : x, zero));
   nir_invalidate_fp_analysis_state(analysis);
   return true;
}

bool
agxc_nir_opt_algebraic(nir_shader *nir)
{
   bool progress = false;

   nir_foreach_function_impl(impl, nir) {
      nir_fp_analysis_state analysis = nir_create_fp_analysis_state(impl);

      progress |= nir_function_instructions_pass(
         impl, keep_absolute, nir_metadata_control_flow, &analysis);
      nir_free_fp_analysis_state(&analysis);
   }

   return nir_opt_algebraic(nir) || progress;
}
