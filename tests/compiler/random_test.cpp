/* SPDX-License-Identifier: MIT */

/* Random IR, run with and without the optional passes. It reaches mixes of
 * sizes, modifiers and constants that are rare in what NIR selects to.
 * AGXC_SEEDS sets how many programs each test tries.
 */

#include <random>
#include <utility>

#include "pass.h"

namespace {

struct Value {
   std::string name;
   bool half;
};

class Generator {
 public:
   /* Some inputs are uniforms, which gives the preamble work. */
   explicit Generator(unsigned seed) : random(seed)
   {
      for (unsigned i = below(2) * below(4); i > 0; i--)
         values[i - 1] = define(false, "mov u" + std::to_string(1 + i));
   }

   /* A few instructions that mostly read the one before, for the folds */
   std::string expression()
   {
      for (unsigned i = 2 + below(5); i > 0; i--)
         values.push_back(arithmetic(below(4) == 0));

      return text + "export " + values.back().name + " half=2";
   }

   /* Many variables that stay alive through ifs and loops, for allocation */
   std::string program()
   {
      recent_bias = 0;
      for (unsigned i = 4 + below(16); i > 0; i--)
         values.push_back(arithmetic(below(3) == 0));

      statements(0);

      std::string hash = "0";
      for (const Value &value : values)
         hash = define(false, "imad " + hash + ", 33, " + value.name).name;

      return text + "export " + hash + " half=2";
   }

 private:
   unsigned below(unsigned count)
   {
      return random() % count;
   }

   std::string one_of(std::initializer_list<const char *> choices)
   {
      return choices.begin()[below(choices.size())];
   }

   Value fresh(bool half)
   {
      return {"%" + std::to_string(++last) + (half ? "l" : ""), half};
   }

   Value define(bool half, const std::string &instr)
   {
      Value value = fresh(half);
      text += value.name + " = " + instr + ";";
      return value;
   }

   std::string constant(bool half)
   {
      unsigned low = below(32), high = below(32);
      uint32_t choices[] = {
         0, 1, low, 1u << low, ~0u >> low, ~0u >> low << high, -low, 0xffff,
      };
      uint32_t bits = choices[below(std::size(choices))];

      return half ? std::to_string(bits & 0xffff) + "l" : std::to_string(bits);
   }

   const Value &any_value()
   {
      unsigned count = values.size();
      return values[below(4) < recent_bias ? count - 1 - below(2)
                                           : below(count)];
   }

   /* A value, or a half of one, or else a constant */
   std::string sized(bool half)
   {
      const Value &value = any_value();

      if (below(4) == 0 || (value.half && !half))
         return constant(half);

      return half && !value.half ? value.name + one_of({"l", "h"}) : value.name;
   }

   std::string operand()
   {
      return below(2) ? any_value().name : sized(below(4) == 0);
   }

   std::string extended()
   {
      std::string plain = operand();
      return plain + (plain[0] == '%' && below(4) == 0 ? ".sext" : "");
   }

   std::string addend()
   {
      std::string last = extended();
      last += one_of({"", "", ".neg"});
      return last + one_of({"", "", "", " shift=1", " shift=3", " shift=4"});
   }

   std::string count()
   {
      return below(6) ? std::to_string(below(4) ? below(34) : 16) + "l"
                      : operand();
   }

   std::string comparison()
   {
      return operand() + ", " + (below(2) ? operand() : constant(below(2)));
   }

   std::string condition()
   {
      return " cond=" + one_of({"ueq", "ueq", "ult", "ugt", "slt", "sgt"});
   }

   std::string field(bool half)
   {
      std::string rest = below(5) ? (half ? "0l" : "0") : sized(half);
      std::string width = below(3) ? "" : " width=" + std::to_string(below(32));

      return one_of({"bfi ", "bfeil "}) + rest + ", " + operand() + ", " +
             count() + width;
   }

   Value arithmetic(bool half)
   {
      auto arm = [&] { return below(2) ? constant(half) : sized(half); };

      switch (below(12)) {
      case 0:
      case 1:
         return define(half, "iadd " + extended() + ", " + addend());
      case 2:
         return define(half, "imad " + extended() + ", " + extended() + ", " +
                                (below(2) ? "0" : addend()));
      case 3:
      case 4:
         return define(half,
                       "bitop " + operand() + ", " +
                          (below(2) ? constant(half) : operand()) + " table=" +
                          one_of({"8", "8", "14", "14", "6", "1", "2", "13"}));
      case 5:
      case 6:
         return define(half, field(half));
      case 7:
         return define(half, "asr " + operand() + ", " + count());
      case 8:
      case 9:
         return define(half, "icmpsel " + comparison() + ", " + arm() + ", " +
                                arm() + condition());
      case 10:
         return define(false, "extr " + sized(false) + ", " + sized(false) +
                                 ", " + count());
      default:
         return below(2) ? define(half, "mov " + sized(true))
                         : define(false, "mov [" + sized(true) + " " +
                                            sized(true) + "]32");
      }
   }

