/* SPDX-License-Identifier: MIT */

/* Delivers what a batch's jobs have made: files, statistics and messages. */

#pragma once

#include "tools/compile/job.h"
#include "tools/compile/sources.h"

struct report {
   const struct settings *settings;
   struct sources *sources;

   /* Whether -o names a folder, and the paths written under it */
   bool to_folder;
   struct set *written;

   unsigned compiled, failed;
   unsigned verdicts[AGXC_VERDICT_HAZARD + 1];
   uint64_t *pass_times;
};

struct report *begin_report(const struct settings *settings,
                            struct sources *sources);

void report_failure(struct report *report, const struct agxc_error *error);
void report_job(struct report *report, const struct job *job,
                const struct agxc_outcome *outcome);

/* Prints the totals, frees the report, and returns the command's status. */
int end_report(struct report *report);
