## SPDX-License-Identifier: MIT

#pragma once

#include "isa/instr.h"

% for op in ops:
<%
   parameters = [f'struct agxc_operand {o.name}' for _, o in op.operands]
   if op.family:
      parameters.append(f'struct agxc_{op.family}_payload payload')
%>\
static inline struct agxc_isa_instr
agxc_isa_${op.name}(${', '.join(parameters) or 'void'})
{
   struct agxc_isa_instr instr = {.op = ${op.constant}};
% for member, operand in op.operands:
   instr.${member} = ${operand.name};
% endfor
% if op.family:
   instr.payload.${op.family} = payload;
% endif
   return instr;
}

% endfor
