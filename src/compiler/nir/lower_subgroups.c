/* SPDX-License-Identifier: MIT */

/* A subgroup has 32 lanes. The hardware has ballots, shuffles, exclusive scans,
 * reductions over a quad or the whole subgroup, and a register that numbers the
 * active lanes. The other operations are built from those: here where the
 * hardware offers a short way, and otherwise by NIR's own lowering.
 */

#include "compiler/nir/preprocess.h"

#include "compiler/nir/nir_builder.h"

#define SUBGROUP_SIZE 32
#define QUAD_SIZE     4

static bool
is_scan(const nir_intrinsic_instr *intr)
{
   return intr->intrinsic == nir_intrinsic_reduce ||
          intr->intrinsic == nir_intrinsic_inclusive_scan ||
          intr->intrinsic == nir_intrinsic_exclusive_scan;
}

static unsigned
lanes_combined(const nir_intrinsic_instr *scan)
{
   unsigned cluster = scan->intrinsic == nir_intrinsic_reduce
                         ? nir_intrinsic_cluster_size(scan)
                         : 0;

   return cluster ? MIN2(cluster, SUBGROUP_SIZE) : SUBGROUP_SIZE;
}

static bool
scan_uses_hardware(const nir_intrinsic_instr *scan)
{
   unsigned lanes = lanes_combined(scan);

   if ((lanes != QUAD_SIZE && lanes != SUBGROUP_SIZE) ||
       scan->def.num_components > 1 || scan->def.bit_size == 1)
      return false;

   switch (nir_intrinsic_reduction_op(scan)) {
   case nir_op_imul:
      return false;

   /* nir_lower_int64 splits these into 32-bit scans. */
   case nir_op_iadd:
   case nir_op_iand:
   case nir_op_ior:
   case nir_op_ixor:
      return true;

   default:
      return scan->def.bit_size <= 32;
   }
}

static bool
needs_common_lowering(const nir_intrinsic_instr *intr, UNUSED const void *data)
{
   return !is_scan(intr) || !scan_uses_hardware(intr);
}

/* `reduce` is a whole reduction, and otherwise the scan is exclusive. */
static nir_def *
hardware_scan(nir_builder *b, const nir_intrinsic_instr *like, nir_op op,
              nir_def *value)
{
   if (like->intrinsic == nir_intrinsic_reduce) {
      unsigned cluster = lanes_combined(like) == QUAD_SIZE ? QUAD_SIZE : 0;
      return nir_reduce(b, value, .reduction_op = op, .cluster_size = cluster);
   }

   nir_def *below = nir_exclusive_scan(b, value, .reduction_op = op);

   return like->intrinsic == nir_intrinsic_inclusive_scan
             ? nir_build_alu2(b, op, below, value)
             : below;
}

/* Flips the magnitude of negative floats, which makes their order that of
 * signed integers. It is its own inverse.
 */
static nir_def *
flip_negatives(nir_builder *b, nir_def *bits)
{
   nir_def *negative = nir_ilt_imm(b, bits, 0);
   nir_def *flipped = nir_ixor(
      b, bits, nir_imm_intN_t(b, u_intN_max(bits->bit_size), bits->bit_size));

   return nir_bcsel(b, negative, flipped, bits);
}

/* No driver uses the hardware's float minimum and maximum scans, so these go
 * through the integer ones.
 */
static nir_def *
lower_float_extreme(nir_builder *b, const nir_intrinsic_instr *scan)
{
   nir_op op = nir_intrinsic_reduction_op(scan);
   nir_op integer_op = op == nir_op_fmin ? nir_op_imin : nir_op_imax;
   nir_const_value infinity = nir_alu_binop_identity(op, scan->def.bit_size);
   nir_def *identity = nir_build_imm(b, 1, scan->def.bit_size, &infinity);

   /* This turns NaN, which must lose, into the identity. */
   b->fp_math_ctrl = nir_fp_exact | nir_fp_preserve_inf | nir_fp_preserve_nan;
   nir_def *number = nir_build_alu2(b, op, scan->src[0].ssa, identity);
   b->fp_math_ctrl = nir_fp_fast_math;

   nir_def *key = hardware_scan(b, scan, integer_op, flip_negatives(b, number));

   /* The first lane gets the integer identity, which lies past infinity. */
   if (scan->intrinsic == nir_intrinsic_exclusive_scan)
      key = nir_build_alu2(b, integer_op, key, flip_negatives(b, identity));

   return flip_negatives(b, key);
}

static nir_def *
lower_scan(nir_builder *b, const nir_intrinsic_instr *scan)
{
   nir_op op = nir_intrinsic_reduction_op(scan);

   if (op == nir_op_fmin || op == nir_op_fmax)
      return lower_float_extreme(b, scan);

   bool oversized = scan->intrinsic == nir_intrinsic_reduce &&
                    nir_intrinsic_cluster_size(scan) > SUBGROUP_SIZE;

   if (oversized || scan->intrinsic == nir_intrinsic_inclusive_scan) {
      b->fp_math_ctrl = nir_fp_preserve_sz_inf_nan;
      nir_def *result = hardware_scan(b, scan, op, scan->src[0].ssa);
      b->fp_math_ctrl = nir_fp_fast_math;
      return result;
   }

   return NULL;
}

static nir_def *
is_first_lane(nir_builder *b)
{
   return nir_ieq_imm(b, nir_load_active_subgroup_invocation_agx(b, 16), 0);
}

static nir_def *
highest_lane_where(nir_builder *b, nir_def *condition)
{
   return nir_ufind_msb(b, nir_ballot(b, 1, SUBGROUP_SIZE, condition));
}

