/* SPDX-License-Identifier: MIT */

/* Loads, stores and atomics. Where threads race, a compiler that moves an
 * access changes what is read, so a run of the incoming shader finds the bytes
 * that they race for, and every run takes those as unknown.
 */

#include "check/interpreter/group.h"
#include "util/format/u_format.h"

/* A touch is by a thread's number plus one, or by one of these. */
#define SEVERAL_OF_GROUP 0x4000 /* with one of them */
#define SEVERAL_GROUPS   0x8000

struct access {
   struct agxc_place place;
   unsigned lane;
   enum gl_access_qualifier qualifiers;

   /* The address is not known, or breaks a promise. */
   bool doubt;
};

/* base + offset + index * scale, with a promise of alignment */
struct addressing {
   enum agxc_space space;
   const struct agxc_slot *base, *index;
   int64_t offset;
   unsigned index_bits, scale;
   unsigned align_mul, align_offset;
   enum gl_access_qualifier qualifiers;
};

static bool
is_coherent(enum gl_access_qualifier qualifiers)
{
   return qualifiers & (ACCESS_COHERENT | ACCESS_VOLATILE);
}

static bool
is_in_group(const struct agxc_group *g, uint16_t who)
{
   return who < SEVERAL_GROUPS &&
          (who & ~SEVERAL_OF_GROUP) - 1 - g->first_thread < AGXC_LANES;
}

/* Whether nothing orders an earlier touch before one that happens now. */
static bool
is_unordered(const struct agxc_group *g, struct agxc_touch earlier,
             struct agxc_touch now)
{
   if (!earlier.who || earlier.when < g->workgroup->synchronized)
      return false;

   if (earlier.who == now.who && now.who != SEVERAL_GROUPS)
      return false;

   return !is_in_group(g, earlier.who) || earlier.when >= g->synchronized;
}

static bool
conflicts(const struct agxc_group *g, struct agxc_touch earlier,
          struct agxc_touch now)
{
   return !(earlier.coherent && now.coherent) && is_unordered(g, earlier, now);
}

static struct agxc_touch
join(const struct agxc_group *g, struct agxc_touch earlier,
     struct agxc_touch now)
{
   if (is_unordered(g, earlier, now)) {
      bool is_one_group =
         is_in_group(g, earlier.who) && is_in_group(g, now.who);

      now.who = is_one_group ? now.who | SEVERAL_OF_GROUP : SEVERAL_GROUPS;
      now.coherent &= earlier.coherent;
   }

   return now;
}

static void
touch(struct agxc_group *g, struct agxc_memory_word *word,
      const struct access *access, unsigned bytes, bool is_write)
{
   /* A load that may be reordered races even with its own thread's stores. */
   struct agxc_touch now = {
      .who = access->qualifiers & ACCESS_CAN_REORDER
                ? SEVERAL_GROUPS
                : g->first_thread + access->lane + 1,
      .when = g->workgroup->clock,
      .coherent = is_coherent(access->qualifiers),
   };

   unsigned raced = 0;

   u_foreach_bit(i, bytes) {
      struct agxc_touch *last = is_write ? &word->writes[i] : &word->reads[i];

      if (conflicts(g, word->writes[i], now) ||
          (is_write && conflicts(g, word->reads[i], now)))
         raced |= BITFIELD_BIT(i);

      *last = join(g, *last, now);
   }

   if (raced & ~word->contested) {
      bool was_read = false;
      u_foreach_bit(i, raced)
         was_read |= word->reads[i].who != 0;

      word->contested |= raced;
      agxc_mark_contested(g->run->inputs, word->place, raced);
      g->workgroup->exploration->found_race |= was_read && is_write;
   }
}

static bool
can_race(const struct agxc_group *g, struct agxc_place place)
{
   const struct agxc_reference *reference = g->workgroup->reference;

   return reference->is_incoming && reference->writes_memory &&
          (place.space == AGXC_SPACE_DEVICE ||
           place.space == AGXC_SPACE_SHARED);
}

static bool
is_out_of_bounds(const struct agxc_group *g, struct agxc_place place,
                 unsigned size)
{
   const nir_shader *nir = g->workgroup->reference->nir;

   switch (place.space) {
   case AGXC_SPACE_SHARED:
      return place.address + size > nir->info.shared_size;
   case AGXC_SPACE_SCRATCH:
      return place.address + size > nir->scratch_size;
   case AGXC_SPACE_DEVICE:
      return agxc_mapping_of(place.address) == AGXC_UNMAPPED;
   default:
      return false;
   }
}

