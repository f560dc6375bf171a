/* SPDX-License-Identifier: MIT */

/* The virtual GPU: the Asahi kernel interface on Mesa's drm-shim, with the
 * simulator as its shader core. A submission runs to its end inside the ioctl,
 * so every fence that exists has signalled.
 */

#pragma once

#include <pthread.h>
#include <stdio.h>

#include "agxc/sim.h"
#include "drm-uapi/asahi_drm.h"
#include "util/hash_table.h"
#include "util/u_dynarray.h"

#define AGXC_VGPU_PAGE_BYTES 16384u
#define AGXC_VGPU_VM_START   AGXC_VGPU_PAGE_BYTES
#define AGXC_VGPU_VM_END     0x7fffff8000ull
#define AGXC_VGPU_CLOCK_KHZ  1278000

/* What the device skips, and counts */
enum agxc_vgpu_work {
   AGXC_VGPU_COMPRESSION,
   AGXC_VGPU_TOPOLOGIES,
   AGXC_VGPU_UNMODELLED,
   AGXC_VGPU_SHARING,
   AGXC_VGPU_WORK_KINDS,
};

struct agxc_vgpu_settings {
   /* What every launch starts from */
   struct agxc_sim_launch simulator;

   /* When a pass's primitives take this much, a partial render draws them. */
   uint64_t parameter_bytes;

   /* A folder for the log and for the shaders that fault, or NULL */
   const char *reports;
};

/* Objects of one kind, by handle. No handle is 0, and none is used twice. */
struct agxc_vgpu_handles {
   struct hash_table_u64 *objects;
   uint32_t last;
};

struct agxc_vgpu {
   struct agxc_vgpu_settings settings;

   /* Guards all that follows, and is held while a submission runs. */
   pthread_mutex_t lock;

   /* All of drm-shim's memory, mapped on first use */
   uint8_t *memory;

   struct agxc_vgpu_handles buffers, vms, queues, timestamps;

   /* Decoded shaders, by their code's address */
   struct hash_table_u64 *shaders;

   uint64_t skipped[AGXC_VGPU_WORK_KINDS];
   uint64_t launches;

   /* NULL unless the work is timed */
   struct agxc_vgpu_profile *profile;

   /* What the timed work has taken, under the first model */
   double cycles;

   /* These are apart, so that a wait can time out while a submission runs. */
   pthread_mutex_t sync_lock;
   pthread_cond_t sync_changed;
   struct agxc_vgpu_handles syncs;
};

/* A GPU address space */
struct agxc_vgpu_vm {
   unsigned references;

   /* The addresses that it leaves to the kernel */
   uint64_t kernel_start, kernel_end;

   /* In order of address */
   struct util_dynarray bindings;

   /* The bindings as the simulator takes them, unless stale */
   struct util_dynarray regions;
   bool stale;

   /* After a fault, it runs nothing more. */
   bool lost;
};

/* A compute command as it runs */
struct agxc_vgpu_job {
   struct agxc_vgpu *gpu;
   struct agxc_vgpu_vm *vm;
   const struct drm_asahi_cmd_compute *command;

   /* What code and state words are addressed from */
   uint64_t usc_base;
};

/* How a command stream names a shader of any stage */
struct agxc_vgpu_shader_words {
   uint32_t state_words;
   unsigned uniforms, preamble_registers;

   /* An enum agx_sampler_states */
   unsigned samplers;
};

/* From any of Mesa's structures that have these counts */
#define AGXC_VGPU_SHADER_WORDS(counts, offset)                                 \
   ((struct agxc_vgpu_shader_words){(offset), (counts).uniform_register_count, \
                                    (counts).preshader_register_count,         \
                                    (counts).sampler_state_register_count})

/* A launch block of the command stream */
struct agxc_vgpu_launch {
   struct agxc_vgpu_shader_words shader;

   /* In threads */
   uint32_t grid[3], local[3];
};

/* An ioctl returns 0 or an errno. */
typedef int agxc_vgpu_ioctl(struct agxc_vgpu *gpu, void *arg);

