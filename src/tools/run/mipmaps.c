/* SPDX-License-Identifier: MIT */

#include "tools/run/mipmaps.h"

#include "util/ralloc.h"
#include "util/u_math.h"

static uint8_t *
texel_at(const struct texel_rows *rows, const uint32_t place[3])
{
   size_t index =
      ((size_t)place[2] * rows->size[1] + place[1]) * rows->size[0] + place[0];

   return rows->bytes + index * util_format_get_blocksize(rows->format);
}

static void
filter_texel(const struct texel_rows *from, const struct texel_rows *to,
             const uint32_t place[3], unsigned axes)
{
   bool is_integer = util_format_is_pure_integer(from->format);
   float mean[4] = {0}, texel[4];

   for (unsigned corner = 0; corner < 1u << axes; ++corner) {
      uint32_t source[3] = {place[0], place[1], place[2]};

      for (unsigned a = 0; a < axes; ++a)
         source[a] = MIN2(2 * place[a] + (corner >> a & 1), from->size[a] - 1);

      if (is_integer) {
         memcpy(texel_at(to, place), texel_at(from, source),
                util_format_get_blocksize(from->format));
         return;
      }

      util_format_unpack_rgba(from->format, texel, texel_at(from, source), 1);

      for (unsigned c = 0; c < 4; ++c)
         mean[c] += texel[c] / (float)(1u << axes);
   }

   util_format_pack_rgba(to->format, texel_at(to, place), mean, 1);
}

struct texel_rows
halve_texels(void *mem_ctx, const struct texel_rows *rows, bool is_3d)
{
   unsigned axes = is_3d ? 3 : 2;
   struct texel_rows half = *rows;
   uint32_t at[3];

   for (unsigned a = 0; a < axes; ++a)
      half.size[a] = u_minify(rows->size[a], 1);

   half.bytes =
      ralloc_size(mem_ctx, (size_t)half.size[0] * half.size[1] * half.size[2] *
                              util_format_get_blocksize(half.format));

   for (at[2] = 0; at[2] < half.size[2]; ++at[2]) {
      for (at[1] = 0; at[1] < half.size[1]; ++at[1]) {
         for (at[0] = 0; at[0] < half.size[0]; ++at[0])
            filter_texel(rows, &half, at, axes);
      }
   }

   return half;
}
