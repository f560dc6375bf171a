/* SPDX-License-Identifier: MIT */

/* Has Honeykrisp lower SPIR-V, and takes the NIR that it hands to the back end.
 * Compiling that gives the driver's bytes, with all of agx_compile's views.
 */

#pragma once

#include "tools/common/compiling.h"
#include "tools/driver/describe.h"
#include "tools/driver/dumps.h"

/* Links the stages, and fills in a stage_dumps for each. `keep_lines` asks for
 * NIR that can be traced to its source.
 */
bool lower_in_honeykrisp(void *mem_ctx, const struct stage_list *stages,
                         const struct driver_options *options,
                         const struct compiling *compiling, bool keep_lines,
                         struct stage_dumps *dumps, struct agxc_error *error);
