/* SPDX-License-Identifier: MIT */

/* What the shader declares of its images, and what the options add. */

#include <ctype.h>

#include "kernel/run.h"
#include "tools/run/images.h"
#include "tools/run/slots.h"

/* An OpTypeImage's words up to its format, and in OpenCL its access */
#define IMAGE_TYPE_WORDS 9

static void
declare(struct bound_image *image, const struct agxc_spirv_module *module,
        const struct agxc_spirv_resource *resource)
{
   const uint32_t *type = agxc_spirv_instr(module, resource->image_type);

   image->has_sampler |= resource->kind == AGXC_RESOURCE_SAMPLER ||
                         resource->kind == AGXC_RESOURCE_COMBINED_IMAGE_SAMPLER;

   if (!type || agxc_spirv_length(type) < IMAGE_TYPE_WORDS ||
       (image->type && !resource->is_used))
      return;

   SpvOp scalar = agxc_spirv_word(module, type[2], 0);

   image->type = type;
   image->wants_integers = scalar == SpvOpTypeInt;
   image->wants_floats = scalar == SpvOpTypeFloat;
   image->format = find_declared_format(type[8]);
   image->is_storage |= resource->kind == AGXC_RESOURCE_STORAGE_IMAGE ||
                        resource->kind == AGXC_RESOURCE_STORAGE_TEXEL_BUFFER ||
                        (agxc_spirv_length(type) > IMAGE_TYPE_WORDS &&
                         type[IMAGE_TYPE_WORDS] != SpvAccessQualifierReadOnly);
}

static struct bound_images
reflect_images(void *mem_ctx, const struct agxc_kernel *kernel,
               const struct agxc_spirv_shader *shader)
{
   const struct agxc_spirv_module *module = shader->module;
   struct agxc_spirv_resources resources =
      agxc_reflect_resources(mem_ctx, shader);
   struct bound_images images = {
      ralloc_array(mem_ctx, struct bound_image, kernel->argument_count)};

   for (unsigned i = 0; i < kernel->argument_count; ++i) {
      struct bound_image image = {&kernel->arguments[i]};
      struct agxc_slot slot = image.argument->slot;
      struct agxc_spirv_resource parameter = {0};

      if (image.argument->kind != AGXC_ARGUMENT_VALUE)
         continue;

      if (shader->entry->is_kernel) {
         uint32_t id =
            agxc_spirv_parameter(module, shader->entry->function, slot.index);

         if (agxc_classify_opaque_type(module, agxc_spirv_word(module, id, 1),
                                       &parameter))
            declare(&image, module, &parameter);
      } else {
         util_dynarray_foreach(&resources.list, struct agxc_spirv_resource, r) {
            if (r->set == slot.set && r->binding == slot.index)
               declare(&image, module, r);
         }
      }

      if (image.type || image.has_sampler)
         images.list[images.count++] = image;
   }

   return images;
}

static struct bound_image *
find_image(struct bound_images images, struct agxc_slot slot)
{
   for (unsigned i = 0; i < images.count; ++i) {
      if (agxc_slots_equal(images.list[i].argument->slot, slot))
         return &images.list[i];
   }

   return NULL;
}

static int
find_word(const char *word, const char *const *words, int count)
{
   while (count-- && strcmp(word, words[count]))
      continue;

   return count;
}

static void
apply_sampler(struct bound_image *image, const char *text, char *list)
{
   /* In the order of agxc_wrap, and of the hardware's comparisons */
   static const char *const wraps[] = {"clamp", "repeat", "mirror", "border"};
   static const char *const functions[] = {
      "lequal", "gequal", "less", "greater", "equal", "notequal",
   };
   union agxc_sampler_mode *mode = &image->sampler;

   while (list) {
      const char *word = strsep(&list, ",");
      int wrap = find_word(word, wraps, ARRAY_SIZE(wraps));
      int function = find_word(word, functions, ARRAY_SIZE(functions));

      if (wrap >= 0) {
         mode->wrap = wrap;
      } else if (function >= 0) {
         mode->compares = true;
         mode->function = function;
      } else if (!strcmp(word, "linear") || !strcmp(word, "nearest")) {
         mode->linear = *word == 'l';
      } else if (!strcmp(word, "unnormalized")) {
         mode->unnormalized = true;
      } else {
         cli_wrong_call("--sampler %s: expected nearest or linear; clamp, "
                        "repeat, mirror or border; unnormalized; or a "
                        "comparison such as less or gequal",
                        text);
      }
   }
}

