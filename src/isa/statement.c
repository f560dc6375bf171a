/* SPDX-License-Identifier: MIT */

/* The assembler: one instruction's line. */

#include <string.h>

#include "isa/assembler.h"

/* An instruction while its line is read. */
struct statement {
   struct agxc_isa_instr instr;
   const char *mnemonic, *label;
   const char *operands[1 + AGXC_ISA_MAX_SRCS];

   /* By index in agxc_op_fields */
   uint32_t given_fields;
};

static bool
fail_operand_count(struct agxc_assembler *a, const struct statement *s,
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

   return agxc_blame(a, word);
}

static bool
read_operands(struct agxc_assembler *a, struct statement *s)
{
   enum agxc_op op = s->instr.op;

   for (int i = agxc_first_operand(op); i < agxc_op_infos[op].num_srcs; ++i) {
      const char *word = agxc_next_word(a);

      if (!word || strchr(word, '='))
         return fail_operand_count(a, s, word ? word : s->mnemonic);

      if (!agxc_parse_operand(word, &s->instr, i, a->error))
         return agxc_blame(a, word);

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
set_field(struct agxc_assembler *a, struct statement *s, const char *word,
          const char *name, const char *value)
{
   enum agxc_op op = s->instr.op;
   int index = find_field(op, name);

   if (index >= 0 && (s->given_fields & BITFIELD_BIT(index)))
      return FAIL_AT(a, word, "%s is given twice", name);

   if (index >= 0 && is_direct_jump(op) && agxc_is_label(value))
      s->label = value;
   else if (!agxc_payload_parse(op, name, value, &s->instr.payload, a->error))
      return agxc_blame(a, word);

   s->given_fields |= BITFIELD_BIT(index);
   return true;
}

/* A word with no '=' is a jump's target, or a flag to set. */
static bool
read_bare_word(struct agxc_assembler *a, struct statement *s, const char *word)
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
read_field(struct agxc_assembler *a, struct statement *s, char *word)
{
   char *value = strchr(word, '=');
   int64_t number;

   if (!value)
      return read_bare_word(a, s, word);

   *value++ = '\0';

   if (!strcmp(word, "length")) {
      if (!agxc_read_number(a, value, 2, AGXC_ISA_MAX_LENGTH, &number))
         return false;

      s->instr.forced_length = number;
      return true;
   }

   if (!strcmp(word, "flip")) {
      if (!agxc_read_number(a, value, 0, 8 * AGXC_ISA_MAX_LENGTH - 1, &number))
         return false;

      s->instr.flipped[number / 64] |= BITFIELD64_BIT(number % 64);
      return true;
   }

   return set_field(a, s, word, word, value);
}

/* Zero is not a natural default for a format or a condition. */
static bool
check_required_fields(struct agxc_assembler *a, const struct statement *s)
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
check_vectors(struct agxc_assembler *a, const struct statement *s,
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

bool
agxc_read_instruction(struct agxc_assembler *a, const char *mnemonic)
{
   struct statement s = {.instr.op = agxc_op_from_name(mnemonic),
                         .mnemonic = mnemonic};

   if (s.instr.op == AGXC_NUM_OPS)
      return FAIL_AT(a, mnemonic, "unknown instruction '%.40s'", mnemonic);

   if (a->binary.size % 2)
      return FAIL_AT(a, mnemonic, "code cannot start at an odd offset");

   if (!read_operands(a, &s))
      return false;

   for (char *word = agxc_next_word(a); word; word = agxc_next_word(a)) {
      if (!read_field(a, &s, word))
         return false;
   }

   if (!check_required_fields(a, &s))
      return false;

   uint8_t code[AGXC_ISA_MAX_LENGTH];
   unsigned length = agxc_isa_encode(&s.instr, code, a->error);
   if (!length)
      return agxc_blame(a, mnemonic);

   if (!check_vectors(a, &s, code, length))
      return false;

   if (s.label) {
      struct agxc_jump jump = {s.instr, a->binary.size, s.label};
      util_dynarray_append(&a->jumps, jump);
   }

   uint8_t *bytes = agxc_grow_binary(a, mnemonic, length);
   return bytes && memcpy(bytes, code, length);
}
