/* SPDX-License-Identifier: MIT */

/* What the tests of the allocator's choices share. The symbolic checker judges
 * each allocation, so they need only ask how good it is. Their texts have a few
 * abbreviations:
 *
 *    %4 in 8             a preload from half 8
 *    %4 = new            a threadgroup load, which may be of a group
 *    %4 = fetch          a device load, likewise
 *    keep %4             a threadgroup store, likewise
 *    if                  starts a branch, up to its `then:`
 *    leave               may leave the loop
 *    until               may leave the loop, and ends it
 */

#pragma once

#include <algorithm>
#include <random>
#include <sstream>

#include "pass.h"
#include "regalloc_shim.h"

/* Has this many words live at once, from %`first` on, and then none of them. */
inline std::string
crowd(int words, int first = 200)
{
   return for_each(first, first + words - 1, "%$ = new;") +
          for_each(first, first + words - 1, "keep %$;");
}

inline std::string
value_name(int number, int halves)
{
   return "%" + std::to_string(number) + (halves == 1 ? "l" : "");
}

/* Words from %100 on, preloaded into these registers, around `middle` */
inline std::string
occupying(const std::vector<int> &registers, const std::string &middle)
{
   std::string before, after;

   for (int reg : registers) {
      before +=
         value_name(100 + reg, 2) + " in " + std::to_string(2 * reg) + ";";
      after += "keep " + value_name(100 + reg, 2) + ";";
   }

   return before + middle + ";" + after;
}

class Allocator : public Pass {
 protected:
   struct Placement {
      std::string text;
      const char *reg;
      unsigned moves;
   };

   void read(const std::string &text)
   {
      std::istringstream lines(text);
      std::string full;

      for (std::string line; std::getline(lines >> std::ws, line, ';');)
         full += written_out(line) + ";";

      parse(full);
      require(shim_eliminate_dead_code(shim.get()));
   }

   /* Moves that have nothing to do are gone, and the others are bitops. */
   Listing allocate(const std::string &text)
   {
      read(text);
      if (tight)
         shim_use_tight_registers(shim.get());

      require(shim_run(shim.get(), "allocate", "lower_moves"));
      return program();
   }

   unsigned moves(const std::string &text)
   {
      return allocate(text).count("bitop");
   }

   /* The first register that a value's `new` or `fetch` writes */
   std::string register_of(int value) const
   {
      return first_register("= (local_load |device_load [^,]*, )" +
                            std::to_string(value) + "l?[, ]");
   }

   /* The first register in the first line that matches */
   std::string first_register(const std::string &pattern) const
   {
      Listing listing = program();
      const std::string &line = listing.lines.at(listing.place(pattern));
      size_t start =
         line[0] == 'r' ? 0 : line.find('r', line.find_first_of(" ["));

      return line.substr(start, line.find_first_of(" ,]", start) - start);
   }

   /* Each case says where %10 goes, and how many moves there are. */
   void expect_placements(const std::vector<Placement> &cases)
   {
      for (const Placement &c : cases) {
         EXPECT_EQ(moves(c.text), c.moves) << c.text << program();
         EXPECT_EQ(register_of(10), c.reg) << c.text << program();
      }
   }

   bool tight = false;

 private:
   static std::string access(const std::string &operand)
   {
      size_t count = 1 + std::count(operand.begin(), operand.end(), ' ');
      bool halves = operand.find_first_of("lh") != operand.npos;

      return (halves ? " format=i16 mask=" : " format=i32 mask=") +
             std::string("xyzw", count);
   }

   static std::string written_out(const std::string &line)
   {
      const std::string branch = "if_icmp u2, 0 nest=1; then:";
      size_t in = line.find(" in "), equals = line.find(" = ");

      if (line == "if")
         return branch;
      if (line == "leave" || line == "until")
         return branch + "; break; else:; endif:" +
                (line == "until" ? "; endloop:" : "");
      if (line.rfind("keep ", 0) == 0)
         return "local_store " + line.substr(5) + ", 0l, 0l" +
                access(line.substr(5));
      if (in != line.npos)
         return line.substr(0, in) + " = preload half=" + line.substr(in + 4);
      if (equals == line.npos)
         return line;

      std::string results = line.substr(0, equals),
                  op = line.substr(equals + 3);
      std::string tag =
         std::to_string(std::stoi(line.substr(line.find('%') + 1)));

      if (op == "new")
         op = "local_load " + tag + "l, 0l";
      else if (op == "fetch")
         op = "device_load [u0]64, " + tag;
      else
         return line;

      return results + " = " + op + access(results) + " +volatile";
   }
};
