/* SPDX-License-Identifier: MIT */

/* Takes GLSL, SPIR-V assembly and OpenCL C to SPIR-V, by running the usual
 * compiler for each.
 */

#pragma once

#include "support/file.h"
#include "tools/common/cli.h"

struct language_options {
   struct agxc_strings definitions, include_folders, flags;
};

/* From NAME.STAGE or NAME.STAGE.glsl, or NULL */
const char *find_glsl_stage(const char *path);

/* Whether the file is source in one of those languages */
bool is_source(const char *path, struct agxc_bytes bytes);

/* Replaces source by its SPIR-V, and leaves any other input as it is. What the
 * compiler prints goes to standard error unchanged.
 */
bool translate_source(void *mem_ctx, const char *path,
                      const struct language_options *options, bool keep_lines,
                      struct agxc_bytes *bytes, struct agxc_error *error);
