/* SPDX-License-Identifier: MIT */

/* Picks the user's shaders out of all that the driver has dumped. */

#pragma once

#include "tools/driver/options.h"

struct stage_dumps {
   /* A stored dump for each part that the stage has, and otherwise nothing */
   struct agxc_bytes parts[DRIVER_PARTS];
};

/* Fills in one stage_dumps for each of the request's stages. It reads NIR, and
 * so belongs in a sandbox.
 */
bool collect_dumps(void *mem_ctx, const char *folder,
                   const struct pipeline_request *request,
                   struct stage_dumps *stages, struct agxc_error *error);

void remove_dump_folder(const char *folder);
