/* SPDX-License-Identifier: MIT */

/* A device address is a 64-bit base, in registers or a low uniform, plus an
 * index that counts one, two or four elements. The index is a register or a
 * 16-bit immediate, never both, so a constant beside a variable needs somewhere
 * to go:
 *
 * - into a uniform base, which the preamble then computes;
 * - into the immediate, once the rest is added up for several accesses;
 * - into the index, if that cannot wrap;
 * - failing those, into a 64-bit addition.
 */

#include "compiler/nir/access.h"

#define MAX_SHIFT 2

/* Each takes four of the 256 uniform halves that a base can be in. */
#define MAX_SHIFTED_BASES 32

/* What the accesses of a family share. */
struct family {
   unsigned size, element;
   int64_t lowest, highest;

   /* The OR of the distances between their constants */
   uint64_t distances;

   /* The address, less `constant`, is base + extended(index) * scale. The
    * index's def is NULL if there is none, and the base's before the first
    * access.
    */
   nir_scalar base, index;
   unsigned scale;
   int64_t constant;
   bool is_signed, bounded;
};

struct lowerer {
   nir_builder b;
   struct agxc_term shifted_bases[MAX_SHIFTED_BASES];
   unsigned num_shifted_bases;
};

struct mode {
   nir_scalar base, index;
   unsigned scale;
   bool is_signed;
};

static nir_scalar
add_constant(nir_builder *b, nir_scalar x, int64_t constant)
{
   return constant
             ? agxc_nir_alu(b, nir_op_iadd, x,
                            agxc_nir_constant(b, constant, x.def->bit_size))
             : x;
}

static nir_scalar
scaled(nir_builder *b, nir_scalar x, uint64_t factor)
{
   return factor == 1
             ? x
             : agxc_nir_alu(b, nir_op_imul, x,
                            agxc_nir_constant(b, factor, x.def->bit_size));
}

/* The terms over a divisor, added from the lowest rank up. */
static nir_scalar
build_terms(nir_builder *b, const struct agxc_sum *sum, unsigned divisor,
            unsigned bit_size)
{
   nir_scalar total = {0};

   for (unsigned done = 0, rank = 0; done < sum->count; rank++) {
      for (const struct agxc_term *t = sum->terms; t < sum->terms + sum->count;
           t++) {
         if (agxc_rank_of(t->value) != rank)
            continue;

         int64_t factor =
            util_sign_extend(t->factor & BITFIELD64_MASK(bit_size), bit_size);
         nir_scalar term = scaled(b, t->value, factor / divisor);

         total = done++ ? agxc_nir_alu(b, nir_op_iadd, total, term) : term;
      }
   }

   return total.def ? total : agxc_nir_constant(b, 0, bit_size);
}

static uint64_t
factor_bits(const struct agxc_sum *sum)
{
   uint64_t bits = 0;

   for (unsigned i = 0; i < sum->count; i++)
      bits |= sum->terms[i].factor;

   return bits;
}

/* The largest power of two, up to `most`, that divides all of `bits`. */
static unsigned
common_scale(uint64_t bits, unsigned most)
{
   bits |= most;
   return bits & -bits;
}

static void
absorb_index(nir_builder *b, struct family *f, uint64_t scale)
{
   nir_scalar wide =
      agxc_nir_alu(b, f->is_signed ? nir_op_i2i64 : nir_op_u2u64, f->index);

   f->base = agxc_nir_alu(b, nir_op_iadd, f->base, scaled(b, wide, scale));
   f->index.def = NULL;
}

static void
build_index(nir_builder *b, struct family *f, const struct agxc_access *first,
            unsigned max_scale)
{
   const struct agxc_address *address = &first->address;
   nir_scalar offset = address->offset;
   struct agxc_sum sum;

   f->is_signed = address->is_signed;
   f->index = offset;

   if (offset.def->bit_size < 32)
      f->index =
         agxc_nir_alu(b, f->is_signed ? nir_op_i2i32 : nir_op_u2u32, offset);

   if (address->scale != 1 || offset.def->bit_size < 32 || f->is_signed) {
      f->scale = common_scale(address->scale, max_scale);

      if (f->scale != address->scale || f->scale < f->element)
         absorb_index(b, f, address->scale);

      return;
   }

   agxc_split_sum(offset, 1, &sum);

   if (!address->bounded) {
      /* The low bits are zero however the sum wraps. */
      f->scale = common_scale(factor_bits(&sum) | sum.constant, f->element);

      if (f->scale < f->element)
         absorb_index(b, f, 1);
      else if (f->scale > 1)
         f->index =
            agxc_nir_alu(b, nir_op_ushr, offset,
                         agxc_nir_constant(b, util_logbase2(f->scale), 32));

      return;
   }

   /* Without its constant, the index may be negative. */
   f->constant -= sum.constant;
   f->is_signed = f->bounded = true;

   uint64_t bits = factor_bits(&sum);
   if (agxc_rank_of(f->base) > AGXC_RANK_UNIFORM || f->size > 1)
      bits |= f->distances | (uint64_t)(f->lowest - f->constant);

   f->scale = MAX2(common_scale(bits, max_scale),
                   common_scale(factor_bits(&sum), f->element));
   f->index = build_terms(b, &sum, f->scale, 32);

   if (f->scale < f->element)
      absorb_index(b, f, f->scale);
}

