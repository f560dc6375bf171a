/* SPDX-License-Identifier: MIT */

#include "tools/driver/describe.h"

#include "frontend/load.h"
#include "frontend/spirv/lower.h"
#include "spirv/definitions.h"
#include "spirv/interface.h"
#include "support/fail.h"

VkShaderStageFlagBits
vulkan_stage(const struct agxc_input *input)
{
   SpvExecutionModel model = agxc_spirv_model(input->entry_point);

   /* The two specifications list these stages in one order. */
   static_assert(1 << SpvExecutionModelGLCompute == VK_SHADER_STAGE_COMPUTE_BIT,
                 "the last of them");
   return model <= SpvExecutionModelGLCompute ? 1 << model : 0;
}

bool
fail_in_stages(const struct pipeline_description *pipeline,
               VkShaderStageFlags mask, struct agxc_error *error)
{
   char *places = ralloc_strdup(pipeline->mem_ctx, "");

   for (unsigned i = 0; i < pipeline->stages->count; ++i) {
      const struct agxc_input *input = pipeline->stages->inputs[i];

      if (!mask || (mask & vulkan_stage(input))) {
         ralloc_asprintf_append(&places, "%s%s", *places ? ", " : "",
                                agxc_input_place(pipeline->mem_ctx, input));
      }
   }

   return agxc_fail(error, "%s: error: %s", places, error->message);
}

/* A dump carries the hash of its module, and the driver turns some stages into
 * compute shaders. So that the hash tells the stages of one module apart, each
 * gets a copy with another bound on its ids, which changes nothing else.
 */
static struct agxc_bytes
copy_module(void *mem_ctx, const struct agxc_spirv_module *module,
            unsigned index)
{
   size_t size = module->word_count * sizeof(uint32_t);
   uint32_t *words = ralloc_memdup(mem_ctx, module->words, size);

   words[AGXC_SPIRV_BOUND_WORD] += index;
   return (struct agxc_bytes){(const char *)words, size};
}

static unsigned
constant_size(const struct agxc_spirv_module *module, uint32_t id)
{
   uint32_t type = agxc_spirv_word(module, id, 1);

   return agxc_spirv_word(module, type, 0) == SpvOpTypeBool
             ? sizeof(VkBool32)
             : agxc_spirv_word(module, type, 2) / 8;
}

/* Gives a stage those of the constants that it has, and marks them in `found`.
 */
static bool
specialize(struct pipeline_description *pipeline, unsigned index,
           struct agxc_strings texts, bool *found, struct agxc_error *error)
{
   struct agxc_spirv_shader *shader = &pipeline->shaders[index];
   struct agxc_spirv_override *overrides =
      ralloc_array(pipeline->mem_ctx, struct agxc_spirv_override, texts.count);
   VkSpecializationMapEntry *entries =
      ralloc_array(pipeline->mem_ctx, VkSpecializationMapEntry, texts.count);
   unsigned count = 0;

   for (unsigned i = 0; i < texts.count; ++i) {
      const struct agxc_spirv_spec_constant *constant =
         agxc_find_specialized(shader->module, texts.items[i], error);
      struct nir_spirv_specialization parsed;
      unsigned at = 0;

      if (!constant)
         continue;

      if (!agxc_parse_specialization(shader->module, texts.items[i], &parsed,
                                     error))
         return false;

      /* Vulkan takes each constant once, and users expect the last value. */
      while (at < count && overrides[at].id != constant->id)
         ++at;

      overrides[at] =
         (struct agxc_spirv_override){constant->id, parsed.value.u64};
      entries[at] = (VkSpecializationMapEntry){
         constant->spec_id, (char *)&overrides[at].value - (char *)overrides,
         constant_size(shader->module, constant->id)};
      count = MAX2(count, at + 1);
      found[i] = true;
   }

   struct request_stage *stage = &pipeline->request.stages[index];

   shader->overrides = overrides;
   shader->override_count = count;
   stage->constants =
      (struct agxc_bytes){(const char *)entries, count * sizeof(*entries)};
   stage->constant_data =
      (struct agxc_bytes){(const char *)overrides, count * sizeof(*overrides)};
   return true;
}

static bool
describe_stages(struct pipeline_description *pipeline,
                struct agxc_strings specializations, struct agxc_error *error)
{
   bool *found = rzalloc_array(pipeline->mem_ctx, bool, specializations.count);

   for (unsigned i = 0; i < pipeline->stages->count; ++i) {
      const struct agxc_input *input = pipeline->stages->inputs[i];
      const char *name = input->entry_point->name;

      pipeline->shaders[i] =
         (struct agxc_spirv_shader){input->module, input->entry_point};
      pipeline->request.stages[i] = (struct request_stage){
         vulkan_stage(input),
         copy_module(pipeline->mem_ctx, input->module, i),
         {name, strlen(name) + 1},
      };

      if (!specialize(pipeline, i, specializations, found, error))
         return fail_in_stages(pipeline, vulkan_stage(input), error);
   }

   for (unsigned i = 0; i < specializations.count; ++i) {
      if (!found[i]) {
         agxc_find_specialized(pipeline->shaders[0].module,
                               specializations.items[i], error);
         return fail_in_stages(pipeline, pipeline->request.stages[0].stage,
                               error);
      }
   }

   return true;
}

/* Linking removes an input that nothing feeds, and with it the code that a user
 * who named two unrelated files wanted to see.
 */
static bool
check_link(const struct pipeline_description *pipeline, unsigned index,
           struct agxc_error *error)
{
   VkShaderStageFlagBits from = pipeline->request.stages[index - 1].stage;
   VkShaderStageFlagBits to = pipeline->request.stages[index].stage;

   if ((from == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT) !=
       (to == VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT)) {
      agxc_fail(error, "a tessellation stage is missing between these; give "
                       "it too, or --no-link");
      return fail_in_stages(pipeline, from | to, error);
   }

   uint64_t unfed =
      agxc_reflect_interface(&pipeline->shaders[index], SpvStorageClassInput)
         .mask &
      ~agxc_reflect_interface(&pipeline->shaders[index - 1],
                              SpvStorageClassOutput)
          .mask;

   if (unfed) {
      void *mem_ctx = pipeline->mem_ctx;
      const struct agxc_input *const *inputs = pipeline->stages->inputs;

      fprintf(
         stderr,
         "%s: warning: %s has no output for its input at location %d; "
         "--no-link compiles them apart\n",
         cli_printable(mem_ctx, agxc_input_place(mem_ctx, inputs[index])),
         cli_printable(mem_ctx, agxc_input_place(mem_ctx, inputs[index - 1])),
         u_bit_scan64(&unfed));
   }

   return true;
}

bool
describe_pipeline(struct pipeline_description *pipeline,
                  struct agxc_strings specializations, struct agxc_error *error)
{
   const struct driver_options *options = pipeline->options;

   pipeline->request = (struct pipeline_request){
      .stage_count = pipeline->stages->count,
      .draws = options->parts & (1 << PART_PROLOG | 1 << PART_EPILOG),
   };

   if (!describe_stages(pipeline, specializations, error))
      return false;

   /* The driver will say which feature the stage needs. */
   if (!pipeline->request.stages[0].stage)
      return true;

   for (unsigned i = 1; i < pipeline->stages->count; ++i) {
      if (!check_link(pipeline, i, error))
         return false;
   }

   return describe_layout(pipeline, error) && describe_state(pipeline, error);
}
