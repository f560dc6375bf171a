/* SPDX-License-Identifier: MIT */

#pragma once

#include "compiler/nir/nir_builder.h"
#include "program.h"

/* Where a NIR program finds its INPUT_BYTES of starting values */
#define INPUT_ADDRESS 0x11000000000ull

/* The uniform half that has the address of the texture descriptors */
#define HEAP_UNIFORM 0

/* Its uniforms: room for that, two pointers, and UNIFORM_COUNT 64-bit values */
#define UNIFORM_HALVES (4 * (3 + UNIFORM_COUNT))

/* The shader is ready for agxc_preprocess_nir. */
nir_shader *program_to_nir(void *mem_ctx, const struct program *program);

/* Removes what settings.veiled puts in. Nothing but preprocessing takes it. */
void unveil(nir_shader *nir);

/* Builds an operation's NIR spelling on its sources. */
nir_def *build_operation(nir_builder *b, const struct node *node,
                         nir_def *const *sources);

/* A load from SPACE_TEXTURE. Its four results have the node's type. */
nir_def *build_lookup(nir_builder *b, const struct program *program,
                      const struct node *node, nir_def *const *sources);

/* The bits that a variable starts from, if the shape has its own way to bring
 * them in. Otherwise NULL.
 */
nir_def *build_stage_input(nir_builder *b, const struct program *program,
                           unsigned variable, unsigned bit_size);

/* Returns false if the shape has no way of its own for this result. */
bool build_stage_output(nir_builder *b, const struct program *program,
                        unsigned variable, nir_def *value);
