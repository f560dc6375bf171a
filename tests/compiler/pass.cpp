/* SPDX-License-Identifier: MIT */

#include "pass.h"

#include <algorithm>
#include <random>
#include <regex.h>
#include <sstream>
#include <stdexcept>

namespace {

constexpr uint64_t MEMORY_ADDRESS = 0x1200000000;

class Pattern {
 public:
   explicit Pattern(const std::string &text)
   {
      if (regcomp(&compiled, text.c_str(), REG_EXTENDED | REG_NOSUB))
         throw std::runtime_error("bad pattern: " + text);
   }

   ~Pattern()
   {
      regfree(&compiled);
   }

   auto matcher() const
   {
      return [this](const std::string &line) {
         return regexec(&compiled, line.c_str(), 0, nullptr, 0) == 0;
      };
   }

 private:
   regex_t compiled;
};

/* Half of them are where carries, signs, shifts and denormals turn. */
uint32_t
awkward_word(std::mt19937 &random)
{
   static const uint32_t edges[] = {
      0,          1,          2,          7,          16,         31,
      32,         33,         127,        128,        255,        256,
      0x7fff,     0x8000,     0xffff,     0x10000,    0x3f800000, 0xbfc00000,
      0x7f800000, 0x7fffffff, 0x80000000, 0x80000001, 0xffff0000, 0xffffffff,
   };

   return random() % 2 ? edges[random() % std::size(edges)] : random();
}

/* A half is an export's operand, and a word has no suffix. */
std::vector<unsigned>
exported_halves(const Listing &program)
{
   std::vector<unsigned> halves;

   for (const std::string &line : program.lines) {
      size_t field = line.find(" half=");
      if (line.rfind("export", 0) != 0)
         continue;

      halves.push_back(std::stoul(line.substr(field + 6)));
      if (isdigit(line[field - 1]))
         halves.push_back(halves.back() + 1);
   }

   return halves;
}

} // namespace

Lanes
lanes_of(const std::function<uint32_t(unsigned)> &value)
{
   Lanes lanes;
   for (unsigned lane = 0; lane < lanes.size(); lane++)
      lanes[lane] = value(lane);

   return lanes;
}

std::string
for_each(int first, int last, const std::string &text)
{
   int step = first <= last ? 1 : -1;
   std::string all;

   for (int number = first; number != last + step; number += step) {
      for (const char *at = text.c_str(); *at;) {
         char *end = const_cast<char *>(at) + 1;

         if (*at != '$')
            all += *at;
         else if (*end == '+' || *end == '-')
            all += std::to_string(number + strtol(end, &end, 10));
         else
            all += std::to_string(number);

         at = end;
      }
   }

   return all;
}

Listing::Listing(const std::string &text)
{
   std::istringstream stream(text);

   for (std::string line; std::getline(stream >> std::ws, line);)
      lines.push_back(line);
}

unsigned
Listing::count(const std::string &pattern) const
{
   return std::count_if(lines.begin(), lines.end(), Pattern(pattern).matcher());
}

unsigned
Listing::place(const std::string &pattern) const
{
   auto found =
      std::find_if(lines.begin(), lines.end(), Pattern(pattern).matcher());

   EXPECT_TRUE(found != lines.end()) << "no line has " << pattern << *this;
   return found - lines.begin();
}

Listing
Listing::without(const std::string &pattern) const
{
   Listing rest("");

   std::remove_copy_if(lines.begin(), lines.end(),
                       std::back_inserter(rest.lines),
                       Pattern(pattern).matcher());
   return rest;
}

Listing
Listing::between(const std::string &start, const std::string &end) const
{
   auto first =
      lines.begin() + std::min<size_t>(place(start) + 1, lines.size());
   Listing part("");

   part.lines.assign(first,
                     std::find_if(first, lines.end(), Pattern(end).matcher()));
   return part;
}

std::string
Listing::opcodes() const
{
   std::string all;

   for (const std::string &line : without("^entry:|preload|export").lines) {
      size_t equals = line.find(" = ");
      size_t start = equals == line.npos ? 0 : equals + 3;

      all += all.empty() ? "" : " ";
      all += line.substr(start, line.find(' ', start) - start);
   }

   return all;
}

std::string
Listing::text() const
{
   std::string all;

   for (const std::string &line : without("^entry:$").lines)
      all += (all.empty() ? "" : "; ") + line;

   return all;
}

std::ostream &
operator<<(std::ostream &out, const Listing &listing)
{
   for (const std::string &line : listing.lines)
      out << "\n   " << line;

   return out;
}

Lanes
Outcome::word(unsigned reg) const
{
   return lanes_of([&](unsigned lane) {
      return halves.at(2 * reg)[lane] | halves.at(2 * reg + 1)[lane] << 16;
   });
}

