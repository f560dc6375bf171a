/* SPDX-License-Identifier: MIT */

#include "check/compare.h"

#include <inttypes.h>

#include "support/fail.h"

static const char *const sequence_names[AGXC_SPACE_COUNT] = {
   [AGXC_SPACE_DEPTH_STENCIL] = "depth and stencil output",
   [AGXC_SPACE_TILE] = "tile store",
   [AGXC_SPACE_IMAGE] = "image write",
   [AGXC_SPACE_BLOCK] = "block store",
   [AGXC_SPACE_HELPER] = "helper operation",
};

static const char *const field_names[AGXC_EFFECT_STRIDE / 4] = {
   "component 0", "component 1", "component 2", "component 3", "x",
   "y",           "z",           "layer",       "sample mask", "level",
   "target",      "target",      "offset",      "format",      "mode",
};

static char *
name_effect(void *mem_ctx, struct agxc_place place)
{
   uint64_t address = place.address;

   switch (place.space) {
   case AGXC_SPACE_DEVICE:
      return ralloc_asprintf(mem_ctx, "store to 0x%" PRIx64, address);
   case AGXC_SPACE_COHERENT:
      return ralloc_asprintf(mem_ctx, "coherent access to 0x%" PRIx64, address);
   case AGXC_SPACE_REGISTER:
      return ralloc_asprintf(mem_ctx, "export in r%" PRIu64, address / 4);
   case AGXC_SPACE_VARYING:
      return ralloc_asprintf(mem_ctx, "varying %" PRIu64, address / 4);
   case AGXC_SPACE_SAMPLES:
      return ralloc_asprintf(mem_ctx, "mask of %s samples",
                             address ? "tested" : "live");
   default:
      return ralloc_asprintf(mem_ctx, "%s %" PRIu64 ", %s",
                             sequence_names[place.space],
                             address / AGXC_EFFECT_STRIDE,
                             field_names[address % AGXC_EFFECT_STRIDE / 4]);
   }
}

/* Bytes that were not written show as dashes, and unknown digits as "?". */
static char *
name_value(void *mem_ctx, const struct agxc_effect *effect)
{
   if (!effect)
      return ralloc_strdup(mem_ctx, "none");

   const struct agxc_slack *slack = &effect->value.slack;
   char *text = ralloc_asprintf(mem_ctx, "0x%08" PRIx64, effect->value.bits);

   for (unsigned digit = 0; digit < 8; ++digit) {
      if (!(effect->written & BITFIELD_BIT(digit / 2)))
         text[9 - digit] = '-';
      else if (((slack->unknown >> (digit * 4)) & 0xf) == 0xf)
         text[9 - digit] = '?';
   }

   if (effect->written == 0xf && isnormal(uif(effect->value.bits)))
      ralloc_asprintf_append(&text, " (%.9g)", uif(effect->value.bits));

   if (agxc_has_bound(slack)) {
      ralloc_asprintf_append(
         &text, " within %.3g",
         MAX3(slack->single, slack->halves[0], slack->halves[1]));
   }

   return text;
}

static enum agxc_comparison
describe(const struct agxc_effect *expected, const struct agxc_effect *actual,
         struct agxc_error *difference)
{
   struct agxc_place place = (expected ?: actual)->place;
   void *mem_ctx = ralloc_context(NULL);

   char *what = place.space == AGXC_SPACE_ATOMIC
                   ? ralloc_asprintf(mem_ctx, "result of atomics at 0x%" PRIx64,
                                     place.address)
                   : ralloc_asprintf(mem_ctx, "thread %u, %s", place.thread,
                                     name_effect(mem_ctx, place));

   agxc_fail(difference, "%s: NIR has %s, the binary %s", what,
             name_value(mem_ctx, expected), name_value(mem_ctx, actual));
   ralloc_free(mem_ctx);
   return AGXC_DIFFERENT;
}

static uint32_t
bits_of_bytes(unsigned bytes)
{
   return util_widen_mask(bytes, 8);
}

/* A compiler may leave out the store of an undefined value. */
static bool
agrees(const struct agxc_effect *expected, const struct agxc_effect *actual)
{
   unsigned written = actual ? actual->written : 0;
   uint32_t missing = bits_of_bytes(expected->written & ~written);

   if ((written & ~expected->written) ||
       (missing & ~expected->value.slack.unknown))
      return false;

   return !actual || agxc_value_allows(&expected->value, actual->value.bits);
}

