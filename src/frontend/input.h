/* SPDX-License-Identifier: MIT */

/* Tells the kinds of input apart by content, and finds the shaders in one.
 * Nothing here passes the bytes to Mesa, so it needs no sandbox.
 */

#pragma once

#include "frontend/nir_text/nir_text.h"
#include "spirv/module.h"
#include "support/file.h"

enum agxc_input_kind {
   AGXC_INPUT_UNKNOWN,
   AGXC_INPUT_SERIALIZED,
   AGXC_INPUT_STORED,
   AGXC_INPUT_TEXT,
   AGXC_INPUT_SPIRV,
};

/* One shader in a file. It points into the file's bytes. */
struct agxc_input {
   enum agxc_input_kind kind;
   const char *file_name;
   struct agxc_bytes bytes;

   /* What tells it from the file's other shaders. NULL if it is alone. */
   const char *label;

   /* For text */
   const struct agxc_nir_dump *dump;

   /* For SPIR-V, and for a dump that was made of it on the way. The entry
    * points of a file share its index.
    */
   const struct agxc_spirv_module *module;
   const struct agxc_spirv_entry *entry_point;
};

enum agxc_input_kind agxc_identify_input(struct agxc_bytes bytes);

/* For a file that people give by mistake, such as GLSL: what it is, and the
 * step that they are missing. Otherwise NULL.
 */
const char *agxc_describe_mistake(struct agxc_bytes bytes);

/* Lists the shaders of a file, or only the one that `choice` picks by index,
 * by name or as "last". Returns how many there are, or 0 after an error.
 */
unsigned agxc_find_shaders(void *mem_ctx, const char *file_name,
                           struct agxc_bytes bytes, const char *choice,
                           struct agxc_input **inputs,
                           struct agxc_error *error);

/* The same for SPIR-V, with the entry points that only a driver can lower. */
unsigned agxc_find_all_stages(void *mem_ctx, const char *file_name,
                              struct agxc_bytes bytes, const char *choice,
                              struct agxc_input **inputs,
                              struct agxc_error *error);

/* As agxc_find_shaders, where a file of several shaders needs a choice. */
const struct agxc_input *
agxc_find_one_shader(void *mem_ctx, const char *file_name,
                     struct agxc_bytes bytes, const char *choice,
                     const struct agxc_option_names *names,
                     struct agxc_error *error);
