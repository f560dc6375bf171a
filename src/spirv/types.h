/* SPDX-License-Identifier: MIT */

/* Questions about a module's types, constants and decorations. Like the index,
 * these are safe on any module, and give 0 where it has no answer.
 */

#pragma once

#include "spirv/module.h"

/* For agxc_spirv_decoration: the id itself, and none of its members */
#define AGXC_SPIRV_NO_MEMBER UINT32_MAX

/* No real type nests as deeply, and a corrupt one may contain itself. */
#define AGXC_SPIRV_MAX_TYPE_DEPTH 64

/* The value that the user gives a specialization constant */
struct agxc_spirv_override {
   uint32_t id;
   uint64_t value;
};

/* An entry point, as it is to be compiled */
struct agxc_spirv_shader {
   const struct agxc_spirv_module *module;
   const struct agxc_spirv_entry *entry;

   /* The last one for an id counts. */
   const struct agxc_spirv_override *overrides;
   unsigned override_count;
};

/* Whether the decoration is there. `value`, unless NULL, then gets its first
 * operand.
 */
bool agxc_spirv_decoration(const struct agxc_spirv_module *module, uint32_t id,
                           uint32_t member, SpvDecoration decoration,
                           uint32_t *value);

/* The same for an execution mode */
bool agxc_spirv_has_mode(const struct agxc_spirv_shader *shader,
                         SpvExecutionMode mode);

/* The type that a variable holds */
uint32_t agxc_spirv_variable_type(const struct agxc_spirv_module *module,
                                  uint32_t variable);

/* Of an OpTypeArray. 0 if it takes more than integer arithmetic to find. */
uint32_t agxc_spirv_array_length(const struct agxc_spirv_shader *shader,
                                 uint32_t type);

/* Where the last byte of a type with an explicit layout ends */
uint64_t agxc_spirv_type_extent(const struct agxc_spirv_shader *shader,
                                uint32_t type);
