/* SPDX-License-Identifier: MIT */

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "agxc/asm.h"
#include "frontend/file.h"
#include "isa/syntax.h"
#include "support/fail.h"
#include "support/same_file.h"
#include "util/memstream.h"
#include "util/ralloc.h"

static const char usage[] =
   "Usage: agx_dis [OPTION]... [FILE]\n"
   "Prints AGX machine code as assembly, which agx_as turns back into the same\n"
   "bytes. With no FILE, or with -, it reads standard input.\n"
   "\n"
   "  -o, --output PATH    write the text here, not to standard output\n"
   "  -b, --bytes          show each instruction's offset and bytes\n"
   "  -x, --hex            read the bytes as hexadecimal text\n"
   "  -s, --start OFFSET   where the constants end and the code starts; by\n"
   "                       default, the first multiple of 128 that looks so\n"
   "  -h, --help           print this help\n"
   "      --version        print the version\n"
   "\n"
   "Code that is no instruction is shown as data, and makes the exit status 1.\n"
   "\n"
   "Examples:\n"
   "  agx_dis --bytes kernel.bin\n"
   "  echo 0e01401600000000 | agx_dis --hex\n";

struct request {
   const char *input, *output;
   bool hex, show_bytes;

   /* Negative if not given */
   int64_t start;
};

static int
wrong_call(const char *cause)
{
   fprintf(stderr, "%sTry 'agx_dis --help'.\n", cause);
   return 2;
}

static bool
read_hex(void *mem_ctx, const char *name, struct agxc_bytes *bytes,
         struct agxc_error *error)
{
   char *binary = ralloc_size(mem_ctx, bytes->size / 2 + 1);
   size_t size = 0;

   for (size_t i = 0; i < bytes->size; ++i) {
      const char pair[] = {bytes->data[i], bytes->data[i + 1], '\0'};

      if (isspace((uint8_t)pair[0]))
         continue;

      if (!isxdigit((uint8_t)pair[0]) || !isxdigit((uint8_t)pair[1]))
         return agxc_fail(error,
                          "%s: character %zu does not start a pair of "
                          "hexadecimal digits",
                          name, i + 1);

      binary[size++] = (char)strtol(pair, NULL, 16);
      ++i;
   }

   *bytes = (struct agxc_bytes){binary, size};
   return true;
}

static bool
disassemble(void *mem_ctx, const struct request *r, struct agxc_error *error)
{
   const char *name = strcmp(r->input, "-") ? r->input : "<stdin>";
   size_t limit = (size_t)AGXC_MAX_ASSEMBLED_BYTES;
   struct agxc_bytes in;

   if (!agxc_read_file(mem_ctx, r->input, limit, &in, error) ||
       (r->hex && !read_hex(mem_ctx, name, &in, error)))
      return false;

   if (!in.size)
      return agxc_fail(error, "%s: is empty", name);

   if (r->start > (int64_t)in.size)
      return agxc_fail(error, "%s: --start is past its %zu bytes", name,
                       in.size);

   const uint8_t *binary = (const uint8_t *)in.data;
   struct agxc_disassemble_options options = {
      .code_offset = r->start < 0 ? agxc_find_code(binary, in.size) : r->start,
      .show_bytes = r->show_bytes,
   };

   struct u_memstream stream;
   char *text;
   size_t length;

   if (!u_memstream_open(&stream, &text, &length))
      return agxc_fail(error, "%s: out of memory", name);

   size_t unknown =
      agxc_disassemble(binary, in.size, &options, u_memstream_get(&stream));
   u_memstream_close(&stream);

   bool ok = agxc_write_file(r->output, text, length, error);
   free(text);

   if (ok && unknown)
      return agxc_fail(error,
                       "%s: %zu of its %zu bytes are not AGX code, and "
                       "are shown as data",
                       name, unknown, in.size);

   return ok;
}

int
main(int argc, char **argv)
{
   static const struct option options[] = {
      {"output", required_argument, NULL, 'o'},
      {"bytes", no_argument, NULL, 'b'},
      {"hex", no_argument, NULL, 'x'},
      {"start", required_argument, NULL, 's'},
      {"help", no_argument, NULL, 'h'},
      {"version", no_argument, NULL, 'V'},
      {0},
   };
   struct request r = {.output = "-", .start = -1};

   for (int c; (c = getopt_long(argc, argv, "o:bxs:h", options, NULL)) != -1;) {
      switch (c) {
      case 'o':
         r.output = optarg;
         break;
      case 'b':
         r.show_bytes = true;
         break;
      case 'x':
         r.hex = true;
         break;
      case 's':
         if (!agxc_parse_integer(optarg, &r.start) || r.start < 0 ||
             r.start % 2)
            return wrong_call("agx_dis: --start takes an even offset\n");
         break;
      case 'h':
         return fputs(usage, stdout) < 0;
      case 'V':
         return puts("agx_dis " AGXC_VERSION) < 0;
      default:
         return wrong_call("");
      }
   }

   r.input = optind < argc ? argv[optind] : "-";

   if (argc - optind > 1)
      return wrong_call("agx_dis: give one input file\n");

   if (agxc_same_file(r.input, r.output))
      return wrong_call("agx_dis: the output would replace the input\n");

   void *mem_ctx = ralloc_context(NULL);
   struct agxc_error error;
   bool ok = disassemble(mem_ctx, &r, &error);

   if (!ok)
      fprintf(stderr, "%s\n", error.message);

   ralloc_free(mem_ctx);
   return !ok;
}
