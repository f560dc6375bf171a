/* SPDX-License-Identifier: MIT */

/* The host's side of docs/standalone-abi.md, on the simulator. */

#include "kernel/run.h"

#include <stdio.h>

#include "support/fail.h"
#include "util/ralloc.h"
#include "util/u_math.h"

/* The drivers leave the lowest 64 GiB unmapped. Regions lie that far apart, so
 * that no 32-bit index into one can reach another.
 */
#define REGION_SPACING       ((uint64_t)1 << 36)
#define ARGUMENT_ADDRESS     AGXC_ARGUMENT_BLOCK_ADDRESS
#define CONSTANT_ADDRESS     (2 * REGION_SPACING)
#define FIRST_BINDING_REGION 16

/* Enough for OpenCL's widest type, long16 */
#define LOCAL_MEMORY_ALIGNMENT 128

struct dispatch {
   const struct agxc_kernel *kernel;
   const struct agxc_launch *launch;
   struct agxc_sim_launch sim;
   uint8_t *block;

   /* NULL in the simulator, which has addresses of its own */
   const struct agxc_addresses *addresses;
};

uint64_t
agxc_binding_address(unsigned index)
{
   return ((uint64_t)FIRST_BINDING_REGION + index) * REGION_SPACING;
}

struct agxc_slot_name
agxc_name_slot(struct agxc_slot slot)
{
   struct agxc_slot_name name;
   char *end = name.text;

   if (slot.set)
      end += sprintf(end, "%u.", slot.set);

   end += sprintf(end, "%u", slot.index);

   if (slot.element)
      sprintf(end, "[%u]", slot.element);

   return name;
}

bool
agxc_settle_workgroup_size(uint32_t size[3], const uint32_t asked[3],
                           struct agxc_error *error)
{
   bool has_own = size[0];
   double threads = 1;

   if (!has_own && !asked[0])
      return agxc_fail(error, "the kernel needs a workgroup size");

   for (unsigned axis = 0; axis < 3; ++axis) {
      if (!has_own) {
         size[axis] = MAX2(asked[axis], 1);
      } else if (asked[0] && size[axis] != MAX2(asked[axis], 1)) {
         return agxc_fail(error,
                          "the shader fixes its workgroup size at %u,%u,%u",
                          size[0], size[1], size[2]);
      }

      threads *= size[axis];
   }

   return (threads >= 1 && threads <= AGXC_SIM_MAX_WORKGROUP) ||
          agxc_fail(error, "a workgroup has 1 to %u threads, not %u,%u,%u",
                    AGXC_SIM_MAX_WORKGROUP, size[0], size[1], size[2]);
}

static bool
set_grid(struct dispatch *dispatch, struct agxc_error *error)
{
   struct agxc_sim_launch *sim = &dispatch->sim;

   memcpy(sim->local, dispatch->kernel->workgroup_size, sizeof(sim->local));
   if (!agxc_settle_workgroup_size(sim->local, dispatch->launch->workgroup_size,
                                   error))
      return false;

   for (unsigned axis = 0; axis < 3; ++axis) {
      uint64_t threads =
         (uint64_t)MAX2(dispatch->launch->groups[axis], 1) * sim->local[axis];

      if (threads > UINT32_MAX)
         return agxc_fail(error,
                          "the grid has 2^32 threads or more on an axis");

      sim->grid[axis] = threads;
   }

   return true;
}

static uint32_t
count_dimensions(const struct dispatch *dispatch)
{
   uint32_t count = 3;

   while (count > 1 && !dispatch->launch->groups[count - 1] &&
          dispatch->sim.local[count - 1] == 1)
      --count;

   return count;
}

static void
put(struct dispatch *dispatch, const struct agxc_argument *argument,
    const void *value)
{
   memcpy(dispatch->block + argument->offset, value, argument->size);
}

static bool
put_local_memory(struct dispatch *dispatch,
                 const struct agxc_argument *argument, size_t size,
                 struct agxc_error *error)
{
   uint32_t offset = align(dispatch->sim.shared_bytes, LOCAL_MEMORY_ALIGNMENT);

   if (size > AGXC_MAX_THREADGROUP_BYTES ||
       offset + size > AGXC_MAX_THREADGROUP_BYTES) {
      return agxc_fail(error, "takes local memory past the limit of %u bytes",
                       AGXC_MAX_THREADGROUP_BYTES);
   }

