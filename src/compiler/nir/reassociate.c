/* SPDX-License-Identifier: MIT */

/* Rebuilds sums of products, where the source lets their order change.
 *
 * A sum becomes one chain, so that each product fuses into an ffma or an imad.
 * Terms and factors of low rank are combined first, which the preamble or a
 * loop's preheader then does, and a factor of many terms is taken out of them.
 */

#include "compiler/nir/passes.h"

#define MAX_TERMS   64
#define MAX_FACTORS 6

struct term {
   nir_scalar factors[MAX_FACTORS];
   unsigned count;
   bool negated;

   /* It is computed before this, near where the source had it. */
   nir_instr *anchor;
};

struct reassociator {
   nir_builder b;

   /* By def index: the terms of a sum that is left for its user to take in */
   uint8_t *open_terms;
   unsigned num_defs;
};

struct expression {
   const struct reassociator *r;
   nir_builder *b;
   nir_alu_instr *root;
   bool is_float, may_reorder;

   struct term terms[MAX_TERMS];
   unsigned count;

   /* The latest anchor that anything has been built before */
   nir_instr *place;
};

/* Taking an expression apart */

static bool
is_sum(nir_op op, bool is_float)
{
   return is_float ? op == nir_op_fadd || op == nir_op_fsub
                   : op == nir_op_iadd || op == nir_op_isub;
}

/* Values have no type, so a float operation may read an integer negation. */
static nir_op
negation_for(const nir_alu_instr *alu)
{
   return nir_op_infos[alu->op].output_type == nir_type_float ? nir_op_fneg
                                                              : nir_op_ineg;
}

/* A scalar's instruction, if the expression is all that uses it. */
static nir_alu_instr *
interior(const struct expression *e, nir_scalar scalar)
{
   nir_alu_instr *alu = nir_def_as_alu_or_null(scalar.def);

   return alu && alu->instr.block == e->root->instr.block &&
                list_is_singular(&scalar.def->uses) &&
                scalar.def->num_components == 1
             ? alu
             : NULL;
}

static nir_scalar
source(const nir_alu_instr *alu, unsigned index)
{
   return nir_get_scalar(alu->src[index].src.ssa, alu->src[index].swizzle[0]);
}

static nir_scalar
strip_negations(const nir_alu_instr *user, nir_scalar scalar, bool *negated,
                bool *shared)
{
   while (agxc_op_of(scalar) == negation_for(user)) {
      *negated = !*negated;
      *shared |= !list_is_singular(&scalar.def->uses);
      scalar = nir_scalar_chase_alu_src(scalar, 0);
   }

   return scalar;
}

/* Whether all that reads a product can fuse with it, so that it goes away. */
static bool
only_added(const nir_def *def)
{
   nir_foreach_use_including_if(use, def) {
      if (nir_src_is_if(use) ||
          nir_src_parent_instr(use)->type != nir_instr_type_alu)
         return false;

      const nir_alu_instr *alu = nir_instr_as_alu(nir_src_parent_instr(use));

      if (alu->op == nir_op_fneg
             ? !only_added(&alu->def)
             : !is_sum(alu->op, true) || nir_alu_instr_no_contract(alu))
         return false;
   }

   return true;
}

static void
add_factor(struct expression *e, struct term *term, nir_scalar scalar,
           unsigned room)
{
   bool negated = false, shared = false;
   nir_scalar inner = strip_negations(e->root, scalar, &negated, &shared);
   const nir_alu_instr *alu = shared ? NULL : interior(e, inner);

   term->negated ^= negated;

   if (alu && alu->op == nir_op_fmul && e->may_reorder &&
       agxc_can_reorder(alu) && term->count + 2 <= room) {
      add_factor(e, term, source(alu, 0), room - 1);
      add_factor(e, term, source(alu, 1), room);
   } else {
      term->factors[term->count++] = inner;
   }
}

static void
add_product(struct expression *e, struct term *term, nir_alu_instr *alu)
{
   e->b->fp_math_ctrl |= alu->fp_math_ctrl;

   if (agxc_can_reorder(alu) && list_is_singular(&alu->def.uses)) {
      add_factor(e, term, source(alu, 0), MAX_FACTORS - 1);
      add_factor(e, term, source(alu, 1), MAX_FACTORS);
   } else {
      term->factors[term->count++] = source(alu, 0);
      term->factors[term->count++] = source(alu, 1);
   }
}

