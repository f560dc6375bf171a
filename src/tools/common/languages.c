/* SPDX-License-Identifier: MIT */

#include "tools/common/languages.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "frontend/input.h"
#include "support/fail.h"
#include "tools/common/child.h"

/* glslang prints its errors on standard output, so the module goes here. */
#define GLSLANG_OUTPUT_FD   3
#define GLSLANG_OUTPUT_PATH "/dev/fd/3"

enum language {
   LANGUAGE_NONE,
   LANGUAGE_GLSL,
   LANGUAGE_SPIRV_ASSEMBLY,
   LANGUAGE_OPENCL_C,
};

struct external_tool {
   const char *name, *variable, *package;
   int output_fd;
};

static const struct external_tool glslang = {
   "glslangValidator", "AGXC_GLSLANG", "glslang-tools", GLSLANG_OUTPUT_FD};
static const struct external_tool spirv_as = {"spirv-as", "AGXC_SPIRV_AS",
                                              "spirv-tools", STDOUT_FILENO};
static const struct external_tool clang = {"clang-15", "AGXC_CLANG", "clang-15",
                                           STDOUT_FILENO};
static const struct external_tool llvm_spirv = {
   "llvm-spirv-15", "AGXC_LLVM_SPIRV", "llvm-spirv-15", STDOUT_FILENO};

struct translation {
   void *mem_ctx;
   const char *path;
   const struct language_options *options;
   bool keep_lines;

   /* The path to give a compiler, or NULL if it must read standard input */
   const char *operand;

   /* What the next tool reads, and the command that runs it */
   struct agxc_bytes bytes;
   struct agxc_strings command;
};

static bool
ends_with(const char *text, const char *end)
{
   size_t length = strlen(text);
   return length >= strlen(end) && !strcmp(text + length - strlen(end), end);
}

const char *
find_glsl_stage(const char *path)
{
   static const char *const stages[] = {
      "comp", "vert", "tesc", "tese",  "geom",  "frag",  "task",
      "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall",
   };

   for (unsigned i = 0; i < ARRAY_SIZE(stages); ++i) {
      char plain[16], doubled[16];

      snprintf(plain, sizeof(plain), ".%s", stages[i]);
      snprintf(doubled, sizeof(doubled), ".%s.glsl", stages[i]);
      if (ends_with(path, plain) || ends_with(path, doubled))
         return stages[i];
   }

   return NULL;
}

/* What follows `start` on the first line that begins with it, or NULL */
static const char *
find_line(const char *text, const char *start)
{
   for (; *text; text += strcspn(text, "\n")) {
      text += strspn(text, " \t\r\n");
      if (!strncmp(text, start, strlen(start)))
         return text + strlen(start);
   }

   return NULL;
}

static enum language
find_language(const char *path, struct agxc_bytes bytes)
{
   if (!bytes.size || memchr(bytes.data, '\0', bytes.size))
      return LANGUAGE_NONE;

   /* A log with a NIR dump may well quote the shader's source too. */
   if (agxc_identify_input(bytes) != AGXC_INPUT_UNKNOWN)
      return LANGUAGE_NONE;

   if (find_glsl_stage(path) || ends_with(path, ".glsl"))
      return LANGUAGE_GLSL;

   if (ends_with(path, ".cl"))
      return LANGUAGE_OPENCL_C;

   /* Before GLSL, which assembly can hold as debug information */
   if (ends_with(path, ".spvasm") || find_line(bytes.data, "OpCapability"))
      return LANGUAGE_SPIRV_ASSEMBLY;

   if (find_line(bytes.data, "#version"))
      return LANGUAGE_GLSL;

   return find_line(bytes.data, "kernel ") || find_line(bytes.data, "__kernel ")
             ? LANGUAGE_OPENCL_C
             : LANGUAGE_NONE;
}

bool
is_source(const char *path, struct agxc_bytes bytes)
{
   return find_language(path, bytes) != LANGUAGE_NONE;
}

static void
add_word(struct translation *t, const char *word)
{
   cli_append(t->mem_ctx, &t->command, word);
}

static void
add_words(struct translation *t, const char *words)
{
   char *rest = ralloc_strdup(t->mem_ctx, words);

   while (rest)
      add_word(t, strsep(&rest, " "));
}

static void
add_each(struct translation *t, const char *prefix, struct agxc_strings list)
{
   for (unsigned i = 0; i < list.count; ++i)
      add_word(t, ralloc_asprintf(t->mem_ctx, "%s%s", prefix, list.items[i]));
}

