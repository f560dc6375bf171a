/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/error.h"

/* Paths of agx_pipeline, Honeykrisp and the no-op device */
struct driver_files {
   const char *helper, *library, *shim;
};

/* Looks for them on the first call. NULL, with advice, if they are not there.
 */
const struct driver_files *locate_driver(struct agxc_error *error);
