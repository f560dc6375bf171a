/* SPDX-License-Identifier: MIT */

/* Finds the argument behind each use of an image or a sampler. */

#include "frontend/spirv/images.h"

#include "kernel/images.h"
#include "kernel/run.h"
#include "support/fail.h"

#define RECORD_BYTES sizeof(struct agxc_image_argument)

struct image_lowering {
   const struct agxc_spirv_request *request;
   struct agxc_kernel *kernel;
   const char *objection;
};

static struct agxc_slot
slot_of(const struct image_lowering *lowering, const nir_variable *var)
{
   return lowering->request->entry->is_kernel
             ? (struct agxc_slot){.index = var->data.location}
             : (struct agxc_slot){var->data.descriptor_set, var->data.binding};
}

static unsigned
count_elements(const glsl_type *type)
{
   return glsl_type_is_array(type) ? glsl_get_aoa_size(type) : 1;
}

static bool
is_opaque(const nir_variable *var)
{
   return (var->data.mode & (nir_var_uniform | nir_var_image)) &&
          (glsl_contains_opaque(var->type) ||
           glsl_type_is_texture(glsl_without_array(var->type)));
}

static bool
is_inline_sampler(const nir_variable *var)
{
   return glsl_type_is_sampler(var->type) &&
          var->data.sampler.is_inline_sampler;
}

/* Returns the offset of the first element's argument, which it adds on the
 * first use. Several variables may view one binding.
 */
static unsigned
find_argument(struct image_lowering *lowering, nir_shader *nir,
              const nir_variable *var)
{
   const struct agxc_spirv_request *request = lowering->request;
   struct agxc_kernel *kernel = lowering->kernel;
   struct agxc_argument argument = {AGXC_ARGUMENT_VALUE, slot_of(lowering, var),
                                    .size = RECORD_BYTES, .name = var->name};
   unsigned count = 0;

   for (unsigned i = 0; i < kernel->argument_count; ++i) {
      if (kernel->arguments[i].kind == argument.kind &&
          agxc_slots_equal(kernel->arguments[i].slot, argument.slot))
         return kernel->arguments[i].offset;
   }

   nir_foreach_variable_in_shader(other, nir) {
      if (is_opaque(other) &&
          agxc_slots_equal(slot_of(lowering, other), argument.slot))
         count = MAX2(count, count_elements(other->type));
   }

   if (request->entry->is_kernel) {
      argument.name = agxc_spirv_name(
         request->module,
         agxc_spirv_parameter(request->module, request->entry->function,
                              var->data.location));
   }

   if (!count || count > AGXC_MAX_ARGUMENT_BYTES / RECORD_BYTES) {
      lowering->objection = "an array of images or samplers needs a fixed "
                            "length that fits the arguments' 4096 bytes";
      return 0;
   }

   for (; argument.slot.element < count; ++argument.slot.element)
      agxc_add_argument(kernel, argument, sizeof(uint64_t));

   return kernel->argument_block_size - count * RECORD_BYTES;
}

static nir_def *
locate(nir_builder *b, struct image_lowering *lowering, nir_deref_instr *deref)
{
   nir_def *element = nir_imm_int(b, 0);

   for (; deref && deref->deref_type != nir_deref_type_var;
        deref = nir_deref_instr_parent(deref)) {
      if (deref->deref_type == nir_deref_type_array) {
         element = nir_iadd(b, element,
                            nir_imul_imm(b, nir_u2u32(b, deref->arr.index.ssa),
                                         count_elements(deref->type)));
      }
   }

   if (!deref || !is_opaque(deref->var)) {
      lowering->objection = "an image or a sampler is chosen at run time, "
                            "other than by an index into an array";
      return element;
   }

   return nir_iadd_imm(b, nir_imul_imm(b, element, RECORD_BYTES),
                       find_argument(lowering, b->shader, deref->var));
}

