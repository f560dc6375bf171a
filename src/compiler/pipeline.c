/* SPDX-License-Identifier: MIT */

/* The table of passes, which also drives validation, dumps and timing. */

#include "compiler/pipeline.h"

#include "compiler/emit/emit.h"
#include "compiler/nir/explicit_atomics.h"
#include "compiler/nir/matrices.h"
#include "compiler/nir/passes.h"
#include "compiler/passes/passes.h"
#include "compiler/preamble/preamble.h"
#include "compiler/regalloc/regalloc.h"
#include "compiler/schedule/schedule.h"
#include "compiler/select/select.h"
#include "support/fail.h"
#include "util/os_time.h"
#include "util/u_debug.h"

struct pass {
   const char *name;

   /* Whether agxc_options.disable may name it */
   bool optional;

   /* One of these is set. An IR pass runs on each program. */
   void (*on_nir)(struct agxc_nir_state *state);
   bool (*on_shader)(struct agxc_compilation *compilation);
   bool (*on_program)(struct agxc_program *program);
};

static const struct pass passes[] = {
   {"lower", false, .on_nir = agxc_nir_lower},
   {"bounded_loads", true, .on_nir = agxc_nir_speculate_bounded_loads},
   {"simplify", false, .on_nir = agxc_nir_simplify},
   {"uniform_subgroups", true, .on_nir = agxc_nir_uniform_subgroups},
   {"tables", true, .on_nir = agxc_nir_search_tables},
   {"reroll", true, .on_nir = agxc_nir_reroll},
   {"unroll", true, .on_nir = agxc_nir_unroll_partly},
   {"addresses", false, .on_nir = agxc_nir_lower_addresses},
   {"reassociate", true, .on_nir = agxc_nir_reassociate},
   {"nir", false, .on_nir = agxc_nir_finish},
   {"select", false, .on_shader = agxc_select},
   {"optimize", true, .on_program = agxc_optimize},
   {"narrow", true, .on_program = agxc_narrow},
   {"preamble", true, .on_program = agxc_form_preamble},
   {"optimize", true, .on_program = agxc_optimize},
   {"pair_factors", true, .on_program = agxc_pair_factors},
   {"relocate_heaps", false, .on_program = agxc_relocate_heaps},
   {"promote_constants", true, .on_program = agxc_promote_constants},
   {"legalize", false, .on_program = agxc_legalize},
   {"hoist", true, .on_program = agxc_hoist_invariants},
   {"prefetch", true, .on_program = agxc_prefetch_tiles},
   {"schedule", true, .on_program = agxc_schedule},
   {"divergent_shuffle", true, .on_program = agxc_guard_shuffles},
   {"allocate", false, .on_program = agxc_allocate_registers},
   {"copy_uniforms", false, .on_program = agxc_copy_uniforms},
   {"lower_moves", false, .on_program = agxc_lower_moves},
   {"frame", false, .on_program = agxc_frame},
   {"waits", false, .on_program = agxc_insert_waits},
   {"cache_hints", true, .on_program = agxc_hint_register_cache},
   {"control_flow", false, .on_program = agxc_lower_control_flow},
   {"skip_inactive", true, .on_program = agxc_skip_inactive_code},
   {"emit", false, .on_shader = agxc_emit},
};

static const struct debug_control experiments[] = {
   {"shuffles", AGXC_EXPERIMENT_SHUFFLES},
   {"preamble_loops", AGXC_EXPERIMENT_PREAMBLE_LOOPS},
   {"local_offsets", AGXC_EXPERIMENT_LOCAL_OFFSETS},
   {"local_bit47", AGXC_EXPERIMENT_LOCAL_BIT47},
   {"loop_discards", AGXC_EXPERIMENT_LOOP_DISCARDS},
   {NULL, 0},
};

unsigned
agxc_pass_count(void)
{
   return ARRAY_SIZE(passes);
}

const char *
agxc_pass_name(unsigned index)
{
   return index < ARRAY_SIZE(passes) ? passes[index].name : NULL;
}

struct agxc_run_name
agxc_name_run(unsigned index)
{
   struct agxc_run_name name;
   unsigned runs = 0, number = 0;

   for (unsigned i = 0; i < ARRAY_SIZE(passes); i++) {
      runs += !strcmp(passes[i].name, passes[index].name);
      if (i == index)
         number = runs;
   }

   snprintf(name.text, sizeof(name.text), runs > 1 ? "%s.%u" : "%s",
            passes[index].name, number);
   return name;
}

bool
agxc_pass_only_optimizes(unsigned index)
{
   return passes[index].optional &&
          passes[index].on_program != agxc_guard_shuffles;
}

static bool
lists_pass(const char *list, const struct pass *pass)
{
   return list && (comma_separated_list_contains(list, pass->name) ||
                   comma_separated_list_contains(
                      list, agxc_name_run(pass - passes).text));
}

static const struct pass *
find_pass(const char *name)
{
   for (unsigned i = 0; i < ARRAY_SIZE(passes); i++) {
      if (lists_pass(name, &passes[i]))
         return &passes[i];
   }

   return NULL;
}

static bool
is_pass(const char *name)
{
   return find_pass(name) || !strcmp(name, "all");
}

static bool
is_optional_pass(const char *name)
{
   const struct pass *pass = find_pass(name);
   return pass && pass->optional;
}

static bool
is_experiment(const char *name)
{
   return strcmp(name, "all") != 0 && parse_debug_string(name, experiments);
}

