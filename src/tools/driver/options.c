/* SPDX-License-Identifier: MIT */

#include "tools/driver/options.h"

#include <strings.h>

#include "tools/vulkan/registry.h"

const char *const part_names[DRIVER_PARTS] = {
   [PART_PROLOG] = "prolog", [PART_COUNT] = "count",   [PART_MAIN] = "main",
   [PART_RASTER] = "raster", [PART_EPILOG] = "epilog",
};

const struct cli_option *
driver_option_table(void *mem_ctx, struct driver_options *options)
{
   struct pipeline_state *state = &options->state;

   const struct cli_option table[] = {
      {.help = "Driver options"},
      {"driver", NULL, "send compute shaders through Honeykrisp too",
       .flag = &options->always},
      {"no-link", NULL, "compile each stage alone", .flag = &options->no_link},
      {"part", "NAME", "show prolog, count, main, raster, epilog or all",
       .names = &options->text.parts},
      {"descriptor", "[SET.]BINDING=TYPE[:COUNT]",
       "a binding of the program's layout", .list = &options->text.descriptors},
      {"robustness", "1|2", "enable robustBufferAccess, or its second version",
       .number = &state->robustness, .least = 1, .most = 2},
      {"custom-border-colors", NULL, "enable customBorderColors",
       .flag = &state->custom_border_colors},
      {"attribute", "LOCATION=FORMAT[:STRIDE[:instance]]",
       "a vertex attribute (default 32 bits a component)",
       .list = &options->text.attributes},
      {"stride", "BYTES", "the other attributes' stride (default packed)",
       .number = &options->stride, .least = 1, .most = UINT32_MAX},
      {"dynamic-vertex-input", NULL, "leave the attributes to the prolog",
       .flag = &state->dynamic_vertex_input},
      {"topology", "NAME", "such as point_list (default triangle_list)",
       .string = &options->text.topology},
      {"view-mask", "MASK", "the views, for multiview",
       .number = &state->view_mask, .most = UINT32_MAX},
      {"color-format", "FORMAT",
       "the next render target's (default 8-bit RGBA for\neach output)",
       .names = &options->text.color_formats},
      {"blend", "MODE",
       "alpha, premultiplied, add or SRC,DST[,OP], and\n"
       "optionally three more for alpha",
       .string = &options->text.blend},
      {"samples", "N", "the samples of each pixel", .number = &state->samples,
       .least = 1, .most = 64},
      {"sample-shading", NULL, "run the fragment shader for each sample",
       .flag = &state->sample_shading},
      {"alpha-to-coverage", NULL, "make the coverage from alpha",
       .flag = &state->alpha_to_coverage},
      {0},
   };

   return ralloc_memdup(mem_ctx, table, sizeof(table));
}

/* Takes Vulkan's name in either case, with or without its prefix. */
static uint32_t
find_name(const struct vulkan_name *names, const char *prefix, const char *text)
{
   const char *bare =
      strncasecmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);

   for (const struct vulkan_name *name = names; name->name; ++name) {
      if (!strcasecmp(name->name, bare))
         return name->value;
   }

   cli_wrong_call("'%s' is not among Vulkan 1.0's %s*, such as %s", text,
                  prefix,
                  names == vulkan_formats ? "r16g16_sfloat" : names[1].name);
}

static VkFormat
find_format(const char *text)
{
   return find_name(vulkan_formats, "VK_FORMAT_", text);
}

static bool
is_number(const char *text, uint64_t most, uint64_t *value)
{
   return cli_scan_number(&text, most, value) && !*text;
}

static void
parse_color_formats(char *list, struct pipeline_state *state)
{
   for (unsigned i = 0; list; ++i) {
      if (i == MAX_COLOR_TARGETS)
         cli_wrong_call("there are at most %d render targets", i);

      state->color_formats[i] = find_format(strsep(&list, ","));
   }
}

/* SRC,DST[,OP] */
static void
parse_equation(char **list, VkBlendFactor *source, VkBlendFactor *destination,
               VkBlendOp *op)
{
   if (!strchr(*list, ',')) {
      cli_wrong_call("--blend takes alpha, premultiplied, add or "
                     "SRC,DST[,OP[,SRC,DST[,OP]]]");
   }

   *source =
      find_name(vulkan_blend_factors, "VK_BLEND_FACTOR_", strsep(list, ","));
   *destination =
      find_name(vulkan_blend_factors, "VK_BLEND_FACTOR_", strsep(list, ","));
   *op = *list ? find_name(vulkan_blend_ops, "VK_BLEND_OP_", strsep(list, ","))
               : VK_BLEND_OP_ADD;
}

