/* SPDX-License-Identifier: MIT */

/* The preamble runs once before a draw or dispatch, and leaves its results in
 * uniforms and in texture and sampler state. This moves into it the work that
 * is the same for every thread, as far as the uniform file has room.
 */

#include "compiler/passes/passes.h"
#include "util/hash_table.h"

/* The rest of the file is kept for constants. */
#define UNIFORM_LIMIT 480

#define TEXTURE_STATES 32
#define SAMPLER_STATES 16

/* What a load is worth, in issue cycles of arithmetic */
#define LOAD_COST 12

/* A value, or the two words of a base address, that could be a uniform. */
struct candidate {
   struct agxc_ref refs[2];
   unsigned count, order;
   float benefit;

   /* Its first uniform half, once chosen */
   unsigned home;
   bool chosen;
};

struct value_info {
   /* The share of its cost that each use bears */
   float cost;

   bool invariant, needed;
   struct candidate *candidate;

   /* Its value in the preamble */
   uint32_t copy;
};

/* A descriptor that the preamble loads into a state register. */
struct state {
   unsigned op, index;
   struct agxc_ref heap, offset;
};

struct former {
   struct agxc_program *main;
   struct agxc_compilation *compilation;
   struct value_info *values;
   struct hash_table_u64 *addresses;
   struct util_dynarray candidates;

   struct state states[TEXTURE_STATES + SAMPLER_STATES];
   unsigned num_states, next_texture, next_sampler;
};

static bool
is_invariant(const struct former *f, struct agxc_ref ref)
{
   return ref.kind != AGXC_REF_SSA || f->values[ref.value].invariant;
}

static bool
can_move(const struct former *f, const struct agxc_instr *instr,
         bool always_runs)
{
   const struct agxc_op_info *info = agxc_info(instr->op);

   if (!instr->num_dests || instr->op == AGXC_OP_GET_SR ||
       instr->op == AGXC_OP_SAMPLER)
      return false;

   if (instr->op == AGXC_OP_TEXTURE_SAMPLE) {
      /* The preamble has no neighbours to take a level from. */
      if (instr->payload.tex.lod != AGXC_LOD_EXPLICIT)
         return false;
   } else if (!agxc_is_pure(instr)) {
      return false;
   }

   if (info->pipe == AGXC_PIPE_MEMORY &&
       (!(instr->flags & AGXC_INSTR_INVARIANT) ||
        !(always_runs || (instr->flags & AGXC_INSTR_SPECULATE))))
      return false;

   agxc_foreach_src(instr, src) {
      if (!is_invariant(f, *src))
         return false;
   }

   return true;
}

static void
mark_invariant(struct former *f, const struct agxc_instr *instr)
{
   const struct agxc_op_info *info = agxc_info(instr->op);
   float cost = info->pipe == AGXC_PIPE_MEMORY ? LOAD_COST : info->issue;
   unsigned uses = 0;

   /* A 64-bit operation also has uniforms to move into pairs. */
   if (instr->dest->elem == 4)
      cost += 6;

   cost *= (float)agxc_block_weight(instr->block);

   agxc_foreach_ssa_src(instr, src)
      cost += f->values[src->value].cost;

   agxc_foreach_dest(instr, dest)
      uses += f->main->values[dest->value].uses;

   agxc_foreach_dest(instr, dest) {
      f->values[dest->value].invariant = true;
      f->values[dest->value].cost = cost / (float)MAX2(uses, 1);
   }
}

static struct candidate *
new_candidate(struct former *f, const struct agxc_ref *refs, unsigned count)
{
   struct candidate *c = linear_zalloc(f->main->arena, struct candidate);

   for (unsigned i = 0; i < count; i++) {
      unsigned size = refs[i].kind == AGXC_REF_SSA && count == 1
                         ? f->main->values[refs[i].value].size
                         : refs[i].size;

      c->refs[i] = agxc_ref(refs[i].kind, refs[i].value, size);
   }

   c->count = count;
   c->order = count == 2 ? 0 : refs[0].value;
   util_dynarray_append(&f->candidates, c);
   return c;
}

