/* SPDX-License-Identifier: MIT */

/* Holds agxc to what a driver expects of its back end, on a corpus.
 *
 *    contract EVERY [FOLDER]
 *
 * Every EVERYth shader is compiled with and without soft faults. The binary
 * must be the same twice and decode in Mesa's disassembler, and whatever the
 * driver is told that does not depend on the code must be what upstream says.
 */

#include <glob.h>

#include "agxc/nir.h"
#include "frontend/serialized.h"
#include "support/fail.h"
#include "upstream/disassemble.h"

#define EXIT_SKIP 77

#define SAME(field)                                                            \
   (ours->field == theirs->field ||                                            \
    agxc_fail(error, "%s is %" PRIu64 ", and upstream's is %" PRIu64, #field,  \
              (uint64_t)ours->field, (uint64_t)theirs->field))

static bool
same_binding(const struct agx_cf_binding *ours,
             const struct agx_cf_binding *theirs, struct agxc_error *error)
{
   return SAME(slot) && SAME(offset) && SAME(count) && SAME(cf_base) &&
          SAME(smooth) && SAME(perspective);
}

static bool
same_varyings(const struct agx_varyings_fs *ours,
              const struct agx_varyings_fs *theirs, struct agxc_error *error)
{
   if (!SAME(nr_cf) || !SAME(nr_bindings) || !SAME(reads_z))
      return false;

   for (unsigned i = 0; i < ours->nr_bindings; ++i) {
      if (!same_binding(&ours->bindings[i], &theirs->bindings[i], error))
         return false;
   }

   return true;
}

/* The fields left out are offsets, statistics, and the counts of registers,
 * uniforms, scratch and promoted texture and sampler states.
 */
static bool
same_info(const struct agx_shader_info *ours,
          const struct agx_shader_info *theirs, struct agxc_error *error)
{
   return SAME(stage) && SAME(local_size) && SAME(imageblock_stride) &&
          SAME(workgroup_size[0]) && SAME(workgroup_size[1]) &&
          SAME(workgroup_size[2]) && SAME(outputs) && SAME(reads_tib) &&
          SAME(early_fragment_tests) && SAME(nonzero_viewport) &&
          SAME(writes_layer_viewport) && SAME(writes_sample_mask) &&
          SAME(depth_layout) && SAME(tag_write_disable) &&
          SAME(disable_tri_merging) && SAME(uses_draw_id) &&
          SAME(uses_base_param) && SAME(uses_txf) && SAME(uses_sampler_heap) &&
          same_varyings(&ours->varyings.fs, &theirs->varyings.fs, error);
}

enum run {
   VALIDATED,
   PLAIN,
   UPSTREAM,
   RUNS
};

static bool
compile(const char *path, bool soft_fault, enum run run,
        struct agx_shader_part *part, struct agxc_error *error)
{
   struct agx_shader_key key;
   nir_shader *nir = agxc_load_capture(NULL, path, &key, error);
   if (!nir)
      return false;

   const struct agxc_options options = {
      .validate = run == VALIDATED,
      .skip_validation = run == PLAIN,
   };
   bool ok = true;

   key.dev.soft_fault = soft_fault;
   if (run == UPSTREAM)
      agx_compile_shader_nir(nir, &key, part);
   else
      ok = agxc_compile_nir(nir, &key, &options, part, error);

   ralloc_free(nir);
   return ok;
}

static bool
check_parts(const struct agx_shader_part parts[RUNS], FILE *sink,
            struct agxc_error *error)
{
   const struct agx_shader_part *ours = &parts[PLAIN];
   size_t size = ours->info.binary_size;

   if (size != parts[VALIDATED].info.binary_size ||
       (size && memcmp(ours->binary, parts[VALIDATED].binary, size) != 0))
      return agxc_fail(error, "two compiles give different bytes");

   if (!agxc_upstream_disassemble_part(ours, sink))
      return agxc_fail(error, "Mesa's disassembler reports an error");

   return same_info(&ours->info, &parts[UPSTREAM].info, error);
}

static bool
check_shader(const char *path, bool soft_fault, FILE *sink)
{
   struct agx_shader_part parts[RUNS] = {0};
   struct agxc_error error;
   bool ok = true;

   for (enum run run = 0; ok && run < RUNS; ++run)
      ok = compile(path, soft_fault, run, &parts[run], &error);

   ok = ok && check_parts(parts, sink, &error);
   if (!ok)
      printf("%s, soft_fault=%d: %s\n", path, soft_fault, error.message);

   for (enum run run = 0; run < RUNS; ++run)
      free(parts[run].binary);

   return ok;
}

static int
check_corpus(const char *pattern, size_t every)
{
   glob_t found;
   if (glob(pattern, 0, NULL, &found)) {
      printf("No shader matches %s\n", pattern);
      return EXIT_FAILURE;
   }

   FILE *sink = fopen("/dev/null", "w");
   unsigned checked = 0, failed = 0;

   for (size_t i = 0; i < found.gl_pathc; i += every) {
      checked++;
      failed += !check_shader(found.gl_pathv[i], false, sink) ||
                !check_shader(found.gl_pathv[i], true, sink);
   }

   printf("%u of %u shaders keep the contract\n", checked - failed, checked);
   fclose(sink);
   globfree(&found);
   return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int
main(int argc, char **argv)
{
   size_t every = argc == 2 || argc == 3 ? strtoul(argv[1], NULL, 10) : 0;
   if (!every) {
      fputs("Usage: contract EVERY [FOLDER]\n", stderr);
      return 2;
   }

   const char *shared = getenv("AGXC_SHARED");
   if (argc == 2 && !shared) {
      puts("Skipped: AGXC_SHARED does not name the corpus's folder");
      return EXIT_SKIP;
   }

   setlinebuf(stdout);
   glsl_type_singleton_init_or_ref();

   char *pattern = argc == 3
                      ? ralloc_asprintf(NULL, "%s/*/*.nir", argv[2])
                      : ralloc_asprintf(NULL, "%s/corpus/*/*.nir", shared);
   int status = check_corpus(pattern, every);

   ralloc_free(pattern);
   glsl_type_singleton_decref();
   return status;
}
