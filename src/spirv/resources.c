/* SPDX-License-Identifier: MIT */

#include "spirv/resources.h"

#include "spirv/operands.h"
#include "util/bitset.h"

/* OpTypeImage's operand Sampled, for an image that is used without a sampler */
#define SAMPLED_IS_STORAGE 2

/* The ids that the entry point's call tree refers to */
static BITSET_WORD *
find_used_ids(void *mem_ctx, const struct agxc_spirv_shader *shader)
{
   const struct agxc_spirv_module *module = shader->module;
   BITSET_WORD *used = BITSET_RZALLOC(mem_ctx, module->id_bound);
   struct util_dynarray functions = UTIL_DYNARRAY_INIT;

   util_dynarray_append(&functions, shader->entry->function);

   while (functions.size) {
      const uint32_t *instr =
         agxc_spirv_instr(module, util_dynarray_pop(&functions, uint32_t));

      /* The scan has made sure that the function ends. */
      for (; agxc_spirv_opcode(instr) != SpvOpFunctionEnd;
           instr += agxc_spirv_length(instr)) {
         for (struct agxc_spirv_operands o = agxc_spirv_operands(module, instr);
              agxc_next_spirv_operand(&o);) {
            uint32_t id = instr[o.index];

            if (id >= module->id_bound || BITSET_TEST(used, id))
               continue;

            BITSET_SET(used, id);
            if (agxc_spirv_word(module, id, 0) == SpvOpFunction)
               util_dynarray_append(&functions, id);
         }
      }
   }

   util_dynarray_fini(&functions);
   return used;
}

bool
agxc_classify_opaque_type(const struct agxc_spirv_module *module, uint32_t type,
                          struct agxc_spirv_resource *resource)
{
   SpvOp opcode = agxc_spirv_word(module, type, 0);
   bool has_sampler = opcode == SpvOpTypeSampledImage;
   uint32_t image = has_sampler ? agxc_spirv_word(module, type, 2) : type;

   if (agxc_spirv_word(module, image, 0) != SpvOpTypeImage) {
      resource->kind = AGXC_RESOURCE_SAMPLER;
      return opcode == SpvOpTypeSampler;
   }

   SpvDim dim = agxc_spirv_word(module, image, 3);
   bool is_storage = agxc_spirv_word(module, image, 7) == SAMPLED_IS_STORAGE;

   resource->image_type = image;

   if (dim == SpvDimSubpassData) {
      resource->kind = AGXC_RESOURCE_INPUT_ATTACHMENT;
   } else if (dim == SpvDimBuffer) {
      resource->kind = is_storage ? AGXC_RESOURCE_STORAGE_TEXEL_BUFFER
                                  : AGXC_RESOURCE_UNIFORM_TEXEL_BUFFER;
   } else if (has_sampler) {
      resource->kind = AGXC_RESOURCE_COMBINED_IMAGE_SAMPLER;
   } else {
      resource->kind =
         is_storage ? AGXC_RESOURCE_STORAGE_IMAGE : AGXC_RESOURCE_SAMPLED_IMAGE;
   }

   return true;
}

/* Counts the descriptors, and returns the type of one. */
static uint32_t
strip_arrays(const struct agxc_spirv_shader *shader, uint32_t type,
             uint32_t *count)
{
   const struct agxc_spirv_module *module = shader->module;

   *count = 1;

   for (unsigned depth = 0; depth < AGXC_SPIRV_MAX_TYPE_DEPTH; ++depth) {
      SpvOp opcode = agxc_spirv_word(module, type, 0);

      if (opcode != SpvOpTypeArray && opcode != SpvOpTypeRuntimeArray)
         break;

      if (opcode == SpvOpTypeRuntimeArray) {
         *count = AGXC_RESOURCE_RUNTIME_COUNT;
      } else if (*count != AGXC_RESOURCE_RUNTIME_COUNT) {
         uint64_t product =
            (uint64_t)*count * agxc_spirv_array_length(shader, type);
         *count = MIN2(product, AGXC_RESOURCE_RUNTIME_COUNT - 1);
      }

      type = agxc_spirv_word(module, type, 2);
   }

   return type;
}

static bool
describe_resource(const struct agxc_spirv_shader *shader,
                  struct agxc_spirv_resource *resource)
{
   const struct agxc_spirv_module *module = shader->module;
   uint32_t id = resource->variable;
   uint32_t type = strip_arrays(shader, agxc_spirv_variable_type(module, id),
                                &resource->count);

   /* Mesa takes a decoration that is missing as 0. */
   agxc_spirv_decoration(module, id, AGXC_SPIRV_NO_MEMBER,
                         SpvDecorationDescriptorSet, &resource->set);
   agxc_spirv_decoration(module, id, AGXC_SPIRV_NO_MEMBER, SpvDecorationBinding,
                         &resource->binding);

   switch (agxc_spirv_word(module, id, 3)) {
   case SpvStorageClassUniformConstant:
      return agxc_classify_opaque_type(module, type, resource);
   case SpvStorageClassUniform:
      resource->kind = agxc_spirv_decoration(module, type, AGXC_SPIRV_NO_MEMBER,
                                             SpvDecorationBufferBlock, NULL)
                          ? AGXC_RESOURCE_STORAGE_BUFFER
                          : AGXC_RESOURCE_UNIFORM_BUFFER;
      return true;
   case SpvStorageClassStorageBuffer:
      resource->kind = AGXC_RESOURCE_STORAGE_BUFFER;
      return true;
   default:
      return false;
   }
}

struct agxc_spirv_resources
agxc_reflect_resources(void *mem_ctx, const struct agxc_spirv_shader *shader)
{
   const struct agxc_spirv_module *module = shader->module;
   BITSET_WORD *used = find_used_ids(mem_ctx, shader);
   struct agxc_spirv_resources resources = {0};

   util_dynarray_init(&resources.list, mem_ctx);

   for (uint32_t id = 0; id < module->id_bound; ++id) {
      struct agxc_spirv_resource resource = {id,
                                             .is_used = BITSET_TEST(used, id)};

      if (agxc_spirv_word(module, id, 0) != SpvOpVariable)
         continue;

      if (describe_resource(shader, &resource)) {
         util_dynarray_append(&resources.list, resource);
      } else if (resource.is_used && agxc_spirv_word(module, id, 3) ==
                                        SpvStorageClassPushConstant) {
         resources.push_constant_bytes = agxc_spirv_type_extent(
            shader, agxc_spirv_variable_type(module, id));
      }
   }

   ralloc_free(used);
   return resources;
}
