/* SPDX-License-Identifier: MIT */

/* Every subgroup and quad operation, with all lanes active and with some. */

#include <algorithm>

#include "expressions.h"

using std::optional;
using std::string;
using std::vector;

namespace {

const uint32_t MASKS[] = {0xffffffff, 0x0ff0f0ff, 0x9b6e35d2, 0x00010000,
                          0xfffffffe};

/* What one lane sees */
template <typename T> struct View {
   const T *values;
   uint32_t mask;
   unsigned lane;

   /* A lane number that differs from lane to lane, and one that does not */
   unsigned index, uniform;

   optional<Real> from(unsigned source) const
   {
      return only_if(source < 32 && mask >> source & 1,
                     (Real)values[source % 32]);
   }

   /* Quad operations are defined only in a whole quad. */
   optional<Real> in_quad(unsigned place) const
   {
      unsigned first = lane & ~3;
      return (mask >> first & 15) == 15 ? from(first + place) : std::nullopt;
   }

   /* The active lanes whose value is positive */
   uint32_t ballot() const
   {
      uint32_t bits = 0;

      for (unsigned i = 0; i < 32; ++i)
         bits |= (uint32_t)((Real)values[i] > 0) << i;

      return bits & mask;
   }
};

template <typename T> struct Operation {
   string source;
   std::function<optional<Real>(const View<T> &)> reference;
};

#define SEES(...) [](const View<T> &v) -> optional<Real> { return __VA_ARGS__; }

template <typename T>
Shader
build_shader(const vector<Operation<T>> &operations, bool divergent)
{
   string source = "#define T " + glsl_type<T> + R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) readonly buffer Values { T values[]; };
      layout(binding = 1) readonly buffer Masks { uint masks[]; };
      layout(binding = 2) writeonly buffer Out { T results[]; };
      void main() {
         uint lane = gl_SubgroupInvocationID, i = gl_GlobalInvocationID.x;
         uint index = (lane * 13 + 5) % 32, uniform_index = gl_WorkGroupID.x * 3 + 4;
         T x = values[i];
         i *= )" + std::to_string(operations.size()) +
                   ";\n";

   source +=
      divergent ? "if ((masks[gl_WorkGroupID.x] >> lane & 1) != 0) {" : "{";

   for (const Operation<T> &operation : operations)
      source += "results[i++] = T(" + operation.source + ");\n";

   return from_glsl(source + "}}\n");
}

template <typename T>
void
expect_operations(const vector<Operation<T>> &operations,
                  const vector<T> &values, bool divergent)
{
   vector<T> results =
      Launch(build_shader(operations, divergent),
             std::to_string(std::size(MASKS)))
         .buffer("0", values)
         .buffer("1", vector<uint32_t>(MASKS, std::end(MASKS)))
         .buffer("2", vector<T>(values.size() * operations.size()))
         .run()
         .template result<T>("2");

   for (size_t row = 0; row < operations.size(); ++row) {
      for (unsigned i = 0; i < values.size(); ++i) {
         unsigned group = i / 32, lane = i % 32;
         View<T> view = {&values[group * 32], divergent ? MASKS[group] : ~0u,
                         lane, (lane * 13 + 5) % 32, group * 3 + 4};
         optional<Real> expected =
            view.from(lane) ? operations[row].reference(view) : std::nullopt;
         T actual = results.at(i * operations.size() + row);

         if (expected && !agrees(actual, *expected, 0, 0)) {
            ADD_FAILURE() << std::setprecision(21) << operations[row].source
                          << " gives " << (Real)actual << ", not " << *expected
                          << ", in lane " << lane << " under mask " << std::hex
                          << view.mask;
            break;
         }
      }
   }
}

/* Floats whose sums and products are exact in any order, or odd integers */
template <typename T>
vector<T>
make_values()
{
   vector<T> values;

   for (uint64_t bits : random_bits(32 * std::size(MASKS), 4)) {
      if constexpr (is_float<T>)
         values.push_back((T)std::ldexp(bits & 1 ? 1 : -1,
                                        bits % 10 < 2 ? 1 : -(bits % 10 > 7)));
      else
         values.push_back((T)(bits | 1));
   }

   return values;
}

