/* SPDX-License-Identifier: MIT */

/* The hardware's minimum and maximum do not order -0 and +0. Where the sign of
 * zero matters, a result of zero gets its sign from integer comparisons.
 *
 * NIR's own lowering does that only for equal sources. But the fmax that it
 * leaves may ignore zero's sign, so later passes turn fmax(x, -0) into
 * fmax(x, +0), which is wrong for negative x.
 */

#include "compiler/nir/preprocess.h"

#include <float.h>

#include "compiler/nir/nir_builder.h"

static bool
is_nonzero_constant(nir_alu_instr *alu, unsigned i)
{
   nir_scalar source = nir_scalar_chase_alu_src(nir_get_scalar(&alu->def, 0), i);

   return nir_scalar_is_const(source) &&
          fabs(nir_scalar_as_float(source)) >= FLT_MIN;
}

/* The maximum is +0 if either source is, and the minimum -0. A denormal that
 * flushes counts as the zero of its sign.
 */
static nir_def *
winning_zero(nir_builder *b, bool is_max, nir_def *x, nir_def *y)
{
   unsigned size = x->bit_size;
   uint64_t sign = BITFIELD64_BIT(size - 1);
   uint64_t zeroes = size == 32 ? fui(FLT_MIN) : 1;

   nir_def *negative = is_max
                          ? nir_uge_imm(b, nir_umin(b, x, y), zeroes)
                          : nir_ilt_imm(b, nir_imin(b, x, y), sign | zeroes);

   return nir_bcsel(b, negative, nir_imm_intN_t(b, sign, size),
                    nir_imm_intN_t(b, 0, size));
}

static bool
lower_extreme(nir_builder *b, nir_alu_instr *alu, UNUSED void *data)
{
   if ((alu->op != nir_op_fmin && alu->op != nir_op_fmax) ||
       !nir_alu_instr_is_signed_zero_preserve(alu))
      return false;

   b->cursor = nir_after_instr(&alu->instr);
   b->fp_math_ctrl = alu->fp_math_ctrl;
   alu->fp_math_ctrl &= ~nir_fp_preserve_signed_zero;

   if (is_nonzero_constant(alu, 0) || is_nonzero_constant(alu, 1))
      return true;

   nir_def *zero = winning_zero(b, alu->op == nir_op_fmax,
                                nir_ssa_for_alu_src(b, alu, 0),
                                nir_ssa_for_alu_src(b, alu, 1));

   nir_def_rewrite_uses_after(
      &alu->def, nir_bcsel(b, nir_feq_imm(b, &alu->def, 0), zero, &alu->def));
   return true;
}

bool
agxc_nir_lower_signed_zero_extrema(nir_shader *nir)
{
   return nir_shader_alu_pass(nir, lower_extreme, nir_metadata_control_flow,
                              NULL);
}
