/* SPDX-License-Identifier: MIT */

#pragma once

#include <string.h>

#include "agxc/asm.h"
#include "fuzz.h"

/* Assembling a disassembly gives the same bytes, whatever they were. */
static inline void
check_reassembly(const uint8_t *binary, size_t size)
{
   const struct agxc_disassemble_options options = {
      .code_offset = agxc_find_code(binary, size),
      .show_bytes = size % 4 == 0,
   };

   char *text = NULL;
   size_t length = 0;
   FILE *file = open_memstream(&text, &length);
   agxc_disassemble(binary, size, &options, file);
   fclose(file);

   struct agxc_error error;
   uint8_t *again = NULL;
   size_t again_size = 0;

   REQUIRE(agxc_assemble("text", text, length, &again, &again_size, &error),
           error.message);
   REQUIRE(again_size == size && (!size || !memcmp(again, binary, size)), text);
   free(again);
   free(text);
}
