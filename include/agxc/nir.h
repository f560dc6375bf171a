/* SPDX-License-Identifier: MIT */

/* The compiler, for programs that build against Mesa and hold a nir_shader.
 * Every function may be called from many threads at once.
 */

#pragma once

#include <stdio.h>

#include "agxc/error.h"
#include "asahi/compiler/agx_compile.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the compiler knew of one instruction of the binary. */
struct agxc_annotation {
   /* In bytes, from the start of the binary */
   unsigned offset;

   /* Register halves that hold a live value before it runs */
   unsigned live_halves;

   /* What it was selected from, or NULL */
   const nir_instr *origin;

   /* It spills or fills registers. */
   bool is_spill;
};

/* All zeroes are the defaults. */
struct agxc_options {
   /* Comma-separated pass names. print_after also takes "all". */
   const char *disable, *print_after;

   /* Comma-separated names of code forms that lack hardware evidence */
   const char *experimental;

   /* Where print_after and print_before write. NULL is standard output. */
   FILE *log;

   /* The most register halves to use. 0 leaves it to the compiler, and a
    * number below what one instruction needs is raised to that.
    */
   unsigned register_budget;

   /* Allocate no more registers than the shader's peak demand */
   bool tight_registers;

   /* Wait after every asynchronous instruction */
   bool wait_early;

   /* Validate the IR after each pass, and check the allocation symbolically.
    * Builds with assertions do so unless skip_validation is set.
    */
   bool validate, skip_validation;

   /* If set, agxc_pass_count() totals to add each pass's nanoseconds to */
   uint64_t *pass_times;

   /* If set, called for each instruction as it is emitted */
   void (*annotate)(const struct agxc_annotation *annotation, void *data);
   void *annotate_data;

   /* Atomic loads and stores become atomic instructions, for finding races. */
   bool explicit_atomics;

   /* As print_after, but for the shader that a pass is given */
   const char *print_before;
};

/* The pipeline's passes, in the order they run. */
unsigned agxc_pass_count(void);
const char *agxc_pass_name(unsigned index);

/* Makes 32-bit division and square roots correctly rounded, logarithms and
 * exponentials good to 1 ULP, and sines and cosines to 2. It must come before
 * agxc_preprocess_nir, which leaves only the hardware's approximations.
 */
void agxc_lower_precise_math(nir_shader *nir);

/* The lowering that does not depend on the key. Run it once, before the
 * driver's own lowering and agxc_compile_nir.
 */
void agxc_preprocess_nir(nir_shader *nir);

/* Compiles a shader. `options` may be NULL. The shader is changed in place:
 * on success it is the NIR that instruction selection saw. The caller frees
 * out->binary with free().
 */
bool agxc_compile_nir(nir_shader *nir, const struct agx_shader_key *key,
                      const struct agxc_options *options,
                      struct agx_shader_part *out, struct agxc_error *error);

#ifdef __cplusplus
}
#endif
