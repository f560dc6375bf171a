/* SPDX-License-Identifier: MIT */

#include "tools/driver/honeykrisp.h"

#include <errno.h>
#include <signal.h>

#include "dump/key.h"
#include "spirv/lines.h"
#include "support/fail.h"
#include "tools/common/child.h"
#include "tools/driver/locate.h"

struct driver_run {
   struct pipeline_description pipeline;
   const struct driver_files *files;
   const char *folder;
   bool precise_math, keep_lines;
};

static char *
folder_of(void *mem_ctx, const char *path)
{
   return ralloc_strndup(mem_ctx, path, strrchr(path, '/') - path);
}

/* LD_PRELOAD cannot hold a path with a blank, so the shim is found by name. An
 * installed driver has the libraries that it needs in the same folder.
 */
static struct agxc_strings
driver_environment(void *mem_ctx, const struct driver_run *run)
{
   const char *inherited = getenv("LD_LIBRARY_PATH");
   const char *const settings[] = {
      ralloc_asprintf(mem_ctx, "LD_LIBRARY_PATH=%s%s%s",
                      folder_of(mem_ctx, run->files->shim),
                      inherited && *inherited ? ":" : "",
                      inherited ? inherited : ""),
      ralloc_asprintf(mem_ctx, "LD_PRELOAD=%s",
                      strrchr(run->files->shim, '/') + 1),
      ralloc_asprintf(mem_ctx, "AGXC_DUMP=%s", run->folder),
      run->precise_math ? "AGXC_PRECISE_MATH=true" : "AGXC_PRECISE_MATH",
      run->keep_lines ? "AGXC_SOURCE_LINES=true" : "AGXC_SOURCE_LINES",
      "MESA_SHADER_CACHE_DISABLE=true",
      "AGX_MESA_DEBUG",
      "AGXC_BACKEND",
      "AGXC_BACKEND_LOG",
      "AGXC_DISABLE",
      "AGXC_DUMP_UNPROCESSED",
      "AGXC_EXPERIMENTAL",
      "AGXC_PREPROCESS",
   };

   return (struct agxc_strings){
      ralloc_memdup(mem_ctx, settings, sizeof(settings)), ARRAY_SIZE(settings)};
}

static bool
ask_driver(const struct driver_run *run, struct agxc_error *error)
{
   const struct pipeline_description *pipeline = &run->pipeline;
   const char *command[] = {run->files->helper, run->files->library};
   const struct child_program helper = {
      .command = {command, ARRAY_SIZE(command)},
      .settings = driver_environment(pipeline->mem_ctx, run),
      .output_fd = REPLY_FD,
      .advice = "build or install agxc again",
   };
   struct pipeline_reply reply;
   struct blob request;

   blob_init(&request);
   write_request(&request, &pipeline->request);

   struct agxc_bytes bytes = {(const char *)request.data, request.size};
   bool ran = run_child_program(pipeline->mem_ctx, &helper, &bytes, error);

   blob_finish(&request);

   if (!ran || bytes.size != sizeof(reply)) {
      agxc_fail(error,
                "the driver did not finish (%s). It trusts its input: "
                "spirv-val says whether that is valid",
                ran ? "its reply is cut short" : error->message);
      return fail_in_stages(pipeline, 0, error);
   }

   memcpy(&reply, bytes.data, sizeof(reply));
   *error = reply.error;
   return reply.succeeded || fail_in_stages(pipeline, reply.stage, error);
}

static bool
run_driver(const void *data, struct agxc_progress *progress,
           struct blob *result, struct agxc_error *error)
{
   const struct driver_run *run = data;
   const struct pipeline_description *pipeline = &run->pipeline;
   struct stage_dumps dumps[MAX_PIPELINE_STAGES] = {0};

   agxc_enter_phase(progress, AGXC_PHASE_LOWERING);

   if (!ask_driver(run, error))
      return false;

   if (!collect_dumps(pipeline->mem_ctx, run->folder, &pipeline->request, dumps,
                      error))
      return fail_in_stages(pipeline, 0, error);

