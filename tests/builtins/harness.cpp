/* SPDX-License-Identifier: MIT */

#include "harness.h"

#include <map>
#include <random>
#include <stdexcept>

namespace {

constexpr uint64_t RECORDS = 0x7800000000;

void
log_access(const agxc_sim_site *site, const agxc_sim_access *access)
{
   if (access->space != AGXC_SIM_DEVICE)
      return;

   for (Buffer *buffer : *static_cast<std::vector<Buffer *> *>(site->data)) {
      uint64_t offset = access->address - buffer->address;
      if (offset >= buffer->bytes.size())
         continue;

      Bytes &counts =
         access->kind == AGXC_SIM_LOAD ? buffer->loads : buffer->stores;

      for (uint64_t i = offset; i < offset + access->size; ++i)
         counts.at(i) += counts.at(i) < UINT8_MAX;

      buffer->wide_bytes += access->size == 16 ? 16 : 0;
   }
}

std::shared_ptr<agxc_sim_program>
own(agxc_sim_program *program, const agxc_error &error)
{
   if (!program)
      throw std::runtime_error(error.message);

   return {program, agxc_sim_free};
}

} // namespace

Bytes
random_bytes(size_t size, unsigned seed)
{
   std::minstd_rand generator(seed + 1);
   Bytes bytes(size);

   for (uint8_t &byte : bytes)
      byte = generator() >> 13;

   return bytes;
}

uint64_t
element(const void *array, unsigned bit_size, size_t index)
{
   uint64_t value = 0;

   memcpy(&value, static_cast<const uint8_t *>(array) + index * bit_size / 8,
          bit_size / 8);
   return value;
}

void
set_element(void *array, unsigned bit_size, size_t index, uint64_t value)
{
   memcpy(static_cast<uint8_t *>(array) + index * bit_size / 8, &value,
          bit_size / 8);
}

Buffer::Buffer(uint64_t address, Bytes contents)
    : address(address), bytes(std::move(contents)), loads(bytes.size()),
      stores(bytes.size())
{
}

Program::Program(agxc_kernel *compiled, const agxc_error &error)
    : kernel(compiled, agxc_free_kernel)
{
   if (!compiled)
      throw std::runtime_error(error.message);

   agxc_error load_error;
   program = own(test_load(compiled, &load_error), load_error);
}

Program::Program(const test_operation &operation)
{
   agxc_error error;
   *this = Program(test_compile(&operation, &error), error);
}

Program::Program(const agxc_sim_binary &binary)
{
   agxc_error error;
   program = own(agxc_sim_load(&binary, &error), error);
}

const Program &
Program::builtin(const std::string &name)
{
   static std::map<std::string, Program> cache;

   if (!cache.count(name)) {
      agxc_error error;
      cache.emplace(name,
                    Program(agxc_compile_builtin(name.c_str(), &error), error));
   }

   return cache.at(name);
}

uint64_t
Program::run(const agxc_dispatch &dispatch,
             const std::vector<Buffer *> &buffers, agxc_sim_launch launch) const
{
   std::vector<Buffer *> logged = buffers;
   std::vector<agxc_sim_region> regions;

   regions.reserve(buffers.size());
   for (Buffer *buffer : buffers) {
      regions.push_back(
         {buffer->address, buffer->bytes.size(), buffer->bytes.data(), false});
   }

   if (!launch.environment.data && launch.host_threads <= 1) {
      launch.environment.data = &logged;
      launch.environment.access = log_access;
   }

   memcpy(launch.grid, dispatch.grid, sizeof(launch.grid));
   memcpy(launch.local, dispatch.workgroup_size, sizeof(launch.local));
   launch.uniforms = dispatch.arguments;
   launch.uniform_halves = (dispatch.argument_size + 1) / 2;
   launch.regions = regions.data();
   launch.region_count = regions.size();
   launch.shared_bytes = kernel ? kernel->threadgroup_size : 0;
   launch.step_limit = 1000000;

   agxc_sim_result result;
   agxc_error error;

   if (!agxc_sim_run(program.get(), &launch, &result, &error))
      throw std::runtime_error(error.message);

   return result.steps;
}

void
Program::run(std::vector<test_record> &records, Buffer &memory,
             test_space generic_space, const agxc_sim_launch &launch) const
{
   Buffer table(RECORDS, Bytes(records.size() * sizeof(test_record)));
   agxc_dispatch dispatch =
      make_dispatch(records.size(), {RECORDS, memory.address},
                    {uint8_t(generic_space), 0, 0, 0});

   dispatch.workgroup_size[0] = kernel->workgroup_size[0];
   memcpy(table.bytes.data(), records.data(), table.bytes.size());
   run(dispatch, {&table, &memory}, launch);
   memcpy(records.data(), table.bytes.data(), table.bytes.size());
}

uint64_t
run_plan(const agxc_plan &plan, const std::vector<Buffer *> &buffers)
{
   agxc_dispatch dispatch;
   uint64_t steps = 0;

   for (uint64_t i = 0; agxc_plan_dispatch(&plan, i, &dispatch); ++i) {
      const Program &program = Program::builtin(plan.builtin.name);

      EXPECT_EQ(dispatch.argument_size, program.kernel->argument_block_size);
      EXPECT_EQ(dispatch.workgroup_size[0], program.kernel->workgroup_size[0]);
      steps += program.run(dispatch, buffers);
   }

   return steps;
}

agxc_dispatch
make_dispatch(uint32_t threads, const std::vector<uint64_t> &values,
              const Bytes &more)
{
   agxc_dispatch dispatch = {{threads, 1, 1}, {32, 1, 1}, {}, 0};
   size_t size = values.size() * sizeof(uint64_t);

   memcpy(dispatch.arguments, values.data(), size);
   std::copy(more.begin(), more.end(), dispatch.arguments + size);
   dispatch.argument_size = size + more.size();
   return dispatch;
}

testing::AssertionResult
written_once(const Buffer &buffer, const Bytes &expected, const Bytes &written)
{
   for (size_t i = 0; i < buffer.bytes.size(); ++i) {
      if (buffer.bytes[i] != expected[i] || buffer.stores[i] != written[i] ||
          buffer.loads[i]) {
         return testing::AssertionFailure()
                << "byte " << i << " is " << +buffer.bytes[i] << " after "
                << +buffer.loads[i] << " loads and " << +buffer.stores[i]
                << " stores; expected " << +expected[i] << " after "
                << +written[i] << " stores";
      }
   }

   return testing::AssertionSuccess();
}

testing::AssertionResult
read_only_within(const Buffer &buffer, const Bytes &allowed)
{
   for (size_t i = 0; i < buffer.bytes.size(); ++i) {
      if (buffer.stores[i] || (buffer.loads[i] && !allowed[i]))
         return testing::AssertionFailure()
                << "source byte " << i << " touched";
   }

   return testing::AssertionSuccess();
}

Bytes
range_mask(size_t total, size_t offset, size_t size)
{
   Bytes mask(total);

   std::fill_n(mask.data() + offset, size, 1);
   return mask;
}

std::vector<test_space>
targets_of(test_space space)
{
   if (space == TEST_GENERIC)
      return {TEST_GLOBAL, TEST_LOCAL, TEST_PRIVATE};

   return {space};
}
