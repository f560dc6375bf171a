/* SPDX-License-Identifier: MIT */

/* One table of options drives both the parser and --help. */

#pragma once

#include <stdint.h>

#include "agxc/error.h"
#include "support/string_list.h"
#include "util/ralloc.h"

#define CLI_MAX_JOBS 256

enum {
   CLI_SUCCESS = 0,
   CLI_FAILURE = 1,
   CLI_WRONG_CALL = 2,
};

/* One of the targets is set, and gives the option its type. An entry with only
 * `help` is a heading, and an empty one ends the table.
 */
struct cli_option {
   const char *name, *argument, *help;
   char letter;

   bool *flag;
   const char **string;
   struct agxc_strings *list;

   /* Gathers every use, with commas between. */
   const char **names;

   /* From `least` to `most`. X[,Y[,Z]] leaves zeroes for what it omits. */
   unsigned *number;
   uint32_t *triple;
   unsigned least, most;

   /* The string to take if "=ARGUMENT" is left out, which this allows */
   const char *implied;
};

struct cli_command {
   const char *name;

   /* What --help prints before the options, and after them */
   const char *usage, *examples;

   /* NULL-terminated */
   const struct cli_option *const *tables;
};

/* Returns the operands. Exits after --help, --version or a wrong call. */
struct agxc_strings cli_parse(void *mem_ctx, const struct cli_command *command,
                              int argc, char **argv);

/* Explains a wrong call, and exits. */
NORETURN void cli_wrong_call(const char *format, ...) PRINTFLIKE(1, 2);

/* Prints an error to standard error, and returns CLI_FAILURE. */
int cli_report(const struct agxc_error *error);

/* Flushes standard output, and returns the status to exit with. */
int cli_finish(int status);

/* Parses digits, or 0x and hexadecimal ones, and moves `text` past them. */
bool cli_scan_number(const char **text, uint64_t most, uint64_t *value);

/* What -j means: `asked`, or for 0 the number of cores */
unsigned cli_job_count(unsigned asked);

void cli_append(void *mem_ctx, struct agxc_strings *list, const char *item);

/* A copy of a user's text, with its control characters spelled out. */
char *cli_printable(void *mem_ctx, const char *text);

/* Whether both paths lead to one file that exists. "-" is standard input. */
bool cli_same_file(const char *a, const char *b);

/* Whether writing both paths would write one file, which need not exist yet */
bool cli_same_output(const char *a, const char *b);

/* For a command that turns one file into another: returns the input's path,
 * which is "-" if there is no operand.
 */
const char *cli_single_input(struct agxc_strings operands, const char *output);

/* What messages call the input at `path` */
const char *input_name(const char *path);
