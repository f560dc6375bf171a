/* SPDX-License-Identifier: MIT */

#include "check/inputs.h"

#include "asahi/lib/agx_abi.h"

struct word {
   struct agxc_place place;
   uint8_t bytes[4];

   /* Masks of bytes */
   uint8_t chosen, contested;
};

/* A stream of random numbers */
struct dice {
   uint64_t state;

   /* The sign for a float */
   bool negative;
};

static uint32_t
roll(struct dice *dice, uint64_t sides)
{
   dice->state = agxc_mix(dice->state, 0);
   return dice->state % sides;
}

#define PICK(dice, values) ((values)[roll(dice, ARRAY_SIZE(values))])

static uint32_t
make_single(const struct agxc_style *style, struct dice *dice)
{
   static const uint32_t extremes[] = {
      0x00000000, 0x80000000, 0x3f800000, 0xbf800000, 0x3f000000, 0x00000001,
      0x807fffff, 0x00800000, 0x7f7fffff, 0x7f800000, 0xff800000, 0x7fc00000,
   };

   if (style->wild && roll(dice, 24) == 0)
      return PICK(dice, extremes);

   /* Mostly below 1, where colours do not saturate */
   uint32_t sign = dice->negative;
   uint32_t exponent = 124 + roll(dice, style->signs ? 5 : 3);
   return sign << 31 | exponent << 23 | roll(dice, 1 << 23);
}

static uint32_t
make_half(const struct agxc_style *style, struct dice *dice)
{
   static const uint16_t extremes[] = {0x0000, 0x8000, 0x3c00, 0x0001,
                                       0x83ff, 0x7bff, 0x7c00, 0x7e00};

   if (style->wild && roll(dice, 64) == 0)
      return PICK(dice, extremes);

   uint32_t sign = style->signs && roll(dice, 2);
   return sign << 15 | (12 + roll(dice, 3)) << 10 | roll(dice, 1 << 10);
}

static uint32_t
make_bits(const struct agxc_style *style, struct dice *dice, unsigned size)
{
   uint32_t top = 1u << (size * 8 - 1);
   const uint32_t extremes[] = {0, 1, 2, UINT32_MAX, top, top - 1, top >> 16};

   if (style->wild && roll(dice, 4) == 0)
      return PICK(dice, extremes);

   return roll(dice, 1ull << 32);
}

static uint32_t
make_count(const struct agxc_style *style, struct dice *dice, unsigned roles)
{
   bool is_size = !(roles & (AGXC_ROLE_INDEX | AGXC_ROLE_LOOP));

   if ((roles & AGXC_ROLE_LIMIT) && is_size && !style->tight)
      return (1 << 28) + roll(dice, 1 << 20);

   if (roles & AGXC_ROLE_SHIFT)
      return roll(dice, 4);

   if ((roles & AGXC_ROLE_LIMIT) &&
       (!(roles & AGXC_ROLE_DIVISOR) || (roles & AGXC_ROLE_LOOP) ||
        style->seed % 2)) {
      unsigned half = style->scale / 2;
      if (style->uneven)
         half >>= roll(dice, 2) * roll(dice, util_logbase2(style->scale) + 1);

      unsigned count = half + 1 + roll(dice, half + 1);
      return align(count, style->granule);
   }

   /* A quotient may be a divisor in turn, so most divisors are the same. */
   if (roles & AGXC_ROLE_DIVISOR)
      return (roll(dice, style->uneven ? 2 : 8) ? 1 + style->seed % 3
                                                : 1 + roll(dice, 7)) *
             style->granule;

   return roll(dice, MIN2(style->scale, 6) + 1) * style->granule;
}

