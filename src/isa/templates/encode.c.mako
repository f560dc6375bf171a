## SPDX-License-Identifier: MIT

#include "isa/encoding.h"

% for i, forms in enumerate(operands):
static inline bool
put_operand_${i}(const struct agxc_isa_instr *I, struct agxc_operand o, struct agxc_word *w)
{
   UNUSED const union agxc_payload p = I->payload;

% for form in sorted(forms, key=lambda form: (form.kind != 'REG', form.size != 2)):
   if (${c.is_form(form)}) {
% if form.kind == 'NONE':
% for statement in c.deposit_pattern(form.tag):
      ${statement}
% endfor
      return true;
% else:
% for statement in c.deposit_pattern(form.tag) + c.deposit('o.value', form.bits, form.shift) + c.deposit('agxc_hint(o.mods)', form.hint):
      ${statement}
% endfor
% for mod in form.mods:
      ${c.deposit(('!' if mod.inverted else '!!') + f'(o.mods & AGXC_MOD_{mod.name})', (mod.bit,))[0]}
% endfor
      return ${c.fits_form(form)};
% endif
   }

% endfor
   return false;
}

% endfor
% for op in ops:
static unsigned
encode_${op.name}(const struct agxc_isa_instr *I, uint8_t *out, struct agxc_error *error)
{
   UNUSED const union agxc_payload p = I->payload;
   union agxc_payload rest = I->payload;
% for field in op.fields:
   rest.${field.member} = 0;
% endfor

   if (unlikely(rest.bits))
      return agxc_stray_payload(I, error);

% for i, field in enumerate(op.fields):
   if (unlikely(!(${c.field_is_legal(field)})))
      return agxc_bad_field(I, ${i}, error);

% endfor
% for encoding in op.encodings:
<% length = encoding.length %>\
   ${f'if ({encoding.guard}) ' if encoding is not op.encodings[-1] else ''}{
      struct agxc_word word = {${', '.join(c.words((encoding.opcode | encoding.unknown).value))}};
      UNUSED struct agxc_word *w = &word;

% for field in encoding.fields:
% for statement in c.deposit(f'(uint32_t)p.{field.member}', field.bits) + c.deposit(f'(uint32_t)p.{field.member}', field.copies):
      ${statement}
% endfor
% endfor
% for member, operand in encoding.operands:
      if (unlikely(!put_operand_${operands.index(operand.forms)}(I, I->${member}, w)))
         return agxc_bad_operand(I, ${'AGXC_DEST' if member == 'dest' else member[4]}, error);
% endfor

      const struct agxc_length length = {${length.short}, ${length.long}, ${length.bit}, ${int(length.always_long)}};
      return agxc_write_word(I, word, length, out, error);
   }
% endfor
}

% endfor
unsigned
agxc_isa_encode(const struct agxc_isa_instr *instr, uint8_t *out, struct agxc_error *error)
{
   static unsigned (*const encoders[])(const struct agxc_isa_instr *, uint8_t *, struct agxc_error *) = {
% for op in ops:
      [${op.constant}] = encode_${op.name},
% endfor
   };

   assert(instr->op < AGXC_NUM_OPS);
   return encoders[instr->op](instr, out, error);
}
