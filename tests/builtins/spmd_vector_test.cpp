/* SPDX-License-Identifier: MIT */

/* The SPMD intrinsics on vectors and masks, and what the pass refuses. */

#include <functional>

#include "harness.h"

namespace {

constexpr test_shape WORD = {32, 1};
constexpr unsigned THREADS = 40;

/* Element `i` of the result that a thread's operands must give */
using Reference = std::function<uint64_t(const test_record &, unsigned i)>;
using Adjust = std::function<void(test_record &, unsigned thread)>;

std::vector<test_record>
random_records(unsigned count)
{
   std::vector<test_record> records(count);

   for (unsigned i = 0; i < count; ++i) {
      Bytes bytes = random_bytes(sizeof(records[i].operands), i);
      memcpy(records[i].operands, bytes.data(), bytes.size());
   }

   return records;
}

void
check(test_operation operation, const Reference &reference,
      const Adjust &adjust = nullptr)
{
   std::vector<test_record> records = random_records(THREADS);
   Buffer memory(DST, Bytes(4));

   for (unsigned thread = 0; adjust && thread < THREADS; ++thread)
      adjust(records[thread], thread);

   operation.threads = THREADS;
   Program(operation).run(records, memory);

   for (const test_record &record : records) {
      for (unsigned i = 0; i < operation.result.components; ++i) {
         ASSERT_EQ(element(record.result, operation.result.bit_size, i),
                   reference(record, i))
            << operation.name << ", element " << i;
      }
   }
}

/* Zeroes about half of a mask's elements. The rest keep one bit each. */
void
make_mask(uint8_t *mask, test_shape shape)
{
   for (unsigned i = 0; i < shape.components; ++i) {
      uint64_t bits = element(mask, shape.bit_size, i);

      set_element(mask, shape.bit_size, i,
                  (bits & 1) << (bits / 2 % shape.bit_size));
   }
}

class Vectors : public testing::TestWithParam<test_shape> {
 protected:
   const test_shape shape = GetParam(), scalar = {shape.bit_size, 1};
   const unsigned width = shape.components;

   uint64_t operand(const test_record &record, unsigned which, uint64_t i) const
   {
      return element(record.operands[which], shape.bit_size, i);
   }

