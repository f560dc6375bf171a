/* SPDX-License-Identifier: MIT */

#include "tools/run/image_formats.h"

/* With one, two and four channels */
#define FAMILY(bits, glsl, spirv, type)                                        \
   {"r" #bits glsl, SpvImageFormatR##bits##spirv,                              \
    PIPE_FORMAT_R##bits##_##type},                                             \
      {"rg" #bits glsl, SpvImageFormatRg##bits##spirv,                         \
       PIPE_FORMAT_R##bits##G##bits##_##type},                                 \
   {                                                                           \
      "rgba" #bits glsl, SpvImageFormatRgba##bits##spirv,                      \
         PIPE_FORMAT_R##bits##G##bits##B##bits##A##bits##_##type               \
   }

static const struct image_format formats[] = {
   FAMILY(8, "", , UNORM),
   FAMILY(8, "_snorm", Snorm, SNORM),
   FAMILY(8, "ui", ui, UINT),
   FAMILY(8, "i", i, SINT),
   FAMILY(16, "", , UNORM),
   FAMILY(16, "_snorm", Snorm, SNORM),
   FAMILY(16, "ui", ui, UINT),
   FAMILY(16, "i", i, SINT),
   FAMILY(16, "f", f, FLOAT),
   FAMILY(32, "ui", ui, UINT),
   FAMILY(32, "i", i, SINT),
   FAMILY(32, "f", f, FLOAT),
   {"srgb8_alpha8", SpvImageFormatMax, PIPE_FORMAT_R8G8B8A8_SRGB},
   {"rgb10_a2", SpvImageFormatRgb10A2, PIPE_FORMAT_R10G10B10A2_UNORM},
   {"rgb10_a2ui", SpvImageFormatRgb10a2ui, PIPE_FORMAT_R10G10B10A2_UINT},
   {"r11f_g11f_b10f", SpvImageFormatR11fG11fB10f, PIPE_FORMAT_R11G11B10_FLOAT},
};

const struct image_format *
find_named_format(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(formats); ++i) {
      if (!strcmp(formats[i].name, name))
         return &formats[i];
   }

   return NULL;
}

const struct image_format *
find_declared_format(SpvImageFormat declared)
{
   for (unsigned i = 0; i < ARRAY_SIZE(formats); ++i) {
      if (formats[i].declared == declared)
         return &formats[i];
   }

   return NULL;
}

const struct image_format *
find_array_format(struct value_type type, unsigned channels,
                  bool wants_integers)
{
   const struct image_format *found = NULL;

   for (unsigned i = 0; i < ARRAY_SIZE(formats); ++i) {
      const struct image_format *format = &formats[i];

      if (channel_type(format).kind == type.kind &&
          channel_type(format).size == type.size &&
          count_channels(format) == channels &&
          (!found ||
           (wants_integers && util_format_is_pure_integer(format->format))))
         found = format;
   }

   return found;
}

struct value_type
channel_type(const struct image_format *format)
{
   const struct util_format_description *about =
      util_format_description(format->format);
   unsigned type = about->channel[0].type;

   if (!about->is_array)
      return (struct value_type){VALUE_HEX, about->block.bits / 8};

   return (struct value_type){type == UTIL_FORMAT_TYPE_FLOAT ? VALUE_FLOAT
                              : type == UTIL_FORMAT_TYPE_SIGNED
                                 ? VALUE_SIGNED
                                 : VALUE_UNSIGNED,
                              about->channel[0].size / 8};
}

unsigned
count_channels(const struct image_format *format)
{
   return util_format_get_blocksize(format->format) / channel_type(format).size;
}
