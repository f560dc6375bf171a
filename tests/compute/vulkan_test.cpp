/* SPDX-License-Identifier: MIT */

/* Vulkan's resources, every kind of memory, and control flow. */

#include <algorithm>
#include <numeric>

#include "harness.h"

using Words = std::vector<uint32_t>;

namespace {

/* A shader of 32 threads whose `body` sets `results[i]`, in binding 0 */
Launch
launch_of(const std::string &declarations, const std::string &body,
          const Words &start = Words(32))
{
   Shader shader =
      from_glsl(R"(
      layout(local_size_x = 32) in;
      layout(binding = 0) buffer Out { uint results[]; };)" +
                declarations +
                "void main() { uint i = gl_GlobalInvocationID.x;" + body + "}");

   return Launch(shader, std::to_string(start.size() / 32)).buffer("0", start);
}

template <typename Reference>
void
expect_each(Launch launch, Reference reference)
{
   Words results = launch.run().result<uint32_t>("0"), expected;

   for (uint32_t i = 0; i < std::max<size_t>(results.size(), 32); ++i)
      expected.push_back(reference(i));

   EXPECT_EQ(results, expected);
}

TEST(Resources, UniformBuffersAndSets)
{
   Words table = random_words(36, 1), other = random_words(32, 2);

   /* std140 gives each element of the array sixteen bytes. */
   expect_each(
      launch_of(R"(
                  layout(set = 2, binding = 1) uniform U { uint bias; uint table[8]; };
                  layout(set = 1, binding = 1) buffer B { uint other[]; };)",
                "results[i] = table[i % 8] + bias ^ other[i];")
         .buffer("2.1", table)
         .buffer("1.1", other),
      [&](uint32_t i) { return (table[4 + i % 8 * 4] + table[0]) ^ other[i]; });
}

TEST(Resources, ArrayLengths)
{
   expect_each(
      launch_of("layout(binding = 1) buffer B { uint head; uvec2 tail[]; };",
                "results[i] = tail.length() * 1000 + results.length();")
         .buffer("1", Words(2 + 7 * 2 + 1)),
      [](uint32_t) { return 7032; });
}

TEST(Resources, ArraysOfBuffers)
{
   expect_each(
      launch_of("layout(binding = 1) buffer B { uint data[]; } many[3];",
                R"(results[i] = many[nonuniformEXT(i % 3)].data[0] +
                                         many[nonuniformEXT(i % 3)].data.length();)")
         .buffer("1", Words{100})
         .buffer("1[1]", Words{200, 0})
         .buffer("1[2]", Words{300, 0, 0}),
      [](uint32_t i) { return (i % 3 + 1) * 101; });
}

TEST(Resources, OneBindingWithTwoTypes)
{
   expect_each(
      launch_of(R"(
                  layout(binding = 1) readonly buffer A { uint8_t bytes[]; };
                  layout(binding = 1) readonly buffer B { uint16_t shorts[]; };)",
                "results[i] = uint(bytes[i]) + uint(shorts[i / 2]) * 256;")
         .option("--value", "1=u8:0..31"),
      [](uint32_t i) { return i + ((i & ~1) + (i | 1) * 256) * 256; });
}

TEST(Resources, PushConstantsOfEverySize)
{
   expect_each(
      launch_of(R"(
                  layout(push_constant) uniform P {
                     uint8_t a; int8_t b; float16_t c; uint64_t d; vec2 e;
                  };)",
                R"(results[i] = uint(a) * i + int(b) + uint(c) +
                                         uint(d >> 32) + uint(e.y);)")
         .option("--value", "push=u8:200")
         .option("--value", "push=i8:-3")
         .option("--value", "push=f16:1000")
         .option("--value", "push=x64:1000000000001")
         .option("--value", "push=f32:1,7e6"),
      [](uint32_t i) { return 200 * i - 3 + 1000 + 0x10000 + 7000000; });
}

TEST(Resources, PushConstantsIndexedAtRunTime)
{
   expect_each(launch_of("layout(push_constant) uniform P { uint table[16]; };",
                         "results[i] = table[i / 2];")
                  .option("--value", "push=u32:50..65"),
               [](uint32_t i) { return 50 + i / 2; });
}

TEST(Resources, MoreArgumentsThanUniforms)
{
   expect_each(
      launch_of("layout(push_constant) uniform P { uint table[400]; };",
                "results[i] = table[399] * i + table[1];")
         .option("--value", "push=u32:0..399"),
      [](uint32_t i) { return 399 * i + 1; });
}

