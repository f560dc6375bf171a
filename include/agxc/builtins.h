/* SPDX-License-Identifier: MIT */

/* Ready-made kernels that fill, copy and convert memory, and a planner that
 * chooses among them. docs/builtins.md describes each kernel. Every function
 * may be called from many threads at once.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agxc/error.h"
#include "agxc/kernel.h"
#include "agxc/sim.h"

#pragma GCC visibility push(default)

#ifdef __cplusplus
extern "C" {
#endif

/*
 * The kernels
 */

struct agxc_builtin {
   /* Below agxc_builtin_count(), to index a cache of compiled kernels */
   unsigned index;

   char name[32];
};

unsigned agxc_builtin_count(void);

/* The name is empty if the index is out of range. */
struct agxc_builtin agxc_builtin_at(unsigned index);

/* The binary runs on every G13 and G14. Free it with agxc_free_kernel. */
struct agxc_kernel *agxc_compile_builtin(const char *name,
                                         struct agxc_error *error);

/* The text of a C header that holds a kernel's binary and launch information,
 * and needs no header of ours. Its identifiers start with `name`, less what C
 * does not allow in them. Free it with free().
 */
char *agxc_kernel_to_c_header(const struct agxc_kernel *kernel,
                              const char *name, struct agxc_error *error);

/*
 * The planner
 */

#define AGXC_MAX_PATTERN_SIZE 128

/* The workgroups along one axis that both of Mesa's drivers accept */
#define AGXC_DEFAULT_MAX_GROUPS 65535

/* Byte i of the range becomes pattern[i % pattern_size]. */
struct agxc_fill {
   uint64_t address, size;

   /* 1, 2, 4, 8, 16, 32, 64 or 128 bytes */
   const void *pattern;
   unsigned pattern_size;
};

struct agxc_copy {
   uint64_t dst, src, size;
};

/* One side of a rectangular copy. A pitch of 0 means tightly packed. */
struct agxc_rect {
   /* Of the first byte copied */
   uint64_t address;

   uint64_t row_pitch, slice_pitch;
};

struct agxc_rect_copy {
   struct agxc_rect dst, src;

   /* Bytes in a row, rows in a slice, and slices */
   uint64_t width;
   uint32_t height, depth;
};

/* One launch of a plan's kernel */
struct agxc_dispatch {
   /* Both in threads, as the hardware takes them. The last workgroup may be cut
    * short: do not round the grid up.
    */
   uint32_t grid[3], workgroup_size[3];

   /* To be loaded into the uniforms, from u0 */
   uint8_t arguments[24 + AGXC_MAX_PATTERN_SIZE];
   uint32_t argument_size;
};

/* A plan points to nothing, and needs no freeing. */
struct agxc_plan {
   /* 0 if there is no work, and above 1 only past the grid's limits. The
    * dispatches are independent, and need no barrier between them.
    */
   uint64_t dispatch_count;

   /* The kernel of every dispatch */
   struct agxc_builtin builtin;

   /* For agxc_plan_dispatch alone */
   struct {
      struct agxc_rect_copy region;
      uint8_t pattern[AGXC_MAX_PATTERN_SIZE];
      uint32_t max_groups;
   } job;
};

/* `max_groups` limits the workgroups along each axis of a dispatch, and 0 means
 * AGXC_DEFAULT_MAX_GROUPS. A copy whose source and destination share a byte is
 * refused.
 */
bool agxc_plan_fill(const struct agxc_fill *fill, uint32_t max_groups,
                    struct agxc_plan *plan, struct agxc_error *error);
bool agxc_plan_copy(const struct agxc_copy *copy, uint32_t max_groups,
                    struct agxc_plan *plan, struct agxc_error *error);
bool agxc_plan_rect_copy(const struct agxc_rect_copy *copy, uint32_t max_groups,
                         struct agxc_plan *plan, struct agxc_error *error);

/* Returns false if `index` is not below plan->dispatch_count. */
bool agxc_plan_dispatch(const struct agxc_plan *plan, uint64_t index,
                        struct agxc_dispatch *dispatch);

/* Runs a plan in the simulator, on the memory of `regions`. It compiles the
 * plan's kernel each time.
 */
bool agxc_run_plan(const struct agxc_plan *plan,
                   const struct agxc_sim_region *regions, unsigned region_count,
                   struct agxc_error *error);

#ifdef __cplusplus
}
#endif

#pragma GCC visibility pop
