/* SPDX-License-Identifier: MIT */

/* Runs a built-in fill on an Apple GPU, with no Mesa driver. With agxc
 * installed:
 *
 *    cc launch_fill.c $(pkg-config --cflags --libs agxc agxc-launch) && ./a.out
 *
 * On any other machine, run it under scripts/virtual-gpu.
 */

#include <stdio.h>
#include <string.h>

#include <agxc/builtins.h>
#include <agxc/device.h>

#define FIVE_SECONDS UINT64_C(5000000000)

static bool
fill(struct agxc_device *device, const struct agxc_fill *request,
     struct agxc_error *error)
{
   struct agxc_plan plan;
   if (!agxc_plan_fill(request, 0, &plan, error))
      return false;

   struct agxc_kernel *kernel = agxc_compile_builtin(plan.builtin.name, error);
   struct agxc_device_kernel *uploaded =
      kernel ? agxc_upload_kernel(device, kernel, error) : NULL;
   struct agxc_dispatch dispatch;
   bool ok = uploaded != NULL;

   for (uint64_t i = 0; ok && agxc_plan_dispatch(&plan, i, &dispatch); ++i) {
      const struct agxc_command command = {uploaded, .dispatch = &dispatch};
      struct agxc_job *job = agxc_submit(device, &command, 1, error);

      ok = job && agxc_wait(job, FIVE_SECONDS, error) == AGXC_JOB_DONE;
      agxc_free_job(job);
   }

   agxc_free_device_kernel(uploaded);
   agxc_free_kernel(kernel);
   return ok;
}

static bool
fill_and_print(struct agxc_device *device, struct agxc_error *error)
{
   const struct agxc_buffer *buffer = agxc_create_buffer(device, 64, error);
   if (!buffer)
      return false;

   const struct agxc_fill request = {
      .address = buffer->address + 3,
      .size = 54,
      .pattern = "agx!",
      .pattern_size = 4,
   };

   memset(buffer->data, '.', buffer->size);
   if (!fill(device, &request, error))
      return false;

   printf("%.*s\n", (int)buffer->size, (const char *)buffer->data);
   return true;
}

int
main(void)
{
   struct agxc_error error;
   struct agxc_device *device = agxc_open_device(NULL, &error);
   bool ok = device && fill_and_print(device, &error);

   if (!ok)
      fprintf(stderr, "%s\n", error.message);

   agxc_close_device(device);
   return ok ? 0 : 1;
}
