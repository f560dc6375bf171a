/* SPDX-License-Identifier: MIT */

#pragma once

#include "tools/common/compiling.h"
#include "tools/driver/options.h"

enum stats_format {
   STATS_NONE,
   STATS_TEXT,
   STATS_TSV,
   STATS_JSON,
};

/* What agx_compile was asked to do with each shader */
struct settings {
   struct compiling compiling;
   struct driver_options driver;

   /* Either may be NULL. An empty header name is the shader's own. */
   const char *output, *header;

   bool assembly, listing, graph, layout, time_passes;
   enum stats_format stats;

   /* Whether the statistics include the timing model's */
   bool model;

   bool check, strict, bisect;
   unsigned seeds, first_seed;

   unsigned jobs;
};