static struct agxc_value
read_words(struct agxc_group *g, const struct access *access, unsigned size,
           unsigned roles)
{
   struct agxc_place place = access->place;
   struct agxc_value value = {0};

   /* The two words of a 64-bit input are chosen together. */
   if (size == 8 && !g->run->inputs->fixed &&
       (place.space == AGXC_SPACE_DEVICE || place.space == AGXC_SPACE_UNIFORM))
      agxc_input(g->run->inputs, place, size, roles);

   for (unsigned done = 0; done < size;) {
      unsigned offset = place.address % 4,
               count = MIN2(size - done, 4 - offset);
      unsigned bytes = BITFIELD_RANGE(offset, count);
      struct agxc_memory_word *word =
         agxc_memory_word(g->run, place, count, roles);

      if (can_race(g, place))
         touch(g, word, access, bytes, false);

      struct agxc_value piece =
         count == 4 ? word->value
                    : agxc_value_piece(&word->value, offset, count);

      if (word->contested & bytes)
         piece = agxc_unknown(piece.bits, count * 8);

      if (count == size)
         return piece;

      agxc_value_insert(&value, done, count, &piece);
      place.address += count;
      done += count;
   }

   return value;
}

static void
note_coherent(struct agxc_group *g, const struct access *access)
{
   if (is_coherent(access->qualifiers) &&
       access->place.space == AGXC_SPACE_DEVICE &&
       !g->workgroup->reference->is_incoming) {
      struct agxc_place place = {access->place.address, AGXC_SPACE_COHERENT,
                                 g->first_thread + access->lane};
      agxc_record(g->run, place, 1, &(struct agxc_value){1});
   }
}

static struct agxc_value
load(struct agxc_group *g, const struct access *access, unsigned size,
     unsigned roles)
{
   struct agxc_place place = access->place;
   bool is_outside = is_out_of_bounds(g, place, size);

   if (access->doubt || is_outside)
      g->run->undefined = g->run->undefined ?: "a load has a bad address";

   g->run->derailed |=
      is_outside || (access->doubt && place.address % MIN2(size, 4));

   if (is_outside)
      return agxc_unknown(0, size * 8);

   enum agxc_mapping mapping = place.space == AGXC_SPACE_DEVICE
                                  ? agxc_mapping_of(place.address)
                                  : AGXC_MAPPED;

   if (mapping != AGXC_MAPPED)
      return agxc_maybe(0, access->doubt || mapping == AGXC_JUNK_PAGE);

   struct agxc_value value = read_words(g, access, size, roles);
   if (access->doubt)
      return agxc_unknown(value.bits, size * 8);

   note_coherent(g, access);
   return value;
}

/* Threads often all store the same value, which is harmless. */
static bool
repeats_store(const struct agxc_group *g, const struct agxc_memory_word *word,
              unsigned offset, unsigned size, const struct agxc_value *piece)
{
   struct agxc_value held = agxc_value_piece(&word->value, offset, size);

   return word->writes[offset].who &&
          word->writes[offset].when >= g->workgroup->synchronized &&
          held.bits == piece->bits &&
          held.slack.unknown == piece->slack.unknown;
}

/* Returns whether it changed memory that is an effect. */
static bool
store(struct agxc_group *g, const struct access *access, unsigned size,
      const struct agxc_value *value)
{
   struct agxc_place place = access->place;
   bool is_device = place.space == AGXC_SPACE_DEVICE;
   bool is_outside =
      is_out_of_bounds(g, place, size) ||
      (is_device && agxc_mapping_of(place.address) == AGXC_ZERO_PAGE);

   if (access->doubt || is_outside)
      agxc_go_astray(g, access->lane, "a store has a bad address");

   if (is_outside ||
       (is_device && agxc_mapping_of(place.address) == AGXC_JUNK_PAGE))
      return false;

   for (unsigned done = 0; done < size;) {
      unsigned offset = place.address % 4,
               count = MIN2(size - done, 4 - offset);
      struct agxc_value piece = agxc_value_piece(value, done, count);
      struct agxc_memory_word *word = agxc_memory_word(g->run, place, 4, 0);

      if (can_race(g, place) && !repeats_store(g, word, offset, count, &piece))
         touch(g, word, access, BITFIELD_RANGE(offset, count), true);

      agxc_value_insert(&word->value, offset, count, &piece);
      place.address += count;
      done += count;
   }

   return is_device;
}

struct agxc_value
agxc_load_uniform(struct agxc_group *g, unsigned half, unsigned size,
                  unsigned roles)
{
   struct access access = {{half * 2, AGXC_SPACE_UNIFORM}};
   return read_words(g, &access, size, roles);
}