static uint32_t
make_word(const struct agxc_style *style, struct dice *dice, unsigned size,
          unsigned roles)
{
   if (roles & AGXC_ROLE_POINTER_HIGH)
      return 0x20 + roll(dice, 0xff00);

   /* Some buffers cross a multiple of 4 GiB, so that a lost carry shows. */
   if (roles & AGXC_ROLE_POINTER)
      return (roll(dice, 4) ? roll(dice, 1 << 24) : ~roll(dice, 2)) << 8;

   if (roles & AGXC_ROLE_OUTPUT)
      return 64 + 4 * roll(dice, 1024);

   if ((roles & AGXC_ROLE_HALF) && size >= 2) {
      uint32_t low = make_half(style, dice);
      return low | make_half(style, dice) << 16;
   }

   if ((roles & AGXC_ROLE_SINGLE) && size == 4)
      return make_single(style, dice);

   if (style->reckless && !(roles & AGXC_ROLE_LOOP) && roles && roll(dice, 2))
      return make_bits(style, dice, size);

   if (roles &
       (AGXC_ROLE_INDEX | AGXC_ROLE_LIMIT | AGXC_ROLE_LOOP | AGXC_ROLE_DIVISOR))
      return make_count(style, dice, roles);

   if (roles & AGXC_ROLE_SHIFT)
      return roll(dice, style->wild ? 256 : 32);

   if (roles & AGXC_ROLE_BITS)
      return make_bits(style, dice, size);

   /* Of no known use: a modest float, and so is each of its halves. */
   uint32_t high = 0x3d00 + roll(dice, 0x280);
   return high << 16 | (0x3000 + roll(dice, 0x1000));
}

static const uint8_t *
given_byte(const struct agxc_inputs *inputs, uint64_t address)
{
   for (unsigned i = 0; i < inputs->options->buffer_count; ++i) {
      const struct agxc_check_buffer *buffer = &inputs->options->buffers[i];

      if (address - buffer->address < buffer->size)
         return (const uint8_t *)buffer->data + (address - buffer->address);
   }

   return NULL;
}

bool
agxc_is_given(const struct agxc_inputs *inputs, struct agxc_place place)
{
   return place.space == AGXC_SPACE_DEVICE && given_byte(inputs, place.address);
}

static struct agxc_place
word_of(struct agxc_place place)
{
   place.address &= ~3ull;
   return place;
}

static uint32_t
make_piece(const struct agxc_inputs *inputs, struct agxc_place place,
           unsigned size, unsigned roles)
{
   /* The part of a word that a size leaves over must not depend on the size. */
   if (inputs->fixed) {
      struct dice dice = {inputs->style.seed ^ agxc_hash_place(word_of(place))};
      return make_word(&inputs->style, &dice, 4, 0) >> (place.address % 4 * 8);
   }

   struct dice dice = {inputs->style.seed ^ agxc_hash_place(place)};

   /* Pointers differ from seed to seed, but not in their low bits. So two seeds
    * can give an input both signs.
    */
   if (inputs->style.signs) {
      place.address &= place.space == AGXC_SPACE_DEVICE ? 0xff : UINT64_MAX;
      dice.negative = (agxc_hash_place(place) + inputs->style.signs) % 2;
   }

   return make_word(&inputs->style, &dice, size, roles);
}

/* Reads within one word. */
static uint32_t
read_piece(struct agxc_inputs *inputs, struct agxc_place place, unsigned size,
           unsigned roles)
{
   unsigned offset = place.address % 4;
   struct word *found = inputs->fixed
                           ? agxc_table_find(&inputs->words, word_of(place))
                           : agxc_table_get(&inputs->words, word_of(place));
   struct word copy = found ? *found : (struct word){0};
   struct word *word = inputs->fixed ? &copy : found;

   unsigned missing = BITFIELD_RANGE(offset, size) & ~word->chosen;
   uint32_t made = missing ? make_piece(inputs, place, size, roles) : 0;

   u_foreach_bit(i, missing) {
      const uint8_t *given = place.space == AGXC_SPACE_DEVICE
                                ? given_byte(inputs, place.address - offset + i)
                                : NULL;
      word->bytes[i] = given ? *given : made >> ((i - offset) * 8);
   }

   word->chosen |= missing;

   uint32_t bits = 0;
   memcpy(&bits, word->bytes + offset, size);
   return bits;
}

static unsigned
high_word_roles(unsigned roles)
{
   return roles & AGXC_ROLE_POINTER ? AGXC_ROLE_POINTER_HIGH : roles;
}

