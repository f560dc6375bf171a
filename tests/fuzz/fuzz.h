/* SPDX-License-Identifier: MIT */

#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reports a broken property as a finding. */
#define REQUIRE(condition, message)                                            \
   do {                                                                        \
      if (!(condition)) {                                                      \
         fprintf(stderr, "%s: %s\n", #condition, message);                     \
         abort();                                                              \
      }                                                                        \
   } while (0)