static void
parse_blend(void *mem_ctx, const char *text,
            VkPipelineColorBlendAttachmentState *blend)
{
   static const char *const modes[][2] = {
      {"alpha", "src_alpha,one_minus_src_alpha,add,one,one_minus_src_alpha"},
      {"premultiplied", "one,one_minus_src_alpha"},
      {"add", "one,one"},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(modes); ++i)
      text = strcmp(text, modes[i][0]) ? text : modes[i][1];

   char *list = ralloc_strdup(mem_ctx, text);

   blend->blendEnable = true;
   parse_equation(&list, &blend->srcColorBlendFactor,
                  &blend->dstColorBlendFactor, &blend->colorBlendOp);

   list = list ? list : ralloc_strdup(mem_ctx, text);
   parse_equation(&list, &blend->srcAlphaBlendFactor,
                  &blend->dstAlphaBlendFactor, &blend->alphaBlendOp);

   if (list)
      cli_wrong_call("--blend takes at most six names");
}

static void
parse_attribute(void *mem_ctx, const char *text, struct pipeline_state *state)
{
   char *rest = ralloc_strdup(mem_ctx, text);
   const char *location_text = strsep(&rest, "=");
   const char *format = strsep(&rest, ":"), *stride_text = strsep(&rest, ":");
   uint64_t location, stride = 0;

   if (!format ||
       !is_number(location_text, MAX_VERTEX_ATTRIBUTES - 1, &location) ||
       (stride_text &&
        (!is_number(stride_text, UINT32_MAX, &stride) || !stride)) ||
       (rest && strcmp(rest, "instance"))) {
      cli_wrong_call("--attribute %s: expected "
                     "LOCATION=FORMAT[:STRIDE[:instance]], with a location "
                     "below %d and a stride above 0",
                     text, MAX_VERTEX_ATTRIBUTES);
   }

   state->attributes[location] = (struct request_attribute){
      find_format(format), stride,
      rest ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX};
}

static struct request_binding
parse_descriptor(void *mem_ctx, const char *text)
{
   char *rest = ralloc_strdup(mem_ctx, text), *slot = strsep(&rest, "=");
   const char *set_text = strchr(slot, '.') ? strsep(&slot, ".") : "0";
   const char *type = strsep(&rest, ":");
   uint64_t set, binding, count = 1;

   if (!type || !is_number(set_text, UINT32_MAX, &set) ||
       !is_number(slot, MAX_BINDING_NUMBER, &binding) ||
       (rest && (!is_number(rest, MAX_DESCRIPTORS, &count) || !count))) {
      cli_wrong_call("--descriptor %s: expected [SET.]BINDING=TYPE[:COUNT], "
                     "with a binding up to %u and a count from 1 to %u",
                     text, MAX_BINDING_NUMBER, MAX_DESCRIPTORS);
   }

   return (struct request_binding){
      set, binding, count,
      find_name(vulkan_descriptor_types, "VK_DESCRIPTOR_TYPE_", type)};
}

static unsigned
parse_parts(char *list)
{
   unsigned mask = 0;

   while (list) {
      const char *name = strsep(&list, ",");
      unsigned named = 0;

      for (unsigned i = 0; i < DRIVER_PARTS; ++i)
         named |= (!strcmp(name, part_names[i]) || !strcmp(name, "all")) << i;

      if (!named) {
         cli_wrong_call("--part takes prolog, count, main, raster, epilog or "
                        "all, not '%s'",
                        name);
      }

      mask |= named;
   }

   return mask;
}

void
prepare_driver_options(void *mem_ctx, struct driver_options *options)
{
   struct pipeline_state *state = &options->state;
   bool changes_epilog = options->text.color_formats || options->text.blend ||
                         state->samples || state->alpha_to_coverage;

   options->has_state = changes_epilog || state->robustness ||
                        options->stride || options->text.attributes.count ||
                        state->dynamic_vertex_input || options->text.topology ||
                        state->view_mask || state->sample_shading;
   options->always |= state->robustness || options->text.descriptors.count;

   /* By default: the user's own code, and what the options were given for */
   options->parts =
      options->text.parts
         ? parse_parts(ralloc_strdup(mem_ctx, options->text.parts))
         : 1 << PART_COUNT | 1 << PART_MAIN | 1 << PART_RASTER |
              changes_epilog << PART_EPILOG |
              state->dynamic_vertex_input << PART_PROLOG;

   parse_color_formats(ralloc_strdup(mem_ctx, options->text.color_formats),
                       state);

   if (options->text.blend)
      parse_blend(mem_ctx, options->text.blend, &state->blend);

   state->topology = options->text.topology
                        ? find_name(vulkan_topologies, "VK_PRIMITIVE_TOPOLOGY_",
                                    options->text.topology)
                        : VK_PRIMITIVE_TOPOLOGY_MAX_ENUM;

   for (unsigned i = 0; i < options->text.attributes.count; ++i)
      parse_attribute(mem_ctx, options->text.attributes.items[i], state);

   util_dynarray_init(&options->bindings, mem_ctx);

   for (unsigned i = 0; i < options->text.descriptors.count; ++i) {
      struct request_binding binding =
         parse_descriptor(mem_ctx, options->text.descriptors.items[i]);
      util_dynarray_append(&options->bindings, binding);
   }
}
