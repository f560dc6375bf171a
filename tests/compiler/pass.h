/* SPDX-License-Identifier: MIT */

/* A fixture that runs passes on a text, and runs the result in the simulator.
 * docs/ir.md shows how to write a test with it.
 */

#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "shim.h"

using Lanes = std::array<uint32_t, AGXC_SIM_LANES>;

Lanes lanes_of(const std::function<uint32_t(unsigned)> &value);

/* Repeats a text for each number from `first` to `last`. A $ stands for the
 * number, and $+N or $-N for one near it.
 */
std::string for_each(int first, int last, const std::string &text);

/* A printed program. Patterns are POSIX extended, and match part of a line. */
class Listing {
 public:
   explicit Listing(const std::string &text);

   unsigned count(const std::string &pattern) const;

   /* The number of the first line that matches. None is a failure. */
   unsigned place(const std::string &pattern) const;

   /* Without the lines that match */
   Listing without(const std::string &pattern) const;

   /* The lines after the first match of `start`, and before the next of `end`
    */
   Listing between(const std::string &start, const std::string &end) const;

   /* The opcodes and blocks' names, with spaces between */
   std::string opcodes() const;

   /* With "; " between the lines, as tests write it */
   std::string text() const;

   std::vector<std::string> lines;
};

std::ostream &operator<<(std::ostream &out, const Listing &listing);

/* What one SIMD group leaves: the exported halves, and device memory. */
struct Outcome {
   std::map<unsigned, Lanes> halves;
   std::vector<uint32_t> memory;

   Lanes word(unsigned reg) const;
};

/* In a program's text a semicolon ends a line, "entry:" may be left out, and
 * "inputs" preloads %1, %2 and %3 from r1, r2 and r3. [u0 u1]64 points at
 * `memory`.
 */
class Pass : public testing::Test {
 protected:
   Pass();

   /* The program after one pass, or after a range of them */
   Listing after(const char *pass, const std::string &text);
   Listing after(const char *first, const char *last, const std::string &text);

   /* The error that parsing, validating or compiling a text gives, or "" */
   std::string refusal(const std::string &text, const char *first = "legalize");

   /* Compiles with the passes from `first` on, and runs the binary. */
   Outcome run(const std::string &text, const char *first = "legalize");

   /* Runs the binary that the last compilation made. A hazard is a failure. */
   Outcome simulate();

   /* The optional passes must not change what the program computes. */
   void expect_same_outcome(const std::string &text);

   void start();
   void parse(const std::string &text);
   void require(bool succeeded) const;
   Listing program() const;
   Listing preamble() const;
   shim_info info() const;

   static std::string expand(std::string text);

   shim_settings settings = {};
   std::unique_ptr<struct shim, decltype(&shim_free)> shim{nullptr, shim_free};

   /* By register. They start as values near the edges of every field. */
   std::map<unsigned, Lanes> inputs;
   std::vector<uint32_t> uniforms, memory;
   bool ignore_hazards = false;

   /* Of the last run */
   agxc_sim_result result = {};
};

#define EXPECT_COUNT(listing, pattern, expected)                               \
   EXPECT_EQ((listing).count(pattern), unsigned(expected)) << (listing)

#define EXPECT_BEFORE(listing, first, second)                                  \
   EXPECT_LT((listing).place(first), (listing).place(second)) << (listing)

#define EXPECT_SAYS(text, part)                                                \
   EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)
