/* SPDX-License-Identifier: MIT */

/* The functions through which Mesa's drivers compile. */

#include "compat/multisampled_stores.h"
#include "compiler/nir/matrices.h"
#include "compiler/nir/nir_builder.h"
#include "compiler/target/occupancy.h"
#include "driver/listing.h"
#include "driver/settings.h"
#include "driver/upstream.h"
#include "dump/log.h"

/* The drivers only ask whether this is zero. If not, OpenGL keeps no disk
 * cache, which would hide shaders from a dump and mix up their binaries.
 */
uint64_t
agx_get_compiler_debug(void)
{
   const struct agxc_driver_settings *settings = agxc_driver_settings();

   return settings->flags | (settings->dump_folders[AGXC_STEP_PREPROCESS] ||
                             settings->dump_folders[AGXC_STEP_COMPILE] ||
                             settings->disable || settings->experimental);
}

struct agx_occupancy
agx_occupancy_for_register_count(unsigned halfregs)
{
   return agxc_occupancy_for_registers(halfregs);
}

static void
report_failure(const nir_shader *nir, const char *dump,
               const struct agxc_error *error)
{
   fprintf(stderr, "agxc: cannot compile %s shader \"%s\": %s\n",
           _mesa_shader_stage_to_string(nir->info.stage),
           nir->info.name ? nir->info.name : "", error->message);

   if (dump)
      fprintf(stderr, "agxc: agx_compile replays it from %s\n", dump);
   else
      fprintf(stderr, "agxc: set AGXC_DUMP to a folder to save the shader\n");
}

/* The drivers pass NULL for the parts that a geometry shader does not need. */
void
agx_preprocess_nir(nir_shader *nir)
{
   if (!nir)
      return;

   /* There is no key yet. */
   void *mem_ctx = ralloc_context(NULL);
   bool is_agxc = agxc_choose(mem_ctx, AGXC_STEP_PREPROCESS, nir,
                              &(struct agx_shader_key){0})
                     .is_agxc;
   ralloc_free(mem_ctx);

   if (!is_agxc) {
      agxc_upstream->preprocess(nir);
      return;
   }

   /* The driver's own passes would crash on matrices that are left, and Mesa's
    * back end takes none.
    */
   struct agxc_error error;
   if (!agxc_nir_check_matrices(nir, &error)) {
      report_failure(nir, NULL, &error);
      abort();
   }

   /* The drivers' own shaders were written for the usual precision. */
   if (agxc_driver_settings()->precise_math && !nir->info.internal)
      agxc_lower_precise_math(nir);

   agxc_preprocess_nir(nir);
}

static bool
compile_with_agxc(void *mem_ctx, nir_shader *nir,
                  const struct agx_shader_key *key, struct agx_shader_part *out,
                  struct agxc_error *error)
{
   const struct agxc_driver_settings *settings = agxc_driver_settings();
   bool print = agxc_driver_reports(settings, nir, AGX_DBG_SHADERS);
   struct agxc_options options = agxc_driver_options(mem_ctx, settings, nir);

   /* Other threads' shaders must not interleave with this one. */
   if (print) {
      flockfile(stdout);
      agxc_log_shader(stdout, nir, key);
      fflush(stdout);
   }

   bool compiled = agxc_compile_nir(nir, key, &options, out, error);

   if (print && compiled) {
      /* With no header, so that the log holds each shader once. */
      fputs("; final NIR\n", stdout);
      nir_print_function_body(nir_shader_get_entrypoint(nir), stdout);
      agxc_print_listing(stdout, out);
      fflush(stdout);
   }

   if (print)
      funlockfile(stdout);

   if (compiled && agxc_driver_reports(settings, nir, AGX_DBG_SHADERDB)) {
      agx2_stats_fprintf(stderr, _mesa_shader_stage_to_abbrev(nir->info.stage),
                         &out->info.stats);
   }

   return compiled;
}

static bool
remove_use(UNUSED nir_builder *b, nir_intrinsic_instr *intr, UNUSED void *data)
{
   if (intr->intrinsic != nir_intrinsic_use)
      return false;

   nir_instr_remove(&intr->instr);
   return true;
}

/* Our preprocessing leaves operations that only our selection takes, such as
 * whole shuffles and the `use` that keeps a volatile load. So Mesa's has to
 * follow it. Of that, only the handling of a fragment shader's side effects
 * must not be repeated after the driver's lowering, and it skips a shader that
 * claims to have none.
 */
static void
compile_with_upstream(nir_shader *nir, struct agx_shader_key *key,
                      struct agx_shader_part *out)
{
   if (!agxc_range_is_empty(
          agxc_driver_settings()->ranges[AGXC_STEP_PREPROCESS])) {
      bool writes_memory = nir->info.writes_memory;

      NIR_PASS(_, nir, nir_shader_intrinsics_pass, remove_use,
               nir_metadata_control_flow, NULL);
      nir->info.writes_memory = false;
      agxc_upstream->preprocess(nir);
      nir->info.writes_memory = writes_memory;
   }

   agxc_upstream->compile(nir, key, out);
}

/* A failed compile leaves the NIR half lowered, so a copy is kept for Mesa's
 * back end. Without that there is no way on: the drivers have no path for a
 * failure, and would run whatever they were given.
 */
static void
compile_or_fall_back(void *mem_ctx, nir_shader *nir, struct agx_shader_key *key,
                     const char *dump, struct agx_shader_part *out)
{
   nir_shader *copy = agxc_upstream ? nir_shader_clone(mem_ctx, nir) : NULL;
   struct agxc_error error;

   if (compile_with_agxc(mem_ctx, nir, key, out, &error))
      return;

   report_failure(nir, dump, &error);
   if (!copy)
      abort();

   fputs("agxc: Mesa's own back end compiles it instead\n", stderr);
   nir_shader_replace(nir, copy);
   compile_with_upstream(nir, key, out);
}

void
agx_compile_shader_nir(nir_shader *nir, struct agx_shader_key *key,
                       struct agx_shader_part *out)
{
   void *mem_ctx = ralloc_context(NULL);

#ifdef AGXC_IN_MESA
   agxc_lower_forgotten_multisampled_stores(nir);
#endif

   /* First, so that the dump is there if the compiler crashes */
   struct agxc_choice choice =
      agxc_choose(mem_ctx, AGXC_STEP_COMPILE, nir, key);

   if (choice.is_agxc)
      compile_or_fall_back(mem_ctx, nir, key, choice.dump, out);
   else
      compile_with_upstream(nir, key, out);

   ralloc_free(mem_ctx);
}
