/* SPDX-License-Identifier: MIT */

/* The two back ends define the same names, so a build renames those of one.
 * This file is compiled as Mesa's back end is, and sees that one.
 */

#include "driver/upstream.h"

#include "asahi/compiler/agx_nir.h"

const struct agxc_upstream *const agxc_upstream = &(const struct agxc_upstream){
   .preprocess = agx_preprocess_nir,
   .compile = agx_compile_shader_nir,
   .gather_texcoords = agx_gather_texcoords,
   .cleanup_amul = agx_nir_cleanup_amul,
   .should_vectorize = agx_mem_vectorize_cb,
};
