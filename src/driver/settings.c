/* SPDX-License-Identifier: MIT */

#include "driver/settings.h"

#include "c11/threads.h"
#include "driver/cache_key.h"
#include "driver/upstream.h"
#include "support/fail.h"
#include "util/hash_table.h"
#include "util/u_debug.h"

static const struct debug_named_value flag_names[] = {
   {"atomics", AGXC_DBG_ATOMICS, "Load and store atomically with atomics"},
   {"demand", AGX_DBG_DEMAND, "Use no more registers than the peak demand"},
   {"internal", AGX_DBG_INTERNAL, "Report on the driver's own shaders too"},
   {"noopt", AGX_DBG_NOOPT, "Skip the optimiser"},
   {"nopreamble", AGX_DBG_NOPREAMBLE, "Move nothing into a preamble"},
   {"nopromote", AGX_DBG_NOPROMOTE, "Keep constants out of uniforms"},
   {"nosched", AGX_DBG_NOSCHED, "Skip the scheduler"},
   {"novalidate", AGX_DBG_NOVALIDATE, "Skip validation in a debug build"},
   {"shaderdb", AGX_DBG_SHADERDB, "Print a line of statistics a shader"},
   {"shaders", AGX_DBG_SHADERS, "Print the final NIR and the assembly"},
   {"spill", AGX_DBG_SPILL, "Spill all that can be spilled"},
   {"validate", AGXC_DBG_VALIDATE, "Validate in a release build too"},
   {"verbose", AGX_DBG_VERBOSE, "With shaders, print after every pass"},
   {"wait", AGX_DBG_WAIT, "Wait at once for each load and store"},
   DEBUG_NAMED_VALUE_END,
};

static const char *
get_text(const char *name)
{
   const char *text = os_get_option_cached(name);

   return text && *text ? text : NULL;
}

/* To go on with the wrong back end would mislead whoever compares the two. */
static struct agxc_hash_range
get_range(const char *name, struct agxc_hash_range otherwise)
{
   const char *text = get_text(name);
   struct agxc_hash_range range;
   struct agxc_error error;

   if (!text)
      return otherwise;

   if (agxc_parse_hash_range(text, &range, &error)) {
      if (agxc_upstream || agxc_range_is_full(range))
         return range;

      agxc_fail(&error, "this driver is built with agxc alone");
   }

   fprintf(stderr, "agxc: %s: %s\n", name, error.message);
   _Exit(EXIT_FAILURE);
}

static struct agxc_driver_settings process_settings;

static void
read_settings(void)
{
   struct agxc_hash_range compile = get_range("AGXC_BACKEND", AGXC_ALL_HASHES);

   /* Preprocessing is the same for every partial range, and so are the hashes
    * of what it gives.
    */
   struct agxc_hash_range preprocess =
      get_range("AGXC_PREPROCESS",
                agxc_range_is_full(compile) ? compile : AGXC_NO_HASHES);

   process_settings = (struct agxc_driver_settings){
      .flags = debug_get_flags_option("AGX_MESA_DEBUG", flag_names, 0),
      .dump_folders[AGXC_STEP_PREPROCESS] = get_text("AGXC_DUMP_UNPROCESSED"),
      .dump_folders[AGXC_STEP_COMPILE] = get_text("AGXC_DUMP"),
      .ranges[AGXC_STEP_PREPROCESS] = preprocess,
      .ranges[AGXC_STEP_COMPILE] = compile,
      .choice_log = get_text("AGXC_BACKEND_LOG"),
      .disable = get_text("AGXC_DISABLE"),
      .experimental = get_text("AGXC_EXPERIMENTAL"),
      .precise_math = debug_get_bool_option("AGXC_PRECISE_MATH", false),
   };
}

const struct agxc_driver_settings *
agxc_driver_settings(void)
{
   /* util_call_once's relaxed flag would not order the settings on Arm. */
   static once_flag once = ONCE_FLAG_INIT;

   call_once(&once, read_settings);
   return &process_settings;
}

uint64_t
agxc_cache_key(void)
{
   const struct agxc_driver_settings *settings = agxc_driver_settings();
   uint64_t flags = settings->flags;
   uint32_t hash = flags ? _mesa_hash_data(&flags, sizeof(flags)) : 0;

   if (settings->disable)
      hash = _mesa_hash_data_with_seed(settings->disable,
                                       strlen(settings->disable), hash + 1);
   if (settings->experimental)
      hash = _mesa_hash_data_with_seed(
         settings->experimental, strlen(settings->experimental), hash + 2);

   if (!agxc_range_is_full(settings->ranges[AGXC_STEP_PREPROCESS]) ||
       !agxc_range_is_full(settings->ranges[AGXC_STEP_COMPILE]))
      hash = _mesa_hash_data_with_seed(settings->ranges,
                                       sizeof(settings->ranges), hash + 3);

   /* A new log then gets every shader, even those that the program caches. */
   if (settings->choice_log)
      hash = _mesa_hash_data_with_seed(settings->choice_log,
                                       strlen(settings->choice_log), hash + 4);

   /* The one setting that changes results has a bit of its own. */
   return (uint64_t)(hash << 1 | settings->precise_math) << 32;
}

bool
agxc_driver_reports(const struct agxc_driver_settings *settings,
                    const nir_shader *nir, uint64_t flag)
{
   return (settings->flags & flag) &&
          (!nir->info.internal || (settings->flags & AGX_DBG_INTERNAL));
}

static const char *
disabled_passes(void *mem_ctx, uint64_t flags, const char *list)
{
   static const struct {
      uint64_t flag;
      const char *pass;
   } switches[] = {
      {AGX_DBG_NOOPT, "optimize"},
      {AGX_DBG_NOPREAMBLE, "preamble"},
      {AGX_DBG_NOPROMOTE, "promote_constants"},
      {AGX_DBG_NOSCHED, "schedule"},
   };

   for (unsigned i = 0; i < ARRAY_SIZE(switches); ++i) {
      if (flags & switches[i].flag) {
         list = list ? ralloc_asprintf(mem_ctx, "%s,%s", list, switches[i].pass)
                     : switches[i].pass;
      }
   }

   return list;
}

struct agxc_options
agxc_driver_options(void *mem_ctx, const struct agxc_driver_settings *settings,
                    const nir_shader *nir)
{
   uint64_t flags = settings->flags;

   /* Honeykrisp's copies by block store work only with a preamble. */
   if (nir->info.internal)
      flags &= ~(uint64_t)AGX_DBG_NOPREAMBLE;

   struct agxc_options options = {
      .disable = disabled_passes(mem_ctx, flags, settings->disable),
      .experimental = settings->experimental,
      .register_budget = flags & AGX_DBG_SPILL ? 1 : 0,
      .tight_registers = flags & AGX_DBG_DEMAND,
      .wait_early = flags & AGX_DBG_WAIT,
      .explicit_atomics = flags & AGXC_DBG_ATOMICS,
      .validate = flags & AGXC_DBG_VALIDATE,
      .skip_validation = flags & AGX_DBG_NOVALIDATE,
   };

   if (agxc_driver_reports(settings, nir, AGX_DBG_SHADERS) &&
       (flags & AGX_DBG_VERBOSE))
      options.print_after = "all";

   return options;
}