static bool
is_fusable(const struct expression *e, const nir_alu_instr *user,
           nir_scalar scalar)
{
   const nir_alu_instr *alu = nir_def_as_alu_or_null(scalar.def);

   /* A product of lower rank is better made once, earlier. */
   return e->is_float && alu && alu->op == nir_op_fmul &&
          alu->def.num_components == 1 && !nir_alu_instr_no_contract(alu) &&
          !nir_alu_instr_no_contract(user) &&
          agxc_rank_of(scalar) == e->root->instr.pass_flags &&
          only_added(scalar.def);
}

static unsigned
open_terms(const struct reassociator *r, nir_scalar scalar)
{
   return scalar.def->index < r->num_defs ? r->open_terms[scalar.def->index]
                                          : 0;
}

static unsigned
count_terms(const struct reassociator *r, const nir_alu_instr *sum)
{
   unsigned count = 0;

   for (unsigned i = 0; i < 2; i++) {
      bool negated = false, shared = false;
      unsigned inner =
         open_terms(r, strip_negations(sum, source(sum, i), &negated, &shared));

      count += MAX2(inner, 1);
   }

   return count;
}

static void
add_terms(struct expression *e, nir_alu_instr *sum, bool negate)
{
   for (unsigned i = 0; i < 2; i++) {
      bool negated =
         negate != (i && (sum->op == nir_op_fsub || sum->op == nir_op_isub));
      bool shared = false;
      nir_scalar scalar =
         strip_negations(sum, source(sum, i), &negated, &shared);

      if (open_terms(e->r, scalar)) {
         add_terms(e, nir_def_as_alu(scalar.def), negated);
         continue;
      }

      struct term *term = &e->terms[e->count++];
      *term = (struct term){.negated = negated, .anchor = &sum->instr};

      if (is_fusable(e, sum, scalar))
         add_product(e, term, nir_def_as_alu(scalar.def));
      else
         term->factors[term->count++] = scalar;
   }
}

/* Putting it together */

static unsigned
term_rank(const struct term *term)
{
   unsigned rank = 0;

   for (unsigned i = 0; i < term->count; i++)
      rank = MAX2(rank, agxc_rank_of(term->factors[i]));

   return rank;
}

/* Of factors of one rank, those with most uses are likeliest to meet again. */
static unsigned
popularity(nir_scalar scalar)
{
   unsigned uses = 0;

   nir_foreach_use(use, scalar.def) {
      if (++uses == 16)
         break;
   }

   return 4 * uses / scalar.def->num_components;
}

static bool
goes_before(nir_scalar a, nir_scalar b)
{
   if (agxc_rank_of(a) != agxc_rank_of(b))
      return agxc_rank_of(a) < agxc_rank_of(b);

   unsigned first = popularity(a), second = popularity(b);
   return first != second ? first > second : a.def->index < b.def->index;
}

static void
move_to(struct expression *e, nir_instr *anchor)
{
   if (!e->place || anchor->index > e->place->index)
      e->place = anchor;

   e->b->cursor = nir_before_instr(e->place);
}

/* Multiplies out all but `keep` factors. */
static void
reduce_factors(struct expression *e, struct term *term, unsigned keep)
{
   nir_scalar *factors = term->factors;

   for (unsigned i = 1; term->count > 2 && i < term->count; i++) {
      for (unsigned j = i; j > 0 && goes_before(factors[j], factors[j - 1]);
           j--)
         SWAP(factors[j], factors[j - 1]);
   }

   for (; term->count > keep; term->count--) {
      factors[0] = agxc_nir_alu(e->b, nir_op_fmul, factors[0], factors[1]);
      memmove(factors + 1, factors + 2, (term->count - 2) * sizeof(*factors));
   }
}

static nir_scalar
negate_if(struct expression *e, nir_scalar scalar, bool negated)
{
   return negated ? agxc_nir_alu(e->b, e->is_float ? nir_op_fneg : nir_op_ineg,
                                 scalar)
                  : scalar;
}

static nir_scalar
accumulate(struct expression *e, nir_scalar total, struct term *term)
{
   nir_scalar *factors = term->factors;

   move_to(e, term->anchor);
   reduce_factors(e, term, 2);

   /* The factor of lower rank takes the sign, and so does so earlier. */
   if (term->count == 2 && agxc_rank_of(factors[1]) < agxc_rank_of(factors[0]))
      SWAP(factors[0], factors[1]);

   factors[0] = negate_if(e, factors[0], term->negated);

   if (term->count == 1) {
      return !total.def
                ? factors[0]
                : agxc_nir_alu(e->b, e->is_float ? nir_op_fadd : nir_op_iadd,
                               total, factors[0]);
   }

   return total.def
             ? agxc_nir_alu(e->b, nir_op_ffma, factors[0], factors[1], total)
             : agxc_nir_alu(e->b, nir_op_fmul, factors[0], factors[1]);
}

