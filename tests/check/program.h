/* SPDX-License-Identifier: MIT */

/* Small shaders for tests: inputs, outputs and what the check says of them. */

#pragma once

#include "cases.h"
#include "compiler/nir/nir_builder.h"
#include "subject.h"

/* Of each type and size */
#define EDGE_COUNT 32

struct program {
   nir_builder b;
   struct agx_shader_key key;
   unsigned inputs, outputs, seeds;

   /* Moves every thread to other edge values */
   unsigned rotation;
};

/* Its floats are exact and flushed until b.fp_math_ctrl says otherwise. Uniform
 * halves 0 to 15 are the driver's. A compute shader is preprocessed before it
 * is compiled, unless info.io_lowered is set.
 */
struct program begin_compute(unsigned threads);
struct program begin_graphics(mesa_shader_stage stage);

nir_def *thread_index(struct program *p);

/* A new input for each thread, seeded to suit its use */
nir_def *seeded_input(struct program *p, unsigned components,
                      unsigned bit_size);

/* A new input on which arithmetic tends to go wrong. In 32 threads it has every
 * such value, and in 1,024 two inputs in a row have every pair.
 */
nir_def *edge_input(struct program *p, nir_alu_type type);
nir_def *edge_uniform(struct program *p, nir_alu_type type, unsigned index);
uint64_t edge_value(nir_alu_type type, unsigned index);

/* Stores a value where nothing else is stored. */
void output(struct program *p, nir_def *value);

nir_def *sample_texture(struct program *p, unsigned texture, nir_def *coords,
                        nir_def *level);
nir_def *interpolate(struct program *p, gl_varying_slot slot,
                     unsigned components, enum glsl_interp_mode mode);
void store_tile(struct program *p, unsigned offset, nir_def *colour);

/* A loop whose counter goes from 0 to `count`, and a variable to use in it */
nir_def *begin_loop(struct program *p, nir_def *count);
nir_variable *variable(struct program *p, nir_def *initial);

struct agxc_checker *checker_for(const struct program *p);

/* Compiles with our back end, and checks. An error counts as a hazard. */
enum agxc_verdict check_program(const struct program *p,
                                const struct agxc_options *options,
                                struct agxc_check_result *result);

/* Expects a pass with all registers, with few and with the fewest, and frees
 * the shader. The rest names it in a failure.
 */
void expect_right(struct program *p, const char *format, ...) PRINTFLIKE(2, 3);

void failf(const char *format, ...) PRINTFLIKE(1, 2);
