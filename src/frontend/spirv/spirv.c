/* SPDX-License-Identifier: MIT */

#include "agxc/nir.h"
#include "compat/pin_loads.h"
#include "compat/unroll.h"
#include "compat/validate.h"
#include "compat/vector_casts.h"
#include "compiler/nir/matrices.h"
#include "compiler/spirv/spirv_info.h"
#include "frontend/spirv/control_flow.h"
#include "frontend/spirv/images.h"
#include "frontend/spirv/lower.h"
#include "frontend/spirv/opencl.h"
#include "frontend/spirv/places.h"
#include "frontend/spirv/prints.h"
#include "kernel/run.h"
#include "support/fail.h"

static const struct spirv_to_nir_options vulkan_options = {
   .environment = NIR_SPIRV_VULKAN,
   .ubo_addr_format = nir_address_format_64bit_global_32bit_offset,
   .ssbo_addr_format = nir_address_format_64bit_global_32bit_offset,
   .phys_ssbo_addr_format = nir_address_format_64bit_global,
   .push_const_addr_format = nir_address_format_32bit_offset,
   .shared_addr_format = nir_address_format_32bit_offset,
   .min_ubo_alignment = 16,
   .min_ssbo_alignment = 16,
};

static const struct spirv_to_nir_options opencl_options = {
   .environment = NIR_SPIRV_OPENCL,
   .global_addr_format = nir_address_format_62bit_generic,
   .shared_addr_format = nir_address_format_62bit_generic,
   .temp_addr_format = nir_address_format_62bit_generic,
   .constant_addr_format = nir_address_format_64bit_global,

   /* Otherwise Mesa drops printf in silence, and we could not refuse it. */
   .printf = true,
};

struct diagnosis {
   const struct agxc_rewritten_spirv *rewritten;

   /* NULL for Vulkan */
   const struct agxc_opencl *opencl;

   struct agxc_error *error;
};

/* From a byte of what Mesa read to one of the user's module, or 0 */
static size_t
original_offset(const struct agxc_rewritten_spirv *rewritten,
                const struct agxc_opencl *opencl, size_t offset)
{
   if (opencl)
      offset = agxc_opencl_original_offset(opencl->module, offset);

   return offset / 4 < rewritten->word_count
             ? rewritten->origins[offset / 4] * sizeof(uint32_t)
             : 0;
}

static void
restore_offsets(nir_shader *nir, const struct agxc_rewritten_spirv *rewritten,
                const struct agxc_opencl *opencl)
{
   nir_foreach_function_impl(impl, nir) {
      nir_foreach_block_unstructured(block, impl)
      {
         nir_foreach_instr(instr, block) {
            uint32_t *offset = &nir_instr_get_debug_info(instr)->spirv_offset;
            *offset = *offset ? original_offset(rewritten, opencl, *offset) : 0;
         }
      }
   }
}

/* Mesa's message is a heading, its own source line in a debug build, the cause
 * and then the place.
 */
static void
keep_cause(void *data, enum nir_spirv_debug_level level, size_t offset,
           const char *message)
{
   const struct diagnosis *diagnosis = data;
   const char *cause = message;

   if (level != NIR_SPIRV_DEBUG_LEVEL_ERROR)
      return;

   const struct agxc_opencl *opencl = diagnosis->opencl;
   const struct agxc_rewritten_spirv *rewritten = diagnosis->rewritten;
   offset = original_offset(rewritten, opencl, offset);

   do {
      cause += strcspn(cause, "\n");
      cause += strspn(cause, "\n ");
   } while (!strncmp(cause, "In file ", strlen("In file ")));

   if (opencl &&
       agxc_explain_missing_builtin(opencl, cause, diagnosis->error)) {
      agxc_fail(diagnosis->error, "byte %zu: %s", offset,
                diagnosis->error->message);
   } else if (offset) {
      agxc_fail(diagnosis->error, "invalid or unsupported: %.*s",
                (int)strcspn(cause, "\n"), cause);
      agxc_spirv_fail(rewritten->source, &rewritten->source->words[offset / 4],
                      diagnosis->error, diagnosis->error->message);
   } else {
      agxc_fail(diagnosis->error, "invalid or unsupported SPIR-V: %.*s",
                (int)strcspn(cause, "\n"), cause);
   }
}

/* `words` are the rewritten module's, under any numbering of the ids. For a
 * kernel, this also opens OpenCL's library.
 */
static nir_shader *
translate(struct agxc_rewritten_spirv *rewritten, const uint32_t *words,
          const struct agxc_spirv_request *request,
          struct agxc_opencl **library, struct agxc_error *error)
{
   const struct agxc_spirv_entry *entry = request->entry;
   struct agxc_strings specializations = request->specializations;
   struct nir_spirv_specialization *values = rzalloc_array(
      rewritten, struct nir_spirv_specialization, specializations.count);

