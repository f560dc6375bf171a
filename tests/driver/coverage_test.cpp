/* SPDX-License-Identifier: MIT */

/* We take every operation that Mesa's own back end takes. */

#include <fstream>
#include <regex>
#include <set>
#include <sstream>

#include <gtest/gtest.h>

#include "trials.h"

/* The labels of a function of Mesa's instruction selection */
static std::set<std::string>
selected_by_upstream(const std::string &function, const char *label)
{
   const char *mesa = getenv("AGXC_MESA_SOURCE");
   std::ifstream file(std::string(mesa ? mesa : "") +
                      "/src/asahi/compiler/agx_compile.c");
   const std::regex pattern(label);
   std::set<std::string> names;
   std::string line;
   std::smatch match;

   while (std::getline(file, line) && line.rfind(function + "(", 0) != 0)
      continue;

   while (std::getline(file, line) && line != "}") {
      if (std::regex_search(line, match, pattern))
         names.insert(match[1]);
   }

   return names;
}

TEST(Coverage, EveryIntrinsicThatUpstreamSelects)
{
   auto names = selected_by_upstream("agx_emit_intrinsic",
                                     R"(case nir_intrinsic_(\w+):)");
   ASSERT_GT(names.size(), 80u);

   /* It has labels for these, but asserts that the driver has lowered them. */
   for (const char *name :
        {"load_barycentric_at_offset", "load_barycentric_sample",
         "load_sample_id", "load_sample_pos"})
      EXPECT_EQ(names.erase(name), 1u) << name;

   /* Only a back end's own preamble pass makes this. */
   EXPECT_EQ(names.erase("store_preamble"), 1u);

   for (const std::string &name : names) {
      trial result = try_intrinsic(name.c_str());

      EXPECT_TRUE(result.upstream_compiles) << name << " needs a valid probe";
      EXPECT_TRUE(result.compiles) << name << ": " << result.error.message;
   }
}

/* These two go past the selector's lists, to what NIR's passes lower for it. */
TEST(Coverage, EveryIntrinsicThatUpstreamLowers)
{
#ifdef NDEBUG
   GTEST_SKIP() << "Mesa's back end refuses only in a build with assertions";
#endif

   std::set<std::string> taken;

   for (unsigned op = 0; intrinsic_name(op); ++op) {
      for (bool fragment : {false, true}) {
         trial result = try_guess(op, fragment);
         if (!result.upstream_compiles)
            continue;

         EXPECT_TRUE(result.compiles)
            << intrinsic_name(op) << ": " << result.error.message;
         taken.insert(intrinsic_name(op));
      }
   }

   for (const char *name : {"load_global", "store_global", "global_atomic",
                            "load_frag_coord", "shuffle", "ro_to_rw_poly"})
      EXPECT_EQ(taken.count(name), 1u) << name << " needs a better guess";

   printf("%zu more intrinsics compile\n", taken.size());
}

TEST(Coverage, EveryOpcodeThatUpstreamCompiles)
{
#ifdef NDEBUG
   GTEST_SKIP() << "Mesa's back end refuses only in a build with assertions";
#endif

   auto selected = selected_by_upstream(
      "agx_emit_alu", R"((?:case nir_op_|^ +UNOP\(|^ +BINOP\()(\w+)[:,])");
   ASSERT_GT(selected.size(), 80u);

   /* Its labels for these say that they cannot occur. */
   selected.erase("vec8");
   selected.erase("vec16");

   unsigned compiled = 0, checked = 0;

   for (unsigned op = 0; opcode_name(op); ++op) {
      for (unsigned bits : {1, 8, 16, 32, 64}) {
         trial result = try_opcode(op, bits);
         if (!result.upstream_compiles)
            continue;

         EXPECT_TRUE(result.compiles && !result.wrong)
            << opcode_name(op) << " of " << bits
            << " bits: " << result.error.message;
         selected.erase(opcode_name(op));
         compiled += result.compiles;
         checked += result.checked;
      }
   }

   EXPECT_EQ(selected, std::set<std::string>()) << "these need a valid probe";
   EXPECT_GT(checked, compiled * 9 / 10);
   printf("%u forms compile, and %u give a defined result to check\n", compiled,
          checked);
}
