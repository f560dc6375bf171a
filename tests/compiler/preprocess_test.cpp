/* SPDX-License-Identifier: MIT */

/* The parts of preprocessing, one at a time. tests/driver has what the drivers
 * rely on after the whole.
 */

#include <cmath>

#include "agxc/nir.h"
#include "compiler/nir/nir_builder.h"
#include "formula.h"

extern "C" {
#include "compiler/nir/preprocess.h"
}

namespace {

class Preprocessing : public OnFormulas {
 protected:
   explicit Preprocessing(
      std::function<void(nir_shader *)> part = agxc_preprocess_nir)
       : OnFormulas(""), part(std::move(part))
   {
   }

   nir_shader *processed(nir_shader *nir)
   {
      part(nir);
      nir_validate_shader(nir, "after preprocessing");
      return nir;
   }

   Listing listed(const std::string &text)
   {
      return list_instructions(processed(read(text)));
   }

   void expect_results(std::initializer_list<Rewrite> rewrites)
   {
      for (const Rewrite &rewrite : rewrites) {
         const std::string expected = print_formulas(read(rewrite.after));

         EXPECT_EQ(print_formulas(processed(read(rewrite.before))), expected)
            << "from " << given << rewrite.before;
      }
   }

   /* The first result, after the whole compiler */
   Lanes computed(const std::string &text)
   {
      agxc_preprocess_nir(read(text));
      require(shim_run(shim.get(), "lower", "emit"));
      return simulate().word(1);
   }

   std::function<void(nir_shader *)> part;
};

class LimitFastMath : public Preprocessing {
 protected:
   LimitFastMath() : Preprocessing(agxc_nir_limit_fast_math)
   {
   }

   /* Of the instruction whose result is exported */
   unsigned flags(const std::string &text)
   {
      nir_shader *nir = processed(read(text));
      nir_instr *last =
         nir_block_last_instr(nir_start_block(nir_shader_get_entrypoint(nir)));

      return nir_def_as_alu(nir_instr_as_intrinsic(last)->src[0].ssa)
         ->fp_math_ctrl;
   }

   bool may_fuse(const std::string &sum, const std::string &use)
   {
      return !(flags("e = " + sum + "; store(" + use + ", p); e") &
               nir_fp_no_contract);
   }