   /* Mesa takes the first value for an id, and users expect the last. */
   for (unsigned i = 0; i < specializations.count; ++i) {
      if (!agxc_parse_specialization(
             rewritten->source, specializations.items[i],
             &values[specializations.count - 1 - i], error))
         return NULL;
   }

   const struct agxc_opencl *opencl = *library =
      entry->is_kernel
         ? agxc_open_opencl(rewritten, words, rewritten->word_count,
                            &opencl_options)
         : NULL;
   struct diagnosis diagnosis = {rewritten, opencl, error};
   struct spirv_to_nir_options options =
      entry->is_kernel ? opencl_options : vulkan_options;

   options.debug.func = keep_cause;
   options.debug.private_data = &diagnosis;
   options.skip_os_break_in_debug_build = true;
   options.ignore_replacement = true;
   options.printf |= request->keep_prints;
   options.debug_info = request->keep_offsets;
   options.clc_shader = opencl ? opencl->declarations : NULL;

   agxc_fail(error, "invalid SPIR-V");
   return spirv_to_nir(
      opencl ? opencl->module->words : words,
      opencl ? opencl->module->word_count : rewritten->word_count, values,
      specializations.count,
      entry->is_kernel ? MESA_SHADER_KERNEL : MESA_SHADER_COMPUTE, entry->name,
      &options, &agx_nir_options);
}

static bool
settle_workgroup_size(nir_shader *nir, const uint32_t asked[3],
                      struct agxc_error *error)
{
   uint16_t *own = nir->info.workgroup_size;
   uint32_t size[3] = {own[0], own[1], own[2]};

   if (nir->info.stage == MESA_SHADER_COMPUTE && !(own[0] && own[1] && own[2]))
      return agxc_fail(error, "the workgroup size is 0 or missing");

   nir->info.workgroup_size_variable = !own[0] && !asked[0];
   if (nir->info.workgroup_size_variable)
      return true;

   if (!agxc_settle_workgroup_size(size, asked, error))
      return false;

   for (unsigned axis = 0; axis < 3; ++axis)
      own[axis] = size[axis];

   return true;
}

static void
inline_calls(nir_shader *nir)
{
   if (nir->info.stage == MESA_SHADER_KERNEL) {
      /* The hardware's calls are not used, whatever the source asks for. */
      nir_foreach_function(function, nir) {
         function->dont_inline = false;
         function->should_inline = true;
      }
   }

   NIR_PASS(_, nir, agxc_nir_inline_with_places);
   NIR_PASS(_, nir, nir_opt_copy_prop);
   NIR_PASS(_, nir, agxc_nir_opt_deref);

   /* Calls to what is not defined keep their declarations, for the error. */
   nir_foreach_function_safe(function, nir) {
      if (function->impl && !function->is_entrypoint)
         exec_node_remove(&function->node);
   }

   NIR_PASS(_, nir, nir_lower_variable_initializers,
            nir_var_shader_temp | nir_var_mem_shared);
   NIR_PASS(_, nir, nir_lower_global_vars_to_local);
}

/* Casts and whole copies hide which elements of a variable are touched. */
static bool
expose_elements(nir_shader *nir, bool is_laid_out)
{
   bool exposed = false;

   NIR_PASS(exposed, nir, agxc_nir_opt_deref);
   if (is_laid_out)
      NIR_PASS(exposed, nir, nir_opt_memcpy);

   NIR_PASS(exposed, nir, nir_split_var_copies);
   NIR_PASS(exposed, nir, nir_lower_var_copies);

   /* A member that must stay in memory should not keep the others there. */
   NIR_PASS(exposed, nir, nir_split_struct_vars, nir_var_function_temp);
   return exposed;
}

/* An array leaves memory only once its indices are constants. */
static bool
resolve_indices(nir_shader *nir)
{
   bool resolved = false;

   NIR_PASS(resolved, nir, nir_opt_constant_folding);
   NIR_PASS(resolved, nir, nir_opt_dead_cf);
   NIR_PASS(resolved, nir, nir_opt_remove_phis);

   /* Loop analysis finds a counter only where no move stands in its way. */
   NIR_PASS(resolved, nir, nir_opt_copy_prop);
   NIR_PASS(resolved, nir, nir_opt_dce);

   /* An if that only chooses a value becomes a select. A chain of guards with
    * nothing left in them then dies at once, rather than one in each round.
    */
   NIR_PASS(resolved, nir, nir_opt_peephole_select,
            &(nir_opt_peephole_select_options){.limit = 0});
   NIR_PASS(resolved, nir, nir_opt_loop);
   NIR_PASS(resolved, nir, agxc_nir_unroll_loops);
   return resolved;
}