TEST(Resources, SpecializationConstants)
{
   expect_each(
      launch_of(R"(
                  layout(constant_id = 1) const bool negate = false;
                  layout(constant_id = 2) const float scale = 1;
                  layout(constant_id = 3) const int64_t wide = 0;
                  layout(constant_id = 4) const int16_t narrow = int16_t(1);
                  layout(constant_id = 5) const uint kept = 5000;)",
                R"(results[i] = uint((negate ? -1 : 1) * int(scale * i)) +
                                         uint(wide >> 36) + int(narrow) + kept;)")
         .option("--spec", "negate=true")
         .option("--spec", "2=100")
         .option("--spec", "2=2.5")
         .option("--spec", "3=0x7000000000")
         .option("--spec", "4=-300"),
      [](uint32_t i) { return -(i * 5 / 2) + 7 - 300 + 5000; });
}

TEST(Resources, BufferAddresses)
{
   expect_each(launch_of(R"(
                  layout(buffer_reference) buffer Node;
                  layout(buffer_reference, std430) buffer Node { Node next; uint value; };
                  layout(push_constant) uniform P { Node first; };)",
                         R"(Node node = first;
                            for (uint step = 0; step < i; step++)
                               node = node.next;
                            results[i] = node.value;)")
                  .option("--value", "push=addr:7")
                  .option("--value", "7=addr:8")
                  .option("--value", "7=u32:70")
                  .option("--value", "8=addr:7")
                  .option("--value", "8=u32:80"),
               [](uint32_t i) { return i % 2 ? 80 : 70; });
}

TEST(Resources, InvocationNumbers)
{
   Words expected;

   for (uint32_t i = 0; i < 8 * 9 * 4; ++i) {
      uint32_t x = i % 8, y = i / 8 % 9, z = i / 72;

      expected.insert(expected.end(), {x / 2 * 100 + y / 3 * 10 + z / 2,
                                       x % 2 * 100 + y % 3 * 10 + z % 2,
                                       x % 2 + y % 3 * 2 + z % 2 * 6, 432});
   }

   EXPECT_EQ(Launch(from_glsl(R"(
                layout(local_size_x = 2, local_size_y = 3, local_size_z = 2) in;
                layout(binding = 0) buffer Out { uvec4 results[4][9][8]; };
                uint digits(uvec3 v) { return v.x * 100 + v.y * 10 + v.z; }
                void main() {
                   uvec3 id = gl_GlobalInvocationID;
                   results[id.z][id.y][id.x] =
                      uvec4(digits(gl_WorkGroupID), digits(gl_LocalInvocationID),
                            gl_LocalInvocationIndex, digits(gl_NumWorkGroups));
                })"),
                    "4,3,2")
                .buffer("0", Words(expected.size()))
                .run()
                .result<uint32_t>("0"),
             expected);
}

TEST(Memory, ConstantTables)
{
   Words table = random_words(100, 3);
   std::string list;

   for (uint32_t value : table)
      list += (list.empty() ? "" : ", ") + std::to_string(value) + "u";

   expect_each(launch_of("const uint table[] = {" + list + "};",
                         "results[i] = table[i * 3];"),
               [&](uint32_t i) { return table[i * 3]; });
}

TEST(Memory, PrivateArrays)
{
   expect_each(launch_of("", R"(
                  uint large[200]; uint8_t bytes[300]; uint64_t small[4];
                  for (uint k = 0; k < 200; k++) large[(k + i) % 200] = k * k;
                  for (uint k = 0; k < 300; k++) bytes[k] = uint8_t(k + i);
                  for (uint k = 0; k < 4; k++) small[(k + i) % 4] = uint64_t(k) << 32;
                  results[i] = large[i * 5] + uint(bytes[i * 9]) + uint(small[0] >> 32);)"),
               [](uint32_t i) { return 16 * i * i + i * 10 % 256 + (-i & 3); });
}

TEST(Memory, SharedVariablesOfEverySize)
{
   expect_each(
      launch_of(R"(
                  struct S { uint8_t a; bool b; u16vec3 c; uint64_t d; };
                  shared S all[32];)",
                R"(all[i] = S(uint8_t(i), i % 3 == 0, u16vec3(i, 1, i * 900),
                                       uint64_t(i) << 40);
                            barrier();
                            S s = all[31 - i];
                            results[i] = uint(s.a) + uint(s.b) + uint(s.c.z) +
                                         uint(s.d >> 24);)"),
      [](uint32_t i) { return (31 - i) * 66437 + ((31 - i) % 3 == 0); });
}

TEST(Memory, SharedVariablesThatStartAtZero)
{
   expect_each(launch_of("shared uint counts[70] = {};",
                         R"(atomicAdd(counts[69 - i % 2], 1);
                            barrier();
                            results[i] = counts[69 - i];)"),
               [](uint32_t i) { return i < 2 ? 16 : 0; });
}

