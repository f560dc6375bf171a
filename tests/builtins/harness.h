/* SPDX-License-Identifier: MIT */

#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "shim.h"

using Bytes = std::vector<uint8_t>;

/* Both cross a multiple of 4 GiB early on, where a 32-bit sum would wrap. */
constexpr uint64_t DST = 0x1200000000 - 128, SRC = 0x5600000000 - 128;

/* The same for the same seed */
Bytes random_bytes(size_t size, unsigned seed);

/* Element `index` of an array of little-endian numbers */
uint64_t element(const void *array, unsigned bit_size, size_t index);
void set_element(void *array, unsigned bit_size, size_t index, uint64_t value);

/* A buffer in device memory that counts the accesses to each of its bytes */
struct Buffer {
   Buffer(uint64_t address, Bytes contents);

   uint64_t address;
   Bytes bytes, loads, stores;

   /* Bytes that were moved 16 at a time */
   uint64_t wide_bytes = 0;
};

/* A loaded binary. Every failure throws, with the library's message. */
class Program {
 public:
   explicit Program(const test_operation &operation);
   explicit Program(const agxc_sim_binary &binary);

   /* Compiled on first use */
   static const Program &builtin(const std::string &name);

   /* Returns the instructions run, each counted once for a SIMD group. Device
    * memory is `buffers`, which keep the access log, or else the launch's own.
    */
   uint64_t run(const agxc_dispatch &dispatch,
                const std::vector<Buffer *> &buffers,
                agxc_sim_launch launch = {}) const;

   /* Runs the kernel of a test_operation, with a thread for each record. */
   void run(std::vector<test_record> &records, Buffer &memory,
            test_space generic_space = TEST_GLOBAL,
            const agxc_sim_launch &launch = {}) const;

   std::shared_ptr<agxc_kernel> kernel;

 private:
   Program(agxc_kernel *compiled, const agxc_error &error);

   std::shared_ptr<agxc_sim_program> program;
};

uint64_t run_plan(const agxc_plan &plan, const std::vector<Buffer *> &buffers);

/* A row of 32-thread workgroups, whose arguments are 64-bit `values` and then
 * some more bytes
 */
agxc_dispatch make_dispatch(uint32_t threads,
                            const std::vector<uint64_t> &values,
                            const Bytes &more = {});

/* Whether a buffer holds `expected`, was never read, and had one store to each
 * byte that `written` marks and none to the others
 */
testing::AssertionResult
written_once(const Buffer &buffer, const Bytes &expected, const Bytes &written);

/* Whether a buffer was never written, and read only where `allowed` marks */
testing::AssertionResult read_only_within(const Buffer &buffer,
                                          const Bytes &allowed);

/* Marks `size` of `total` bytes, from `offset` on. */
Bytes range_mask(size_t total, size_t offset, size_t size);

/* The spaces that a pointer of a space may point into */
std::vector<test_space> targets_of(test_space space);
