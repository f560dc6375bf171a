/* SPDX-License-Identifier: MIT */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agxc/asm.h"
#include "frontend/file.h"
#include "support/fail.h"
#include "support/same_file.h"
#include "util/ralloc.h"

#define MAX_TEXT_BYTES ((size_t)512 << 20)

static const char usage[] =
   "Usage: agx_as [OPTION]... [FILE]\n"
   "Assembles text into AGX machine code. With no FILE, or with -, it reads\n"
   "standard input.\n"
   "\n"
   "  -o, --output PATH  write the binary here, not to standard output\n"
   "  -x, --hex          write the bytes as hexadecimal text\n"
   "  -h, --help         print this help\n"
   "      --version      print the version\n"
   "\n"
   "A line holds a label, an instruction or a directive (.byte, .short, .long,\n"
   ".zero, .align). Comments start with ';', '#' or '//'. docs/isa.md describes\n"
   "the syntax and lists the instructions.\n"
   "\n"
   "Examples:\n"
   "  agx_as kernel.s -o kernel.bin\n"
   "  echo 'fadd r0, r1.abs, 0.5 saturate' | agx_as --hex\n";

static int
wrong_call(const char *cause)
{
   fprintf(stderr, "%sTry 'agx_as --help'.\n", cause);
   return 2;
}

static bool
write_hex(void *mem_ctx, const char *path, const uint8_t *binary, size_t size,
          struct agxc_error *error)
{
   char *text = ralloc_size(mem_ctx, 2 * size + 1);

   for (size_t i = 0; i < size; ++i)
      sprintf(text + 2 * i, "%02x", binary[i]);

   text[2 * size] = '\n';
   return agxc_write_file(path, text, 2 * size + 1, error);
}

static bool
assemble(const char *input, const char *output, bool hex,
         struct agxc_error *error)
{
   void *mem_ctx = ralloc_context(NULL);
   const char *name = strcmp(input, "-") ? input : "<stdin>";
   struct agxc_bytes text;
   uint8_t *binary = NULL;
   size_t size;

   bool ok = agxc_read_file(mem_ctx, input, MAX_TEXT_BYTES, &text, error) &&
             agxc_assemble(name, text.data, text.size, &binary, &size, error) &&
             (size || agxc_fail(error, "%s: holds no code or data", name)) &&
             (hex ? write_hex(mem_ctx, output, binary, size, error)
                  : agxc_write_file(output, binary, size, error));

   free(binary);
   ralloc_free(mem_ctx);
   return ok;
}

int
main(int argc, char **argv)
{
   static const struct option options[] = {
      {"output", required_argument, NULL, 'o'},
      {"hex", no_argument, NULL, 'x'},
      {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'V'},
      {0},
   };
   const char *output = "-";
   bool hex = false;

   for (int c; (c = getopt_long(argc, argv, "o:xh", options, NULL)) != -1;) {
      switch (c) {
      case 'o':
         output = optarg;
         break;
      case 'x':
         hex = true;
         break;
      case 'h':
         return fputs(usage, stdout) < 0;
      case 'V':
         return puts("agx_as " AGXC_VERSION) < 0;
      default:
         return wrong_call("");
      }
   }

   const char *input = optind < argc ? argv[optind] : "-";

   if (argc - optind > 1)
      return wrong_call("agx_as: give one input file\n");

   if (!hex && !strcmp(output, "-") && isatty(STDOUT_FILENO))
      return wrong_call("agx_as: the output is binary: give -o or --hex\n");

   if (agxc_same_file(input, output))
      return wrong_call("agx_as: the output would replace the input\n");

   struct agxc_error error;
   if (assemble(input, output, hex, &error))
      return 0;

   fprintf(stderr, "%s\n", error.message);
   return 1;
}