static nir_def *
any_in_quad(nir_builder *b, nir_def *condition)
{
   return nir_i2b(b, nir_quad_ballot_agx(b, 16, condition));
}

/* Any active lane will do as the one to compare with, and the hardware finds
 * the highest bit in one instruction.
 */
static nir_def *
all_equal(nir_builder *b, nir_op differs, nir_def *value)
{
   nir_def *lane = highest_lane_where(b, nir_imm_true(b));
   nir_def *model = nir_read_invocation(b, value, lane);

   b->fp_math_ctrl = nir_fp_preserve_sz_inf_nan;
   nir_def *odd = nir_build_alu2(b, differs, value, model);
   b->fp_math_ctrl = nir_fp_fast_math;

   return nir_ieq_imm(b, nir_ballot(b, 1, SUBGROUP_SIZE, odd), 0);
}

/* An inactive lane offers any bits, and a boolean must be 0 or 1 even then. */
static nir_def *
boolean_from_lane(nir_builder *b, const nir_intrinsic_instr *intr)
{
   nir_intrinsic_instr *wide =
      nir_instr_as_intrinsic(nir_instr_clone(b->shader, &intr->instr));

   wide->src[0] = nir_src_for_ssa(nir_b2i16(b, intr->src[0].ssa));
   wide->def.bit_size = 16;
   nir_builder_instr_insert(b, &wide->instr);
   return nir_i2b(b, &wide->def);
}

static nir_def *
subgroup_count(nir_builder *b)
{
   if (!b->shader->info.workgroup_size_variable) {
      unsigned threads = nir_static_workgroup_size(b->shader);
      return nir_imm_int(b, (int)DIV_ROUND_UP(threads, SUBGROUP_SIZE));
   }

   nir_def *size = nir_load_workgroup_size(b);
   nir_def *threads = nir_channel(b, size, 0);

   for (unsigned i = 1; i < 3; ++i)
      threads = nir_imul(b, threads, nir_channel(b, size, i));

   return nir_udiv_imm(b, nir_iadd_imm(b, threads, SUBGROUP_SIZE - 1),
                       SUBGROUP_SIZE);
}

static nir_def *
replacement(nir_builder *b, const nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_elect:
      return is_first_lane(b);
   case nir_intrinsic_first_invocation:
      return highest_lane_where(b, is_first_lane(b));
   case nir_intrinsic_last_invocation:
      return highest_lane_where(b, nir_imm_true(b));
   case nir_intrinsic_quad_vote_any:
      return any_in_quad(b, intr->src[0].ssa);
   case nir_intrinsic_quad_vote_all:
      return nir_inot(b, any_in_quad(b, nir_inot(b, intr->src[0].ssa)));
   case nir_intrinsic_read_invocation:
   case nir_intrinsic_shuffle:
   case nir_intrinsic_shuffle_xor:
   case nir_intrinsic_shuffle_up:
   case nir_intrinsic_shuffle_down:
   case nir_intrinsic_quad_broadcast:
   case nir_intrinsic_quad_swap_horizontal:
   case nir_intrinsic_quad_swap_vertical:
   case nir_intrinsic_quad_swap_diagonal:
      return intr->def.bit_size == 1 ? boolean_from_lane(b, intr) : NULL;
   case nir_intrinsic_vote_ieq:
      return all_equal(b, nir_op_ine, intr->src[0].ssa);
   case nir_intrinsic_vote_feq:
      return all_equal(b, nir_op_fneu, intr->src[0].ssa);
   case nir_intrinsic_load_num_subgroups:
      return subgroup_count(b);
   default:
      return is_scan(intr) ? lower_scan(b, intr) : NULL;
   }
}

/* A register holds the number of active lanes. It is read where the ballot is,
 * since other lanes may be active where the bits are counted.
 */
static bool
count_lanes_directly(nir_builder *b, nir_intrinsic_instr *ballot)
{
   if (!nir_src_is_const(ballot->src[0]) || !nir_src_as_bool(ballot->src[0]))
      return false;

   bool progress = false;

   nir_foreach_use(use, &ballot->def) {
      nir_instr *user = nir_src_parent_instr(use);

      if (user->type != nir_instr_type_alu)
         continue;

      nir_alu_instr *alu = nir_instr_as_alu(user);
      if (alu->op == nir_op_bit_count && alu->def.num_components == 1 &&
          !nir_def_is_unused(&alu->def)) {
         nir_def_rewrite_uses(&alu->def,
                              nir_load_active_subgroup_count_agx(b, 32));
         progress = true;
      }
   }

   return progress;
}

static bool
lower_intrinsic(nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   b->cursor = nir_before_instr(&intr->instr);

   if (intr->intrinsic == nir_intrinsic_ballot)
      return count_lanes_directly(b, intr);

   nir_def *result = replacement(b, intr);
   if (result)
      nir_def_replace(&intr->def, result);

   return result != NULL;
}

bool
agxc_nir_lower_subgroups(nir_shader *nir)
{
   const nir_lower_subgroups_options common = {
      .subgroup_size = SUBGROUP_SIZE,
      .ballot_bit_size = SUBGROUP_SIZE,
      .ballot_components = 1,
      .filter = needs_common_lowering,
      .lower_inverse_ballot = true,
      .lower_read_first_invocation = true,
      .lower_reduce = true,
      .lower_rotate_to_shuffle = true,
      .lower_shuffle_to_32bit = true,
      .lower_subgroup_masks = true,
      .lower_to_scalar = true,
      .lower_vote = true,
   };

   bool progress = nir_lower_subgroups(nir, &common);
   progress |= nir_shader_intrinsics_pass(nir, lower_intrinsic,
                                          nir_metadata_control_flow, NULL);
   return progress;
}
