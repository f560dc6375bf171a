/* SPDX-License-Identifier: MIT */

#include "trials.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agxc/nir.h"
#include "check/check.h"
#include "probes.h"
#include "support/fail.h"

static void
exit_quietly(UNUSED int number)
{
   _exit(1);
}

/* NIR and Mesa's back end refuse a shader by an assertion, or loop on it. */
static pid_t
fork_quietly(void)
{
   pid_t child = fork();

   if (child == 0) {
      const struct rlimit cpu_seconds = {2, 2};

      signal(SIGABRT, exit_quietly);
      signal(SIGSEGV, exit_quietly);
      setrlimit(RLIMIT_CPU, &cpu_seconds);
      close(STDERR_FILENO);
   }

   return child;
}

static _Noreturn void
exit_after_upstream(nir_shader *nir)
{
   struct agx_shader_part part;

   if (!nir)
      _exit(1);

   struct agx_shader_key key = probe_key(nir);
   agx_preprocess_nir(nir);
   agx_compile_shader_nir(nir, &key, &part);
   _exit(0);
}

static bool
succeeds(pid_t child)
{
   int status;

   return waitpid(child, &status, 0) == child && status == 0;
}

static bool
upstream_compiles(nir_shader *nir)
{
   pid_t child = fork_quietly();

   if (child == 0)
      exit_after_upstream(nir);

   return succeeds(child);
}

static void
try_ours(nir_shader *nir, bool check, struct trial *trial)
{
   const struct agxc_check_options seeds = {.seeds = 1};
   const struct agxc_options options = {.validate = true};
   struct agxc_checker *checker =
      check ? agxc_checker_create(nir, &seeds) : NULL;
   struct agx_shader_key key = probe_key(nir);
   struct agx_shader_part part;

   agxc_preprocess_nir(nir);
   trial->compiles =
      agxc_compile_nir(nir, &key, &options, &part, &trial->error);

   if (trial->compiles && checker) {
      struct agxc_check_result result;
      enum agxc_verdict verdict =
         agxc_check(checker, nir, &part, &key, &result);

      trial->checked = verdict == AGXC_VERDICT_PASS;
      trial->wrong = agxc_verdict_is_failure(verdict);
      agxc_fail(&trial->error, "%s", trial->checked ? "" : result.message);
   }

   if (trial->compiles)
      free(part.binary);
   if (checker)
      agxc_checker_destroy(checker);
}

const char *
opcode_name(unsigned index)
{
   return index < nir_num_opcodes ? nir_op_infos[index].name : NULL;
}

const char *
intrinsic_name(unsigned index)
{
   return index < nir_num_intrinsics ? nir_intrinsic_infos[index].name : NULL;
}

/* NIR evaluates 64-bit fields in 32 bits, and its own lowering packs halves in
 * half precision, where 65535 is infinite.
 */
static bool
has_reference(nir_op op, unsigned bits)
{
   switch (op) {
   case nir_op_bitfield_insert:
   case nir_op_ibitfield_extract:
   case nir_op_ubitfield_extract:
      return bits != 64;
   case nir_op_pack_snorm_2x16:
   case nir_op_pack_unorm_2x16:
      return bits != 16;
   default:
      return true;
   }
}

static nir_op
find_opcode(const char *name)
{
   unsigned op = 0;

   while (op < nir_num_opcodes && strcmp(nir_op_infos[op].name, name) != 0)
      ++op;

   return op;
}

static nir_intrinsic_op
find_intrinsic(const char *name)
{
   unsigned op = 0;

   while (op < nir_num_intrinsics &&
          strcmp(nir_intrinsic_infos[op].name, name) != 0)
      ++op;

   assert(op < nir_num_intrinsics);
   return op;
}

struct trial
try_opcode(unsigned index, unsigned bits)
{
   glsl_type_singleton_init_or_ref();
   nir_shader *nir = probe_alu(index, bits);
   struct trial trial = {nir != NULL, nir && upstream_compiles(nir)};

   if (trial.upstream_compiles)
      try_ours(nir, has_reference(index, bits), &trial);

   ralloc_free(nir);
   glsl_type_singleton_decref();
   return trial;
}

struct trial
try_intrinsic(const char *name)
{
   glsl_type_singleton_init_or_ref();
   nir_shader *nir = probe_intrinsic(find_intrinsic(name));
   struct trial trial = {nir != NULL, nir && upstream_compiles(nir)};

   if (nir)
      try_ours(nir, false, &trial);

   ralloc_free(nir);
   glsl_type_singleton_decref();
   return trial;
}

struct trial
try_guess(unsigned index, bool fragment)
{
   glsl_type_singleton_init_or_ref();

   pid_t child = fork_quietly();
   if (child == 0)
      exit_after_upstream(guess_intrinsic(index, fragment));

   struct trial trial = {.upstream_compiles = succeeds(child)};

   if (trial.upstream_compiles) {
      nir_shader *nir = guess_intrinsic(index, fragment);

      try_ours(nir, false, &trial);
      ralloc_free(nir);
   }

   glsl_type_singleton_decref();
   return trial;
}

struct trial
try_subgroup(const char *name, unsigned bits, const char *reduction,
             unsigned cluster, bool divergent)
{
   struct trial trial = {.exists = true};

   glsl_type_singleton_init_or_ref();
   nir_shader *nir = probe_subgroup(find_intrinsic(name), bits,
                                    find_opcode(reduction ? reduction : "iadd"),
                                    cluster, divergent);

   try_ours(nir, true, &trial);
   ralloc_free(nir);
   glsl_type_singleton_decref();
   return trial;
}