uint64_t
agxc_input(struct agxc_inputs *inputs, struct agxc_place place, unsigned size,
           unsigned roles)
{
   uint64_t bits = 0;

   /* A 64-bit count is small too. */
   if (size == 8 && !inputs->fixed && !(roles & AGXC_ROLE_POINTER) &&
       (roles & (AGXC_ROLE_INDEX | AGXC_ROLE_LOOP)) &&
       !inputs->style.reckless) {
      struct agxc_hint zero = {place, 4, 0};
      zero.place.address += 4;

      if (!agxc_table_find(&inputs->words, word_of(zero.place)))
         agxc_apply_hint(inputs, &zero);
   }

   for (unsigned done = 0; done < size;) {
      unsigned count = MIN2(size - done, 4 - place.address % 4);
      uint64_t piece = read_piece(inputs, place, count,
                                  done < 4 ? roles : high_word_roles(roles));

      bits |= piece << (done * 8);
      place.address += count;
      done += count;
   }

   return bits;
}

void
agxc_apply_hint(struct agxc_inputs *inputs, const struct agxc_hint *hint)
{
   struct agxc_place place = hint->place;
   if (agxc_is_given(inputs, place))
      return;

   for (unsigned i = 0; i < hint->size; ++i, ++place.address) {
      struct word *word = agxc_table_get(&inputs->words, word_of(place));
      word->bytes[place.address % 4] = hint->bits >> (i * 8);
      word->chosen |= BITFIELD_BIT(place.address % 4);
   }
}

void
agxc_note(struct agxc_inputs *inputs, struct agxc_place place, uint32_t value)
{
   if (!inputs->fixed) {
      struct word *word = agxc_table_get(&inputs->words, place);
      memcpy(word->bytes, &value, sizeof(value));
   }
}

bool
agxc_noted(const struct agxc_inputs *inputs, struct agxc_place place,
           uint32_t *value)
{
   const struct word *word = agxc_table_find(&inputs->words, place);
   if (word && value)
      memcpy(value, word->bytes, sizeof(*value));

   return word != NULL;
}

unsigned
agxc_contested(const struct agxc_inputs *inputs, struct agxc_place word)
{
   const struct word *found = agxc_table_find(&inputs->words, word);
   return found ? found->contested : 0;
}

bool
agxc_mark_contested(struct agxc_inputs *inputs, struct agxc_place word,
                    unsigned bytes)
{
   struct word *found = agxc_table_get(&inputs->words, word);
   bool is_new = bytes & ~found->contested;

   found->contested |= bytes;
   return is_new;
}

struct agxc_place
agxc_varying_place(const struct agxc_varying *varying, unsigned thread)
{
   uint64_t how = varying->index << 8 | varying->interpolation << 4 |
                  (varying->mode ?: INTERP_MODE_SMOOTH);

   /* A SIMD group is given one primitive, and so one plane equation. */
   return (struct agxc_place){
      .address = how << 32 | varying->scalar * 4,
      .space = AGXC_SPACE_VARYING,
      .thread = varying->interpolation == AGXC_SIM_COEFFICIENT ? 0 : thread,
   };
}

static uint32_t
seeded(const struct agxc_inputs *inputs, unsigned what, unsigned thread)
{
   return agxc_mix(inputs->style.seed, (uint64_t)what << 32 | thread);
}

static unsigned
samples_log2(const struct agxc_inputs *inputs)
{
   return seeded(inputs, AGXC_SR_SAMPLES_LOG2, 0) % 3;
}

uint8_t
agxc_initial_coverage(const struct agxc_inputs *inputs, unsigned thread)
{
   uint32_t random = seeded(inputs, AGXC_SR_INPUT_SAMPLE_MASK, thread);
   unsigned all = BITFIELD_MASK(1 << samples_log2(inputs));

   if (inputs->stage != MESA_SHADER_FRAGMENT)
      return 1;

   return random % 4 == 0 ? (random >> 8) & all : all;
}