/* A bound that is wide for its value shows as little as none. */
static bool
is_vague(const struct agxc_value *value, unsigned bit_size, float bound)
{
   double x = agxc_float_from_bits(value->bits, bit_size);
   return bound > MAX2(fabs(x), 0x1p-6) / 16;
}

static uint64_t *
tally_for(struct agxc_check_tally *tally, const struct agxc_effect *expected)
{
   const struct agxc_value *value = &expected->value;
   uint32_t written = bits_of_bytes(expected->written);
   struct agxc_value low = agxc_value_piece(value, 0, 2);

   if (!(written & ~value->slack.unknown) ||
       is_vague(value, 32, value->slack.single) ||
       is_vague(&low, 16, value->slack.halves[0]))
      return &tally->undefined;

   return agxc_has_bound(&value->slack) ? &tally->bounded : &tally->exact;
}

/* A thread that went astray may well do the same as its binary, and then that
 * counts, but only if all such threads do.
 */
struct outcome {
   struct agxc_check_tally sure, astray;
   bool astray_differs;
};

static uint64_t
compared(const struct agxc_check_tally *tally)
{
   return tally->exact + tally->bounded;
}

static void
add_outcome(struct agxc_check_tally *tally, struct outcome *outcome)
{
   struct agxc_check_tally *astray = &outcome->astray;

   if (outcome->astray_differs)
      *astray =
         (struct agxc_check_tally){0, 0, compared(astray) + astray->undefined};

   tally->exact += outcome->sure.exact + astray->exact;
   tally->bounded += outcome->sure.bounded + astray->bounded;
   tally->undefined += outcome->sure.undefined + astray->undefined;
}

enum agxc_comparison
agxc_compare_effects(const struct agxc_run *expected,
                     const struct agxc_run *actual,
                     struct agxc_check_tally *tally,
                     struct agxc_error *difference)
{
   struct outcome outcome = {0};

   util_dynarray_foreach(&expected->effects.entries, struct agxc_effect, want) {
      const struct agxc_effect *got =
         agxc_table_find(&actual->effects, want->place);
      bool is_astray = expected->threads[want->place.thread].astray;

      if (!agrees(want, got)) {
         if (!is_astray)
            return describe(want, got, difference);

         outcome.astray_differs = true;
      }

      if (want->place.space != AGXC_SPACE_COHERENT)
         ++*tally_for(is_astray ? &outcome.astray : &outcome.sure, want);
   }

   util_dynarray_foreach(&actual->effects.entries, struct agxc_effect, got) {
      /* Coherence may spread to a neighbour, and any register may hold junk. */
      if (got->place.space == AGXC_SPACE_COHERENT ||
          got->place.space == AGXC_SPACE_REGISTER ||
          agxc_table_find(&expected->effects, got->place))
         continue;

      if (!expected->threads[got->place.thread].astray)
         return describe(NULL, got, difference);

      outcome.astray_differs = true;
   }

   uint64_t before = compared(tally);
   add_outcome(tally, &outcome);
   return compared(tally) > before ? AGXC_SAME : AGXC_NOTHING_COMPARED;
}

/* A load may be widened as far as its alignment goes, which is within a line.
 */
static bool
is_near_input(const struct agxc_inputs *inputs, struct agxc_place place)
{
   uint64_t line = place.address & ~63ull;
   if (agxc_noted(inputs, place, NULL))
      return true;

   for (place.address = line; place.address - line < 64; place.address += 4) {
      if (agxc_noted(inputs, place, NULL))
         return true;
   }

   return false;
}

bool
agxc_check_speculation(const struct agxc_run *actual,
                       struct agxc_error *difference)
{
   util_dynarray_foreach(&actual->memory.entries, struct agxc_memory_word,
                         word) {
      if (!is_near_input(actual->inputs, word->place)) {
         return agxc_fail(difference,
                          "the binary loads from 0x%" PRIx64 ", which the "
                          "shader as it came in does not, and which may fault",
                          word->place.address);
      }
   }

   return true;
}

bool
agxc_check_incoherent(const struct agxc_run *actual,
                      struct agxc_error *difference)
{
   util_dynarray_foreach(&actual->effects.entries, struct agxc_effect, effect) {
      if (effect->place.space == AGXC_SPACE_COHERENT) {
         describe(NULL, effect, difference);
         return false;
      }
   }

   return true;
}
