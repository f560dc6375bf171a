/* SPDX-License-Identifier: MIT */

/* A family's kernels are every combination of a few choices, so an index is a
 * number with one digit for each choice, and no list of kernels is kept.
 */

#include "builtins/catalog.h"

static const unsigned alignments[] = {16, 4, 1};
static const unsigned direct_sizes[] = {16, 4};
static const unsigned pattern_sizes[] = {1, 2, 4, 8, 16, 32, 64, 128};
static const unsigned widths[] = {2, 3, 4, 8, 16};
static const unsigned half_widths[] = {1, 2, 3, 4, 8, 16};
static const bool no_and_yes[] = {false, true};

/* 0 stands for the shifted copy. */
static const unsigned copy_alignments[] = {16, 4, 1, 0};

static const enum glsl_base_type types[] = {
   GLSL_TYPE_INT8,    GLSL_TYPE_UINT8, GLSL_TYPE_INT16,  GLSL_TYPE_UINT16,
   GLSL_TYPE_INT,     GLSL_TYPE_UINT,  GLSL_TYPE_INT64,  GLSL_TYPE_UINT64,
   GLSL_TYPE_FLOAT16, GLSL_TYPE_FLOAT, GLSL_TYPE_DOUBLE,
};

static const enum glsl_base_type half_sources[] = {
   GLSL_TYPE_FLOAT,
   GLSL_TYPE_DOUBLE,
};

static const nir_rounding_mode roundings[] = {
   nir_rounding_mode_undef, nir_rounding_mode_rtne, nir_rounding_mode_rtz,
   nir_rounding_mode_ru,    nir_rounding_mode_rd,
};

static const char *const type_names[] = {
   [GLSL_TYPE_INT8] = "char",     [GLSL_TYPE_UINT8] = "uchar",
   [GLSL_TYPE_INT16] = "short",   [GLSL_TYPE_UINT16] = "ushort",
   [GLSL_TYPE_INT] = "int",       [GLSL_TYPE_UINT] = "uint",
   [GLSL_TYPE_INT64] = "long",    [GLSL_TYPE_UINT64] = "ulong",
   [GLSL_TYPE_FLOAT16] = "half",  [GLSL_TYPE_FLOAT] = "float",
   [GLSL_TYPE_DOUBLE] = "double",
};

static const char *const rounding_suffixes[] = {
   [nir_rounding_mode_undef] = "",   [nir_rounding_mode_rtne] = "_rte",
   [nir_rounding_mode_rtz] = "_rtz", [nir_rounding_mode_ru] = "_rtp",
   [nir_rounding_mode_rd] = "_rtn",
};

struct digits {
   unsigned number;

   /* The product of the bases of the digits taken so far */
   unsigned combinations;
};

static unsigned
take_digit(struct digits *digits, unsigned base)
{
   unsigned digit = digits->number / digits->combinations % base;

   digits->combinations *= base;
   return digit;
}

#define CHOOSE(digits, choices)                                                \
   ((choices)[take_digit(digits, ARRAY_SIZE(choices))])

static struct agxc_variant
choose_variant(enum agxc_family family, struct digits *digits)
{
   struct agxc_variant variant = {.family = family};

   switch (family) {
   case AGXC_FILL:
      variant.pattern_size = CHOOSE(digits, pattern_sizes);
      variant.alignment = CHOOSE(digits, alignments);
      break;
   case AGXC_COPY:
   case AGXC_COPY_RECT:
      variant.alignment = CHOOSE(digits, copy_alignments);
      variant.shifted = variant.alignment == 0;
      variant.alignment = MAX2(variant.alignment, 1);
      break;
   case AGXC_FILL_DIRECT:
      variant.alignment = variant.pattern_size = CHOOSE(digits, direct_sizes);
      break;
   case AGXC_COPY_DIRECT:
      variant.alignment = CHOOSE(digits, direct_sizes);
      break;
   case AGXC_VLOAD:
   case AGXC_VSTORE:
      variant.type = CHOOSE(digits, types);
      variant.components = CHOOSE(digits, widths);
      break;
   case AGXC_VLOAD_HALF:
      variant.type = GLSL_TYPE_FLOAT;
      variant.components = CHOOSE(digits, half_widths);
      variant.aligned = CHOOSE(digits, no_and_yes);
      break;
   case AGXC_VSTORE_HALF:
      variant.type = CHOOSE(digits, half_sources);
      variant.rounding = CHOOSE(digits, roundings);
      variant.components = CHOOSE(digits, half_widths);
      variant.aligned = CHOOSE(digits, no_and_yes);
      break;
   default:
      UNREACHABLE("not a family");
   }

   return variant;
}