   void assign(const Value &result)
   {
      for (unsigned tries = 0; tries < 8; tries++) {
         Value &variable = values[below(values.size())];

         if (variable.half == result.half) {
            variable = result;
            return;
         }
      }
   }

   /* A vector goes to the lane's own 16 bytes, and comes back. */
   void vector()
   {
      bool half = below(2);
      unsigned count = 2 + below(3);
      std::string index = define(false, "get_sr index=lane").name;
      std::string data, results;
      std::vector<Value> loaded;

      for (unsigned i = 0; i < count; i++) {
         data += " " + sized(half);
         loaded.push_back(fresh(half));
         results += " " + loaded.back().name;
      }

      std::string bits = half ? "]16" : "]32";
      std::string place = "[u0 u1]64, " + index +
                          " shift=2 mask=" + std::string("xyzw", count) +
                          (half ? " format=i16;" : " format=i32;");

      /* The two sizes have different strides, so they keep apart. */
      if (half)
         place.replace(11, index.size(),
                       define(false, "iadd " + index + ", 64").name);

      text += "device_store [" + data + bits + ", " + place + "[" + results +
              bits + " = device_load " + place;

      for (const Value &value : loaded)
         assign(value);
   }

   void wide_sum()
   {
      auto pair = [&] {
         return "[" + sized(false) + " " + sized(false) + "]64";
      };
      Value low = fresh(false), high = fresh(false);

      text += "[" + low.name + " " + high.name + "]64 = iadd " + pair() + ", " +
              pair() + ";";
      assign(low);
      assign(high);
   }

   void branch(unsigned depth)
   {
      const std::vector<Value> before = values;

      text += "if_icmp " + comparison() + condition() + " nest=1; then:;";
      statements(depth + 1);

      const std::vector<Value> first = std::exchange(values, before);

      text += "else:;";
      if (below(2))
         statements(depth + 1);

      text += "endif:;";
      for (unsigned i = 0; i < values.size(); i++) {
         if (first[i].name != values[i].name) {
            values[i] = define(values[i].half,
                               "phi " + first[i].name + ", " + values[i].name);
         }
      }
   }

   void loop(unsigned depth)
   {
      std::string trips =
         define(true, "bitop " + operand() + ", 3l table=8").name;
      const std::vector<Value> before = values;
      Value trip = fresh(true);

      text += "loop:;";
      size_t header = text.size();

      for (Value &value : values)
         value = fresh(value.half);

      const std::vector<Value> phis = values;

      statements(depth + 1);
      text += "if_icmp " + trip.name + ", " + trips +
              " cond=ueq nest=1; then:; break; else:; endif:;";

      const std::vector<Value> at_exit = values;

      statements(depth + 2);
      std::string next = define(true, "iadd " + trip.name + ", 1l").name;

      text += "endloop:;";
      text.insert(header, trip.name + " = phi 0l, " + next + ";");

      for (unsigned i = 0; i < values.size(); i++) {
         text.insert(header, phis[i].name + " = phi " + before[i].name + ", " +
                                values[i].name + ";");
      }

      values = at_exit;
   }

   void statements(unsigned depth)
   {
      for (unsigned i = 1 + below(depth ? 4 : 10); i > 0; i--) {
         unsigned kind = below(depth < 3 ? 9 : 7);

         if (kind < 3)
            assign(arithmetic(below(3) == 0));
         else if (kind < 5)
            assign(Value(any_value()));
         else if (kind == 5)
            vector();
         else if (kind == 6)
            wide_sum();
         else if (kind == 7)
            branch(depth);
         else
            loop(depth);
      }
   }

   std::mt19937 random;
   std::string text = "inputs;";
   std::vector<Value> values = {{"%1", false}, {"%2", false}, {"%3", false}};
   unsigned last = 3, recent_bias = 3;
};

class Random : public Pass {
 protected:
   void try_seeds(unsigned count, const std::function<void(unsigned)> &attempt)
   {
      if (const char *chosen = getenv("AGXC_SEEDS"))
         count = std::stoul(chosen);

      for (unsigned seed = 0; seed < count && !HasFailure(); seed++) {
         SCOPED_TRACE("seed " + std::to_string(seed));
         EXPECT_NO_THROW(attempt(seed));
      }
   }
};

TEST_F(Random, ExpressionsSurviveFolding)
{
   try_seeds(3000, [&](unsigned seed) {
      expect_same_outcome(Generator(seed).expression());
   });
}

TEST_F(Random, ProgramsSurviveAnyRegisterBudget)
{
   try_seeds(300, [&](unsigned seed) {
      settings.register_budget = 8 * (seed % 7);
      expect_same_outcome(Generator(seed).program());
   });
}

} // namespace
