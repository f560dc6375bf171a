/* SPDX-License-Identifier: MIT */

/* A miscompile for the bisection to find. Linked into a driver with ld's
 * --wrap, it turns atomic additions into maxima, in the step of agxc's that
 * SPOILED_STEP names.
 */

#include "agxc/nir.h"
#include "compiler/nir/nir_builder.h"

__typeof__(agxc_preprocess_nir) __real_agxc_preprocess_nir,
   __wrap_agxc_preprocess_nir;
__typeof__(agxc_compile_nir) __real_agxc_compile_nir, __wrap_agxc_compile_nir;

static bool
spoil_atomic(UNUSED nir_builder *b, nir_intrinsic_instr *intr,
             UNUSED void *data)
{
   if (intr->intrinsic != nir_intrinsic_global_atomic ||
       nir_intrinsic_atomic_op(intr) != nir_atomic_op_iadd)
      return false;

   nir_intrinsic_set_atomic_op(intr, nir_atomic_op_umax);
   return true;
}

static void
spoil(nir_shader *nir, const char *step)
{
   const char *spoiled = getenv("SPOILED_STEP");

   if (spoiled && !strcmp(spoiled, step))
      nir_shader_intrinsics_pass(nir, spoil_atomic, nir_metadata_all, NULL);
}

void
__wrap_agxc_preprocess_nir(nir_shader *nir)
{
   spoil(nir, "preprocess");
   __real_agxc_preprocess_nir(nir);
}

bool
__wrap_agxc_compile_nir(nir_shader *nir, const struct agx_shader_key *key,
                        const struct agxc_options *options,
                        struct agx_shader_part *out, struct agxc_error *error)
{
   spoil(nir, "compile");
   return __real_agxc_compile_nir(nir, key, options, out, error);
}
