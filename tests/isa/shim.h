/* SPDX-License-Identifier: MIT */

/* The decoded form and Mesa's disassembler, for tests in C++. */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SHIM_MAX_LENGTH 12

struct shim_instr {
   const char *name;
   unsigned length;

   /* What the encoder makes of the decoded form */
   uint8_t encoded[SHIM_MAX_LENGTH];
   unsigned encoded_length;

   bool has_flipped_bits, has_forced_length;

   /* "GUESS", "DOC", "DRV" or "HW", with the flipped bits ignored */
   const char *evidence;
};

/* Returns false if the bytes start no instruction. `text` may be NULL. */
bool shim_decode(const uint8_t *code, size_t size, struct shim_instr *out,
                 FILE *text);

/* Returns the length, or 0 if Mesa finds fault with the instruction. */
unsigned shim_upstream_print(const uint8_t *code, size_t size, FILE *text);

unsigned shim_op_count(void);
const char *shim_op_name(unsigned op);
bool shim_op_is_hardware_tested(unsigned op);

/* Checks what agxc_op_infos allows against the encoder and the evidence, on a
 * valid instruction. Returns the operand at fault, or NULL.
 */
const char *shim_check_op_info(const uint8_t *code, size_t size);

bool shim_slot_accessors_work(const uint8_t *code, size_t size);

/* fadd r0, r1, 1.0 saturate, then the same payload on a popcount */
unsigned shim_build_fadd(uint8_t *code);
unsigned shim_build_saturated_popcount(uint8_t *code);

float shim_minifloat_decode(uint8_t bits);
float shim_upstream_minifloat_decode(uint8_t bits);
bool shim_minifloat_encode(float value, uint8_t *bits);

#ifdef __cplusplus
}
#endif
