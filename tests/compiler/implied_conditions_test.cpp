/* SPDX-License-Identifier: MIT */

#include <random>

#include "formula.h"

namespace {

enum Verdict {
   NEVER,
   ALWAYS,
   OPEN
};

class ImpliedConditions : public OnFormulas {
 protected:
   ImpliedConditions() : OnFormulas("implied_conditions")
   {
   }

   /* On the last branch of a text */
   Verdict verdict(const std::string &text)
   {
      const std::string all = "\n" + formulas(text);
      const std::string last = all.substr(all.rfind("\nif ") + 4, 2);

      return last == "0\n" ? NEVER : last == "-1" ? ALWAYS : OPEN;
   }

   struct Case {
      std::string known, asked;
      Verdict expected;
   };

   void expect_verdicts(std::initializer_list<Case> cases)
   {
      for (const auto &[known, asked, expected] : cases) {
         EXPECT_EQ(verdict("if (" + known + ") { if (" + asked + ") {} }"),
                   expected)
            << known << ", so " << asked;
         EXPECT_EQ(progress, expected != OPEN);
      }
   }
};

/* Compares a byte plus an offset with a constant. */
struct Comparison {
   explicit Comparison(std::mt19937 &random)
       : op(random() % 6), swapped(random() % 2), offset(random() % 3 - 1),
         limit(random() % 2 * 128 + random() % 5 - 2)
   {
   }

   std::string text() const
   {
      static const char *const names[] = {"ult", "uge", "ilt",
                                          "ige", "ieq", "ine"};
      std::string a = "b + " + std::to_string(offset),
                  b = std::to_string(limit);

      return names[op] + ("(" + (swapped ? b + ", " + a : a + ", " + b) + ")");
   }

   bool holds(uint8_t byte) const
   {
      uint8_t a = byte + offset, b = limit;

      if (swapped)
         std::swap(a, b);

      bool results[] = {a < b, int8_t(a) < int8_t(b), a == b};
      return results[op / 2] != op % 2;
   }

   bool is_constant() const
   {
      int count = 0;

      for (int byte = 0; byte < 256; byte++)
         count += holds(byte);

      return count % 256 == 0;
   }

