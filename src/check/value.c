/* SPDX-License-Identifier: MIT */

#include "check/value.h"

#include <float.h>
#include <math.h>

#include "compiler/nir/nir.h"

uint64_t
agxc_doubtful_bits(const struct agxc_slack *slack)
{
   return slack->unknown | (slack->single != 0 ? 0xffffffff : 0) |
          (slack->halves[0] != 0 ? 0xffff : 0) |
          (slack->halves[1] != 0 ? 0xffff0000 : 0);
}

/* The bits are those that the hardware's arithmetic gives. */
struct agxc_value
agxc_any_nan(unsigned bit_size)
{
   switch (bit_size) {
   case 16:
      return (struct agxc_value){0x7e00, {0x83ff}};
   case 32:
      return (struct agxc_value){0x7fc00000, {0x807fffff}};
   default:
      return (struct agxc_value){0x7ff8000000000000, {0x800fffffffffffff}};
   }
}

bool
agxc_is_any_nan(const struct agxc_value *value, unsigned bit_size)
{
   struct agxc_value nan = agxc_any_nan(bit_size);
   return value->bits == nan.bits && value->slack.unknown == nan.slack.unknown;
}

uint64_t
agxc_float_to_bits(double x, unsigned bit_size)
{
   if (bit_size == 32)
      return fui((float)x);

   return bit_size == 16 ? _mesa_float_to_half((float)x) : dui(x);
}

struct agxc_value
agxc_within(uint64_t bits, unsigned bit_size, double bound)
{
   struct agxc_value value = {bits};
   if (bound == 0)
      return value;

   /* The other side of the bound may have overflowed. */
   double largest = bit_size == 16 ? 65504.0 : FLT_MAX;
   double size = fabs(agxc_float_from_bits(bits, bit_size));
   if (bit_size == 64 || !(size + bound < largest))
      return agxc_unknown(bits, bit_size);

   if (bit_size == 16)
      value.slack.halves[0] = (float)MAX2(bound, FLT_MIN);
   else
      value.slack.single = (float)MAX2(bound, FLT_MIN);

   return value;
}

double
agxc_float_bound(const struct agxc_value *value, unsigned bit_size)
{
   const struct agxc_slack *slack = &value->slack;
   uint64_t sign = BITFIELD64_BIT(bit_size - 1);

   if (slack->unknown) {
      bool is_zero = slack->unknown == sign && !(value->bits & ~sign);
      if (!is_zero && !agxc_is_any_nan(value, bit_size))
         return INFINITY;
   }

   if (bit_size == 16)
      return slack->halves[0];

   if (slack->halves[0] != 0 || slack->halves[1] != 0)
      return INFINITY;

   return bit_size == 64 && slack->single != 0 ? INFINITY : slack->single;
}

/* Turns the bound of each float that a range cuts through into unknown bits,
 * and returns the bounds of those wholly inside it.
 */
static struct agxc_slack
split_bounds(struct agxc_slack *slack, unsigned offset, unsigned size)
{
   struct agxc_slack inside = {0};
   const struct {
      float *bound, *taken;
      unsigned start, end;
   } floats[] = {
      {&slack->single, &inside.single, 0, 4},
      {&slack->halves[0], &inside.halves[0], 0, 2},
      {&slack->halves[1], &inside.halves[1], 2, 4},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(floats); ++i) {
      unsigned start = floats[i].start, end = floats[i].end;
      if (*floats[i].bound == 0 || end <= offset || start >= offset + size)
         continue;

      if (start >= offset && end <= offset + size)
         *floats[i].taken = *floats[i].bound;
      else
         slack->unknown |= BITFIELD64_RANGE(start * 8, (end - start) * 8);

      *floats[i].bound = 0;
   }

   return inside;
}

struct agxc_value
agxc_value_piece(const struct agxc_value *value, unsigned offset, unsigned size)
{
   /* Most pieces are all of a word. */
   if (offset == 0 && size == 4 &&
       !((value->bits | value->slack.unknown) >> 32))
      return *value;

   uint64_t mask = BITFIELD64_MASK(size * 8);
   struct agxc_value piece = {(value->bits >> (offset * 8)) & mask};
   struct agxc_slack whole = value->slack;

   if (agxc_has_bound(&whole)) {
      struct agxc_slack inside = split_bounds(&whole, offset, size);

      if (offset == 0)
         piece.slack = inside;
      else if (offset == 2)
         piece.slack.halves[0] = inside.halves[1];
      else
         whole.unknown |= agxc_doubtful_bits(&inside);
   }

   piece.slack.unknown = (whole.unknown >> (offset * 8)) & mask;
   return piece;
}

void
agxc_value_insert(struct agxc_value *value, unsigned offset, unsigned size,
                  const struct agxc_value *piece)
{
   struct agxc_slack *slack = &value->slack;
   uint64_t mask = BITFIELD64_RANGE(offset * 8, size * 8);
   uint64_t unknown = piece->slack.unknown;

   if (mask == UINT32_MAX &&
       !((value->bits | slack->unknown | piece->bits | unknown) >> 32)) {
      *value = *piece;
      return;
   }

   if (agxc_has_bound(slack))
      split_bounds(slack, offset, size);

   if (offset == 0) {
      slack->single += piece->slack.single;
      slack->halves[0] += piece->slack.halves[0];
      slack->halves[1] += piece->slack.halves[1];
   } else if (offset == 2 && size == 2) {
      slack->halves[1] = piece->slack.halves[0];
   } else {
      unknown = agxc_doubtful_bits(&piece->slack);
   }

   value->bits = (value->bits & ~mask) | ((piece->bits << (offset * 8)) & mask);
   slack->unknown =
      (slack->unknown & ~mask) | ((unknown << (offset * 8)) & mask);
}

static bool
float_allows(const struct agxc_value *expected, uint32_t actual,
             unsigned bit_size, float bound)
{
   double x = agxc_float_from_bits(actual, bit_size);

   if (agxc_is_any_nan(expected, bit_size))
      return isnan(x);

   if (bound != 0)
      return fabs(x - agxc_float_from_bits(expected->bits, bit_size)) <= bound;

   return !((expected->bits ^ actual) & ~expected->slack.unknown);
}

bool
agxc_value_allows(const struct agxc_value *expected, uint32_t actual)
{
   if (expected->bits == actual)
      return true;

   if (expected->slack.single != 0 || agxc_is_any_nan(expected, 32))
      return float_allows(expected, actual, 32, expected->slack.single);

   for (unsigned i = 0; i < 2; ++i) {
      struct agxc_value half = agxc_value_piece(expected, i * 2, 2);
      uint16_t bits = actual >> (i * 16);

      if (!float_allows(&half, bits, 16, half.slack.halves[0]))
         return false;
   }

   return true;
}