template <typename T>
void
add_reductions(vector<Operation<T>> &operations, const string &name, T identity,
               T (*apply)(T, T))
{
   auto over = [=](const View<T> &v, unsigned first, unsigned end) {
      T total = identity;

      for (unsigned i = first; i < end; ++i)
         total = v.from(i) ? apply(total, v.values[i]) : total;

      return (Real)total;
   };

   operations.push_back({"subgroup" + name + "(x)",
                         [=](const View<T> &v) { return over(v, 0, 32); }});
   operations.push_back(
      {"subgroupInclusive" + name + "(x)",
       [=](const View<T> &v) { return over(v, 0, v.lane + 1); }});
   operations.push_back({"subgroupExclusive" + name + "(x)",
                         [=](const View<T> &v) { return over(v, 0, v.lane); }});

   for (unsigned size : {2u, 4u, 16u}) {
      operations.push_back(
         {"subgroupClustered" + name + "(x, " + std::to_string(size) + ")",
          [=](const View<T> &v) {
             return over(v, v.lane & -size, (v.lane & -size) + size);
          }});
   }
}

template <typename T>
vector<Operation<T>>
reductions()
{
   using Wide = std::conditional_t<is_float<T>, double, uint64_t>;
   vector<Operation<T>> all;
   T lowest, highest;

   if constexpr (is_float<T>) {
      lowest = -INFINITY;
      highest = INFINITY;
   } else {
      lowest = std::numeric_limits<T>::min();
      highest = std::numeric_limits<T>::max();
      add_reductions<T>(all, "And", -1, [](T a, T b) -> T { return a & b; });
      add_reductions<T>(all, "Or", 0, [](T a, T b) -> T { return a | b; });
      add_reductions<T>(all, "Xor", 0, [](T a, T b) -> T { return a ^ b; });
   }

   add_reductions<T>(all, "Add", 0,
                     [](T a, T b) -> T { return (Wide)a + (Wide)b; });
   add_reductions<T>(all, "Mul", 1,
                     [](T a, T b) -> T { return (Wide)a * (Wide)b; });
   add_reductions<T>(all, "Min", highest,
                     [](T a, T b) { return b < a ? b : a; });
   add_reductions<T>(all, "Max", lowest,
                     [](T a, T b) { return b > a ? b : a; });
   return all;
}

template <typename T>
vector<Operation<T>>
exchanges()
{
   return {
      {"subgroupBroadcast(x, 6)", SEES(v.from(6))},
      {"subgroupBroadcast(x, uniform_index)", SEES(v.from(v.uniform))},
      {"subgroupBroadcastFirst(x)", SEES(v.from(__builtin_ctz(v.mask)))},
      {"subgroupShuffle(x, index)", SEES(v.from(v.index))},
      {"subgroupShuffleXor(x, 5)", SEES(v.from(v.lane ^ 5))},
      {"subgroupShuffleXor(x, uniform_index)",
       SEES(v.from(v.lane ^ v.uniform))},
      {"subgroupShuffleUp(x, 3)", SEES(v.from(v.lane - 3))},
      {"subgroupShuffleUp(x, uniform_index)", SEES(v.from(v.lane - v.uniform))},
      {"subgroupShuffleDown(x, 9)", SEES(v.from(v.lane + 9))},
      {"subgroupShuffleDown(x, uniform_index)",
       SEES(v.from(v.lane + v.uniform))},
      {"subgroupShuffleXor(x, index)", SEES(v.from(v.lane ^ v.index))},
      {"subgroupShuffleDown(x, index % 8)", SEES(v.from(v.lane + v.index % 8))},
      {"subgroupQuadBroadcast(x, 2)", SEES(v.in_quad(2))},
      {"subgroupQuadBroadcast(x, uniform_index % 4)",
       SEES(v.in_quad(v.uniform % 4))},
      {"subgroupQuadSwapHorizontal(x)", SEES(v.in_quad(v.lane % 4 ^ 1))},
      {"subgroupQuadSwapVertical(x)", SEES(v.in_quad(v.lane % 4 ^ 2))},
      {"subgroupQuadSwapDiagonal(x)", SEES(v.in_quad(v.lane % 4 ^ 3))},
      {"subgroupAllEqual(x)", SEES(!(v.mask & (v.mask - 1)))},
      {"subgroupAny(x > T(0))", SEES(v.ballot() != 0)},
   };
}

template <typename T> class Subgroups : public testing::Test {
};

using Types = testing::Types<int8_t, uint8_t, int16_t, uint16_t, int32_t,
                             uint32_t, int64_t, uint64_t, Half, float>;
