/* SPDX-License-Identifier: MIT */

#include "frontend/load.h"

#include "compat/validate.h"
#include "compiler/nir/nir_builder.h"
#include "dump/key.h"
#include "frontend/serialized.h"
#include "frontend/size_limits.h"
#include "frontend/spirv/spirv.h"
#include "kernel/arguments.h"
#include "spirv/lines.h"
#include "support/fail.h"

/* For reserved_preamble, until some part of the key sets it */
#define NOT_GIVEN UINT_MAX

/* A longer name would leave no room for the cause in an error. */
#define MAX_LABEL_BYTES 256

static bool
fail_in(const char *name, struct agxc_error *error)
{
   return agxc_fail(error, "%s: error: %s", name, error->message);
}

char *
agxc_input_place(void *mem_ctx, const struct agxc_input *input)
{
   if (!input->label)
      return ralloc_strdup(mem_ctx, input->file_name);

   /* The label is text from the input, and is bound for a terminal. */
   char *label = ralloc_strndup(mem_ctx, input->label, MAX_LABEL_BYTES);
   agxc_text_make_printable(label);
   return ralloc_asprintf(mem_ctx, "%s#%s", input->file_name, label);
}

static bool
apply_key_options(const struct agxc_load_options *options,
                  struct agx_shader_key *key, struct agxc_error *error)
{
   if (options->key_path && !agxc_read_key_file(options->key_path, key, error))
      return false;

   if (options->key_text &&
       !agxc_read_key(options->key_text, strlen(options->key_text), key, error))
      return agxc_fail(error, "<key>:%s", error->message);

   for (unsigned i = 0; i < options->key_fields.count; ++i) {
      if (!agxc_set_key_field(options->key_fields.items[i], key, error))
         return fail_in(AGXC_OPTION_NAME(options->names, key), error);
   }

   return true;
}

struct uniform_use {
   unsigned read_end, first_written;
};

static bool
note_uniforms(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct uniform_use *use = data;
   unsigned end = 0;

   /* The other classes count texture and sampler states. */
   if (nir_intrinsic_has_preamble_class(intr) &&
       nir_intrinsic_preamble_class(intr) != nir_preamble_class_general)
      return false;

   switch (intr->intrinsic) {
   case nir_intrinsic_store_preamble:
      use->first_written = MIN2(use->first_written, nir_intrinsic_base(intr));
      break;
   case nir_intrinsic_load_preamble:
      end = nir_intrinsic_base(intr) +
            DIV_ROUND_UP(intr->def.bit_size, 16) * intr->def.num_components;
      break;
   case nir_intrinsic_bindless_image_agx:
   case nir_intrinsic_bindless_sampler_agx:
      end = nir_intrinsic_desc_set(intr) + 4;
      break;
   default:
      break;
   }

   use->read_end = MAX2(use->read_end, end);
   return false;
}

/* The uniforms that the driver fills are those that the shader reads, below any
 * that its own preamble writes.
 */
static unsigned
infer_reserved_uniforms(nir_shader *nir)
{
   struct uniform_use use = {.first_written = UINT_MAX};

   nir_shader_intrinsics_pass(nir, note_uniforms, nir_metadata_all, &use);
   return use.first_written == UINT_MAX ? use.read_end : use.first_written;
}

static void
print_warning(const char *message, void *data)
{
   fprintf(stderr, "%s\n", message);
}

static nir_shader *
read_text(void *mem_ctx, const struct agxc_input *input,
          const struct agxc_load_options *options, struct agx_shader_key *key,
          struct agxc_error *error)
{
   const struct agxc_nir_text_options text_options = {
      .file_name = input->file_name,
      .nir_options = &agx_nir_options,
      .supplied = options->supplied.items,
      .supplied_count = options->supplied.count,
      .constant_data = options->constant_data.data,
      .constant_data_size = options->constant_data.size,
      .key = key,
      .warn = print_warning,
      .names = options->names,
   };

   return agxc_parse_nir_dump(mem_ctx, input->dump, &text_options, error);
}

static nir_shader *
read_serialized(void *mem_ctx, const struct agxc_input *input,
                struct agxc_progress *progress, struct agx_shader_key *key,
                struct agxc_error *error)
{
   if (!agxc_open_serialized(input->bytes, key, &progress->reader, error)) {
      fail_in(input->file_name, error);
      return NULL;
   }

   agxc_enter_phase(progress, AGXC_PHASE_DESERIALIZING);

   nir_shader *nir =
      agxc_read_serialized_nir(mem_ctx, &progress->reader, error);

   if (!nir || !agxc_check_size_limits(nir, error) ||
       !agxc_validate_nir(nir, NULL, error)) {
      fail_in(input->file_name, error);
      return NULL;
   }

   return nir;
}

static bool
is_structured(nir_shader *nir)
{
   nir_foreach_function_impl(impl, nir) {
      if (!impl->structured)
         return false;
   }

   return true;
}

/* A log may show a shader between any two passes, of any driver. These forms
 * need nothing of a driver to undo.
 */
static void
normalize_text(nir_shader *nir)
{
   if (is_structured(nir)) {
      NIR_PASS(_, nir, nir_lower_reg_intrinsics_to_ssa);
      NIR_PASS(_, nir, nir_lower_continue_constructs);
   }
}

