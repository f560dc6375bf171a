/* SPDX-License-Identifier: MIT */

#pragma once

#include "util/format/u_format.h"

/* Slices of rows of texels, with no gaps */
struct texel_rows {
   uint8_t *bytes;
   enum pipe_format format;
   uint32_t size[3];
};

/* The next level of a mipmap. Each texel is the mean of the 2 x 2 that it
 * covers, or 2 x 2 x 2 in 3D. Of integers, it is the first of those.
 */
struct texel_rows halve_texels(void *mem_ctx, const struct texel_rows *rows,
                               bool is_3d);
