/* SPDX-License-Identifier: MIT */

/* A fixture for the rules of the optimize pass. A case is a few instructions on
 * %1 to %3. Whatever becomes of it must compute in the simulator what it did
 * unoptimized.
 *
 * bitop's tables: 8 is and, 14 or, 6 xor and 1 nor.
 */

#pragma once

#include "pass.h"

class Fold : public Pass {
 protected:
   /* Exports the last instruction's results. A case that needs a second use of
    * an earlier value exports that itself.
    */
   static std::string whole(const std::string &body)
   {
      size_t end = body.rfind(" = "), at = body.rfind(';', end) + 1;
      std::string text = "inputs;" + body;

      for (int half = 8; (at = body.find('%', at)) < end; at++, half += 2) {
         text += "; export " +
                 body.substr(at, body.find_first_of(" ]", at) - at) +
                 " half=" + std::to_string(half);
      }

      return text;
   }

   Listing folded(const std::string &body)
   {
      expect_same_outcome(whole(body));
      return after("optimize", whole(body));
   }

   /* Each case has the text that is left, with its values numbered from 4. If
    * no instruction is left, it has the operand that stands for its result.
    */
   void expect_rewrites(
      std::initializer_list<std::pair<std::string, std::string>> cases)
   {
      for (const auto &[body, expected] : cases)
         EXPECT_EQ(remains(folded(body)), expected) << "of " << body;
   }

   /* For what looks like a rule's pattern, and is not. */
   void expect_kept(std::initializer_list<std::string> bodies)
   {
      for (const std::string &body : bodies) {
         parse(whole(body));

         const std::string before = remains(program());
         EXPECT_EQ(remains(after("optimize", whole(body))), before);
      }
   }

 private:
   static std::string remains(const Listing &listing)
   {
      const std::string work = listing.without("preload|export").text();
      const std::string &last = listing.lines.back();
      const size_t operand = last.find(' ') + 1;

      return work.empty() ? last.substr(operand, last.rfind(' ') - operand)
                          : renumbered(work);
   }

   static std::string renumbered(const std::string &text)
   {
      std::map<long, size_t> numbers = {{1, 1}, {2, 2}, {3, 3}};
      std::string result;

      for (char *at = const_cast<char *>(text.c_str()); *at;) {
         result += *at;

         if (*at++ == '%') {
            auto entry =
               numbers.emplace(strtol(at, &at, 10), numbers.size() + 1);
            result += std::to_string(entry.first->second);
         }
      }

      return result;
   }
};

#define EXPECT_FOLDS(body, expected)                                           \
   EXPECT_EQ(folded(body).opcodes(), expected) << program()

/* For a near miss that some other rule may still change. */
#define EXPECT_KEEPS_MEANING(body) expect_same_outcome(whole(body))
