/* SPDX-License-Identifier: MIT */

#include <algorithm>

#include "expressions.h"

namespace {

/* Wide enough that no reference overflows before it is wrapped */
using Number = __int128;

template <typename T> class Integers : public testing::Test {
};

using Types = testing::Types<int8_t, uint8_t, int16_t, uint16_t, int32_t,
                             uint32_t, int64_t, uint64_t>;
TYPED_TEST_SUITE(Integers, Types, TypeName);

#define WRAPS(...) GIVES((T)(__VA_ARGS__))

TYPED_TEST(Integers, Arithmetic)
{
   using T = TypeParam;
   static constexpr int bits = sizeof(T) * 8;

   Table<T> table = {
      {"a + b", WRAPS(a + b)},
      {"a - b", WRAPS(a - b)},
      {"-a", WRAPS(-a)},
      {"a * b", WRAPS((uint64_t)a * (uint64_t)b)},
      {"a * b + c", WRAPS((uint64_t)a * (uint64_t)b + c)},
      {"c - a * T(12)", WRAPS(c - a * 12)},
      {"a + (b << 3)", WRAPS(a + b * 8)},
      {"a + T(-100)", WRAPS(a - 100)},
      {"a & b", WRAPS(a & b)},
      {"a | ~b", WRAPS(a | ~b)},
      {"~(a ^ b)", WRAPS(~(a ^ b))},
      {"a & c | b & ~c", WRAPS((a & c) | (b & ~c))},
      {"a << (b & T(BITS - 1))", WRAPS((uint64_t)a << (b & (bits - 1)))},
      {"a >> (b & T(BITS - 1))", WRAPS(a >> (b & (bits - 1)))},
      {"a >> (BITS - 3)", WRAPS(a >> (bits - 3))},
      {"a >> (b & T(BITS / 8 - 1)) * T(8) & T(127)",
       WRAPS(a >> (b & (bits / 8 - 1)) * 8 & 127)},
      {"min(a, b)", WRAPS(std::min(a, b))},
      {"max(a, b)", WRAPS(std::max(a, b))},
      {"clamp(a, T(3), T(100))", WRAPS(std::clamp<Number>(a, 3, 100))},
      {"a < b", WRAPS(a < b)},
      {"a >= b ? c : a", WRAPS(a >= b ? c : a)},
      {"a == b", WRAPS(a == b)},
      {"a + b < c", WRAPS((T)(a + b) < c)},
      {"(a != b) != (b <= c)", WRAPS((a != b) != (b <= c))},
      {"a > b && !(b > c) || a == T(0)", WRAPS((a > b && b <= c) || a == 0)},
   };

   if constexpr (std::is_signed_v<T>) {
      table.push_back({"abs(a)", WRAPS(a < 0 ? -a : a)});
      table.push_back({"sign(a)", WRAPS((a > 0) - (a < 0))});
   }

   expect_glsl(table, integer_operands<T>());
}

TYPED_TEST(Integers, Division)
{
   using T = TypeParam;

   expect_glsl<T>(
      {
         {"a / b", GIVES(only_if(b && (T)(a / b) == a / b, b ? a / b : 0))},
         {"a % b", GIVES(only_if(a >= 0 && b > 0, b ? a % b : 0))},
         {"a / T(7)", WRAPS(a / 7)},
         {"a / T(16)", WRAPS(a / 16)},
         {"a % T(10)", GIVES(only_if(a >= 0, a % 10))},
      },
      integer_operands<T>());
}

Number
highest_bit(Number value)
{
   return value ? 63 - __builtin_clzll((uint64_t)value) : -1;
}

Number
reverse(Number value)
{
   Number result = 0;

   for (int i = 0; i < 32; ++i)
      result |= (value >> i & 1) << (31 - i);

   return result;
}

template <typename T>
std::optional<Real>
extract(Number value, Number offset, Number width)
{
   Number field = value >> offset & (((Number)1 << width) - 1);

   if (std::is_signed_v<T> && width && field >> (width - 1))
      field -= (Number)1 << width;

   return only_if(offset + width <= 32, field);
}

template <typename T>
std::optional<Real>
insert(Number base, Number value, Number offset, Number width)
{
   Number mask = (((Number)1 << width) - 1) << offset;
   Number shifted = (Number)(uint32_t)value << offset;

   return only_if(offset + width <= 32, (T)((base & ~mask) | (shifted & mask)));
}

template <typename T>
Table<T>
bit_operations()
{
   return {
      {"bitCount(a)", WRAPS(__builtin_popcount((uint32_t)a))},
      {"findLSB(a)", WRAPS(a ? __builtin_ctz((uint32_t)a) : -1)},
      {"findMSB(a)", WRAPS(highest_bit(a < 0 ? ~a : a))},
      {"bitfieldReverse(a)", WRAPS(reverse(a))},
      {"bitfieldExtract(a, 5, 11)", GIVES(extract<T>(a, 5, 11))},
      {"bitfieldExtract(a, int(b & 31), int(c & 63))",
       GIVES(extract<T>(a, b & 31, c & 63))},
      {"bitfieldInsert(a, b, 9, 7)", GIVES(insert<T>(a, b, 9, 7))},
      {"bitfieldInsert(a, ~a, int(b & 31), int(c & 63))",
       GIVES(insert<T>(a, ~a, b & 31, c & 63))},
      {"high(a, b)", WRAPS(a * b >> 32)},
   };
}

TEST(Bits, Signed)
{
   expect_glsl(bit_operations<int32_t>(), integer_operands<int32_t>(), R"(
      int high(int a, int b) { int h, l; imulExtended(a, b, h, l); return h; }
   )");
}

TEST(Bits, Unsigned)
{
   using T = uint32_t;
   Table<T> table = bit_operations<T>();

   table.push_back({"carry(a, b)", WRAPS((a + b) >> 32)});
   table.push_back({"borrow(a, b)", WRAPS(a < b)});
   table.push_back({"pack32(unpack8(a).wzyx)", WRAPS(__builtin_bswap32(a))});
   table.push_back({"pack32(unpack16(a).yx)", WRAPS(a << 16 | a >> 16)});
   table.push_back(
      {"packUint2x32(uvec2(a, b)) >> 20", WRAPS((b << 32 | a) >> 20)});

   expect_glsl(table, integer_operands<T>(), R"(
      uint high(uint a, uint b) { uint h, l; umulExtended(a, b, h, l); return h; }
      uint carry(uint a, uint b) { uint c; uaddCarry(a, b, c); return c; }
      uint borrow(uint a, uint b) { uint c; usubBorrow(a, b, c); return c; }
   )");
}

} // namespace
