/* SPDX-License-Identifier: MIT */

/* OpenCL C, through clang and the LLVM to SPIR-V translator. */

#include <algorithm>

#include "expressions.h"

using std::string;
using std::vector;
using Words = vector<uint32_t>;

namespace {

class OpenCl : public testing::Test {
   void SetUp() override
   {
      if (!have_opencl_compiler())
         GTEST_SKIP() << "needs clang-15 and llvm-spirv-15";
   }
};

TEST_F(OpenCl, ArgumentsOfEveryKind)
{
   Shader shader = from_opencl(R"(
      struct S { char a; int b; short c[3]; };
      struct __attribute__((packed)) Packed { char a; int b; };
      kernel void f(char a, global int *out, short b, float3 v, struct S s, ulong d,
                    constant int *table, struct Packed p, uchar16 bytes) {
         int i = get_global_id(0);
         int all[] = {a, b, v.z, s.a, s.b, s.c[i % 3], d >> 32, table[1], p.b, bytes.sd};
         out[i] = all[i];
      })");

   EXPECT_EQ(Launch(shader, "1")
                .option("--local", "10")
                .option("--value", "0=i8:-1")
                .buffer("1", Words(10))
                .option("--value", "2=i16:-2")
                .option("--value", "3=f32:1..3")
                .option("--value", "4=i8:-4")
                .option("--value", "4=i32:5")
                .option("--value", "4=i16:0,0,6")
                .option("--value", "5=x64:700000000")
                .option("--value", "6=i32:0,8")
                .option("--value", "7=u8:0,9,1,0,0")
                .option("--value", "8=u8:100..115")
                .run()
                .result<int32_t>("1"),
             (vector<int32_t>{-1, -2, 3, -4, 5, 6, 7, 8, 265, 113}));
}

TEST_F(OpenCl, WorkItemFunctions)
{
   Shader shader = from_opencl(R"(
      kernel void f(global uint *out) {
         if (get_global_id(0) != 13 || get_global_id(1) != 7)
            return;
         for (uint axis = 0; axis < 2; axis++) {
            *out++ = get_local_id(axis);
            *out++ = get_group_id(axis);
            *out++ = get_local_size(axis);
            *out++ = get_enqueued_local_size(axis);
            *out++ = get_num_groups(axis);
            *out++ = get_global_size(axis);
            *out++ = get_global_offset(axis);
         }
         *out++ = get_work_dim();
         *out++ = get_global_linear_id();
         *out++ = get_local_linear_id();
      })");

   EXPECT_EQ(Launch(shader, "4,6")
                .option("--local", "5,2")
                .buffer("0", Words(17))
                .run()
                .result<uint32_t>("0"),
             (Words{3, 2, 5, 5, 4, 20, 0, 1, 3, 2, 2, 6, 12, 0, 2, 153, 8}));
}

const char memory_kernel[] = R"(
   constant ushort primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
   struct Pair { int first; long second; };

   __attribute__((noinline)) void bump(int *p, int by) { *p += by; }

   kernel void f(global int *out, local int *a, local struct Pair *b) {
      local int fixed[8];
      int i = get_local_id(0), own[8];

      for (int k = 0; k < 8; k++)
         own[k] = 1000 * k;
      a[i] = i;
      b[i] = (struct Pair){i, 10L * i};
      fixed[i] = primes[i];
      out[i] = 0;
      bump(i % 3 == 0 ? (int *)&out[i] : i % 3 == 1 ? (int *)&a[i] : &own[i], 100000);
      barrier(CLK_LOCAL_MEM_FENCE);

      struct Pair pair = b[7 - i];
      atomic_add(&out[i], a[7 - i] + pair.second + fixed[7 - i] * 100 + own[i]);
   })";

TEST_F(OpenCl, EveryAddressSpaceAndGenericPointers)
{
   const uint32_t primes[] = {2, 3, 5, 7, 11, 13, 17, 19};
   Words expected;

   for (uint32_t i = 0; i < 8; ++i) {
      expected.push_back(11 * (7 - i) + primes[7 - i] * 100 + 1000 * i +
                         100000 * ((i % 3 != 1) + ((7 - i) % 3 == 1)));
   }

   for (const char *level : {"-O0", "-O2"}) {
      EXPECT_EQ(Launch(from_opencl(memory_kernel, level), "1")
                   .option("--local", "8")
                   .buffer("0", Words(8))
                   .option("--local-memory", "1=32")
                   .option("--local-memory", "2=128")
                   .run()
                   .result<uint32_t>("0"),
                expected)
         << level;
   }
}

