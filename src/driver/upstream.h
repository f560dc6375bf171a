/* SPDX-License-Identifier: MIT */

/* Mesa's own back end, in a driver that is built with both. */

#pragma once

#include "asahi/compiler/agx_compile.h"

struct agxc_upstream {
   void (*preprocess)(nir_shader *nir);
   void (*compile)(nir_shader *nir, struct agx_shader_key *key,
                   struct agx_shader_part *out);

   /* What the OpenGL driver asks for ahead of preprocessing */
   uint64_t (*gather_texcoords)(nir_shader *nir);
   bool (*cleanup_amul)(nir_shader *nir);
   nir_should_vectorize_mem_func should_vectorize;
};

/* A build links upstream.c, or else no_upstream.c and this is NULL. */
extern const struct agxc_upstream *const agxc_upstream;
