/* SPDX-License-Identifier: MIT */

/* The options that say how to compile, which agx_compile and agx_run share. */

#pragma once

#include "frontend/load.h"
#include "tools/common/cli.h"
#include "tools/common/languages.h"

struct compiling {
   const char *choice, *constants_path;
   struct language_options language;
   struct agxc_load_options load;
   struct agxc_options compiler;
   unsigned timeout;
   bool trusted;
};

const struct cli_option *compiling_options(void *mem_ctx,
                                           struct compiling *compiling);

/* Checks the options after parsing, and reads the files that they name. Exits
 * if it cannot.
 */
void compiling_prepare(void *mem_ctx, struct compiling *compiling);

/* NAME.key, if it lies beside the input. */
const char *find_key_file(void *mem_ctx, const char *path);

bool is_builtin_name(const char *name);

/* Words the library's error about a built-in for a command. Returns false. */
bool fail_builtin(const char *name, struct agxc_error *error);
