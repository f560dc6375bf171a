/* SPDX-License-Identifier: MIT */

/* One walk over a shader, in place of a walk by each pass that would find
 * nothing to do.
 */

#include "compiler/nir/preprocess.h"

static unsigned
survey_opcode(const nir_alu_instr *alu)
{
   switch (alu->op) {
   case nir_op_frexp_exp:
   case nir_op_frexp_sig:
      return AGXC_HOLDS_FREXP;
   case nir_op_fmul:
      return agxc_has_narrow_factor(alu) ? AGXC_HOLDS_NARROW_FACTOR : 0;
   case nir_op_flrp:
      return AGXC_HOLDS_FLRP;
   case nir_op_fsin:
   case nir_op_fcos:
      return AGXC_HOLDS_SINCOS;
   case nir_op_fsign:
      return nir_alu_instr_is_signed_zero_preserve(alu)
                ? AGXC_HOLDS_SIGNED_ZEROES
                : 0;
   case nir_op_idiv:
   case nir_op_imod:
   case nir_op_irem:
   case nir_op_udiv:
   case nir_op_umod:
      return AGXC_HOLDS_INTEGER_DIVISION;
   case nir_op_frcp:
      return nir_alu_instr_is_exact(alu) ? AGXC_HOLDS_EXACT_RECIPROCAL : 0;
   default:
      return 0;
   }
}

static bool
computes_on_vectors(const nir_alu_instr *alu)
{
   if (nir_op_is_vec(alu->op))
      return false;

   return alu->def.num_components > 1 ||
          nir_op_infos[alu->op].input_sizes[0] > 1;
}

static unsigned
survey_intrinsic(const nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_copy_deref:
      return AGXC_HOLDS_VARIABLE_COPY;

   /* These concern subgroups, but read no other lane. */
   case nir_intrinsic_ballot_bit_count_exclusive:
   case nir_intrinsic_ballot_bit_count_inclusive:
   case nir_intrinsic_ballot_bit_count_reduce:
   case nir_intrinsic_ballot_bitfield_extract:
   case nir_intrinsic_ballot_find_lsb:
   case nir_intrinsic_ballot_find_msb:
   case nir_intrinsic_inverse_ballot:
   case nir_intrinsic_load_num_subgroups:
   case nir_intrinsic_load_subgroup_eq_mask:
   case nir_intrinsic_load_subgroup_ge_mask:
   case nir_intrinsic_load_subgroup_gt_mask:
   case nir_intrinsic_load_subgroup_le_mask:
   case nir_intrinsic_load_subgroup_lt_mask:
   case nir_intrinsic_load_subgroup_size:
      return AGXC_HOLDS_SUBGROUP;

   default:
      return nir_intrinsic_infos[intr->intrinsic].flags & NIR_INTRINSIC_SUBGROUP
                ? AGXC_HOLDS_SUBGROUP
                : 0;
   }
}

static unsigned
survey_instr(const nir_instr *instr)
{
   switch (instr->type) {
   case nir_instr_type_alu: {
      const nir_alu_instr *alu = nir_instr_as_alu(instr);
      return survey_opcode(alu) |
             (computes_on_vectors(alu) ? AGXC_HOLDS_VECTOR_ALU : 0);
   }
   case nir_instr_type_intrinsic:
      return survey_intrinsic(nir_instr_as_intrinsic(instr));
   case nir_instr_type_deref:
      return nir_deref_mode_may_be(nir_instr_as_deref(instr),
                                   nir_var_function_temp | nir_var_shader_temp)
                ? AGXC_HOLDS_DEREF | AGXC_HOLDS_TEMPORARY
                : AGXC_HOLDS_DEREF;
   case nir_instr_type_load_const:
      return nir_instr_as_load_const(instr)->def.num_components > 1
                ? AGXC_HOLDS_VECTOR_CONSTANT
                : 0;
   case nir_instr_type_phi:
      return nir_instr_as_phi(instr)->def.num_components > 1
                ? AGXC_HOLDS_PHI | AGXC_HOLDS_VECTOR_PHI
                : AGXC_HOLDS_PHI;
   case nir_instr_type_undef:
      return AGXC_HOLDS_UNDEF;
   default:
      return 0;
   }
}

unsigned
agxc_preprocess_survey(nir_shader *nir)
{
   unsigned holds = 0;

   nir_foreach_function_impl(impl, nir) {
      nir_foreach_block(block, impl) {
         if (block->cf_node.parent->type == nir_cf_node_if)
            holds |= AGXC_HOLDS_BRANCH;
         else if (block->cf_node.parent->type == nir_cf_node_loop)
            holds |= AGXC_HOLDS_LOOP;

         nir_foreach_instr(instr, block)
            holds |= survey_instr(instr);
      }
   }

   return holds;
}
