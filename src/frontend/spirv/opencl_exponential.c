/* SPDX-License-Identifier: MIT */

/* Functions made from the hardware's exp2 and log2, and from power series where
 * those lose digits.
 */

#include "frontend/spirv/opencl_math.h"

#define LOG2_10 3.32192809488736234787

/*
 * Exponentials and logarithms
 */

/* 2^(x y), where the factor is y + y_low. The product's rounding error would
 * grow with the exponent, so it is applied to the result to first order.
 */
static nir_def *
exp2_of_product(nir_builder *b, nir_def *x, nir_def *y, nir_def *y_low)
{
   nir_def *product = nir_fmul(b, x, y);
   nir_def *error =
      nir_ffma(b, x, y_low, nir_ffma(b, x, y, nir_fneg(b, product)));
   nir_def *power = nir_fexp2(b, product);

   return nir_bcsel(b, magnitude_below(b, product, 128),
                    nir_ffma(b, power, nir_fmul_imm(b, error, M_LN2), power),
                    power);
}

static nir_def *
exp2_scaled(nir_builder *b, nir_def *x, double scale)
{
   return exp2_of_product(b, x, imm(b, scale), imm(b, scale - (float)scale));
}

static nir_def *
build_exp2(nir_builder *b, nir_def **x)
{
   return nir_fexp2(b, x[0]);
}

static nir_def *
build_exp(nir_builder *b, nir_def **x)
{
   return exp2_scaled(b, x[0], M_LOG2E);
}

static nir_def *
build_exp10(nir_builder *b, nir_def **x)
{
   return exp2_scaled(b, x[0], LOG2_10);
}

static nir_def *
build_expm1(nir_builder *b, nir_def **x)
{
   nir_def *tail = POLYNOMIAL(b, x[0], 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120,
                              1.0 / 720, 1.0 / 5040, 1.0 / 40320, 1.0 / 362880);
   nir_def *series = nir_ffma(b, nir_fmul(b, x[0], tail), x[0], x[0]);

   return nir_bcsel(b, magnitude_below(b, x[0], 0.7),
                    nir_copysign(b, series, x[0]),
                    nir_fadd_imm(b, build_exp(b, x), -1));
}

static nir_def *
build_log2(nir_builder *b, nir_def **x)
{
   return nir_flog2(b, x[0]);
}

static nir_def *
build_log(nir_builder *b, nir_def **x)
{
   return nir_flog(b, x[0]);
}

static nir_def *
build_log10(nir_builder *b, nir_def **x)
{
   return nir_fmul_imm(b, nir_flog2(b, x[0]), 1 / LOG2_10);
}

/* Near 0, log(1 + x) = 2 atanh(x / (2 + x)). */
static nir_def *
build_log1p(nir_builder *b, nir_def **x)
{
   nir_def *s = nir_fdiv(b, x[0], nir_ffma_imm12(b, x[0], 0.5, 1));
   nir_def *series = ODD_SERIES(b, s, 1.0 / 12, 1.0 / 80, 1.0 / 448, 1.0 / 2304,
                                1.0 / 11264, 1.0 / 53248);

   /* Elsewhere, what the sum rounds off is put back to first order. */
   nir_def *sum = nir_fadd_imm(b, x[0], 1);
   nir_def *lost = nir_fsub(b, x[0], nir_fadd_imm(b, sum, -1));
   nir_def *rounded =
      nir_iand(b, nir_fgt_imm(b, sum, 1), nir_flt_imm(b, sum, 0x1p24));
   nir_def *mend = nir_bcsel(b, rounded, nir_fdiv(b, lost, sum), imm(b, 0));

   return nir_bcsel(b, magnitude_below(b, x[0], 0.5), series,
                    nir_ffma_imm1(b, nir_flog2(b, sum), M_LN2, mend));
}

/* For x >= 0. The logarithm is split into the exponent and that of a mantissa
 * near 1, so that it keeps more digits than one float holds.
 */