   unsigned op;
   bool swapped;
   uint8_t offset, limit;
};

TEST_F(ImpliedConditions, BoundsOnAByteAreDecidedAsTryingEveryValueDoes)
{
   std::mt19937 random(1);
   given = "b = u2u8(x);";

   for (int i = 0; i < 400; i++) {
      const Comparison known(random), asked(random);
      bool possible[2] = {};

      if (known.is_constant() || asked.is_constant())
         continue;

      for (int byte = 0; byte < 256; byte++)
         possible[asked.holds(byte)] |= known.holds(byte);

      expect_verdicts({{known.text(), asked.text(),
                        !possible[true]    ? NEVER
                        : !possible[false] ? ALWAYS
                                           : OPEN}});
   }
}

TEST_F(ImpliedConditions, TwoValuesHaveOneOrder)
{
   expect_verdicts({
      {"ult(x, y)", "ult(x, y)", ALWAYS},
      {"ult(x, y)", "ult(y, x)", NEVER},
      {"ult(x, y)", "uge(y, x)", ALWAYS},
      {"ult(x, y)", "ult(y, x + 1)", NEVER},
      {"ult(x, y)", "uge(x + 1, y)", OPEN},
      {"ult(x, y)", "ult(y, x + 2)", OPEN},
      {"ult(y, x + 1)", "ult(x, y)", NEVER},
      {"ult(x, y + 1)", "ult(y, x)", NEVER},
      {"uge(x, y)", "uge(y, x)", OPEN},
      {"ilt(x, y)", "ige(x, y)", NEVER},
      {"ilt(x, y)", "ult(y, x)", OPEN},
      {"ult(r, s)", "ult(s, r)", NEVER},
      {"ult(x, y)", "ult(z, x)", OPEN},
      {"ult(x, y)", "ult(y, z)", OPEN},
      {"ult(x, y)", "ult(y + 1, x)", OPEN},
      {"ult(x, 4)", "ult(y, 4)", OPEN},
      {"ieq(x, y)", "ieq(x, z)", OPEN},
      {"flt(x, y)", "uge(x, y)", OPEN},
   });
}

TEST_F(ImpliedConditions, ThreeAdditionsOfConstantsAreLookedThrough)
{
   expect_verdicts({
      {"ult(x + 6, 9)", "ult(1 + (x + 2) + 3, 9)", ALWAYS},
      {"ult(x + 7, 9)", "ult(x + 1 + 1 + 2 + 3, 9)", OPEN},
      {"ult(x, 9)", "ult(x + y, 9)", OPEN},
   });
}

TEST_F(ImpliedConditions, FewerRowsAreLeftThanAWholeTileHas)
{
   /* x is the first row, and y the number of rows. */
   const char *partial = "iand(ult(x, y), ult(y, x + 4))";
   const char *at_most = "iand(uge(y, x), uge(x + 4, y))";

   for (std::string left : {"isub(y, x)", "y + ineg(x)", "ineg(x) + y",
                            "isub(y + 5, x + 2) + -3"}) {
      expect_verdicts({
         {partial, "ult(3, " + left + ")", NEVER},
         {partial, "ult(2, " + left + ")", OPEN},
         {partial, "ult(0, " + left + ")", ALWAYS},
         {partial, "ult(1, " + left + ")", OPEN},
         {at_most, "ult(4, " + left + ")", NEVER},
         {at_most, "ult(3, " + left + ")", OPEN},
         {at_most, "ult(0, " + left + ")", OPEN},
      });
   }

   const char *shifted = "iand(ult(y + 2, x + 9), ult(x + 5, y + 2))";

   expect_verdicts({
      {shifted, "ult(6, isub(y, x))", NEVER},
      {shifted, "ult(5, isub(y, x))", OPEN},
      {shifted, "ult(3, isub(y, x))", ALWAYS},
      {partial, "ult(3, isub(z, x))", OPEN},
      {partial, "ult(3, isub(y, z))", OPEN},
      {partial, "ult(3, y + x)", OPEN},
      {partial, "ult(3, y + inot(x))", OPEN},
      {partial, "ult(3, ixor(y, ineg(x)))", OPEN},
      {"ult(x, y)", "ult(3, isub(y, x))", OPEN},
   });
}

TEST_F(ImpliedConditions, ThreeLevelsOfLogicAreLookedThrough)
{
   given = "a = ult(x, 4); b = uge(x, 8);";

   expect_verdicts({
      {"iand(a, c)", "b", NEVER},
      {"iand(c, a)", "b", NEVER},
      {"ior(a, c)", "b", OPEN},
      {"inot(ior(c, b))", "b", NEVER},
      {"inot(iand(c, b))", "b", OPEN},
      {"a", "inot(b)", ALWAYS},
      {"a", "iand(b, c)", NEVER},
      {"a", "iand(c, b)", NEVER},
      {"a", "iand(a, c)", OPEN},
      {"a", "iand(a, inot(b))", ALWAYS},
      {"a", "ior(c, a)", ALWAYS},
      {"a", "ior(b, c)", OPEN},
      {"a", "ior(c, b)", OPEN},
      {"a", "ior(b, ieq(x, 5))", NEVER},
      {"c", "iand(a, b)", NEVER},
      {"c", "ior(inot(a), inot(b))", ALWAYS},
   });

   for (const char *level : {"e = inot(inot(e));", "e = iand(iand(e, c), c);",
                             "e = iand(c, iand(c, e));"}) {
      given = std::string("e = iand(ult(x, 4), d);") + level;
      expect_verdicts({{"e", "uge(x, 8)", NEVER},
                       {"uge(x, 8)", "e", NEVER},
                       {"iand(e, d)", "uge(x, 8)", OPEN},
                       {"uge(x, 8)", "iand(e, d)", OPEN}});
   }
}

TEST_F(ImpliedConditions, AFactHoldsOnlyWhereItsBranchLeads)
{
   given = "a = ult(x, 4);";

   const std::pair<const char *, Verdict> cases[] = {
      {"if (a) {} else { if (a) {} }", NEVER},
      {"if (a) { loop { if (a) { break } } }", ALWAYS},
      {"if (a) { if (a) { if (a) {} } }", ALWAYS},
      {"if (a) {}; if (a) {}", OPEN},
      {"if (iand(a, c)) {}; if (a) {}", OPEN},
      {"if (iand(a, c)) {} else { if (a) {} }", OPEN},
      {"loop { if (a) { break }; if (a) {} }", NEVER},
      {"loop { if (a) {} else { break }; if (a) { break } }", ALWAYS},
      {"loop { if (a) { break } }; if (a) {}", OPEN},
      {"loop { if (c) { if (a) { break } }; if (a) {} }", OPEN},
   };

   for (auto [text, expected] : cases)
      EXPECT_EQ(verdict(text), expected) << text;
}

TEST_F(ImpliedConditions, TheLatestSixteenFactsAreConsulted)
{
   for (int later : {15, 16}) {
      EXPECT_EQ(verdict("loop { if (ieq(y, 0)) { break };"
                        "if (ieq(x, 0)) { break };" +
                        repeat(later, "if (ieq(z, $)) { break };") +
                        "if (ieq(x, 0)) {} }"),
                later < 16 ? NEVER : OPEN);
   }
}

} // namespace