static struct addressing
addressing_of(const struct agxc_group *g, nir_intrinsic_instr *intr,
              enum agxc_space space, bool is_store)
{
   struct addressing mode = {space, .align_mul = 1};
   const nir_src *src = &intr->src[is_store];

   if (space != AGXC_SPACE_UNIFORM)
      mode.base = agxc_slot(g, src[0].ssa, 0);

   if (nir_intrinsic_has_sign_extend(intr)) {
      bool has_format = nir_intrinsic_has_format(intr);

      mode.index = agxc_slot(g, src[1].ssa, 0);
      mode.index_bits =
         nir_intrinsic_sign_extend(intr) ? nir_src_bit_size(src[1]) : 64;
      mode.align_mul =
         has_format ? util_format_get_blocksize(nir_intrinsic_format(intr)) : 4;
      mode.scale = mode.align_mul
                   << (has_format ? nir_intrinsic_base(intr) : 0);
   } else if (nir_intrinsic_has_base(intr)) {
      mode.offset = nir_intrinsic_base(intr) * (mode.base ? 1ll : 2ll);
   }

   /* No input is more aligned than a pointer. */
   if (nir_intrinsic_has_align_mul(intr) && nir_intrinsic_align_mul(intr) &&
       g->workgroup->reference->is_incoming) {
      mode.align_mul = MIN2(nir_intrinsic_align_mul(intr), 256);
      mode.align_offset = nir_intrinsic_align_offset(intr);
   }

   if (nir_intrinsic_has_access(intr))
      mode.qualifiers = nir_intrinsic_access(intr);

   if (intr->intrinsic == nir_intrinsic_load_global_constant ||
       intr->intrinsic == nir_intrinsic_load_constant_agx)
      mode.qualifiers |= ACCESS_CAN_REORDER;

   return mode;
}

static inline struct access
locate(const struct agxc_group *g, const struct addressing *mode, unsigned lane)
{
   uint64_t address = mode->offset;
   uint32_t loose = 0;

   if (mode->base) {
      address += mode->base->value[lane].u64;
      loose |= mode->base->loose;
   }

   if (mode->index) {
      uint64_t index = mode->index->value[lane].u64;
      address +=
         (uint64_t)util_sign_extend(index, mode->index_bits) * mode->scale;
      loose |= mode->index->loose;
   }

   if (mode->space == AGXC_SPACE_SHARED)
      address = (uint16_t)address;

   return (struct access){
      .place = {address, mode->space,
                mode->space == AGXC_SPACE_SCRATCH ? g->first_thread + lane : 0},
      .lane = lane,
      .qualifiers = mode->qualifiers,
      .doubt = (loose & BITFIELD_BIT(lane)) ||
               ((address - mode->align_offset) & (mode->align_mul - 1)),
   };
}

/* A vertex attribute in a format that the hardware converts. Mesa's unpacking
 * is the reference, which may multiply where the hardware divides.
 */
static void
load_converted(struct agxc_group *g, nir_intrinsic_instr *intr,
               struct access *access, enum pipe_format format)
{
   const struct util_format_description *info = util_format_description(format);
   unsigned size = info->block.bits / 8, bit_size = intr->def.bit_size;

   for (unsigned c = 0; c < intr->def.num_components; ++c) {
      struct agxc_value raw = load(g, access, size, AGXC_ROLE_BITS);
      float rgba[4];
      util_format_unpack_rgba(format, rgba, &raw.bits, 1);

      float x = rgba[info->nr_channels == 1 ? 0 : c];
      double ulp = bit_size == 16 ? 0x1p-10 : 0x1p-23;
      bool is_exact = util_format_is_float(format) || isinf(x);
      struct agxc_value value =
         agxc_within(agxc_float_to_bits(x, bit_size), bit_size,
                     is_exact ? 0 : fabs(x) * ulp);

      /* The hardware fills in no alpha. */
      if (agxc_has_slack(&raw.slack) || (c == 3 && info->nr_channels == 3))
         value = agxc_unknown(value.bits, bit_size);
      else if (isnan(x))
         value = agxc_any_nan(bit_size);

      agxc_set(g, &intr->def, c, access->lane, value);
      access->place.address += info->nr_channels == 1 ? size : 0;
   }
}

static unsigned
element_size(nir_intrinsic_instr *intr, const nir_def *value)
{
   if (nir_intrinsic_has_format(intr))
      return util_format_get_blocksize(nir_intrinsic_format(intr));

   /* A boolean fills a uniform half. */
   return value->bit_size == 1 ? 2 : value->bit_size / 8;
}

