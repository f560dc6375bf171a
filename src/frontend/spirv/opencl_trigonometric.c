/* SPDX-License-Identifier: MIT */

/* The hardware's sine is too coarse for OpenCL, so these use power series. */

#include "frontend/spirv/opencl_math.h"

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

const struct agxc_opencl_function agxc_opencl_trigonometric[] = {
   {"acos", "ff", build_acos},
   {"asin", "ff", build_asin},
   {"atan", "ff", build_atan},
   {"atan2", "fff", build_atan2},
   {"cos", "ff", build_cos},
   {"cospi", "ff", build_cospi},
   {"degrees", "ff", build_degrees},
   {"radians", "ff", build_radians},
   {"sin", "ff", build_sin},
   {"sincos", "ffF", build_sincos},
   {"sinpi", "ff", build_sinpi},
   {"tan", "ff", build_tan},
   {0},
};
