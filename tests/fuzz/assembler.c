/* SPDX-License-Identifier: MIT */

/* Any text gives a message, or bytes that survive disassembly. */

#include "reassemble.h"

/* A short text can ask for megabytes of padding, which is slow to list. */
#define LONGEST_CHECKED 4096

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
   struct agxc_error error = {0};
   uint8_t *binary = NULL;
   size_t binary_size = 0;

   if (!agxc_assemble("input", (const char *)data, size, &binary, &binary_size,
                      &error)) {
      REQUIRE(error.message[0], "no message");
      return 0;
   }

   if (binary_size <= LONGEST_CHECKED)
      check_reassembly(binary, binary_size);

   free(binary);
   return 0;
}