static bool
converts(const nir_intrinsic_instr *intr)
{
   return nir_intrinsic_has_format(intr) &&
          !util_format_is_pure_integer(nir_intrinsic_format(intr));
}

static void
run_load(struct agxc_group *g, nir_intrinsic_instr *intr, enum agxc_space space)
{
   unsigned size = element_size(intr, &intr->def);
   unsigned stride = space == AGXC_SPACE_UNIFORM ? MAX2(size, 2) : size;

   struct agxc_value values[NIR_MAX_VEC_COMPONENTS];
   struct addressing mode = addressing_of(g, intr, space, false);
   struct access last = {0};
   unsigned first = ffs(g->exec) - 1;

   u_foreach_bit(lane, g->exec) {
      struct access access = locate(g, &mode, lane);

      if (converts(intr)) {
         load_converted(g, intr, &access, nir_intrinsic_format(intr));
         continue;
      }

      /* Most loads are of one address. Two lanes show that several read it. */
      bool is_repeat = lane > first + 1 && !is_coherent(access.qualifiers) &&
                       space != AGXC_SPACE_SCRATCH &&
                       access.place.address == last.place.address &&
                       access.doubt == last.doubt;
      last = access;

      for (unsigned c = 0; c < intr->def.num_components; ++c) {
         struct agxc_slot *slot = agxc_slot(g, &intr->def, c);

         if (lane == first &&
             (space == AGXC_SPACE_DEVICE || space == AGXC_SPACE_UNIFORM)) {
            slot->origin = access.place;
            slot->origin_size = size;
         }

         if (!is_repeat)
            values[c] = load(g, &access, size, agxc_roles(g, &intr->def, c));

         values[c].bits &= BITFIELD64_MASK(intr->def.bit_size);
         agxc_slot_set(g, slot, lane, values[c]);
         access.place.address += stride;
      }
   }
}

static void
run_store(struct agxc_group *g, nir_intrinsic_instr *intr,
          enum agxc_space space)
{
   /* No source says how the hardware rounds these. */
   if (converts(intr)) {
      agxc_unsupported(g, "a store that converts its format");
      return;
   }

   struct addressing mode = addressing_of(g, intr, space, true);
   unsigned size = element_size(intr, intr->src[0].ssa);
   unsigned mask = nir_intrinsic_has_write_mask(intr)
                      ? nir_intrinsic_write_mask(intr)
                      : BITFIELD_MASK(nir_src_num_components(intr->src[0]));

   if (space == AGXC_SPACE_UNIFORM)
      size = MAX2(size, 2);

   u_foreach_bit(lane, g->exec) {
      unsigned thread = g->first_thread + lane;

      /* The hardware drops a helper's stores. */
      if (space == AGXC_SPACE_DEVICE && !g->run->threads[thread].coverage)
         continue;

      struct access access = locate(g, &mode, lane);
      uint64_t start = access.place.address;

      u_foreach_bit(c, mask) {
         struct agxc_value value = agxc_get(g, intr->src[0], c, lane);
         access.place.address = start + (uint64_t)c * size;

         if (store(g, &access, size, &value)) {
            struct agxc_place effect = {access.place.address, space, thread};
            agxc_record(g->run, effect, size, &value);
            note_coherent(g, &access);
         }
      }
   }
}

static struct agxc_value
combine(struct agxc_group *g, nir_intrinsic_instr *intr, unsigned lane,
        struct agxc_value old)
{
   nir_atomic_op op = nir_intrinsic_atomic_op(intr);
   unsigned last = nir_intrinsic_infos[intr->intrinsic].num_srcs - 1;
   struct agxc_value data = agxc_get(g, intr->src[last], 0, lane);

   if (op == nir_atomic_op_xchg)
      return data;

   if (op == nir_atomic_op_cmpxchg) {
      struct agxc_value expected = agxc_get(g, intr->src[last - 1], 0, lane);
      struct agxc_value result = old.bits == expected.bits ? data : old;

      if (agxc_has_slack(&old.slack) || agxc_has_slack(&expected.slack))
         return agxc_unknown(result.bits, intr->def.bit_size);

      return result;
   }

   if (nir_atomic_op_to_alu(op) == nir_num_opcodes) {
      agxc_unsupported(g, "this atomic operation");
      return old;
   }

   struct agxc_operation operation;
   agxc_describe_binary(&operation, nir_atomic_op_to_alu(op),
                        intr->def.bit_size, 0, g->workgroup->rules);
   return agxc_apply(&operation, (struct agxc_value[]){old, data});
}