static int
find_factor(const struct term *term, nir_scalar factor)
{
   for (unsigned i = 0; term->count > 1 && i < term->count; i++) {
      if (agxc_scalars_equal(term->factors[i], factor))
         return (int)i;
   }

   return -1;
}

/* How many multiplications a term's thread does itself. */
static unsigned
run_time_factors(const struct term *term, int without)
{
   unsigned varying = 0;
   bool uniform = false;

   for (int i = 0; i < (int)term->count; i++) {
      if (i != without) {
         uniform |= agxc_rank_of(term->factors[i]) <= AGXC_RANK_UNIFORM;
         varying += agxc_rank_of(term->factors[i]) > AGXC_RANK_UNIFORM;
      }
   }

   return varying ? varying + uniform : 0;
}

/* The instructions saved by taking a factor out of the terms that have it. */
static int
factoring_gain(const struct term *terms, unsigned count, nir_scalar factor)
{
   int gain = -1, sharers = 0;
   bool has_plain = false, has_uniform = false;

   for (const struct term *term = terms; term < terms + count; term++) {
      int at = find_factor(term, factor);
      if (at < 0)
         continue;

      int before = (int)run_time_factors(term, -1),
          after = (int)run_time_factors(term, at);

      gain +=
         (before ? MAX2(before - 1, 1) : 0) - (after ? MAX2(after - 1, 1) : 0);
      has_plain |= after == 1;
      has_uniform |= after == 0;
      sharers++;
   }

   /* The inner sum starts from a lone value without an instruction. */
   return sharers > 1 ? gain + (has_plain && !has_uniform) : 0;
}

static nir_scalar build_sum(struct expression *e, struct term *terms,
                            unsigned count);

/* Replaces some terms by one, and returns how many there are now. */
static unsigned
take_out_factor(struct expression *e, struct term *terms, unsigned count)
{
   nir_scalar factor = {0};
   int best = 0;

   for (unsigned t = 0; t + 1 < MIN2(count, 5); t++) {
      for (unsigned i = 0; terms[t].count > 1 && i < terms[t].count; i++) {
         int gain = factoring_gain(terms, count, terms[t].factors[i]);

         if (gain > best) {
            best = gain;
            factor = terms[t].factors[i];
         }
      }
   }

   if (!best)
      return count;

   struct term inner[MAX_TERMS];
   unsigned num_inner = 0, kept = 0;

   for (unsigned t = 0; t < count; t++) {
      int at = find_factor(&terms[t], factor);

      if (at < 0) {
         terms[kept++] = terms[t];
      } else {
         terms[t].factors[at] = terms[t].factors[--terms[t].count];
         inner[num_inner++] = terms[t];
      }
   }

   nir_instr *outer_place = e->place;
   nir_scalar sum = build_sum(e, inner, num_inner);

   terms[kept] = (struct term){{sum, factor}, 2, false, e->place};
   e->place = outer_place;
   return kept + 1;
}

/* By rank, and then in source order, but with a lone value first: a chain that
 * starts with a product spends an instruction on it.
 */
static void
sort_terms(struct term *terms, unsigned count)
{
   for (unsigned i = 1; i < count; i++) {
      for (unsigned j = i; j > 0; j--) {
         unsigned rank = term_rank(&terms[j]),
                  previous = term_rank(&terms[j - 1]);

         if (rank != previous
                ? rank > previous
                : terms[j].anchor->index >= terms[j - 1].anchor->index)
            break;

         SWAP(terms[j], terms[j - 1]);
      }
   }

   for (unsigned i = 0; i < count && term_rank(&terms[i]) == term_rank(terms);
        i++) {
      if (terms[i].count == 1) {
         for (; i > 0; i--)
            SWAP(terms[i], terms[i - 1]);

         break;
      }
   }
}

