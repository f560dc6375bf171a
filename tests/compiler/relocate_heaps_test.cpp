/* SPDX-License-Identifier: MIT */

/* A texture instruction can name a heap only up to uniform word 62. The five
 * pairs from word 54 up may make way for one that is beyond.
 */

#include "snippets.h"

namespace {

class RelocateHeaps : public Pass {
 protected:
   RelocateHeaps()
   {
      settings.reserved_uniforms = 142;
   }

   static std::string fetch(int word)
   {
      return for_each(word, word,
                      "[%$0 %$1 %$2 %$3]32 = image_load [%1 %2]32, none, "
                      "[u$]64, 0, 0l dim=2d mask=x;" +
                         stored("%$0"));
   }

   static std::string read(int first, int last)
   {
      return for_each(first, last, stored("u$"));
   }

   /* The uniforms that the main program names, in order */
   std::string named(const std::string &text)
   {
      std::string words;

      for (const std::string &line :
           after("relocate_heaps", "inputs;" + text).lines) {
         size_t at = line.find('u');

         if (at != line.npos)
            words += (words.empty() ? "" : " ") +
                     std::to_string(std::stoi(line.substr(at + 1)));
      }

      return words;
   }
};

TEST_F(RelocateHeaps, HeapsInReachNeedNoPreamble)
{
   EXPECT_EQ(named(fetch(62) + read(70, 70)), "62 70");
   EXPECT_TRUE(preamble().lines.empty());
}

TEST_F(RelocateHeaps, TheHighestUnusedPairsMakeWayFirst)
{
   EXPECT_EQ(named(stored("124") + fetch(66)), "62");
   EXPECT_EQ(named(fetch(64) + fetch(66) + read(0, 0)), "62 60 0");
   EXPECT_EQ(named(read(63, 63) + fetch(60) + fetch(64) + read(65, 65)),
             "63 60 58 59");
   EXPECT_EQ(
      named(read(56, 57) + fetch(58) + fetch(60) + fetch(62) + fetch(64)),
      "56 57 58 60 62 54");
   EXPECT_EQ(info().uniforms, settings.reserved_uniforms);
}

TEST_F(RelocateHeaps, APairThatIsReadMovesToTheEndOfTheFile)
{
   const std::string text =
      read(60, 63) + fetch(54) + fetch(56) + fetch(58) + fetch(64) + fetch(66);

   EXPECT_EQ(named(text), "74 75 72 73 54 56 58 62 60");
   EXPECT_EQ(info().uniforms, 152u);

   settings.reserved_uniforms = 504;
   EXPECT_EQ(refusal("inputs;" + text, "relocate_heaps"), "");
   settings.reserved_uniforms = 505;
   EXPECT_SAYS(refusal("inputs;" + text, "relocate_heaps"), "uniform half 132");
}

TEST_F(RelocateHeaps, AFragmentShaderHasNoVertexBuffersToSpare)
{
   settings.stage = AGXC_SIM_FRAGMENT;
   EXPECT_EQ(named(fetch(54) + fetch(56) + fetch(58) + fetch(60) + fetch(62) +
                   fetch(64)),
             "54 56 58 60 62 52");
}

TEST_F(RelocateHeaps, ThePreambleEndsByCopyingBothWords)
{
   after("preamble", "copy_uniforms",
         "inputs; %4 = rcp u62;" + stored("%4") + fetch(64));

   EXPECT_EQ(preamble().opcodes(), "rcp uniform_store mov mov uniform_store");
   EXPECT_COUNT(preamble(),
                "r2 = mov u64$|r3 = mov u65$|store .r2 r3.16, 124l mask=xyzw",
                3);
   EXPECT_COUNT(program(), "uniform_store", 0);

   after("relocate_heaps", "emit", "inputs;" + fetch(64));
   EXPECT_EQ(preamble().opcodes(), "bitop bitop uniform_store stop");
   EXPECT_GE(shim_binary(shim.get()).preamble.registers, 8u);
}

} // namespace
