/* SPDX-License-Identifier: MIT */

#pragma once

#include "spirv/types.h"
#include "tools/common/compiling.h"
#include "tools/run/profile.h"

enum program_kind {
   /* SPIR-V and built-ins, which describe their arguments */
   PROGRAM_KERNEL,

   PROGRAM_NIR_DUMP,
   PROGRAM_ASSEMBLY,
};

/* Makes a kernel of agx_run's SHADER: a file of any kind that agx_compile
 * takes, a file of assembly, or the name of a built-in. `origins` may be NULL.
 * `shader` is set only for SPIR-V.
 */
struct agxc_kernel *
load_program(void *mem_ctx, const char *path, bool is_builtin,
             const struct compiling *compiling, struct origins *origins,
             enum program_kind *kind, struct agxc_spirv_shader *shader,
             struct agxc_error *error);