TYPED_TEST_SUITE(Subgroups, Types, TypeName);

TYPED_TEST(Subgroups, Exchanges)
{
   expect_operations(exchanges<TypeParam>(), make_values<TypeParam>(), false);
   expect_operations(exchanges<TypeParam>(), make_values<TypeParam>(), true);
}

TYPED_TEST(Subgroups, Reductions)
{
   expect_operations(reductions<TypeParam>(), make_values<TypeParam>(), true);
}

TEST(Subgroups, VotesAndBallots)
{
   using T = int32_t;

   const vector<Operation<T>> operations = {
      {"gl_SubgroupSize", SEES(32)},
      {"gl_SubgroupEqMask.x", SEES((T)(1u << v.lane))},
      {"gl_SubgroupLtMask.x", SEES((T)((1u << v.lane) - 1))},
      {"gl_SubgroupLeMask.x", SEES((T)((2u << v.lane) - 1))},
      {"gl_SubgroupGeMask.x", SEES((T)(~0u << v.lane))},
      {"gl_SubgroupGtMask.x | gl_SubgroupGtMask.y", SEES((T)(~1u << v.lane))},
      {"subgroupElect()", SEES(v.lane == (unsigned)__builtin_ctz(v.mask))},
      {"subgroupAll(x > 0)", SEES(v.ballot() == v.mask)},
      {"subgroupAll(x != 0)", SEES(1)},
      {"subgroupAny(x == 0)", SEES(0)},
      {"subgroupAllEqual(x & 1)", SEES(1)},
      {"subgroupXor(x > 0)", SEES(__builtin_parity(v.ballot()))},
      {"subgroupInclusiveOr(x > 0)", SEES(v.ballot() << (31 - v.lane) != 0)},
      {"subgroupShuffle(x > 0, index)",
       SEES(only_if(v.mask >> v.index & 1, v.values[v.index] > 0))},
      {"subgroupBallot(true).x", SEES((T)v.mask)},
      {"subgroupBallot(x > 0).x", SEES((T)v.ballot())},
      {"subgroupBallot(-abs(float(x)) < float(x)).x", SEES((T)v.ballot())},
      {"subgroupInverseBallot(subgroupBallot(x > 0))",
       SEES(v.values[v.lane] > 0)},
      {"subgroupBallotBitExtract(subgroupBallot(x > 0), index)",
       SEES(v.ballot() >> v.index & 1)},
      {"subgroupBallotBitCount(subgroupBallot(x > 0))",
       SEES(__builtin_popcount(v.ballot()))},
      {"subgroupBallotInclusiveBitCount(subgroupBallot(x > 0))",
       SEES(__builtin_popcount(v.ballot() << (31 - v.lane)))},
      {"subgroupBallotExclusiveBitCount(subgroupBallot(x > 0))",
       SEES(__builtin_popcount(v.ballot() & ((1u << v.lane) - 1)))},
      {"subgroupBallotFindLSB(subgroupBallot(true))",
       SEES(__builtin_ctz(v.mask))},
      {"subgroupBallotFindMSB(subgroupBallot(true))",
       SEES(31 - __builtin_clz(v.mask))},
   };

   expect_operations(operations, make_values<T>(), false);
   expect_operations(operations, make_values<T>(), true);
}

/* No branch masks the missing lanes, and the last quad has only one. */
TEST(Subgroups, InAWorkgroupThatEndsMidQuad)
{
   vector<uint32_t> expected;

   for (uint32_t i = 0; i < 45; ++i) {
      uint32_t first = i / 32 * 32, count = i < 32 ? 32 : 13;

      expected.insert(expected.end(),
                      {i / 32, 2, count, first + count - 1 - i % 32});
   }

   EXPECT_EQ(Launch(from_glsl(R"(
                layout(local_size_x = 9, local_size_y = 5) in;
                layout(binding = 0) buffer Out { uvec4 results[]; };
                void main() {
                   uint i = gl_LocalInvocationIndex, count = subgroupAdd(1u);
                   results[i] = uvec4(gl_SubgroupID, gl_NumSubgroups, count,
                      subgroupShuffle(i, count - 1 - gl_SubgroupInvocationID));
                })"),
                    "1")
                .buffer("0", vector<uint32_t>(expected.size()))
                .run()
                .result<uint32_t>("0"),
             expected);
}

} // namespace
