/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/nir.h"
#include "kernel/arguments.h"

/* A built-in's NIR, ready for agxc_prepare_kernel. Its arguments are added to
 * `kernel`. The caller holds a reference to the GLSL type singleton, and frees
 * the shader with ralloc_free.
 */
nir_shader *agxc_build_builtin(const char *name, struct agxc_kernel *kernel,
                               struct agxc_error *error);

/* agxc_compile_builtin, with the compiler's options. They may be NULL. */
struct agxc_kernel *
agxc_compile_builtin_with(const char *name, const struct agxc_options *options,
                          struct agxc_error *error);
