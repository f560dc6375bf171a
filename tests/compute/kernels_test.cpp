/* SPDX-License-Identifier: MIT */

/* Whole kernels, against references in plain C. */

#include <cmath>

#include "harness.h"
#include "references.h"

using std::vector;

namespace {

TEST(Kernels, MatrixMultiply)
{
   const unsigned rows = 19, columns = 37, inner = 45;
   vector<float> a = random_floats(rows * inner, 1, -1, 1);
   vector<float> b = random_floats(inner * columns, 2, -1, 1);
   vector<double> expected(rows * columns);

   reference_matmul(a.data(), b.data(), expected.data(), rows, columns, inner);

   vector<float> c = Launch(from_file("matmul.comp"), "5,3")
                        .option("--spec", "TILE=8")
                        .option("--spec", "1=8")
                        .option("--spec", "2=8")
                        .option("--value", "push=u32:19,37,45")
                        .buffer("0", a)
                        .buffer("1", b)
                        .buffer("2", vector<float>(expected.size(), NAN))
                        .run()
                        .result<float>("2");

   for (size_t i = 0; i < expected.size(); ++i)
      ASSERT_NEAR(c.at(i), expected[i], 1e-5) << "element " << i;
}

TEST(Kernels, SoftmaxWithBarriers)
{
   const unsigned rows = 3, width = 301;
   vector<float> input = random_floats(rows * width, 3, 90, 110);
   vector<float> output = Launch(from_file("softmax.comp"), "3")
                             .option("--value", "push=u32:301")
                             .buffer("0", input)
                             .run()
                             .result<float>("0");

   for (unsigned row = 0; row < rows; ++row) {
      double expected[width];
      reference_softmax(&input[row * width], expected, width);

      for (unsigned i = 0; i < width; ++i)
         ASSERT_NEAR(output.at(row * width + i), expected[i],
                     expected[i] * 1e-5);
   }
}

TEST(Kernels, HistogramWithAtomics)
{
   /* Skewed, so that lanes collide, and of a length that ends mid-word */
   vector<uint8_t> data;
   for (uint32_t word : random_words(5003, 4))
      data.push_back(word & word >> 8);

   vector<uint32_t> start = random_words(256, 5, 1000), expected = start;
   reference_histogram(data.data(), data.size(), expected.data());

   EXPECT_EQ(Launch(from_file("histogram.comp"), "7")
                .option("--jobs", "2")
                .buffer("0", data)
                .buffer("1", start)
                .run()
                .result<uint32_t>("1"),
             expected);
}

TEST(Kernels, Spilling)
{
   Shader shader = from_file("spill.comp");
   vector<uint32_t> state = random_words(128 * SPILL_WORDS, 6),
                    expected = state;

   for (size_t i = 0; i < expected.size(); i += SPILL_WORDS)
      reference_spill(&expected[i]);

   EXPECT_GT(statistic(shader, "spills"), 0u);
   EXPECT_EQ(Launch(shader, "2").buffer("0", state).run().result<uint32_t>("0"),
             expected);
}

TEST(Kernels, OpenClKernel)
{
   vector<float> input = random_floats(40, 7, -20, 20);
   vector<float> output = Launch(from_file("scale.spvasm"), "2")
                             .option("--local", "20")
                             .buffer("0", input)
                             .option("--value", "1=f32:-0.5")
                             .run()
                             .result<float>("0");

   for (size_t i = 0; i < input.size(); ++i)
      EXPECT_FLOAT_EQ(output.at(i), (float)(std::exp((double)input[i]) * -0.5));
}

const unsigned SUBGROUPS = 8, THREADS = SUBGROUPS * SUBGROUP_LANES;

/* A shuffle is defined only if its source is active too. */
template <typename IsActive>
uint32_t
active_lane_from(uint32_t lane, IsActive is_active)
{
   while (!is_active(lane % SUBGROUP_LANES))
      ++lane;

   return lane % SUBGROUP_LANES;
}

/* Right with the pass that guards shuffles, and wrong without it */
void
expect_shuffles_need_the_pass(Launch launch, const std::string &slot,
                              const vector<uint32_t> &expected)
{
   EXPECT_EQ(launch.run().result<uint32_t>(slot), expected);

   launch.option("--disable", "divergent_shuffle").option("--ignore-hazards");
   EXPECT_NE(launch.run().result<uint32_t>(slot), expected);
}

TEST(DivergentShuffles, InIfs)
{
   vector<uint32_t> sides = random_words(THREADS, 8, 2);
   vector<uint32_t> random = random_words(THREADS, 9), expected(THREADS * 2);
   vector<shuffle_lane> lanes;

   for (unsigned i = 0; i < THREADS; ++i) {
      unsigned first = i - i % SUBGROUP_LANES;
      auto same_side = [&](unsigned lane) {
         return sides[first + lane] == sides[i];
      };

      lanes.push_back({sides[i], active_lane_from(random[i] >> 8, same_side),
                       active_lane_from(random[first] >> 16, same_side),
                       random[i]});
   }

   for (unsigned i = 0; i < THREADS; i += SUBGROUP_LANES)
      reference_shuffle_if(&lanes[i], &expected[i * 2]);

   expect_shuffles_need_the_pass(
      Launch(from_file("shuffle_if.comp"), std::to_string(SUBGROUPS))
         .buffer("0", lanes)
         .buffer("1", vector<uint32_t>(THREADS * 2)),
      "1", expected);
}

TEST(DivergentShuffles, InLoops)
{
   vector<uint32_t> rounds = random_words(THREADS, 10, SHUFFLE_ROUNDS + 1);
   vector<uint32_t> values = random_words(THREADS, 11), expected = values;
   vector<uint32_t> random = random_words(THREADS * SHUFFLE_ROUNDS, 12, 1000);
   vector<uint32_t> sources(THREADS * SHUFFLE_ROUNDS * 2);

   for (unsigned i = 0; i < THREADS; ++i) {
      unsigned first = i - i % SUBGROUP_LANES;

      for (unsigned round = 0; round < rounds[i]; ++round) {
         auto looping = [&](unsigned lane) {
            return round < rounds[first + lane];
         };
         unsigned at = i * SHUFFLE_ROUNDS + round;

         sources[at * 2] = active_lane_from(random[at], looping);
         sources[at * 2 + 1] = active_lane_from(random[first + round], looping);
      }
   }

   for (unsigned i = 0; i < THREADS; i += SUBGROUP_LANES) {
      reference_shuffle_loop(&rounds[i], &sources[i * SHUFFLE_ROUNDS * 2],
                             &expected[i]);
   }

   expect_shuffles_need_the_pass(
      Launch(from_file("shuffle_loop.comp"), std::to_string(SUBGROUPS))
         .buffer("0", rounds)
         .buffer("1", sources)
         .buffer("2", values),
      "2", expected);
}

} // namespace