   put(dispatch, argument, &offset);
   dispatch->sim.shared_bytes = offset + size;
   return true;
}

static bool
put_bound(struct dispatch *dispatch, const struct agxc_argument *argument,
          struct agxc_error *error)
{
   const struct agxc_launch *launch = dispatch->launch;
   const struct agxc_binding *binding = NULL;

   for (unsigned i = 0; i < launch->binding_count; ++i) {
      if (agxc_slots_equal(launch->bindings[i].slot, argument->slot))
         binding = &launch->bindings[i];
   }

   switch (argument->kind) {
   case AGXC_ARGUMENT_LOCAL_MEMORY:
      if (!binding)
         return agxc_fail(error, "needs a size of local memory");

      return put_local_memory(dispatch, argument, binding->size, error);

   case AGXC_ARGUMENT_VALUE:
      if (!binding || !binding->data)
         return agxc_fail(error, "needs a value of %u bytes", argument->size);

      if (binding->size != argument->size) {
         return agxc_fail(error, "is a value of %u bytes, not %zu",
                          argument->size, binding->size);
      }

      put(dispatch, argument, binding->data);
      return true;

   default:
      if (!binding || (!binding->data && binding->size))
         return agxc_fail(error, "needs a buffer");

      if (argument->kind == AGXC_ARGUMENT_BUFFER_SIZE)
         put(dispatch, argument, &(uint32_t){MIN2(binding->size, UINT32_MAX)});
      else if (dispatch->addresses)
         put(dispatch, argument,
             &dispatch->addresses->bindings[binding - launch->bindings]);
      else
         put(dispatch, argument,
             &(uint64_t){agxc_binding_address(binding - launch->bindings)});

      return true;
   }
}

static bool
put_argument(struct dispatch *dispatch, const struct agxc_argument *argument,
             struct agxc_error *error)
{
   const struct agxc_launch *launch = dispatch->launch;
   const uint32_t *groups = launch->groups;

   switch (argument->kind) {
   case AGXC_ARGUMENT_PUSH_CONSTANTS:
      if (launch->push_constants_size < argument->size) {
         return agxc_fail(
            error,
            "the shader takes %u bytes of push constants, but %zu "
            "are given",
            argument->size, launch->push_constants_size);
      }

      put(dispatch, argument, launch->push_constants);
      return true;
   case AGXC_ARGUMENT_GROUP_COUNT:
      put(dispatch, argument,
          (uint32_t[]){groups[0], MAX2(groups[1], 1), MAX2(groups[2], 1)});
      return true;
   case AGXC_ARGUMENT_DIMENSIONS:
      put(dispatch, argument, &(uint32_t){count_dimensions(dispatch)});
      return true;
   case AGXC_ARGUMENT_CONSTANT_DATA:
      put(dispatch, argument,
          dispatch->addresses ? &dispatch->addresses->constant_data
                              : &(uint64_t){CONSTANT_ADDRESS});
      return true;
   default:
      return put_bound(dispatch, argument, error) ||
             agxc_fail(error,
                       *argument->name ? "slot %s (%s) %s" : "slot %s%s %s",
                       agxc_name_slot(argument->slot).text, argument->name,
                       error->message);
   }
}

static bool
set_uniforms(void *mem_ctx, struct dispatch *dispatch, struct agxc_error *error)
{
   static const uint64_t block_address = ARGUMENT_ADDRESS;
   const struct agxc_kernel *kernel = dispatch->kernel;

   dispatch->block =
      rzalloc_size(mem_ctx, align(kernel->argument_block_size, 16));
   dispatch->sim.shared_bytes = kernel->threadgroup_size;

   for (unsigned i = 0; i < kernel->argument_count; ++i) {
      if (!put_argument(dispatch, &kernel->arguments[i], error))
         return false;
   }

   if (kernel->arguments_in_memory) {
      dispatch->sim.uniforms = &block_address;
      dispatch->sim.uniform_halves = sizeof(block_address) / 2;
   } else {
      dispatch->sim.uniforms = dispatch->block;
      dispatch->sim.uniform_halves =
         DIV_ROUND_UP(kernel->argument_block_size, 2);
   }

   return true;
}

