/* SPDX-License-Identifier: MIT */

/* The hardware's descriptors for agx_run's images and samplers, through Mesa's
 * generated packers.
 */

#pragma once

#include "agx_pack.h"
#include "asahi/layout/layout.h"
#include "tools/run/images.h"

/* Fills in the argument's `texture` and `pbe`. */
void pack_image(const struct bound_image *image,
                const struct ail_layout *layout, uint64_t address,
                struct agxc_image_argument *argument);

/* Writes AGX_SAMPLER_LENGTH bytes. */
void pack_sampler(union agxc_sampler_mode mode, void *bytes);
