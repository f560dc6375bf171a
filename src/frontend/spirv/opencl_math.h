/* SPDX-License-Identifier: MIT */

/* OpenCL's mathematics. docs/inputs.md gives the accuracy. */

#pragma once

#include <math.h>

#include "compiler/nir/nir_builtin_builder.h"

/* One function of OpenCL's library, on 32-bit floats. */
struct agxc_opencl_function {
   const char *name;

   /* A letter for the result, then one for each parameter. `f` is a float and
    * `i` an integer, for each component, and `s` a single float. `F` and `I`
    * point to a second result.
    */
   const char *signature;

   /* With a pointer, it leaves the second result in x[1]. It works on scalars,
    * unless `whole_vectors` is set.
    */
   nir_def *(*build)(nir_builder *b, nir_def **x);
   bool whole_vectors;
};

/* Each ends with an empty entry. */
extern const struct agxc_opencl_function agxc_opencl_exponential[];
extern const struct agxc_opencl_function agxc_opencl_scaling[];
extern const struct agxc_opencl_function agxc_opencl_trigonometric[];

static inline nir_def *
is_whole(nir_builder *b, nir_def *x)
{
   return nir_feq(b, nir_ftrunc(b, x), x);
}

static inline nir_def *
imm(nir_builder *b, double value)
{
   return nir_imm_float(b, (float)value);
}

static inline nir_def *
magnitude_below(nir_builder *b, nir_def *x, double bound)
{
   return nir_flt_imm(b, nir_fabs(b, x), bound);
}

/* terms[0] + terms[1] x + terms[2] x^2 ... */
static inline nir_def *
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
