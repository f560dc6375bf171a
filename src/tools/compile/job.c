/* SPDX-License-Identifier: MIT */

#include "tools/compile/job.h"

#include "agxc/timing.h"
#include "builtins/compile.h"
#include "dump/key.h"
#include "kernel/transfer.h"
#include "support/fail.h"
#include "tools/compile/bisect.h"
#include "tools/compile/listing.h"

#define MODEL_SEEDS      4
#define MODEL_STEP_LIMIT 200000

static bool
load_builtin(const struct job *job, struct agxc_shader *shader,
             struct agxc_error *error)
{
   const struct agxc_strings *fields =
      &job->settings->compiling.load.key_fields;

   shader->kernel = agxc_create_kernel();
   shader->key = agxc_standalone_key();
   shader->nir = agxc_build_builtin(job->builtin, shader->kernel, error);
   if (!shader->nir)
      return fail_builtin(job->builtin, error);

   ralloc_steal(shader->kernel, shader->nir);

   for (unsigned i = 0; i < fields->count; ++i)
      agxc_set_key_field(fields->items[i], &shader->key, error);

   shader->source = nir_shader_clone(shader->kernel, shader->nir);
   agxc_prepare_kernel(shader->kernel, shader->nir, &shader->key);
   return true;
}

static bool
load(const struct job *job, struct agxc_progress *progress,
     struct agxc_shader *shader, struct agxc_error *error)
{
   struct agxc_load_options options = job->settings->compiling.load;
   options.key_path = job->key_path;
   options.keep_source = job->settings->check || job->settings->model;
   options.keep_lines = job->settings->listing;

   /* The driver has seen to that, in a dump that it made of a module. */
   if (job->input && job->input->module && job->input->kind != AGXC_INPUT_SPIRV)
      options.precise_math = false;

   return job->builtin
             ? load_builtin(job, shader, error)
             : agxc_load_shader(job->input, &options, progress, shader, error);
}

static void
keep_annotation(const struct agxc_annotation *annotation, void *data)
{
   util_dynarray_append((struct util_dynarray *)data, *annotation);
}

static void
print_views(const struct job *job, const struct agxc_kernel *kernel,
            const struct util_dynarray *annotations)
{
   const struct settings *settings = job->settings;

   if (job->one_of_several &&
       (settings->layout || settings->assembly || settings->listing))
      printf(ASSEMBLY_COMMENT " %s\n", job->name);

   if (settings->layout)
      print_layout(kernel);

   if (settings->assembly)
      print_assembly(kernel);

   if (settings->listing)
      print_listing(kernel, annotations,
                    job->builtin ? NULL : job->input->module);

   if (settings->graph)
      print_graph(kernel, job->name);
}

static struct agxc_checker *
create_checker(const struct job *job, const struct agxc_shader *shader,
               struct agxc_check_options *options)
{
   bool is_kernel = job->builtin || job->input->kind == AGXC_INPUT_SPIRV;

   options->kernel = is_kernel ? shader->kernel : NULL;
   return agxc_checker_create(shader->source, options);
}

/* The inputs are the checker's, which depend only on the incoming shader, so
 * two compilers' figures for a shader can be compared.
 */
static struct model_stats
model(const struct job *job, const struct agxc_shader *shader,
      const struct agx_shader_part *part)
{
   const struct agxc_timing_model standard = agxc_timing_default_model();
   const uint16_t *size = part->info.workgroup_size;
   struct agxc_check_options options = {0};
   struct agxc_checker *checker = create_checker(job, shader, &options);
   double cycles = 0, groups = 0;

   for (unsigned seed = 0; seed < MODEL_SEEDS; ++seed) {
      struct agxc_timing timing = {standard};
      const struct agxc_sim_launch launch = {
         .step_limit = MODEL_STEP_LIMIT,
         .timings = &timing,
         .timing_count = 1,
      };
      struct agxc_error ignored;

      if (agxc_check_simulate(checker, part, &shader->key, seed, &launch, NULL,
                              &ignored)) {
         cycles += timing.total.cycles;
         groups += timing.simd_groups;
      }
   }

   agxc_checker_destroy(checker);

   struct agxc_occupancy occupancy =
      agxc_timing_occupancy(&standard, part->info.nr_gprs,
                            size[0] * size[1] * size[2], part->info.local_size);

   return (struct model_stats){
      occupancy.threads,
      groups > 0 ? (uint32_t)MIN2(ceil(cycles / groups), STAT_MISSING - 1)
                 : STAT_MISSING,
   };
}

struct bisection {
   const struct job *job;
   struct agxc_progress *progress;
   struct agxc_checker *checker;

   /* As they were before the first compile */
   const nir_shader *nir;
   const struct agx_shader_key *key;
};

