/* SPDX-License-Identifier: MIT */

/* agx_compile's options for the shaders that go through Honeykrisp. */

#pragma once

#include "tools/common/cli.h"
#include "tools/vulkan/request.h"
#include "util/u_dynarray.h"

/* The driver keeps a record for each number up to a set's highest. */
#define MAX_BINDING_NUMBER 65535
#define MAX_DESCRIPTORS    (1u << 20)

/* The programs that the driver makes of a shader, in the order that they run */
enum driver_part {
   PART_PROLOG,

   /* Of a geometry shader: what counts its outputs for transform feedback */
   PART_COUNT,

   PART_MAIN,

   /* Of a geometry shader: the vertex shader that draws its outputs */
   PART_RASTER,

   PART_EPILOG,
   DRIVER_PARTS,
};

extern const char *const part_names[DRIVER_PARTS];

struct driver_options {
   /* Compute shaders that need no driver go through it too. */
   bool always;

   bool no_link;

   /* A mask of enum driver_part */
   unsigned parts;

   /* What was not given is 0, or VK_PRIMITIVE_TOPOLOGY_MAX_ENUM. */
   struct pipeline_state state;
   unsigned stride;

   /* Some state was given that only a pipeline can take. */
   bool has_state;

   /* Of struct request_binding */
   struct util_dynarray bindings;

   /* As on the command line */
   struct {
      const char *parts, *color_formats, *blend, *topology;
      struct agxc_strings attributes, descriptors;
   } text;
};

const struct cli_option *driver_option_table(void *mem_ctx,
                                             struct driver_options *options);

/* Reads the options' text after parsing. Exits on a wrong call. */
void prepare_driver_options(void *mem_ctx, struct driver_options *options);