/* The candidate for an operand that is a base address, or NULL. */
static struct candidate *
address_candidate(struct former *f, const struct agxc_instr *instr,
                  struct agxc_ref *src)
{
   if (instr->op == AGXC_OP_PHI || src->elem != 4 ||
       !(agxc_slot_info(instr, src)->uniform_sizes & 4) ||
       agxc_operand_end(instr, src) != src + 2 || src[0].kind != AGXC_REF_SSA ||
       src[1].kind != AGXC_REF_SSA || !is_invariant(f, src[0]) ||
       !is_invariant(f, src[1]))
      return NULL;

   if (!f->addresses)
      f->addresses = _mesa_hash_table_u64_create(f->compilation->scratch);

   uint64_t key = (uint64_t)src[0].value << 32 | src[1].value;
   struct candidate *c = _mesa_hash_table_u64_search(f->addresses, key);

   if (!c) {
      c = new_candidate(f, src, 2);
      _mesa_hash_table_u64_insert(f->addresses, key, c);
   }

   return c;
}

static void
weigh_uses(struct former *f, struct agxc_instr *instr)
{
   float weight = (float)agxc_block_weight(instr->block);

   agxc_foreach_ssa_src(instr, src) {
      struct value_info *value = &f->values[src->value];
      if (!value->invariant)
         continue;

      struct candidate *address = address_candidate(f, instr, src);
      if (address) {
         address->benefit +=
            value->cost + f->values[(++src)->value].cost + weight;
         continue;
      }

      if (!value->candidate)
         value->candidate = new_candidate(f, src, 1);

      /* Where a register is needed, a move takes the place of the work. */
      value->candidate->benefit +=
         value->cost - (agxc_takes_uniform(instr, src) ? 0 : weight / 2);
   }
}

/* Returns the number of the state register, or -1 if none is left. */
static int
claim_state(struct former *f, unsigned op, const struct agxc_ref *handle)
{
   struct agxc_ref heap = agxc_heap(handle[0].value), offset = handle[1];
   bool texture = op == AGXC_OP_TEX_STATE_STORE;
   unsigned *next = texture ? &f->next_texture : &f->next_sampler;

   if (!is_invariant(f, offset) ||
       heap.value > agxc_op_infos[op].src[0].max_uniform)
      return -1;

   for (const struct state *s = f->states; s < f->states + f->num_states; s++) {
      if (s->op == op && s->heap.value == heap.value &&
          agxc_refs_equal(s->offset, offset))
         return (int)s->index;
   }

   if (*next >= (texture ? TEXTURE_STATES : SAMPLER_STATES))
      return -1;

   f->states[f->num_states++] = (struct state){op, *next, heap, offset};
   if (offset.kind == AGXC_REF_SSA)
      f->values[offset.value].needed = true;

   return (int)(*next)++;
}

static void
promote_descriptors(struct former *f, struct agxc_instr *instr)
{
   if (instr->op == AGXC_OP_SAMPLER) {
      int index = claim_state(f, AGXC_OP_SAMPLER_STATE_STORE, instr->src);

      if (index >= 0) {
         instr->op = AGXC_OP_MOV;
         instr->num_srcs = 0;
         agxc_add_src(instr, 0, agxc_imm(index, 1));
      }

      return;
   }

   if (instr->op < AGXC_OP_TEXTURE_SAMPLE ||
       instr->op > AGXC_OP_BLOCK_IMAGE_STORE)
      return;

   struct agxc_ref *heap = agxc_operand(instr, instr->num_dests ? 2 : 3);
   int index = heap ? claim_state(f, AGXC_OP_TEX_STATE_STORE, heap) : -1;

   if (index >= 0) {
      heap[1] = agxc_imm(index, 1);
      heap[1].slot = heap->slot + 1;
      instr->num_srcs--;
      memmove(heap, heap + 1,
              (instr->src + instr->num_srcs - heap) * sizeof(*heap));
   }
}

