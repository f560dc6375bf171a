/* SPDX-License-Identifier: MIT */

/* The hardware has no kernel arguments, only uniform registers that the launch
 * fills. They cannot be indexed, and are read in 16-bit halves.
 */

#include "kernel/arguments.h"

nir_def *
agxc_load_argument(nir_builder *b, unsigned offset, unsigned num_components,
                   unsigned bit_size)
{
   unsigned size = num_components * bit_size / 8;

   return nir_load_kernel_input(b, num_components, bit_size, nir_imm_int(b, 0),
                                .base = offset, .range = size,
                                .align_mul = bit_size / 8);
}

/* Reads an argument that the launch supplies by itself, adding it first if this
 * is its first use.
 */
static nir_def *
load_implicit(nir_builder *b, struct agxc_kernel *kernel,
              enum agxc_argument_kind kind, unsigned num_components,
              unsigned bit_size)
{
   for (unsigned i = 0; i < kernel->argument_count; ++i) {
      if (kernel->arguments[i].kind == kind) {
         return agxc_load_argument(b, kernel->arguments[i].offset,
                                   num_components, bit_size);
      }
   }

   struct agxc_argument argument = {
      .kind = kind,
      .size = num_components * bit_size / 8,
   };
   unsigned offset = agxc_add_argument(kernel, argument, bit_size / 8);
   return agxc_load_argument(b, offset, num_components, bit_size);
}

/* Repeats a load that has a base and an offset, from device memory. */
static nir_def *
load_from_address(nir_builder *b, nir_intrinsic_instr *load, nir_def *address)
{
   nir_def *offset =
      nir_iadd_imm(b, nir_u2u32(b, load->src[0].ssa), nir_intrinsic_base(load));
   unsigned alignment = MIN2(nir_intrinsic_align(load), load->def.bit_size / 8);

   return nir_load_global_constant(
      b, load->def.num_components, load->def.bit_size,
      nir_iadd(b, address, nir_u2u64(b, offset)), .align_mul = alignment);
}

static bool
lower_implicit_argument(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct agxc_kernel *kernel = data;
   nir_def *value;

   b->cursor = nir_before_instr(&intr->instr);

   switch (intr->intrinsic) {
   case nir_intrinsic_load_num_workgroups:
      value = load_implicit(b, kernel, AGXC_ARGUMENT_GROUP_COUNT, 3, 32);
      break;
   case nir_intrinsic_load_work_dim:
      value = load_implicit(b, kernel, AGXC_ARGUMENT_DIMENSIONS, 1, 32);
      break;
   case nir_intrinsic_load_constant_base_ptr:
      value = load_implicit(b, kernel, AGXC_ARGUMENT_CONSTANT_DATA, 1, 64);
      break;
   case nir_intrinsic_load_constant:
      value = load_from_address(
         b, intr, load_implicit(b, kernel, AGXC_ARGUMENT_CONSTANT_DATA, 1, 64));
      break;
   default:
      return false;
   }

   nir_def_replace(&intr->def, nir_u2uN(b, value, intr->def.bit_size));
   return true;
}

static uint64_t
constant_offset(nir_intrinsic_instr *load)
{
   return nir_intrinsic_base(load) + nir_src_as_uint(load->src[0]);
}

static bool
needs_memory(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   struct agxc_kernel *kernel = data;

   if (intr->intrinsic == nir_intrinsic_load_kernel_input) {
      unsigned size = intr->def.num_components * intr->def.bit_size / 8;

      kernel->arguments_in_memory |=
         !nir_src_is_const(intr->src[0]) ||
         constant_offset(intr) + size > kernel->argument_block_size;
   }

   /* The block is the heap of kernel/images.h. */
   kernel->arguments_in_memory |=
      intr->intrinsic == nir_intrinsic_bindless_image_agx;

   return false;
}

static nir_def *
load_uniform_scalar(nir_builder *b, unsigned offset, unsigned bit_size)
{
   if (bit_size >= 16 && offset % (bit_size / 8) == 0)
      return nir_load_preamble(b, 1, bit_size, .base = offset / 2);

   /* A byte, or a member of a packed struct */
   nir_def *halves[5];
   unsigned count = DIV_ROUND_UP(offset % 2 + bit_size / 8, 2);

   for (unsigned i = 0; i < count; ++i)
      halves[i] = nir_load_preamble(b, 1, 16, .base = offset / 2 + i);

   return nir_extract_bits(b, halves, count, offset % 2 * 8, 1, bit_size);
}

static nir_def *
load_from_uniforms(nir_builder *b, nir_intrinsic_instr *load)
{
   nir_def *components[NIR_MAX_VEC_COMPONENTS];
   unsigned bit_size = load->def.bit_size;

   for (unsigned i = 0; i < load->def.num_components; ++i) {
      components[i] = load_uniform_scalar(
         b, constant_offset(load) + i * bit_size / 8, bit_size);
   }

   return nir_vec(b, components, load->def.num_components);
}

static bool
lower_argument_load(nir_builder *b, nir_intrinsic_instr *intr, void *data)
{
   const struct agxc_kernel *kernel = data;

   if (intr->intrinsic != nir_intrinsic_load_kernel_input)
      return false;

   b->cursor = nir_before_instr(&intr->instr);
   nir_def_replace(&intr->def,
                   kernel->arguments_in_memory
                      ? load_from_address(b, intr, nir_load_preamble(b, 1, 64))
                      : load_from_uniforms(b, intr));
   return true;
}

void
agxc_prepare_kernel(struct agxc_kernel *kernel, nir_shader *nir,
                    struct agx_shader_key *key)
{
   /* Preprocessing unrolls loops, which makes more of the offsets constant. */
   agxc_preprocess_nir(nir);

   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_implicit_argument,
            nir_metadata_control_flow, kernel);

   if (nir->constant_data_size) {
      kernel->constant_data_size = nir->constant_data_size;
      kernel->constant_data =
         ralloc_memdup(kernel, nir->constant_data, nir->constant_data_size);
      nir->constant_data = NULL;
      nir->constant_data_size = 0;
   }

   kernel->arguments_in_memory =
      kernel->argument_block_size > AGXC_MAX_UNIFORM_ARGUMENT_BYTES;
   nir_shader_intrinsics_pass(nir, needs_memory, nir_metadata_all, kernel);

   NIR_PASS(_, nir, nir_shader_intrinsics_pass, lower_argument_load,
            nir_metadata_control_flow, kernel);

   unsigned bytes = kernel->arguments_in_memory ? sizeof(uint64_t)
                                                : kernel->argument_block_size;
   key->reserved_preamble = DIV_ROUND_UP(bytes, 2);

   nir_shader_gather_info(nir, nir_shader_get_entrypoint(nir));
}
