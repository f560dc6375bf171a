/* SPDX-License-Identifier: MIT */

/* Runs another program as a filter. */

#pragma once

#include "support/file.h"
#include "tools/common/cli.h"

struct child_program {
   struct agxc_strings command;

   /* NAME=VALUE to set in its environment, or NAME to leave out */
   struct agxc_strings settings;

   /* Where it writes its result. All else that it prints goes to standard
    * error.
    */
   int output_fd;

   /* What to tell the user if it cannot be started */
   const char *advice;
};

/* Gives the program `bytes` as its standard input, and replaces them by its
 * result, with a NUL after it.
 */
bool run_child_program(void *mem_ctx, const struct child_program *child,
                       struct agxc_bytes *bytes, struct agxc_error *error);
