/* SPDX-License-Identifier: MIT */

/* Reads the words of an instruction: its opcode, operands and fields. */

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "isa/assembler.h"
#include "util/half_float.h"
#include "util/strtod.h"
#include "util/u_math.h"

static int
compare_op_name(const void *name, const void *op)
{
   return strcmp(name, agxc_op_infos[*(const enum agxc_op *)op].name);
}

enum agxc_op
agxc_op_from_name(const char *name)
{
   const enum agxc_op *op = bsearch(name, agxc_ops_by_name, AGXC_NUM_OPS,
                                    sizeof(*op), compare_op_name);
   return op ? *op : AGXC_NUM_OPS;
}

static bool
is_hexadecimal(const char *text)
{
   text += *text == '-';
   return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

bool
agxc_parse_integer(const char *text, int64_t *value)
{
   char *end;

   errno = 0;
   *value = strtoll(text, &end, is_hexadecimal(text) ? 16 : 10);
   return end != text && !*end && !errno;
}

static bool
parse_mask(const char *text, int64_t *mask)
{
   *mask = 0;

   for (unsigned channel = 0; channel < 4; ++channel) {
      if (*text == "xyzw"[channel]) {
         *mask |= BITFIELD_BIT(channel);
         ++text;
      }
   }

   return *mask && !*text;
}

static bool
parse_field_value(const struct agxc_field *field, const char *text,
                  int64_t *value)
{
   if (field->is_mask)
      return parse_mask(text, value);

   for (const struct agxc_value_name *n = field->names; n && n->name; ++n) {
      *value = n->value;
      if (!strcmp(n->name, text))
         return true;
   }

   return (!field->names || field->is_open) &&
          agxc_parse_integer(text, value) && *value >= field->min &&
          *value <= field->max;
}

bool
agxc_payload_parse(enum agxc_op op, const char *name, const char *value,
                   union agxc_payload *payload, struct agxc_error *error)
{
   const struct agxc_field *fields = agxc_op_fields[op];

   for (const struct agxc_field *field = fields; field->name; ++field) {
      int64_t number;

      if (strcmp(field->name, name) != 0)
         continue;

      if (!parse_field_value(field, value, &number))
         return agxc_fail_field(op, field, value, error);

      field->set(payload, (int32_t)number);
      return true;
   }

   agxc_fail(error, "%s has no field '%.40s'", agxc_op_infos[op].name, name);

   for (const struct agxc_field *field = fields; field->name; ++field) {
      agxc_fail(error, "%s%s %s", error->message,
                field == fields ? ": it has" : ",", field->name);
   }

   return false;
}

/* Reads r3, u3h or dr4. Returns the text after it, or NULL. */
static const char *
parse_element(const char *text, struct agxc_operand *element)
{
   bool is_double = *text == 'd';
   text += is_double;

   if ((*text != 'r' && *text != 'u') || !isdigit((unsigned char)text[1]))
      return NULL;

   char *end;
   unsigned long number = strtoul(text + 1, &end, 10);
   bool is_half = !is_double && (*end == 'l' || *end == 'h');

   if (number > UINT16_MAX)
      return NULL;

   *element = (struct agxc_operand){
      .value = 2 * number + (is_half && *end == 'h'),
      .kind = *text == 'r' ? AGXC_OPERAND_REG : AGXC_OPERAND_UNIFORM,
      .size = is_double ? 4 : 2 - is_half,
      .count = 1,
   };

   return end + is_half;
}

static bool
parse_storage(const char *text, struct agxc_operand *operand,
              struct agxc_error *error)
{
   const char *rest = parse_element(text, operand);

   while (rest && *rest == '_') {
      struct agxc_operand next;
      rest = parse_element(rest + 1, &next);

      if (rest &&
          (next.kind != operand->kind || next.size != operand->size ||
           next.value != operand->value + operand->count++ * operand->size))
         return agxc_fail(error, "the elements of %s are not consecutive",
                          text);
   }

   if (!rest || *rest)
      return agxc_fail(error, "'%s' is not a register, uniform or number",
                       text);

   return true;
}

static bool
parse_float(const char *text, double *value)
{
   char *end;

   *value = _mesa_strtod(text, &end);
   return end != text && !*end;
}

static bool
parse_minifloat(const char *text, uint32_t *value, struct agxc_error *error)
{
   double number;
   uint8_t bits;

   /* 0x30 could mean 48.0, or the encoding of 1.0. */
   if (is_hexadecimal(text) || !parse_float(text, &number))
      return agxc_fail(error, "'%s' is not a decimal float", text);

   if (!agxc_minifloat_encode((float)number, &bits) ||
       agxc_minifloat_decode(bits) != number) {
      return agxc_fail(error, "%s is not an 8-bit float: load it with mov_imm",
                       text);
   }

   *value = bits;
   return true;
}

/* mov_imm also takes negative numbers and floats, of its destination's size. */
static bool
parse_constant(const char *text, unsigned size, uint32_t *value,
               struct agxc_error *error)
{
   int width = size == 1 ? 16 : 32;
   int64_t integer;
   double real;
   bool fits;

   if (agxc_parse_integer(text, &integer)) {
      *value = integer & BITFIELD_MASK(width);
      fits =
         integer >= u_intN_min(width) && integer <= (int64_t)u_uintN_max(width);
   } else if (strpbrk(text, ".eE") && parse_float(text, &real)) {
      *value = size == 1 ? _mesa_float_to_half((float)real) : fui((float)real);
      fits = isfinite(size == 1 ? _mesa_half_to_float(*value) : uif(*value));
   } else {
      return agxc_fail(error, "'%s' is not a %d-bit number", text, width);
   }

   return fits || agxc_fail(error, "%s does not fit in %d bits", text, width);
}

static bool
parse_immediate(const char *text, const struct agxc_isa_instr *instr, int index,
                uint32_t *value, struct agxc_error *error)
{
   int64_t integer;

   if (agxc_operand_info_at(instr->op, index)->minifloat)
      return parse_minifloat(text, value, error);

   if (instr->op == AGXC_OP_MOV_IMM)
      return parse_constant(text, instr->dest.size, value, error);

   if (!agxc_parse_integer(text, &integer) || integer < 0 ||
       integer > UINT32_MAX)
      return agxc_fail(error, "'%s' is not an unsigned 32-bit integer", text);

   *value = integer;
   return true;
}

/* Cuts the modifiers off the end of the text. */
static bool
take_mods(char *text, uint8_t *mods, struct agxc_error *error)
{
   char *dot;

   while ((dot = strrchr(text, '.')) && isalpha((unsigned char)dot[1])) {
      unsigned mod = 0;
      while (mod < AGXC_NUM_MODS && strcmp(dot + 1, agxc_mod_names[mod]) != 0)
         ++mod;

      if (mod == AGXC_NUM_MODS)
         return agxc_fail(error,
                          "'%s' is not one of the modifiers .abs, .neg, "
                          ".sx, .cache and .discard",
                          dot);

      if (*mods & BITFIELD_BIT(mod))
         return agxc_fail(error, "%s is given twice", dot);

      *mods |= BITFIELD_BIT(mod);
      *dot = '\0';
   }

   return true;
}

bool
agxc_parse_operand(const char *text, struct agxc_isa_instr *instr, int index,
                   struct agxc_error *error)
{
   struct agxc_operand *operand =
      index == AGXC_DEST ? &instr->dest : &instr->src[index];
   char bare[AGXC_OPERAND_TEXT_SIZE];
   uint8_t mods = 0;
   bool ok;

   if (!strcmp(text, "_"))
      return true;

   if (snprintf(bare, sizeof(bare), "%s", text) >= (int)sizeof(bare))
      return agxc_fail(error, "this is too long for an operand");

   if (!take_mods(bare, &mods, error))
      return false;

   if (isalpha((unsigned char)bare[0])) {
      ok = parse_storage(bare, operand, error);
   } else {
      *operand = agxc_isa_imm(0);
      ok = parse_immediate(bare, instr, index, &operand->value, error);
   }

   operand->mods = mods;
   return ok;
}