bool
agxc_special_register(struct agxc_inputs *inputs, unsigned number,
                      unsigned thread, uint32_t *value)
{
   struct agxc_place place = {number * 4, AGXC_SPACE_SPECIAL_REGISTER};
   bool is_fragment = inputs->stage == MESA_SHADER_FRAGMENT;

   switch (number) {
   case AGXC_SR_PIXEL_X:
   case AGXC_SR_PIXEL_Y:
      *value = seeded(inputs, number, thread / 4) % 16 * 2 +
               ((thread >> (number - AGXC_SR_PIXEL_X)) & 1);
      return is_fragment;
   case AGXC_SR_LAYER:
      *value = seeded(inputs, number, 0) % 8;
      return is_fragment;
   case AGXC_SR_BACK_FACING:
      *value = seeded(inputs, number, 0) & 1;
      return true;
   case AGXC_SR_SAMPLES_LOG2:
      *value = samples_log2(inputs);
      return true;
   case AGXC_SR_INPUT_SAMPLE_MASK:
      *value = agxc_initial_coverage(inputs, thread);
      return true;
   case AGXC_SR_CORE_ID:
   case AGXC_SR_HELPER_OP:
   case AGXC_SR_HELPER_ARG_LOW:
   case AGXC_SR_HELPER_ARG_HIGH:
      *value = agxc_input(inputs, place, 4, AGXC_ROLE_INDEX);
      return true;
   default:
      return false;
   }
}

static void
choose_workgroup(struct agxc_inputs *inputs, const shader_info *info)
{
   static const uint32_t free_sizes[][3] = {
      {32, 1, 1}, {64, 1, 1}, {8, 4, 2}, {5, 3, 3}};

   struct dice dice = {inputs->style.seed};
   const uint32_t *size = PICK(&dice, free_sizes);
   bool is_compute = mesa_shader_stage_is_compute(info->stage);

   if (!is_compute)
      size = free_sizes[0];

   for (unsigned i = 0; i < 3; ++i) {
      bool is_fixed = is_compute && !info->workgroup_size_variable &&
                      info->workgroup_size[0];

      inputs->local_size[i] = is_fixed ? info->workgroup_size[i] : size[i];
      inputs->workgroup[i] = roll(&dice, 2) ? 0 : roll(&dice, 3);
   }

   if (info->stage == MESA_SHADER_TESS_CTRL && info->tess.tcs_vertices_out)
      inputs->local_size[0] = info->tess.tcs_vertices_out;

   inputs->threads =
      inputs->local_size[0] * inputs->local_size[1] * inputs->local_size[2];
}

/* Vertices that share a number would race for their outputs. */
static void
number_vertices(struct agxc_inputs *inputs)
{
   static const unsigned halves[] = {AGX_ABI_VIN_VERTEX_ID,
                                     AGX_ABI_VIN_VERTEX_ID_ZERO_BASE};

   for (unsigned i = 0; i < ARRAY_SIZE(halves); ++i) {
      for (unsigned thread = 0; thread < inputs->threads; ++thread) {
         struct agxc_hint id = {
            .place = {halves[i] * 2, AGXC_SPACE_REGISTER, thread},
            .size = 4,
            .bits = seeded(inputs, halves[i], 0) % 4 + thread,
         };

         agxc_apply_hint(inputs, &id);
      }
   }
}

struct agxc_inputs *
agxc_inputs_create(void *mem_ctx, const struct agxc_reference *incoming,
                   const struct agxc_check_options *options,
                   const struct agxc_style *style)
{
   struct agxc_inputs *inputs = rzalloc(mem_ctx, struct agxc_inputs);
   inputs->style = *style;
   inputs->options = options;
   inputs->stage = incoming->nir->info.stage;

   agxc_table_init(&inputs->words, inputs, sizeof(struct word));
   choose_workgroup(inputs, &incoming->nir->info);

   if (inputs->stage != MESA_SHADER_FRAGMENT &&
       BITSET_TEST_RANGE(incoming->preloaded_halves,
                         AGX_ABI_VIN_VERTEX_ID_ZERO_BASE,
                         AGX_ABI_VIN_VERTEX_ID + 1))
      number_vertices(inputs);

   return inputs;
}
