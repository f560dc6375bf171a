/* SPDX-License-Identifier: MIT */

/* The compiler's own NIR passes, judged by the IR that they lead to. */

#include <algorithm>

#include "pass.h"

namespace {

/* %1 is the lane, %2 the memory's address, %3 the address of the lane's own 64
 * bytes, %4 and %5 uniform words, and %6 to %8 words that differ by lane. %90
 * to %99 are the 64-bit constants 0, 4, ... 36.
 */
class FromNir : public Pass {
 protected:
   Listing compiled(const std::string &body, const char *last = "optimize")
   {
      std::string text =
         "shader: MESA_SHADER_COMPUTE; workgroup_size: 32, 1, 1;" + header +
         "decl_function main () (entrypoint); impl main {; block b0:;"
         "32 %1 = @load_subgroup_invocation; 64 %2 = @load_preamble (base=0);"
         "32 %80 = load_const (0x40); 32 %81 = amul %1, %80;"
         "64 %82 = u2u64 %81; 64 %3 = iadd %2, %82;"
         "32 %4 = @load_preamble (base=4); 32 %5 = @load_preamble (base=6);"
         "32 %6 = bit_count %1; 32 %7 = bitfield_reverse %1;"
         "32 %8 = bit_count %6;";

      for (int i = 0; i < 10; i++) {
         char line[64];
         snprintf(line, sizeof(line), "64 %%%d = load_const (0x%x);", 90 + i,
                  4 * i);
         text += line;
      }

      text += body + "; block b1:; };";
      std::replace(text.begin(), text.end(), ';', '\n');

      start();
      require(shim_run_on_nir(shim.get(), text.c_str(), last));
      return program();
   }

   Outcome outcome_of(const std::string &body)
   {
      compiled(body, "emit");
      return simulate();
   }

   /* Of the lane's word number `word`. Value 100 + `result` is the address. */
   static std::string load(int result, int word,
                           const std::string &access = "none")
   {
      return for_each(result, result,
                      "64 %$+100 = iadd %3, %" + std::to_string(90 + word) +
                         "; 32 %$ = @load_global (%$+100) (access=" + access +
                         ", align_mul=4, align_offset=0);");
   }

   std::string store(const std::string &value, int word)
   {
      stores++;
      return for_each(stores, stores,
                      "64 %$ = iadd %3, %" + std::to_string(90 + word) +
                         "; @store_global (" + value + ", %$) " +
                         store_indices);
   }

