/* SPDX-License-Identifier: MIT */

/* Says why an instruction cannot be encoded. */

#include "isa/encoding.h"
#include "support/fail.h"

static bool
is_form(const struct agxc_form *form, const struct agxc_operand *operand)
{
   bool sized =
      form->kind == AGXC_OPERAND_REG || form->kind == AGXC_OPERAND_UNIFORM;

   return form->kind == operand->kind &&
          (!sized || form->size == operand->size);
}

static void
list_forms(const struct agxc_form *forms, struct agxc_error *why)
{
   agxc_fail(why, "it takes %s", forms->name);

   for (const struct agxc_form *form = forms + 1; form->name; ++form) {
      if (!strstr(why->message, form->name))
         agxc_fail(why, "%s or %s", why->message, form->name);
   }
}

static void
explain_form(const struct agxc_form *form, const struct agxc_operand *operand,
             struct agxc_error *why)
{
   const unsigned hints = AGXC_MOD_CACHE | AGXC_MOD_DISCARD;
   unsigned stray_mods = operand->mods & ~form->mods;
   unsigned step = form->value_mask & -form->value_mask;

   if (stray_mods) {
      unsigned mod = MIN2(ffs((int)stray_mods), AGXC_NUM_MODS) - 1;
      agxc_fail(why, "it takes no .%s", agxc_mod_names[mod]);
   } else if ((operand->mods & hints) == hints) {
      agxc_fail(why, ".cache and .discard exclude each other");
   } else if (operand->value > form->value_mask) {
      agxc_fail(why, "the %s is %u",
                form->kind == AGXC_OPERAND_IMM ? "largest" : "highest half",
                form->value_mask);
   } else if (operand->value & ~form->value_mask) {
      agxc_fail(why, "it must be aligned to %u%s", step,
                form->kind == AGXC_OPERAND_IMM ? "" : " halves");
   } else {
      agxc_fail(why, "it does not go with the other operands and fields, or "
                     "runs past the last register");
   }
}

unsigned
agxc_bad_operand(const struct agxc_isa_instr *instr, int index,
                 struct agxc_error *error)
{
   const struct agxc_operand *operand = agxc_operand_at(instr, index);
   const struct agxc_form *forms = agxc_operand_forms(instr, index);
   const struct agxc_form *form = forms;
   struct agxc_error why;

   while (form->name && !is_form(form, operand))
      ++form;

   if (form->name)
      explain_form(form, operand, &why);
   else
      list_forms(forms, &why);

   char text[AGXC_OPERAND_TEXT_SIZE];
   agxc_format_operand(instr, index, text);

   return agxc_fail(error, "operand %s of %s cannot be %s: %s",
                    agxc_operand_info_at(instr->op, index)->name,
                    agxc_op_infos[instr->op].name, text, why.message);
}

bool
agxc_fail_field(enum agxc_op op, const struct agxc_field *field,
                const char *value, struct agxc_error *error)
{
   agxc_fail(error, "%s of %s cannot be %.40s: it takes", field->name,
             agxc_op_infos[op].name, value);

   if (field->is_mask)
      return agxc_fail(error, "%s one or more of xyzw, in order",
                       error->message);

   if (!field->names)
      return agxc_fail(error, "%s %d to %d", error->message, (int)field->min,
                       (int)field->max);

   for (const struct agxc_value_name *n = field->names; n->name; ++n)
      agxc_fail(error, "%s %s%s", error->message, n->name,
                n[1].name ? "," : "");

   return false;
}

unsigned
agxc_bad_field(const struct agxc_isa_instr *instr, unsigned index,
               struct agxc_error *error)
{
   const struct agxc_field *field = &agxc_op_fields[instr->op][index];
   char value[16];

   snprintf(value, sizeof(value), "%d", field->get(instr->payload));
   return agxc_fail_field(instr->op, field, value, error);
}

unsigned
agxc_stray_payload(const struct agxc_isa_instr *instr, struct agxc_error *error)
{
   return agxc_fail(error, "payload 0x%llx sets a field that %s does not have",
                    (unsigned long long)instr->payload.bits,
                    agxc_op_infos[instr->op].name);
}
