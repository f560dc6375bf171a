/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/nir_builtins.h"
#include "support/fail.h"

#define AGXC_SPMD_MAX_ARGUMENTS 3

/* A call that is being lowered */
struct agxc_spmd_call {
   /* What follows the intrinsic's name and an underscore: the orderings */
   const char *orderings;

   nir_def *arguments[AGXC_SPMD_MAX_ARGUMENTS];
   unsigned count;

   /* NULL if the call returns nothing */
   const struct glsl_type *result_type;
   nir_def *result;

   /* For the cause alone. The pass adds the place. */
   struct agxc_error *error;
};

/* Builds an intrinsic's code and sets call->result. `op` tells apart the
 * intrinsics that share a function. The number of arguments has been checked.
 */
typedef bool agxc_spmd_lowering(nir_builder *b, struct agxc_spmd_call *call,
                                nir_op op);

agxc_spmd_lowering agxc_spmd_lower_concat, agxc_spmd_lower_extract,
   agxc_spmd_lower_insert, agxc_spmd_lower_bitcast, agxc_spmd_lower_select,
   agxc_spmd_lower_masked_store, agxc_spmd_lower_stream_load,
   agxc_spmd_lower_stream_store, agxc_spmd_lower_pack_mask,
   agxc_spmd_lower_lane_mask;

/* An atomic's `op` combines memory with the operand. Exchange is nir_op_mov,
 * and nand is nir_op_inot.
 */
agxc_spmd_lowering agxc_spmd_lower_atomic, agxc_spmd_lower_cmpxchg,
   agxc_spmd_lower_fence;

/* The first argument, which must point to a scalar or a vector of numbers */
nir_deref_instr *agxc_spmd_pointer(struct agxc_spmd_call *call);

static inline bool
agxc_has_type(const nir_def *value, const struct glsl_type *type)
{
   return glsl_type_is_vector_or_scalar(type) &&
          value->num_components == glsl_get_vector_elements(type) &&
          value->bit_size == glsl_get_bit_size(type);
}
