/* SPDX-License-Identifier: MIT */

#include "frontend/spirv/lower.h"
#include "kernel/run.h"
#include "support/fail.h"

static const char no_images[] =
   "images and samplers need a driver's descriptors, which agx_compile has only "
   "for Vulkan; agx_run can bind them";

static const char no_doubles[] =
   "64-bit floats are not supported (in OpenCL C, write 1.0f for 1.0, or pass "
   "-cl-single-precision-constant)";

static bool
is_double(nir_alu_type type, unsigned bit_size)
{
   return nir_alu_type_get_base_type(type) == nir_type_float && bit_size == 64;
}

static const char *
alu_objection(const nir_alu_instr *alu)
{
   const nir_op_info *info = &nir_op_infos[alu->op];

   for (unsigned i = 0; i < info->num_inputs; ++i) {
      if (is_double(info->input_types[i], nir_src_bit_size(alu->src[i].src)))
         return no_doubles;
   }

   return is_double(info->output_type, alu->def.bit_size) ? no_doubles : NULL;
}

static const char *
intrinsic_objection(const nir_intrinsic_instr *intr)
{
   static const struct {
      const char *part_of_name, *objection;
   } families[] = {
      {"image_", no_images},
      {"rq_", "ray queries are not supported"},
   };

   if (nir_intrinsic_has_atomic_op(intr) && intr->def.bit_size != 32)
      return "the hardware has only 32-bit atomics";

   for (unsigned i = 0; i < ARRAY_SIZE(families); ++i) {
      if (strstr(nir_intrinsic_infos[intr->intrinsic].name,
                 families[i].part_of_name))
         return families[i].objection;
   }

   if (intr->intrinsic == nir_intrinsic_convert_alu_types &&
       (nir_intrinsic_src_type(intr) == nir_type_float64 ||
        nir_intrinsic_dest_type(intr) == nir_type_float64))
      return no_doubles;

   return NULL;
}

static bool
check_instr(nir_instr *instr, bool takes_images, struct agxc_error *error)
{
   const char *objection = NULL;

   if (instr->type == nir_instr_type_call) {
      const char *name = nir_instr_as_call(instr)->callee->name;

      return agxc_fail(error, "function '%s' is called but not defined",
                       name ? name : "");
   } else if (instr->type == nir_instr_type_tex) {
      objection = no_images;
   } else if (instr->type == nir_instr_type_alu) {
      objection = alu_objection(nir_instr_as_alu(instr));
   } else if (instr->type == nir_instr_type_intrinsic) {
      objection = intrinsic_objection(nir_instr_as_intrinsic(instr));
   }

   return !objection || (takes_images && objection == no_images) ||
          agxc_fail(error, "%s", objection);
}

bool
agxc_check_supported(nir_shader *nir, bool takes_images,
                     struct agxc_error *error)
{
   if (nir->info.uses_printf)
      return agxc_fail(error, "printf is not supported outside agx_run");

   nir_foreach_block(block, nir_shader_get_entrypoint(nir)) {
      nir_foreach_instr(instr, block) {
         if (!check_instr(instr, takes_images, error))
            return false;
      }
   }

   nir_foreach_variable_in_shader(var, nir) {
      if (!takes_images && nir->info.stage == MESA_SHADER_KERNEL &&
          glsl_contains_opaque(var->type))
         return agxc_fail(error, "%s", no_images);
   }

   return true;
}

/* Without padding, and as a float because Mesa's own sizes wrap at 32 bits. */
static double
least_size(const glsl_type *type)
{
   if (glsl_type_is_array(type))
      return glsl_get_length(type) * least_size(glsl_get_array_element(type));

   if (glsl_type_is_numeric(type) || glsl_type_is_boolean(type)) {
      unsigned bytes = DIV_ROUND_UP(glsl_get_bit_size(type), 8);
      return glsl_get_components(type) * bytes;
   }

   double size = 0;

   if (glsl_type_is_struct_or_ifc(type)) {
      for (unsigned i = 0; i < glsl_get_length(type); ++i)
         size += least_size(glsl_get_struct_field(type, i));
   }

   return size;
}

static bool
check_variable(const nir_variable *var, struct agxc_error *error)
{
   static const struct {
      nir_variable_mode modes;
      unsigned limit;
      const char *what;
   } spaces[] = {
      {nir_var_function_temp | nir_var_shader_temp, AGXC_MAX_PRIVATE_BYTES,
       "private memory"},
      {nir_var_mem_shared, AGXC_MAX_THREADGROUP_BYTES, "shared memory"},
      {nir_var_mem_constant, AGXC_MAX_CONSTANT_BYTES, "constant data"},
      {nir_var_mem_push_const | nir_var_uniform, AGXC_MAX_ARGUMENT_BYTES,
       "arguments"},
   };
   const char *name = var->name ? var->name : "";

   if (var->data.mode == nir_var_mem_global) {
      return agxc_fail(error,
                       "variable '%s': global variables are not "
                       "supported; pass a buffer",
                       name);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(spaces); ++i) {
      if ((var->data.mode & spaces[i].modes) &&
          least_size(var->type) > spaces[i].limit) {
         return agxc_fail(error,
                          "variable '%s' takes more than the limit of %u bytes "
                          "of %s",
                          name, spaces[i].limit, spaces[i].what);
      }
   }

   return true;
}

bool
agxc_check_variable_sizes(nir_shader *nir, struct agxc_error *error)
{
   nir_foreach_variable_in_shader(var, nir) {
      if (!check_variable(var, error))
         return false;
   }

   nir_foreach_function_impl(impl, nir) {
      nir_foreach_function_temp_variable(var, impl) {
         if (!check_variable(var, error))
            return false;
      }
   }

   return true;
}
