/* SPDX-License-Identifier: MIT */

/* Does a driver's work on a compute shader: afterwards, all its resources are
 * reached through the argument block of docs/standalone-abi.md.
 */

#pragma once

#include "frontend/load.h"

#define AGXC_MAX_ARGUMENT_BYTES 4096
#define AGXC_MAX_CONSTANT_BYTES (1024 * 1024)

/* Returns NIR that is ready for agxc_prepare_kernel. `kernel` owns it, and gets
 * the shader's arguments.
 */
nir_shader *agxc_read_spirv(struct agxc_kernel *kernel,
                            const struct agxc_input *input,
                            const struct agxc_load_options *options,
                            struct agxc_progress *progress,
                            struct agxc_error *error);
