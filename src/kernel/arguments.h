/* SPDX-License-Identifier: MIT */

/* Builds an agxc_kernel from NIR, in the place of a driver:
 *
 *    struct agxc_kernel *kernel = agxc_create_kernel();
 *    unsigned offset = agxc_add_argument(kernel, argument, 8);
 *    nir_def *address = agxc_load_argument(b, offset, 1, 64);
 *    ...
 *    agxc_prepare_kernel(kernel, b->shader, &key);
 *    agxc_compile_nir(b->shader, &key, options, &part, error);
 *    agxc_set_kernel_binary(kernel, &part);
 */

#pragma once

#include "agxc/kernel.h"
#include "agxc/nir.h"
#include "compiler/nir/nir_builder.h"

/* A device address must lie in the first 256 halves of the uniforms to be the
 * base of a load, so a larger argument block stays in memory.
 */
#define AGXC_MAX_UNIFORM_ARGUMENT_BYTES 512

/* An empty kernel. It is a ralloc context, which owns all that it points to. */
struct agxc_kernel *agxc_create_kernel(void);

/* Appends an argument to the block, and returns the offset that it gets. */
unsigned agxc_add_argument(struct agxc_kernel *kernel,
                           struct agxc_argument argument, unsigned alignment);

/* Reads the argument block, as load_kernel_input does. */
nir_def *agxc_load_argument(nir_builder *b, unsigned offset,
                            unsigned num_components, unsigned bit_size);

/* Lowers reads of the argument block, the group count, the number of
 * dimensions and constant data, adding arguments as needed, and runs
 * agxc_preprocess_nir. Sets key->reserved_preamble.
 */
void agxc_prepare_kernel(struct agxc_kernel *kernel, nir_shader *nir,
                         struct agx_shader_key *key);

/* Copies the binary and its layout. The caller still frees part->binary. */
void agxc_set_kernel_binary(struct agxc_kernel *kernel,
                            const struct agx_shader_part *part);

/* The key of a standalone binary: scratch memory and promoted constants, on a
 * single-cluster GPU without soft faults.
 */
struct agx_shader_key agxc_standalone_key(void);
