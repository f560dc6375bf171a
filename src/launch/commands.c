/* SPDX-License-Identifier: MIT */

/* Checks a caller's command, and works out its grid and its arguments. */

#include <string.h>

#include "kernel/run.h"
#include "launch/device.h"
#include "sim/timing.h"

/* Only buffers need an address, and a value may be anywhere. */
static bool
locate_buffers(const struct agxc_device_kernel *uploaded,
               const struct agxc_launch *launch, uint64_t *addresses,
               struct agxc_error *error)
{
   const struct agxc_kernel *kernel = &uploaded->kernel;

   for (unsigned a = 0; a < kernel->argument_count; a++) {
      const struct agxc_argument *argument = &kernel->arguments[a];

      for (unsigned b = 0; b < launch->binding_count; b++) {
         const struct agxc_binding *binding = &launch->bindings[b];

         if (argument->kind == AGXC_ARGUMENT_BUFFER && binding->data &&
             agxc_slots_equal(argument->slot, binding->slot) &&
             !agxc_find_address(uploaded->device, binding->data, binding->size,
                                &addresses[b])) {
            return agxc_fail(error,
                             "slot %s does not lie in a buffer of this device",
                             agxc_name_slot(argument->slot).text);
         }
      }
   }

   return true;
}

static bool
from_launch(void *mem_ctx, const struct agxc_launch *launch,
            struct agxc_stream_launch *out, struct agxc_error *error)
{
   const struct agxc_kernel *kernel = &out->kernel->kernel;
   uint64_t *buffers = rzalloc_array(mem_ctx, uint64_t, launch->binding_count);
   const struct agxc_addresses addresses = {buffers,
                                            out->kernel->constant_data};
   struct agxc_launch_layout layout;

   if (!launch->groups[0])
      return agxc_fail(error, "the launch has no workgroups");

   if (!locate_buffers(out->kernel, launch, buffers, error) ||
       !agxc_lay_out_launch(mem_ctx, kernel, launch, &addresses, &layout,
                            error))
      return false;

   memcpy(out->grid, layout.grid, sizeof(out->grid));
   memcpy(out->local, layout.local, sizeof(out->local));
   out->threadgroup_size = layout.threadgroup_size;
   out->arguments = layout.block;
   out->argument_size = kernel->argument_block_size;
   return true;
}

static bool
from_dispatch(const struct agxc_dispatch *dispatch,
              struct agxc_stream_launch *out, struct agxc_error *error)
{
   const struct agxc_kernel *kernel = &out->kernel->kernel;

   if (!dispatch->grid[0])
      return agxc_fail(error, "the dispatch has no threads");

   if (dispatch->argument_size > sizeof(dispatch->arguments) ||
       dispatch->argument_size < kernel->argument_block_size) {
      return agxc_fail(error,
                       "the dispatch has %u bytes of arguments, and the kernel "
                       "takes %u",
                       dispatch->argument_size, kernel->argument_block_size);
   }

   for (unsigned axis = 0; axis < 3; axis++) {
      out->grid[axis] = MAX2(dispatch->grid[axis], 1);
      out->local[axis] = kernel->workgroup_size[axis];
   }

   out->threadgroup_size = kernel->threadgroup_size;
   out->arguments = dispatch->arguments;
   out->argument_size = dispatch->argument_size;
   return agxc_settle_workgroup_size(out->local, dispatch->workgroup_size,
                                     error);
}

bool
agxc_resolve_command(void *mem_ctx, const struct agxc_device *device,
                     const struct agxc_command *command,
                     struct agxc_stream_launch *out, struct agxc_error *error)
{
   if (!command->kernel || command->kernel->device != device)
      return agxc_fail(error, "its kernel was not uploaded to this device");

   if (!command->launch == !command->dispatch)
      return agxc_fail(error, "it needs either a launch or a dispatch");

   const struct agxc_kernel *kernel = &command->kernel->kernel;

   *out = (struct agxc_stream_launch){
      .kernel = command->kernel,
      .arguments_in_memory = kernel->arguments_in_memory,
   };

   if (command->launch ? !from_launch(mem_ctx, command->launch, out, error)
                       : !from_dispatch(command->dispatch, out, error))
      return false;

   unsigned threads = out->local[0] * out->local[1] * out->local[2];
   unsigned most = agxc_sim_resident_threads(kernel->registers);

   return threads <= most ||
          agxc_fail(error,
                    "a workgroup has %u threads, and with %u register halves a "
                    "core holds %u",
                    threads, kernel->registers, most);
}