TEST(Memory, VectorsAtOddAddresses)
{
   std::vector<uint8_t> bytes(32 * 7);
   std::iota(bytes.begin(), bytes.end(), 0);

   std::vector<uint8_t> expected = bytes;
   for (size_t i = 0; i < expected.size(); i += 7)
      std::reverse(&expected[i], &expected[i] + 7);

   EXPECT_EQ(
      launch_of(R"(
                struct S { u8vec3 a; u8vec4 b; };
                layout(binding = 1, scalar) buffer B { S all[]; };)",
                "S s = all[i]; all[i] = S(s.b.wzy, u8vec4(s.b.x, s.a.zyx));")
         .buffer("1", bytes)
         .run()
         .result<uint8_t>("1"),
      expected);
}

/* Each thread has its own word for the first part, and shares the second's. */
void
expect_atomics(const std::string &declarations)
{
   Words start = random_words(32, 4);

   expect_each(launch_of(declarations, R"(
                  uint v = results[i], sum = 0;
                  words[i] = 1000; ints[i] = -5; floats[i] = 0.5;
                  sum += atomicAdd(words[i], v);
                  sum += atomicXor(words[i], 0xff00u);
                  sum += atomicAnd(words[i], ~v);
                  sum += atomicOr(words[i], 3u);
                  sum += atomicMin(words[i], v);
                  sum += atomicMax(words[i], 1u << 31);
                  sum += atomicExchange(words[i], i % 2);
                  sum += atomicCompSwap(words[i], 1u, v);
                  atomicMin(ints[i], int(v));
                  sum += atomicMax(ints[i], -(1 << 30)) + words[i];
                  sum += ints[i];
                  barrier();
                  atomicAdd(floats[0], float(i));
                  barrier();
                  results[i] = sum + uint(floats[0] * 2);)",
                         start)
                  .buffer("1", Words(96)),
               [&](uint32_t i) {
                  uint32_t v = start[i], word = 1000, sum = 0;
                  auto change = [&](uint32_t value) {
                     sum += word, word = value;
                  };
                  int32_t least = std::min(-5, (int32_t)v);

                  change(word + v);
                  change(word ^ 0xff00);
                  change(word & ~v);
                  change(word | 3);
                  change(std::min(word, v));
                  change(std::max(word, 1u << 31));
                  change(i % 2);
                  change(word == 1 ? v : word);
                  return sum + word + least + std::max(least, -(1 << 30)) + 993;
               });
}

TEST(Memory, DeviceAtomics)
{
   expect_atomics(R"(layout(binding = 1) coherent buffer B {
                        uint words[32]; int ints[32]; float floats[32];
                     };)");
}

TEST(Memory, SharedAtomics)
{
   expect_atomics(
      "shared uint words[32]; shared int ints[32]; shared float floats[32];");
}

/* The same text is GLSL and C++. */
#define IN_BOTH_LANGUAGES(name, ...)                                           \
   const char name##_source[] = #__VA_ARGS__;                                  \
   __VA_ARGS__

IN_BOTH_LANGUAGES(
   wander, uint wander(uint x) {
      uint total = 0u;

      for (uint outer = 0u; outer < x % 7u; outer++) {
         uint y = x >> outer;

         if (y % 5u == 0u)
            continue;

         do {
            switch (y % 6u) {
            case 0u:
               total += 3u;
               break;
            case 1u:
            case 4u:
               if (total % 23u == 22u)
                  return total * 2u;
               total ^= y;
               break;
            case 2u:
               y /= 3u;
               continue;
            default:
               while (total % 4u != 0u) {
                  if (++total % 9u == 0u)
                     break;
               }
            }
            y /= 8u;
         } while (y > 100u);

         if (total % 11u == 0u)
            break;
      }

      return total + 1u;
   })

TEST(ControlFlow, NestedLoopsSwitchesAndReturns)
{
   Words start = random_words(256, 5);

   expect_each(
      launch_of(wander_source, "results[i] = wander(results[i]);", start),
      [&](uint32_t i) { return wander(start[i]); });
}

/* Flattening the branch would give the broadcast two indices at once. */
TEST(ControlFlow, BroadcastIndexThatIsUniformOnlyInItsBranch)
{
   Words start;

   for (uint32_t i = 0; i < 32; ++i)
      start.push_back(i % 2 ? 5 : 6);

   expect_each(launch_of("", R"(
                  uint leader = results[i];
                  results[i] = i % 2 == 1 ? subgroupBroadcast(i, leader) * 3
                                          : subgroupBroadcast(i, leader) + 100;)",
                         start),
               [](uint32_t i) { return i % 2 ? 15 : 106; });
}

TEST(ControlFlow, UnderRegisterPressure)
{
   Words start = random_words(256, 6);

   expect_each(
      launch_of(wander_source, "results[i] = wander(results[i]);", start)
         .option("--registers", "1"),
      [&](uint32_t i) { return wander(start[i]); });
}

} // namespace
