/* SPDX-License-Identifier: MIT */

/* Puts images in the GPU's layouts, behind the virtual GPU's texture unit. */

#pragma once

#include "tools/run/images.h"

struct image_memory;

/* Adds the images' arguments and memory to the launch, and the texture unit to
 * the simulator's settings. A process can do so once. NULL is an error.
 */
struct image_memory *upload_images(void *mem_ctx, struct bound_images images,
                                   const struct agxc_kernel *kernel,
                                   struct agxc_launch *launch,
                                   struct agxc_sim_launch *settings,
                                   struct agxc_error *error);

/* Copies the storage images back to their slots' bytes. */
void download_images(const struct image_memory *memory);

/* The slot of the one binding that holds all the images */
#define IMAGE_MEMORY_SLOT ((struct agxc_slot){UINT32_MAX, UINT32_MAX - 1})