static void
analyse(struct former *f)
{
   bool stopped = false;

   agxc_foreach_block(f->main, block) {
      agxc_foreach_instr(block, instr) {
         instr->index = can_move(f, instr, !block->scope && !stopped);
         stopped |= instr->op == AGXC_OP_STOP;

         if (instr->index)
            mark_invariant(f, instr);
      }
   }

   agxc_foreach_block(f->main, block) {
      agxc_foreach_instr(block, instr) {
         if (instr->index)
            continue;

         if (f->compilation->key->promote_textures)
            promote_descriptors(f, instr);

         weigh_uses(f, instr);
      }
   }
}

static unsigned
candidate_halves(const struct candidate *c)
{
   return c->count * c->refs[0].size;
}

static int
compare_positions(const struct candidate *a, const struct candidate *b)
{
   if (a->order != b->order)
      return a->order < b->order ? -1 : 1;

   return a->refs[0].value != b->refs[0].value
             ? (a->refs[0].value < b->refs[0].value ? -1 : 1)
             : (a->refs[1].value < b->refs[1].value ? -1 : 1);
}

static int
compare_benefits(const void *left, const void *right)
{
   const struct candidate *a = *(struct candidate *const *)left;
   const struct candidate *b = *(struct candidate *const *)right;
   float a_density = a->benefit / (float)candidate_halves(a);
   float b_density = b->benefit / (float)candidate_halves(b);

   return a_density != b_density ? (a_density > b_density ? -1 : 1)
                                 : compare_positions(a, b);
}

/* Addresses first, since only low uniforms can be a base, then by size. */
static int
compare_layout(const void *left, const void *right)
{
   const struct candidate *a = *(struct candidate *const *)left;
   const struct candidate *b = *(struct candidate *const *)right;
   int difference = (int)candidate_halves(b) - (int)candidate_halves(a);

   return difference ? difference : compare_positions(a, b);
}

/* Leaves just the chosen candidates, in the order of their homes. */
static void
choose(struct former *f)
{
   struct agx_shader_info *info = f->compilation->info;
   struct candidate **all = f->candidates.data;
   unsigned total =
      util_dynarray_num_elements(&f->candidates, struct candidate *);
   unsigned end = align(info->push_count, 4), addresses_end = end, count = 0;
   unsigned base_limit = agxc_op_infos[AGXC_OP_DEVICE_LOAD].src[0].max_uniform;

   if (!total)
      return;

   qsort(all, total, sizeof(struct candidate *), compare_benefits);

   for (unsigned i = 0; i < total && all[i]->benefit > 0; i++) {
      unsigned halves = candidate_halves(all[i]);

      if (end + halves > UNIFORM_LIMIT ||
          (halves == 4 && addresses_end > base_limit))
         continue;

      end += halves;
      addresses_end += halves == 4 ? 4 : 0;
      all[count++] = all[i];
   }

   qsort(all, count, sizeof(struct candidate *), compare_layout);
   f->candidates.size = count * sizeof(struct candidate *);

   util_dynarray_foreach(&f->candidates, struct candidate *, chosen) {
      struct candidate *c = *chosen;

      c->chosen = true;
      c->home = align(info->push_count, candidate_halves(c));
      info->push_count = c->home + candidate_halves(c);

      for (unsigned i = 0; i < c->count; i++)
         f->values[c->refs[i].value].needed = true;
   }
}

static void
mark_needed_sources(struct former *f)
{
   agxc_foreach_block_reverse(f->main, block) {
      agxc_foreach_instr_reverse(block, instr) {
         bool needed = false;

         agxc_foreach_dest(instr, dest)
            needed |= instr->index && f->values[dest->value].needed;

         instr->index = needed;
         if (!needed)
            continue;

         agxc_foreach_ssa_src(instr, src)
            f->values[src->value].needed = true;
      }
   }
}

