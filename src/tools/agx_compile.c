/* SPDX-License-Identifier: MIT */

#include <unistd.h>

#include "agxc/builtins.h"
#include "tools/compile/batch.h"
#include "tools/compile/stats.h"

static const char usage[] =
   "Usage: agx_compile [OPTION]... INPUT...\n"
   "       agx_compile [OPTION]... --builtin NAME\n"
   "       agx_compile --compare BEFORE.tsv AFTER.tsv\n"
   "\n"
   "Compiles shaders for Apple's AGX GPU. An INPUT is a NIR dump (serialized,\n"
   "or text in any log), SPIR-V for Vulkan compute or OpenCL, a folder of them,\n"
   "or - for standard input. A dump's key is read from NAME.key beside it. With\n"
   "no output option, it prints statistics. The status is 0 for success, 1 for\n"
   "a bad input or a failed check, and 2 for a wrong call.\n";

static const char examples[] =
   "  agx_compile shader.spv -o shader.bin\n"
   "  agx_compile --listing --shader last bug-report.txt\n"
   "  agx_compile --check -j 8 dumps/\n"
   "  agx_compile --stats=tsv dumps/ > after.tsv\n"
   "  agx_compile --compare before.tsv after.tsv\n"
   "  agx_compile --graph shader.nir | dot -Tsvg > shader.svg\n";

struct request {
   struct settings settings;
   struct agxc_strings operands, builtins;
   bool compare, list_builtins, list_passes;
};

static enum stats_format
parse_format(const char *name)
{
   static const char *const names[] = {
      [STATS_TEXT] = "text",
      [STATS_TSV] = "tsv",
      [STATS_JSON] = "json",
   };

   for (unsigned i = STATS_TEXT; i < ARRAY_SIZE(names); ++i) {
      if (!strcmp(name, names[i]))
         return i;
   }

   cli_wrong_call("--stats takes text, tsv or json, not '%s'", name);
}

static void
parse(void *mem_ctx, int argc, char **argv, struct request *request)
{
   struct settings *settings = &request->settings;
   const char *stats = NULL;

   const struct cli_option options[] = {
      {.help = "Output options"},
      {"output", "PATH", "write the binary; a folder, for several", 'o',
       .string = &settings->output},
      {"header", "NAME", "write a C header in place of the binary",
       .string = &settings->header, .implied = ""},
      {"assembly", NULL, "print the assembly", 'S',
       .flag = &settings->assembly},
      {"listing", NULL, "print it with bytes, live registers and NIR",
       .flag = &settings->listing},
      {"graph", NULL, "print the control-flow graph, for Graphviz",
       .flag = &settings->graph},
      {"layout", NULL, "print the offsets, sizes and arguments of a launch",
       .flag = &settings->layout},
      {"stats", "text|tsv|json", "print a row of statistics for each shader",
       .string = &stats, .implied = "text"},
      {"time-passes", NULL, "print each pass's time to standard error",
       .flag = &settings->time_passes},

      {.help = "Modes"},
      {"check", NULL, "run the binary, and compare with the NIR interpreter",
       .flag = &settings->check},
      {"seeds", "N", "check on N sets of inputs (default 4)",
       .number = &settings->seeds, .least = 1, .most = 1000000},
      {"first-seed", "N", "the first of those sets",
       .number = &settings->first_seed, .most = UINT_MAX},
      {"builtin", "NAME", "compile a built-in kernel",
       .list = &request->builtins},
      {"list-builtins", NULL, "print their names",
       .flag = &request->list_builtins},
      {"list-passes", NULL, "print the passes, in order",
       .flag = &request->list_passes},
      {"compare", NULL, "report what changed between two --stats=tsv files",
       .flag = &request->compare},
      {"jobs", "N", "compile N shaders at once (default 1; 0 is one a core)",
       'j', .number = &settings->jobs, .most = 256},
      {0},
   };
   const struct cli_option *const tables[] = {
      options, compiling_options(mem_ctx, &settings->compiling), NULL};

   settings->jobs = 1;
   request->operands = cli_parse(
      mem_ctx, &(struct cli_command){"agx_compile", usage, examples, tables},
      argc, argv);

   if (!settings->jobs)
      settings->jobs = CLAMP(sysconf(_SC_NPROCESSORS_ONLN), 1, 256);

   if (settings->output && !*settings->output)
      cli_wrong_call("-o needs a path");

   if (stats) {
      settings->stats = parse_format(stats);
   } else if (!settings->output && !settings->header && !settings->assembly &&
              !settings->listing && !settings->graph && !settings->layout &&
              !settings->check && !settings->time_passes &&
              !settings->compiling.compiler.print_after) {
      settings->stats = STATS_TEXT;
   }
}

static int
compile(void *mem_ctx, struct request *request)
{
   struct settings *settings = &request->settings;
   struct sources *sources = create_sources(mem_ctx);
   struct agxc_error error;

   if (!request->operands.count && !request->builtins.count)
      cli_wrong_call("no input");

   compiling_prepare(mem_ctx, &settings->compiling);
   protect_file(sources, settings->compiling.constants_path);

   for (unsigned i = 0; i < request->builtins.count; ++i)
      add_builtin(sources, request->builtins.items[i]);

   for (unsigned i = 0; i < request->operands.count; ++i) {
      if (!add_path(sources, request->operands.items[i], &error))
         return cli_report(&error);
   }

   make_names_distinct(sources);

   glsl_type_singleton_init_or_ref();
   int status = run_batch(settings, sources);
   glsl_type_singleton_decref();
   return status;
}

static int
compare(struct agxc_strings paths)
{
   struct agxc_error error;

   if (paths.count != 2)
      cli_wrong_call("--compare takes two files");

   return compare_stats(paths.items[0], paths.items[1], &error)
             ? CLI_SUCCESS
             : cli_report(&error);
}

int
main(int argc, char **argv)
{
   void *mem_ctx = ralloc_context(NULL);
   struct request request = {0};
   int status = CLI_SUCCESS;

   parse(mem_ctx, argc, argv, &request);

   if (request.list_builtins) {
      for (unsigned i = 0; i < agxc_builtin_count(); ++i)
         puts(agxc_builtin_at(i).name);
   } else if (request.list_passes) {
      for (unsigned i = 0; i < agxc_pass_count(); ++i)
         puts(agxc_pass_name(i));
   } else {
      status = request.compare ? compare(request.operands)
                               : compile(mem_ctx, &request);
   }

   ralloc_free(mem_ctx);
   return cli_finish(status);
}
