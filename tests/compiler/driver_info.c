/* SPDX-License-Identifier: MIT */

#include "driver_info.h"

#include "agxc/nir.h"
#include "frontend/nir_text/nir_text.h"

#define FIELD(name)                                                            \
   if (info->name)                                                             \
   ralloc_asprintf_append(&text, #name "=%u\n", (unsigned)info->name)

static char *
describe(void *mem_ctx, const struct agx_shader_info *info)
{
   const struct agx_varyings_fs *fs = &info->varyings.fs;
   char *text = ralloc_strdup(mem_ctx, "");

   FIELD(push_count);
   FIELD(local_size);
   FIELD(imageblock_stride);
   FIELD(workgroup_size[0]);
   FIELD(workgroup_size[1]);
   FIELD(workgroup_size[2]);
   FIELD(nonzero_viewport);
   FIELD(writes_layer_viewport);
   FIELD(uses_draw_id);
   FIELD(uses_base_param);
   FIELD(reads_tib);
   FIELD(early_fragment_tests);
   FIELD(writes_sample_mask);
   FIELD(tag_write_disable);
   FIELD(disable_tri_merging);
   FIELD(uses_txf);
   FIELD(uses_sampler_heap);
   FIELD(sampler_state_count);
   FIELD(varyings.fs.reads_z);
   FIELD(varyings.fs.nr_cf);

   if (info->depth_layout != FRAG_DEPTH_LAYOUT_UNCHANGED)
      FIELD(depth_layout);

   for (unsigned i = 0; i < fs->nr_bindings; i++) {
      const struct agx_cf_binding *binding = &fs->bindings[i];

      ralloc_asprintf_append(
         &text, "cf%u=%s.%.*s %s\n", binding->cf_base,
         gl_varying_slot_name_for_stage(binding->slot, MESA_SHADER_FRAGMENT) +
            strlen("VARYING_SLOT_"),
         binding->count, &"xyzw"[binding->offset],
         binding -> perspective       ? "perspective"
                    : binding->smooth ? "linear"
                                      : "flat");
   }

   return text;
}

char *
driver_info(const char *text)
{
   const struct agxc_nir_text_options options = {
      .file_name = "test",
      .nir_options = &agx_nir_options,
   };
   const struct agx_shader_key key = {0};
   void *mem_ctx = ralloc_context(NULL);
   struct agxc_error error = {"the text is not one shader"};
   const char *answer = error.message;
   struct agxc_nir_dump *dumps;
   struct agx_shader_part part;

   /* The compiler must set every field, whatever the caller left there. */
   memset(&part, 0x01, sizeof(part));
   glsl_type_singleton_init_or_ref();

   nir_shader *nir =
      agxc_find_nir_dumps(mem_ctx, text, strlen(text), &dumps) == 1
         ? agxc_parse_nir_dump(mem_ctx, dumps, &options, &error)
         : NULL;

   if (nir && agxc_compile_nir(nir, &key, NULL, &part, &error)) {
      answer = describe(mem_ctx, &part.info);
      free(part.binary);
   }

   char *copy = strdup(answer);
   ralloc_free(mem_ctx);
   glsl_type_singleton_decref();
   return copy;
}
