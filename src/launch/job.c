/* SPDX-License-Identifier: MIT */

/* Submits a job, and waits for it.
 *
 * The kernel's interface signals a fence alike after a fault and after success.
 * So each stream ends with a launch of our own that sets a marker, which a
 * fault or a hang before it leaves clear.
 */

#include <errno.h>
#include <string.h>

#include "launch/device.h"
#include "util/os_time.h"

static const char marker_program[] =
   "mov_imm r0, 1\n"
   "device_store r0, du0, 0 format=i32 mask=x\n";

#define MARKER_REGISTERS 2

/* The firmware writes the timestamps, and a core the marker, so they share no
 * cache line.
 */
struct job_record {
   uint64_t start, end;
   alignas(128) uint32_t marker;
};

struct agxc_job {
   struct agxc_device *device;
   enum agxc_job_status status;
   const struct agxc_gpu_memory *record;

   /* The kernel's handles, or 0 */
   uint32_t fence, timestamps;
};

static void
destroy_job(void *data)
{
   const struct agxc_job *job = data;
   int fd = job->device->fd;

   if (job->fence) {
      agxc_ioctl(fd, DRM_IOCTL_SYNCOBJ_DESTROY,
                 &(struct drm_syncobj_destroy){.handle = job->fence});
   }

   if (job->timestamps) {
      agxc_ioctl(fd, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT,
                 &(struct drm_asahi_gem_bind_object){
                    .op = DRM_ASAHI_BIND_OBJECT_OP_UNBIND,
                    .object_handle = job->timestamps,
                 });
   }
}

static bool
create_record(struct agxc_job *job, struct drm_asahi_cmd_compute *command,
              struct agxc_error *error)
{
   const struct agxc_allocation_request request = {
      .size = sizeof(struct job_record),
      .flags = AGXC_ALLOCATE_SHARED,
   };

   job->record = agxc_allocate(job, job->device, request, error);
   if (!job->record)
      return false;

   struct drm_asahi_gem_bind_object binding = {
      .op = DRM_ASAHI_BIND_OBJECT_OP_BIND,
      .flags = DRM_ASAHI_BIND_OBJECT_USAGE_TIMESTAMPS,
      .handle = job->record->handle,
      .range = job->record->mapped_size,
   };

   if (!agxc_request(job->device, DRM_IOCTL_ASAHI_GEM_BIND_OBJECT, &binding,
                     "bind a buffer for timestamps", error))
      return false;

   job->timestamps = binding.object_handle;
   command->ts = (struct drm_asahi_timestamps){
      .start = {job->timestamps, offsetof(struct job_record, start)},
      .end = {job->timestamps, offsetof(struct job_record, end)},
   };
   return true;
}

static bool
add_helper(struct agxc_device *device, const struct agxc_command *commands,
           unsigned count, struct drm_asahi_helper_program *helper,
           struct agxc_error *error)
{
   uint32_t body = 0, preamble = 0;

   for (unsigned i = 0; i < count; i++) {
      const struct agxc_kernel *kernel = &commands[i].kernel->kernel;

      body = MAX2(body, kernel->scratch_size);
      if (kernel->has_preamble)
         preamble = MAX2(preamble, kernel->preamble_scratch_size);
   }

   return (!body && !preamble) ||
          agxc_provide_stacks(device, MAX2(body, preamble), preamble != 0,
                              helper, error);
}

static bool
encode(void *mem_ctx, struct agxc_job *job, const struct agxc_command *commands,
       unsigned count, struct drm_asahi_cmd_compute *command,
       struct agxc_error *error)
{
   struct agxc_device *device = job->device;
   struct agxc_stream_launch *launches =
      ralloc_array(mem_ctx, struct agxc_stream_launch, (size_t)count + 1);

   for (unsigned i = 0; i < count; i++) {
      if (!agxc_resolve_command(mem_ctx, device, &commands[i], &launches[i],
                                error))
         return agxc_fail(error, "command %u: %s", i, error->message);
   }

   if (!device->marker) {
      device->marker =
         agxc_upload_assembly(device, marker_program, MARKER_REGISTERS, error);
   }

   if (!device->marker || !create_record(job, command, error))
      return false;

   uint64_t marker =
      job->record->buffer.address + offsetof(struct job_record, marker);

   launches[count] = (struct agxc_stream_launch){
      .kernel = device->marker,
      .grid = {1, 1, 1},
      .local = {1, 1, 1},
      .arguments = &marker,
      .argument_size = sizeof(marker),
   };

