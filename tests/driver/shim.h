/* SPDX-License-Identifier: MIT */

/* Mesa's agx_compile.h is not C++, so this names what the tests use of it. */

#pragma once

#include "compiler/nir/nir_builder.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const nir_shader_compiler_options *const driver_nir_options;

void agx_preprocess_nir(nir_shader *nir);
uint64_t agx_gather_texcoords(nir_shader *nir);
bool agx_nir_cleanup_amul(nir_shader *shader);
bool agx_mem_vectorize_cb(unsigned align_mul, unsigned align_offset,
                          unsigned bit_size, unsigned num_components,
                          int64_t hole_size, nir_intrinsic_instr *low,
                          nir_intrinsic_instr *high, void *data);

#ifdef __cplusplus
}
#endif
