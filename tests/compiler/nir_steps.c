/* SPDX-License-Identifier: MIT */

#include "nir_steps.h"

#include "compiler/nir/passes.h"
#include "compiler/nir/preprocess.h"
#include "compiler/pipeline.h"
#include "util/u_debug.h"

static void
rank(struct agxc_nir_state *state)
{
   agxc_nir_rank(nir_shader_get_entrypoint(state->nir),
                 state->key->dev.soft_fault);
}

static void
fuse_multiplies(struct agxc_nir_state *state)
{
   agxc_nir_fuse_multiplies(nir_shader_get_entrypoint(state->nir));
}

static const struct {
   const char *name;

   /* One of these is set. */
   void (*on_state)(struct agxc_nir_state *state);
   bool (*on_shader)(nir_shader *nir);
   bool (*on_impl)(nir_function_impl *impl);
} steps[] = {
   {"constant_branches", .on_shader = agxc_nir_remove_constant_branches},
   {"lower", agxc_nir_lower},
   {"bounded_loads", agxc_nir_speculate_bounded_loads},
   {"implied_conditions", .on_shader = agxc_nir_decide_implied_conditions},
   {"simplify", agxc_nir_simplify},
   {"uniform_subgroups", agxc_nir_uniform_subgroups},
   {"tables", agxc_nir_search_tables},
   {"reroll", agxc_nir_reroll},
   {"unroll", agxc_nir_unroll_partly},
   {"addresses", agxc_nir_lower_addresses},
   {"rank", rank},
   {"dot_products", .on_impl = agxc_nir_rewrite_dot_products},
   {"distribute", .on_impl = agxc_nir_distribute},
   {"fuse_multiplies", fuse_multiplies},
   {"reassociate", agxc_nir_reassociate},
   {"finish", agxc_nir_finish},
};

nir_shader *
shim_nir(struct shim *shim)
{
   return shim_compilation(shim)->nir;
}

bool
shim_run_nir_steps(struct shim *shim, const char *names)
{
   nir_shader *nir = shim_nir(shim);
   bool progress = false;
   struct agxc_nir_state state = {
      .nir = nir,
      .key = shim_compilation(shim)->key,
      .scratch = shim,
      .survey = agxc_nir_survey(nir),
   };

   for (unsigned i = 0; i < ARRAY_SIZE(steps); i++) {
      if (!comma_separated_list_contains(names, steps[i].name))
         continue;

      if (steps[i].on_state)
         steps[i].on_state(&state);
      else if (steps[i].on_shader)
         progress |= steps[i].on_shader(nir);
      else
         progress |= steps[i].on_impl(nir_shader_get_entrypoint(nir));
   }

   nir_validate_shader(nir, names);
   return progress;
}

unsigned
shim_rank_of_result(struct shim *shim)
{
   nir_foreach_block(block, nir_shader_get_entrypoint(shim_nir(shim))) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

         if (intr->intrinsic == nir_intrinsic_export_agx)
            return agxc_rank_of(nir_get_scalar(intr->src[0].ssa, 0));
      }
   }

   UNREACHABLE("the shader exports nothing");
}

unsigned
shim_estimate_size(struct shim *shim)
{
   unsigned size = 0;

   nir_foreach_block(block, nir_shader_get_entrypoint(shim_nir(shim)))
      size += agxc_nir_estimate_size(block);

   return size;
}
