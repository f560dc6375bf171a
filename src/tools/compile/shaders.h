/* SPDX-License-Identifier: MIT */

/* From files to the shaders that the batch compiles. Those that need the driver
 * are replaced by what it makes of them.
 */

#pragma once

#include "tools/compile/settings.h"
#include "tools/compile/sources.h"

struct found_shader {
   const struct source *source;
   struct agxc_input input;

   /* If set, this takes the place of the input. */
   const struct agxc_error *error;
};

/* Appends a found_shader for each shader in the file, or one for an error. */
void find_shaders(void *mem_ctx, const struct settings *settings,
                  const struct source *source, struct agxc_bytes bytes,
                  struct util_dynarray *found);

void append_error(struct util_dynarray *found, const struct source *source,
                  const struct agxc_error *error);

/* The graphics shaders are linked if no two are of one stage. A stage's parts
 * take its place in the list.
 */
struct util_dynarray lower_in_driver(void *mem_ctx,
                                     const struct settings *settings,
                                     const struct util_dynarray *found);