static bool
load_nir(const struct agxc_input *input,
         const struct agxc_load_options *options,
         struct agxc_progress *progress, struct agxc_shader *shader,
         struct agxc_error *error)
{
   shader->nir =
      input->kind == AGXC_INPUT_TEXT
         ? read_text(shader->kernel, input, options, &shader->key, error)
         : read_serialized(shader->kernel, input, progress, &shader->key,
                           error);

   if (!shader->nir || !apply_key_options(options, &shader->key, error))
      return false;

   agxc_enter_phase(progress, AGXC_PHASE_LOWERING);

   if (input->kind == AGXC_INPUT_TEXT &&
       !agxc_check_size_limits(shader->nir, error))
      return fail_in(agxc_input_place(shader->kernel, input), error);

   if (!agxc_check_resources(shader->nir, error))
      return fail_in(agxc_input_place(shader->kernel, input), error);

   if (input->kind == AGXC_INPUT_TEXT)
      normalize_text(shader->nir);

   if (shader->key.reserved_preamble == NOT_GIVEN) {
      shader->key.reserved_preamble = infer_reserved_uniforms(shader->nir);
      fprintf(
         stderr, "%s: warning: %s; assuming reserved_preamble=%u (see %s)\n",
         input->file_name,
         options->key_path ? "the key is incomplete"
                           : "no key file, so the default key is used",
         shader->key.reserved_preamble, AGXC_OPTION_NAME(options->names, key));
   }

   if (options->keep_source)
      shader->source = nir_shader_clone(shader->kernel, shader->nir);

   if (options->precise_math && shader->nir->info.io_lowered) {
      agxc_fail(error,
                "%s comes too late for a shader that is preprocessed; have the "
                "driver dump it with AGXC_PRECISE_MATH=true",
                AGXC_OPTION_NAME(options->names, precise_math));
      return fail_in(agxc_input_place(shader->kernel, input), error);
   }

   if (options->precise_math)
      agxc_lower_precise_math(shader->nir);

   if (!shader->nir->info.io_lowered)
      agxc_preprocess_nir(shader->nir);

   return true;
}

static nir_shader *
read_spirv(struct agxc_kernel *kernel, const struct agxc_input *input,
           const struct agxc_load_options *options,
           struct agxc_progress *progress, nir_shader **source,
           struct agxc_error *error)
{
   const struct agxc_spirv_request request = {
      .module = input->module,
      .entry = input->entry_point,
      .specializations = options->specializations,
      .workgroup_size = options->workgroup_size,
      .global_offset = options->global_offset,
      .keep_offsets =
         options->keep_lines && agxc_spirv_has_lines(input->module),
      .precise_math = options->precise_math,
      .keep_prints = options->keep_prints,
      .keep_images = options->keep_images,
   };

   nir_shader *nir = agxc_translate_spirv(kernel, &request, error);
   if (!nir)
      return NULL;

   agxc_enter_phase(progress, AGXC_PHASE_LOWERING);
   *source = options->keep_source ? nir_shader_clone(kernel, nir) : NULL;

   bool ok = agxc_lower_spirv(nir, &request, kernel, error) &&
             agxc_check_resources(nir, error) &&
             agxc_check_bytes(kernel->argument_block_size,
                              AGXC_MAX_ARGUMENT_BYTES, "arguments", error);
   return ok ? nir : NULL;
}

static bool
load_spirv(const struct agxc_input *input,
           const struct agxc_load_options *options,
           struct agxc_progress *progress, struct agxc_shader *shader,
           struct agxc_error *error)
{
   if (!apply_key_options(options, &shader->key, error))
      return false;

   shader->nir = read_spirv(shader->kernel, input, options, progress,
                            &shader->source, error);
   if (!shader->nir)
      return fail_in(agxc_input_place(shader->kernel, input), error);

   unsigned asked = shader->key.reserved_preamble;
   agxc_prepare_kernel(shader->kernel, shader->nir, &shader->key);

   if (asked != NOT_GIVEN)
      shader->key.reserved_preamble =
         MAX2(shader->key.reserved_preamble, asked);

   return true;
}

bool
agxc_load_shader(const struct agxc_input *input,
                 const struct agxc_load_options *options,
                 struct agxc_progress *progress, struct agxc_shader *shader,
                 struct agxc_error *error)
{
   *shader = (struct agxc_shader){
      .key = agxc_standalone_key(),
      .kernel = agxc_create_kernel(),
   };
   shader->key.reserved_preamble = NOT_GIVEN;

   return input->kind == AGXC_INPUT_SPIRV
             ? load_spirv(input, options, progress, shader, error)
             : load_nir(input, options, progress, shader, error);
}

bool
agxc_compile_shader(struct agxc_shader *shader, const char *name,
                    const struct agxc_options *options,
                    struct agxc_progress *progress,
                    struct agx_shader_part *part, struct agxc_error *error)
{
   agxc_enter_phase(progress, AGXC_PHASE_COMPILING);

   if (!agxc_compile_nir(shader->nir, &shader->key, options, part, error))
      return fail_in(name, error);

   agxc_set_kernel_binary(shader->kernel, part);
   free(part->binary);
   part->binary = (void *)shader->kernel->binary;
   return true;
}
