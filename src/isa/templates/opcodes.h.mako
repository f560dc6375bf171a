## SPDX-License-Identifier: MIT

#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

enum agxc_op {
% for op in ops:
   ${op.constant},
% endfor
   AGXC_NUM_OPS,
};

% for enum in payload.ENUMS:
enum agxc_${enum.name} {
% for name, value in enum.values.items():
   ${enum.constant(name)} = ${value},
% endfor
};

% endfor
% for family in payload.FAMILIES:
struct agxc_${family}_payload {
% for declaration in payload.declarations(family):
   ${declaration};
% endfor
};

% endfor
/* What an instruction holds besides operands. Each opcode uses one member. */
union agxc_payload {
   uint64_t bits;
% for family in payload.FAMILIES:
   struct agxc_${family}_payload ${family};
% endfor
};

static_assert(sizeof(union agxc_payload) == 8, "bits covers every member");
