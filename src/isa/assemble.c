/* SPDX-License-Identifier: MIT */

/* The assembler: lines, labels and directives. A jump's length does not depend
 * on its target, so one pass and a list of jumps to patch are enough.
 */

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "agxc/asm.h"
#include "isa/parse.h"
#include "support/fail.h"
#include "util/hash_table.h"
#include "util/ralloc.h"
#include "util/u_dynarray.h"
#include "util/u_math.h"

#define SEPARATORS       " \t,"
#define MAX_QUOTED_BYTES 200

struct jump {
   struct agxc_isa_instr instr;
   unsigned offset;
   const char *label;
};

struct assembler {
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

static bool
ends_line(char c)
{
   return c == '\n' || c == '\r';
}

/* Puts the word's place and line around the message that is already there. */
static bool
blame(struct assembler *a, const char *word)
{
   size_t at = word - a->words, start = 0, end = at;
   unsigned line = 1;

   for (size_t i = 0; i < at; ++i) {
      if (ends_line(a->text[i])) {
         line += !(a->text[i] == '\n' && i && a->text[i - 1] == '\r');
         start = i + 1;
      }
   }

   while (end < a->length && !ends_line(a->text[end]))
      ++end;

   char quote[MAX_QUOTED_BYTES + 1] = {0};
   for (size_t i = 0; i < MIN2(end - start, MAX_QUOTED_BYTES); ++i) {
      char c = a->text[start + i];
      quote[i] = iscntrl((unsigned char)c) ? ' ' : c;
   }

   return agxc_fail(a->error, "%s:%u:%zu: %s\n%s\n%*s", a->name, line,
                    at - start + 1, a->error->message, quote,
                    (int)MIN2(at - start, MAX_QUOTED_BYTES) + 1, "^");
}

#define FAIL_AT(a, word, ...) (agxc_fail((a)->error, __VA_ARGS__), blame(a, word))

/* Returns the line's next word, or NULL. */
static char *
next_word(struct assembler *a)
{
   char *word = a->rest + strspn(a->rest, SEPARATORS);

   a->rest = word + strcspn(word, SEPARATORS);
   if (*a->rest)
      *a->rest++ = '\0';

   return *word ? word : NULL;
}

/* Appends zeroes, and returns them. */
static uint8_t *
grow(struct assembler *a, const char *word, int64_t size)
{
   if (size > AGXC_MAX_ASSEMBLED_BYTES - (int64_t)a->binary.size) {
      FAIL_AT(a, word, "the binary would be over the limit of %d MiB",
              AGXC_MAX_ASSEMBLED_BYTES >> 20);
      return NULL;
   }

   uint8_t *bytes = util_dynarray_grow_bytes(&a->binary, size, 1);
   if (!bytes) {
      FAIL_AT(a, word, "out of memory");
      return NULL;
   }

   return memset(bytes, 0, size);
}

static bool
is_label(const char *word)
{
   if (!*word || isdigit((unsigned char)*word))
      return false;

   while (isalnum((unsigned char)*word) || *word == '_' || *word == '.')
      ++word;

   return !*word;
}

static bool
define_label(struct assembler *a, const char *label)
{
   if (!is_label(label))
      return FAIL_AT(a, label, "a label has letters, digits, '_' and '.', and "
                               "does not start with a digit");

   if (_mesa_hash_table_search(a->labels, label))
      return FAIL_AT(a, label, "label '%.80s' is already defined", label);

   _mesa_hash_table_insert(a->labels, label, (void *)(uintptr_t)a->binary.size);
   return true;
}

static bool
read_number(struct assembler *a, const char *word, int64_t min, int64_t max,
            int64_t *value)
{
   if (agxc_parse_integer(word, value) && *value >= min && *value <= max)
      return true;

   return FAIL_AT(a, word, "expected an integer from %lld to %lld",
                  (long long)min, (long long)max);
}

static bool
read_data(struct assembler *a, const char *directive, unsigned size)
{
   const char *word = next_word(a);
   if (!word)
      return FAIL_AT(a, directive, "%s needs a value", directive);

   for (; word; word = next_word(a)) {
      int64_t value;
      if (!read_number(a, word, u_intN_min(8 * size),
                       (int64_t)u_uintN_max(8 * size), &value))
         return false;

      uint8_t *bytes = grow(a, word, size);
      if (!bytes)
         return false;

      for (unsigned i = 0; i < size; ++i)
         bytes[i] = (uint64_t)value >> (8 * i);
   }

   return true;
}

static bool
read_padding(struct assembler *a, const char *directive, bool aligns)
{
   const char *word = next_word(a);
   int64_t size;

   if (!word || next_word(a))
      return FAIL_AT(a, directive, "%s takes one number of bytes", directive);

   if (!read_number(a, word, aligns, AGXC_MAX_ASSEMBLED_BYTES, &size))
      return false;

   if (aligns)
      size = (size - a->binary.size % size) % size;

   return grow(a, word, size);
}

static bool
read_directive(struct assembler *a, const char *directive)
{
   static const char *const data[] = {".byte", ".short", ".long"};

   for (unsigned i = 0; i < ARRAY_SIZE(data); ++i) {
      if (!strcmp(directive, data[i]))
         return read_data(a, directive, 1 << i);
   }

   if (!strcmp(directive, ".zero") || !strcmp(directive, ".align"))
      return read_padding(a, directive, !strcmp(directive, ".align"));

   return FAIL_AT(a, directive,
                  "unknown directive '%.40s': there are .byte, .short, .long, "
                  ".zero and .align",
                  directive);
}

/* An instruction while its line is read. */
struct statement {
   struct agxc_isa_instr instr;
   const char *mnemonic, *label;
   const char *operands[1 + AGXC_ISA_MAX_SRCS];