static void
begin_command(struct translation *t, const struct external_tool *tool,
              const char *words)
{
   const char *chosen = getenv(tool->variable);

   t->command = (struct agxc_strings){0};
   add_word(t, chosen && *chosen ? chosen : tool->name);
   add_words(t, words);
}

static bool
run_command(struct translation *t, const struct external_tool *tool,
            struct agxc_error *error)
{
   const struct child_program child = {
      .command = t->command,
      .output_fd = tool->output_fd,
      .advice = ralloc_asprintf(t->mem_ctx,
                                "install Debian's %s, or set %s to the program",
                                tool->package, tool->variable),
   };

   return run_child_program(t->mem_ctx, &child, &t->bytes, error);
}

static void
add_user_options(struct translation *t)
{
   if (t->keep_lines)
      add_word(t, "-g");

   add_each(t, "-D", t->options->definitions);
   add_each(t, "-I", t->options->include_folders);
   add_each(t, "", t->options->flags);
}

static bool
compile_glsl(struct translation *t, struct agxc_error *error)
{
   const char *stage = find_glsl_stage(t->path);

   begin_command(t, &glslang,
                 "-V --quiet --target-env vulkan1.2 -o " GLSLANG_OUTPUT_PATH);
   add_user_options(t);

   /* glslang wants --stdin before -S. */
   add_word(t, t->operand ? t->operand : "--stdin");
   add_word(t, "-S");
   add_word(t, stage ? stage : "comp");
   return run_command(t, &glslang, error);
}

static bool
assemble_spirv(struct translation *t, struct agxc_error *error)
{
   /* spirv-dis writes this comment. Without it, take the last version in which
    * an entry point need not list its buffers.
    */
   const char *minor = find_line(t->bytes.data, "; Version: 1.");

   begin_command(t, &spirv_as, "--preserve-numeric-ids -o - --target-env");
   add_word(t, ralloc_asprintf(t->mem_ctx, "spv1.%c",
                               minor && isdigit((unsigned char)*minor) ? *minor
                                                                       : '3'));
   add_each(t, "", t->options->flags);
   add_word(t, t->operand ? t->operand : "-");
   return run_command(t, &spirv_as, error);
}

/* docs/inputs.md gives the reason for each flag. */
static bool
compile_opencl(struct translation *t, struct agxc_error *error)
{
   begin_command(
      t, &clang,
      "-x cl -cl-std=CL2.0 -target spir64 -O2 -emit-llvm -c -o - "
      "-fgnu89-inline -fno-discard-value-names -Xclang -no-opaque-pointers "
      "-Xclang -disable-llvm-passes -Xclang -disable-lifetime-markers "
      "-Xclang -cl-ext=-cl_khr_fp64");
   add_user_options(t);
   add_word(t, t->operand ? t->operand : "-");

   if (!run_command(t, &clang, error))
      return false;

   begin_command(t, &llvm_spirv, "- -o -");
   return run_command(t, &llvm_spirv, error);
}

/* A pipe has been drained already, and a compiler would take a name that starts
 * with - or @ for options.
 */
static const char *
make_operand(void *mem_ctx, const char *path)
{
   struct stat status;

   if (!strcmp(path, "-") || !strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ||
       stat(path, &status) || !S_ISREG(status.st_mode))
      return NULL;

   return ralloc_asprintf(mem_ctx, "%s%s", strchr("-@", *path) ? "./" : "",
                          path);
}

bool
translate_source(void *mem_ctx, const char *path,
                 const struct language_options *options, bool keep_lines,
                 struct agxc_bytes *bytes, struct agxc_error *error)
{
   enum language language = find_language(path, *bytes);

   if ((options->definitions.count || options->include_folders.count) &&
       language != LANGUAGE_GLSL && language != LANGUAGE_OPENCL_C) {
      fprintf(stderr, "%s: warning: -D and -I affect only GLSL and OpenCL C\n",
              cli_printable(mem_ctx, input_name(path)));
   }

   if (language == LANGUAGE_NONE)
      return true;

   struct translation t = {
      mem_ctx, path, options, keep_lines, make_operand(mem_ctx, path), *bytes};
   bool ok = language == LANGUAGE_GLSL       ? compile_glsl(&t, error)
             : language == LANGUAGE_OPENCL_C ? compile_opencl(&t, error)
                                             : assemble_spirv(&t, error);

   *bytes = t.bytes;
   return ok ||
          agxc_fail(error, "%s: error: %s", input_name(path), error->message);
}
