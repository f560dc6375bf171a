/* SPDX-License-Identifier: MIT */

/* Compiles through the drivers' entry points, as a driver does.
 *
 *    replay THREADS [FILE...]
 *
 * Every thread compiles every shader, each starting at another one, and all
 * must get the same result. It prints a hash of each. Without files it takes
 * the probes, which are preprocessed too.
 */

#include "asahi/compiler/agx_debug.h"
#include "c11/threads.h"
#include "compiler/nir/nir_builder.h"
#include "driver/cache_key.h"
#include "frontend/serialized.h"
#include "probes.h"
#include "util/mesa-blake3.h"

#define MAX_THREADS 16

struct shader {
   nir_shader *nir;
   struct agx_shader_key key;
   blake3_hash results[MAX_THREADS];
};

struct worker {
   struct util_dynarray *shaders;
   unsigned index, count;
};

static void
compile(const struct shader *shader, blake3_hash result)
{
   nir_shader *nir = nir_shader_clone(NULL, shader->nir);
   struct agx_shader_key key = shader->key;
   struct agx_shader_part part;
   struct mesa_blake3 hash;

   if (!nir->info.io_lowered)
      agx_preprocess_nir(nir);

   agx_compile_shader_nir(nir, &key, &part);

   /* The drivers' caches store the information as bytes, padding and all. */
   _mesa_blake3_init(&hash);
   _mesa_blake3_update(&hash, &part.info, sizeof(part.info));
   _mesa_blake3_update(&hash, part.binary, part.info.binary_size);
   _mesa_blake3_final(&hash, result);

   free(part.binary);
   ralloc_free(nir);
}

static int
work(void *data)
{
   const struct worker *worker = data;
   struct shader *shaders = util_dynarray_begin(worker->shaders);
   size_t count = util_dynarray_num_elements(worker->shaders, struct shader);

   for (size_t i = 0; i < count; ++i) {
      struct shader *shader =
         &shaders[(i + worker->index * count / worker->count) % count];

      compile(shader, shader->results[worker->index]);
   }

   return 0;
}

static void
add_probe(struct util_dynarray *shaders, nir_shader *nir)
{
   if (nir) {
      struct shader shader = {nir, probe_key(nir)};

      ralloc_steal(shaders->mem_ctx, nir);
      util_dynarray_append(shaders, shader);
   }
}

static bool
make_volatile(UNUSED nir_builder *b, nir_intrinsic_instr *intr,
              UNUSED void *data)
{
   if (intr->intrinsic != nir_intrinsic_load_global)
      return false;

   nir_intrinsic_set_access(intr, ACCESS_VOLATILE);
   return true;
}

static void
add_probes(struct util_dynarray *shaders)
{
   for (unsigned op = 0; op < nir_num_intrinsics; ++op)
      add_probe(shaders, probe_intrinsic(op));

   nir_shader *pinned = probe_alu(nir_op_iadd, 32);
   ASSERTED bool has_loads =
      nir_shader_intrinsics_pass(pinned, make_volatile, nir_metadata_all, NULL);
   assert(has_loads);

   add_probe(shaders, pinned);
   add_probe(shaders, probe_fragmentation());
   add_probe(shaders, probe_alu(nir_op_fcos, 32));
   add_probe(shaders, probe_alu(nir_op_idiv, 64));
   add_probe(shaders,
             probe_subgroup(nir_intrinsic_reduce, 64, nir_op_imul, 8, true));
}

static void
add_file(struct util_dynarray *shaders, const char *path)
{
   struct shader shader;
   struct agxc_error error;

   shader.nir = agxc_load_capture(shaders->mem_ctx, path, &shader.key, &error);
   if (!shader.nir) {
      fprintf(stderr, "%s\n", error.message);
      exit(1);
   }

   util_dynarray_append(shaders, shader);
}

static bool
report(const struct shader *shader, unsigned threads)
{
   char text[BLAKE3_HEX_LEN];
   bool same = true;

   for (unsigned i = 1; i < threads; ++i)
      same &= !memcmp(shader->results[i], shader->results[0], BLAKE3_OUT_LEN);

   _mesa_blake3_format(text, shader->results[0]);
   printf("result %s\n", same ? text : "differs between threads");
   return same;
}

int
main(int argc, char **argv)
{
   unsigned count = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
   struct worker workers[MAX_THREADS];
   thrd_t threads[MAX_THREADS];
   struct util_dynarray shaders;
   bool same = true;

   if (count < 1 || count > MAX_THREADS) {
      fprintf(stderr, "Usage: replay THREADS [FILE...]\n");
      return 2;
   }

   glsl_type_singleton_init_or_ref();
   util_dynarray_init(&shaders, ralloc_context(NULL));

   for (int i = 2; i < argc; ++i)
      add_file(&shaders, argv[i]);
   if (argc == 2)
      add_probes(&shaders);

   for (unsigned i = 0; i < count; ++i) {
      workers[i] = (struct worker){&shaders, i, count};
      if (thrd_create(&threads[i], work, &workers[i]) != thrd_success)
         return 1;
   }

   for (unsigned i = 0; i < count; ++i)
      thrd_join(threads[i], NULL);

   util_dynarray_foreach(&shaders, struct shader, shader)
      same &= report(shader, count);

   printf("cache key %" PRIx64 "\n", agxc_cache_key());
   printf("disk cache %s\n", agx_get_compiler_debug() ? "off" : "on");
   ralloc_free(shaders.mem_ctx);
   glsl_type_singleton_decref();
   return !same;
}
