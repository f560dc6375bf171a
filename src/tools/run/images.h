/* SPDX-License-Identifier: MIT */

/* agx_run's images and samplers. An image's texels are given and returned as a
 * buffer's bytes are, row after row. This finds their format and size.
 */

#pragma once

#include "kernel/images.h"
#include "spirv/resources.h"
#include "tools/run/bindings.h"
#include "tools/run/image_formats.h"

/* An argument that is an image, a sampler or both */
struct bound_image {
   const struct agxc_argument *argument;

   /* What the shader declares. `type` is the OpTypeImage, or NULL. */
   const uint32_t *type;
   bool has_sampler, is_storage, wants_integers, wants_floats;

   const struct image_format *format;
   union agxc_sampler_mode sampler;
   bool has_mipmaps;

   /* As in agxc_image_argument. All 0 until it is known. */
   uint32_t size[3];

   struct bound *texels;
};

struct bound_images {
   struct bound_image *list;
   unsigned count;
};

/* Words of an OpTypeImage */
static inline SpvDim
image_dim(const struct bound_image *image)
{
   return (SpvDim)image->type[3];
}

static inline bool
is_image_array(const struct bound_image *image)
{
   return image->type[5];
}

/* Applies --image and --sampler, and adds options that give texels to an image
 * that has none. `shader` has no module unless the kernel came from SPIR-V.
 * Exits on a wrong call.
 */
struct bound_images find_images(void *mem_ctx, const struct agxc_kernel *kernel,
                                const struct agxc_spirv_shader *shader,
                                struct binding_options *options);

/* Takes what is still open from each image's array, and checks that it fits. */
bool shape_images(struct bound_images images, const struct bindings *bindings,
                  struct agxc_error *error);
