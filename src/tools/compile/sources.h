/* SPDX-License-Identifier: MIT */

/* Turns the command's operands into a list of things to compile. */

#pragma once

#include "tools/common/cli.h"
#include "util/u_dynarray.h"

struct source {
   /* A file's path, "-", or a built-in's name */
   const char *path;
   bool is_builtin;

   /* Found in a folder, and skipped unless it holds a shader */
   bool optional;

   /* Both without extension: in statistics, and under an output folder */
   const char *name, *output_name;
};

struct sources {
   struct util_dynarray list;
   bool has_folder;

   /* The identity of every file that is or may be read */
   struct set *files;
};

struct sources *create_sources(void *mem_ctx);

/* Adds a file, or the files under a folder in the order of their names. */
bool add_path(struct sources *sources, const char *path,
              struct agxc_error *error);

void add_builtin(struct sources *sources, const char *name);

/* Counts a file among the inputs, which no output may replace. */
void protect_file(struct sources *sources, const char *path);
bool is_protected(struct sources *sources, const char *path);

/* Gives sources that would share a name their whole paths instead. */
void make_names_distinct(struct sources *sources);

/* A folder counts as several, however few it holds. */
bool has_several_sources(const struct sources *sources);
