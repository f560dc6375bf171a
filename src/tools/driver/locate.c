/* SPDX-License-Identifier: MIT */

#include "tools/driver/locate.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/fail.h"
#include "tools/common/child.h"

/* The first of two places under a folder that has the file, or NULL */
static const char *
find_file(void *mem_ctx, const char *folder, const char *first,
          const char *second, const char *name)
{
   const char *places[] = {first, second};
   char resolved[PATH_MAX];

   for (unsigned i = 0; i < ARRAY_SIZE(places); ++i) {
      if (realpath(
             ralloc_asprintf(mem_ctx, "%s/%s/%s", folder, places[i], name),
             resolved))
         return ralloc_strdup(mem_ctx, resolved);
   }

   return NULL;
}

/* scripts/agx_compile names a program that builds the driver and prints its
 * folder, so that only an input that needs the driver waits for it.
 */
static const char *
run_builder(void *mem_ctx, const char *program, struct agxc_error *error)
{
   const struct child_program builder = {
      .command = {&program, 1},
      .output_fd = STDOUT_FILENO,
      .advice = "AGXC_DRIVER_BUILDER names it",
   };
   struct agxc_bytes output = {""};

   return run_child_program(mem_ctx, &builder, &output, error)
             ? ralloc_strndup(mem_ctx, output.data, strcspn(output.data, "\n"))
             : NULL;
}

static bool
search(void *mem_ctx, struct driver_files *files, struct agxc_error *error)
{
   const char *named = getenv("AGXC_DRIVER");
   const char *builder = getenv("AGXC_DRIVER_BUILDER");
   char own[PATH_MAX] = "";

   if (!realpath("/proc/self/exe", own))
      return agxc_fail(error, "cannot find agx_compile's folder without /proc");

   *strrchr(own, '/') = '\0';

   const char *folder =
      named && *named ? named
      : builder && *builder
         ? run_builder(mem_ctx, builder, error)
         : ralloc_asprintf(mem_ctx, "%s/" HELPERS_FROM_COMMANDS, own);
   if (!folder)
      return false;

   /* Each is either where it is installed, or where it is built. */
   *files = (struct driver_files){
      find_file(mem_ctx, own, HELPERS_FROM_COMMANDS, "vulkan", "agx_pipeline"),
      find_file(mem_ctx, folder, ".", "src/asahi/vulkan", "libvulkan_asahi.so"),
      find_file(mem_ctx, folder, ".", "src/asahi/drm-shim",
                "libasahi_noop_drm_shim.so"),
   };

   if ((!files->library || !files->shim) && folder == named) {
      return agxc_fail(error,
                       "AGXC_DRIVER names %s, which has no Honeykrisp with "
                       "Mesa's no-op device",
                       named);
   }

   if (!files->library || !files->shim) {
      return agxc_fail(
         error,
         "this shader needs the Honeykrisp driver, which is not installed. In "
         "agxc's source folder, run: scripts/install --driver %.*s",
         (int)(strrchr(own, '/') ? strrchr(own, '/') - own : 0), own);
   }

   return files->helper ||
          agxc_fail(error, "agx_pipeline is not built or not installed");
}

const struct driver_files *
locate_driver(struct agxc_error *error)
{
   static struct driver_files files;
   static struct agxc_error failure;
   static void *mem_ctx;
   static bool found;

   if (!mem_ctx) {
      mem_ctx = ralloc_context(NULL);
      found = search(mem_ctx, &files, &failure);
   }

   *error = failure;
   return found ? &files : NULL;
}
