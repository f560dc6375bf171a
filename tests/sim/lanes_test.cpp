/* SPDX-License-Identifier: MIT */

/* Control flow, and instructions that look across lanes. */

#include "machine.h"

namespace {

/* r1 is the lane, and r4 starts as 99. */
class SimdGroup : public Machine {
 protected:
   SimdGroup()
   {
      inputs[0].fill(0);
      inputs[1] = lanes_of([](unsigned l) { return l; });
      inputs[4].fill(99);
   }

   void expect(const std::string &source,
               const std::function<uint32_t(unsigned)> &r4)
   {
      EXPECT_RUNS(source);
      EXPECT_EQ(output(4), lanes_of(r4)) << source;
   }

   static std::string in_odd_lanes(const std::string &body)
   {
      return "bitop r9, r1, 1 table=8; if_icmp r9, 1 cond=ueq nest=1;" + body +
             "; pop_exec nest=1";
   }
};

TEST_F(SimdGroup, EachLaneLoopsItsOwnNumberOfTimes)
{
   expect("mov_imm r4, 0; again:; while_icmp r1, 0 cond=ugt nest=1;"
          "iadd r4, r4, r1; iadd r1, r1, 1.neg; jmp_exec_any again;"
          "pop_exec nest=1",
          [](unsigned l) { return l * (l + 1) / 2; });
}

TEST_F(SimdGroup, FloatConditionsAndElse)
{
   expect(
      "convert r2, r1 mode=u32_to_f round=rte;"
      "if_fcmp r2.neg, -4.0 cond=ge nest=1; mov_imm r4, 1;"
      "else_fcmp r2, 8.0 cond=le invert nest=1; mov_imm r4, 2; pop_exec nest=1",
      [](unsigned l) { return l <= 4  ? 1
                              : l > 8 ? 2
                                      : 99; });
}

TEST_F(SimdGroup, WritingTheDepthLeavesTheMaskUntilTheNextMaskInstruction)
{
   expect("mov_imm r0l, 1; mov_imm r4, 1; pop_exec nest=0; mov_imm r4, 2;"
          "pop_exec nest=1",
          [](unsigned) { return 1; });
}

TEST_F(SimdGroup, JumpsOverCodeOnlyWhenNoLaneIsActive)
{
   for (unsigned limit : {0, 1}) {
      EXPECT_RUNS("if_icmp r1, " + std::to_string(limit) +
                  " cond=ult nest=1;"
                  "jmp_exec_none end; mov_imm r4, 1; end:; pop_exec nest=1");
      EXPECT_EQ(result.steps, 4 + limit);
   }
}

TEST_F(SimdGroup, StopEndsOnlyTheActiveLanes)
{
   expect(in_odd_lanes("stop") + "; mov_imm r4, 1",
          [](unsigned l) { return l % 2 ? 99 : 1; });
}

TEST_F(SimdGroup, CallReturns)
{
   expect("call function; iadd r4, r4, 1; stop;"
          "function:; mov_imm r4, 5; ret r1",
          [](unsigned) { return 6; });
}

TEST_F(SimdGroup, ShufflesWithOneIndex)
{
   inputs[2].fill(6);
   expect("simd_shuffle r4, r1, r2l", [](unsigned) { return 6; });
   expect("simd_shuffle r4, r1, 32", [](unsigned l) { return l; });
   expect("simd_shuffle_xor r4, r1, r2l", [](unsigned l) { return l ^ 6; });
   expect("simd_shuffle_up r4, r1, r2l",
          [](unsigned l) { return l < 6 ? l : l - 6; });
   expect("simd_shuffle_down r4, r1, r2l",
          [](unsigned l) { return l < 26 ? l + 6 : l; });
   expect("simd_shuffle_rotate_up r4, r1, r2l",
          [](unsigned l) { return (l + 26) % 32; });

   expect("quad_shuffle r4, r1, 2", [](unsigned l) { return l / 4 * 4 + 2; });
   expect("quad_shuffle_xor r4, r1, 3", [](unsigned l) { return l ^ 3; });
   expect("quad_shuffle_up r4, r1, 1",
          [](unsigned l) { return l % 4 ? l - 1 : l; });
   expect("quad_shuffle_down r4, r1, 2", [](unsigned l) { return l | 2; });
}

TEST_F(SimdGroup, TheSourceQuadsIndicesPickTheLane)
{
   /* Quad 0 reads quad 1, whose indices OR to 3; the rest read quad 0. */
   inputs[2] = lanes_of([](unsigned l) { return l < 4 ? 4 : l == 5 ? 1 : 2; });
   expect("simd_shuffle r4, r1, r2l", [](unsigned l) { return l < 4 ? 7 : 0; });
}

TEST_F(SimdGroup, AnInactiveLanesIndexSpoilsItsQuadWithoutAHazard)
{
   std::string shuffle =
      in_odd_lanes("mov_imm r2l, 5; simd_shuffle r4, r1, r2l");

   expect(shuffle, [](unsigned l) { return l % 2 ? 7 : 99; });
   inputs[2].fill(2);
   expect(shuffle, [](unsigned l) { return l % 2 ? 7 : 99; });
   inputs[2].fill(0);
   expect(shuffle, [](unsigned l) { return l % 2 ? 5 : 99; });
}

TEST_F(SimdGroup, AShuffleReadsInactiveLanes)
{
   expect(in_odd_lanes("simd_shuffle_xor r4, r1, 1"),
          [](unsigned l) { return l % 2 ? l - 1 : 99; });
   EXPECT_RUNS(in_odd_lanes("mov_imm r2, 1; simd_shuffle_xor r4, r2, 1;"
                            "iadd r4, r4, 1"));
   EXPECT_NE(output(4)[1], 2u);
}

TEST_F(SimdGroup, LanesThatDoNotExistTakeNoPart)
{
   set_threads(2);
   EXPECT_RUNS("mov_imm r2l, 1; simd_shuffle r4, r1, r2l; pop_exec nest=1;"
               "icmp_ballot r5, 0, 0 cond=ueq");
   EXPECT_EQ(output(4)[0], 1u);
   EXPECT_EQ(output(5)[0], 3u);
}

TEST_F(SimdGroup, Ballots)
{
   expect(in_odd_lanes("icmp_ballot r4, r1, 8 cond=ult invert"),
          [](unsigned l) { return l % 2 ? 0xaaaaaa00 : 99; });
   expect("icmp_quad_ballot r4, r1, 6 cond=ult", [](unsigned l) {
      return l < 4 ? 15 : l < 8 ? 3 : 0;
   });
   expect("convert r2, r1 mode=u32_to_f round=rte;"
          "fcmp_ballot r4, r2.neg, -3.0 cond=gt",
          [](unsigned) { return 7; });
}

TEST_F(SimdGroup, ReductionsAndScansCoverTheActiveLanes)
{
   expect(in_odd_lanes("simd_reduce r4, r1 op=iadd"),
          [](unsigned l) { return l % 2 ? 256 : 99; });
   expect(in_odd_lanes("simd_prefix r4, r1 op=iadd"),
          [](unsigned l) { return l % 2 ? l / 2 * (l / 2) : 99; });
   expect("quad_reduce r4, r1 op=umax", [](unsigned l) { return l | 3; });
   expect("quad_reduce r4, r1 op=and", [](unsigned l) { return l & ~3; });
   expect("simd_reduce r4, r1 op=or", [](unsigned) { return 31; });
   expect("quad_reduce r4, r1 op=xor", [](unsigned) { return 0; });
   expect("simd_prefix r4, r1 op=umin", [](unsigned l) { return l ? 0 : ~0u; });
   expect("iadd r2l, r1l, 5.neg; simd_prefix r4l, r2l op=smin",
          [](unsigned l) { return l ? 0xfffb : 0x7fff; });
   expect("iadd r2, r1, 5.neg; simd_reduce r4, r2 op=smax",
          [](unsigned) { return 26; });
}

TEST_F(SimdGroup, FloatReductions)
{
   inputs[2] = lanes_of([](unsigned l) { return bits((float)l); });
   inputs[3].fill(0x4000);

   expect("simd_reduce r4, r2 op=fadd", [](unsigned) { return bits(496); });
   expect("simd_reduce r4, r2 op=fmax", [](unsigned) { return bits(31); });
   expect("quad_reduce r4, r2 op=fmin",
          [](unsigned l) { return bits(l & ~3); });
   expect("quad_prefix r4l, r3l op=fmul",
          [](unsigned l) { return 0x3c00 + l % 4 * 0x400; });
}

TEST_F(SimdGroup, Derivatives)
{
   const float quad[] = {1, 3, 10, 20};
   inputs[2] = lanes_of([&](unsigned l) { return bits(quad[l % 4]); });

   expect("dfdx r4, r2", [](unsigned l) { return bits(l & 2 ? 10 : 2); });
   expect("dfdy r4, r2", [](unsigned l) { return bits(l & 1 ? 17 : 9); });
}

TEST_F(SimdGroup, SpecialRegistersThatFollowTheMask)
{
   expect(in_odd_lanes("get_sr r4 index=simd_active_index"),
          [](unsigned l) { return l % 2 ? l / 2 : 99; });
   expect(in_odd_lanes("get_sr r4 index=simd_active_count"),
          [](unsigned l) { return l % 2 ? 16 : 99; });
   expect(in_odd_lanes("get_sr r4 index=quad_active_index"),
          [](unsigned l) { return l % 2 ? l % 4 / 2 : 99; });
   expect(in_odd_lanes("get_sr r4 index=quad_active_count"),
          [](unsigned l) { return l % 2 ? 2 : 99; });
}

} // namespace
