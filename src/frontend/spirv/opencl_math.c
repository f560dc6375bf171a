/* SPDX-License-Identifier: MIT */

/* OpenCL's mathematics, from the hardware's exp2, log2 and reciprocals, and
 * from power series where those lose digits. docs/inputs.md gives the accuracy.
 */

#include "frontend/spirv/opencl_math.h"

#include <math.h>

#include "compiler/nir/nir_builtin_builder.h"

#define LOG2_10 3.32192809488736234787

static nir_def *
imm(nir_builder *b, double value)
{
   return nir_imm_float(b, (float)value);
}

static nir_def *
magnitude_below(nir_builder *b, nir_def *x, double bound)
{
   return nir_flt_imm(b, nir_fabs(b, x), bound);
}

/* terms[0] + terms[1] x + terms[2] x^2 ... */
static nir_def *
polynomial(nir_builder *b, nir_def *x, const double *terms, unsigned count)
{
   nir_def *sum = imm(b, terms[--count]);

   while (count)
      sum = nir_ffma(b, sum, x, imm(b, terms[--count]));

   return sum;
}

#define POLYNOMIAL(b, x, ...)                                                  \
   polynomial(b, x, (const double[]){__VA_ARGS__},                             \
              sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

/* x + x^3 tail(x^2), which keeps all of a small x */
#define ODD_SERIES(b, x, ...)                                                  \
   nir_ffma(b, nir_fmul(b, x, POLYNOMIAL(b, nir_fmul(b, x, x), __VA_ARGS__)),  \
            nir_fmul(b, x, x), x)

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

static nir_def *
is_whole(nir_builder *b, nir_def *x)
{
   return nir_feq(b, nir_ftrunc(b, x), x);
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

/*
 * Trigonometry
 */

struct angle {
   nir_def *sine, *cosine;
};

/* Of `quarters` right angles, and a `rest` of at most half of one */
static struct angle
turn(nir_builder *b, nir_def *quarters, nir_def *rest)
{
   nir_def *sine =
      ODD_SERIES(b, rest, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880);
   nir_def *cosine =
      POLYNOMIAL(b, nir_fmul(b, rest, rest), 1, -1.0 / 2, 1.0 / 24, -1.0 / 720,
                 1.0 / 40320, -1.0 / 3628800);
   nir_def *turns = nir_ffloor(b, nir_fmul_imm(b, quarters, 0.25));
   nir_def *quadrant = nir_f2u32(b, nir_ffma_imm1(b, turns, -4, quarters));
   nir_def *swap = nir_test_mask(b, quadrant, 1);
   nir_def *flip = nir_ishl_imm(b, nir_iand_imm(b, quadrant, 2), 30);

   return (struct angle){
      nir_ixor(b, nir_bcsel(b, swap, cosine, sine), flip),
      nir_ixor(b, nir_bcsel(b, swap, nir_fneg(b, sine), cosine), flip),
   };
}

/* The right angle is subtracted as a sum of three floats. */
static struct angle
from_radians(nir_builder *b, nir_def *x)
{
   static const double right_angle[] = {0x1.921fb6p0, -0x1.777a5cp-25,
                                        -0x1.ee59dap-50};
   nir_def *quarters = nir_fround_even(b, nir_fmul_imm(b, x, M_2_PI));
   nir_def *rest = x;

   for (unsigned i = 0; i < ARRAY_SIZE(right_angle); ++i)
      rest = nir_ffma_imm1(b, quarters, -right_angle[i], rest);

   /* Past 2^22 the digits run out, but the result stays within -1 and 1. */
   rest = nir_bcsel(b, nir_fgt_imm(b, nir_fabs(b, rest), 1.5), imm(b, 0), rest);
   return turn(b, quarters, rest);
}

static struct angle
from_half_turns(nir_builder *b, nir_def *x)
{
   nir_def *fraction =
      nir_ffma_imm1(b, nir_ftrunc(b, nir_fmul_imm(b, x, 0.5)), -2, x);
   nir_def *quarters = nir_fround_even(b, nir_fadd(b, fraction, fraction));

   return turn(
      b, quarters,
      nir_fmul_imm(b, nir_ffma_imm1(b, quarters, -0.5, fraction), M_PI));
}

static nir_def *
build_sin(nir_builder *b, nir_def **x)
{
   return from_radians(b, x[0]).sine;
}

static nir_def *
build_cos(nir_builder *b, nir_def **x)
{
   return from_radians(b, x[0]).cosine;
}

static nir_def *
build_sincos(nir_builder *b, nir_def **x)
{
   struct angle angle = from_radians(b, x[0]);

   x[1] = angle.cosine;
   return angle.sine;
}

static nir_def *
build_tan(nir_builder *b, nir_def **x)
{
   struct angle angle = from_radians(b, x[0]);
   return nir_fdiv(b, angle.sine, angle.cosine);
}

static nir_def *
build_sinpi(nir_builder *b, nir_def **x)
{
   return from_half_turns(b, x[0]).sine;
}

static nir_def *
build_cospi(nir_builder *b, nir_def **x)
{
   return from_half_turns(b, x[0]).cosine;
}

/* The angle is brought within pi/8 of a multiple of pi/4, for the series. */
static nir_def *
angle_of(nir_builder *b, nir_def *y, nir_def *x)
{
   nir_def *rise = nir_fabs(b, y), *run = nir_fabs(b, x);
   nir_def *steep = nir_flt(b, run, rise);
   nir_def *slope = nir_fdiv(b, nir_bcsel(b, steep, run, rise),
                             nir_bcsel(b, steep, rise, run));

   /* For 0/0, and for two infinities */
   slope = nir_bcsel(b, nir_feq(b, rise, run),
                     nir_b2f32(b, nir_fneu_imm(b, rise, 0)), slope);

   nir_def *diagonal = nir_fgt_imm(b, slope, M_SQRT2 - 1);
   nir_def *t = nir_bcsel(
      b, diagonal,
      nir_fdiv(b, nir_fadd_imm(b, slope, -1), nir_fadd_imm(b, slope, 1)),
      slope);
   nir_def *angle = ODD_SERIES(b, t, -1.0 / 3, 1.0 / 5, -1.0 / 7, 1.0 / 9,
                               -1.0 / 11, 1.0 / 13, -1.0 / 15, 1.0 / 17);

   angle = nir_bcsel(b, diagonal, nir_fadd_imm(b, angle, M_PI_4), angle);
   angle = nir_bcsel(b, steep, nir_fsub_imm(b, M_PI_2, angle), angle);
   angle =
      nir_bcsel(b, nir_ilt_imm(b, x, 0), nir_fsub_imm(b, M_PI, angle), angle);
   return nir_copysign(b, angle, y);
}

static nir_def *
build_atan2(nir_builder *b, nir_def **x)
{
   return angle_of(b, x[0], x[1]);
}

static nir_def *
build_atan(nir_builder *b, nir_def **x)
{
   return angle_of(b, x[0], imm(b, 1));
}

static nir_def *
other_leg(nir_builder *b, nir_def *x)
{
   return nir_fsqrt(b, nir_ffma_imm2(b, nir_fneg(b, x), x, 1));
}

static nir_def *
build_asin(nir_builder *b, nir_def **x)
{
   return angle_of(b, x[0], other_leg(b, x[0]));
}

static nir_def *
build_acos(nir_builder *b, nir_def **x)
{
   return angle_of(b, other_leg(b, x[0]), x[0]);
}

static nir_def *
build_degrees(nir_builder *b, nir_def **x)
{
   return nir_degrees(b, x[0]);
}

static nir_def *
build_radians(nir_builder *b, nir_def **x)
{
   return nir_radians(b, x[0]);
}

/*
 * The parts of a float
 */

static nir_def *
is_finite(nir_builder *b, nir_def *x)
{
   return magnitude_below(b, x, INFINITY);
}

static nir_def *
exponent_of(nir_builder *b, nir_def *x)
{
   return nir_iadd_imm(b, nir_iand_imm(b, nir_ushr_imm(b, x, 23), 0xff), -127);
}

/* x 2^n, for n from -126 to 127 */
static nir_def *
scale(nir_builder *b, nir_def *x, nir_def *n)
{
   return nir_fmul(b, x, nir_ishl_imm(b, nir_iadd_imm(b, n, 127), 23));
}

static nir_def *
build_ldexp(nir_builder *b, nir_def **x)
{
   nir_def *n = nir_iclamp(b, x[1], nir_imm_int(b, -254), nir_imm_int(b, 254));
   nir_def *third = nir_ishr_imm(b, nir_imul_imm(b, n, 85), 8);
   nir_def *rest = nir_isub(b, n, nir_iadd(b, third, third));

   return scale(b, scale(b, scale(b, x[0], rest), third), third);
}

static nir_def *
build_frexp(nir_builder *b, nir_def **x)
{
   nir_def *ordinary =
      nir_iand(b, is_finite(b, x[0]), nir_fneu_imm(b, x[0], 0));
   nir_def *mantissa =
      nir_ior_imm(b, nir_iand_imm(b, x[0], 0x807fffff), fui(0.5f));

   x[1] = nir_bcsel(b, ordinary, nir_iadd_imm(b, exponent_of(b, x[0]), 1),
                    nir_imm_int(b, 0));
   return nir_bcsel(b, ordinary, mantissa, x[0]);
}

static nir_def *
build_ilogb(nir_builder *b, nir_def **x)
{
   return nir_bcsel(b, nir_feq_imm(b, x[0], 0), nir_imm_int(b, INT32_MIN),
                    nir_bcsel(b, is_finite(b, x[0]), exponent_of(b, x[0]),
                              nir_imm_int(b, INT32_MAX)));
}

static nir_def *
build_modf(nir_builder *b, nir_def **x)
{
   x[1] = nir_ftrunc(b, x[0]);
   return nir_copysign(
      b, nir_bcsel(b, is_whole(b, x[0]), imm(b, 0), nir_fsub(b, x[0], x[1])),
      x[0]);
}

static nir_def *
build_fract(nir_builder *b, nir_def **x)
{
   x[1] = nir_ffloor(b, x[0]);

   nir_def *fraction = nir_fsub(b, x[0], x[1]);
   fraction = nir_bcsel(b, nir_feq_imm(b, fraction, 1), imm(b, 0x1.fffffep-1),
                        fraction);
   return nir_bcsel(b, is_whole(b, x[0]), imm(b, 0), fraction);
}

static nir_def *
mantissa_of(nir_builder *b, nir_def *x)
{
   return nir_ior_imm(b, nir_iand_imm(b, x, 0x7fffff), 0x800000);
}

/* Exact: long division of the mantissas, eight bits at a time. */
static nir_def *
build_fmod(nir_builder *b, nir_def **x)
{
   nir_variable *state =
      nir_local_variable_create(b->impl, glsl_uvec2_type(), "fmod");
   nir_def *divisor = mantissa_of(b, x[1]), *exponent = exponent_of(b, x[1]);

   nir_store_var(b, state,
                 nir_vec2(b, mantissa_of(b, x[0]),
                          nir_isub(b, exponent_of(b, x[0]), exponent)),
                 0x3);

   nir_push_loop(b);
   nir_def *now = nir_load_var(b, state);
   nir_def *bits = nir_iclamp(b, nir_channel(b, now, 1), nir_imm_int(b, 0),
                              nir_imm_int(b, 8));
   nir_def *rest =
      nir_umod(b, nir_ishl(b, nir_channel(b, now, 0), bits), divisor);
   nir_def *left = nir_isub(b, nir_channel(b, now, 1), bits);

   nir_store_var(b, state, nir_vec2(b, rest, left), 0x3);
   nir_break_if(b, nir_ile_imm(b, left, 0));
   nir_pop_loop(b, NULL);

   nir_def *value =
      scale(b, nir_fmul_imm(b, nir_u2f32(b, rest), 0x1p-23), exponent);
   nir_def *defined =
      nir_iand(b, is_finite(b, x[0]), nir_fgt_imm(b, nir_fabs(b, x[1]), 0));

   value = nir_bcsel(b, nir_flt(b, nir_fabs(b, x[0]), nir_fabs(b, x[1])), x[0],
                     nir_copysign(b, value, x[0]));
   return nir_bcsel(b, defined, value, imm(b, NAN));
}

/*
 * Geometry
 */

/* Scaled by a power of two, so that the squares neither overflow nor vanish */
static nir_def *
build_length(nir_builder *b, nir_def **x)
{
   nir_def *exponent =
      nir_iclamp(b, exponent_of(b, nir_fmax_abs_vec_comp(b, x[0])),
                 nir_imm_int(b, -126), nir_imm_int(b, 126));

   return scale(b, nir_fast_length(b, scale(b, x[0], nir_ineg(b, exponent))),
                exponent);
}

static nir_def *
build_hypot(nir_builder *b, nir_def **x)
{
   nir_def *legs = nir_vec2(b, x[0], x[1]);
   nir_def *infinite = nir_feq_imm(b, nir_fmax_abs_vec_comp(b, legs), INFINITY);

   return nir_bcsel(b, infinite, imm(b, INFINITY), build_length(b, &legs));
}

static nir_def *
build_distance(nir_builder *b, nir_def **x)
{
   nir_def *difference = nir_fsub(b, x[0], x[1]);
   return build_length(b, &difference);
}

static nir_def *
build_fast_length(nir_builder *b, nir_def **x)
{
   return nir_fast_length(b, x[0]);
}

static nir_def *
build_fast_distance(nir_builder *b, nir_def **x)
{
   return nir_fast_distance(b, x[0], x[1]);
}

static nir_def *
build_fast_normalize(nir_builder *b, nir_def **x)
{
   nir_def *square = nir_fdot(b, x[0], x[0]);

   return nir_bcsel(b, nir_feq_imm(b, square, 0), x[0],
                    nir_fmul(b, x[0], nir_frsq(b, square)));
}

static nir_def *
build_sqrt(nir_builder *b, nir_def **x)
{
   return nir_fsqrt(b, x[0]);
}

static nir_def *
build_rsqrt(nir_builder *b, nir_def **x)
{
   return nir_frsq(b, x[0]);
}

static nir_def *
build_step(nir_builder *b, nir_def **x)
{
   return nir_b2f32(b, nir_inot(b, nir_flt(b, x[1], x[0])));
}

static nir_def *
build_smoothstep(nir_builder *b, nir_def **x)
{
   return nir_smoothstep(b, x[0], x[1], x[2]);
}

const struct agxc_opencl_function agxc_opencl_functions[] = {
   {"acos", "ff", build_acos},
   {"acosh", "ff", build_acosh},
   {"asin", "ff", build_asin},
   {"asinh", "ff", build_asinh},
   {"atan", "ff", build_atan},
   {"atan2", "fff", build_atan2},
   {"atanh", "ff", build_atanh},
   {"cbrt", "ff", build_cbrt},
   {"cos", "ff", build_cos},
   {"cosh", "ff", build_cosh},
   {"cospi", "ff", build_cospi},
   {"degrees", "ff", build_degrees},
   {"distance", "sff", build_distance, true},
   {"erf", "ff", build_erf},
   {"exp", "ff", build_exp},
   {"exp10", "ff", build_exp10},
   {"exp2", "ff", build_exp2},
   {"expm1", "ff", build_expm1},
   {"fast_distance", "sff", build_fast_distance, true},
   {"fast_length", "sf", build_fast_length, true},
   {"fast_normalize", "ff", build_fast_normalize, true},
   {"fmod", "fff", build_fmod},
   {"fract", "ffF", build_fract},
   {"frexp", "ffI", build_frexp},
   {"half_rsqrt", "ff", build_rsqrt},
   {"half_sqrt", "ff", build_sqrt},
   {"hypot", "fff", build_hypot},
   {"ilogb", "if", build_ilogb},
   {"ldexp", "ffi", build_ldexp},
   {"length", "sf", build_length, true},
   {"log", "ff", build_log},
   {"log10", "ff", build_log10},
   {"log1p", "ff", build_log1p},
   {"log2", "ff", build_log2},
   {"modf", "ffF", build_modf},
   {"pow", "fff", build_pow},
   {"pown", "ffi", build_pown},
   {"powr", "fff", build_powr},
   {"radians", "ff", build_radians},
   {"sin", "ff", build_sin},
   {"sincos", "ffF", build_sincos},
   {"sinh", "ff", build_sinh},
   {"sinpi", "ff", build_sinpi},
   {"smoothstep", "ffff", build_smoothstep},
   {"step", "fff", build_step},
   {"tan", "ff", build_tan},
   {"tanh", "ff", build_tanh},
   {0},
};
