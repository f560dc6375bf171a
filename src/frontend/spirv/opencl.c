/* SPDX-License-Identifier: MIT */

/* The argument block holds the kernel's parameters in order, laid out as the
 * members of an OpenCL C struct would be. A pointer's top two bits tell its
 * address space, so that a generic pointer can be resolved at run time.
 */

#include "agxc/nir_builtins.h"
#include "frontend/spirv/lower.h"
#include "frontend/spirv/opencl_builtins.h"

#define GENERIC_MODES                                                          \
   (nir_var_shader_temp | nir_var_function_temp | nir_var_mem_shared |         \
    nir_var_mem_global)

/* What nir_address_format_62bit_generic puts above a threadgroup offset */
#define SHARED_POINTER_TAG BITFIELD_BIT(30)

static enum agxc_argument_kind
parameter_kind(const struct agxc_spirv_module *module, uint32_t parameter)
{
   uint32_t type = agxc_spirv_word(module, parameter, 1);

   if (agxc_spirv_word(module, type, 0) != SpvOpTypePointer)
      return AGXC_ARGUMENT_VALUE;

   switch (agxc_spirv_word(module, type, 2)) {
   case SpvStorageClassWorkgroup:
      return AGXC_ARGUMENT_LOCAL_MEMORY;
   case SpvStorageClassFunction:
      return AGXC_ARGUMENT_VALUE;
   default:
      return AGXC_ARGUMENT_BUFFER;
   }
}

/* Mesa has made a uniform variable of each parameter, in order. */
static void
add_arguments(nir_shader *nir, const struct agxc_spirv_module *module,
              const struct agxc_spirv_entry *entry, struct agxc_kernel *kernel)
{
   nir_foreach_variable_with_modes(var, nir, nir_var_uniform) {
      uint32_t parameter =
         agxc_spirv_parameter(module, entry->function, var->data.location);
      struct agxc_argument argument = {
         .kind = parameter_kind(module, parameter),
         .slot.index = var->data.location,
         .size = glsl_get_cl_size(var->type),
         .name = agxc_spirv_name(module, parameter),
      };
      unsigned alignment = glsl_get_cl_alignment(var->type);

      if (argument.kind == AGXC_ARGUMENT_LOCAL_MEMORY)
         argument.size = alignment = sizeof(uint32_t);

      var->data.driver_location =
         agxc_add_argument(kernel, argument, alignment);
   }
}

static bool
lower_local_pointer(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct agxc_kernel *kernel = data;

   if (intr->intrinsic != nir_intrinsic_load_deref)
      return false;

   const nir_variable *var = nir_intrinsic_get_var(intr, 0);
   if (!var || var->data.mode != nir_var_uniform)
      return false;

   const struct agxc_argument *argument = kernel->arguments;

   while (argument->slot.index != (unsigned)var->data.location)
      ++argument;

   if (argument->kind != AGXC_ARGUMENT_LOCAL_MEMORY)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(
      &intr->def,
      nir_pack_64_2x32_split(b, agxc_load_argument(b, argument->offset, 1, 32),
                             nir_imm_int(b, SHARED_POINTER_TAG)));
   return true;
}

static void
gather_constant_data(nir_shader *nir)
{
   if (!nir->constant_data_size)
      return;

   nir->constant_data = rzalloc_size(nir, nir->constant_data_size);
   nir_gather_explicit_io_initializers(
      nir, nir->constant_data, nir->constant_data_size, nir_var_mem_constant);
}

static bool
lower_global_offset(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const uint32_t *offset = data;

   if (intr->intrinsic != nir_intrinsic_load_base_global_invocation_id)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def *words =
      nir_imm_ivec3(b, (int)offset[0], (int)offset[1], (int)offset[2]);
   nir_def_replace(&intr->def, nir_u2uN(b, words, intr->def.bit_size));
   return true;
}

bool
agxc_define_opencl_builtins(struct agxc_opencl *opencl, nir_shader *nir,
                            const uint32_t global_offset[3],
                            struct agxc_error *error)
{
   NIR_PASS(_, nir, agxc_nir_lower_vload_vstore);

   /* The bodies that follow have their own flags. */
   NIR_PASS(_, nir, agxc_make_floats_strict);

   if (!agxc_nir_lower_spmd(nir, error) ||
       !agxc_define_opencl_calls(opencl, nir, error))
      return false;

   if (global_offset[0] || global_offset[1] || global_offset[2]) {
      NIR_PASS(_, nir, nir_lower_system_values);
      NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_global_offset,
               nir_metadata_control_flow, (void *)global_offset);
   }

   return true;
}

void
agxc_lower_opencl(nir_shader *nir, const struct agxc_spirv_module *module,
                  const struct agxc_spirv_entry *entry,
                  struct agxc_kernel *kernel)
{
   const nir_variable_mode laid_out =
      GENERIC_MODES | nir_var_mem_constant | nir_var_uniform;

   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, laid_out,
            glsl_get_cl_type_size_align);

   /* With sizes known, copies between whole variables need no memory. */
   agxc_promote_variables(nir, true);

   nir->scratch_size = 0;
   nir->info.shared_size = 0;
   nir->constant_data_size = 0;
   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, laid_out,
            glsl_get_cl_type_size_align);
   gather_constant_data(nir);

   add_arguments(nir, module, entry, kernel);
   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_local_pointer,
            nir_metadata_control_flow, kernel);

   NIR_PASS(_, nir, nir_lower_memcpy);
   NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_uniform,
            nir_address_format_32bit_offset_as_64bit);
   NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_constant,
            nir_address_format_64bit_global);
   NIR_PASS(_, nir, nir_lower_explicit_io, GENERIC_MODES,
            nir_address_format_62bit_generic);
   NIR_PASS(_, nir, nir_lower_convert_alu_types, NULL);
   NIR_PASS(_, nir, agxc_lower_accurate_arithmetic);

   /* The counters of lowered copies */
   NIR_PASS(_, nir, nir_lower_vars_to_ssa);
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_all, NULL);

   /* Nothing is left that tells a kernel from a compute shader. */
   nir->info.stage = MESA_SHADER_COMPUTE;
}
