/* SPDX-License-Identifier: MIT */

#pragma once

#include "compiler/nir/nir_builder.h"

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

/* Ends with an empty entry. */
extern const struct agxc_opencl_function agxc_opencl_functions[];
