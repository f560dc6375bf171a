/* SPDX-License-Identifier: MIT */

/* Takes an input of any kind to the NIR and key that the compiler expects.
 * These functions belong inside a sandbox, and need a reference to the GLSL
 * type cache.
 */

#pragma once

#include "agxc/kernel.h"
#include "agxc/nir.h"
#include "frontend/input.h"
#include "frontend/sandbox.h"
#include "support/string_list.h"

/* All zeroes are the defaults. */
struct agxc_load_options {
   /* Each of these may be NULL, and sets fields over those before it: a key
    * file, a key's text, and FIELD=VALUE.
    */
   const char *key_path, *key_text;
   struct agxc_strings key_fields;

   /* For SPIR-V: ID=VALUE, and a size for a kernel that leaves it open */
   struct agxc_strings specializations;
   uint32_t workgroup_size[3];

   /* For an OpenCL kernel: what get_global_offset returns */
   uint32_t global_offset[3];

   /* For text NIR: what the text drops */
   struct agxc_strings supplied;
   struct agxc_bytes constant_data;

   /* For any input that is not preprocessed yet */
   bool precise_math;

   /* Whether to fill in agxc_shader.source */
   bool keep_source;

   /* Whether to trace SPIR-V's instructions to their lines, if it has any */
   bool keep_lines;

   /* Whether the launch gives the buffer of kernel/prints.h. If not, printf is
    * refused and debugPrintfEXT dropped.
    */
   bool keep_prints;

   /* Whether it gives the arguments of kernel/images.h. If not, images are
    * refused.
    */
   bool keep_images;

   /* If set, agxc_compile_input appends a struct agxc_note for each
    * instruction.
    */
   struct util_dynarray *notes;

   /* If set, agxc_compile_input fills it in. */
   struct agx2_stats *stats;

   /* NULL for a caller of the library */
   const struct agxc_option_names *names;
};

struct agxc_shader {
   /* Belongs to `kernel`, which has its arguments but no binary yet. */
   nir_shader *nir;
   struct agx_shader_key key;
   struct agxc_kernel *kernel;

   /* For the checker: the NIR before any lowering, which belongs to `kernel` */
   nir_shader *source;
};

/* What errors call a shader: FILE, or FILE#LABEL if the file holds several. */
char *agxc_input_place(void *mem_ctx, const struct agxc_input *input);

/* Warnings go to standard error. The caller frees shader->kernel, even after a
 * failure.
 */
bool agxc_load_shader(const struct agxc_input *input,
                      const struct agxc_load_options *options,
                      struct agxc_progress *progress,
                      struct agxc_shader *shader, struct agxc_error *error);

/* Compiles the shader into its kernel. `part` gets the same binary. */
bool agxc_compile_shader(struct agxc_shader *shader, const char *name,
                         const struct agxc_options *options,
                         struct agxc_progress *progress,
                         struct agx_shader_part *part,
                         struct agxc_error *error);

/* Loads and compiles inside a sandbox of its own. `task` gives the timeout and
 * the trust, and `log`, unless NULL, gets the warnings and pass dumps.
 */
struct agxc_kernel *agxc_compile_input(const struct agxc_input *input,
                                       const struct agxc_load_options *load,
                                       const struct agxc_options *options,
                                       struct agxc_task task, FILE *log,
                                       struct agxc_error *error);