static enum trial_result
try_without(const char *disable, void *data)
{
   const struct bisection *bisection = data;
   struct agxc_options options = bisection->job->settings->compiling.compiler;
   nir_shader *nir = nir_shader_clone(NULL, bisection->nir);
   enum agxc_verdict verdict = AGXC_VERDICT_INCONCLUSIVE;
   struct agxc_check_result result;
   struct agx_shader_part part;

   options.disable = disable;
   options.print_after = options.print_before = NULL;
   agxc_enter_phase(bisection->progress, AGXC_PHASE_COMPILING);

   if (agxc_compile_nir(nir, bisection->key, &options, &part, NULL)) {
      agxc_enter_phase(bisection->progress, AGXC_PHASE_CHECKING);
      verdict =
         agxc_check(bisection->checker, nir, &part, bisection->key, &result);
      free(part.binary);
   }

   ralloc_free(nir);
   return verdict == AGXC_VERDICT_PASS       ? TRIAL_PASSES
          : agxc_verdict_is_failure(verdict) ? TRIAL_FAILS
                                             : TRIAL_UNKNOWN;
}

static void
check(struct bisection bisection, const struct agxc_shader *shader,
      const struct agx_shader_part *part, struct job_result *result)
{
   const struct job *job = bisection.job;
   struct agxc_check_options options = {
      .seeds = job->settings->seeds,
      .first_seed = job->settings->first_seed,
   };

   bisection.checker = create_checker(job, shader, &options);
   result->verdict = agxc_check(bisection.checker, shader->nir, part,
                                &shader->key, &result->check);

   if (job->settings->bisect && agxc_verdict_is_failure(result->verdict)) {
      fprintf(stderr, "%s: bisect: %s\n", job->name,
              bisect_passes(shader->kernel,
                            job->settings->compiling.compiler.disable,
                            try_without, &bisection));
   }

   agxc_checker_destroy(bisection.checker);
}

static bool
compile(const struct job *job, struct agxc_progress *progress,
        struct agxc_shader *shader, struct job_result *result,
        struct agxc_error *error)
{
   const struct settings *settings = job->settings;
   struct agxc_options options = settings->compiling.compiler;
   struct util_dynarray annotations;
   struct agx_shader_part part;

   util_dynarray_init(&annotations, shader->kernel);
   result->pass_times =
      rzalloc_array(shader->kernel, uint64_t, agxc_pass_count());

   if (settings->time_passes)
      options.pass_times = result->pass_times;

   if (settings->listing) {
      options.annotate = keep_annotation;
      options.annotate_data = &annotations;
   }

   const struct bisection bisection = {
      job,
      progress,
      .nir = settings->bisect ? nir_shader_clone(shader->kernel, shader->nir)
                              : NULL,
      .key = &shader->key,
   };

   bool ok =
      agxc_compile_shader(shader, job->place, &options, progress, &part, error);

   if (ok) {
      result->stats = part.info.stats;
      result->stage = part.info.stage;
      print_views(job, shader->kernel, &annotations);
   }

   if (ok && settings->check) {
      agxc_enter_phase(progress, AGXC_PHASE_CHECKING);
      check(bisection, shader, &part, result);
   }

   if (ok && settings->model) {
      agxc_enter_phase(progress, AGXC_PHASE_CHECKING);
      result->model = model(job, shader, &part);
   }

   return ok;
}

static bool
run_job(const void *data, struct agxc_progress *progress, struct blob *blob,
        struct agxc_error *error)
{
   const struct job *job = data;
   struct job_result result = {0};
   struct agxc_shader shader;

   /* Without this, a crash would lose the last pass's output in the buffer. */
   if (job->settings->compiling.compiler.print_after ||
       job->settings->compiling.compiler.print_before)
      setlinebuf(stdout);

   bool ok = load(job, progress, &shader, error) &&
             compile(job, progress, &shader, &result, error);
   if (ok) {
      blob_write_bytes(blob, &result, sizeof(result));
      agxc_write_kernel(blob, shader.kernel);
      blob_write_bytes(blob, result.pass_times,
                       agxc_pass_count() * sizeof(uint64_t));
   }

   agxc_free_kernel(shader.kernel);
   return ok;
}

struct agxc_task
job_task(const struct job *job)
{
   return (struct agxc_task){
      .run = run_job,
      .data = job,
      .name = job->place,
      .timeout = job->settings->compiling.timeout,
      .trusted = job->settings->compiling.trusted,
   };
}

void
read_job_result(struct agxc_bytes bytes, struct job_result *result)
{
   struct blob_reader reader;

   blob_reader_init(&reader, bytes.data, bytes.size);
   blob_copy_bytes(&reader, result, sizeof(*result));
   result->kernel = agxc_read_kernel(&reader);
   result->pass_times =
      ralloc_array(result->kernel, uint64_t, agxc_pass_count());
   blob_copy_bytes(&reader, result->pass_times,
                   agxc_pass_count() * sizeof(uint64_t));
}
