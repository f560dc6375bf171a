/* SPDX-License-Identifier: MIT */

#include "tools/compile/batch.h"

#include <sys/wait.h>
#include <unistd.h>

#include "frontend/size_limits.h"
#include "support/fail.h"
#include "tools/compile/report.h"
#include "tools/compile/shaders.h"
#include "util/list.h"

#define BAR_WIDTH 30

/* A job from its start until it is reported, or the error that came instead */
struct pending {
   struct list_head link;
   struct job job;
   struct agxc_sandbox sandbox;
   bool running;
   struct agxc_outcome outcome;
};

struct batch {
   const struct settings *settings;
   struct report *report;

   struct list_head queue;
   unsigned running;

   /* In shaders. A file counts as one until it has been read. */
   unsigned done, total;
   bool has_bar;
};

static void
erase_bar(const struct batch *batch)
{
   if (batch->has_bar)
      fputs("\r\033[K", stderr);
}

static void
draw_bar(const struct batch *batch)
{
   static const char full[BAR_WIDTH + 1] = "##############################";

   if (batch->has_bar && batch->total > 1) {
      fflush(stdout);
      fprintf(stderr, "[%-*.*s] %u/%u", BAR_WIDTH,
              (int)((uint64_t)BAR_WIDTH * batch->done / batch->total), full,
              batch->done, batch->total);
   }
}

static void
report_finished(struct batch *batch)
{
   erase_bar(batch);

   list_for_each_entry_safe(struct pending, pending, &batch->queue, link) {
      if (pending->running)
         break;

      report_job(batch->report, &pending->job, &pending->outcome);
      list_del(&pending->link);
      ralloc_free(pending);
   }

   draw_bar(batch);
}

static void
finish(struct batch *batch, struct pending *pending)
{
   agxc_sandbox_finish(&pending->sandbox, pending, &pending->outcome);
   pending->running = false;
   batch->running--;
   batch->done++;
   report_finished(batch);
}

static void
wait_for_any(struct batch *batch)
{
   siginfo_t child = {0};
   struct pending *chosen = NULL;

   waitid(P_ALL, 0, &child, WEXITED | WNOWAIT);

   /* If the child is none of ours, the oldest job is as good as any. */
   list_for_each_entry(struct pending, pending, &batch->queue, link) {
      if (pending->running && (!chosen || pending->sandbox.pid == child.si_pid))
         chosen = pending;
   }

   finish(batch, chosen);
}

static struct pending *
enqueue(struct batch *batch)
{
   struct pending *pending = rzalloc(NULL, struct pending);

   pending->outcome.output.data = "";
   list_addtail(&pending->link, &batch->queue);
   return pending;
}

static void
enqueue_error(struct batch *batch, const struct agxc_error *error)
{
   enqueue(batch)->outcome.error = *error;
   batch->done++;
   report_finished(batch);
}

/* A label comes from the input, so its slashes must not become folders in an
 * output path. */
static char *
append_label(void *mem_ctx, const char *name, char separator, const char *label)
{
   if (!label)
      return ralloc_strdup(mem_ctx, name);

   char *result = ralloc_asprintf(mem_ctx, "%s%c%s", name, separator, label);

   for (char *slash = result + strlen(name); (slash = strchr(slash, '/'));)
      *slash = '_';

   return result;
}

/* The child has its own copy of `input`, which need not outlive this call. */
static void
start_job(struct batch *batch, const struct source *source,
          const struct agxc_input *input)
{
   while (batch->running >= batch->settings->jobs)
      wait_for_any(batch);

   struct pending *pending = enqueue(batch);
   const char *label = input ? input->label : NULL;

   pending->job = (struct job){
      .settings = batch->settings,
      .input = input,
      .builtin = input ? NULL : source->path,
      .key_path = input ? find_key_file(pending, source->path) : NULL,
      .place = input ? agxc_input_place(pending, input) : source->path,
      .name = cli_printable(pending,
                            append_label(pending, source->name, '#', label)),
      .output_name = append_label(pending, source->output_name, '.', label),
      .one_of_several = batch->total > 1,
   };

   agxc_sandbox_start(&pending->sandbox, job_task(&pending->job));
   pending->running = true;
   batch->running++;

   if (!pending->sandbox.pid)
      finish(batch, pending);
}