Pass::Pass() : uniforms(8), memory(1024)
{
   std::mt19937 random(1);

   for (unsigned reg = 1; reg <= 3; reg++)
      inputs[reg] = lanes_of([&](unsigned) { return awkward_word(random); });

   std::generate(memory.begin(), memory.end(), std::ref(random));
   std::generate(uniforms.begin(), uniforms.end(), std::ref(random));
   uniforms[0] = uint32_t(MEMORY_ADDRESS);
   uniforms[1] = MEMORY_ADDRESS >> 32;

   settings.workgroup_size = AGXC_SIM_LANES;
   settings.reserved_uniforms = 2 * uniforms.size();
   settings.has_scratch = settings.promote_constants = true;
}

std::string
Pass::expand(std::string text)
{
   if (text.rfind("inputs", 0) == 0) {
      text.replace(0, 6,
                   "%1 = preload half=2; %2 = preload half=4; "
                   "%3 = preload half=6");
   }

   std::replace(text.begin(), text.end(), ';', '\n');
   return text.find("entry:") == text.npos ? "entry:\n" + text : text;
}

void
Pass::start()
{
   shim.reset(shim_create(&settings));
}

void
Pass::require(bool succeeded) const
{
   if (!succeeded)
      throw std::runtime_error(shim_error(shim.get()));
}

void
Pass::parse(const std::string &text)
{
   start();
   require(shim_parse(shim.get(), expand(text).c_str()));
   require(shim_validate(shim.get()));
}

Listing
Pass::program() const
{
   return Listing(shim_print(shim.get()));
}

Listing
Pass::preamble() const
{
   return Listing(shim_print_preamble(shim.get()));
}

shim_info
Pass::info() const
{
   return shim_describe(shim.get());
}

Listing
Pass::after(const char *pass, const std::string &text)
{
   return after(pass, pass, text);
}

Listing
Pass::after(const char *first, const char *last, const std::string &text)
{
   parse(text);
   require(shim_run(shim.get(), first, last));
   return program();
}

std::string
Pass::refusal(const std::string &text, const char *first)
{
   start();

   bool compiled = shim_parse(shim.get(), expand(text).c_str()) &&
                   shim_validate(shim.get()) &&
                   shim_run(shim.get(), first, "emit");

   return compiled ? "" : shim_error(shim.get());
}

Outcome
Pass::run(const std::string &text, const char *first)
{
   after(first, "emit", text);
   return simulate();
}

Outcome
Pass::simulate()
{
   struct Registers {
      const std::map<unsigned, Lanes> &first;
      agxc_sim_registers last;
   } registers = {inputs, {}};

   Outcome outcome = {{}, memory};
   agxc_sim_region region = {MEMORY_ADDRESS, 4 * memory.size(),
                             outcome.memory.data(), false};
   agxc_sim_launch launch = {};

   launch.grid[0] = launch.local[0] = AGXC_SIM_LANES;
   launch.shared_bytes = 1024;
   launch.regions = &region;
   launch.region_count = 1;
   launch.uniforms = uniforms.data();
   launch.uniform_halves = 2 * uniforms.size();
   launch.soft_fault = settings.soft_fault;
   launch.ignore_hazards = ignore_hazards;
   launch.step_limit = 1000000;
   launch.model_cycles = true;
   launch.environment.data = &registers;

   launch.environment.preload = [](auto site, agxc_sim_registers *file) {
      for (auto &[reg, lanes] : static_cast<Registers *>(site->data)->first) {
         for (unsigned half = 2 * reg; half < 2 * reg + 2; half++) {
            file->written[half] = ~0u;
            for (unsigned lane = 0; lane < lanes.size(); lane++)
               file->value[half][lane] = lanes[lane] >> (half % 2 * 16);
         }
      }
   };

   launch.environment.exports = [](auto site, auto file) {
      static_cast<Registers *>(site->data)->last = *file;
   };

   agxc_sim_binary binary = shim_binary(shim.get());
   agxc_error error = {};
   agxc_sim_program *loaded = agxc_sim_load(&binary, &error);

   EXPECT_TRUE(loaded && agxc_sim_run(loaded, &launch, &result, &error))
      << error.message << program();
   agxc_sim_free(loaded);

   for (unsigned half : exported_halves(program())) {
      EXPECT_EQ(registers.last.written[half], ~0u) << "half " << half;
      outcome.halves[half] = lanes_of(
         [&](unsigned lane) { return registers.last.value[half][lane]; });
   }

   return outcome;
}

void
Pass::expect_same_outcome(const std::string &text)
{
   const shim_settings chosen = settings;

   settings.register_budget = 0;
   settings.wait_early = true;
   settings.disable = "hoist,schedule,cache_hints,skip_inactive";
   Outcome plain = run(text);

   settings = chosen;
   Outcome optimized = run(text, "optimize");

   EXPECT_TRUE(!plain.halves.empty() || plain.memory != memory)
      << "the program does nothing";
   EXPECT_EQ(optimized.halves, plain.halves)
      << Listing(expand(text)) << "\nbecame" << program();
   EXPECT_TRUE(optimized.memory == plain.memory)
      << Listing(expand(text)) << "\nbecame" << program();
}
