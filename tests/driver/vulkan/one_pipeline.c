/* SPDX-License-Identifier: MIT */

/* An ordinary program's pipeline, for agx_compile's bytes to be compared with.
 * It draws once with a seed's state, less what agx_compile has no option for,
 * and prints that state as JSON on standard error.
 */

#include <string.h>

#include "program.h"

static struct state
choose_plain_state(uint32_t seed)
{
   struct state state = choose_state(seed);

   state.logic = false;
   state.multisample.pSampleMask = NULL;
   state.multisample.alphaToOneEnable = false;

   /* One blend for all the targets, which therefore hold no integers */
   state.targets += !state.targets;

   for (uint32_t i = 0; i < state.targets; ++i) {
      state.formats[i] =
         colour_formats[(seed + i) % (colour_format_count - INTEGER_FORMATS)];
      state.blend[i] = state.blend[0];
      state.blend[i].colorWriteMask = 0xf;
   }

   return state;
}

static void
print_state(const struct program *program, const struct state *state)
{
   const VkPipelineColorBlendAttachmentState *blend = state->blend;

   fprintf(
      stderr,
      "{\"samples\": %d, \"sample_shading\": %u, "
      "\"alpha_to_coverage\": %u, \"view_mask\": %u, \"topology\": %d, "
      "\"blends\": %u, \"blend\": [%d, %d, %d, %d, %d, %d], \"formats\": [",
      state->multisample.rasterizationSamples,
      state->multisample.sampleShadingEnable,
      state->multisample.alphaToCoverageEnable, state->view_mask,
      topology_for(program, state), blend->blendEnable,
      blend->srcColorBlendFactor, blend->dstColorBlendFactor,
      blend->colorBlendOp, blend->srcAlphaBlendFactor,
      blend->dstAlphaBlendFactor, blend->alphaBlendOp);

   for (uint32_t i = 0; i < state->targets; ++i)
      fprintf(stderr, "%s%d", i ? ", " : "", state->formats[i]);

   fputs("], \"attributes\": [", stderr);

   for (uint32_t i = 0; i < ATTRIBUTES; ++i) {
      bool is_second = state->attributes[i].binding;

      fprintf(stderr, "%s[%d, %d, %d]", i ? ", " : "",
              state->attributes[i].format,
              is_second ? SECOND_STRIDE : VERTEX_STRIDE,
              is_second ? state->second_rate : VK_VERTEX_INPUT_RATE_VERTEX);
   }

   fputs("]}\n", stderr);
}

int
main(int argc, char **argv)
{
   if (argc < 4 || argc > 3 + MAX_STAGES) {
      fprintf(stderr,
              "Usage: one_pipeline plain|robust SEED NAME.STAGE.spv...\n");
      return 2;
   }

   struct device device = open_device(!strcmp(argv[1], "robust"));
   struct state state = choose_plain_state(strtoul(argv[2], NULL, 10));
   struct image images[MAX_TARGETS + 1];
   struct program program = {0};

   for (int i = 3; i < argc; ++i)
      add_stage(&device, &program, argv[i]);

   print_state(&program, &state);

   if (program.mask & VK_SHADER_STAGE_COMPUTE_BIT) {
      create_compute_pipeline(&device, &program);
      return 0;
   }

   VkPipeline pipeline = create_graphics_pipeline(&device, &program, &state);

   create_targets(&device, &state, images);
   begin_commands(&device);
   record_draws(&device, &program, pipeline, &state, images);
   submit_commands(&device);
   return 0;
}
