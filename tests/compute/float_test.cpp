/* SPDX-License-Identifier: MIT */

/* The errors allowed are those of Vulkan's "Precision and Operation of SPIR-V
 * Instructions".
 */

#include <algorithm>

#include "expressions.h"

namespace {

using Number = double;

template <typename T> class Floats : public testing::Test {
};

using FloatTypes = testing::Types<Half, float>;
TYPED_TEST_SUITE(Floats, FloatTypes, TypeName);

template <typename T>
std::vector<Operands<T>>
finite_operands()
{
   return combine<T>({0, 0.25, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 3, 31, 100},
                     spread_floats<T>(1200, sizeof(T) == 2 ? 6 : 30));
}

TYPED_TEST(Floats, Arithmetic)
{
   using T = TypeParam;

   expect_glsl<T>(
      {
         {"a + b", GIVES(a + b)},
         {"a - abs(b)", GIVES(a - std::abs(b))},
         {"-a * c", GIVES(-a * c)},
         {"fma(b, c, a)", GIVES(std::fma(b, c, a)), 0.501},
         {"clamp(b + c, T(0), T(1))", GIVES(std::clamp(b + c, 0.0, 1.0))},
         {"a * T(0.375)", GIVES(a * 0.375)},
         {"-abs(a)", GIVES(-std::abs(a))},
         {"sign(a)", GIVES((a > 0) - (a < 0))},
         {"min(a, -b)", GIVES(std::min(a, -b))},
         {"max(abs(a), b)", GIVES(std::max(std::abs(a), b))},
         {"floor(a)", GIVES(std::floor(a))},
         {"ceil(a)", GIVES(std::ceil(a))},
         {"trunc(a)", GIVES(std::trunc(a))},
         {"roundEven(a)", GIVES(std::nearbyint(a))},
         {"fract(a)", GIVES(a - std::floor(a))},
         {"step(a, b)", GIVES(b >= a)},
         {"a < b ? -c : abs(a)", GIVES(a < b ? -c : std::abs(a))},
         {"abs(a) >= -b", GIVES(std::abs(a) >= -b)},
         {"a == b", GIVES(a == b)},
         {"ldexp(a, int(clamp(c, T(-5), T(5))))",
          GIVES(std::ldexp(a, (int)std::clamp(c, -5.0, 5.0)))},
         {"mantissa(a)", GIVES(a ? std::ldexp(a, -std::ilogb(a) - 1) : 0)},
      },
      finite_operands<T>(), "T mantissa(T x) { int e; return frexp(x, e); }");
}

TYPED_TEST(Floats, InfinitiesAndNaNs)
{
   using T = TypeParam;

   expect_glsl<T>(
      {
         {"isnan(a)", GIVES(std::isnan(a))},
         {"isinf(a)", GIVES(std::isinf(a))},
         {"a < b", GIVES(a < b)},
         {"a >= b", GIVES(a >= b)},
         {"a == b", GIVES(a == b)},
         {"a != b", GIVES(a != b)},
         {"a + b", GIVES(a + b)},
      },
      combine<T>({0, -0.0, 1, -2, 60000, INFINITY, -INFINITY, NAN}, {}));
}

TYPED_TEST(Floats, Transcendentals)
{
   using T = TypeParam;
   const bool half = sizeof(T) == 2;
   const double wave = half ? 0x1p-7 : 0x1p-11,
                near_one = half ? 0x1p-7 : 0x1p-21;

   /* Where Vulkan's bound grows with the operand, this is it at the limit. */
   expect_glsl<T>(
      {
         {"a / b", GIVES(only_if(b, a / b)), 2.5},
         {"T(1) / a", GIVES(only_if(a, 1 / a)), 2.5},
         {"sqrt(a)", GIVES(only_if(a >= 0, std::sqrt(a))), 3},
         {"inversesqrt(a)", GIVES(only_if(a > 0, 1 / std::sqrt(a))), 2},
         {"exp2(a)", GIVES(only_if(std::abs(a) < 4, std::exp2(a))), 9},
         {"exp(a)", GIVES(only_if(std::abs(a) < 4, std::exp(a))), 9},
         {"log2(a)", GIVES(only_if(a > 0, std::log2(a))), 3, near_one},
         {"log(a)", GIVES(only_if(a > 0, std::log(a))), 3, near_one},
         {"pow(a, b)",
          GIVES(only_if(a > 0.2 && a < 4 && std::abs(b) < 2, std::pow(a, b))),
          16},
         {"sin(a)", GIVES(only_if(std::abs(a) < M_PI, std::sin(a))), 0, wave},
         {"cos(a)", GIVES(only_if(std::abs(a) < M_PI, std::cos(a))), 0, wave},
         {"tanh(a)", GIVES(std::tanh(a)), 0, half ? 0x1p-7 : 0x1p-20},
         {"atan(a, b)", GIVES(only_if(a && b, std::atan2(a, b))),
          half ? 5.0 : 4096},
      },
      finite_operands<T>());
}

TEST(Floats, Packing)
{
   auto quantise = [](double low, double steps) {
      return [=](Operands<float> x) {
         /* Either neighbour will do for a tie. */
         double scaled = std::clamp<double>(x.a, low, 1) * steps;
         return only_if(std::abs(scaled - std::floor(scaled) - 0.5) > 0.01,
                        std::round(scaled) / steps);
      };
   };

   expect_glsl<float>(
      {
         {"unpackHalf2x16(packHalf2x16(vec2(b, a))).y",
          GIVES(only_if(std::abs(a) < 65504, (double)Half(a))), 8192, 0x1p-14},
         {"unpackUnorm4x8(packUnorm4x8(vec4(b, c, a, b))).z", quantise(0, 255),
          2.5},
         {"unpackSnorm4x8(packSnorm4x8(vec4(b, a, c, b))).y", quantise(-1, 127),
          2.5},
         {"unpackUnorm2x16(packUnorm2x16(vec2(a, b))).x", quantise(0, 65535),
          2.5},
         {"unpackSnorm2x16(packSnorm2x16(vec2(b, a))).y", quantise(-1, 32767),
          2.5},
      },
      finite_operands<float>());
}

/* One value, converted to every type */
struct Converted {
   int64_t i64;
   uint64_t u64;
   int32_t i32;
   uint32_t u32;
   float f32;
   int16_t i16;
   uint16_t u16;
   Half f16;
   int8_t i8;
   uint8_t u8;
};

template <typename To, typename From>
void
expect_conversion(From from, To actual)
{
   Real value = (Real)from;
   std::optional<Real> expected = value;

   if constexpr (!is_float<To> && !is_float<From>) {
      expected = (To)from;
   } else if constexpr (!is_float<To>) {
      expected = only_if(std::trunc(value) >= std::numeric_limits<To>::min() &&
                            std::trunc(value) <= std::numeric_limits<To>::max(),
                         std::trunc(value));
   }

   EXPECT_TRUE(!expected || agrees(actual, *expected, 0, 0))
      << std::setprecision(21) << glsl_type<To> << "(" << value << ") gives "
      << (Real)actual;
}

template <typename T> class Conversions : public testing::Test {
};

using AllTypes = testing::Types<int8_t, uint8_t, int16_t, uint16_t, int32_t,
                                uint32_t, int64_t, uint64_t, Half, float>;
TYPED_TEST_SUITE(Conversions, AllTypes, TypeName);

TYPED_TEST(Conversions, ToEveryType)
{
   using T = TypeParam;
   std::vector<T> inputs;

   if constexpr (is_float<T>) {
      inputs = spread_floats<T>(1024, sizeof(T) == 2 ? 15.9 : 64);
      std::copy_n(
         std::vector<T>{0, 0.99, -0.99, 127, -128, 255, 2049, 32752}.begin(), 8,
         inputs.begin());
   } else {
      for (Operands<T> operands : integer_operands<T>())
         inputs.push_back(operands.b);
   }

   Shader shader = from_glsl("#define T " + glsl_type<T> + R"(
      struct Converted {
         int64_t i64; uint64_t u64; int i32; uint u32; float f32;
         int16_t i16; uint16_t u16; float16_t f16; int8_t i8; uint8_t u8;
      };
      layout(local_size_x = 32) in;
      layout(binding = 0) readonly buffer In { T inputs[]; };
      layout(binding = 1) writeonly buffer Out { Converted results[]; };
      void main() {
         T x = inputs[gl_GlobalInvocationID.x];
         results[gl_GlobalInvocationID.x] = Converted(
            int64_t(x), uint64_t(x), int(x), uint(x), float(x),
            int16_t(x), uint16_t(x), float16_t(x), int8_t(x), uint8_t(x));
      })");

   std::vector<Converted> results =
      Launch(shader, std::to_string(inputs.size() / 32))
         .buffer("0", inputs)
         .buffer("1", std::vector<Converted>(inputs.size()))
         .run()
         .template result<Converted>("1");

   for (size_t i = 0; i < inputs.size() && !this->HasFailure(); ++i) {
      const Converted &result = results.at(i);

      expect_conversion(inputs[i], result.i64);
      expect_conversion(inputs[i], result.u64);
      expect_conversion(inputs[i], result.i32);
      expect_conversion(inputs[i], result.u32);
      expect_conversion(inputs[i], result.f32);
      expect_conversion(inputs[i], result.i16);
      expect_conversion(inputs[i], result.u16);
      expect_conversion(inputs[i], result.f16);
      expect_conversion(inputs[i], result.i8);
      expect_conversion(inputs[i], result.u8);
   }
}

} // namespace
