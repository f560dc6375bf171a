/* SPDX-License-Identifier: MIT */

/* Wraps one vload, vstore or SPMD intrinsic in a kernel. Its arguments are the
 * address of the threads' records, the address of the memory that the operation
 * works on, and the space that a generic pointer is to point into.
 *
 * For local and private memory, thread 0 copies that memory in before the
 * operation and out after it.
 */

#pragma once

#include "agxc/builtins.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TEST_MEMORY_BYTES 512

enum test_space {
   TEST_GLOBAL,
   TEST_LOCAL,
   TEST_PRIVATE,
   TEST_GENERIC,
};

enum test_rounding {
   TEST_DEFAULT,
   TEST_RTE,
   TEST_RTZ,
   TEST_RTP,
   TEST_RTN,
};

/* All zeroes for none */
struct test_shape {
   unsigned bit_size, components;
};

struct test_operation {
   /* An intrinsic, or OpenCL's name with no width and no rounding mode */
   const char *name;

   struct test_shape result;

   /* After the pointer, if there is one. A vload or vstore's last operand is
    * its offset.
    */
   struct test_shape operands[3];

   struct test_shape pointee;
   enum test_space space;
   enum test_rounding rounding;

   /* Threads in a workgroup. 0 is 1. */
   unsigned threads;
};

struct test_record {
   uint8_t operands[3][128], result[128];

   /* In bytes, from the start of the memory */
   uint64_t pointer;

   /* If set, this thread branches around the operation. */
   uint64_t skip;
};

struct agxc_kernel *test_compile(const struct test_operation *operation,
                                 struct agxc_error *error);

struct agxc_sim_program *test_load(const struct agxc_kernel *kernel,
                                   struct agxc_error *error);

#ifdef __cplusplus
}
#endif