static void
read_source(void *mem_ctx, struct batch *batch, const struct source *source,
            struct util_dynarray *found)
{
   const struct settings *settings = batch->settings;
   struct agxc_error error;
   struct agxc_bytes bytes;

   bool read = agxc_read_file(mem_ctx, source->path, AGXC_MAX_INPUT_BYTES,
                              &bytes, &error);

   if (source->optional &&
       (!read || agxc_identify_input(bytes) == AGXC_INPUT_UNKNOWN))
      return;

   /* Its compiler or the driver may print. */
   if (read && batch->has_bar &&
       (agxc_is_spirv(bytes) || is_source(source->path, bytes)))
      erase_bar(batch);

   if (read &&
       translate_source(mem_ctx, source->path, &settings->compiling.language,
                        settings->listing, &bytes, &error))
      find_shaders(mem_ctx, settings, source, bytes, found);
   else
      append_error(found, source, &error);
}

/* For several shaders of one input, where -o names a file */
static void
refuse_one_output(void *mem_ctx, struct batch *batch,
                  const struct util_dynarray *found)
{
   const struct settings *settings = batch->settings;
   const struct found_shader *first = found->data;
   struct agxc_error error;

   if (util_dynarray_num_elements(found, struct found_shader) == 1) {
      agxc_fail(&error,
                "%s: error: the driver makes several programs of it; choose "
                "one with --part",
                agxc_input_place(mem_ctx, &first->input));
   } else if (first->input.module && first->input.module->has_all_stages) {
      agxc_fail(&error, "%s: error: %u entry points; choose one with --entry",
                first->input.file_name, first->input.module->entry_count);
   } else {
      agxc_find_one_shader(mem_ctx, first->input.file_name, first->input.bytes,
                           NULL, settings->compiling.load.names, &error);
   }

   agxc_fail(&error, "%s\nTo compile them all, give -o a folder: %s/",
             error.message, settings->output);
   enqueue_error(batch, &error);
}

/* Stages can be linked only among the files of one call. */
static void
start_files(struct batch *batch, const struct source *sources, unsigned count)
{
   void *mem_ctx = ralloc_context(NULL);
   bool takes_one = batch->settings->output && !batch->report->to_folder;
   struct util_dynarray found;

   util_dynarray_init(&found, mem_ctx);

   for (unsigned i = 0; i < count; ++i)
      read_source(mem_ctx, batch, &sources[i], &found);

   struct util_dynarray shaders =
      takes_one && found.size > sizeof(struct found_shader)
         ? found
         : lower_in_driver(mem_ctx, batch->settings, &found);

   if (takes_one && shaders.size > sizeof(struct found_shader)) {
      refuse_one_output(mem_ctx, batch, &found);
   } else {
      batch->total +=
         util_dynarray_num_elements(&shaders, struct found_shader) - count;

      util_dynarray_foreach(&shaders, struct found_shader, shader) {
         if (shader->error)
            enqueue_error(batch, shader->error);
         else
            start_job(batch, shader->source, &shader->input);
      }
   }

   ralloc_free(mem_ctx);
}

int
run_batch(const struct settings *settings, struct sources *sources)
{
   const char *terminal = getenv("TERM");
   struct batch batch = {
      .settings = settings,
      .report = begin_report(settings, sources),
      .total = util_dynarray_num_elements(&sources->list, struct source),
   };

   batch.has_bar = isatty(STDERR_FILENO) && !settings->compiling.trusted &&
                   !(terminal && !strcmp(terminal, "dumb"));
   list_inithead(&batch.queue);

   /* The built-ins come first. */
   const struct source *source = sources->list.data;
   unsigned left = batch.total;

   for (; left && source->is_builtin; --left)
      start_job(&batch, source++, NULL);

   unsigned together =
      !sources->has_folder && left <= MAX_PIPELINE_STAGES ? left : 1;

   for (; left; left -= together, source += together)
      start_files(&batch, source, together);

   while (batch.running)
      wait_for_any(&batch);

   erase_bar(&batch);
   return end_report(batch.report);
}
