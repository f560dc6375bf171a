/* SPDX-License-Identifier: MIT */

/* All that the driver derives from a module keeps the module's hash. The code
 * that it adds around a shader has none, and is known by its name.
 */

#include "tools/driver/dumps.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "frontend/serialized.h"
#include "frontend/size_limits.h"
#include "support/fail.h"
#include "util/mesa-blake3.h"

static bool
has_suffix(const char *name, const char *suffix)
{
   const char *last = strrchr(name, *suffix);
   return last && !strcmp(last, suffix);
}

/* DRIVER_PARTS if the shader is no part of that stage */
static enum driver_part
find_part(const shader_info *info, const struct request_stage *stage)
{
   const char *name = info->name ? info->name : "";
   bool is_vertex = stage->stage == VK_SHADER_STAGE_VERTEX_BIT;
   bool is_fragment = stage->stage == VK_SHADER_STAGE_FRAGMENT_BIT;
   blake3_hash hash;

   if (info->internal) {
      if ((is_vertex && !strcmp(name, "VS prolog")) ||
          (is_fragment && !strcmp(name, "FS prolog")))
         return PART_PROLOG;

      return is_fragment && !strcmp(name, "FS epilog") ? PART_EPILOG
                                                       : DRIVER_PARTS;
   }

   _mesa_blake3_compute(stage->code.data, stage->code.size, hash);
   if (memcmp(hash, info->source_blake3, sizeof(hash)))
      return DRIVER_PARTS;

   if (stage->stage != VK_SHADER_STAGE_GEOMETRY_BIT)
      return PART_MAIN;

   return info->stage == MESA_SHADER_VERTEX ? PART_RASTER
          : has_suffix(name, "count")       ? PART_COUNT
                                            : PART_MAIN;
}

static bool
sort_dump(void *mem_ctx, const char *path,
          const struct pipeline_request *request, struct stage_dumps *stages,
          struct agxc_error *error)
{
   struct agx_shader_key key;
   struct blob_reader reader;
   struct agxc_bytes bytes;
   nir_shader *nir;

   if (!agxc_read_file(mem_ctx, path, AGXC_MAX_INPUT_BYTES, &bytes, error) ||
       !agxc_open_serialized(bytes, &key, &reader, error) ||
       !(nir = agxc_read_serialized_nir(NULL, &reader, error)))
      return agxc_fail(error, "in the driver's dump: %s", error->message);

   for (unsigned i = 0; i < request->stage_count; ++i) {
      enum driver_part part = find_part(&nir->info, &request->stages[i]);

      /* A stage that feeds tessellation, geometry or transform feedback is also
       * compiled as a compute shader, and a draw then runs only that.
       */
      if (part != DRIVER_PARTS && (!stages[i].parts[part].size ||
                                   nir->info.stage == MESA_SHADER_COMPUTE))
         stages[i].parts[part] = bytes;
   }

   ralloc_free(nir);
   return true;
}

bool
collect_dumps(void *mem_ctx, const char *folder,
              const struct pipeline_request *request,
              struct stage_dumps *stages, struct agxc_error *error)
{
   DIR *listing = opendir(folder);
   bool ok = listing || agxc_fail(error, "%s: %s", folder, strerror(errno));

   for (const struct dirent *entry; ok && (entry = readdir(listing));) {
      if (*entry->d_name != '.') {
         ok = sort_dump(
            mem_ctx, ralloc_asprintf(mem_ctx, "%s/%s", folder, entry->d_name),
            request, stages, error);
      }
   }

   if (listing)
      closedir(listing);

   for (unsigned i = 0; ok && i < request->stage_count; ++i) {
      ok = stages[i].parts[PART_MAIN].size ||
           agxc_fail(error, "the driver dumped nothing of it; is the driver "
                            "built on agxc?");
   }

   return ok;
}

void
remove_dump_folder(const char *folder)
{
   DIR *listing = opendir(folder);

   for (const struct dirent *entry; listing && (entry = readdir(listing));)
      unlinkat(dirfd(listing), entry->d_name, 0);

   if (listing)
      closedir(listing);

   rmdir(folder);
}
