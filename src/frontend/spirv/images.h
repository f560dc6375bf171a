/* SPDX-License-Identifier: MIT */

#pragma once

#include "frontend/spirv/lower.h"

/* Gives `kernel` an argument, as in kernel/images.h, for each image and sampler
 * that the shader uses, and for each that is a parameter.
 */
bool agxc_lower_images(nir_shader *nir,
                       const struct agxc_spirv_request *request,
                       struct agxc_kernel *kernel, struct agxc_error *error);

/* Puts a texture or image instruction in the back end's form. `argument` is the
 * offset of its agxc_image_argument, and `sampler` the sampler's number, or
 * NULL. They return an objection, or NULL.
 */
const char *agxc_lower_texture_access(nir_builder *b, nir_tex_instr *tex,
                                      nir_def *argument, nir_def *sampler);
const char *agxc_lower_image_access(nir_builder *b, nir_intrinsic_instr *intr,
                                    nir_def *argument);

/* Reads a field of the agxc_image_argument at an offset. */
#define agxc_load_image_field(b, argument, field, components, bits)            \
   nir_load_kernel_input(b, components, bits, argument,                        \
                         .base = offsetof(struct agxc_image_argument, field),  \
                         .range = ~0, .align_mul = (bits) / 8)
