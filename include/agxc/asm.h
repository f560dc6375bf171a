/* SPDX-License-Identifier: MIT */

/* Assembly text to AGX machine code, and back. Assembling a disassembly gives
 * the same bytes, whatever they were.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "agxc/error.h"

#pragma GCC visibility push(default)

#ifdef __cplusplus
extern "C" {
#endif

/* The largest binary that agxc_assemble makes */
#define AGXC_MAX_ASSEMBLED_BYTES (64 << 20)

/* Assembles `length` bytes of text. Errors call it `name`. The caller frees
 * *binary with free().
 */
bool agxc_assemble(const char *name, const char *text, size_t length,
                   uint8_t **binary, size_t *size, struct agxc_error *error);

/* All zeroes are the defaults. */
struct agxc_disassemble_options {
   /* How many bytes at the start are constants rather than code */
   size_t code_offset;

   /* Whether each instruction's offset and bytes follow it, as a comment */
   bool show_bytes;
};

/* Prints a binary as assembly. `options` may be NULL. Returns how many bytes
 * of its code were neither instructions nor padding, and are shown as data.
 */
size_t agxc_disassemble(const uint8_t *binary, size_t size,
                        const struct agxc_disassemble_options *options,
                        FILE *file);

/* Where the code of a compiled shader starts, judged from its bytes, for when
 * the compiler's main_offset is not at hand.
 */
size_t agxc_find_code(const uint8_t *binary, size_t size);

#ifdef __cplusplus
}
#endif

#pragma GCC visibility pop