/* Lanes take their turns in order, as they do in the simulator. A compiler may
 * have one lane act for all, so the effect is what memory ends up holding.
 */
static void
run_atomic(struct agxc_group *g, nir_intrinsic_instr *intr,
           enum agxc_space space)
{
   struct addressing mode = addressing_of(g, intr, space, false);
   unsigned size = intr->def.bit_size / 8;

   u_foreach_bit(lane, g->exec) {
      struct access access = locate(g, &mode, lane);
      access.qualifiers = ACCESS_COHERENT;
      access.doubt |= access.place.address % size != 0;

      struct agxc_value old = agxc_unknown(0, size * 8);
      if (!is_out_of_bounds(g, access.place, size))
         old = read_words(g, &access, size, agxc_roles(g, &intr->def, 0));

      struct agxc_value new = combine(g, intr, lane, old);
      agxc_set(g, &intr->def, 0, lane, old);

      if (store(g, &access, size, &new)) {
         struct agxc_place effect = {access.place.address, AGXC_SPACE_ATOMIC};
         agxc_record(g->run, effect, size, &new);
      }
   }
}

static void
run_load_constant(struct agxc_group *g, nir_intrinsic_instr *intr)
{
   const nir_shader *nir = g->workgroup->reference->nir;
   unsigned size = intr->def.bit_size / 8;

   u_foreach_bit(lane, g->exec) {
      bool doubt = false;
      uint64_t offset = nir_intrinsic_base(intr) +
                        agxc_get_bits(g, intr->src[0], 0, lane, &doubt);

      for (unsigned c = 0; c < intr->def.num_components; ++c, offset += size) {
         bool is_inside = offset + size <= nir->constant_data_size;
         uint64_t bits = 0;

         if (is_inside)
            memcpy(&bits, (const char *)nir->constant_data + offset, size);

         agxc_set(g, &intr->def, c, lane,
                  agxc_maybe(bits, doubt || !is_inside));
      }
   }
}

bool
agxc_run_memory(struct agxc_group *g, nir_intrinsic_instr *intr)
{
   switch (intr->intrinsic) {
   case nir_intrinsic_load_global:
   case nir_intrinsic_load_global_constant:
   case nir_intrinsic_load_agx:
   case nir_intrinsic_load_constant_agx:
      run_load(g, intr, AGXC_SPACE_DEVICE);
      return true;
   case nir_intrinsic_load_shared:
      run_load(g, intr, AGXC_SPACE_SHARED);
      return true;
   case nir_intrinsic_load_scratch:
      run_load(g, intr, AGXC_SPACE_SCRATCH);
      return true;
   case nir_intrinsic_load_preamble:
      run_load(g, intr, AGXC_SPACE_UNIFORM);
      return true;
   case nir_intrinsic_load_constant:
      run_load_constant(g, intr);
      return true;

   case nir_intrinsic_store_global:
   case nir_intrinsic_store_agx:
      run_store(g, intr, AGXC_SPACE_DEVICE);
      return true;
   case nir_intrinsic_store_shared:
      run_store(g, intr, AGXC_SPACE_SHARED);
      return true;
   case nir_intrinsic_store_scratch:
      run_store(g, intr, AGXC_SPACE_SCRATCH);
      return true;
   case nir_intrinsic_store_preamble:
      if (nir_intrinsic_preamble_class(intr) != nir_preamble_class_general)
         return false;

      run_store(g, intr, AGXC_SPACE_UNIFORM);
      return true;

   case nir_intrinsic_global_atomic:
   case nir_intrinsic_global_atomic_swap:
   case nir_intrinsic_global_atomic_agx:
   case nir_intrinsic_global_atomic_swap_agx:
      run_atomic(g, intr, AGXC_SPACE_DEVICE);
      return true;
   case nir_intrinsic_shared_atomic:
   case nir_intrinsic_shared_atomic_swap:
      run_atomic(g, intr, AGXC_SPACE_SHARED);
      return true;

   case nir_intrinsic_barrier:
      g->synchronized = ++g->workgroup->clock;
      return true;

   case nir_intrinsic_fence_pbe_to_tex_agx:
   case nir_intrinsic_fence_pbe_to_tex_pixel_agx:
   case nir_intrinsic_fence_mem_to_tex_agx:
   case nir_intrinsic_fence_helper_exit_agx:
   case nir_intrinsic_begin_invocation_interlock:
   case nir_intrinsic_end_invocation_interlock:
      return true;

   default:
      return false;
   }
}
