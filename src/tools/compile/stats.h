/* SPDX-License-Identifier: MIT */

/* Statistics, on standard output. */

#pragma once

#include "tools/compile/job.h"

struct stats_column {
   const char *name;
   uint32_t value;

   /* Whether a change is for better or worse, and which way is better */
   bool is_figure, more_is_better;
};

#define STATS_COLUMNS 20

struct stats_row {
   struct stats_column columns[STATS_COLUMNS];
};

struct stats_row make_stats_row(const struct agx2_stats *stats,
                                const struct agxc_kernel *kernel);

void begin_stats(const struct settings *settings);
void print_stats(const struct job *job, const struct job_result *result,
                 bool is_first);
void end_stats(const struct settings *settings);

/* Reports what changed between two files of --stats=tsv. */
bool compare_stats(const char *before_path, const char *after_path,
                   struct agxc_error *error);
