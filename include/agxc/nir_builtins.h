/* SPDX-License-Identifier: MIT */

/* OpenCL's vload and vstore, and the SPMD intrinsics, for programs that build
 * against Mesa. docs/vload-vstore.md and docs/spmd.md describe them.
 *
 * Pointers are derefs, in any memory, so all of this comes before
 * nir_lower_explicit_io.
 */

#pragma once

#include "agxc/error.h"
#include "compiler/nir/nir_builder.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In these four, `pointer` points to a scalar, and `offset` counts vectors.
 * `aligned` selects vloada_half and vstorea_half.
 */
nir_def *agxc_nir_vload(nir_builder *b, unsigned num_components,
                        nir_def *offset, nir_deref_instr *pointer);
void agxc_nir_vstore(nir_builder *b, nir_def *value, nir_def *offset,
                     nir_deref_instr *pointer);

/* Returns floats. */
nir_def *agxc_nir_vload_half(nir_builder *b, unsigned num_components,
                             nir_def *offset, nir_deref_instr *pointer,
                             bool aligned);

/* Takes floats or doubles. nir_rounding_mode_undef rounds to nearest even. */
void agxc_nir_vstore_half(nir_builder *b, nir_def *value, nir_def *offset,
                          nir_deref_instr *pointer, bool aligned,
                          nir_rounding_mode rounding);

/* Rounds floats or doubles to halves, once, with no 64-bit arithmetic. */
nir_def *agxc_nir_round_to_half(nir_builder *b, nir_def *value,
                                nir_rounding_mode rounding);

/* Replaces what spirv_to_nir makes of OpenCL's vload and vstore instructions
 * with the code of the builders above. Run it before any other pass.
 */
bool agxc_nir_lower_vload_vstore(nir_shader *nir);

/* Builds a call to an SPMD intrinsic, such as "agxc_spmd_atomic_add_relaxed".
 * With no `result_type`, it returns NULL.
 */
nir_def *agxc_nir_call_spmd(nir_builder *b, const char *name,
                            const struct glsl_type *result_type,
                            nir_def *const *arguments, unsigned count);

/* Lowers every call to a function that has no body and whose name, mangled or
 * not, starts with "agxc_spmd_". Returns false if one is not a valid call.
 */
bool agxc_nir_lower_spmd(nir_shader *nir, struct agxc_error *error);

#ifdef __cplusplus
}
#endif