static nir_def *
positive_power(nir_builder *b, nir_def *x, nir_def *y)
{
   nir_def *exponent =
      nir_ishr_imm(b, nir_iadd_imm(b, x, -(int64_t)fui((float)M_SQRT1_2)), 23);
   nir_def *whole = nir_i2f32(b, exponent);
   nir_def *part = nir_flog2(b, nir_isub(b, x, nir_ishl_imm(b, exponent, 23)));
   nir_def *high = nir_fadd(b, whole, part);
   nir_def *low = nir_fadd(b, nir_fsub(b, whole, high), part);
   nir_def *ordinary =
      nir_iand(b, nir_fge_imm(b, x, FLT_MIN), nir_flt_imm(b, x, INFINITY));

   return exp2_of_product(b, y, nir_bcsel(b, ordinary, high, nir_flog2(b, x)),
                          low);
}

static nir_def *
build_powr(nir_builder *b, nir_def **x)
{
   return positive_power(b, x[0], x[1]);
}

/* x^y, given that y is odd or that it is even, if it is whole at all */
static nir_def *
signed_power(nir_builder *b, nir_def *x, nir_def *y, nir_def *odd,
             nir_def *whole)
{
   nir_def *size = nir_fabs(b, x);
   nir_def *is_one = nir_ior(b, nir_feq_imm(b, y, 0),
                             nir_iand(b, nir_feq_imm(b, size, 1), whole));
   nir_def *power = nir_bcsel(b, nir_ior(b, is_one, nir_feq_imm(b, x, 1)),
                              imm(b, 1), positive_power(b, size, y));
   nir_def *negative =
      nir_iand(b, nir_flt_imm(b, x, 0), nir_fgt_imm(b, x, -INFINITY));

   return nir_bcsel(b, nir_iand(b, negative, nir_inot(b, whole)), imm(b, NAN),
                    nir_bcsel(b, odd, nir_copysign(b, power, x), power));
}

static nir_def *
build_pow(nir_builder *b, nir_def **x)
{
   nir_def *whole = is_whole(b, x[1]);
   nir_def *even = is_whole(b, nir_fmul_imm(b, x[1], 0.5));

   return signed_power(b, x[0], x[1], nir_iand(b, whole, nir_inot(b, even)),
                       whole);
}

static nir_def *
build_pown(nir_builder *b, nir_def **x)
{
   return signed_power(b, x[0], nir_i2f32(b, x[1]), nir_test_mask(b, x[1], 1),
                       nir_imm_true(b));
}

/* One step of Newton's method mends the rounding of 1/3. */
static nir_def *
build_cbrt(nir_builder *b, nir_def **x)
{
   nir_def *size = nir_fabs(b, x[0]);
   nir_def *root = nir_fexp2(b, nir_fmul_imm(b, nir_flog2(b, size), 1.0 / 3));
   nir_def *excess =
      nir_fsub(b, root, nir_fdiv(b, size, nir_fmul(b, root, root)));
   nir_def *better = nir_ffma_imm1(b, excess, -1.0 / 3, root);

   return nir_copysign(b, nir_bcsel(b, nir_fisnan(b, better), root, better),
                       x[0]);
}

/*
 * Hyperbolic functions
 */

/* e^|x| / 2, which is finite a little further than e^|x| is */
static nir_def *
half_exp(nir_builder *b, nir_def *x)
{
   nir_def *root = exp2_scaled(b, nir_fabs(b, x), M_LOG2E / 2);
   return nir_fmul(b, nir_fmul_imm(b, root, 0.5), root);
}

static nir_def *
build_cosh(nir_builder *b, nir_def **x)
{
   nir_def *half = half_exp(b, x[0]);
   return nir_ffma_imm1(b, nir_frcp(b, half), 0.25, half);
}

static nir_def *
build_sinh(nir_builder *b, nir_def **x)
{
   nir_def *half = half_exp(b, x[0]);
   nir_def *large = nir_ffma_imm1(b, nir_frcp(b, half), -0.25, half);
   nir_def *series = ODD_SERIES(b, x[0], 1.0 / 6, 1.0 / 120, 1.0 / 5040,
                                1.0 / 362880, 1.0 / 39916800);

   return nir_bcsel(b, magnitude_below(b, x[0], 1.25), series,
                    nir_copysign(b, large, x[0]));
}

