/* SPDX-License-Identifier: MIT */

#include "kernel/arguments.h"

struct agxc_kernel *
agxc_create_kernel(void)
{
   return rzalloc(NULL, struct agxc_kernel);
}

void
agxc_free_kernel(struct agxc_kernel *kernel)
{
   ralloc_free(kernel);
}

unsigned
agxc_add_argument(struct agxc_kernel *kernel, struct agxc_argument argument,
                  unsigned alignment)
{
   struct agxc_argument *arguments =
      reralloc(kernel, (void *)kernel->arguments, struct agxc_argument,
               kernel->argument_count + 1);

   argument.offset = align(kernel->argument_block_size, alignment);
   argument.name = ralloc_strdup(kernel, argument.name ? argument.name : "");
   arguments[kernel->argument_count++] = argument;

   kernel->arguments = arguments;
   kernel->argument_block_size = argument.offset + argument.size;
   return argument.offset;
}

void
agxc_set_kernel_binary(struct agxc_kernel *kernel,
                       const struct agx_shader_part *part)
{
   const struct agx_shader_info *info = &part->info;

   kernel->binary = ralloc_memdup(kernel, part->binary, info->binary_size);
   kernel->binary_size = info->binary_size;
   kernel->is_graphics = !mesa_shader_stage_is_compute(info->stage);
   kernel->main_offset = info->main_offset;
   kernel->main_size = info->main_size;
   kernel->has_preamble = info->has_preamble;
   kernel->preamble_offset = info->preamble_offset;
   kernel->registers = info->nr_gprs;
   kernel->preamble_registers = info->nr_preamble_gprs;
   kernel->uniforms = info->push_count;

   /* Whatever its comment says, agx_shader_info counts 32-bit words. */
   kernel->scratch_size = info->scratch_size * 4;
   kernel->preamble_scratch_size = info->preamble_scratch_size * 4;
   kernel->threadgroup_size = info->local_size;

   for (unsigned axis = 0; axis < 3; ++axis)
      kernel->workgroup_size[axis] = info->workgroup_size[axis];

   kernel->rodata_offset = info->rodata.offset;
   kernel->rodata_uniform = info->rodata.base_uniform;
   kernel->rodata_halves = info->rodata.size_16;
}

struct agx_shader_key
agxc_standalone_key(void)
{
   return (struct agx_shader_key){
      .dev.needs_g13x_coherency = U_TRISTATE_NO,
      .has_scratch = true,
      .promote_constants = true,
   };
}
