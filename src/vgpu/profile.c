/* SPDX-License-Identifier: MIT */

#include "vgpu/profile.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "util/u_debug.h"
#include "vgpu/stage.h"

struct agxc_vgpu_profile {
   FILE *file;

   /* Of struct agxc_timing: what every stage's timings start from */
   struct util_dynarray models;

   /* Of struct totals, by the shader's name */
   struct hash_table *shaders;
};

/* A shader's sums under the first model, with its last run's occupancy */
struct totals {
   struct agxc_vgpu_shader *shader;
   struct agxc_timing timing;
};

static _Noreturn void
refuse(const char *variable, const char *cause)
{
   fprintf(stderr, "virtual GPU: %s: %s\n", variable, cause);
   _exit(2);
}

/* Semicolons separate the models. */
static void
read_models(struct agxc_vgpu_profile *profile, const char *text)
{
   do {
      size_t length = strcspn(text, ";");
      struct agxc_timing timing = {.model = agxc_timing_default_model()};
      struct agxc_error error;

      if (!agxc_timing_set(&timing.model, ralloc_strndup(profile, text, length),
                           &error))
         refuse("AGXC_VGPU_TIMING", error.message);

      util_dynarray_append(&profile->models, timing);
      text += length;
   } while (*text++);
}

void
agxc_vgpu_init_profile(struct agxc_vgpu *gpu)
{
   const char *path = getenv("AGXC_VGPU_PROFILE");
   if (!path)
      return;

   struct agxc_vgpu_profile *profile = rzalloc(NULL, struct agxc_vgpu_profile);

   /* Each row is one write, so that processes can share the file. */
   profile->file = fopen(path, "ae");
   if (!profile->file)
      refuse("AGXC_VGPU_PROFILE", strerror(errno));

   util_dynarray_init(&profile->models, profile);
   read_models(profile, debug_get_option("AGXC_VGPU_TIMING", ""));
   profile->shaders = _mesa_string_hash_table_create(profile);

   /* What the caches hold depends on the order of the work. */
   gpu->settings.simulator.host_threads = 1;
   gpu->profile = profile;
}

void
agxc_vgpu_begin_timing(struct agxc_vgpu_stage *stage)
{
   const struct agxc_vgpu_profile *profile = stage->gpu->profile;
   if (!profile)
      return;

   struct agxc_timing *timings =
      ralloc_memdup(NULL, profile->models.data, profile->models.size);

   timings->instrs =
      rzalloc_array(timings, struct agxc_timing_usage,
                    agxc_sim_instr_count(stage->shader->program));
   stage->launch.timings = timings;
   stage->launch.timing_count =
      util_dynarray_num_elements(&profile->models, struct agxc_timing);

   /* A program may change this between launches. */
   stage->launch.sample = debug_get_num_option("AGXC_VGPU_SAMPLE", 0);
}

static void
write_row(const struct agxc_vgpu_stage *stage, FILE *file)
{
   static const char *const stages[] = {
      [AGXC_SIM_COMPUTE] = "compute",
      [AGXC_SIM_VERTEX] = "vertex",
      [AGXC_SIM_FRAGMENT] = "fragment",
   };
   const struct agxc_timing *timings = stage->launch.timings;

   fprintf(file, "%d\t%" PRIu64 "\t%s\t%s\t%.0f\t%u\t%u\t%s\t%.3f",
           (int)getpid(), stage->number, stages[stage->stage],
           stage->shader->name, timings->simd_groups, timings->registers,
           timings->occupancy.threads, agxc_timing_bottleneck(timings),
           timings->total.busy[AGXC_TIMING_MATRIX] /
              MAX2(timings->total.cycles, 1));

   for (unsigned m = 0; m < stage->launch.timing_count; m++)
      fprintf(file, "\t%.0f", timings[m].elapsed);

   fputc('\n', file);
   fflush(file);
}

static void
add_to_shader(struct agxc_vgpu_profile *profile,
              struct agxc_vgpu_shader *shader, const struct agxc_timing *timing)
{
   unsigned count = agxc_sim_instr_count(shader->program);

   /* A name covers main alone, so preambles may differ under it. */
   char *key = ralloc_asprintf(profile, "%s-%u", shader->name, count);
   struct hash_entry *entry = _mesa_hash_table_search(profile->shaders, key);

   if (entry) {
      ralloc_free(key);
   } else {
      struct totals *totals = rzalloc(profile, struct totals);

      totals->shader = shader;
      totals->timing.instrs =
         rzalloc_array(totals, struct agxc_timing_usage, count);
      shader->references++;
      entry = _mesa_hash_table_insert(profile->shaders, key, totals);
   }

   agxc_timing_accumulate(&((struct totals *)entry->data)->timing, timing,
                          count);
}

void
agxc_vgpu_end_timing(struct agxc_vgpu_stage *stage)
{
   struct agxc_timing *timings = stage->launch.timings;

   if (timings && timings->simd_groups) {
      stage->gpu->cycles += timings->elapsed;
      write_row(stage, stage->gpu->profile->file);
      add_to_shader(stage->gpu->profile, stage->shader, timings);
   }

   ralloc_free(timings);
}

void
agxc_vgpu_finish_profile(const struct agxc_vgpu *gpu)
{
   if (!gpu->profile)
      return;

   hash_table_foreach(gpu->profile->shaders, entry) {
      const struct totals *totals = entry->data;
      char name[sizeof(totals->shader->name) + sizeof(".profile")];
      snprintf(name, sizeof(name), "%s.profile", totals->shader->name);

      FILE *file = agxc_vgpu_open_report(gpu, name, "a");
      if (file) {
         agxc_sim_print_profile(totals->shader->program, &totals->timing, file);
         fclose(file);
      }
   }
}