static nir_def *
find_sampler(nir_builder *b, struct image_lowering *lowering,
             nir_deref_instr *deref)
{
   static const uint8_t wraps[] = {
      [SAMPLER_ADDRESSING_MODE_NONE] = AGXC_WRAP_CLAMP,
      [SAMPLER_ADDRESSING_MODE_CLAMP_TO_EDGE] = AGXC_WRAP_CLAMP,
      [SAMPLER_ADDRESSING_MODE_CLAMP] = AGXC_WRAP_BORDER,
      [SAMPLER_ADDRESSING_MODE_REPEAT] = AGXC_WRAP_REPEAT,
      [SAMPLER_ADDRESSING_MODE_REPEAT_MIRRORED] = AGXC_WRAP_MIRROR,
   };
   const nir_variable *var = deref ? nir_deref_instr_get_variable(deref) : NULL;

   if (!var || !is_inline_sampler(var))
      return agxc_load_image_field(b, locate(b, lowering, deref), sampler, 1,
                                   16);

   const union agxc_sampler_mode mode = {{
      .linear = var->data.sampler.filter_mode == SAMPLER_FILTER_MODE_LINEAR,
      .unnormalized = !var->data.sampler.normalized_coordinates,
      .wrap = wraps[var->data.sampler.addressing_mode % ARRAY_SIZE(wraps)],
   }};

   return nir_imm_intN_t(b, agxc_sampler_number(mode), 16);
}

static bool
lower_use(nir_builder *b, nir_instr *instr, void *data)
{
   struct image_lowering *lowering = data;
   const char *objection;

   b->cursor = nir_before_instr(instr);

   if (instr->type == nir_instr_type_tex) {
      nir_tex_instr *tex = nir_instr_as_tex(instr);
      nir_def *texture = nir_steal_tex_src(tex, nir_tex_src_texture_deref);
      nir_def *sampler = nir_steal_tex_src(tex, nir_tex_src_sampler_deref);
      nir_def *argument = locate(
         b, lowering, texture ? nir_def_as_deref_or_null(texture) : NULL);

      objection = agxc_lower_texture_access(
         b, tex, argument,
         sampler && nir_tex_instr_need_sampler(tex)
            ? find_sampler(b, lowering, nir_def_as_deref_or_null(sampler))
            : NULL);
   } else if (instr->type == nir_instr_type_intrinsic &&
              nir_intrinsic_has_image_dim(nir_instr_as_intrinsic(instr))) {
      nir_intrinsic_instr *intr = nir_instr_as_intrinsic(instr);

      objection = agxc_lower_image_access(
         b, intr, locate(b, lowering, nir_src_as_deref(intr->src[0])));
   } else {
      return false;
   }

   lowering->objection = lowering->objection ? lowering->objection : objection;
   return true;
}

bool
agxc_lower_images(nir_shader *nir, const struct agxc_spirv_request *request,
                  struct agxc_kernel *kernel, struct agxc_error *error)
{
   static const nir_lower_tex_options simplifications = {
      .lower_txp = ~0u,
      .lower_tg4_offsets = true,
      .lower_txd_cube_map = true,
      .lower_invalid_implicit_lod = true,
   };
   struct image_lowering lowering = {request, kernel};

   /* A launch gives every parameter, whether or not it is used. */
   nir_foreach_variable_in_shader(var, nir) {
      if (request->entry->is_kernel && is_opaque(var) &&
          !is_inline_sampler(var))
         find_argument(&lowering, nir, var);
   }

   NIR_PASS(_, nir, nir_lower_tex, &simplifications);
   NIR_PASS(_, nir, nir_lower_image_atomics_to_global, NULL, NULL);

   bool changed = nir_shader_instructions_pass(
      nir, lower_use, nir_metadata_control_flow, &lowering);

   if (lowering.objection)
      return agxc_fail(error, "%s", lowering.objection);

   if (changed || request->entry->is_kernel) {
      NIR_PASS(_, nir, nir_opt_dce);

      nir_foreach_variable_in_shader_safe(var, nir)
      {
         if (is_opaque(var))
            exec_node_remove(&var->node);
      }
   }

   return true;
}
