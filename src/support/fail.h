/* SPDX-License-Identifier: MIT */

#pragma once

#include <stdbool.h>

#include "agxc/error.h"
#include "util/macros.h"

/* Writes the message and returns false, for `return agxc_fail(...)`. */
bool agxc_fail(struct agxc_error *error, const char *format, ...)
   PRINTFLIKE(2, 3);