/* The kernel's interface passes pointers as integers. */
static inline void *
agxc_vgpu_pointer(uint64_t address)
{
   return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* device.c */

uint32_t agxc_vgpu_add(struct agxc_vgpu_handles *handles, void *object);
void *agxc_vgpu_find(struct agxc_vgpu_handles *handles, uint32_t handle);
void *agxc_vgpu_remove(struct agxc_vgpu_handles *handles, uint32_t handle);

/* memory.c */

agxc_vgpu_ioctl agxc_vgpu_gem_create, agxc_vgpu_gem_close,
   agxc_vgpu_gem_mmap_offset, agxc_vgpu_gem_bind_object, agxc_vgpu_vm_create,
   agxc_vgpu_vm_destroy, agxc_vgpu_vm_bind;

void agxc_vgpu_release_vm(struct agxc_vgpu *gpu, struct agxc_vgpu_vm *vm);

/* The bytes at an address and how many follow there, or NULL. */
uint8_t *agxc_vgpu_locate(const struct agxc_vgpu_vm *vm, uint64_t address,
                          bool write, uint64_t *size);
bool agxc_vgpu_read(const struct agxc_vgpu_vm *vm, uint64_t address,
                    void *bytes, size_t size);
bool agxc_vgpu_write(const struct agxc_vgpu_vm *vm, uint64_t address,
                     const void *bytes, size_t size);
void agxc_vgpu_lend_regions(struct agxc_vgpu_vm *vm,
                            struct agxc_sim_launch *launch);

/* Writes the time, if a handle is given. False if it is a bad one. */
bool agxc_vgpu_stamp(struct agxc_vgpu *gpu, struct drm_asahi_timestamp where);

/* sync.c */

agxc_vgpu_ioctl agxc_vgpu_sync_create, agxc_vgpu_sync_destroy,
   agxc_vgpu_sync_export, agxc_vgpu_sync_import, agxc_vgpu_sync_wait,
   agxc_vgpu_sync_reset, agxc_vgpu_sync_signal, agxc_vgpu_sync_timeline_wait,
   agxc_vgpu_sync_query, agxc_vgpu_sync_transfer,
   agxc_vgpu_sync_timeline_signal;

void agxc_vgpu_init_syncs(struct agxc_vgpu *gpu);
int agxc_vgpu_check_syncs(struct agxc_vgpu *gpu,
                          const struct drm_asahi_submit *submit);
void agxc_vgpu_signal_syncs(struct agxc_vgpu *gpu,
                            const struct drm_asahi_submit *submit);

/* queue.c */

agxc_vgpu_ioctl agxc_vgpu_queue_create, agxc_vgpu_queue_destroy,
   agxc_vgpu_submit;

/* stream.c and launch.c. False is a fault. */

bool agxc_vgpu_run_stream(const struct agxc_vgpu_job *job,
                          struct agxc_error *error);
bool agxc_vgpu_launch(const struct agxc_vgpu_job *job,
                      const struct agxc_vgpu_launch *launch,
                      struct agxc_error *error);

/* render/pass.c. False is a fault. */

bool agxc_vgpu_render(struct agxc_vgpu *gpu, struct agxc_vgpu_vm *vm,
                      uint64_t usc_base,
                      const struct drm_asahi_cmd_render *command,
                      struct agxc_error *error);

/* shaders.c */

struct agxc_vgpu_shader {
   struct agxc_sim_program *program;

   /* One for the device's table, and one for each stage that is open */
   unsigned references;

   /* What it was decoded from. It owns the code. */
   struct agxc_sim_binary binary;

   /* A checksum of the code, as the device is told no other name */
   char name[9];

   /* Each is reported once for a shader. */
   bool has_race, reads_unwritten;
};

/* The caller releases it. */
struct agxc_vgpu_shader *
agxc_vgpu_load_shader(struct agxc_vgpu *gpu, uint64_t address,
                      const struct agxc_sim_binary *binary,
                      struct agxc_error *error);
void agxc_vgpu_release_shader(struct agxc_vgpu_shader *shader);

/* report.c */

/* Opens a file in the folder of reports. NULL if there is none. */
FILE *agxc_vgpu_open_report(const struct agxc_vgpu *gpu, const char *name,
                            const char *mode);

/* Counts it, under either lock. `detail` may be NULL. */
void agxc_vgpu_skip(struct agxc_vgpu *gpu, enum agxc_vgpu_work work,
                    const char *detail);
void agxc_vgpu_fault(struct agxc_vgpu *gpu, const char *cause);
void agxc_vgpu_race(struct agxc_vgpu *gpu, const char *finding);
void agxc_vgpu_unwritten_read(struct agxc_vgpu *gpu, const char *finding);
void agxc_vgpu_summarise(const struct agxc_vgpu *gpu);
