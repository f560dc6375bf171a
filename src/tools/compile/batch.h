/* SPDX-License-Identifier: MIT */

#pragma once

#include "tools/compile/settings.h"
#include "tools/compile/sources.h"

/* Compiles every shader of the sources, several at a time, and reports on them
 * in order. Returns the command's status.
 */
int run_batch(const struct settings *settings, struct sources *sources);