   /* By index in agxc_op_fields */
   uint32_t given_fields;
};

static bool
fail_operand_count(struct assembler *a, const struct statement *s,
                   const char *word)
{
   enum agxc_op op = s->instr.op;
   int first = agxc_first_operand(op), end = agxc_op_infos[op].num_srcs;

   agxc_fail(a->error, "%s takes %d operand%s", s->mnemonic, end - first,
             end - first == 1 ? "" : "s");

   for (int i = first; i < end; ++i) {
      agxc_fail(a->error, "%s%s %s", a->error->message, i == first ? ":" : ",",
                agxc_operand_info_at(op, i)->name);
   }

   return blame(a, word);
}

static bool
read_operands(struct assembler *a, struct statement *s)
{
   enum agxc_op op = s->instr.op;

   for (int i = agxc_first_operand(op); i < agxc_op_infos[op].num_srcs; ++i) {
      const char *word = next_word(a);

      if (!word || strchr(word, '='))
         return fail_operand_count(a, s, word ? word : s->mnemonic);

      if (!agxc_parse_operand(word, &s->instr, i, a->error))
         return blame(a, word);

      s->operands[i - AGXC_DEST] = word;
   }

   return true;
}

/* Returns the field's index, or -1. */
static int
find_field(enum agxc_op op, const char *name)
{
   for (int i = 0; agxc_op_fields[op][i].name; ++i) {
      if (!strcmp(agxc_op_fields[op][i].name, name))
         return i;
   }

   return -1;
}

static bool
is_direct_jump(enum agxc_op op)
{
   return (agxc_op_infos[op].flags & AGXC_FLAG_JUMP) &&
          !agxc_op_infos[op].num_srcs;
}

static bool
set_field(struct assembler *a, struct statement *s, const char *word,
          const char *name, const char *value)
{
   enum agxc_op op = s->instr.op;
   int index = find_field(op, name);

   if (index >= 0 && (s->given_fields & BITFIELD_BIT(index)))
      return FAIL_AT(a, word, "%s is given twice", name);

   if (index >= 0 && is_direct_jump(op) && is_label(value))
      s->label = value;
   else if (!agxc_payload_parse(op, name, value, &s->instr.payload, a->error))
      return blame(a, word);

   s->given_fields |= BITFIELD_BIT(index);
   return true;
}

/* A word with no '=' is a jump's target, or a flag to set. */
static bool
read_bare_word(struct assembler *a, struct statement *s, const char *word)
{
   enum agxc_op op = s->instr.op;
   int index = find_field(op, word);

   if (is_direct_jump(op))
      return set_field(a, s, word, "offset", word);

   if (index < 0)
      return fail_operand_count(a, s, word);

   if (agxc_op_fields[op][index].max != 1 || agxc_op_fields[op][index].always ||
       !strcmp(word, "slot"))
      return FAIL_AT(a, word, "write %s=VALUE, with no spaces", word);

   return set_field(a, s, word, word, "1");
}

static bool
read_field(struct assembler *a, struct statement *s, char *word)
{
   char *value = strchr(word, '=');
   int64_t number;

   if (!value)
      return read_bare_word(a, s, word);

   *value++ = '\0';

   if (!strcmp(word, "length")) {
      if (!read_number(a, value, 2, AGXC_ISA_MAX_LENGTH, &number))
         return false;

      s->instr.forced_length = number;
      return true;
   }

   if (!strcmp(word, "flip")) {
      if (!read_number(a, value, 0, 8 * AGXC_ISA_MAX_LENGTH - 1, &number))
         return false;

      s->instr.flipped[number / 64] |= BITFIELD64_BIT(number % 64);
      return true;
   }

   return set_field(a, s, word, word, value);
}

/* Zero is not a natural default for a format or a condition. */
static bool
check_required_fields(struct assembler *a, const struct statement *s)
{
   const struct agxc_field *fields = agxc_op_fields[s->instr.op];

   for (unsigned i = 0; fields[i].name; ++i) {
      if ((fields[i].always || fields[i].min > 0) &&
          !(s->given_fields & BITFIELD_BIT(i))) {
         return FAIL_AT(a, s->mnemonic, "%s needs %s=", s->mnemonic,
                        fields[i].name);
      }
   }

   return true;
}

/* The encoding holds only a vector's first register, so a vector of the wrong
 * length would otherwise pass.
 */
static bool
check_vectors(struct assembler *a, const struct statement *s,
              const uint8_t *code, unsigned length)
{
   enum agxc_op op = s->instr.op;
   struct agxc_isa_instr real;

   if (!agxc_isa_decode(code, length, &real, a->error) || real.op != op)
      return FAIL_AT(a, s->mnemonic, "flip= changes the opcode's own bits");

   for (int i = agxc_first_operand(op); i < agxc_op_infos[op].num_srcs; ++i) {
      const char *word = s->operands[i - AGXC_DEST];
      char text[AGXC_OPERAND_TEXT_SIZE];

      if (agxc_operand_at(&real, i)->count !=
          agxc_operand_at(&s->instr, i)->count) {
         agxc_format_operand(&real, i, text);
         return FAIL_AT(a, word, "with these fields, operand %s covers %s",
                        agxc_operand_info_at(op, i)->name, text);
      }
   }

   return true;
}

static bool
read_instruction(struct assembler *a, const char *mnemonic)
{
   struct statement s = {.instr.op = agxc_op_from_name(mnemonic),
                         .mnemonic = mnemonic};

   if (s.instr.op == AGXC_NUM_OPS)
      return FAIL_AT(a, mnemonic, "unknown instruction '%.40s'", mnemonic);

   if (a->binary.size % 2)
      return FAIL_AT(a, mnemonic, "code cannot start at an odd offset");

   if (!read_operands(a, &s))
      return false;

   for (char *word = next_word(a); word; word = next_word(a)) {
      if (!read_field(a, &s, word))
         return false;
   }

   if (!check_required_fields(a, &s))
      return false;

   uint8_t code[AGXC_ISA_MAX_LENGTH];
   unsigned length = agxc_isa_encode(&s.instr, code, a->error);
   if (!length)
      return blame(a, mnemonic);

   if (!check_vectors(a, &s, code, length))
      return false;

   if (s.label) {
      struct jump jump = {s.instr, a->binary.size, s.label};
      util_dynarray_append(&a->jumps, jump);
   }

   uint8_t *bytes = grow(a, mnemonic, length);
   return bytes && memcpy(bytes, code, length);
}

/* Cuts off the comment. What is before it must be plain text. */
static bool
strip_comment(struct assembler *a, char *line, const char *end)
{
   for (char *c = line; c < end; ++c) {
      if (*c == ';' || *c == '#' || (c[0] == '/' && c[1] == '/')) {
         *c = '\0';
         break;
      }

      if (*c != '\t' && (*c < ' ' || *c > '~')) {
         return FAIL_AT(a, c, "byte 0x%02x is not ASCII text%s", (uint8_t)*c,
                        memchr(a->text, 0, a->length)
                           ? ": the file is binary or UTF-16"
                           : ", which only comments may go beyond");
      }
   }

   return true;
}

static bool
read_line(struct assembler *a, char *line)
{
   a->rest = line + strspn(line, " \t");

   /* The fence of a Markdown code block */
   if (!strncmp(a->rest, "```", 3) || !strncmp(a->rest, "~~~", 3))
      return true;

   for (;;) {
      a->rest += strspn(a->rest, SEPARATORS);

      char *word = a->rest, *end = word + strcspn(word, SEPARATORS ":");
      if (*end != ':')
         break;

      *end = '\0';
      a->rest = end + 1;

      if (!define_label(a, word))
         return false;
   }

   const char *word = next_word(a);
   if (!word)
      return true;

   return *word == '.' ? read_directive(a, word) : read_instruction(a, word);
}

static bool
read_lines(struct assembler *a)
{
   char *text_end = a->words + a->length;

   for (char *line = a->words; line < text_end;) {
      char *end = line;
      while (end < text_end && !ends_line(*end))
         ++end;

      *end = '\0';
      if (!strip_comment(a, line, end) || !read_line(a, line))
         return false;

      line = end + 1;
   }

   return true;
}

static bool
patch_jumps(struct assembler *a)
{
   util_dynarray_foreach(&a->jumps, struct jump, jump) {
      struct hash_entry *label = _mesa_hash_table_search(a->labels, jump->label);
      uint8_t *code = util_dynarray_element(&a->binary, uint8_t, jump->offset);

      if (!label)
         return FAIL_AT(a, jump->label, "label '%.80s' is not defined",
                        jump->label);

      jump->instr.payload.jump.offset =
         (int32_t)(uintptr_t)label->data - (int32_t)jump->offset;

      if (jump->instr.payload.jump.offset % 2)
         return FAIL_AT(a, jump->label, "the label is at an odd offset");

      if (!agxc_isa_encode(&jump->instr, code, a->error))
         return blame(a, jump->label);
   }

   return true;
}

bool
agxc_assemble(const char *name, const char *text, size_t length,
              uint8_t **binary, size_t *size, struct agxc_error *error)
{
   if (length >= 3 && !memcmp(text, "\xef\xbb\xbf", 3)) {
      text += 3;
      length -= 3;
   }

   struct assembler a = {
      .name = name,
      .error = error,
      .text = text,
      .words = rzalloc_size(NULL, length + 1),
      .length = length,
   };

   /* Even an empty binary has an address. */
   if (!a.words || !util_dynarray_ensure_cap(&a.binary, 1)) {
      ralloc_free(a.words);
      return agxc_fail(error, "%s: out of memory", name);
   }

   memcpy(a.words, text, length);
   util_dynarray_init(&a.jumps, a.words);
   a.labels = _mesa_string_hash_table_create(a.words);

   bool ok = read_lines(&a) && patch_jumps(&a);
   if (ok) {
      *binary = a.binary.data;
      *size = a.binary.size;
   } else {
      util_dynarray_fini(&a.binary);
   }

   ralloc_free(a.words);
   return ok;
}