static bool
check_names(struct agxc_compilation *compilation, const char *list,
            bool (*is_known)(const char *name), const char *what)
{
   while (list && *list) {
      size_t length = strcspn(list, ",");
      const char *name = ralloc_strndup(compilation->memory, list, length);

      if (length && !is_known(name))
         return agxc_fail(compilation->error, "\"%s\" is not %s", name, what);

      list += length + (list[length] == ',');
   }

   return true;
}

static bool
is_disabled(const struct agxc_compilation *compilation, const struct pass *pass)
{
   /* Honeykrisp's own copies are only right with their state promoted. */
   if (pass->on_program == agxc_form_preamble &&
       compilation->nir->info.internal)
      return false;

   return lists_pass(compilation->options->disable, pass);
}

static bool
run_on_program(const struct pass *pass, struct agxc_program *program)
{
   if (!program)
      return true;

   if (pass->on_program && !pass->on_program(program))
      return false;

   struct agxc_error *error = program->compilation->error;

   return !program->compilation->validate || agxc_validate(program) ||
          agxc_fail(error, "internal error after %s: %s",
                    agxc_name_run(pass - passes).text, error->message);
}

static bool
run_pass(const struct pass *pass, struct agxc_compilation *compilation,
         struct agxc_nir_state *state)
{
   if (pass->on_nir) {
      pass->on_nir(state);
      return true;
   }

   return (!pass->on_shader || pass->on_shader(compilation)) &&
          run_on_program(pass, compilation->main) &&
          run_on_program(pass, compilation->preamble);
}

static void
print_shader(const struct pass *pass,
             const struct agxc_compilation *compilation, bool before)
{
   const struct agxc_options *options = compilation->options;
   FILE *log = options->log ? options->log : stdout;
   const char *list = before ? options->print_before : options->print_after;

   if (!lists_pass(list, pass) && !comma_separated_list_contains(list, "all"))
      return;

   fprintf(log, "// %s %s\n", before ? "before" : "after",
           agxc_name_run(pass - passes).text);

   if (pass->on_nir || !compilation->main) {
      nir_print_shader(compilation->nir, log);
      return;
   }

   agxc_print_program(compilation->main, log);

   if (compilation->preamble) {
      fputs("// preamble\n", log);
      agxc_print_program(compilation->preamble, log);
   }
}

bool
agxc_run_passes(struct agxc_compilation *compilation, unsigned first,
                unsigned end)
{
   const struct agxc_options *options = compilation->options;
   struct agxc_nir_state state = {.nir = compilation->nir,
                                  .key = compilation->key};

   for (unsigned i = first; i < end; i++) {
      if (is_disabled(compilation, &passes[i]))
         continue;

      if (options->print_before)
         print_shader(&passes[i], compilation, true);

      int64_t start = options->pass_times ? os_time_get_nano() : 0;

      state.scratch = compilation->scratch =
         ralloc_context(compilation->memory);
      if (!run_pass(&passes[i], compilation, &state))
         return false;

      ralloc_free(compilation->scratch);

      if (options->pass_times)
         options->pass_times[i] += os_time_get_nano() - start;

      if (options->print_after)
         print_shader(&passes[i], compilation, false);
   }

   return true;
}

static bool
check_request(struct agxc_compilation *compilation)
{
   const struct agxc_options *options = compilation->options;

   if (compilation->key->reserved_preamble > AGXC_ISA_UNIFORM_HALVES) {
      return agxc_fail(
         compilation->error, "reserved_preamble is %u, and the limit is %d",
         compilation->key->reserved_preamble, AGXC_ISA_UNIFORM_HALVES);
   }

   return check_names(compilation, options->disable, is_optional_pass,
                      "a pass that can be switched off") &&
          check_names(compilation, options->print_after, is_pass, "a pass") &&
          check_names(compilation, options->print_before, is_pass, "a pass") &&
          check_names(compilation, options->experimental, is_experiment,
                      "an experiment") &&
          agxc_nir_check_matrices(compilation->nir, compilation->error) &&
          agxc_nir_check_shape(compilation->nir, compilation->error);
}

bool
agxc_compile_nir(nir_shader *nir, const struct agx_shader_key *key,
                 const struct agxc_options *options,
                 struct agx_shader_part *out, struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   static const struct agxc_options defaults = {0};

   if (!options)
      options = &defaults;

   struct agxc_compilation compilation = {
      .nir = nir,
      .key = key,
      .options = options,
      .info = &out->info,
      .error = error,
      .experiments = parse_debug_string(options->experimental, experiments),
      .validate = options->validate,
      .memory = ralloc_context(NULL),
   };

#ifndef NDEBUG
   compilation.validate |= !options->skip_validation;
#endif

   /* Passes break ties by a value's number, which a dump does not keep. */
   nir_foreach_function_impl(impl, nir)
      nir_index_ssa_defs(impl);

   if (options->explicit_atomics)
      agxc_nir_make_atomics_explicit(nir);

   memset(out, 0, sizeof(*out));
   agxc_start_info(&compilation);

   bool compiled = check_request(&compilation) &&
                   agxc_run_passes(&compilation, 0, ARRAY_SIZE(passes));

   if (compiled)
      out->binary = compilation.binary.data;
   else
      util_dynarray_fini(&compilation.binary);

   ralloc_free(compilation.memory);
   return compiled;
}
