/* SPDX-License-Identifier: MIT */

/* A fixture that runs one NIR pass on a shader written as formulas:
 *
 *    a = load[32x2 volatile](p + u2u64(x * 8)); fmul[exact](a.y, 2.0)
 *    loop { i = phi(0, next); if (uge(i, u)) { break }; next = i + 1 }
 *
 * A call names an opcode or an intrinsic. + and * are iadd and imul, and `load`
 * and `store` are global. Brackets hold the result's type, flags, and indices
 * such as base=4. A number takes its size from the other operands, or from
 * const[64](1). A value that is a statement is exported, from r1 on. These
 * names are the inputs:
 *
 *                 1 bit   16 bits   32 bits   64 bits
 *    by lane      c d     h g       x y z w   r s
 *    uniform              t         u v k     p q
 *
 * In the simulator x is r1, u is uniforms[2], and p points at the memory.
 */

#pragma once

#include "nir_steps.h"
#include "pass.h"

struct nir_shader;

/* Gives an empty shader its entry point. Throws on a bad text. */
void read_formulas(nir_shader *nir, const std::string &text);

/* The control flow, and each side effect with the whole tree of its sources.
 * Moves, sharing and the order of commutative operands do not show.
 */
std::string print_formulas(nir_shader *nir);

/* A line such as "fadd.32" or "store_agx.16x4" for each instruction but the
 * constants, moves, inputs and exports, and one for each part of control flow.
 */
Listing list_instructions(nir_shader *nir);

/* A text `count` times, with a $ for first, first + step and so on */
std::string repeat(int count, const std::string &text, int first = 0,
                   int step = 1);

class OnFormulas : public Pass {
 protected:
   struct Rewrite {
      std::string before, after;
   };

   /* `steps` is as for shim_run_nir_steps. */
   explicit OnFormulas(const char *steps) : steps(steps)
   {
   }

   void expect_rewrites(std::initializer_list<Rewrite> rewrites);
   void expect_unchanged(std::initializer_list<std::string> texts);

   nir_shader *read(const std::string &text);
   nir_shader *transformed(const std::string &text);
   std::string formulas(const std::string &text);
   Listing instructions(const std::string &text);

   /* Those of the instructions that match, with spaces between */
   std::string sequence(const std::string &pattern, const std::string &text);

   /* Compiles with the whole pipeline, and runs the binary. */
   Outcome outcome_of(const std::string &text);

   /* Switching off a pass must not change what the shader computes. */
   void expect_same_without(const char *pass, const std::string &text);

   const char *steps;

   /* Goes before every text, to name values */
   std::string given;

   unsigned scratch_bytes = 0, shared_bytes = 1024;
   bool internal = false;

   /* What the steps last reported */
   bool progress = false;
};
