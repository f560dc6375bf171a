/* SPDX-License-Identifier: MIT */

/* Runs compiled kernels on an Apple GPU through Linux's Asahi interface, with
 * no Mesa driver. This is a library of its own, agxc-launch: see
 * docs/launching.md.
 *
 * A device, and all that was made from it, is for one thread at a time.
 */

#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "agxc/builtins.h"
#include "agxc/error.h"
#include "agxc/kernel.h"

#pragma GCC visibility push(default)

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Devices
 */

/* A GPU, with an address space and a queue of its own */
struct agxc_device;

/* `path` is a render node, or NULL for the first that is an Apple GPU's. */
struct agxc_device *agxc_open_device(const char *path,
                                     struct agxc_error *error);

/* Also frees the device's buffers, kernels and jobs. Takes NULL too. */
void agxc_close_device(struct agxc_device *device);

struct agxc_device_info {
   /* Such as "G13G", which is an M1's GPU */
   char name[8];

   /* In BCD: 0x8103 is the T8103, and revision 0x11 is B1. */
   uint32_t chip, revision;

   uint32_t cores, clusters, max_frequency_khz;

   /* Whether unmapped loads give 0, so that a kernel may have been compiled
    * with the key dev.soft_fault=1
    */
   bool soft_fault;

   /* Whether it is agxc's virtual GPU */
   bool is_virtual;
};

const struct agxc_device_info *
agxc_describe_device(const struct agxc_device *device);

/*
 * Buffers
 */

/* Memory that the host has at `data` and the GPU at `address` */
struct agxc_buffer {
   void *data;
   uint64_t address;
   size_t size;
};

/* It starts as zeroes. */
const struct agxc_buffer *agxc_create_buffer(struct agxc_device *device,
                                             size_t size,
                                             struct agxc_error *error);

/* No job that uses it may still be running. Takes NULL too. */
void agxc_free_buffer(const struct agxc_buffer *buffer);

/*
 * Kernels
 */

struct agxc_device_kernel;

/* The result keeps no pointer into `kernel`. */
struct agxc_device_kernel *agxc_upload_kernel(struct agxc_device *device,
                                              const struct agxc_kernel *kernel,
                                              struct agxc_error *error);

/* No job that uses it may still be running. Takes NULL too. */
void agxc_free_device_kernel(struct agxc_device_kernel *kernel);

/*
 * Jobs
 */

/* One launch, which either `launch` or `dispatch` describes */
struct agxc_command {
   const struct agxc_device_kernel *kernel;

   /* As for agxc_run_kernel, except that the data of a buffer's binding must
    * lie in one of the device's buffers.
    */
   const struct agxc_launch *launch;

   /* From agxc_plan_dispatch, or for assembly: the grid in threads, and the
    * uniforms from u0
    */
   const struct agxc_dispatch *dispatch;
};

struct agxc_job;

/* Starts the commands, after all earlier jobs. Each sees what those before it
 * wrote. If one is refused, none runs. The result keeps no pointer into
 * `commands`.
 */
struct agxc_job *agxc_submit(struct agxc_device *device,
                             const struct agxc_command *commands,
                             unsigned count, struct agxc_error *error);

enum agxc_job_status {
   AGXC_JOB_DONE,

   /* The time ran out. The caller may wait again. */
   AGXC_JOB_RUNNING,

   /* It faulted or hung. The device then takes no more jobs. */
   AGXC_JOB_FAILED,
};

#define AGXC_WAIT_FOREVER UINT64_MAX

/* Writes `error` unless the job is done. */
enum agxc_job_status agxc_wait(struct agxc_job *job, uint64_t nanoseconds,
                               struct agxc_error *error);

/* By the GPU's timestamps, or 0 until agxc_wait has found it done */
double agxc_job_seconds(const struct agxc_job *job);

/* Freeing a job that is still running takes its memory away, and the device
 * then takes no more jobs. Takes NULL too.
 */
void agxc_free_job(struct agxc_job *job);

#ifdef __cplusplus
}
#endif

#pragma GCC visibility pop
