## SPDX-License-Identifier: MIT

#include "isa/encoding.h"

% for i, forms in enumerate(operands):
static bool
get_operand_${i}(struct agxc_isa_instr *I, struct agxc_operand *o, struct agxc_word w)
{
   UNUSED const union agxc_payload p = I->payload;

% for form in forms:
   if (${c.encodes_form(form)}) {
% for member, value in form.implies:
      I->payload.${member} = ${value};
% endfor
% if form.kind != 'NONE':
      o->value = ${c.extract(form.bits, form.shift)};
      o->kind = AGXC_OPERAND_${form.kind};
      o->size = ${form.size};
      o->count = ${form.count};
      o->mods = ${c.form_mods(form)};
% endif
      return true;
   }

% endfor
   return false;
}

% endfor
<%
   groups = {}
   for op in ops:
      for encoding in op.encodings:
         assert encoding.opcode.mask & 63 == 63
         groups.setdefault(encoding.opcode.value & 63, []).append((op, encoding))
%>\
unsigned
agxc_decode_fields(struct agxc_word bytes, struct agxc_isa_instr *I)
{
   struct agxc_word w;
   unsigned length;

   switch (bytes.lo & 63) {
% for low_bits, group in sorted(groups.items()):
   case ${low_bits}:
% for op, encoding in group:
% if encoding.length.long:
      length = (bytes.lo >> ${encoding.length.bit} & 1) ? ${encoding.length.long} : ${encoding.length.short};
% else:
      length = ${encoding.length.short};
% endif
      w = agxc_truncate_word(bytes, length);
      if (${c.all_of(c.matches(encoding.opcode))}) {
         I->op = ${op.constant};
% for field in encoding.fields:
% if field.bits:
         I->payload.${field.member} = ${c.field_value(field)};
% endif
% endfor
         return ${c.all_of(f'get_operand_{operands.index(o.forms)}(I, &I->{m}, w)' for m, o in encoding.operands)} ? length : 0;
      }

% endfor
      return 0;

% endfor
   default:
      return 0;
   }
}
