/* SPDX-License-Identifier: MIT */

/* A binding's offset in its set is compiled in, and depends on every binding
 * before it. So the layout holds all that the modules declare, used or not.
 */

#include "spirv/resources.h"
#include "support/fail.h"
#include "tools/driver/describe.h"
#include "tools/vulkan/registry.h"

/* For an array that leaves its length to the layout */
#define RUNTIME_ARRAY_DESCRIPTORS 1024

static_assert((int)AGXC_RESOURCE_STORAGE_BUFFER ==
                    (int)VK_DESCRIPTOR_TYPE_STORAGE_BUFFER &&
                 (int)AGXC_RESOURCE_INPUT_ATTACHMENT ==
                    (int)VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT,
              "a kind is a descriptor type");

static struct request_binding *
find_binding(const struct util_dynarray *bindings, uint32_t set, uint32_t index)
{
   util_dynarray_foreach(bindings, struct request_binding, binding) {
      if (binding->set == set && binding->binding == index)
         return binding;
   }

   return NULL;
}

static bool
is_sampling(VkDescriptorType type)
{
   return type == VK_DESCRIPTOR_TYPE_SAMPLER ||
          type == VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE ||
          type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
}

/* Whether a binding of one type serves a variable of the other */
static bool
serves(VkDescriptorType type, VkDescriptorType needed)
{
   switch (type) {
   case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER:
      return is_sampling(needed);
   case VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC:
      return needed == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
   case VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
      return needed == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
   default:
      return type == needed;
   }
}

/* A variable that is not used yields to any other. */
static bool
add_resource(struct util_dynarray *bindings, const struct util_dynarray *given,
             const struct agxc_spirv_resource *resource,
             struct agxc_error *error)
{
   struct request_binding wanted = {
      resource->set,
      resource->binding,
      resource->count == AGXC_RESOURCE_RUNTIME_COUNT ? RUNTIME_ARRAY_DESCRIPTORS
                                                     : resource->count,
      (VkDescriptorType)resource->kind,
   };
   struct request_binding *binding =
      find_binding(bindings, wanted.set, wanted.binding);
   bool is_given = find_binding(given, wanted.set, wanted.binding);

   if (wanted.binding > MAX_BINDING_NUMBER ||
       (!is_given && wanted.count > MAX_DESCRIPTORS)) {
      return agxc_fail(error,
                       "is past the limits of %u for a binding's number and %u "
                       "for its descriptors",
                       MAX_BINDING_NUMBER, MAX_DESCRIPTORS);
   }

   if (!is_given && resource->is_used &&
       wanted.count == AGXC_RESOURCE_UNKNOWN_COUNT)
      return agxc_fail(error, "needs its length from --descriptor");

   if (!binding) {
      util_dynarray_append(bindings, wanted);
      return true;
   }

   /* HLSL declares the two halves of a combined sampler apart. */
   if (!is_given && binding->type != wanted.type &&
       is_sampling(binding->type) && is_sampling(wanted.type))
      binding->type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;

   if (!serves(binding->type, wanted.type)) {
      return !resource->is_used ||
             agxc_fail(error, "cannot be both %s and %s",
                       vulkan_name_of(vulkan_descriptor_types, binding->type),
                       vulkan_name_of(vulkan_descriptor_types, wanted.type));
   }

   if (!is_given)
      binding->count = MAX2(binding->count, wanted.count);

   return !resource->is_used || binding->count >= resource->count ||
          resource->count == AGXC_RESOURCE_RUNTIME_COUNT ||
          agxc_fail(error, "has %u descriptors, but --descriptor gives %u",
                    resource->count, binding->count);
}

static bool
add_stage(struct pipeline_description *pipeline, unsigned index, bool used,
          struct util_dynarray *bindings, struct agxc_error *error)
{
   struct pipeline_request *request = &pipeline->request;
   struct agxc_spirv_resources resources =
      agxc_reflect_resources(pipeline->mem_ctx, &pipeline->shaders[index]);

   request->push_constant_bytes =
      MAX2(request->push_constant_bytes, resources.push_constant_bytes);

   util_dynarray_foreach(&resources.list, struct agxc_spirv_resource, r) {
      if (r->is_used == used &&
          !add_resource(bindings, &pipeline->options->bindings, r, error)) {
         agxc_fail(error, "binding %u.%u %s", r->set, r->binding,
                   error->message);
         return fail_in_stages(pipeline, request->stages[index].stage, error);
      }
   }

   return true;
}

static int
compare_sets(const void *first, const void *second)
{
   const struct request_binding *a = first, *b = second;
   return (a->set > b->set) - (a->set < b->set);
}

bool
describe_layout(struct pipeline_description *pipeline, struct agxc_error *error)
{
   unsigned count = pipeline->stages->count;
   struct util_dynarray bindings;

   util_dynarray_init(&bindings, pipeline->mem_ctx);

   util_dynarray_foreach(&pipeline->options->bindings, struct request_binding,
                         given) {
      struct request_binding *earlier =
         find_binding(&bindings, given->set, given->binding);

      if (earlier)
         *earlier = *given;
      else
         util_dynarray_append(&bindings, *given);
   }

   /* What any stage uses comes before what it only declares. */
   for (unsigned i = 0; i < 2 * count; ++i) {
      if (!add_stage(pipeline, i % count, i < count, &bindings, error))
         return false;
   }

   if (bindings.size) {
      qsort(bindings.data,
            util_dynarray_num_elements(&bindings, struct request_binding),
            sizeof(struct request_binding), compare_sets);
   }

   pipeline->request.bindings =
      (struct agxc_bytes){bindings.data, bindings.size};
   return true;
}
