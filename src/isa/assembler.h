/* SPDX-License-Identifier: MIT */

/* What the assembler's files share. */

#pragma once

#include "isa/syntax.h"
#include "support/fail.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

/* A jump whose label may not be defined yet */
struct agxc_jump {
   struct agxc_isa_instr instr;
   unsigned offset;
   const char *label;
};

struct agxc_assembler {
   const char *name;
   struct agxc_error *error;

   /* The text, and a copy that is cut into words. A word's place in the copy
    * is its place in the text.
    */
   const char *text;
   char *words;
   size_t length;

   /* What is left of the current line */
   char *rest;

   struct util_dynarray binary, jumps;

   /* Name to offset */
   struct hash_table *labels;
};

/* Puts the word's place and line around the message that is already there. */
bool agxc_blame(struct agxc_assembler *a, const char *word);

#define FAIL_AT(a, word, ...)                                                  \
   (agxc_fail((a)->error, __VA_ARGS__), agxc_blame(a, word))

/* Returns the line's next word, or NULL. */
char *agxc_next_word(struct agxc_assembler *a);

bool agxc_read_number(struct agxc_assembler *a, const char *word, int64_t min,
                      int64_t max, int64_t *value);

bool agxc_is_label(const char *word);

/* Appends zeroes to the binary, and returns them. */
uint8_t *agxc_grow_binary(struct agxc_assembler *a, const char *word,
                          int64_t size);

/* Reads the rest of the line, and appends the instruction. */
bool agxc_read_instruction(struct agxc_assembler *a, const char *mnemonic);

/* Reads one operand of an instruction whose opcode and earlier operands are
 * set. A vector's count is the number of elements that were written out.
 */
bool agxc_parse_operand(const char *text, struct agxc_isa_instr *instr,
                        int index, struct agxc_error *error);
