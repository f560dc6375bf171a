/* SPDX-License-Identifier: MIT */

/* For callers that hold a back end's output in Mesa's structures. */

#pragma once

#include "agxc/sim.h"
#include "asahi/compiler/agx_compile.h"

/* Describes `part`, compiled with `key`. The result points into its binary. */
static inline struct agxc_sim_binary
agxc_sim_describe(const struct agx_shader_part *part,
                  const struct agx_shader_key *key)
{
   const struct agx_shader_info *info = &part->info;
   const uint8_t *bytes = (const uint8_t *)part->binary;
   struct agxc_sim_binary binary = {AGXC_SIM_COMPUTE};

   if (info->stage == MESA_SHADER_FRAGMENT) {
      binary.stage = AGXC_SIM_FRAGMENT;
      binary.inside_sample_loop = key->fs.inside_sample_loop;
      binary.ignore_tib_dependencies = key->fs.ignore_tib_dependencies;
   } else if (info->stage == MESA_SHADER_VERTEX ||
              info->stage == MESA_SHADER_TESS_EVAL) {
      binary.stage = AGXC_SIM_VERTEX;
   }

   binary.main.bytes = bytes + info->main_offset;
   binary.main.size = info->main_size;
   binary.main.address = info->main_offset;
   binary.main.registers = MAX2(info->nr_gprs, 1);
   binary.main.stack_words = info->scratch_size;

   if (info->has_preamble) {
      binary.preamble.bytes = bytes + info->preamble_offset;
      binary.preamble.size = info->binary_size - info->preamble_offset;
      binary.preamble.address = info->preamble_offset;
      binary.preamble.registers = MAX2(info->nr_preamble_gprs, 1);
      binary.preamble.stack_words = info->preamble_scratch_size;
   }

   /* A secondary part reads the uniforms that the main part declares. */
   if (!key->secondary)
      binary.uniforms = MAX2(info->push_count, key->reserved_preamble);

   binary.constants = bytes + info->rodata.offset;
   binary.constant_base = info->rodata.base_uniform;
   binary.constant_halves = info->rodata.size_16;
   binary.falls_off_end = key->no_stop;
   binary.secondary = key->secondary;
   return binary;
}
