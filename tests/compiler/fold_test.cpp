/* SPDX-License-Identifier: MIT */

/* Constants, known bits, moves, and the rules for floats and for accesses. */

#include "fold.h"
#include "snippets.h"

namespace {

using FoldFloat = Fold;

class KnownBits : public Fold {
 protected:
   /* The bits of %5 that the pass does not know to be clear */
   uint32_t possible(const std::string &body)
   {
      std::string text = "inputs; %4 = bitop %1, 0x30 table=8;" + body + ";";

      for (int bit = 0; bit < 32; bit++) {
         text += for_each(bit, bit,
                          "%$+100 = bitop %5, " + std::to_string(1u << bit) +
                             " table=8;");
      }

      Listing masks =
         after("optimize", text + for_each(100, 131, stored("%$")));
      auto store = masks.lines.end() - 32;
      uint32_t bits = 0;

      for (unsigned bit = 0; bit < 32; bit++)
         bits |= uint32_t(store[bit].rfind("local_store 0,", 0) != 0) << bit;

      return bits;
   }
};

TEST_F(Fold, ConstantsFollowTheHardware)
{
   expect_rewrites({
      {"%4 = iadd 100, 3.neg shift=4", "52"},
      {"%4 = imad 6, 7, 2 shift=1", "46"},
      {"%4l = iadd 0xffffl, 3l", "2l"},
      {"%4 = iadd 0xfffel.sext, 5", "3"},
      {"%4 = bitop 12, 10 table=6", "6"},
      {"%4 = bfi 255, 0, 2l width=4", "195"},
      {"%4 = bfeil 255, 0x50, 4l width=4", "245"},
      {"%4 = extr 0x80000000, 1, 31l", "3"},
      {"%4 = extr 0, 0x80000000, 63l", "1"},
      {"%4 = asr 0x8000l, 15l", "0xffffffff"},
      {"%4 = popcount 0xf0f", "8"},
      {"%4 = mov 7l", "7"},
      {"%4 = mov [2l 1l]32", "0x10002"},
   });
   expect_kept({"%4 = iadd 1, 2.neg saturate=1",
                "%4 = imad 0x10000, 0x10000, 1 saturate=1"});
}

TEST_F(Fold, ShiftCountsHaveSevenBits)
{
   expect_rewrites({
      {"%4 = bfi 0, 1, 32l", "0"},
      {"%4 = bfeil 0, 255, 127l", "0"},
      {"%4 = extr 1, 1, 64l", "0"},
      {"%4 = bfi 0, 1, 129l", "2"},
      {"%4 = bfeil 0, 4, 129l", "2"},
      {"%4 = asr 0x80000000, 40l", "0xffffffff"},
   });
}

/* %4 may have the bits 0x30. A sum or a product has all the bits from its
 * lowest possible one to the top of its largest value.
 */
TEST_F(KnownBits, FollowEachOperation)
{
   const std::pair<const char *, uint32_t> cases[] = {
      {"%5 = iadd %4, 3", 0x33},
      {"%5 = iadd %4, %4", 0x70},
      {"%5 = iadd %4, 0x18", 0x78},
      {"%5 = iadd %4, %4 shift=3", 0x1b0},
      {"%5 = iadd %4, %4.neg", 0xfffffff0},
      {"%5 = iadd %4l.sext, 1", 0x31},
      {"%5 = iadd %1l.sext, 1", 0xffffffff},
      {"%5 = iadd %1l, %2l", 0x1ffff},
      {"%5 = imad %4, %4, 1", 0xf01},
      {"%5 = imad %4, %2, 0", 0xfffffff0},
      {"%5 = bitop %4, 0x11 table=14", 0x31},
      {"%5 = bitop %4, 0x11 table=6", 0x31},
      {"%5 = bitop %4, %2 table=8", 0x30},
      {"%5 = bitop %4, %2 table=2", 0x30},
      {"%5 = bitop %2, %4 table=4", 0x30},
      {"%5 = bitop %4, 0xffffff0f table=1", 0xf0},
      {"%5 = bfi 0x103, %4, 1l width=5", 0x121},
      {"%5 = bfeil 0x103, %4, 4l width=4", 0x103},
      {"%5 = extr %4, %4, 8l", 0x30000000},
      {"%5 = bfi 1, %4, %2l", 0xfffffff1},
      {"%5 = bfeil 0x100, %4, %2l", 0x13f},
      {"%5 = bfeil 0, %4, %2l width=3", 7},
      {"%5 = extr %4, %4, %2l", 0xffffffff},
      {"%5 = icmpsel %2, %3, %4, 3 cond=ult", 0x33},
      {"%5 = fcmpsel %2, %3, 3, %4 cond=lt", 0x33},
      {"%5 = popcount %2", 63},
      {"%5 = mov %4l", 0x30},
      {"%5 = mov [1l %4l]32", 0x300001},
      {"if_icmp %2, 0 nest=1; then:; else:; endif:; %5 = phi %4, 3", 0x33},
   };

   for (auto [body, bits] : cases)
      EXPECT_EQ(possible(body), bits) << body;
}

TEST_F(KnownBits, DecideResults)
{
   expect_rewrites({
      {"%4 = bitop %1, 15 table=8; %5 = bfeil 0, %4, 4l", "0"},
      {"%4 = bitop %1, 15 table=8; %5l = iadd %4h, %2l", "%2l"},
      {"%4 = imad %1, 0x30000, 0; %5l = iadd %4l, %2l", "%2l"},
   });
}

TEST_F(Fold, HalvesAreReadPastTheMovesThatWidenAndPackThem)
{
   const std::string small = "%4 = bitop %1, 0x5555 table=8";

   expect_rewrites({
      {"%4 = mov [%1h %2l]32; %5l = iadd %4h, %4l.neg",
       "%4l = iadd %2l, %1h.neg"},
      {"%4 = mov %1h; %5l = iadd %4l, %2l", "%4l = iadd %1h, %2l"},
      {"%4 = mov [%1l %1h]32", "%1"},
      {"%4 = mov [u2l u2h]32", "u2"},
      {"%4 = mov [%1h 0l]32", "%4 = mov %1h"},
      {small + "; %5 = mov %4l", small},
      {"%4 = bfeil 0, %1, 3l width=16; %5 = mov %4l",
       "%4 = bfeil 0, %1, 3l width=16"},
   });
   expect_kept({
      "%4 = mov [%1h %1l]32",
      "%4 = mov [%1h %1h]32",
      "%4 = mov [%1l %2h]32",
      "%4 = mov [u2h u3l]32",
      "%4 = mov [%1l 1l]32",
      "%4 = mov [%1l %2l]32; %5 = iadd %4, %3",
      "%4 = bfeil 0, %1, 3l width=17; %5 = mov %4l",
   });
}

TEST_F(Fold, AnExtensionIsLeftToTheInstructionsThatZeroExtend)
{
   auto moves = [&](const std::string &use) {
      return folded("%4 = mov %1l;" + use).count("mov");
   };

   for (const char *use :
        {"%5 = iadd %4, %2", "%5 = imad %2, %4, %3",
         "%5 = bitop %2, %4 table=6", "%5 = bfi %2, %4, %3",
         "%5 = bfeil %2, %4, %3", "%5 = extr %2, %4, %3", "%5 = popcount %4",
         "%5 = ffs %4", "%5 = asr %2, %4",
         "%5 = icmpsel %4, %2, %2, %3 cond=ult", "[%5 %6]64 = iadd %2, %4",
         "%5 = icmpsel %2, %4, %2, %3 cond=ueq"})
      EXPECT_EQ(moves(use), 0u) << use;

   for (const char *use :
        {"%5 = iadd %4, %2 saturate=1", "%5 = iadd %4.sext, %2",
         "[%5 %6]64 = iadd [%4 %2]64, %3", "%5 = bitrev %4", "%5 = fmul %4, %2",
         "%5 = icmpsel %2, %3, %4, %3 cond=ult"})
      EXPECT_EQ(moves(use), 1u) << use;
}

TEST_F(Fold, AConstantOffsetIntoThreadgroupMemoryIsAnExperiment)
{
   auto load_at = [&](const std::string &sum, const std::string &format) {
      return after("optimize",
                   whole("%4l = iadd " + sum +
                         "; %5 = local_load %4l, 0l mask=x format=" + format));
   };

   EXPECT_COUNT(load_at("%1l, 12l", "i32"), "local_load %4l, 0l", 1);

   settings.local_offsets = true;
   EXPECT_COUNT(load_at("%1l, 12l", "i32"), "local_load %1l, 3l", 1);
   EXPECT_COUNT(load_at("%1l, 12l", "i16"), "local_load %1l, 6l", 1);
   EXPECT_COUNT(load_at("%1l, 0x7fffl", "i8"), "local_load %1l, 0x7fffl", 1);
   EXPECT_COUNT(load_at("12l, %1l shift=2", "i32"), "local_load .*, 3l", 1);
   EXPECT_COUNT(program(), "iadd 0l, %1l shift=2", 1);

   for (const char *sum : {"%1l, 14l", "%1l, 0x8000l", "%1l, %2l",
                           "%1l, 12l saturate=1", "0l, %1l shift=2"})
      EXPECT_COUNT(load_at(sum, "i32"), "local_load %4l, 0l", 1);
}

/* A float's move is an addition of -0. */
const std::string moved = ", 0x80000000;";

TEST_F(FoldFloat, ModifiersCompose)
{
   expect_rewrites({
      {"%4 = fadd %1.neg" + moved + "%5 = fmul %4, %2", "%4 = fmul %1.neg, %2"},
      {"%4 = fadd %1.neg" + moved + "%5 = fmul %4.neg, %2", "%4 = fmul %1, %2"},
      {"%4 = fadd %1.neg" + moved + "%5 = fmul %4.abs, %4",
       "%4 = fmul %1.abs, %1.neg"},
      {"%4 = fadd %1.abs" + moved + "%5 = fmul %4.neg, %2",
       "%4 = fmul %1.abs.neg, %2"},
      {"%4 = fadd %1l" + moved + "%5 = fmul %4, %2", "%4 = fmul %1l, %2"},
      {"%4l = hadd %1l.neg, 0x8000l; %5l = hmul %4l, %2l",
       "%4l = hmul %1l.neg, %2l"},
   });

   /* Rounding to a half, and saturating, lose something. */
   expect_kept({"%4l = fadd %1" + moved + "%5 = fmul %4l, %2",
                "%4 = fadd %1, 0x80000000 saturate=1; %5 = fmul %4, %2"});
}

TEST_F(FoldFloat, ModifiersStayOutOfOperandsThatLackThem)
{
   const std::string negated = "%4 = fadd %1.neg" + moved;

   expect_kept({negated + "%5 = icmpsel %2, %3, %4, %3 cond=ult",
                negated + "%5 = fcmp_ballot %4, %2 cond=lt"});
}

TEST_F(FoldFloat, SaturationAndRoundingMoveIntoTheProducer)
{
   const std::string product = "%4 = fmul %1, %2;";
   const std::string saturated = "%5 = fadd %4, 0x80000000 saturate=1";

   expect_rewrites({
      {product + saturated, "%4 = fmul %1, %2 saturate=1"},
      {product + "%5l = fadd %4" + moved, "%4l = fmul %1, %2"},
      {"%4 = fmul %1, %2 saturate=1; %5l = fadd %4" + moved,
       "%4l = fmul %1, %2 saturate=1"},
   });
   expect_kept({
      product + saturated + "; export %4 half=2",
      product + "%5 = fadd %4.neg, 0x80000000 saturate=1",
      "%4l = fmul %1, %2; %5 = fadd %4l" + moved,
      "%4 = iadd %1, %2;" + saturated,
   });
}

TEST_F(FoldFloat, AFlushStaysUnlessThereCanBeNoDenormal)
{
   auto flushes = [&](const std::string &source) {
      return folded("%4 = fmul %1, %2;" + source + "; %9 = fadd %5" + moved)
         .count("fadd");
   };
   auto selects = [](int depth) {
      return "%10 = mov %4;" +
             for_each(11, 10 + depth, "%$ = fcmpsel %1, %2, %$-1, 0 cond=lt;") +
             "%5 = mov %" + std::to_string(10 + depth);
   };

   inputs[1][0] = 0x00000001;
   inputs[2][0] = 0x3f800000;

   for (const char *source :
        {"%5 = rcp %1", "%5 = convert %1 mode=u32_to_f round=rte",
         "%5 = fcmpsel %1, %2, %4, 0x3f800000 cond=lt"})
      EXPECT_EQ(flushes(source), 0u) << source;

   /* A small integer has the bits of a denormal. */
   for (const char *source : {"%5 = mov u2", "%5 = iadd %1, %2",
                              "%5 = fcmpsel %1, %2, %1, %4 cond=ltn",
                              "%5 = fcmpsel %1, %2, %4, 1 cond=lt",
                              "%5 = convert %2 mode=f_to_u32 round=rte",
                              "%5 = convert %2 mode=f_to_s32 round=rte",
                              "%5 = convert %2 mode=f_to_u16 round=rte",
                              "%5 = convert %2 mode=f_to_s16 round=rte"})
      EXPECT_EQ(flushes(source), 1u) << source;

   /* The search is bounded, and reaches through a clamp of a minimum. */
   EXPECT_EQ(flushes(selects(3)), 0u);
   EXPECT_EQ(flushes(selects(4)), 1u);

   /* Halves keep their denormals, and adding +0 turns -0 into +0. */
   EXPECT_FOLDS("%4l = popcount %1; %5l = hadd %4l, 0x8000l", "popcount");
   expect_kept({"%4 = fmul %1, %2; %5 = fadd %4, 0"});
}

TEST_F(FoldFloat, AConversionReadsTheHalfThatWasExtendedForIt)
{
   auto convert = [](const std::string &from, const std::string &mode) {
      return " = convert " + from + " mode=" + mode + "_to_f round=rte";
   };
   const std::string zeroes = "%4 = mov %1h; %5";
   const std::string signs = "%4 = iadd %1h.sext, 0; %5";

   expect_rewrites({
      {zeroes + convert("%4", "u32"), "%4" + convert("%1h", "u16")},
      {zeroes + convert("%4", "s32"), "%4" + convert("%1h", "u16")},
      {signs + convert("%4", "s32"), "%4" + convert("%1h", "s16")},
   });
   expect_kept({signs + convert("%4", "u32"),
                "%4 = iadd %1h.sext, 1; %5" + convert("%4", "s32"),
                "%4 = bfeil 0, %1, 15l; %5" + convert("%4", "u32")});
}

} // namespace