TEST_F(OpenCl, WideVectorsAndEntryPoints)
{
   Shader shader = from_opencl(R"(
      kernel void other(global uint *out) { *out = 1; }
      __attribute__((reqd_work_group_size(2, 1, 1)))
      kernel void wide(global uint16 *data) {
         uint16 v = data[get_global_id(0)];
         data[get_global_id(0)] = (uint16)(v.odd, v.even) * 3;
      })");
   Words input = random_words(32, 1), expected;

   for (unsigned i = 0; i < 32; ++i)
      expected.push_back(input[i / 16 * 16 + i % 8 * 2 + (i % 16 < 8)] * 3);

   Launch launch = Launch(shader, "1").buffer("0", input);
   EXPECT_NE(launch.failure().find("--entry: other wide"), string::npos);
   EXPECT_EQ(launch.option("--entry", "wide").run().result<uint32_t>("0"),
             expected);
}

TEST_F(OpenCl, RefusalsNameTheCause)
{
   const std::pair<string, string> cases[] = {
      {"*p = tgamma(*p);", "built-in tgamma is not supported"},
      {"*p = *p * 0.1;", "64-bit floats are not supported"},
      {"printf(\"%f\", *p);", "printf is not supported"},
      {"float missing(float); *p = missing(*p);",
       "'missing' is called but not defined"},
   };

   for (const auto &[body, cause] : cases) {
      string message =
         Launch(from_opencl("kernel void f(global float *p) {" + body + "}"),
                "1")
            .failure();
      EXPECT_NE(message.find(cause), string::npos) << message;
   }
}

template <typename T>
void
expect_opencl(const string &type, const Table<T> &table,
              const vector<Operands<T>> &inputs)
{
   string source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define T " +
                   type + R"(
      kernel void f(global T *operands, global T *results) {
         uint i = get_global_id(0);
         T a = operands[i * 3], b = operands[i * 3 + 1], c = operands[i * 3 + 2], t;
         int n;
         results += i * )" +
                   std::to_string(table.size()) + ";\n";

   for (const Expression<T> &expression : table)
      source += "*results++ = (" + expression.source + ");\n";

   expect_table(from_opencl(source + "}\n"), table, inputs);
}

template <typename T>
Real
saturate(__int128 value)
{
   return std::clamp<__int128>(value, std::numeric_limits<T>::min(),
                               std::numeric_limits<T>::max());
}

template <typename T>
void
expect_integer_functions(const string &type)
{
   using Number = __int128;
   using Unsigned = std::make_unsigned_t<T>;
   static constexpr int bits = sizeof(T) * 8;

   SCOPED_TRACE(type);
   expect_opencl<T>(
      type,
      {
         {"add_sat(a, b)", GIVES(saturate<T>(a + b))},
         {"sub_sat(a, b)", GIVES(saturate<T>(a - b))},
         {"hadd(a, b)", GIVES((a + b) >> 1)},
         {"rhadd(a, b)", GIVES((a + b + 1) >> 1)},
         {"abs_diff(a, b)", GIVES((T)(a > b ? a - b : b - a))},
         {"mul_hi(a, b)", GIVES((T)((unsigned __int128)a * b >> bits))},
         {"popcount(a)", GIVES(__builtin_popcountll((Unsigned)a))},
         {"clz(a)", GIVES(a ? __builtin_clzll((Unsigned)a) - 64 + bits : bits)},
         {"ctz(a)", GIVES(a ? __builtin_ctzll(a) : bits)},
         {"rotate(a, b)",
          GIVES((T)((Number)(Unsigned)a << (b & (bits - 1)) |
                    (Number)(Unsigned)a >> (bits - (b & (bits - 1)))))},
         {"bitselect(a, b, c)", GIVES((T)((a & ~c) | (b & c)))},
         {"convert_char_sat(a)", GIVES(saturate<int8_t>(a))},
      },
      integer_operands<T>());
}

TEST_F(OpenCl, IntegerFunctions)
{
   expect_integer_functions<int8_t>("char");
   expect_integer_functions<uint16_t>("ushort");
   expect_integer_functions<int32_t>("int");
   expect_integer_functions<uint32_t>("uint");
   expect_integer_functions<int64_t>("long");
}

using Number = double;

vector<Operands<float>>
float_operands()
{
   vector<float> others = spread_floats<float>(6000, 7);
   vector<float> wide = spread_floats<float>(1500, 60);

   others.insert(others.end(), wide.begin(), wide.end());
   return combine<float>(
      {0, -0.0, 0.5, 1, -1, 2, -3, 88, INFINITY, -INFINITY, NAN}, others);
}

/* The bounds are those of OpenCL's full profile, but for those that
 * docs/inputs.md lists.
 */
