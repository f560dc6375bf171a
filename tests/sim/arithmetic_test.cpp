/* SPDX-License-Identifier: MIT */

/* What the hardware suite's vectors leave out. Expected values are IEEE 754's,
 * or follow from what Mesa's driver relies on.
 */

#include <cfenv>
#include <cmath>
#include <random>

#include "machine.h"

namespace {

using Arithmetic = Machine;

constexpr uint32_t nan32 = 0x7fc00000, minus_zero = 0x80000000;

double
half_value(unsigned half)
{
   int exponent = half >> 10 & 31, fraction = half & 1023;
   double size =
      exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
   return half & 0x8000 ? -size : size;
}

/* By search, from the definition. Infinity stands where 65536 would. */
unsigned
nearest_half(long double value)
{
   long double size = fabsl(value);
   unsigned below = 0;

   for (unsigned step = 0x4000; step; step /= 2) {
      if (below + step < 0x7c00 && half_value(below + step) <= size)
         below += step;
   }

   long double middle = (half_value(below) + half_value(below + 1)) / 2;
   bool up = size > middle || (size == middle && below % 2);
   return (below + up) | (std::signbit(value) ? 0x8000 : 0);
}

TEST_F(Arithmetic, EveryHalfWidensAndItsMidpointsRound)
{
   for (unsigned first = 0; first < 0x7c00; first += AGXC_SIM_LANES) {
      auto middle = [&](unsigned l) {
         return bits((half_value(first + l) + half_value(first + l + 1)) / 2);
      };

      inputs[1] = lanes_of([&](unsigned l) { return first + l; });
      inputs[2] = lanes_of(middle);
      inputs[3] = lanes_of([&](unsigned l) { return middle(l) - 1; });
      inputs[4] = lanes_of([&](unsigned l) { return middle(l) + 1; });
      EXPECT_RUNS("fadd r5, r1l, -0.0; fadd r6l, r2, -0.0; fadd r6h, r3, -0.0;"
                  "fadd r7l, r4, -0.0; fadd r7h, r4.neg, -0.0");

      for (unsigned l = 0, half = first; l < AGXC_SIM_LANES; l++, half++) {
         ASSERT_EQ(output(5)[l], bits(half_value(half)));
         ASSERT_EQ(output(6)[l], (half + half % 2) | half << 16);
         ASSERT_EQ(output(7)[l], (half + 1) * 0x10001 | minus_zero);
      }
   }
}

TEST_F(Arithmetic, HalfFmaRoundsOnce)
{
   std::mt19937 random(1);

   /* In this range a long double holds each sum exactly. */
   auto half = [&](unsigned) { return (random() & 0x9fff) + 0x2c00; };

   for (unsigned round = 0; round < 300; round++) {
      inputs[1] = lanes_of(half);
      inputs[2] = lanes_of(half);
      inputs[3] = lanes_of([&](unsigned) { return random() & 0xbfff; });
      EXPECT_RUNS("hfma r4l, r1l, r2l, r3l");

      for (unsigned l = 0; l < AGXC_SIM_LANES; l++) {
         long double product =
            half_value(inputs[1][l]) * half_value(inputs[2][l]);
         ASSERT_EQ(exported.value[8][l],
                   nearest_half(product + half_value(inputs[3][l])));
      }
   }

   EXPECT_EQ(compute("hfma r4l, r1l, r2l, r3l", 0x3e00, 0x7801, 0x8400),
             0x7a01u);
   EXPECT_EQ(compute("ffma r4l, r1l, r2l, r3l", 0x3e00, 0x7801, 0x8400),
             0x7a02u);
}

TEST_F(Arithmetic, SingleDenormalsFlushButMovesKeepThem)
{
   EXPECT_EQ(compute("fmul r4, r1, 16.0", 0x80400000), minus_zero);
   EXPECT_EQ(compute("fmul r4, r1, 0.5", 0x00800000), 0u);
   EXPECT_EQ(compute("fcmpsel r4, r1, 0.0, 1, 2 cond=eq", 5), 1u);
   EXPECT_EQ(compute("fcmpsel r4, 0.0, 0.0, r1, 2 cond=eq", 5), 5u);
   EXPECT_EQ(compute("hadd r4l, r1l, r1l", 1), 2u);
}

TEST_F(Arithmetic, ZerosAndNans)
{
   EXPECT_EQ(compute("fmul r4, r1, 0.0", bits(-1)), minus_zero);
   EXPECT_EQ(compute("fadd r4, r1, -0.0", 0xffc12345), nan32);
   EXPECT_EQ(compute("fadd r4l, r1, -0.0", 0xffc12345), 0x7e00u);
   EXPECT_EQ(compute("fadd r4, r1, -0.0 saturate", minus_zero), 0u);
   EXPECT_EQ(compute("fadd r4, r1, -0.0 saturate", nan32), 0u);
}

TEST_F(Arithmetic, MinAndMaxSkipNansAndDoNotOrderZeros)
{
   const char *min = "fcmpsel r4, r1, r2, r1, r2 cond=ltn";
   const char *max = "fcmpsel r4, r1, r2, r1, r2 cond=gtn";

   EXPECT_EQ(compute(min, bits(1), bits(2)), bits(1));
   EXPECT_EQ(compute(max, bits(1), bits(2)), bits(2));
   EXPECT_EQ(compute(min, bits(3), nan32), bits(3));
   EXPECT_EQ(compute(max, nan32, bits(3)), bits(3));
   EXPECT_EQ(compute(min, minus_zero, 0), 0u);
}

TEST_F(Arithmetic, Functions)
{
   const struct {
      const char *name;
      float in, out;
   } cases[] = {
      {"floor", -1.5f, -2},      {"ceil", -0.5f, -0.0f},
      {"trunc", -1.75f, -1},     {"roundeven", 2.5f, 2},
      {"roundeven", 3.5f, 4},    {"rcp", 3, 0x1.555556p-2f},
      {"rcp", -0.0f, -INFINITY}, {"rcp", 0x1p127f, 0},
      {"rsqrt", 4, 0.5f},        {"rsqrt", 0, INFINITY},
      {"srsqrt", 16, 0.25f},     {"log2", 8, 3},
      {"log2", 0, -INFINITY},    {"exp2", -2, 0.25f},
      {"exp2", -130, 0},
   };

   for (auto c : cases)
      EXPECT_EQ(compute(c.name + std::string(" r4, r1"), bits(c.in)),
                bits(c.out))
         << c.name << ' ' << c.in;

   EXPECT_EQ(compute("rsqrt r4, r1", bits(-1)), nan32);

   for (float fixed : {0.0f, -0.0f, 1.0f, INFINITY})
      EXPECT_EQ(compute("srsqrt r2, r1; fmul r4, r1, r2", bits(fixed)),
                bits(fixed));
}

TEST_F(Arithmetic, SineStepsMultiplyToTheSine)
{
   inputs[1] = lanes_of([](unsigned l) { return bits((float)l / 8); });
   EXPECT_RUNS("sin_pt_1 r2, r1; sin_pt_2 r3, r2; fmul r4, r2, r3");

   for (unsigned l = 0; l < AGXC_SIM_LANES; l++) {
      float sine;
      memcpy(&sine, &output(4).at(l), sizeof(sine));
      EXPECT_NEAR(sine, sin(l * M_PI / 16), 0x1p-23);
   }
}

TEST_F(Arithmetic, Conversions)
{
   const struct {
      const char *operands;
      uint32_t in, out;
   } cases[] = {
      {"r4, r1 mode=f_to_s32 round=rtz", bits(-2.75f), 0xfffffffe},
      {"r4, r1 mode=f_to_s32 round=rte", bits(-2.75f), 0xfffffffd},
      {"r4, r1 mode=f_to_s32 round=rtz", bits(3e9f), 0x7fffffff},
      {"r4, r1 mode=f_to_s32 round=rtz", bits(-INFINITY), 0x80000000},
      {"r4, r1 mode=f_to_s32 round=rtz", nan32, 0},
      {"r4, r1 mode=f_to_u32 round=rtz", bits(3e9f), 3000000000},
      {"r4, r1 mode=f_to_u32 round=rtz", bits(5e9f), 0xffffffff},
      {"r4, r1 mode=f_to_u32 round=rtz", bits(-1), 0},
      {"r4l, r1 mode=f_to_s16 round=rtz", bits(-4e4f), 0x8000},
      {"r4l, r1l mode=f_to_u16 round=rtz", 0x7bff, 65504},
      {"r4, r1l mode=u8_to_f round=rte", 0x1ff, bits(255)},
      {"r4, r1l mode=s8_to_f round=rte", 0xff, bits(-1)},
      {"r4, r1l mode=s16_to_f round=rte", 0x8000, bits(-32768)},
      {"r4l, r1l mode=u16_to_f round=rte", 65520, 0x7c00},
      {"r4l, r1l mode=u16_to_f round=rtz", 65535, 0x7bff},
      {"r4, r1 mode=u32_to_f round=rte", 0xffffffff, bits(0x1p32f)},
      {"r4, r1 mode=u32_to_f round=rtz", 0xffffffff, bits(0x1.fffffep31f)},
      {"r4, r1 mode=s32_to_f round=rte", 0x1000001, bits(0x1p24f)},
   };

   for (auto c : cases)
      EXPECT_EQ(compute(std::string("convert ") + c.operands, c.in), c.out)
         << c.operands << ' ' << c.in;
}

TEST_F(Arithmetic, BitFunctions)
{
   EXPECT_EQ(compute("popcount r4, r1", 0x80f00001), 6u);
   EXPECT_EQ(compute("intl r4, r1l, r2l", 0x8003, 0x8000), 0xc0000005);
}

TEST_F(Arithmetic, TheCallersRoundingModeIsIgnoredAndKept)
{
   fesetround(FE_UPWARD);
   uint32_t sum = compute("fadd r4, r1, r2", 0x3f800000, 0x30000000);
   int mode = fegetround();
   fesetround(FE_TONEAREST);

   EXPECT_EQ(sum, 0x3f800000u);
   EXPECT_EQ(mode, FE_UPWARD);
}

} // namespace
