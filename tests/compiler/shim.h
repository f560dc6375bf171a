/* SPDX-License-Identifier: MIT */

/* The compiler's insides are C that C++ cannot include. This gives the tests
 * what they need of them, with programs as text.
 */

#pragma once

#include "agxc/sim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The parts of the key, the options and the shader's info that passes read */
struct shim_settings {
   enum agxc_sim_stage stage;
   unsigned workgroup_size, reserved_uniforms, register_budget, array_bytes;
   bool has_scratch, promote_constants, promote_textures, no_stop, secondary,
      is_helper, inside_sample_loop, soft_fault, wait_early;
   unsigned shared_bytes;
   const char *disable;
   bool preamble_loops, local_offsets, loop_discards;
   bool ignore_tib_dependencies, needs_g13x_coherency;
};

/* What the driver would be told */
struct shim_info {
   unsigned registers, uniforms, stack_words, instrs, spills, fills, threads;
   unsigned texture_states, sampler_states;
   bool uses_sampler_heap;
};

struct shim;

struct shim *shim_create(const struct shim_settings *settings);
void shim_free(struct shim *shim);

/* For shims in C that call a pass themselves */
struct agxc_compilation *shim_compilation(struct shim *shim);

/* Why the last call that returned false did so. */
const char *shim_error(const struct shim *shim);

bool shim_parse(struct shim *shim, const char *text);
bool shim_validate(struct shim *shim);

/* Runs the pipeline's passes from `first` to `last`, and validates after each.
 */
bool shim_run(struct shim *shim, const char *first, const char *last);

/* The parsed program, ready for a pass, for the shims of single passes */
struct agxc_program *shim_program(struct shim *shim);

bool shim_eliminate_dead_code(struct shim *shim);

/* The most halves that are live at once. */
unsigned shim_pressure(struct shim *shim);

/* Asks the symbolic checker whether `allocated` is an allocation of the parsed
 * program. An instruction whose opcode is not the next original's is taken for
 * one of the allocator's copies.
 */
bool shim_check_allocation(struct shim *shim, const char *allocated);

/* Reads NIR text, and runs the passes from the first to `last` on it. */
bool shim_run_on_nir(struct shim *shim, const char *text, const char *last);

/* These last as long as the shim. A program that does not exist is empty. */
const char *shim_print(struct shim *shim);
const char *shim_print_preamble(struct shim *shim);

struct shim_info shim_describe(const struct shim *shim);

/* After "emit" */
struct agxc_sim_binary shim_binary(const struct shim *shim);

#ifdef __cplusplus
}
#endif