TEST_F(OpenCl, ExponentialsAndLogarithms)
{
   expect_opencl<float>(
      "float",
      {
         {"exp(a)", GIVES(std::exp(a)), 3},
         {"exp2(a)", GIVES(std::exp2(a)), 3},
         {"exp10(a)", GIVES(std::pow(10, a)), 3},
         {"expm1(a)", GIVES(std::expm1(a)), 3},
         {"log(a)", GIVES(std::log(a)), 3},
         {"log2(a)", GIVES(std::log2(a)), 3},
         {"log10(a)", GIVES(std::log10(a)), 3},
         {"log1p(a)", GIVES(std::log1p(a)), 2},
         {"pow(a, b)",
          GIVES(only_if(!(std::abs(b) > 32) || std::isinf(b), std::pow(a, b))),
          16},
         {"powr(a, b)",
          GIVES(only_if(a > 0 && a < 1e30 && std::abs(b) < 32, std::pow(a, b))),
          16},
         {"pown(a, -3)", GIVES(std::pow(a, -3)), 16},
         {"cbrt(a)", GIVES(std::cbrt(a)), 2},
         {"sqrt(a)", GIVES(std::sqrt(a)), 3},
         {"sinh(a)", GIVES(std::sinh(a)), 4},
         {"cosh(a)", GIVES(std::cosh(a)), 4},
         {"tanh(a)", GIVES(std::tanh(a)), 5},
         {"asinh(a)", GIVES(std::asinh(a)), 4},
         {"acosh(a)", GIVES(std::acosh(a)), 4},
         {"atanh(a)", GIVES(std::atanh(a)), 5},
         {"erf(a)", GIVES(std::erf(a)), 16},
      },
      float_operands());
}

std::optional<Real>
moderate(double angle, double value)
{
   return only_if(!(std::abs(angle) > 0x1p16) || std::isinf(angle), value);
}

TEST_F(OpenCl, Trigonometry)
{
   expect_opencl<float>(
      "float",
      {
         {"sin(a)", GIVES(moderate(a, std::sin(a))), 4},
         {"cos(a)", GIVES(moderate(a, std::cos(a))), 4},
         {"tan(a)", GIVES(moderate(a, std::tan(a))), 5},
         {"sincos(a, &t), t", GIVES(moderate(a, std::cos(a))), 4},
         {"sinpi(a)", GIVES(std::sin(std::remainder(a, 2) * M_PI)), 4, 1e-15},
         {"cospi(a)", GIVES(std::cos(std::remainder(a, 2) * M_PI)), 4, 1e-15},
         {"asin(a)", GIVES(std::asin(a)), 4},
         {"acos(a)", GIVES(std::acos(a)), 4},
         {"atan(a)", GIVES(std::atan(a)), 5},
         {"atan2(a, b)", GIVES(std::atan2(a, b)), 6},
         {"degrees(a)", GIVES(a * 180 / M_PI), 2},
         {"radians(a)", GIVES(a * M_PI / 180), 2},
      },
      float_operands());
}

std::optional<Real>
finite(double input, double value)
{
   return only_if(std::isfinite(input), value);
}

TEST_F(OpenCl, PartsOfFloatsAndGeometry)
{
   expect_opencl<float>(
      "float",
      {
         {"fmod(a, b)", GIVES(std::fmod(a, b))},
         {"fract(a, &t)",
          GIVES(finite(a, std::min(a - std::floor(a), 0x1.fffffep-1)))},
         {"modf(a, &t)", GIVES(std::isinf(a) ? 0 : a - std::trunc(a))},
         {"modf(b, &t), t", GIVES(std::trunc(b))},
         {"frexp(a, &n)",
          GIVES(std::isnormal(a) ? std::ldexp(a, -std::ilogb(a) - 1) : a)},
         {"frexp(b, &n), n", GIVES(finite(b, b ? std::ilogb(b) + 1.0 : 0))},
         {"ilogb(a)", GIVES(only_if(std::isnormal(a), std::ilogb(a)))},
         {"ldexp(a, convert_int_sat(b))",
          GIVES(std::ldexp(
             a, std::isnan(b) ? 0 : (int)std::clamp(b, -999.0, 999.0)))},
         {"round(a)", GIVES(std::round(a))},
         {"fmin(a, b)", GIVES(std::fmin(a, b))},
         {"fmax(a, b)", GIVES(std::fmax(a, b))},
         {"step(a, b)", GIVES(finite(a + b, b >= a))},
         {"smoothstep(0.0f, 4.0f, a)",
          GIVES(only_if(a >= 0 && a <= 4, a * a / 16 * (3 - a / 2))), 0, 1e-5},
         {"hypot(a, b)", GIVES(std::hypot(a, b)), 4},
         {"length((float3)(a, b, c))",
          GIVES(finite(a + b + c, std::hypot(a, b, c))), 4},
         {"distance((float2)(a, b), (float2)(c, 0))",
          GIVES(finite(a + b + c, std::hypot(a - c, b))), 5},
         {"fast_length((float2)(a, b))", GIVES(finite(a + b, std::hypot(a, b))),
          8192},
         {"fast_normalize((float2)(a, 1)).x",
          GIVES(finite(a, a / std::hypot(a, 1))), 8192},
         {"exp((float4)(a, b, c, a)).z", GIVES(std::exp(c)), 3},
         {"(float)exp((half2)((half)0, (half)a)).y",
          GIVES(std::exp((double)Half(a)) > 65504
                   ? std::nullopt
                   : finite(a, std::exp((double)Half(a)))),
          16384, 0x1p-24},
      },
      float_operands());
}

} // namespace