static void
start_family(nir_builder *b, struct family *f, const struct agxc_access *first)
{
   const struct agxc_address *address = &first->address;

   f->base = build_terms(b, &address->base, 1, 64);
   f->constant = address->bounded ? address->parts.constant : 0;

   if (address->offset.def)
      build_index(b, f, first, f->element << (first->atomic ? 0 : MAX_SHIFT));

   /* A uniform takes two moves to get into a 64-bit addition. */
   unsigned enough = agxc_rank_of(f->base) > AGXC_RANK_UNIFORM ? 4 : 8;
   bool sums_early = f->index.def &&
                     agxc_rank_of(f->index) <= AGXC_RANK_UNIFORM &&
                     agxc_rank_of(f->base) <= AGXC_RANK_UNIFORM;

   if (f->index.def &&
       (sums_early || (f->size >= enough && f->lowest >= f->constant &&
                       f->highest - f->constant <= UINT16_MAX)))
      absorb_index(b, f, f->scale);
}

static bool
may_shift_base(struct lowerer *l, nir_scalar base, int64_t constant)
{
   if (agxc_rank_of(base) > AGXC_RANK_UNIFORM)
      return false;

   for (unsigned i = 0; i < l->num_shifted_bases; i++) {
      if (agxc_scalars_equal(l->shifted_bases[i].value, base) &&
          l->shifted_bases[i].factor == (uint64_t)constant)
         return true;
   }

   if (l->num_shifted_bases == MAX_SHIFTED_BASES)
      return false;

   l->shifted_bases[l->num_shifted_bases++] =
      (struct agxc_term){base, constant};
   return true;
}

static struct mode
choose_mode(struct lowerer *l, const struct family *f,
            const struct agxc_access *access)
{
   nir_builder *b = &l->b;
   int64_t constant = access->constant + access->adjustment - f->constant;
   struct mode mode = {f->base, f->index, f->scale, f->is_signed};

   if (!f->index.def) {
      mode.scale = common_scale(
         constant, access->element << (access->atomic ? 0 : MAX_SHIFT));
      mode.is_signed = true;

      bool fits =
         mode.scale >= access->element && constant == (int32_t)constant;

      mode.scale = MAX2(mode.scale, access->element);
      mode.index = agxc_nir_constant(b, fits ? constant / mode.scale : 0, 32);
      mode.base = fits ? f->base : add_constant(b, f->base, constant);
   } else if (constant && !may_shift_base(l, f->base, constant) && f->bounded &&
              constant % f->scale == 0 && constant == (int32_t)constant) {
      mode.index = add_constant(b, f->index, constant / f->scale);
   } else {
      mode.base = add_constant(b, f->base, constant);
   }

   return mode;
}

static nir_intrinsic_op
agx_intrinsic(nir_intrinsic_op op)
{
   switch (op) {
   case nir_intrinsic_load_global:
      return nir_intrinsic_load_agx;
   case nir_intrinsic_load_global_constant:
      return nir_intrinsic_load_constant_agx;
   case nir_intrinsic_store_global:
      return nir_intrinsic_store_agx;
   case nir_intrinsic_global_atomic:
      return nir_intrinsic_global_atomic_agx;
   default:
      return nir_intrinsic_global_atomic_swap_agx;
   }
}

static void
lower_access(nir_builder *b, const struct agxc_access *access, struct mode mode,
             struct util_dynarray *replacements)
{
   nir_intrinsic_instr *old = access->intr;
   nir_intrinsic_instr *intr =
      nir_intrinsic_instr_create(b->shader, agx_intrinsic(old->intrinsic));
   nir_src *src = intr->src;

   for (unsigned i = 0; i < nir_intrinsic_infos[old->intrinsic].num_srcs; i++) {
      if (i == access->stores) {
         *src++ = nir_src_for_ssa(nir_mov_scalar(b, mode.base));
         *src++ = nir_src_for_ssa(nir_mov_scalar(b, mode.index));
      } else {
         *src++ = nir_src_for_ssa(old->src[i].ssa);
      }
   }

