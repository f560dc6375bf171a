/* SPDX-License-Identifier: MIT */

/* Every thread hits one word. Whichever order they win in, the values that they
 * saw must join up into one chain, from the first contents to the last.
 */

#include <map>
#include <set>

#include "half_reference.h"

namespace {

constexpr unsigned THREADS = 72;

const std::vector<std::string> &
orderings()
{
   static const std::vector<std::string> names = {
      "relaxed", "acquire", "release", "acq_rel", "seq_cst"};
   return names;
}

struct Atomic {
   std::string op;
   unsigned bit_size;

   bool is_float() const
   {
      return op[0] == 'f';
   }

   test_operation operation(const std::string &name) const
   {
      test_shape shape = {bit_size, 1};
      test_shape second = op == "cmpxchg" ? shape : test_shape{};

      return {name.c_str(), shape, {shape, second}, shape};
   }

   std::string name(const std::string &ordering) const
   {
      return op == "cmpxchg" ? "agxc_spmd_cmpxchg_" + ordering + "_relaxed"
                             : "agxc_spmd_atomic_" + op + "_" + ordering;
   }

   uint64_t read(const void *array, size_t index = 0) const
   {
      uint64_t bits = element(array, bit_size, index);
      return is_float() ? canonical(bits, bit_size) : bits;
   }
};

std::vector<Atomic>
every_atomic(unsigned bit_size)
{
   std::vector<Atomic> atomics;

   for (const char *op :
        {"xchg", "add", "sub", "and", "nand", "or", "xor", "min", "max", "umin",
         "umax", "cmpxchg", "fadd", "fsub", "fmin", "fmax"}) {
      if (bit_size > 8 || op[0] != 'f')
         atomics.push_back({op, bit_size});
   }

   return atomics;
}

double
apply_float(const std::string &op, double a, double b)
{
   if (op == "fadd" || op == "fsub")
      return op == "fadd" ? a + b : a - b;

   /* IEEE 754's minimumNumber and maximumNumber, which put -0 below +0 */
   if (a == b)
      return std::signbit(a) == (op == "fmin") ? a : b;

   return op == "fmin" ? std::fmin(a, b) : std::fmax(a, b);
}

uint64_t
apply(const Atomic &atomic, uint64_t a, const test_record &record)
{
   unsigned bits = atomic.bit_size;
   uint64_t b = atomic.read(record.operands[0]), sign = 1ULL << (bits - 1);

   if (atomic.is_float()) {
      return float_bits(apply_float(atomic.op, float_element(&a, bits, 0),
                                    float_element(&b, bits, 0)),
                        bits);
   }

   const std::map<std::string, uint64_t> results = {
      {"xchg", b},
      {"add", a + b},
      {"sub", a - b},
      {"and", a & b},
      {"nand", ~(a & b)},
      {"or", a | b},
      {"xor", a ^ b},
      {"min", std::min(a ^ sign, b ^ sign) ^ sign},
      {"max", std::max(a ^ sign, b ^ sign) ^ sign},
      {"umin", std::min(a, b)},
      {"umax", std::max(a, b)},
      {"cmpxchg", a == b ? atomic.read(record.operands[1]) : a},
   };

   return results.at(atomic.op) & (sign * 2 - 1);
}

/* Whether the steps can all be taken in turn, from `first` to `last`: by Euler,
 * if they are connected and each value is left as often as it is reached.
 */
bool
form_a_chain(const std::multimap<uint64_t, uint64_t> &steps, uint64_t first,
             uint64_t last)
{
   std::multiset<uint64_t> left = {last}, reached = {first};
   std::set<uint64_t> connected = {first};

   for (auto [from, to] : steps) {
      left.insert(from);
      reached.insert(to);
   }

   for (size_t size = 0; size < connected.size();) {
      size = connected.size();
      for (auto [from, to] : steps) {
         if (connected.count(from))
            connected.insert(to);
      }
   }

   return left == reached &&
          connected == std::set<uint64_t>(left.begin(), left.end());
}

/* Round 0 has ordinary floats, round 1 zeroes, and round 2 also NaNs. */
uint64_t
make_operand(const Atomic &atomic, unsigned round, unsigned seed)
{
   uint64_t bits = element(random_bytes(8, seed * 977).data(), 64, 0);

   if (atomic.op == "cmpxchg")
      return bits % 3 * 0x7f7f7f7f;

   if (!atomic.is_float())
      return bits;

   const double specials[] = {0.0, -0.0, NAN, INFINITY, -1.5};
   return float_bits(round ? specials[bits % (round == 1 ? 2 : 5)]
                           : (double(bits % 2001) - 1000) / 7,
                     atomic.bit_size);
}

void
contend(const Program &program, const Atomic &atomic, test_space target,
        unsigned round, unsigned threads, const agxc_sim_launch &launch = {})
{
   unsigned bits = atomic.bit_size, values = 32 / bits;
   Buffer memory(DST, random_bytes(TEST_MEMORY_BYTES, 8));
   std::vector<test_record> records(threads);

   for (unsigned i = 0; i < values; ++i)
      set_element(&memory.bytes[8], bits, i,
                  make_operand(atomic, round, i + 2));

   for (unsigned i = 0; i < threads; ++i) {
      records[i].pointer = 8 + i % values * bits / 8;
      set_element(records[i].operands[0], bits, 0,
                  make_operand(atomic, round, 10 + i));
      set_element(records[i].operands[1], bits, 0,
                  make_operand(atomic, round, 5000 + i));
   }

   Bytes before = memory.bytes;
   program.run(records, memory, target, launch);

   for (unsigned value = 0; value < values; ++value) {
      std::multimap<uint64_t, uint64_t> steps;

      for (unsigned i = value; i < threads; i += values) {
         uint64_t seen = atomic.read(records[i].result);
         steps.emplace(seen, apply(atomic, seen, records[i]));
      }

      EXPECT_TRUE(form_a_chain(steps, atomic.read(&before[8], value),
                               atomic.read(&memory.bytes[8], value)))
         << atomic.op << " of " << bits << " bits in space " << target
         << ", round " << round;
   }

   std::copy_n(&memory.bytes[8], 4, &before[8]);
   EXPECT_EQ(memory.bytes, before) << "a neighbouring word changed";
}

void
check_atomic(const Atomic &atomic, test_space space,
             const std::string &ordering)
{
   std::string name = atomic.name(ordering);
   test_operation operation = atomic.operation(name);

   operation.space = space;
   operation.threads = THREADS;

   const Program program(operation);

   for (test_space target : targets_of(space)) {
      for (unsigned round = 0; target != TEST_PRIVATE && round < 3; ++round)
         contend(program, atomic, target, round, THREADS);
   }
}

/* One thread's fences (F) and atomics (A), with runs of each as one letter */
std::string
events_of(const test_operation &operation)
{
   std::string events;
   std::vector<test_record> records(1);
   Buffer memory(DST, Bytes(4));
   agxc_sim_launch launch = {};

   launch.environment.data = &events;
   launch.environment.access = [](auto *site, const agxc_sim_access *access) {
      if (access->kind == AGXC_SIM_ATOMIC)
         *static_cast<std::string *>(site->data) += 'A';
   };
   launch.environment.effect = [](auto *site, const agxc_sim_effect *effect) {
      if (effect->kind == AGXC_SIM_EFFECT_FENCE)
         *static_cast<std::string *>(site->data) += 'F';
   };

   Program(operation).run(records, memory, TEST_GLOBAL, launch);
   events.erase(std::unique(events.begin(), events.end()), events.end());
   return events;
}

void
check_fences(const Atomic &atomic)
{
   const char *expected[] = {"A", "AF", "FA", "FAF", "FAF"};

   for (size_t i = 0; i < orderings().size(); ++i) {
      std::string name = atomic.name(orderings()[i]);
      EXPECT_EQ(events_of(atomic.operation(name)), expected[i]) << name;
   }
}

TEST(Chain, NoticesALostUpdate)
{
   EXPECT_TRUE(form_a_chain({{0, 1}, {1, 1}, {1, 3}}, 0, 3));
   EXPECT_FALSE(form_a_chain({{0, 1}, {0, 2}}, 0, 2));
   EXPECT_FALSE(form_a_chain({{0, 1}, {7, 7}}, 0, 1));
}

TEST(Atomics, EveryOperationWithAllLanesContending)
{
   for (const Atomic &atomic : every_atomic(32)) {
      check_atomic(atomic, TEST_GLOBAL, "relaxed");
      check_atomic(atomic, TEST_LOCAL, "acq_rel");
   }
}

TEST(Atomics, NarrowAndGeneric)
{
   check_atomic({"min", 8}, TEST_GLOBAL, "relaxed");
   check_atomic({"cmpxchg", 8}, TEST_LOCAL, "acquire");
   check_atomic({"fadd", 16}, TEST_GENERIC, "release");
   check_atomic({"sub", 32}, TEST_GENERIC, "seq_cst");
}

TEST(AtomicsLong, EveryOperationSizeAndSpace)
{
   unsigned turn = 0;

   for (unsigned bit_size : {8, 16, 32}) {
      for (const Atomic &atomic : every_atomic(bit_size)) {
         for (test_space space : {TEST_GLOBAL, TEST_LOCAL, TEST_GENERIC})
            check_atomic(atomic, space, orderings()[turn++ % 5]);
      }
   }
}

TEST(Atomics, LoopsFinishWhenWorkgroupsRace)
{
   Atomic atomic = {"fadd", 32};
   std::string name = atomic.name("relaxed");
   test_operation operation = atomic.operation(name);
   agxc_sim_launch launch = {};

   operation.threads = 32;
   launch.host_threads = 4;
   contend(Program(operation), atomic, TEST_GLOBAL, 0, 1024, launch);
}

TEST(Orderings, PutFencesOnTheRightSides)
{
   check_fences({"add", 32});
   check_fences({"nand", 32});
   check_fences({"cmpxchg", 32});
}

TEST(OrderingsLong, OfEveryOperation)
{
   for (const Atomic &atomic : every_atomic(32))
      check_fences(atomic);
}

TEST(Orderings, OfAFailedExchangeCountToo)
{
   const Atomic atomic = {"cmpxchg", 32};
   const std::map<std::string, std::string> expected = {
      {"agxc_spmd_cmpxchg_relaxed_acquire", "AF"},
      {"agxc_spmd_cmpxchg_release_acquire", "FAF"},
      {"agxc_spmd_cmpxchg_relaxed_seq_cst", "FAF"},
   };

   for (const auto &[name, events] : expected)
      EXPECT_EQ(events_of(atomic.operation(name)), events) << name;
}

TEST(Orderings, OfFences)
{
   for (const std::string &ordering : orderings()) {
      std::string name = "agxc_spmd_fence_" + ordering;
      EXPECT_EQ(events_of({name.c_str()}), ordering == "relaxed" ? "" : "F");
   }
}

} // namespace