static nir_def *
build_tanh(nir_builder *b, nir_def **x)
{
   nir_def *doubled = nir_fmul_imm(b, nir_fabs(b, x[0]), -2);
   nir_def *t = build_expm1(b, &doubled);

   return nir_copysign(b, nir_fdiv(b, t, nir_fadd_imm(b, t, 2)), x[0]);
}

/* Past the square's overflow, both asinh and acosh are log(2 x). */
static nir_def *
area_function(nir_builder *b, nir_def *x, nir_def *exp_minus_one)
{
   return nir_bcsel(b, nir_fgt_imm(b, x, 1e9),
                    nir_fadd_imm(b, nir_flog(b, x), M_LN2),
                    build_log1p(b, &exp_minus_one));
}

static nir_def *
build_asinh(nir_builder *b, nir_def **x)
{
   nir_def *size = nir_fabs(b, x[0]);
   nir_def *root = nir_fsqrt(b, nir_ffma_imm2(b, size, size, 1));
   nir_def *ratio = nir_fdiv(b, size, nir_fadd_imm(b, root, 1));

   return nir_copysign(
      b, area_function(b, size, nir_ffma(b, ratio, size, size)), x[0]);
}

static nir_def *
build_acosh(nir_builder *b, nir_def **x)
{
   nir_def *t = nir_fadd_imm(b, x[0], -1);
   nir_def *root = nir_fsqrt(b, nir_ffma(b, t, t, nir_fadd(b, t, t)));

   return nir_bcsel(b, nir_flt_imm(b, t, 0), imm(b, NAN),
                    area_function(b, x[0], nir_fadd(b, t, root)));
}

static nir_def *
build_atanh(nir_builder *b, nir_def **x)
{
   nir_def *size = nir_fabs(b, x[0]);
   nir_def *t = nir_fdiv(b, nir_fadd(b, size, size), nir_fsub_imm(b, 1, size));

   return nir_copysign(b, nir_fmul_imm(b, build_log1p(b, &t), 0.5), x[0]);
}

/* The series, then formula 7.1.26 of Abramowitz and Stegun's handbook */
static nir_def *
build_erf(nir_builder *b, nir_def **x)
{
   nir_def *size = nir_fabs(b, x[0]);
   nir_def *series =
      ODD_SERIES(b, size, -1.0 / 3, 1.0 / 10, -1.0 / 42, 1.0 / 216, -1.0 / 1320,
                 1.0 / 9360, -1.0 / 75600, 1.0 / 685440, -1.0 / 6894720);
   nir_def *t = nir_frcp(b, nir_ffma_imm12(b, size, 0.3275911, 1));
   nir_def *tail = POLYNOMIAL(b, t, 0, 0.254829592, -0.284496736, 1.421413741,
                              -1.453152027, 1.061405429);
   nir_def *bell = exp2_scaled(b, nir_fmul(b, size, size), -M_LOG2E);
   nir_def *value =
      nir_bcsel(b, nir_flt_imm(b, size, 1), nir_fmul_imm(b, series, M_2_SQRTPI),
                nir_ffma_imm2(b, nir_fneg(b, tail), bell, 1));

   return nir_copysign(b, value, x[0]);
}

const struct agxc_opencl_function agxc_opencl_exponential[] = {
   {"acosh", "ff", build_acosh}, {"asinh", "ff", build_asinh},
   {"atanh", "ff", build_atanh}, {"cbrt", "ff", build_cbrt},
   {"cosh", "ff", build_cosh},   {"erf", "ff", build_erf},
   {"exp", "ff", build_exp},     {"exp10", "ff", build_exp10},
   {"exp2", "ff", build_exp2},   {"expm1", "ff", build_expm1},
   {"log", "ff", build_log},     {"log10", "ff", build_log10},
   {"log1p", "ff", build_log1p}, {"log2", "ff", build_log2},
   {"pow", "fff", build_pow},    {"pown", "ffi", build_pown},
   {"powr", "fff", build_powr},  {"sinh", "ff", build_sinh},
   {"tanh", "ff", build_tanh},   {0},
};