   static constexpr unsigned in_order = nir_fp_no_reassoc | nir_fp_no_transform;
};

TEST_F(LimitFastMath, EachOperationLosesItsDangerousFreedoms)
{
   const std::pair<const char *, unsigned> cases[] = {
      {"fadd(x, y)", in_order},
      {"fsub(x, y)", in_order},
      {"ffract(x)", in_order},
      {"flrp(x, y, z)", in_order},
      {"fdot2(vec2(x, y), vec2(z, w))", in_order},
      {"fdot3(vec3(x, y, z), vec3(z, w, w))", in_order},
      {"fdot4(vec4(x, y, z, w), vec4(z, w, w, w))", in_order},
      {"ffma(x, y, z)", nir_fp_exact},
      {"f2f32(h)", nir_fp_no_transform},
      {"f2i32(x)", nir_fp_no_transform},
      {"f2u32(x)", nir_fp_no_transform},
      {"fadd[ieee](x, y)", in_order | nir_fp_preserve_sz_inf_nan},
      {"fmin(x, y)", 0},
      {"fsqrt(x)", 0},
   };

   for (auto [text, expected] : cases)
      EXPECT_EQ(flags(text), expected) << text;
}

TEST_F(LimitFastMath, FactorsChangePlacesUnlessHalvesOrDifferences)
{
   for (std::string factor : {"z", "fadd(x, y)", "fadd(x, 1.0)", "fadd(x, 0.0)",
                              "fadd(x, fabs(y))", "fmin(x, fneg(y))"}) {
      EXPECT_EQ(flags("fmul(" + factor + ", w)"), nir_fp_no_transform)
         << factor;
   }

   for (std::string factor :
        {"fsub(x, y)", "fadd(x, fneg(y))", "fadd(fneg(x), y)", "fadd(x, -0.5)",
         "fadd(-0.5, x)"}) {
      EXPECT_EQ(flags("fmul(" + factor + ", w)"), in_order) << factor;
      EXPECT_EQ(flags("fmul(w, " + factor + ")"), in_order) << factor;
   }

   EXPECT_EQ(flags("fmul(h, g)"), in_order);
}

TEST_F(LimitFastMath, ADifferenceIsNotFusedOnItsWayIntoARootLogOrPower)
{
   for (const char *use :
        {"fsqrt(e)", "frsq(e)", "flog2(e)", "fexp2(e)", "fpow(e, z)",
         "fexp2(fmul(z, e))", "fexp2(fdiv(e, z))",
         "fexp2(fmul(fneg(fmul(e, z)), w))"}) {
      EXPECT_FALSE(may_fuse("fsub(x, y)", use)) << use;
      EXPECT_TRUE(may_fuse("fadd(x, y)", use)) << use;
      EXPECT_TRUE(may_fuse("fsub(x, 1.0)", use)) << use;
      EXPECT_TRUE(may_fuse("fsub(1.0, x)", use)) << use;
   }

   /* The last has a fourth scaling. */
   for (const char *use : {"frcp(e)", "fpow(z, e)", "fsqrt(fmax(e, 0.0))",
                           "fexp2(fneg(fmul(fneg(fmul(e, z)), w)))"})
      EXPECT_TRUE(may_fuse("fsub(x, y)", use)) << use;
}

class LowerDivision : public Preprocessing {
 protected:
   LowerDivision() : Preprocessing(agxc_nir_lower_integer_division)
   {
   }
};

TEST_F(LowerDivision, AConstantDivisorNeedsNoReciprocal)
{
   for (const char *text : {"udiv(x, 7)", "imod(h, 7)", "umod(h, 7)"}) {
      Listing code = listed(text);

      EXPECT_COUNT(code, "div|mod|frcp", 0);
      EXPECT_COUNT(code, "mul_high", 1);
   }

   /* The hardware cannot multiply bytes. */
   EXPECT_COUNT(listed("udiv(u2u8(x), 7)"), "div|mul_high.8", 0);
}

TEST_F(LowerDivision, BytesDivideAsHalvesAndWordsWithACorrectedReciprocal)
{
   Listing bytes = listed("udiv(u2u8(x), u2u8(y))");
   Listing words = listed("udiv(x, y)");

   EXPECT_COUNT(bytes, "frcp.16", 1);
   EXPECT_COUNT(bytes, "ffma", 0);
   EXPECT_COUNT(words, "frcp.32", 1);
   EXPECT_COUNT(words, "ffma", 2);
}

TEST_F(LowerDivision, OnlyItsOwnNarrowConversionsAreWidened)
{
   for (std::string size : {"8", "16"}) {
      const std::string narrow = "i2i" + size, convert = "f2i" + size;
      Listing code = listed("idiv(" + narrow + "(x), " + narrow + "(y));" +
                            convert + "(z)");

      EXPECT_COUNT(code, "f2i32", 1);
      EXPECT_COUNT(code, convert, 1);
   }
}

TEST_F(LowerDivision, AnExactReciprocalTakesOneNewtonStep)
{
   part = agxc_nir_lower_exact_reciprocals;
   expect_results({
      {"frcp[exact](x)",
       "e = frcp[ieee](x);"
       "n = ffma[exact ieee](ffma[exact ieee](fneg[exact ieee](x), e, 1.0), e, "
       "e); bcsel[exact ieee](feq[exact ieee](n, n), n, e)"},
      {"frcp[ieee](x); frcp[exact](h); frsq[exact](x)",
       "frcp[ieee](x); frcp[exact](h); frsq[exact](x)"},
   });
}

class LowerSubgroups : public Preprocessing {
 protected:
   LowerSubgroups() : Preprocessing(agxc_nir_lower_subgroups)
   {
   }
};

TEST_F(LowerSubgroups, WhatTheHardwareScansTakesNoShuffle)
{
   const std::pair<const char *, unsigned> cases[] = {
      {"reduce[reduction_op=iadd](x)", 1},
      {"reduce[reduction_op=umin cluster_size=4](x)", 1},
      {"reduce[reduction_op=fmul cluster_size=32](x)", 1},
      {"reduce[16 reduction_op=imax](h)", 1},
      {"reduce[64 reduction_op=iadd](r)", 1},
      {"reduce[64 reduction_op=iand](r)", 1},
      {"reduce[64 reduction_op=ior](r)", 1},
      {"reduce[64 reduction_op=ixor](r)", 1},
      {"reduce[reduction_op=fmin](x)", 1},
      {"exclusive_scan[reduction_op=fadd](x)", 1},
      {"inclusive_scan[reduction_op=fmax](x)", 1},
      {"reduce[32x2 reduction_op=iadd](vec2(x, y))", 2},

      {"reduce[reduction_op=iadd cluster_size=2](x)", 0},
      {"reduce[reduction_op=iadd cluster_size=8](x)", 0},
      {"reduce[reduction_op=imul](x)", 0},
      {"reduce[64 reduction_op=umin](r)", 0},
   };

   for (auto [text, scans] : cases) {
      Listing code = listed(text);

      EXPECT_COUNT(code, "reduce|scan", scans) << text;
      EXPECT_EQ(code.count("shuffle") == 0, scans > 0) << text;
   }
}

TEST_F(LowerSubgroups, ScansTakeTheFormsThatTheHardwareHas)
{
   expect_results({
      {"inclusive_scan[reduction_op=iadd](x)",
       "exclusive_scan[reduction_op=iadd](x) + x"},
      {"inclusive_scan[reduction_op=fadd](x)",
       "fadd[ieee](exclusive_scan[reduction_op=fadd](x), x)"},
      {"reduce[reduction_op=iadd cluster_size=64](x)",
       "reduce[reduction_op=iadd](x)"},
      {"reduce[reduction_op=iadd cluster_size=4](x)",
       "reduce[reduction_op=iadd cluster_size=4](x)"},
   });
}

/* The result is a float in each lane, even where no lane comes before. */
TEST_F(LowerSubgroups, AFloatExtremeIsAnIntegerOneInWhichNaNLoses)
{
   auto value = [](unsigned lane) {
      return lane % 5 ? float(int(lane * 7 % 32) - 20) : NAN;
   };

   inputs[1] = lanes_of([&](unsigned lane) { return fui(value(lane)); });

   for (std::string op : {"fmin", "fmax"}) {
      const std::string scan = "exclusive_scan[reduction_op=" + op + "](x)";
      float extreme = op == "fmin" ? INFINITY : -INFINITY;

      EXPECT_EQ(computed(scan), lanes_of([&](unsigned lane) {
                   float next = op == "fmin" ? fminf(extreme, value(lane))
                                             : fmaxf(extreme, value(lane));
                   return fui(std::exchange(extreme, next));
                }));

      EXPECT_COUNT(listed(scan), "^im(in|ax)", 1);
      EXPECT_COUNT(listed("reduce[reduction_op=" + op + "](x)"), "^im(in|ax)",
                   0);
   }
}

TEST_F(LowerSubgroups, AQuestionAboutActiveLanesTakesOneBallotAtMost)
{
   given = "first = ieq(load_active_subgroup_invocation_agx[16](), 0);";
   expect_results({
      {"elect[1]()", "first"},
      {"first_invocation()", "ufind_msb(ballot(first))"},
      {"last_invocation()", "ufind_msb(ballot(const[1](1)))"},
      {"quad_vote_any[1](c)", "ine(quad_ballot_agx[16](c), 0)"},
      {"quad_vote_all[1](c)", "ieq(quad_ballot_agx[16](inot(c)), 0)"},
   });
}

TEST_F(LowerSubgroups, OnlyScalarBallotsAndShufflesOfAWordAreLeft)
{
   for (const char *text :
        {"vote_any[1](c)", "vote_all[1](c)", "reduce[1 reduction_op=ior](c)",
         "read_first_invocation(x)", "rotate(x, u)", "load_subgroup_lt_mask()",
         "shuffle[64](r, x)", "ballot[32x4](c)",
         "shuffle[32x2](vec2(x, y), z)"}) {
      EXPECT_COUNT(listed(text),
                   "vote|reduce|first|rotate|mask|"
                   "(shuffle|ballot)\\.(64|32x)",
                   0)
         << text;
   }
}

TEST_F(LowerSubgroups, AVoteOnEqualityComparesWithOneLane)
{
   for (unsigned bits : {1, 16, 32}) {
      nir_shader *nir = read("");
      nir_builder b =
         nir_builder_at(nir_after_impl(nir_shader_get_entrypoint(nir)));
      nir_def *value = nir_load_exported_agx(&b, 1, bits);

      nir_export_agx(&b, bits == 16 ? nir_vote_feq(&b, 1, value)
                                    : nir_vote_ieq(&b, 1, value));

      Listing code = list_instructions(processed(nir));

      EXPECT_COUNT(code, "vote", 0);
      EXPECT_COUNT(code, "read_invocation", 1);
   }
}

TEST_F(LowerSubgroups, APartlyFilledSubgroupCounts)
{
   for (unsigned width : {1, 4, 5, 8}) {
      nir_shader *nir = read("load_num_subgroups()");

      nir->info.workgroup_size[0] = width;
      nir->info.workgroup_size[1] = 4;
      nir->info.workgroup_size[2] = 2;
      nir_opt_constant_folding(processed(nir));
      EXPECT_EQ(print_formulas(nir), width > 4 ? "2\n" : "1\n");
   }
}

TEST_F(Preprocessing, ASineAndACosineShareTheirExactReduction)
{
   const std::string both = "fsin(x); fcos(x)";

   EXPECT_COUNT(listed(both), "fround_even", 1);
   EXPECT_COUNT(listed(both), "fsin_agx", 2);

   part = agxc_nir_lower_sincos;
   nir_shader *nir = processed(read("fsin[ieee](h); fcos[ieee](h)"));
   Listing printed(nir_shader_as_str(nir, nir));

   EXPECT_COUNT(printed, "32 .* fround_even", 2);
   EXPECT_COUNT(printed.without("exact, preserve:sz,inf,nan"), "= f[^l]", 0);
}

TEST_F(Preprocessing, ASmallAngleOfEitherSignKeepsItsPrecision)
{
   auto angle = [](unsigned lane) {
      return ldexpf(lane % 2 ? 0.7f : -0.7f, 4 - int(lane));
   };

   inputs[1] = lanes_of([&](unsigned lane) { return fui(angle(lane)); });
   inputs[1][31] = 0;

   const Lanes sines = computed("fsin(x)"), cosines = computed("fcos(x)");

   for (unsigned lane = 0; lane < 31; lane++) {
      EXPECT_NEAR(uif(sines[lane]) / sin(angle(lane)), 1, 1e-4) << lane;
      EXPECT_NEAR(uif(cosines[lane]), cos(angle(lane)), 1e-5) << lane;
   }

   EXPECT_EQ(sines[31], 0u);
}

TEST_F(Preprocessing, NoVectorArithmeticAndNothingUnsupportedIsLeft)
{
   const char *vector_loop =
      "loop { i = phi(vec2(x, y), n); if (ult(i.x, i.y)) { break };"
      "n = load[32x2](u2u64(i.x)) }; i";

   for (const char *text : {"fadd(vec2(x, y), vec2(z, w))", "frexp_sig(x)",
                            "flrp(x, y, z)", "flrp(h, g, t)", "fcos(x)",
                            "umod(x, y)", "vote_any[1](c)", vector_loop}) {
      EXPECT_COUNT(listed(text),
                   "frexp|flrp|fcos|umod|vote|(fadd|phi)\\.[0-9]+x", 0)
         << text;
   }
}

TEST_F(Preprocessing, AnInterpolationIsLoweredAgainAndReachesItsEnd)
{
   nir_shader *nir = read("flrp(x, y, z)");

   nir->info.flrp_lowered = true;
   EXPECT_COUNT(list_instructions(processed(nir)), "flrp", 0);
   EXPECT_TRUE(processed(read("flrp(x, y, z)"))->info.flrp_lowered);
   EXPECT_FALSE(processed(read("x"))->info.flrp_lowered);

   inputs[1].fill(fui(1e20f));
   inputs[2].fill(fui(3));
   inputs[3].fill(fui(1));
   EXPECT_EQ(computed("flrp(x, y, z)"), inputs[2]);
}

TEST_F(Preprocessing, LoadsAndArithmeticMoveDownToTheirUses)
{
   for (std::string value :
        {"load_ubo[invariant range=64](u, x)", "load_ssbo[invariant](u, x)",
         "load_input(0)", "load_frag_coord_z()", "iadd(x, 5)",
         "b2i32(ult(x, y))"}) {
      settings.stage = AGXC_SIM_FRAGMENT;

      const std::string start = "a = " + value + "; store(h, p);";
      const char *moved = "^(load|iadd|ult)";

      EXPECT_BEFORE(listed(start + "store(a, q)"), "store_global.16", moved);
      EXPECT_BEFORE(listed(start + "if (ieq(z, 0)) { store(a, q) }"), "^if",
                    moved);
   }
}

class OptimizationLoop : public Preprocessing {
 protected:
   OptimizationLoop() : Preprocessing(agxc_preprocess_optimize)
   {
   }

