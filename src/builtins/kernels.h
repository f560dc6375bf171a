/* SPDX-License-Identifier: MIT */

/* What the kernels' bodies share. Arguments take their positions in the order
 * in which they are read, and plan.c packs them in the same order.
 */

#pragma once

#include "builtins/catalog.h"
#include "kernel/arguments.h"

/* Adds the next argument, and returns its offset in the block. */
static inline unsigned
agxc_next_argument(struct agxc_kernel *kernel, enum agxc_argument_kind kind,
                   const char *name, unsigned size)
{
   struct agxc_argument argument = {
      .kind = kind,
      .slot.index = kernel->argument_count,
      .size = size,
      .name = name,
   };

   return agxc_add_argument(kernel, argument, MIN2(size, 8));
}

static inline nir_def *
agxc_buffer_argument(nir_builder *b, struct agxc_kernel *kernel,
                     const char *name)
{
   unsigned offset = agxc_next_argument(kernel, AGXC_ARGUMENT_BUFFER, name, 8);
   return agxc_load_argument(b, offset, 1, 64);
}

static inline nir_def *
agxc_value_argument(nir_builder *b, struct agxc_kernel *kernel,
                    const char *name, unsigned bit_size)
{
   unsigned offset =
      agxc_next_argument(kernel, AGXC_ARGUMENT_VALUE, name, bit_size / 8);
   return agxc_load_argument(b, offset, 1, bit_size);
}

/* Two arguments, a buffer and a byte offset, as one address */
static inline nir_def *
agxc_address_arguments(nir_builder *b, struct agxc_kernel *kernel,
                       const char *name, const char *offset_name)
{
   nir_def *buffer = agxc_buffer_argument(b, kernel, name);
   return nir_iadd(b, buffer, agxc_value_argument(b, kernel, offset_name, 64));
}

static inline nir_def *
agxc_thread_id(nir_builder *b, unsigned axis)
{
   return nir_channel(b, nir_load_global_invocation_id(b, 32), axis);
}

/* base + index * size, in the shape of the hardware's address mode */
static inline nir_def *
agxc_element_address(nir_builder *b, nir_def *base, nir_def *index,
                     unsigned size)
{
   return nir_iadd(b, base,
                   nir_ishl_imm(b, nir_u2u64(b, index), util_logbase2(size)));
}

typedef void agxc_build_body(nir_builder *b, struct agxc_kernel *kernel,
                             const struct agxc_variant *variant);

agxc_build_body agxc_build_fill, agxc_build_fill_direct;
agxc_build_body agxc_build_copy, agxc_build_copy_rect, agxc_build_copy_direct;
agxc_build_body agxc_build_vload, agxc_build_vstore;