   intr->num_components = old->num_components;
   intr->instr.pass_flags = old->instr.pass_flags;
   nir_intrinsic_set_sign_extend(intr, mode.is_signed);

   if (access->atomic) {
      nir_intrinsic_set_atomic_op(intr, nir_intrinsic_atomic_op(old));
   } else {
      nir_intrinsic_set_access(intr, nir_intrinsic_access(old));
      nir_intrinsic_set_base(intr,
                             (int)util_logbase2(mode.scale / access->element));
      nir_intrinsic_set_format(intr, access->element == 4 ? PIPE_FORMAT_R32_UINT
                                     : access->element == 2
                                        ? PIPE_FORMAT_R16_UINT
                                        : PIPE_FORMAT_R8_UINT);
   }

   if (!access->stores)
      nir_def_init(&intr->instr, &intr->def, old->def.num_components,
                   old->def.bit_size);

   nir_builder_instr_insert(b, &intr->instr);

   if (access->stores) {
      nir_instr_remove(&old->instr);
   } else {
      struct agxc_replacement replacement = {&old->def, &intr->def};
      util_dynarray_append(replacements, replacement);
   }
}

/* A threadgroup or stack offset has no constant beside it. One addition to the
 * first offset of the family is the least that it can cost.
 */
static void
share_offset(nir_builder *b, struct family *f, const struct agxc_access *access)
{
   nir_src *offset = nir_get_io_offset_src(access->intr);
   int64_t constant = access->constant + access->adjustment;

   if (access->space == AGXC_SPACE_LOCAL)
      constant -= nir_intrinsic_base(access->intr);

   if (!f->base.def || f->base.def->bit_size != offset->ssa->bit_size) {
      f->base = nir_get_scalar(offset->ssa, 0);
      f->constant = constant;
      return;
   }

   nir_src_rewrite(offset,
                   add_constant(b, f->base, constant - f->constant).def);
}

/* One scale must suit a whole family, so each size of element has its own. */
static struct family *
family_of(struct family *families, const struct agxc_access *access)
{
   return &families[4 * access->family +
                    (access->atomic ? 3 : access->element / 2)];
}

static void
lower_block(struct lowerer *l, struct agxc_access *accesses, unsigned count,
            struct util_dynarray *replacements)
{
   struct family *families =
      rzalloc_array(replacements->mem_ctx, struct family, 4 * count);

   for (const struct agxc_access *a = accesses; a < accesses + count; a++) {
      struct family *f = family_of(families, a);
      int64_t constant = a->constant + a->adjustment;

      if (!a->intr)
         continue;

      if (!f->size++)
         f->lowest = f->highest = constant;

      f->element = a->element;
      f->distances |= (uint64_t)constant - f->lowest;
      f->lowest = MIN2(f->lowest, constant);
      f->highest = MAX2(f->highest, constant);
   }

   for (const struct agxc_access *a = accesses; a < accesses + count; a++) {
      struct family *f = family_of(families, a);

      if (!a->intr)
         continue;

      l->b.cursor = nir_before_instr(&a->intr->instr);
      if (a->space != AGXC_SPACE_DEVICE) {
         share_offset(&l->b, f, a);
         continue;
      }

      if (!f->base.def)
         start_family(&l->b, f, a);

      lower_access(&l->b, a, choose_mode(l, f, a), replacements);
   }

   ralloc_free(families);
}

void
agxc_nir_lower_addresses(struct agxc_nir_state *state)
{
   struct util_dynarray accesses, replacements;

   if (!(state->holds & AGXC_NIR_MEMORY))
      return;

   util_dynarray_init(&accesses, state->scratch);
   util_dynarray_init(&replacements, state->scratch);

   nir_foreach_function_impl(impl, state->nir) {
      struct lowerer l = {.b = nir_builder_create(impl)};

      agxc_nir_rank(impl, state->key->dev.soft_fault);

      nir_foreach_block(block, impl) {
         util_dynarray_clear(&accesses);
         util_dynarray_clear(&replacements);
         agxc_find_accesses(block, &accesses);

         unsigned count =
            util_dynarray_num_elements(&accesses, struct agxc_access);
         if (!count)
            continue;

         agxc_vectorize(&l.b, accesses.data, count, &replacements);
         lower_block(&l, accesses.data, count, &replacements);

         util_dynarray_foreach(&replacements, struct agxc_replacement, r)
            nir_def_replace(r->old, r->result);
      }

      nir_progress(true, impl, nir_metadata_control_flow);
   }

   /* Reassociation goes by the number of uses. */
   NIR_PASS(_, state->nir, nir_opt_copy_prop);
   NIR_PASS(_, state->nir, nir_opt_dce);
}
