/* SPDX-License-Identifier: MIT */

#include <unistd.h>

#include "agxc/builtins.h"
#include "compiler/pipeline.h"
#include "tools/compile/batch.h"
#include "tools/compile/stats.h"

static const char usage[] =
   "Usage: agx_compile [OPTION]... INPUT...\n"
   "       agx_compile [OPTION]... --builtin NAME\n"
   "       agx_compile --compare BEFORE AFTER\n"
   "\n"
   "Compiles shaders for Apple's AGX GPU. An INPUT is a NIR dump (serialized,\n"
   "or text in any log), SPIR-V for Vulkan or OpenCL, a folder of them, source\n"
   "in GLSL, OpenCL C or SPIR-V assembly, or - for standard input. A dump's key\n"
   "is read from NAME.key beside it. Graphics stages and shaders with images go\n"
   "through the Honeykrisp driver, and stages that are given together are\n"
   "linked. With no output option, it prints statistics. The status is 0 for\n"
   "success, 1 for a bad input or a failed check, and 2 for a wrong call.\n";

static const char examples[] =
   "  agx_compile shader.spv -o shader.bin\n"
   "  agx_compile --listing -DTILE=16 -I include blur.comp\n"
   "  agx_compile -S mesh.vert mesh.frag --blend alpha --samples 4\n"
   "  agx_compile --listing --shader last bug-report.txt\n"
   "  agx_compile --check -j 8 dumps/\n"
   "  agx_compile --stats=tsv dumps/ > after.tsv\n"
   "  agx_compile --compare before.tsv after.tsv\n"
   "  agx_compile --graph shader.nir | dot -Tsvg > shader.svg\n";

struct compile_request {
   struct settings settings;
   struct agxc_strings operands, builtins;
   bool compare, list_builtins, list_passes;
};

static enum stats_format
find_format(const char *name)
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

   return STATS_NONE;
}

static bool
prints_text(const struct settings *settings)
{
   return settings->assembly || settings->listing || settings->graph ||
          settings->layout || settings->check ||
          settings->compiling.compiler.print_after ||
          settings->compiling.compiler.print_before;
}

/* Calls that would go through, but not do what their author meant */
static void
refuse_likely_mistakes(const struct compile_request *request)
{
   const struct settings *settings = &request->settings;
   const char *extension =
      settings->output ? strrchr(settings->output, '.') : NULL;

   if (settings->assembly && extension && !strcasecmp(extension, ".s"))
      cli_wrong_call("-o names the binary; for the assembly, use -S > FILE");

   if (settings->output &&
       (request->compare || request->list_builtins || request->list_passes))
      cli_wrong_call("-o names a binary, and this mode makes none");

   if (!settings->check &&
       (settings->seeds || settings->first_seed || settings->strict))
      cli_wrong_call("--seeds, --first-seed and --strict need --check");

   for (unsigned i = 0; i < request->operands.count; ++i) {
      const char *operand = request->operands.items[i];

      if (find_format(operand) != STATS_NONE && access(operand, F_OK))
         cli_wrong_call("a format is given as --stats=%s", operand);
   }
}

static void
parse(void *mem_ctx, int argc, char **argv, struct compile_request *request)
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
      {"model", NULL, "add the timing model's occupancy and cycles to them",
       .flag = &settings->model},
      {"time-passes", NULL, "print each pass's time to standard error",
       .flag = &settings->time_passes},

      {.help = "Modes"},
      {"check", NULL, "compare the binary's run with the NIR interpreter's",
       .flag = &settings->check},
      {"strict", NULL, "fail a check that runs or compares less than 90%",
       .flag = &settings->strict},
      {"bisect", NULL, "check, and find the pass that makes the check fail",
       .flag = &settings->bisect},
      {"seeds", "N", "check on N sets of inputs (default 4 to 64)",
       .number = &settings->seeds, .least = 1, .most = 1000000},
      {"first-seed", "N", "the first of those sets",
       .number = &settings->first_seed, .most = UINT_MAX},
      {"builtin", "NAME", "compile a built-in kernel",
       .list = &request->builtins},
      {"list-builtins", NULL, "print their names",
       .flag = &request->list_builtins},
      {"list-passes", NULL, "print the passes, in order",
       .flag = &request->list_passes},
      {"compare", NULL, "report what changed between two files of statistics",
       .flag = &request->compare},
      {"jobs", "N", "compile N at once (default 1; 0 is one a core)", 'j',
       .number = &settings->jobs, .most = CLI_MAX_JOBS},
      {0},
   };
   const struct cli_option *const tables[] = {
      options, compiling_options(mem_ctx, &settings->compiling),
      driver_option_table(mem_ctx, &settings->driver), NULL};

   settings->jobs = 1;
   request->operands = cli_parse(
      mem_ctx, &(struct cli_command){"agx_compile", usage, examples, tables},
      argc, argv);

   settings->jobs = cli_job_count(settings->jobs);
   settings->check |= settings->bisect;

   if (settings->model && !stats)
      stats = "text";

   if (settings->output && !*settings->output)
      cli_wrong_call("-o needs a path");

   refuse_likely_mistakes(request);

   if (stats) {
      settings->stats = find_format(stats);
      if (settings->stats == STATS_NONE)
         cli_wrong_call("--stats takes text, tsv or json, not '%s'", stats);
   } else if (!settings->output && !settings->header &&
              !settings->time_passes && !prints_text(settings)) {
      settings->stats = STATS_TEXT;
   }
}

/* "-o -" holds one binary, which nothing else may be mixed into. */
static void
check_standard_output(const struct settings *settings,
                      const struct sources *sources)
{
   if (!settings->output || strcmp(settings->output, "-"))
      return;

   if (has_several_sources(sources))
      cli_wrong_call("-o - takes one input; give a folder for several");

   if (settings->stats != STATS_NONE || prints_text(settings))
      cli_wrong_call("-o - cannot share standard output with other options");

   if (!settings->header && isatty(STDOUT_FILENO))
      cli_wrong_call("the output is binary: give -o a file, or use -S");
}

static int
compile(void *mem_ctx, struct compile_request *request)
{
   struct settings *settings = &request->settings;
   struct sources *sources = create_sources(mem_ctx);
   struct agxc_error error;

   if (!request->operands.count && !request->builtins.count)
      cli_wrong_call("no input");

   compiling_prepare(mem_ctx, &settings->compiling);
   prepare_driver_options(mem_ctx, &settings->driver);
   protect_file(sources, settings->compiling.constants_path);

   for (unsigned i = 0; i < request->builtins.count; ++i)
      add_builtin(sources, request->builtins.items[i]);

   for (unsigned i = 0; i < request->operands.count; ++i) {
      if (!add_path(sources, request->operands.items[i], &error))
         return cli_report(&error);
   }

   /* The headers would share their include guard and their identifiers. */
   if (settings->header && *settings->header && has_several_sources(sources))
      cli_wrong_call("--header=NAME takes one input; use --header alone");

   check_standard_output(settings, sources);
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
   struct compile_request request = {0};
   int status = CLI_SUCCESS;

   parse(mem_ctx, argc, argv, &request);

   if (request.list_builtins) {
      for (unsigned i = 0; i < agxc_builtin_count(); ++i)
         puts(agxc_builtin_at(i).name);
   } else if (request.list_passes) {
      for (unsigned i = 0; i < agxc_pass_count(); ++i)
         puts(agxc_name_run(i).text);
   } else {
      status = request.compare ? compare(request.operands)
                               : compile(mem_ctx, &request);
   }

   ralloc_free(mem_ctx);
   return cli_finish(status);
}