/* W[xH[xD]]. The layers of a 1D array come second. */
static void
apply_size(struct bound_image *image, const char *text, char *list)
{
   bool skips_height = image_dim(image) == SpvDim1D && is_image_array(image);

   image->size[1] = image->size[2] = 1;

   for (unsigned axis = 0; list; axis += 1 + skips_height) {
      const char *number = strsep(&list, "x");
      uint64_t value;

      if (axis > 2 || !cli_scan_number(&number, UINT32_MAX, &value) ||
          *number || !value)
         cli_wrong_call("--image %s: expected a size like 640x480", text);

      image->size[axis] = value;
   }
}

/* False if the text is no description, and so names a file. */
static bool
apply_description(struct bound_image *image, const char *text, char *list)
{
   for (bool is_first = true; list; is_first = false) {
      char *item = strsep(&list, ":");

      if (find_named_format(item)) {
         image->format = find_named_format(item);
      } else if (!strcmp(item, "mipmaps")) {
         image->has_mipmaps = true;
      } else if (isdigit((unsigned char)*item) &&
                 !item[strspn(item, "0123456789x")]) {
         apply_size(image, text, item);
      } else if (is_first && !list) {
         return false;
      } else {
         cli_wrong_call("--image %s: '%s' is not a format like rgba8, a size "
                        "like 640x480, or mipmaps",
                        text, item);
      }
   }

   return true;
}

static bool
names_slot(const struct agxc_kernel *kernel, struct agxc_strings list,
           struct agxc_slot slot)
{
   for (unsigned i = 0; i < list.count; ++i) {
      const char *text = list.items[i];
      struct agxc_slot named;

      if (!split_push(kernel, text) && scan_slot(kernel, &text, &named) &&
          agxc_slots_equal(named, slot))
         return true;
   }

   return false;
}

/* An image that is described, and given no texels, starts as zeroes. */
static void
add_zeroes(void *mem_ctx, const struct agxc_kernel *kernel,
           const struct bound_image *image, struct binding_options *options)
{
   static const char letters[] = {[VALUE_UNSIGNED] = 'u',
                                  [VALUE_SIGNED] = 'i',
                                  [VALUE_HEX] = 'x',
                                  [VALUE_FLOAT] = 'f'};
   struct agxc_slot slot = image->argument->slot;

   if (!image->format || !image->size[0] ||
       names_slot(kernel, options->buffers, slot) ||
       names_slot(kernel, options->values, slot))
      return;

   struct value_type type = channel_type(image->format);

   cli_append(
      mem_ctx, &options->values,
      ralloc_asprintf(mem_ctx, "%s=%c%u:0*%.0f", agxc_name_slot(slot).text,
                      letters[type.kind], type.size * 8,
                      (double)image->size[0] * image->size[1] * image->size[2] *
                         count_channels(image->format)));
}

struct bound_images
find_images(void *mem_ctx, const struct agxc_kernel *kernel,
            const struct agxc_spirv_shader *shader,
            struct binding_options *options)
{
   struct bound_images images = {0};
   struct agxc_slot slot;

   if (shader->module)
      images = reflect_images(mem_ctx, kernel, shader);

   for (unsigned i = 0; i < options->samplers.count; ++i) {
      const char *text = options->samplers.items[i];
      const char *rest = split_slot(kernel, "sampler", text, &slot);
      struct bound_image *image = find_image(images, slot);

      if (!image || !image->has_sampler)
         cli_wrong_call("--sampler %s: the shader uses no sampler there", text);

      apply_sampler(image, text, ralloc_strdup(mem_ctx, rest));
   }

   for (unsigned i = 0; i < options->images.count; ++i) {
      const char *text = options->images.items[i];
      const char *rest = split_slot(kernel, "image", text, &slot);
      struct bound_image *image = find_image(images, slot);

      if (!image || !image->type)
         cli_wrong_call("--image %s: the shader uses no image there", text);

      if (!apply_description(image, text, ralloc_strdup(mem_ctx, rest)))
         cli_append(mem_ctx, &options->buffers, text);
   }

   for (unsigned i = 0; i < images.count; ++i)
      add_zeroes(mem_ctx, kernel, &images.list[i], options);

   return images;
}