   return add_helper(device, commands, count, &command->helper, error) &&
          agxc_encode_stream(job, device, launches, count + 1, command, error);
}

static bool
start(struct agxc_job *job, const struct drm_asahi_cmd_compute *command,
      struct agxc_error *error)
{
   struct drm_syncobj_create fence = {0};
   if (!agxc_request(job->device, DRM_IOCTL_SYNCOBJ_CREATE, &fence,
                     "create a fence", error))
      return false;

   job->fence = fence.handle;

   /* Barriers of 0 wait for all that was submitted before. */
   const struct {
      struct drm_asahi_cmd_header header;
      struct drm_asahi_cmd_compute body;
   } buffer = {{DRM_ASAHI_CMD_COMPUTE, sizeof(*command), 0, 0}, *command};

   const struct drm_asahi_sync done = {DRM_ASAHI_SYNC_SYNCOBJ, job->fence};
   struct drm_asahi_submit request = {
      .queue_id = job->device->queue,
      .cmdbuf = (uintptr_t)&buffer,
      .cmdbuf_size = sizeof(buffer),
      .syncs = (uintptr_t)&done,
      .out_sync_count = 1,
   };

   return agxc_request(job->device, DRM_IOCTL_ASAHI_SUBMIT, &request,
                       "submit the job", error);
}

struct agxc_job *
agxc_submit(struct agxc_device *device, const struct agxc_command *commands,
            unsigned count, struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   if (device->lost) {
      agxc_fail(error, "an earlier job failed: open the device again");
      return NULL;
   }

   struct agxc_job *job = rzalloc(device, struct agxc_job);
   struct drm_asahi_cmd_compute command = {0};
   void *mem_ctx = ralloc_context(NULL);

   job->device = device;
   job->status = AGXC_JOB_RUNNING;
   ralloc_set_destructor(job, destroy_job);

   if (encode(mem_ctx, job, commands, count, &command, error) &&
       start(job, &command, error)) {
      device->jobs++;
   } else {
      ralloc_free(job);
      job = NULL;
   }

   ralloc_free(mem_ctx);
   return job;
}

static enum agxc_job_status
wait_for_fence(const struct agxc_job *job, uint64_t nanoseconds)
{
   const struct job_record *record = job->record->buffer.data;
   int64_t now = os_time_get_nano();
   struct drm_syncobj_wait request = {
      .handles = (uintptr_t)&job->fence,
      .count_handles = 1,
      .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT,
      .timeout_nsec = now + (int64_t)MIN2(nanoseconds, INT64_MAX - now),
   };

   int failure = agxc_ioctl(job->device->fd, DRM_IOCTL_SYNCOBJ_WAIT, &request);
   if (failure == ETIME)
      return AGXC_JOB_RUNNING;

   return !failure && record->marker ? AGXC_JOB_DONE : AGXC_JOB_FAILED;
}

enum agxc_job_status
agxc_wait(struct agxc_job *job, uint64_t nanoseconds, struct agxc_error *error)
{
   error = AGXC_OPTIONAL_ERROR(error);

   if (job->status == AGXC_JOB_RUNNING)
      job->status = wait_for_fence(job, nanoseconds);

   if (job->status == AGXC_JOB_RUNNING) {
      agxc_fail(error, "the job is still running after %g s",
                (double)nanoseconds / ONE_SECOND_IN_NS);
   } else if (job->status == AGXC_JOB_FAILED) {
      job->device->lost = true;
      agxc_fail(
         error, "the job faulted or hung before its end; %s has the cause",
         job->device->info.is_virtual ? "the virtual GPU's log" : "dmesg");
   }

   return job->status;
}

double
agxc_job_seconds(const struct agxc_job *job)
{
   const struct job_record *record = job->record->buffer.data;

   if (job->status != AGXC_JOB_DONE || record->end < record->start)
      return 0;

   return (double)(record->end - record->start) /
          (double)job->device->params.command_timestamp_frequency_hz;
}

void
agxc_free_job(struct agxc_job *job)
{
   if (!job)
      return;

   struct agxc_device *device = job->device;

   device->lost |= agxc_wait(job, 0, NULL) != AGXC_JOB_DONE;
   ralloc_free(job);

   if (!--device->jobs) {
      ralloc_free(device->old_stacks);
      device->old_stacks = NULL;
   }
}
