/* SPDX-License-Identifier: MIT */

/* Functions that take a float apart, and those of geometry. */

#include "frontend/spirv/opencl_math.h"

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

const struct agxc_opencl_function agxc_opencl_scaling[] = {
   {"distance", "sff", build_distance, true},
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
   {"modf", "ffF", build_modf},
   {"smoothstep", "ffff", build_smoothstep},
   {"step", "fff", build_step},
   {0},
};