static struct agxc_ref
in_preamble(const struct former *f, struct agxc_ref ref)
{
   if (ref.kind == AGXC_REF_SSA)
      ref.value = f->values[ref.value].copy;

   return ref;
}

static void
copy_instr(struct former *f, struct agxc_builder *b,
           const struct agxc_instr *instr)
{
   struct agxc_instr *copy = agxc_clone(b, instr);

   agxc_foreach_src(copy, src)
      *src = in_preamble(f, *src);

   agxc_foreach_dest(copy, dest) {
      uint32_t value = agxc_new_value(b->program, copy, dest->size).value;

      f->values[dest->value].copy = value;
      dest->value = value;
   }
}

/* Neighbours in the uniform file share a store, up to four halves. */
static void
store_results(struct former *f, struct agxc_builder *b)
{
   struct candidate **chosen = f->candidates.data;
   unsigned total =
      util_dynarray_num_elements(&f->candidates, struct candidate *);

   for (unsigned i = 0; i < total;) {
      struct agxc_ref refs[4];
      unsigned first = chosen[i]->home, halves = 0, count = 0;
      const struct agxc_instr *def =
         f->main->values[chosen[i]->refs[0].value].def;

      for (; i < total && halves + candidate_halves(chosen[i]) <= 4; i++) {
         /* Gathering unrelated values would cost moves. */
         if (f->main->values[chosen[i]->refs[0].value].def != def &&
             def->num_dests > 1)
            break;

         halves += candidate_halves(chosen[i]);
         for (unsigned c = 0; c < chosen[i]->count; c++)
            refs[count++] = in_preamble(f, chosen[i]->refs[c]);
      }

      agxc_store_uniforms(b, first, refs, count);
   }
}

static void
build_preamble(struct former *f)
{
   struct agxc_program *preamble = agxc_program_create(f->compilation);
   struct agxc_builder b =
      agxc_at_end(preamble, agxc_add_block(preamble, AGXC_BLOCK_ENTRY));

   preamble->is_preamble = true;
   f->compilation->preamble = preamble;
   mark_needed_sources(f);

   agxc_foreach_block(f->main, block) {
      agxc_foreach_instr(block, instr) {
         if (instr->index)
            copy_instr(f, &b, instr);
      }
   }

   store_results(f, &b);

   for (const struct state *s = f->states; s < f->states + f->num_states; s++)
      agxc_store_state(&b, s->op, s->index, s->heap, in_preamble(f, s->offset));
}

static void
read_uniforms(struct former *f, struct agxc_instr *instr)
{
   agxc_foreach_ssa_src(instr, src) {
      if (!f->values[src->value].invariant)
         continue;

      const struct candidate *c = address_candidate(f, instr, src);

      if (c && c->chosen) {
         agxc_retarget(src, agxc_uniform(c->home, 2));
         agxc_retarget(++src, agxc_uniform(c->home + 2, 2));
      } else if ((c = f->values[src->value].candidate) && c->chosen) {
         agxc_retarget(src, agxc_uniform(c->home + src->high, src->size));
      }
   }
}

bool
agxc_form_preamble(struct agxc_program *program)
{
   struct agxc_compilation *compilation = program->compilation;

   if (compilation->preamble || compilation->key->secondary)
      return true;

   /* Sampler 0 is the driver's, for fetches. */
   struct former f = {
      .main = program,
      .compilation = compilation,
      .values =
         agxc_scratch_array(program, struct value_info, program->num_values),
      .next_sampler = 1,
   };

   util_dynarray_init(&f.candidates, compilation->scratch);
   analyse(&f);
   choose(&f);

   if (!f.candidates.size && !f.num_states)
      return true;

   build_preamble(&f);

   agxc_foreach_block(program, block) {
      agxc_foreach_instr(block, instr)
         read_uniforms(&f, instr);
   }

   return agxc_eliminate_dead_code(program);
}