void
agxc_promote_variables(nir_shader *nir, bool is_laid_out)
{
   /* A promoted variable may be the index or the pointer into another. */
   for (bool changed = true; changed;) {
      changed = expose_elements(nir, is_laid_out);
      NIR_PASS(changed, nir, nir_lower_vars_to_ssa);
      changed |= resolve_indices(nir);
   }

   NIR_PASS(_, nir, nir_remove_dead_variables,
            nir_var_function_temp | nir_var_shader_temp | nir_var_mem_shared |
               nir_var_mem_constant,
            NULL);
}

static bool
is_native_atomic(const nir_instr *instr, const void *data)
{
   nir_atomic_op op = nir_intrinsic_atomic_op(nir_instr_as_intrinsic(instr));
   return nir_atomic_op_type(op) != nir_type_float;
}

bool
agxc_lower_spirv(nir_shader *nir, const struct agxc_spirv_request *request,
                 struct agxc_kernel *kernel, struct agxc_error *error)
{
   const struct agxc_spirv_entry *entry = request->entry;

   if (request->precise_math && entry->is_kernel)
      NIR_PASS(_, nir, agxc_expose_precise_functions);

   inline_calls(nir);

   bool prints = request->keep_prints && nir->info.uses_printf;

   if ((prints && !agxc_lower_prints(nir, error)) ||
       !agxc_nir_check_matrices(nir, error))
      return false;

   NIR_PASS(_, nir, agxc_nir_lower_matrices);
   NIR_PASS(_, nir, agxc_nir_pin_loads);

   /* Before constants are folded, which would hide exp in exp2 */
   if (request->precise_math)
      agxc_lower_precise_math(nir);

   agxc_promote_variables(nir, false);

   if (prints)
      agxc_narrow_printed_floats(nir);

   if (!agxc_check_supported(nir, request->keep_images, error))
      return false;

   nir_remove_non_entrypoints(nir);

   const nir_lower_compute_system_values_options system_values = {
      .global_id_is_32bit = true,
   };
   NIR_PASS(_, nir, nir_lower_system_values);
   NIR_PASS(_, nir, nir_lower_compute_system_values, &system_values);
   NIR_PASS(_, nir, nir_lower_memory_model);

   /* Push constants come before images, and OpenCL's layouts have none. */
   if ((!entry->is_kernel && !agxc_lower_vulkan(nir, kernel, error)) ||
       (request->keep_images &&
        !agxc_lower_images(nir, request, kernel, error)))
      return false;

   if (entry->is_kernel)
      agxc_lower_opencl(nir, request->module, entry, kernel);

   if (prints)
      agxc_add_print_buffer(nir, kernel);

   NIR_PASS(_, nir, nir_lower_atomics, is_native_atomic);
   nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
   return true;
}

nir_shader *
agxc_translate_spirv(void *mem_ctx, const struct agxc_spirv_request *request,
                     struct agxc_error *error)
{
   if (request->keep_prints &&
       !agxc_check_print_operands(request->module, error))
      return NULL;

   const struct agxc_spirv_entry *entry = request->entry;
   struct agxc_rewritten_spirv *rewritten = agxc_rewrite_spirv(
      mem_ctx, request->module, entry, AGXC_MAX_CONSTANT_BYTES, error);
   if (!rewritten)
      return NULL;

   struct agxc_opencl *opencl;
   nir_shader *nir = translate(rewritten, agxc_compact_spirv_ids(rewritten),
                               request, &opencl, error);

   /* Mesa's message may quote ids, which should be those of the source. */
   if (!nir) {
      ralloc_free(
         translate(rewritten, rewritten->words, request, &opencl, error));
      return NULL;
   }

   ralloc_steal(mem_ctx, nir);
   if (request->keep_offsets)
      restore_offsets(nir, rewritten, opencl);

   if (!agxc_check_variable_sizes(nir, error) ||
       !agxc_build_control_flow(nir, rewritten, entry, error) ||
       !agxc_validate_nir(nir, NULL, error) ||
       !settle_workgroup_size(nir, request->workgroup_size, error))
      return NULL;

   NIR_PASS(_, nir, agxc_resolve_constant_pointers, rewritten);

   if (opencl &&
       !agxc_define_opencl_builtins(opencl, nir, request->global_offset, error))
      return NULL;

   ralloc_free(rewritten);

   nir->info.name = ralloc_strdup(nir, entry->name);
   nir->info.api_subgroup_size = AGXC_SIM_LANES;
   nir->info.min_subgroup_size = AGXC_SIM_LANES;
   nir->info.max_subgroup_size = AGXC_SIM_LANES;
   return nir;
}
