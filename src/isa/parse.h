/* SPDX-License-Identifier: MIT */

#pragma once

#include "isa/syntax.h"

/* Reads one operand of an instruction whose opcode and earlier operands are
 * set. A vector's count is the number of elements that were written out.
 */
bool agxc_parse_operand(const char *text, struct agxc_isa_instr *instr,
                        int index, struct agxc_error *error);