bool
agxc_lay_out_launch(void *mem_ctx, const struct agxc_kernel *kernel,
                    const struct agxc_launch *launch,
                    const struct agxc_addresses *addresses,
                    struct agxc_launch_layout *layout, struct agxc_error *error)
{
   struct dispatch dispatch = {kernel, launch, .addresses = addresses};
   if (!set_grid(&dispatch, error) || !set_uniforms(mem_ctx, &dispatch, error))
      return false;

   memcpy(layout->grid, dispatch.sim.grid, sizeof(layout->grid));
   memcpy(layout->local, dispatch.sim.local, sizeof(layout->local));
   layout->threadgroup_size = dispatch.sim.shared_bytes;
   layout->block = dispatch.block;
   return true;
}

static void
map_memory(void *mem_ctx, struct dispatch *dispatch)
{
   const struct agxc_kernel *kernel = dispatch->kernel;
   const struct agxc_launch *launch = dispatch->launch;
   struct agxc_sim_region *regions =
      ralloc_array(mem_ctx, struct agxc_sim_region, launch->binding_count + 2);
   unsigned count = 0;

   if (kernel->arguments_in_memory) {
      regions[count++] = (struct agxc_sim_region){
         ARGUMENT_ADDRESS, align(kernel->argument_block_size, 16),
         dispatch->block, true};
   }

   if (kernel->constant_data_size) {
      regions[count++] =
         (struct agxc_sim_region){CONSTANT_ADDRESS, kernel->constant_data_size,
                                  (void *)kernel->constant_data, true};
   }

   for (unsigned i = 0; i < launch->binding_count; ++i) {
      const struct agxc_binding *binding = &launch->bindings[i];

      if (binding->data && binding->size) {
         regions[count++] = (struct agxc_sim_region){
            agxc_binding_address(i), binding->size, binding->data};
      }
   }

   dispatch->sim.regions = regions;
   dispatch->sim.region_count = count;
}

static struct agxc_sim_code
describe_code(const struct agxc_kernel *kernel, uint32_t offset,
              uint32_t registers, uint32_t scratch_size)
{
   return (struct agxc_sim_code){
      .bytes = kernel->binary + offset,
      .size = kernel->binary_size - offset,
      .address = offset,
      .registers = MAX2(registers, 1),
      .stack_words = scratch_size / 4,
   };
}

struct agxc_sim_program *
agxc_load_kernel(const struct agxc_kernel *kernel, struct agxc_error *error)
{
   struct agxc_sim_binary binary = {
      .main = describe_code(kernel, kernel->main_offset, kernel->registers,
                            kernel->scratch_size),
      .uniforms = kernel->uniforms,
      .constants = kernel->binary + kernel->rodata_offset,
      .constant_base = kernel->rodata_uniform,
      .constant_halves = kernel->rodata_halves,
   };

   if (kernel->has_preamble) {
      binary.preamble = describe_code(kernel, kernel->preamble_offset,
                                      kernel->preamble_registers,
                                      kernel->preamble_scratch_size);
   }

   return agxc_sim_load(&binary, error);
}

bool
agxc_simulate_kernel(const struct agxc_kernel *kernel,
                     const struct agxc_launch *launch,
                     const struct agxc_sim_launch *settings,
                     struct agxc_sim_result *result, struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   if (kernel->is_graphics)
      return agxc_fail(error, "only a compute shader can run without a driver");

   if (!launch->groups[0])
      return agxc_fail(error, "the launch has no workgroups");

   void *mem_ctx = ralloc_context(NULL);
   struct dispatch dispatch = {kernel, launch, *settings};
   struct agxc_sim_program *program = NULL;
   bool ok = false;

   if (set_grid(&dispatch, error) && set_uniforms(mem_ctx, &dispatch, error))
      program = agxc_load_kernel(kernel, error);

   if (program) {
      map_memory(mem_ctx, &dispatch);
      ok = agxc_sim_run(program, &dispatch.sim, result, error);
      agxc_sim_free(program);
   }

   ralloc_free(mem_ctx);
   return ok;
}

bool
agxc_run_kernel(const struct agxc_kernel *kernel,
                const struct agxc_launch *launch, struct agxc_error *error)
{
   return agxc_simulate_kernel(kernel, launch, &(struct agxc_sim_launch){0},
                               NULL, error);
}
