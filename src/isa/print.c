/* SPDX-License-Identifier: MIT */

/* One instruction as text. */

#include <stdlib.h>

#include "isa/syntax.h"
#include "util/bitscan.h"
#include "util/macros.h"

const char *const agxc_mod_names[AGXC_NUM_MODS] = {
   "abs", "neg", "sx", "cache", "discard",
};

static int
format_storage(char *text, const struct agxc_operand *operand)
{
   const char *file = operand->kind == AGXC_OPERAND_REG ? "r" : "u";
   int length = 0;

   for (unsigned i = 0; i < CLAMP(operand->count, 1, 8); ++i) {
      unsigned half = operand->value + i * operand->size;
      bool shows_half = operand->size == 1 || half % 2;

      length += sprintf(text + length, "%s%s%s%u%s", i ? "_" : "",
                        operand->size == 4 ? "d" : "", file, half / 2,
                        !shows_half ? ""
                        : half % 2  ? "h"
                                    : "l");
   }

   return length;
}

/* Minifloats have at most six decimals. No locale's decimal sign gets in. */
static int
format_minifloat(char *text, uint8_t bits)
{
   unsigned millionths =
      (unsigned)(agxc_minifloat_decode(bits & 0x7f) * 64) * (1000000 / 64);
   int length = sprintf(text, "%s%u.%06u", bits & 0x80 ? "-" : "",
                        millionths / 1000000, millionths % 1000000);

   while (text[length - 1] == '0' && text[length - 2] != '.')
      text[--length] = '\0';

   return length;
}

void
agxc_format_operand(const struct agxc_isa_instr *instr, int index,
                    char text[AGXC_OPERAND_TEXT_SIZE])
{
   const struct agxc_operand *operand = agxc_operand_at(instr, index);
   uint32_t value = operand->value;

   if (operand->kind == AGXC_OPERAND_NONE)
      text += sprintf(text, "_");
   else if (operand->kind != AGXC_OPERAND_IMM)
      text += format_storage(text, operand);
   else if (agxc_operand_info_at(instr->op, index)->minifloat && value < 256)
      text += format_minifloat(text, value);
   else if (instr->op == AGXC_OP_MOV_IMM && value >= 256)
      text += sprintf(text, "0x%x", value);
   else
      text += sprintf(text, "%u", value);

   u_foreach_bit(mod, operand->mods & BITFIELD_MASK(AGXC_NUM_MODS))
      text += sprintf(text, ".%s", agxc_mod_names[mod]);
}

static void
print_field(const struct agxc_field *field, int32_t value, FILE *file)
{
   const struct agxc_value_name *known = field->names;
   while (known && known->name && known->value != value)
      ++known;

   fprintf(file, " %s=", field->name);

   if (known && known->name) {
      fputs(known->name, file);
   } else if (field->is_mask && value > 0 && value < 16) {
      u_foreach_bit(channel, value)
         fputc("xyzw"[channel], file);
   } else {
      fprintf(file, "%d", value);
   }
}

void
agxc_payload_print(enum agxc_op op, union agxc_payload payload, FILE *file)
{
   for (const struct agxc_field *f = agxc_op_fields[op]; f->name; ++f) {
      if (f->always || f->get(payload))
         print_field(f, f->get(payload), file);
   }
}

void
agxc_print_oddities(const struct agxc_isa_instr *instr, FILE *file)
{
   if (instr->forced_length)
      fprintf(file, " length=%u", instr->forced_length);

   for (unsigned i = 0; i < ARRAY_SIZE(instr->flipped); ++i) {
      u_foreach_bit64(bit, instr->flipped[i])
         fprintf(file, " flip=%u", 64 * i + (unsigned)bit);
   }
}

void
agxc_isa_print(const struct agxc_isa_instr *instr, FILE *file)
{
   const struct agxc_op_info *info = &agxc_op_infos[instr->op];
   int first = agxc_first_operand(instr->op);

   fputs(info->name, file);

   for (int i = first; i < info->num_srcs; ++i) {
      char text[AGXC_OPERAND_TEXT_SIZE];
      agxc_format_operand(instr, i, text);
      fprintf(file, "%s %s", i == first ? "" : ",", text);
   }

   agxc_payload_print(instr->op, instr->payload, file);
   agxc_print_oddities(instr, file);
}