static nir_scalar
build_sum(struct expression *e, struct term *terms, unsigned count)
{
   nir_scalar total = {0};

   for (unsigned before = 0;
        e->is_float && e->may_reorder && count != before;) {
      before = count;
      count = take_out_factor(e, terms, count);
   }

   sort_terms(terms, count);

   for (unsigned i = 0; i < count; i++) {
      /* A lone value is there from its definition on, so it delays nothing. */
      if (terms[i].count == 1 && i + 1 < count) {
         nir_instr *def = nir_def_instr(terms[i].factors[0].def);

         if (def->block != e->root->instr.block ||
             def->index < terms[i + 1].anchor->index)
            terms[i].anchor =
               terms[i + 1].anchor->index < terms[i].anchor->index
                  ? terms[i + 1].anchor
                  : terms[i].anchor;
      }

      total = accumulate(e, total, &terms[i]);
   }

   return total;
}

/* Integer sums are left alone unless some of their work can be done earlier. */
static bool
is_worth_rebuilding(const struct expression *e)
{
   unsigned early = 0;

   if (e->is_float)
      return e->count > 2 || e->terms[0].count > (e->count == 1 ? 2 : 1) ||
             (e->count == 2 && e->terms[1].count > 1);

   for (unsigned i = 0; i < e->count; i++)
      early += term_rank(&e->terms[i]) < e->root->instr.pass_flags;

   return early > 1;
}

static void
rebuild(struct reassociator *r, nir_alu_instr *root)
{
   struct expression e;

   e.r = r;
   e.b = &r->b;
   e.root = root;
   e.is_float = !is_sum(root->op, false);
   e.may_reorder = agxc_can_reorder(root);
   e.count = 0;
   e.place = NULL;
   r->b.fp_math_ctrl = root->fp_math_ctrl;

   if (root->op == nir_op_fmul) {
      e.terms[e.count++] = (struct term){.anchor = &root->instr};
      add_factor(&e, e.terms, source(root, 0), MAX_FACTORS - 1);
      add_factor(&e, e.terms, source(root, 1), MAX_FACTORS);
   } else {
      add_terms(&e, root, false);
   }

   if (!is_worth_rebuilding(&e))
      return;

   nir_def *result = build_sum(&e, e.terms, e.count).def;

   nir_def_instr(result)->index = root->instr.index;
   nir_def_rewrite_uses(&root->def, result);
   nir_instr_free_and_dce(&root->instr);
}

/* Whether the expression of the one instruction that reads it will take it in.
 */
static bool
belongs_to_user(const nir_alu_instr *alu)
{
   const nir_def *def = &alu->def;

   if (alu->op == nir_op_fmul && only_added(def) &&
       !nir_alu_instr_no_contract(alu))
      return true;

   while (list_is_singular(&def->uses)) {
      const nir_src *use = list_first_entry(&def->uses, nir_src, use_link);
      if (nir_src_is_if(use) ||
          nir_src_parent_instr(use)->type != nir_instr_type_alu)
         return false;

      const nir_alu_instr *user = nir_instr_as_alu(nir_src_parent_instr(use));

      if (user->op != negation_for(alu)) {
         return user->instr.block == alu->instr.block &&
                agxc_can_reorder(alu) && agxc_can_reorder(user) &&
                (alu->op == nir_op_fmul
                    ? user->op == nir_op_fmul
                    : is_sum(user->op, is_sum(alu->op, true)));
      }

      def = &user->def;
   }

   return false;
}

static void
visit(struct reassociator *r, nir_alu_instr *alu)
{
   bool sum = is_sum(alu->op, true) || is_sum(alu->op, false);

   if ((!sum && alu->op != nir_op_fmul) || alu->def.num_components > 1 ||
       alu->def.bit_size == 64)
      return;

   unsigned terms = sum ? count_terms(r, alu) : 0;

   if (terms <= MAX_TERMS / 2 && belongs_to_user(alu))
      r->open_terms[alu->def.index] = terms;
   else
      rebuild(r, alu);
}

void
agxc_nir_reassociate(struct agxc_nir_state *state)
{
   nir_foreach_function_impl(impl, state->nir) {
      agxc_nir_rank(impl, state->key->dev.soft_fault);

      if (agxc_nir_distribute(impl))
         agxc_nir_rank(impl, state->key->dev.soft_fault);

      struct reassociator r = {
         .b = nir_builder_create(impl),
         .open_terms = rzalloc_array(state->scratch, uint8_t, impl->ssa_alloc),
         .num_defs = impl->ssa_alloc,
      };

      nir_foreach_block(block, impl) {
         nir_foreach_instr_safe(instr, block) {
            if (instr->type == nir_instr_type_alu)
               visit(&r, nir_instr_as_alu(instr));
         }
      }

      nir_progress(true, impl, nir_metadata_control_flow);
   }
}
