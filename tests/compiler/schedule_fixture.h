/* SPDX-License-Identifier: MIT */

/* What the tests of the scheduler's parts share. Times are in ticks, which are
 * tenths of a cycle, and come from docs/timing.md:
 *
 *                     issue   latency
 *    fadd, iadd         10       22
 *    icmpsel            10       47
 *    rcp                10       65, and holds its pipe for 60
 *    local_load         20      900
 *    device_load        20     4000
 */

#pragma once

#include <algorithm>
#include <random>

#include "pass.h"
#include "schedule_shim.h"

inline std::string
repeat(int count, const std::string &text)
{
   return count ? for_each(1, count, text) : "";
}

/* Additions that depend on nothing and that nothing depends on */
inline std::string
adds(int count)
{
   return repeat(count, "%? = fadd %1, %2;");
}

/* Each of these is one instruction, with its semicolon. */

inline std::string
device_load(const std::string &result, const std::string &index = "%1",
            const std::string &flags = "")
{
   return result + " = device_load [u0]64, " + index + " format=i32 mask=x " +
          flags + ";";
}

inline std::string
local_load(const std::string &result, const std::string &address = "%1l")
{
   return result + " = local_load " + address + ", 0l format=i32 mask=x;";
}

inline std::string
local_store(const std::string &value)
{
   return "local_store " + value + ", 0l, 0l format=i32 mask=x;";
}

inline std::string
use(const std::string &value)
{
   return "%? = fadd " + value + ", %1;";
}

/* The body is a block of its own, which follows the one before the loop. */
inline std::string
in_loop(const std::string &body)
{
   return "loop:;" + body +
          "if_icmp %1, 0 nest=1; then:; break; else:; endif:; endloop:;";
}

class SchedulerPart : public Pass {
 protected:
   static constexpr int FIRST_UNNAMED = 600;

   /* %1 to %3 are live throughout, which is 6 halves. Each %? is a new value.
    */
   void read(const std::string &body)
   {
      std::string text = "inputs;";
      int unnamed = FIRST_UNNAMED;

      for (char c : body)
         text += c == '?' ? std::to_string(unnamed++) : std::string(1, c);

      parse(text + "export %1 half=2; export %2 half=4; export %3 half=6");
      shim_set_shader(shim.get(), shader);
   }

   /* Each instruction's first result, or 0, in their present order */
   std::vector<int> results() const
   {
      std::vector<int> values;

      for (const std::string &line : program().lines) {
         if (line.find(':') != line.npos || line.find(" half=") != line.npos)
            continue;

         values.push_back(line.find(" = ") == line.npos
                             ? 0
                             : std::stoi(line.substr(line.find('%') + 1)));
      }

      return values;
   }

   /* How many instructions come before the one that defines a value */
   int place(int value) const
   {
      std::vector<int> values = results();
      return std::find(values.begin(), values.end(), value) - values.begin();
   }

   shim_shader shader = {};
};

/* A block of arithmetic, loads and stores, on words and halves. */
struct RandomBlock {
   struct Instr {
      std::vector<int> results, sources;
      bool is_store;
   };

   RandomBlock(unsigned seed, unsigned length, bool use_all) : random(seed)
   {
      while (instrs.size() < length)
         add_instr();

      for (int value = 4; use_all && value < int(sizes.size()); value++) {
         if (!used[value]) {
            instrs.push_back({{}, {value}, true});
            text += "local_store %" + std::to_string(value) +
                    "l, 0l, 0l format=i16 mask=x;";
         }
      }
   }

   std::string text;
   std::vector<Instr> instrs;

   /* By value, in halves */
   std::vector<int> sizes = {0, 2, 2, 2};

 private:
   std::string source(bool low_half = false)
   {
      int value = 1 + random() % (sizes.size() - 1);

      if (used[value] || random() % 2)
         value = sizes.size() - 1 - random() % 3;

      used[value] = true;
      instrs.back().sources.push_back(value);
      return "%" + std::to_string(value) +
             (low_half || sizes[value] == 1 ? "l" : "");
   }

   std::string result(int size)
   {
      instrs.back().results.push_back(sizes.size());
      sizes.push_back(size);
      return "%" + std::to_string(sizes.size() - 1) + (size == 1 ? "l" : "");
   }

   void add_instr()
   {
      unsigned kind = random() % 8;

      instrs.push_back({{}, {}, kind == 0});

      if (kind == 0) {
         text += "local_store " + source(true) + ", 0l, 0l format=i16 mask=x;";
      } else if (kind < 3) {
         std::string index = source(), first = result(2), second = result(2);

         text += "[" + first + " " + second + "]32 = device_load [u0]64, " +
                 index + " format=i32 mask=xy +invariant;";
      } else {
         std::string a = source(), b = kind == 3 ? "1" : source();

         text += result(1 + random() % 2) + " = iadd " + a + ", " + b + ";";
      }
   }

   std::mt19937 random;
   std::map<int, bool> used;
};
