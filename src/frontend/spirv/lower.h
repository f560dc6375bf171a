/* SPDX-License-Identifier: MIT */

/* The steps of agxc_translate_spirv and agxc_lower_spirv. */

#pragma once

#include "compiler/spirv/nir_spirv.h"
#include "frontend/spirv/spirv.h"
#include "kernel/arguments.h"
#include "kernel/shader_limits.h"

/* The constant that "ID=VALUE" or "NAME=VALUE" would set, or NULL */
const struct agxc_spirv_spec_constant *
agxc_find_specialized(const struct agxc_spirv_module *module, const char *name,
                      struct agxc_error *error);

/* Parses "ID=VALUE" or "NAME=VALUE" by the constant's type in the module. */
bool agxc_parse_specialization(const struct agxc_spirv_module *module,
                               const char *text,
                               struct nir_spirv_specialization *out,
                               struct agxc_error *error);

/* Refuses what has no place in a standalone binary, or no hardware. */
bool agxc_check_supported(nir_shader *nir, bool takes_images,
                          struct agxc_error *error);

/* Refuses variables too large to lay out, before anything expands them. */
bool agxc_check_variable_sizes(nir_shader *nir, struct agxc_error *error);

/* Takes variables to SSA, unrolling loops where that helps. A copy of so many
 * bytes can be resolved only once the types are laid out.
 */
void agxc_promote_variables(nir_shader *nir, bool is_laid_out);

bool agxc_lower_vulkan(nir_shader *nir, struct agxc_kernel *kernel,
                       struct agxc_error *error);
