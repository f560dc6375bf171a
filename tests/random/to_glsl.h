/* SPDX-License-Identifier: MIT */

#pragma once

#include <stdio.h>

#include "program.h"

/* Binding 0 has INPUT_BYTES, and binding 1 starts with these many zeroes. */
#define GLSL_OUTPUT_BYTES (INPUT_BYTES + 8192)

/* A Vulkan compute shader, for one workgroup. */
void program_to_glsl(const struct program *program, FILE *file);