   /* Element `i` of the first `vectors` operands together, or 0 past them */
   uint64_t joined(const test_record &record, uint64_t vectors,
                   uint64_t i) const
   {
      return i < vectors * width ? operand(record, i / width, i % width) : 0;
   }
};

TEST_P(Vectors, Concat)
{
   test_shape low = {shape.bit_size, std::max(width / 2, 1U)};
   test_shape high = {shape.bit_size, (width + 1) / 2};
   test_shape both = {shape.bit_size, low.components + high.components};

   check({"agxc_spmd_concat", both, {low, high}},
         [&](auto &record, unsigned i) {
            return i < low.components ? operand(record, 0, i)
                                      : operand(record, 1, i - low.components);
         });
}

TEST_P(Vectors, ExtractFromOneOrTwo)
{
   for (unsigned vectors : {1, 2}) {
      for (unsigned indices : {1U, std::min(width, 4U)}) {
         test_operation operation = {
            "agxc_spmd_extract", {shape.bit_size, indices}, {shape, shape}};

         operation.operands[vectors] = {32, indices};
         check(
            operation,
            [&](auto &record, unsigned i) {
               return joined(record, vectors,
                             element(record.operands[vectors], 32, i));
            },
            [&](auto &record, unsigned thread) {
               for (unsigned i = 0; thread && i < indices; ++i)
                  set_element(record.operands[vectors], 32, i,
                              (thread + i * 7) % 35);
            });
      }
   }
}

TEST_P(Vectors, Insert)
{
   check(
      {"agxc_spmd_insert", shape, {shape, WORD, scalar}},
      [&](auto &record, unsigned i) {
         return element(record.operands[1], 32, 0) == i ? operand(record, 2, 0)
                                                        : operand(record, 0, i);
      },
      [](auto &record, unsigned thread) {
         set_element(record.operands[1], 32, 0, thread);
      });
}

TEST_P(Vectors, Bitcast)
{
   for (unsigned bit_size : {8, 16, 32, 64}) {
      unsigned bits = shape.bit_size * width, count = bits / bit_size;

      if (bits % bit_size || (count > 4 && count != 8 && count != 16))
         continue;

      check({"agxc_spmd_bitcast", {bit_size, count}, {shape}},
            [&](auto &record, unsigned i) {
               return element(record.operands[0], bit_size, i);
            });
   }
}

TEST_P(Vectors, Select)
{
   for (test_shape mask : {shape, scalar}) {
      check(
         {"agxc_spmd_select", shape, {mask, shape, shape}},
         [&](auto &record, unsigned i) {
            return operand(record,
                           operand(record, 0, i % mask.components) ? 1 : 2, i);
         },
         [&](auto &record, unsigned) { make_mask(record.operands[0], mask); });
   }
}

TEST_P(Vectors, PackMask)
{
   check(
      {"agxc_spmd_pack_mask", WORD, {shape}},
      [&](auto &record, unsigned) {
         uint64_t packed = 0;

         for (unsigned i = 0; i < width; ++i)
            packed |= uint64_t{operand(record, 0, i) != 0} << i;

         return packed;
      },
      [&](auto &record, unsigned) { make_mask(record.operands[0], shape); });
}

/* Runs an intrinsic on the memory at byte 128, in one thread. */
void
check_memory(test_operation operation, test_space space, unsigned seed)
{
   bool loads = operation.result.bit_size,
        masked = operation.operands[1].bit_size;
   test_shape shape = loads ? operation.result : operation.operands[0];
   size_t size = shape.bit_size / 8;

   operation.space = space;
   const Program program(operation);

   for (test_space target : targets_of(space)) {
      std::vector<test_record> records = {random_records(seed + 1).back()};
      Buffer memory(DST, random_bytes(TEST_MEMORY_BYTES, 7));
      Bytes expected = memory.bytes, written(TEST_MEMORY_BYTES);
      test_record &record = records[0];

      record.pointer = 128;
      make_mask(record.operands[1], shape);
      program.run(records, memory, target);

      for (size_t i = 0; i < size * shape.components; ++i) {
         if (loads) {
            EXPECT_EQ(record.result[i], expected[128 + i]);
         } else if (!masked ||
                    element(record.operands[1], shape.bit_size, i / size)) {
            expected[128 + i] = record.operands[0][i];
            written[128 + i] = 1;
         }
      }

      EXPECT_EQ(memory.bytes, expected) << operation.name;
      if (space == TEST_GLOBAL && !loads) {
         EXPECT_TRUE(written_once(memory, expected, written)) << operation.name;
      }
   }
}

TEST_P(Vectors, MaskedAndStreamingAccess)
{
   /* Between them, the shapes reach every other space. */
   auto other = static_cast<test_space>(1 + (width + shape.bit_size / 8) % 3);

   for (test_space space : {TEST_GLOBAL, other}) {
      check_memory({"agxc_spmd_masked_store", {}, {shape, shape}, scalar},
                   space, width);
      check_memory({"agxc_spmd_stream_store", {}, {shape}, shape}, space, 0);
      check_memory({"agxc_spmd_stream_load", shape, {}, shape}, space, 0);
   }
}

std::vector<test_shape>
every_shape()
{
   std::vector<test_shape> shapes;

   for (unsigned bit_size : {8, 16, 32, 64}) {
      for (unsigned width : {1, 2, 3, 4, 8, 16})
         shapes.push_back({bit_size, width});
   }

   return shapes;
}

std::string
shape_name(const testing::TestParamInfo<test_shape> &info)
{
   return std::to_string(info.param.components) + "x" +
          std::to_string(info.param.bit_size);
}

INSTANTIATE_TEST_SUITE_P(Some, Vectors,
                         testing::Values(test_shape{8, 8}, test_shape{16, 3},
                                         test_shape{32, 4}, test_shape{64, 2}),
                         shape_name);
INSTANTIATE_TEST_SUITE_P(Long, Vectors, testing::ValuesIn(every_shape()),
                         shape_name);

TEST(LaneMask, HasABitForEachActiveLaneThatPasses)
{
   test_operation operation = {"agxc_spmd_lane_mask", WORD, {WORD}};
   std::vector<test_record> records = random_records(THREADS);
   Buffer memory(DST, Bytes(4));
   uint32_t expected[2] = {};

   for (unsigned i = 0; i < THREADS; ++i) {
      make_mask(records[i].operands[0], WORD);
      records[i].skip = i % 5 == 1;

      if (!records[i].skip && element(records[i].operands[0], 32, 0))
         expected[i / 32] |= 1U << (i % 32);
   }

   operation.threads = THREADS;
   Program(operation).run(records, memory);

   for (unsigned i = 0; i < THREADS; ++i)
      EXPECT_EQ(element(records[i].result, 32, 0),
                records[i].skip ? 0 : expected[i / 32]);
}

TEST(Names, ManglingAndSuffixesAreIgnored)
{
   for (const char *name : {"_Z16agxc_spmd_concatjj", "agxc_spmd_concat__uint",
                            "_Z22agxc_spmd_concat__uintjj"}) {
      check({name, {32, 2}, {WORD, WORD}}, [](auto &record, unsigned i) {
         return element(record.operands[i], 32, 0);
      });
   }
}

TEST(Names, BadCallsAreErrors)
{
   const test_shape pair = {32, 2}, triple = {32, 3}, byte = {8, 1};
   const std::vector<std::pair<test_operation, const char *>> cases = {
      {{"agxc_spmd_rotate", WORD, {WORD}},
       "in function main: call to agxc_spmd_rotate: there is no such"},
      {{"agxc_spmd_concat_relaxed", pair, {WORD, WORD}}, "no such"},
      {{"agxc_spmd_atomic_mul_relaxed", WORD, {WORD}, WORD}, "no such"},
      {{"agxc_spmd_atomic_add_consume", WORD, {WORD}, WORD},
       "unknown memory ordering \"consume\""},
      {{"agxc_spmd_atomic_add", WORD, {WORD}, WORD}, "memory ordering"},
      {{"agxc_spmd_fence_acquire_release"}, "memory ordering"},
      {{"agxc_spmd_cmpxchg_acq_rel", WORD, {WORD, WORD}, WORD}, "ends in two"},
      {{"agxc_spmd_cmpxchg_seq_cst_release", WORD, {WORD, WORD}, WORD},
       "cannot be release"},
      {{"agxc_spmd_cmpxchg_seq_cst_acq_rel", WORD, {WORD, WORD}, WORD},
       "cannot be acq_rel"},
      {{"agxc_spmd_atomic_add_relaxed", {64, 1}, {{64, 1}}, {64, 1}}, "64-bit"},
      {{"agxc_spmd_atomic_add_relaxed", pair, {pair}, pair}, "scalars"},
      {{"agxc_spmd_atomic_add_relaxed", WORD, {byte}, WORD}, "differ in type"},
      {{"agxc_spmd_atomic_add_relaxed", WORD, {WORD, WORD}}, "must point"},
      {{"agxc_spmd_atomic_add_relaxed", WORD, {WORD}, WORD, TEST_PRIVATE},
       "global or local"},
      {{"agxc_spmd_atomic_fadd_relaxed", byte, {byte}, byte}, "8-bit floats"},
      {{"agxc_spmd_concat", pair, {WORD}}, "does not take 1 arguments"},
      {{"agxc_spmd_concat", pair, {triple, triple}}, "no vector has 6"},
      {{"agxc_spmd_concat", pair, {WORD, byte}}, "differ"},
      {{"agxc_spmd_concat", triple, {WORD, WORD}}, "returns 2 x 32 bits"},
      {{"agxc_spmd_extract", WORD, {pair, triple, WORD}}, "differ"},
      {{"agxc_spmd_insert", pair, {pair, WORD, byte}}, "one element"},
      {{"agxc_spmd_bitcast", pair, {triple}}, "64 bits of 96"},
      {{"agxc_spmd_select", pair, {triple, pair, pair}}, "mask has 3"},
      {{"agxc_spmd_masked_store", {}, {pair, pair}, byte}, "differ"},
      {{"agxc_spmd_stream_store", WORD, {WORD}, WORD}, "returns nothing"},
   };

   for (const auto &[operation, message] : cases) {
      agxc_error error;

      ASSERT_EQ(test_compile(&operation, &error), nullptr) << operation.name;
      EXPECT_NE(strstr(error.message, message), nullptr) << error.message;
   }
}

} // namespace
