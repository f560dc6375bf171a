/* SPDX-License-Identifier: MIT */

/* What the environment asks of the compiler inside a driver. */

#pragma once

#include "agxc/nir.h"
#include "asahi/compiler/agx_debug.h"
#include "driver/choice.h"
#include "driver/hash_range.h"

/* Our additions to enum agx_compiler_dbg */
#define AGXC_DBG_VALIDATE BITFIELD64_BIT(32)
#define AGXC_DBG_ATOMICS  BITFIELD64_BIT(33)

struct agxc_driver_settings {
   /* AGX_MESA_DEBUG */
   uint64_t flags;

   /* AGXC_DUMP_UNPROCESSED and AGXC_DUMP, or NULL */
   const char *dump_folders[AGXC_NUM_STEPS];

   /* AGXC_PREPROCESS and AGXC_BACKEND */
   struct agxc_hash_range ranges[AGXC_NUM_STEPS];

   /* AGXC_BACKEND_LOG, or NULL */
   const char *choice_log;

   /* AGXC_DISABLE and AGXC_EXPERIMENTAL, or NULL */
   const char *disable, *experimental;

   /* AGXC_PRECISE_MATH */
   bool precise_math;
};

/* Read from the environment on the first call. A choice of back end that cannot
 * be honoured ends the process.
 */
const struct agxc_driver_settings *agxc_driver_settings(void);

/* Whether AGX_DBG_SHADERS or AGX_DBG_SHADERDB applies to this shader. */
bool agxc_driver_reports(const struct agxc_driver_settings *settings,
                         const nir_shader *nir, uint64_t flag);

struct agxc_options
agxc_driver_options(void *mem_ctx, const struct agxc_driver_settings *settings,
                    const nir_shader *nir);
