/* SPDX-License-Identifier: MIT */

#include "tools/run/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "support/fail.h"
#include "util/half_float.h"
#include "util/u_math.h"

#define MAX_LIST_BYTES ((uint64_t)1 << 28)
#define VALUES_IN_ROW  8

bool
scan_type(const char **text, struct value_type *type, struct agxc_error *error)
{
   static const char letters[] = {
      [VALUE_UNSIGNED] = 'u',
      [VALUE_SIGNED] = 'i',
      [VALUE_HEX] = 'x',
      [VALUE_FLOAT] = 'f',
   };
   const char *letter = memchr(letters, **text, sizeof(letters));
   const char *end = *text + 1;
   uint64_t bits = 0;

   if (!letter || !cli_scan_number(&end, 64, &bits) || bits < 8 ||
       !util_is_power_of_two_nonzero(bits) ||
       (*letter == 'f' && bits != 16 && bits != 32)) {
      return agxc_fail(error,
                       "a type is u8 to u64, i8 to i64, x8 to x64, f16 or "
                       "f32");
   }

   *type = (struct value_type){letter - letters, bits / 8};
   *text = end;
   return true;
}

/* Rounds to the nearest float. False if the number is too large for the type.
 */
static bool
float_bits(double number, struct value_type type, uint64_t *bits)
{
   float single = (float)number;

   if (type.size == 4) {
      *bits = fui(single);
      return !isinf(single) || isinf(number);
   }

   /* Rounding to odd on the way keeps the second rounding exact. */
   if (single != number && isfinite(single) && !(fui(single) & 1))
      single = nextafterf(single, number > single ? INFINITY : -INFINITY);

   *bits = _mesa_float_to_half(single);
   return !isinf(_mesa_half_to_float(*bits)) || isinf(number);
}

static bool
scan_integer(const char **text, struct value_type type, uint64_t *bits)
{
   bool negative = **text == '-';
   unsigned width = type.size * 8;
   uint64_t most = type.kind == VALUE_SIGNED
                      ? (uint64_t)u_intN_max(width) + negative
                   : negative ? 0
                              : u_uintN_max(width);

   *text += negative || **text == '+';

   if (type.kind == VALUE_HEX) {
      char *end;
      bool is_digit = **text && strchr("0123456789abcdefABCDEF", **text);

      errno = 0;
      *bits = strtoull(*text, &end, 16);
      *text = end;
      return is_digit && !errno && *bits <= most;
   }

   if (!cli_scan_number(text, most, bits))
      return false;

   *bits = negative ? -*bits : *bits;
   return true;
}

static bool
scan_value(const char **text, struct value_type type, uint64_t *bits)
{
   if (type.kind != VALUE_FLOAT)
      return scan_integer(text, type, bits);

   const char *start = *text;
   char *end;

   errno = 0;
   double number = type.size == 4 ? strtof(start, &end) : strtod(start, &end);

   *text = end;
   return end != start && !(errno && isinf(number)) &&
          float_bits(number, type, bits);
}

static uint8_t *
grow(struct util_dynarray *bytes, struct value_type type, uint64_t count)
{
   bool fits = count <= MAX_LIST_BYTES &&
               bytes->size + count * type.size <= MAX_LIST_BYTES;

   return fits ? util_dynarray_grow_bytes(bytes, count, type.size) : NULL;
}

static bool
append_range(struct util_dynarray *bytes, struct value_type type,
             const char **text)
{
   bool is_float = type.kind == VALUE_FLOAT;
   struct value_type ends =
      is_float ? (struct value_type){VALUE_SIGNED, 4} : type;
   uint64_t first, last;

   if (!scan_integer(text, ends, &first) || strncmp(*text, "..", 2))
      return false;

   *text += 2;
   if (!scan_integer(text, ends, &last) || last - first >= MAX_LIST_BYTES)
      return false;

   uint64_t count = last - first + 1;
   uint8_t *place = grow(bytes, type, count);

   for (uint64_t i = 0; place && i < count; ++i) {
      uint64_t bits = first + i;

      if (is_float && !float_bits((double)(int64_t)bits, type, &bits))
         return false;

      memcpy(place + i * type.size, &bits, type.size);
   }

   return place;
}

static bool
append_copies(struct util_dynarray *bytes, struct value_type type,
              const char **text)
{
   uint64_t bits, count = 1;

   if (!scan_value(text, type, &bits))
      return false;

   if (**text == '*') {
      ++*text;
      if (!cli_scan_number(text, MAX_LIST_BYTES, &count) || !count)
         return false;
   }

   uint8_t *place = grow(bytes, type, count);

   for (uint64_t i = 0; place && i < count; ++i)
      memcpy(place + i * type.size, &bits, type.size);

   return place;
}

bool
append_values(struct util_dynarray *bytes, struct value_type type,
              const char *list, struct agxc_error *error)
{
   do {
      const char *item = list += strspn(list, " ");
      int length = (int)strcspn(item, ",");
      bool ok = memmem(item, length, "..", 2)
                   ? append_range(bytes, type, &list)
                   : append_copies(bytes, type, &list);

      list += strspn(list, " ");
      if (!ok || list != item + length) {
         return agxc_fail(
            error,
            "'%.*s' is not V, V*COUNT or FIRST..LAST, in the range "
            "of its type and within %u MiB",
            length, item, (unsigned)(MAX_LIST_BYTES >> 20));
      }
   } while (*list++);

   return true;
}

/* With the fewest digits that read back as the same value */
static void
print_float(uint64_t bits, struct value_type type)
{
   float value = type.size == 4 ? uif(bits) : _mesa_half_to_float(bits);
   char text[32];

   for (int digits = type.size == 4         ? 6
                     : fabsf(value) >= 1000 ? 5
                                            : 3;
        digits <= 9; ++digits) {
      const char *end = text;
      uint64_t again;

      snprintf(text, sizeof(text), "%.*g", digits, value);
      if (scan_value(&end, type, &again) && again == bits)
         break;
   }

   printf(" %s", text);
}

void
print_values(const void *bytes, size_t size, struct value_type type)
{
   size_t count = size / type.size;

   for (size_t i = 0; i < count; ++i) {
      uint64_t bits = 0;
      memcpy(&bits, (const uint8_t *)bytes + i * type.size, type.size);

      if (i % VALUES_IN_ROW == 0)
         printf("%6zu:", i);

      if (type.kind == VALUE_FLOAT)
         print_float(bits, type);
      else if (type.kind == VALUE_SIGNED)
         printf(" %" PRIi64, util_sign_extend(bits, type.size * 8));
      else if (type.kind == VALUE_HEX)
         printf(" %0*" PRIx64, type.size * 2, bits);
      else
         printf(" %" PRIu64, bits);

      if (i % VALUES_IN_ROW == VALUES_IN_ROW - 1 || i == count - 1)
         putchar('\n');
   }
}
