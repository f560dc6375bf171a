/* SPDX-License-Identifier: MIT */

/* The generated tables that printing, parsing and error messages walk. */

#pragma once

#include "isa/instr.h"

/* Operands are numbered by source, with the destination before them. */
#define AGXC_DEST (-1)

/* Room for the longest operand: eight elements with every modifier */
#define AGXC_OPERAND_TEXT_SIZE 160

struct agxc_value_name {
   const char *name;
   int32_t value;
};

/* A member of the payload, as one opcode uses it. */
struct agxc_field {
   const char *name;
   int32_t (*get)(union agxc_payload payload);
   void (*set)(union agxc_payload *payload, int32_t value);
   int64_t min, max;

   /* If set, ends in a NULL name. Only an open field takes other values. */
   const struct agxc_value_name *names;
   bool is_open;

   /* Written as channel letters */
   bool is_mask;

   /* Printed when zero too */
   bool always;
};

/* One kind and size that an operand can be encoded with. */
struct agxc_form {
   const char *name;
   uint8_t kind, size, mods;

   /* The bits that its value may have set */
   uint32_t value_mask;
};

/* These lists end in a NULL name. */
extern const struct agxc_field *const agxc_op_fields[AGXC_NUM_OPS];
const struct agxc_form *agxc_operand_forms(const struct agxc_isa_instr *instr,
                                           int index);

extern const enum agxc_op agxc_ops_by_name[AGXC_NUM_OPS];

/* The suffix of each enum agxc_mod, by its bit's position */
#define AGXC_NUM_MODS 5
extern const char *const agxc_mod_names[AGXC_NUM_MODS];

static inline const struct agxc_operand_info *
agxc_operand_info_at(enum agxc_op op, int index)
{
   const struct agxc_op_info *info = &agxc_op_infos[op];
   return index == AGXC_DEST ? &info->dest : &info->src[index];
}

static inline const struct agxc_operand *
agxc_operand_at(const struct agxc_isa_instr *instr, int index)
{
   return index == AGXC_DEST ? &instr->dest : &instr->src[index];
}

static inline int
agxc_first_operand(enum agxc_op op)
{
   return agxc_op_infos[op].has_dest ? AGXC_DEST : 0;
}

void agxc_format_operand(const struct agxc_isa_instr *instr, int index,
                         char text[AGXC_OPERAND_TEXT_SIZE]);

/* Prints "length=" and "flip=", where the instruction needs them. */
void agxc_print_oddities(const struct agxc_isa_instr *instr, FILE *file);

/* Fails, saying which values the field takes. */
bool agxc_fail_field(enum agxc_op op, const struct agxc_field *field,
                     const char *value, struct agxc_error *error);

/* Reads a whole decimal or 0x number, which may be negative. */
bool agxc_parse_integer(const char *text, int64_t *value);
