/* SPDX-License-Identifier: MIT */

#include "tools/vulkan/request.h"

#include "util/macros.h"

#define REQUEST_ARRAYS (4 * MAX_PIPELINE_STAGES + 1)

VkShaderStageFlags
request_stage_mask(const struct pipeline_request *request)
{
   VkShaderStageFlags mask = 0;

   for (unsigned i = 0; i < request->stage_count; ++i)
      mask |= request->stages[i].stage;

   return mask;
}

bool
makes_pipeline(VkShaderStageFlags stages)
{
   bool has_control = stages & VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
   bool has_evaluation = stages & VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;

   return stages == VK_SHADER_STAGE_COMPUTE_BIT ||
          stages == VK_SHADER_STAGE_FRAGMENT_BIT ||
          ((stages & VK_SHADER_STAGE_VERTEX_BIT) &&
           has_control == has_evaluation);
}

static void
list_arrays(struct pipeline_request *request, struct agxc_bytes **arrays)
{
   *arrays++ = &request->bindings;

   for (unsigned i = 0; i < MAX_PIPELINE_STAGES; ++i) {
      *arrays++ = &request->stages[i].code;
      *arrays++ = &request->stages[i].entry_name;
      *arrays++ = &request->stages[i].constants;
      *arrays++ = &request->stages[i].constant_data;
   }
}

void
write_request(struct blob *blob, const struct pipeline_request *request)
{
   struct pipeline_request copy = *request;
   struct agxc_bytes *arrays[REQUEST_ARRAYS];

   blob_write_string(blob, AGXC_VERSION);
   blob_write_uint32(blob, sizeof(copy));
   blob_write_bytes(blob, &copy, sizeof(copy));
   list_arrays(&copy, arrays);

   for (unsigned i = 0; i < ARRAY_SIZE(arrays); ++i) {
      blob_align(blob, sizeof(uint64_t));
      blob_write_bytes(blob, arrays[i]->data, arrays[i]->size);
   }
}

bool
read_request(struct agxc_bytes bytes, struct pipeline_request *request)
{
   struct agxc_bytes *arrays[REQUEST_ARRAYS];
   struct blob_reader reader;

   blob_reader_init(&reader, bytes.data, bytes.size);

   const char *version = blob_read_string(&reader);
   if (!version || strcmp(version, AGXC_VERSION) ||
       blob_read_uint32(&reader) != sizeof(*request))
      return false;

   *request = (struct pipeline_request){0};
   blob_copy_bytes(&reader, request, sizeof(*request));
   list_arrays(request, arrays);

   for (unsigned i = 0; i < ARRAY_SIZE(arrays); ++i) {
      blob_reader_align(&reader, sizeof(uint64_t));
      arrays[i]->data = blob_read_bytes(&reader, arrays[i]->size);
   }

   return !reader.overrun;
}
