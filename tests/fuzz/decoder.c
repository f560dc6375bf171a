/* SPDX-License-Identifier: MIT */

/* Any bytes disassemble, to text that gives them back. */

#include "reassemble.h"

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   check_reassembly(data, size);
   return 0;
}
