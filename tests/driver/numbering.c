/* SPDX-License-Identifier: MIT */

/* A dump numbers its values afresh, and must still give the driver's bytes. */

#include "agxc/nir.h"
#include "compiler/nir/nir_builder.h"

static struct agx_shader_part
compile_sum(bool reversed)
{
   nir_builder b = nir_builder_init_simple_shader(MESA_SHADER_COMPUTE,
                                                  &agx_nir_options, "t");
   nir_def *sum = NULL;
   struct agx_shader_part part;

   for (unsigned i = 1; i <= 3; ++i) {
      nir_def *term = nir_load_global(&b, 1, 64, nir_imm_int64(&b, i << 20));
      sum = sum ? nir_iadd(&b, sum, term) : term;
   }

   nir_store_global(&b, nir_imm_int(&b, 1), sum);
   agx_preprocess_nir(b.shader);
   nir_index_ssa_defs(b.impl);

   nir_foreach_instr(instr, nir_start_block(b.impl)) {
      nir_def *def = nir_instr_def(instr);

      if (def && reversed)
         def->index = b.impl->ssa_alloc - 1 - def->index;
   }

   agx_compile_shader_nir(b.shader, &(struct agx_shader_key){0}, &part);
   ralloc_free(b.shader);
   return part;
}

int
main(void)
{
   glsl_type_singleton_init_or_ref();

   struct agx_shader_part a = compile_sum(false), b = compile_sum(true);
   bool same = a.info.binary_size == b.info.binary_size &&
               !memcmp(a.binary, b.binary, a.info.binary_size);

   if (!same)
      fputs("the binary depends on the numbers of NIR's values\n", stderr);

   free(a.binary);
   free(b.binary);
   glsl_type_singleton_decref();
   return !same;
}
