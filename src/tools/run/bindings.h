/* SPDX-License-Identifier: MIT */

/* agx_run's options that give the kernel its arguments, and take its results.
 */

#pragma once

#include "agxc/kernel.h"
#include "tools/run/expect.h"
#include "tools/run/numpy.h"

/* Each is a list of SLOT=... as on the command line. */
struct binding_options {
   struct agxc_strings buffers, values, local_memory, saves, prints;
   struct agxc_strings views, expectations, images, samplers;
   const char *push_path;

   unsigned seed;
   struct tolerance tolerance;

   /* The files that make the kernel, which no --save may replace */
   struct agxc_strings sources;
};

struct bound {
   struct agxc_slot slot;

   /* How it was given: as a buffer, a value or local memory */
   enum agxc_argument_kind kind;

   /* The file that it was read from, or NULL */
   const char *path;

   /* The largest of its values' sizes */
   unsigned alignment;

   struct util_dynarray bytes;
   size_t local_size;

   /* Without a type if nothing gives one, or if its values have several */
   struct array_view view;

   /* The state of its random values, at first and now */
   uint64_t seed, random;

   /* Without a type unless --expect names the slot */
   struct typed_values expected;
   const char *expected_path;
};

struct bindings {
   /* For the names of its slots */
   const struct agxc_kernel *kernel;

   struct bound *slots;
   unsigned count;
   struct bound push;
};

/* Exits on a wrong call, such as an output that would replace an input. Returns
 * NULL if a file cannot be read.
 */
struct bindings *make_bindings(void *mem_ctx, const struct agxc_kernel *kernel,
                               const struct binding_options *options,
                               struct agxc_error *error);

/* NULL if nothing is given for the slot */
struct bound *find_bound(const struct bindings *bindings,
                         struct agxc_slot slot);

/* Gives a kernel that does not describe its arguments, such as assembly, one
 * for each binding in the order of their slots.
 */
void add_arguments_by_position(struct agxc_kernel *kernel,
                               const struct bindings *bindings);

/* Fills in the launch's bindings and push constants. */
bool bind_launch(struct bindings *bindings, const struct agxc_kernel *kernel,
                 struct agxc_launch *launch, struct agxc_error *error);

/* Does the --print, --save and --expect options. */
bool deliver_results(const struct bindings *bindings,
                     const struct binding_options *options,
                     struct agxc_error *error);