   for (unsigned i = 0; i < pipeline->stages->count * DRIVER_PARTS; ++i) {
      struct agxc_bytes dump = dumps[i / DRIVER_PARTS].parts[i % DRIVER_PARTS];

      blob_write_uint32(result, dump.size);
      blob_write_bytes(result, dump.data, dump.size);
   }

   return true;
}

static bool
run_in_sandbox(struct driver_run *run, const struct compiling *compiling,
               struct agxc_outcome *outcome, struct agxc_error *error)
{
   void *mem_ctx = run->pipeline.mem_ctx;
   const char *temporary = getenv("TMPDIR");
   char *folder = ralloc_asprintf(mem_ctx, "%s/agxc-XXXXXX",
                                  temporary && *temporary ? temporary : "/tmp");
   struct agxc_sandbox sandbox;
   sigset_t interrupt, before;

   /* Control-C ends the child at once, and this process after it has tidied. */
   sigemptyset(&interrupt);
   if (!compiling->trusted)
      sigaddset(&interrupt, SIGINT);
   sigprocmask(SIG_BLOCK, &interrupt, &before);

   run->folder = mkdtemp(folder);

   if (run->folder) {
      const struct agxc_task task = {
         run_driver,
         run,
         agxc_input_place(mem_ctx, run->pipeline.stages->inputs[0]),
         compiling->timeout,
         compiling->trusted,
      };

      agxc_sandbox_start(&sandbox, task);
      agxc_sandbox_finish(&sandbox, mem_ctx, outcome);
      remove_dump_folder(folder);
   } else {
      agxc_fail(error, "cannot make a folder like %s: %s", folder,
                strerror(errno));
   }

   sigprocmask(SIG_SETMASK, &before, NULL);
   return run->folder || fail_in_stages(&run->pipeline, 0, error);
}

static bool
wants_soft_faults(struct agxc_strings key_fields)
{
   struct agx_shader_key key = {0};
   struct agxc_error checked;

   for (unsigned i = 0; i < key_fields.count; ++i)
      agxc_set_key_field(key_fields.items[i], &key, &checked);

   return key.dev.soft_fault;
}

bool
lower_in_honeykrisp(void *mem_ctx, const struct stage_list *stages,
                    const struct driver_options *options,
                    const struct compiling *compiling, bool keep_lines,
                    struct stage_dumps *dumps, struct agxc_error *error)
{
   struct driver_run run = {
      {mem_ctx, stages, options},
      .precise_math = compiling->load.precise_math,
   };
   struct pipeline_request *request = &run.pipeline.request;
   struct agxc_outcome outcome;
   struct blob_reader reader;

   if (!describe_pipeline(&run.pipeline, compiling->load.specializations,
                          error))
      return false;

   request->state.soft_faults = wants_soft_faults(compiling->load.key_fields);
   request->seconds =
      compiling->timeout ? compiling->timeout : AGXC_DEFAULT_TIMEOUT_SECONDS;

   for (unsigned i = 0; keep_lines && i < stages->count; ++i)
      run.keep_lines |= agxc_spirv_has_lines(stages->inputs[i]->module);

   run.files = locate_driver(error);
   if (!run.files)
      return fail_in_stages(&run.pipeline, 0, error);

   if (!run_in_sandbox(&run, compiling, &outcome, error))
      return false;

   fwrite(outcome.diagnostics.data, 1, outcome.diagnostics.size, stderr);
   *error = outcome.error;
   blob_reader_init(&reader, outcome.result.data, outcome.result.size);

   for (unsigned i = 0; outcome.succeeded && i < stages->count * DRIVER_PARTS;
        ++i) {
      struct agxc_bytes *dump =
         &dumps[i / DRIVER_PARTS].parts[i % DRIVER_PARTS];

      dump->size = blob_read_uint32(&reader);
      dump->data = blob_read_bytes(&reader, dump->size);
   }

   return outcome.succeeded;
}
