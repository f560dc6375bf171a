/* SPDX-License-Identifier: MIT */

#pragma once

#include "compiler/nir/nir_builder.h"
#include "program.h"

/* Where a NIR program finds its INPUT_BYTES of starting values */
#define INPUT_ADDRESS 0x11000000000ull

/* Its uniforms: two pointers, then UNIFORM_COUNT 64-bit values */
#define UNIFORM_HALVES (4 * (2 + UNIFORM_COUNT))

/* The shader is ready for agxc_preprocess_nir. */
nir_shader *program_to_nir(void *mem_ctx, const struct program *program);

/* Builds an operation's NIR spelling on its sources. */
nir_def *build_operation(nir_builder *b, const struct node *node,
                         nir_def *const *sources);