   static std::string counted(const std::string &trips, const std::string &body)
   {
      return "loop { i = phi(0, n); if (uge(i, " + trips + ")) { break };" +
             body + "; n = i + 1 };";
   }
};

TEST_F(OptimizationLoop, OneStepMakesWorkForAnother)
{
   expect_results({
      {"if (ult(const[32](1) + 1, 3)) { store(x, p) } else { store(y, p) }",
       "store(x, p)"},
      {"if (ieq(x, x)) { store(x, p) }; phi(3, 4) * 5", "store(x, p); 15"},
      {"if (c) { store(x, p) }; phi(y, y)", "if (c) { store(x, p) }; y"},
      {"if (c) { a = x * y }; phi(a, z)", "bcsel(c, x * y, z)"},
      {"if (c) { a = x * y } else { b = x * y }; phi(a, b)", "x * y"},
      {"bcsel(c, x, undef())", "x"},
      {"if (c) {}; phi(x, undef()) + 0", "x"},
      {counted("2", "store(x + i, p)"), "store(x, p); store(x + 1, p)"},
      {counted("bcsel(ieq(x, x), 1, y)", "store(i, p)"), "store(0, p)"},
      {counted("2", "if (ieq(i, 1)) { store(x, p) }"), "store(x, p)"},
      {counted("u", "") + "x", "x"},
   });

   EXPECT_COUNT(listed("x * y; x * y"), "imul", 1);
   EXPECT_COUNT(listed(counted("2", "store(x * y + i, p)")), "imul", 1);
}

TEST_F(OptimizationLoop, ABranchOfUpTo64OperationsBecomesASelect)
{
   for (int size : {64, 65}) {
      Listing code =
         listed("a = x; if (c) {" + for_each(1, size, "a = fexp2(a);") +
                "}; phi(a, y)");

      EXPECT_COUNT(code, "^if", size > 64);
   }
}

TEST_F(OptimizationLoop, APhiOfWidenedHalvesIsAHalf)
{
   EXPECT_COUNT(listed("if (c) { store(x, p) }; phi(f2f32(h), f2f32(g))"),
                "phi.16", 1);
}

TEST_F(OptimizationLoop, ItReportsWhatIsLeft)
{
   const unsigned asked = AGXC_HAS_CONTROL_FLOW | AGXC_HAS_PHI;

   EXPECT_EQ(
      agxc_preprocess_optimize(read(counted("2", "store(i, p)"))) & asked, 0u);
   EXPECT_EQ(agxc_preprocess_optimize(read(counted("u", "store(i, p)"))) &
                asked,
             asked);
}

TEST_F(Preprocessing, TheDepthTestIsDelayedUnlessTheShaderDecidesItsTime)
{
   settings.stage = AGXC_SIM_FRAGMENT;
   part = agxc_nir_delay_fragment_tests;

   for (gl_frag_result output :
        {FRAG_RESULT_DATA0, FRAG_RESULT_DEPTH, FRAG_RESULT_STENCIL}) {
      nir_shader *nir = read("store(x, p)");

      nir->info.writes_memory = true;
      nir->info.outputs_written = BITFIELD64_BIT(output);

      bool is_delayed = list_instructions(processed(nir)).count("store_output");

      EXPECT_EQ(is_delayed, output == FRAG_RESULT_DATA0);
      EXPECT_TRUE(nir->info.outputs_written & BITFIELD64_BIT(output));
   }
}

/* Only a NaN fails the function that the driver puts in the place of NEVER. */
TEST_F(Preprocessing, TheDelayedDepthIsTheFragmentsOwnOrFailsForNever)
{
   settings.stage = AGXC_SIM_FRAGMENT;

   std::string depth = print_formulas(
      read("bcsel[exact ieee](ieq(load_depth_never_agx[16](), 0), "
           "load_frag_coord_z(), 0x7fc00000)"));
   nir_shader *nir = read("store(x, p)");

   depth.back() = ',';
   nir->info.writes_memory = true;
   EXPECT_TRUE(agxc_nir_delay_fragment_tests(nir));
   EXPECT_SAYS(print_formulas(nir), "(" + depth + " 0)");
}

} // namespace
