/* SPDX-License-Identifier: MIT */

/* Shaders that each use one operation on values from memory, and store its
 * result. They have not been preprocessed.
 */

#pragma once

#include "asahi/compiler/agx_compile.h"

/* `bits` is the size of the operands that the opcode leaves open. NULL if NIR
 * has no such form.
 */
nir_shader *probe_alu(nir_op op, unsigned bits);

/* One on which the allocator would use more registers than it must */
nir_shader *probe_fragmentation(void);

/* NULL if we know no way to use it */
nir_shader *probe_intrinsic(nir_intrinsic_op op);

/* For one with no probe: it may well be invalid NIR, which aborts. */
nir_shader *guess_intrinsic(nir_intrinsic_op op, bool fragment);

/* A subgroup operation on `bits`-bit data. `reduction` and `cluster` apply to
 * those that have them. If `divergent`, only some lanes run it.
 */
nir_shader *probe_subgroup(nir_intrinsic_op op, unsigned bits, nir_op reduction,
                           unsigned cluster, bool divergent);

struct agx_shader_key probe_key(const nir_shader *nir);
