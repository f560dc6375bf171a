/* SPDX-License-Identifier: MIT */

/* How images and samplers reach a standalone binary, which only agx_run gives
 * them to. Each is an argument by value, and the argument block, which then
 * stays in memory, serves as the heap of descriptors.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#define AGXC_DESCRIPTOR_BYTES 24

/* A texel buffer is a 2D image with rows of this length. */
#define AGXC_TEXEL_BUFFER_ROW_LOG2 14

struct agxc_image_argument {
   /* The hardware's descriptors, for reads and for writes */
   uint32_t texture[AGXC_DESCRIPTOR_BYTES / 4], pbe[AGXC_DESCRIPTOR_BYTES / 4];

   /* For atomics, which need a linear image. The word before `address` takes
    * those that fall outside it.
    */
   uint64_t address;
   uint32_t row_bytes, slice_bytes;

   /* The third is the depth, or the layers with six for each cube. */
   uint32_t size[3];
   uint16_t levels;

   /* From agxc_sampler_number */
   uint16_t sampler;
};

enum agxc_wrap {
   AGXC_WRAP_CLAMP,
   AGXC_WRAP_REPEAT,
   AGXC_WRAP_MIRROR,
   AGXC_WRAP_BORDER,
};

/* There are so few samplers that the launch's heap holds them all, in the order
 * of these bytes. A kernel can then name one that its source declares.
 */
union agxc_sampler_mode {
   struct {
      uint8_t linear : 1, unnormalized : 1;

      /* An agxc_wrap */
      uint8_t wrap : 2;

      /* An agx_compare_func */
      uint8_t compares : 1, function : 3;
   };
   uint8_t index;
};

/* The numbers below 28 are state registers. */
static inline uint16_t
agxc_sampler_number(union agxc_sampler_mode mode)
{
   return 28 + mode.index;
}
