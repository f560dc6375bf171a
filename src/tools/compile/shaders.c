/* SPDX-License-Identifier: MIT */

#include "tools/compile/shaders.h"

#include "spirv/types.h"
#include "tools/driver/honeykrisp.h"

void
append_error(struct util_dynarray *found, const struct source *source,
             const struct agxc_error *error)
{
   const struct found_shader failure = {
      source, .error = ralloc_memdup(found->mem_ctx, error, sizeof(*error))};

   util_dynarray_append(found, failure);
}

/* A module's compute shaders need no driver, so they come first: its other
 * stages count only if it has none, or if the options ask for them.
 */
void
find_shaders(void *mem_ctx, const struct settings *settings,
             const struct source *source, struct agxc_bytes bytes,
             struct util_dynarray *found)
{
   const char *name = input_name(source->path);
   const char *choice = settings->compiling.choice;
   bool is_spirv = agxc_is_spirv(bytes);
   struct agxc_input *inputs;
   struct agxc_error error;
   unsigned count =
      is_spirv && settings->driver.always
         ? 0
         : agxc_find_shaders(mem_ctx, name, bytes, choice, &inputs, &error);

   if (count && is_spirv && !choice && inputs->module->other_entry) {
      fprintf(stderr,
              "%s: note: it has other stages than compute, which --driver or "
              "--entry compiles\n",
              cli_printable(mem_ctx, name));
   }

   if (!count && is_spirv)
      count =
         agxc_find_all_stages(mem_ctx, name, bytes, choice, &inputs, &error);

   if (!count)
      append_error(found, source, &error);

   for (unsigned i = 0; i < count; ++i) {
      const struct found_shader shader = {source, inputs[i]};
      util_dynarray_append(found, shader);
   }
}

/* Images, samplers, acceleration structures and open arrays of buffers */
static bool
declares_driver_resources(const struct agxc_spirv_module *module)
{
   for (uint32_t id = 0; id < module->id_bound; ++id) {
      SpvOp opcode = agxc_spirv_word(module, id, 0);
      uint32_t type = agxc_spirv_variable_type(module, id);

      if ((opcode == SpvOpVariable || opcode == SpvOpUntypedVariableKHR) &&
          (agxc_spirv_word(module, id, 3) == SpvStorageClassUniformConstant ||
           agxc_spirv_word(module, type, 0) == SpvOpTypeRuntimeArray))
         return true;
   }

   return false;
}

struct load_trial {
   const struct agxc_input *input;
   const struct agxc_load_options *options;
};

static bool
try_loading(const void *data, struct agxc_progress *progress,
            struct blob *result, struct agxc_error *error)
{
   const struct load_trial *trial = data;
   struct agxc_shader shader;
   bool ok =
      agxc_load_shader(trial->input, trial->options, progress, &shader, error);

   agxc_free_kernel(shader.kernel);
   return ok;
}

/* A compute shader may declare an image and never reach it, and only lowering
 * it can tell.
 */
static bool
needs_driver(void *mem_ctx, const struct settings *settings,
             const struct found_shader *shader)
{
   const struct agxc_input *input = &shader->input;

   if (shader->error || input->kind != AGXC_INPUT_SPIRV ||
       input->entry_point->is_kernel)
      return false;

   if (settings->driver.always ||
       vulkan_stage(input) != VK_SHADER_STAGE_COMPUTE_BIT)
      return true;

   if (!declares_driver_resources(input->module))
      return false;

   const struct load_trial trial = {input, &settings->compiling.load};
   struct agxc_sandbox sandbox;
   struct agxc_outcome outcome;

   agxc_sandbox_start(&sandbox,
                      (struct agxc_task){try_loading, &trial, input->file_name,
                                         settings->compiling.timeout});
   agxc_sandbox_finish(&sandbox, mem_ctx, &outcome);
   return !outcome.succeeded;
}

/* Empty unless the graphics shaders are all of different stages */
static struct stage_list
find_linked(const struct util_dynarray *found)
{
   const struct agxc_input *by_stage[MAX_PIPELINE_STAGES] = {0};
   struct stage_list linked = {0};

   util_dynarray_foreach(found, struct found_shader, shader) {
      VkShaderStageFlags stage =
         !shader->error && shader->input.kind == AGXC_INPUT_SPIRV
            ? vulkan_stage(&shader->input) & VK_SHADER_STAGE_ALL_GRAPHICS
            : 0;

      if (stage && by_stage[util_logbase2(stage)])
         return linked;

      if (stage)
         by_stage[util_logbase2(stage)] = &shader->input;
   }

   for (unsigned i = 0; i < MAX_PIPELINE_STAGES; ++i) {
      if (by_stage[i])
         linked.inputs[linked.count++] = by_stage[i];
   }

   return linked;
}

static void
append_parts(struct util_dynarray *lowered, const struct found_shader *shader,
             const struct stage_dumps *dumps, unsigned wanted)
{
   const char *entry = shader->input.label;

   u_foreach_bit(part, wanted) {
      struct found_shader copy = *shader;

      copy.input.kind = AGXC_INPUT_STORED;
      copy.input.bytes = dumps->parts[part];

      if (part != PART_MAIN) {
         copy.input.label =
            ralloc_asprintf(lowered->mem_ctx, "%s%s%s", entry ? entry : "",
                            entry ? "." : "", part_names[part]);
      }

      if (copy.input.bytes.size)
         util_dynarray_append(lowered, copy);
   }
}

struct lowered_stages {
   struct stage_list stages;
   struct stage_dumps dumps[MAX_PIPELINE_STAGES];
   bool ran, succeeded;
};

/* The first of a pipeline's stages to come has it lowered, and gets any error.
 */
static void
append_lowered(struct util_dynarray *lowered, const struct settings *settings,
               const struct found_shader *shader,
               struct lowered_stages *pipeline, unsigned index)
{
   struct agxc_error error;

   if (!pipeline->ran) {
      pipeline->ran = true;
      pipeline->succeeded = lower_in_honeykrisp(
         lowered->mem_ctx, &pipeline->stages, &settings->driver,
         &settings->compiling, settings->listing, pipeline->dumps, &error);

      if (!pipeline->succeeded)
         append_error(lowered, shader->source, &error);
   }

   if (pipeline->succeeded) {
      append_parts(lowered, shader, &pipeline->dumps[index],
                   settings->driver.parts);
   }
}

struct util_dynarray
lower_in_driver(void *mem_ctx, const struct settings *settings,
                const struct util_dynarray *found)
{
   struct lowered_stages linked = {0};
   struct util_dynarray lowered;

   util_dynarray_init(&lowered, mem_ctx);

   if (!settings->driver.no_link)
      linked.stages = find_linked(found);

   util_dynarray_foreach(found, struct found_shader, shader) {
      struct lowered_stages alone = {{{&shader->input}, 1}};
      unsigned index = 0;

      while (index < linked.stages.count &&
             linked.stages.inputs[index] != &shader->input)
         ++index;

      if (index < linked.stages.count)
         append_lowered(&lowered, settings, shader, &linked, index);
      else if (needs_driver(mem_ctx, settings, shader))
         append_lowered(&lowered, settings, shader, &alone, 0);
      else
         util_dynarray_append(&lowered, *shader);
   }

   return lowered;
}