unsigned
agxc_builtin_count(void)
{
   unsigned count = 0;

   for (unsigned family = 0; family < AGXC_FAMILY_COUNT; ++family) {
      struct digits digits = {.combinations = 1};

      choose_variant(family, &digits);
      count += digits.combinations;
   }

   return count;
}

struct agxc_variant
agxc_variant_at(unsigned index)
{
   for (unsigned family = 0;; ++family) {
      struct digits digits = {.number = index, .combinations = 1};
      struct agxc_variant variant = choose_variant(family, &digits);

      if (index < digits.combinations)
         return variant;

      index -= digits.combinations;
   }
}

static void
write_name(const struct agxc_variant *variant, char *name, size_t size)
{
   const char *rect = variant->family == AGXC_COPY_RECT ? "_rect" : "";
   const char *aligned = variant->aligned ? "a" : "";

   /* A scalar's width is not written, and "%.0u" prints nothing for 0. */
   unsigned width = variant->components > 1 ? variant->components : 0;

   switch (variant->family) {
   case AGXC_FILL:
      snprintf(name, size, "fill_align%u_pattern%u", variant->alignment,
               variant->pattern_size);
      break;
   case AGXC_COPY:
   case AGXC_COPY_RECT:
      if (variant->shifted)
         snprintf(name, size, "copy%s_shifted", rect);
      else
         snprintf(name, size, "copy%s_align%u", rect, variant->alignment);
      break;
   case AGXC_FILL_DIRECT:
      snprintf(name, size, "fill_direct%u", variant->alignment);
      break;
   case AGXC_COPY_DIRECT:
      snprintf(name, size, "copy_direct%u", variant->alignment);
      break;
   case AGXC_VLOAD:
      snprintf(name, size, "vload%u_%s", width, type_names[variant->type]);
      break;
   case AGXC_VSTORE:
      snprintf(name, size, "vstore%u_%s", width, type_names[variant->type]);
      break;
   case AGXC_VLOAD_HALF:
      snprintf(name, size, "vload%s_half%.0u", aligned, width);
      break;
   case AGXC_VSTORE_HALF:
      snprintf(name, size, "vstore%s_half%.0u%s_%s", aligned, width,
               rounding_suffixes[variant->rounding], type_names[variant->type]);
      break;
   default:
      UNREACHABLE("not a family");
   }
}

struct agxc_builtin
agxc_builtin_at(unsigned index)
{
   struct agxc_builtin builtin = {.index = index};

   if (index < agxc_builtin_count()) {
      struct agxc_variant variant = agxc_variant_at(index);
      write_name(&variant, builtin.name, sizeof(builtin.name));
   }

   return builtin;
}

bool
agxc_find_variant(const char *name, struct agxc_variant *variant)
{
   for (unsigned i = 0; i < agxc_builtin_count(); ++i) {
      struct agxc_builtin builtin = agxc_builtin_at(i);

      if (!strcmp(builtin.name, name)) {
         *variant = agxc_variant_at(i);
         return true;
      }
   }

   return false;
}

struct agxc_builtin
agxc_builtin_of(const struct agxc_variant *variant)
{
   for (unsigned i = 0;; ++i) {
      struct agxc_variant other = agxc_variant_at(i);

      if (other.family == variant->family &&
          other.alignment == variant->alignment &&
          other.pattern_size == variant->pattern_size &&
          other.shifted == variant->shifted)
         return agxc_builtin_at(i);
   }
}

void
agxc_variant_workgroup_size(const struct agxc_variant *variant,
                            uint32_t size[3])
{
   size[0] =
      variant->family == AGXC_COPY_RECT ? AGXC_ROW_THREADS : AGXC_GROUP_THREADS;
   size[1] = AGXC_GROUP_THREADS / size[0];
   size[2] = 1;
}
