/* SPDX-License-Identifier: MIT */

#include "tools/common/compiling.h"

#include <unistd.h>

#include "agxc/builtins.h"
#include "agxc/sim.h"
#include "compiler/pipeline.h"
#include "dump/key.h"
#include "frontend/size_limits.h"
#include "support/fail.h"

static const struct agxc_option_names flag_names = {
   .shader = "--shader",
   .entry_point = "--entry",
   .key = "--key",
   .specializations = "--spec",
   .workgroup_size = "--local",
   .supplied = "--supply",
   .constant_data = "--constants FILE",
   .precise_math = "--precise-math",
};

const struct cli_option *
compiling_options(void *mem_ctx, struct compiling *compiling)
{
   struct agxc_load_options *load = &compiling->load;
   struct agxc_options *compiler = &compiling->compiler;

   load->names = &flag_names;

   const struct cli_option options[] = {
      {.help = "Input options"},
      {"define", "NAME[=VALUE]", "define a macro in GLSL or OpenCL C", 'D',
       .list = &compiling->language.definitions},
      {"include", "FOLDER", "look there for their #include files", 'I',
       .list = &compiling->language.include_folders},
      {"source-flag", "FLAG", "pass a flag to glslang, clang or spirv-as",
       .list = &compiling->language.flags},
      {"entry", "NAME", "the entry point of a SPIR-V module",
       .string = &compiling->choice},
      {"shader", "INDEX|NAME|last", "one of several shaders in a file",
       .string = &compiling->choice},
      {"spec", "ID=VALUE", "set a specialization constant, by id or name",
       .list = &load->specializations},
      {"local", "X[,Y[,Z]]",
       "the workgroup size, where the shader leaves it open",
       .triple = load->workgroup_size, .least = 1,
       .most = AGXC_SIM_MAX_WORKGROUP},
      {"global-offset", "X[,Y[,Z]]", "the global offset of an OpenCL kernel",
       .triple = load->global_offset, .most = UINT32_MAX},
      {"key", "FIELD=VALUE", "set a field of the shader key, over NAME.key",
       .list = &load->key_fields},
      {"supply", "FIELD=VALUE", "give what a text dump leaves out",
       .list = &load->supplied},
      {"constants", "FILE", "the constant data of a text dump",
       .string = &compiling->constants_path},

      {.help = "Compiler options"},
      {"precise-math", NULL,
       "round 32-bit division and square roots correctly; keep\n"
       "exp and log within 1 ULP, and sin and cos within 2",
       .flag = &load->precise_math},
      {"registers", "N", "use at most N 16-bit registers",
       .number = &compiler->register_budget, .least = 1,
       .most = AGXC_SIM_REGISTER_HALVES},
      {"tight-registers", NULL, "use no more registers than are live at once",
       .flag = &compiler->tight_registers},
      {"wait-early", NULL, "wait after every asynchronous instruction",
       .flag = &compiler->wait_early},
      {"disable", "PASS", "switch a pass off", .names = &compiler->disable},
      {"experimental", "NAME", "allow code that lacks evidence from hardware",
       .names = &compiler->experimental},
      {"print-before", "PASS", "print the shader before a pass, or \"all\"",
       .names = &compiler->print_before},
      {"print-after", "PASS", "print the shader after a pass, or after \"all\"",
       .names = &compiler->print_after},
      {"validate", NULL, "check the compiler's work after every pass",
       .flag = &compiler->validate},
      {"timeout", "SECONDS",
       "give up on a shader after this long (default 300)",
       .number = &compiling->timeout, .least = 1, .most = 86400},
      {"trusted", NULL,
       "compile in this process, for a debugger; corrupt\ninput can then crash it",
       .flag = &compiling->trusted},
      {0},
   };

   return ralloc_memdup(mem_ctx, options, sizeof(options));
}

static bool
spells(const char *text, int length, const char *name)
{
   return !strncmp(name, text, length) && !name[length];
}

static void
check_pass_names(const char *list, bool allow_all)
{
   for (const char *name = list; name; name = strchr(name, ',')) {
      name += *name == ',';

      int length = (int)strcspn(name, ",");
      bool known = allow_all && spells(name, length, "all");

      for (unsigned i = 0; i < agxc_pass_count(); ++i) {
         known |= spells(name, length, agxc_pass_name(i)) ||
                  spells(name, length, agxc_name_run(i).text);
      }

      if (!known) {
         cli_wrong_call("no pass '%.*s'; agx_compile --list-passes names them",
                        length, name);
      }
   }
}

/* A bare -D or -I would mean something else to the source's compiler. */
static void
refuse_empty(const char *flag, struct agxc_strings list)
{
   for (unsigned i = 0; i < list.count; ++i) {
      if (!*list.items[i])
         cli_wrong_call("%s needs a name", flag);
   }
}

void
compiling_prepare(void *mem_ctx, struct compiling *compiling)
{
   const struct agxc_load_options *load = &compiling->load;
   struct agx_shader_key key = {0};
   struct agxc_error error;

   check_pass_names(compiling->compiler.disable, false);
   check_pass_names(compiling->compiler.print_after, true);
   check_pass_names(compiling->compiler.print_before, true);

   refuse_empty("-D", compiling->language.definitions);
   refuse_empty("-I", compiling->language.include_folders);

   for (unsigned i = 0; i < load->key_fields.count; ++i) {
      if (!agxc_set_key_field(load->key_fields.items[i], &key, &error))
         cli_wrong_call("--key: %s", error.message);
   }

   for (unsigned i = 0; i < load->specializations.count; ++i) {
      if (!strchr(load->specializations.items[i], '='))
         cli_wrong_call("--spec takes ID=VALUE, not '%s'",
                        load->specializations.items[i]);
   }

   if (compiling->constants_path &&
       !agxc_read_file(mem_ctx, compiling->constants_path, AGXC_MAX_INPUT_BYTES,
                       &compiling->load.constant_data, &error))
      exit(cli_report(&error));
}

const char *
find_key_file(void *mem_ctx, const char *path)
{
   const char *key_path = agxc_with_extension(mem_ctx, path, ".key");
   return strcmp(path, "-") && !access(key_path, F_OK) ? key_path : NULL;
}

bool
is_builtin_name(const char *name)
{
   for (unsigned i = 0; i < agxc_builtin_count(); ++i) {
      if (!strcmp(name, agxc_builtin_at(i).name))
         return true;
   }

   return false;
}

bool
fail_builtin(const char *name, struct agxc_error *error)
{
   return agxc_fail(
      error, "--builtin: error: %s%s", error->message,
      is_builtin_name(name) ? "" : " (agx_compile --list-builtins lists them)");
}
