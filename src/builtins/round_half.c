/* SPDX-License-Identifier: MIT */

/* The hardware narrows only floats, and only to nearest even. It reads a
 * denormal float as zero, which still has to round away from zero, so where
 * that matters floats are compared as integers.
 */

#include "agxc/nir_builtins.h"

#define SIGN_BIT 0x80000000u

#define FLOAT_INFINITY 0x7f800000u
#define FLOAT_NAN      0x7fc00000u

/* The high word of the double 2^exponent */
#define DOUBLE_POWER(exponent) ((uint32_t)(1023 + (exponent)) << 20)

/* Every magnitude beyond 2^30 or 2^-30 gives the same half as that does. */
#define EXPONENT_LIMIT 30

/* A float that rounds to the same half as the double does, in every mode. The
 * high word keeps ten more bits than a half, so it is enough for its last bit
 * to record whether anything follows ("rounding to odd").
 */
static nir_def *
stand_in_float(nir_builder *b, nir_def *value)
{
   nir_def *low = nir_unpack_64_2x32_split_x(b, value);
   nir_def *high = nir_unpack_64_2x32_split_y(b, value);
   nir_def *magnitude =
      nir_ior(b, nir_iand_imm(b, high, ~SIGN_BIT), nir_umin_imm(b, low, 1));

   nir_def *clamped =
      nir_uclamp(b, magnitude, nir_imm_int(b, DOUBLE_POWER(-EXPONENT_LIMIT)),
                 nir_imm_int(b, DOUBLE_POWER(EXPONENT_LIMIT)));
   nir_def *bits = nir_ishl_imm(
      b, nir_iadd_imm(b, clamped, -(int64_t)DOUBLE_POWER(-127)), 23 - 20);

   bits = nir_bcsel(b, nir_ieq_imm(b, magnitude, 0), magnitude, bits);
   bits = nir_bcsel(b, nir_ieq_imm(b, magnitude, DOUBLE_POWER(1024)),
                    nir_imm_int(b, FLOAT_INFINITY), bits);
   bits = nir_bcsel(b, nir_ugt_imm(b, magnitude, DOUBLE_POWER(1024)),
                    nir_imm_int(b, FLOAT_NAN), bits);

   return nir_ior(b, bits, nir_iand_imm(b, high, SIGN_BIT));
}

/* Halves of one sign are ordered as their bits are, from zero to infinity, so
 * the nearest is at most 1 from the answer.
 */
static nir_def *
round_float(nir_builder *b, nir_def *value, nir_rounding_mode rounding)
{
   nir_def *nearest = nir_f2f16_rtne(b, value);

   if (rounding == nir_rounding_mode_undef ||
       rounding == nir_rounding_mode_rtne)
      return nearest;

   nir_def *widened = nir_f2f32(b, nearest);
   nir_def *grew = nir_flt(b, nir_fabs(b, value), nir_fabs(b, widened));
   nir_def *toward_zero =
      nir_bcsel(b, grew, nir_iadd_imm(b, nearest, -1), nearest);

   if (rounding == nir_rounding_mode_rtz)
      return toward_zero;

   nir_def *shrank = nir_ult(b, widened, value);
   nir_def *away_from_zero =
      nir_bcsel(b, shrank, nir_iadd_imm(b, nearest, 1), nearest);

   /* One test for "has the sign that rounds away, and is not a NaN" */
   nir_def *flipped = rounding == nir_rounding_mode_ru
                         ? value
                         : nir_ixor(b, value, nir_imm_intN_t(b, SIGN_BIT, 32));

   return nir_bcsel(b, nir_ult_imm(b, flipped, FLOAT_INFINITY), away_from_zero,
                    toward_zero);
}

nir_def *
agxc_nir_round_to_half(nir_builder *b, nir_def *value,
                       nir_rounding_mode rounding)
{
   assert(value->bit_size == 32 || value->bit_size == 64);

   nir_builder exact = *b;
   exact.fp_math_ctrl = nir_fp_no_fast_math;

   if (value->bit_size == 64)
      value = stand_in_float(&exact, value);

   value = round_float(&exact, value, rounding);
   b->cursor = exact.cursor;
   return value;
}