   const std::string store_indices =
      "(wrmask=x, access=none, align_mul=4, align_offset=0);";
   std::string header;
   int stores = 200;
};

using Addresses = FromNir;
using Vectorize = FromNir;
using Reassociate = FromNir;

TEST_F(Addresses, AScaledIndexNeedsNoWideAddition)
{
   for (std::string scale : {"91", "92", "94"}) {
      const std::string body = "64 %10 = u2u64 %1; 64 %11 = imul %10, %" +
                               scale +
                               "; 64 %12 = iadd %2, %11;"
                               "@store_global (%1, %12) " +
                               store_indices;

      EXPECT_COUNT(compiled(body), "iadd|imad|bfi", 0);
      EXPECT_EQ(outcome_of(body).memory[31 * (std::stoi(scale) - 90)], 31u);
   }
}

TEST_F(Addresses, ANegativeIndexGoesBackwards)
{
   Outcome outcome = outcome_of(
      "64 %9 = load_const (0x100); 64 %10 = iadd %2, %9; 32 %11 = ineg %1;"
      "64 %12 = i2i64 %11; 64 %13 = imul %12, %91; 64 %14 = iadd %10, %13;"
      "@store_global (%1, %14) " +
      store_indices);

   EXPECT_EQ(outcome.memory[64 - 31], 31u);
}

/* The hardware extends the index before it scales or adds anything. */
TEST_F(Addresses, AnOffsetThatWrapsStillDoes)
{
   uniforms[2] = 0xfffffff0;

   for (std::string offset :
        {"32 %10 = iadd %4, %80; 32 %11 = imul %1, %9; 32 %12 = iadd %10, %11;",
         "32 %10 = load_const (0x4000000c); 32 %11 = iadd %1, %10;"
         "32 %12 = imul %11, %9;"}) {
      Outcome outcome = outcome_of("32 %9 = load_const (0x4);" + offset +
                                   "64 %13 = u2u64 %12; 64 %14 = iadd %2, %13;"
                                   "@store_global (%1, %14) " +
                                   store_indices);

      EXPECT_EQ(outcome.memory[12 + 31], 31u);
   }
}

/* An atomic has no shift. */
TEST_F(Addresses, AnAtomicScalesItsOwnIndex)
{
   Outcome outcome =
      outcome_of("64 %10 = u2u64 %1; 64 %11 = imul %10, %94;"
                 "64 %12 = iadd %2, %11;"
                 "32 %13 = @global_atomic (%12, %1) (atomic_op=iadd)");

   EXPECT_EQ(outcome.memory[4 * 31], memory[4 * 31] + 31);
}

TEST_F(Vectorize, NeighboursBecomeOneAccess)
{
   const std::string body = load(10, 2) + load(11, 0) + load(12, 3) +
                            load(13, 1) + store("%10", 4) + store("%11", 5) +
                            store("%12", 6) + store("%13", 7);

   EXPECT_COUNT(compiled(body), "device_(load|store)", 2);

   Outcome outcome = outcome_of(body);
   const uint32_t *stored = &outcome.memory[16 + 4];

   EXPECT_EQ(std::vector<uint32_t>(stored, stored + 4),
             std::vector({memory[18], memory[16], memory[19], memory[17]}));
}

TEST_F(Vectorize, AnAccessHasAtMostFourElements)
{
   std::string body;
   for (int i = 0; i < 5; i++)
      body += load(10 + i, i);
   for (int i = 0; i < 5; i++)
      body += store("%" + std::to_string(10 + i), 5 + i);

   EXPECT_COUNT(compiled(body), "device_(load|store)", 4);
   EXPECT_EQ(outcome_of(body).memory[9], memory[4]);
}

TEST_F(Vectorize, StoresLeaveAGapAlone)
{
   EXPECT_EQ(outcome_of(store("%6", 0) + store("%7", 2)).memory[1], memory[1]);
}

TEST_F(Vectorize, VolatileLoadsStayApart)
{
   EXPECT_COUNT(compiled(load(10, 0, "volatile") + load(11, 1, "volatile") +
                         store("%10", 4) + store("%11", 5)),
                "device_load", 2);
}

TEST_F(Vectorize, NothingPassesAnAccessToTheSameWord)
{
   /* The second load must see the store, and the load must see only one. */
   Outcome outcome = outcome_of(load(10, 0) + store("%1", 1) + load(11, 1) +
                                store("%10", 4) + store("%11", 5));
   EXPECT_EQ(outcome.memory[16 * 7 + 5], 7u);

   outcome = outcome_of(store("%1", 0) + load(10, 0) + store("%10", 1));
   EXPECT_EQ(outcome.memory[16 * 7 + 1], 7u);

   outcome = outcome_of(store("%6", 1) + store("%6", 0) + store("%1", 1));
   EXPECT_EQ(outcome.memory[16 * 7 + 1], 7u);
}

TEST_F(Reassociate, ADotProductIsOneChain)
{
   EXPECT_EQ(compiled("32 %10 = fmul %1, %6; 32 %11 = fmul %7, %8;"
                      "32 %12 = fadd %10, %11; 32 %13 = fadd %12, %6;" +
                      store("%13", 0))
                .count("fadd|fmul"),
             0u);
   EXPECT_COUNT(program(), "ffma", 2);
}

TEST_F(Reassociate, UniformTermsAndFactorsMeetInThePreamble)
{
   for (std::string op : {"fadd", "fmul", "iadd"}) {
      Listing main = compiled("32 %10 = " + op + " %4, %6; 32 %11 = " + op +
                                 " %10, %5;" + store("%11", 0),
                              "preamble");

      EXPECT_COUNT(main, op + " .*u[23]", 0);
      EXPECT_COUNT(preamble(), op + " u[23], u[23]", 1);
   }
}

TEST_F(Reassociate, ACommonFactorIsTakenOut)
{
   EXPECT_LE(compiled("32 %10 = fmul %6, %7; 32 %11 = fmul %10, %1;"
                      "32 %12 = fmul %8, %8; 32 %13 = fmul %12, %1;"
                      "32 %14 = fadd %11, %13;" +
                      store("%14", 0))
                .count("fadd|fmul|ffma"),
             3u);
}

TEST_F(Reassociate, ExactArithmeticKeepsItsOrderAndItsRoundings)
{
   /* In this order, 2^30 swallows the lane's number. */
   uniforms[2] = 0x4e800000;
   uniforms[3] = 0xce800000;

   EXPECT_EQ(outcome_of("32 %9 = u2f32 %1; 32 %10 = fadd %4, %9 // exact;"
                        "32 %11 = fadd %10, %5 // exact;" +
                        store("%11", 0))
                .memory[16 * 7],
             0u);

   EXPECT_COUNT(compiled("32 %10 = fmul %6, %7 // exact;"
                         "32 %11 = fadd %10, %8 // exact;" +
                         store("%11", 0)),
                "ffma", 0);
}

TEST_F(Reassociate, SubtractionsKeepTheirSigns)
{
   Outcome outcome = outcome_of("32 %10 = isub %4, %1; 32 %11 = ineg %10;"
                                "32 %12 = isub %11, %5;" +
                                store("%12", 0));

   EXPECT_EQ(outcome.memory[16 * 7], 7 - uniforms[2] - uniforms[3]);
}

TEST_F(Reassociate, AUniformFactorMovesIntoTheTerms)
{
   /* (2 * lane + 3) * 3 */
   uniforms[2] = 0x40000000;
   uniforms[3] = 0x40400000;

   Outcome outcome = outcome_of("32 %9 = u2f32 %1; 32 %10 = fmul %9, %4;"
                                "32 %11 = fadd %10, %5; 32 %12 = fmul %11, %5;"
                                "32 %13 = f2u32 %12;" +
                                store("%13", 0));

   EXPECT_EQ(outcome.memory[16 * 7], 51u);
   EXPECT_COUNT(program(), "fadd|fmul|ffma", 1);
}

TEST_F(Reassociate, AnIntegerFactorMovesIntoTheTerms)
{
   Outcome outcome = outcome_of("32 %10 = iadd %7, %4; 32 %11 = imul %10, %5;" +
                                store("%11", 0));

   EXPECT_EQ(outcome.memory[16], (0x80000000 + uniforms[2]) * uniforms[3]);
   EXPECT_COUNT(program(), "iadd.*u[0-9]", 0);
}

/* The first choice of sign is multiplied by zero, and the second is not. */
TEST_F(Reassociate, ASignOutlivesADeadUse)
{
   Outcome outcome = outcome_of(
      "32 %9 = u2f32 %1; 1 %10 = ult %8, %6; 32 %11 = fneg %9;"
      "32 %12 = bcsel %10, %11, %9; 32 %13 = load_const (0x0);"
      "32 %14 = fmul %12, %13;" +
      store("%14", 0) +
      "32 %15 = u2f32 %6; 32 %16 = fneg %15; 32 %17 = bcsel %10, %15, %16;"
      "32 %18 = f2i32 %17;" +
      store("%18", 2));

   /* Lane 7 has three bits set, and lane 8 one. */
   EXPECT_EQ(outcome.memory[16 * 7 + 2], 3u);
   EXPECT_EQ(outcome.memory[16 * 8 + 2], uint32_t(-1));
}

class Tables : public FromNir {
 protected:
   /* Looks up entry `lane % 8` of 100 to 107, of which `first` is stored. */
   Outcome look_up(const std::string &first)
   {
      header = "scratch: 32;";

      std::string body;

      for (int i = 0; i < 8; i++) {
         char line[200];
         snprintf(line, sizeof(line),
                  "32 %%2%d = load_const (0x%x); 32 %%3%d = load_const (0x%x);"
                  "@store_scratch (%s, %%3%d) (align_mul=4, "
                  "align_offset=0, wrmask=x);",
                  i, 100 + i, i, 4 * i,
                  i ? ("%2" + std::to_string(i)).c_str() : first.c_str(), i);
         body += line;
      }

      return outcome_of(body +
                        "32 %10 = load_const (0x7); 32 %11 = iand %1, %10;"
                        "32 %12 = imul %11, %31; 32 %13 = @load_scratch (%12) "
                        "(access=none, align_mul=4, align_offset=0);" +
                        store("%13", 0));
   }
};

TEST_F(Tables, AConstantTableNeedsNoStack)
{
   Outcome outcome = look_up("%20");

   EXPECT_EQ(info().stack_words, 0u);
   for (unsigned lane = 0; lane < AGXC_SIM_LANES; lane++)
      EXPECT_EQ(outcome.memory[16 * lane], 100 + lane % 8);
}

TEST_F(Tables, OneVariableEntryIsStillRead)
{
   Outcome outcome = look_up("%1");

   for (unsigned lane = 0; lane < AGXC_SIM_LANES; lane++)
      EXPECT_EQ(outcome.memory[16 * lane], lane % 8 ? 100 + lane % 8 : lane);
}

} // namespace
