/* SPDX-License-Identifier: MIT */

/* Does a driver's work on a compute shader: afterwards, all its resources are
 * reached through the argument block of docs/standalone-abi.md.
 */

#pragma once

#include "agxc/kernel.h"
#include "compiler/nir/nir.h"
#include "spirv/module.h"
#include "support/string_list.h"

struct agxc_spirv_request {
   const struct agxc_spirv_module *module;
   const struct agxc_spirv_entry *entry;

   /* Each is ID=VALUE or NAME=VALUE. */
   struct agxc_strings specializations;

   /* For a kernel that leaves it open. May be all zeroes. */
   const uint32_t *workgroup_size;

   /* For an OpenCL kernel: three numbers */
   const uint32_t *global_offset;

   /* Give the NIR debug information, in which spirv_offset is in `module`. */
   bool keep_offsets;

   bool precise_math, keep_prints, keep_images;
};

/* Returns valid NIR for one entry point, with the module's functions inlined.
 * OpenCL's built-in functions are still calls, and have bodies.
 */
nir_shader *agxc_translate_spirv(void *mem_ctx,
                                 const struct agxc_spirv_request *request,
                                 struct agxc_error *error);

/* Makes that NIR ready for agxc_prepare_kernel, and gives `kernel` the shader's
 * arguments.
 */
bool agxc_lower_spirv(nir_shader *nir, const struct agxc_spirv_request *request,
                      struct agxc_kernel *kernel, struct agxc_error *error);
