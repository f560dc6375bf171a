/* SPDX-License-Identifier: MIT */

/* The formats that agx_run binds, by the names of GLSL's layout qualifiers. */

#pragma once

#include "compiler/spirv/spirv.h"
#include "tools/run/values.h"
#include "util/format/u_format.h"

struct image_format {
   const char *name;
   SpvImageFormat declared;
   enum pipe_format format;
};

/* Each returns NULL if there is none. */
const struct image_format *find_named_format(const char *name);
const struct image_format *find_declared_format(SpvImageFormat declared);

/* For an array with that many channels. Small integers are taken as normalized,
 * unless the shader wants integers.
 */
const struct image_format *find_array_format(struct value_type type,
                                             unsigned channels,
                                             bool wants_integers);

/* A texel as values of an array. A packed one is a single word. */
struct value_type channel_type(const struct image_format *format);
unsigned count_channels(const struct image_format *format);
