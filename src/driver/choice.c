/* SPDX-License-Identifier: MIT */

#include "driver/choice.h"

#include <errno.h>

#include "driver/kernels.h"
#include "driver/settings.h"
#include "dump/dump.h"

#define LONGEST_LOGGED_NAME 100

/* A line is one write to a file in append mode, so threads and processes can
 * share the log, and a crash loses none of it.
 */
static void
log_choice(enum agxc_step step, uint64_t hash, struct agxc_choice choice,
           const char *stage, const char *name)
{
   const char *path = agxc_driver_settings()->choice_log;
   if (!path)
      return;

   FILE *file = fopen(path, "ae");
   if (!file) {
      fprintf(stderr, "agxc: AGXC_BACKEND_LOG: %s: %s\n", path,
              strerror(errno));
      return;
   }

   fprintf(file, "%s\t%016" PRIx64 "\t%s\t%s\t%s\t",
           step == AGXC_STEP_COMPILE ? "compile" : "preprocess", hash,
           choice.is_agxc ? "agxc" : "upstream", stage,
           choice.dump ? strrchr(choice.dump, '/') + 1 : "-");

   /* The name is the program's, and must not end the field or the line. */
   for (unsigned i = 0; name && name[i] && i < LONGEST_LOGGED_NAME; ++i)
      fputc(name[i] >= ' ' && name[i] <= '~' ? name[i] : '?', file);

   fputc('\n', file);
   fclose(file);
}

/* The program goes on if its shader cannot be dumped. */
static const char *
dump_shader(void *mem_ctx, const char *folder, const nir_shader *nir,
            const struct agx_shader_key *key)
{
   struct agxc_error error;
   const char *path = agxc_store_dump(mem_ctx, folder, nir, key, &error);

   if (!path)
      fprintf(stderr, "agxc: AGXC_DUMP: %s\n", error.message);

   return path;
}

struct agxc_choice
agxc_choose(void *mem_ctx, enum agxc_step step, const nir_shader *nir,
            const struct agx_shader_key *key)
{
   const struct agxc_driver_settings *settings = agxc_driver_settings();
   struct agxc_hash_range range = settings->ranges[step];
   bool partial = !agxc_range_is_full(range) && !agxc_range_is_empty(range);
   uint64_t hash =
      partial || settings->choice_log ? agxc_shader_hash(nir, key) : 0;

   struct agxc_choice choice = {.is_agxc = agxc_range_has(range, hash)};
   const char *folder = settings->dump_folders[step];

   if (folder && (choice.is_agxc || !partial))
      choice.dump = dump_shader(mem_ctx, folder, nir, key);

   log_choice(step, hash, choice, _mesa_shader_stage_to_abbrev(nir->info.stage),
              nir->info.name);
   return choice;
}

bool
agxc_chooses_shared_part(enum agxc_step step, const char *name)
{
   struct agxc_choice choice = {
      .is_agxc = agxc_range_has(agxc_driver_settings()->ranges[step], 0),
   };

   if (name)
      log_choice(step, 0, choice, "-", name);

   return choice.is_agxc;
}

bool
agxc_chooses_own_kernels(void)
{
   return agxc_chooses_shared_part(AGXC_STEP_COMPILE,
                                   "the drivers' precompiled kernels");
}
