/* SPDX-License-Identifier: MIT */

#include "tools/compile/sources.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

#include "support/fail.h"
#include "tools/common/compiling.h"

struct sources *
create_sources(void *mem_ctx)
{
   struct sources *sources = rzalloc(mem_ctx, struct sources);

   util_dynarray_init(&sources->list, sources);
   sources->files =
      _mesa_set_create(sources, _mesa_hash_string, _mesa_key_string_equal);
   return sources;
}

/* The same for every path that leads to one file. NULL if none does. */
static const char *
identify_file(struct sources *sources, const char *path)
{
   struct stat status;

   if (stat(strcmp(path, "-") ? path : "/dev/stdin", &status) ||
       !S_ISREG(status.st_mode))
      return NULL;

   return ralloc_asprintf(sources, "%jx:%jx", (uintmax_t)status.st_dev,
                          (uintmax_t)status.st_ino);
}

void
protect_file(struct sources *sources, const char *path)
{
   const char *identity = path ? identify_file(sources, path) : NULL;

   if (identity)
      _mesa_set_add(sources->files, identity);
}

bool
is_protected(struct sources *sources, const char *path)
{
   const char *identity =
      strcmp(path, "-") ? identify_file(sources, path) : NULL;
   return identity && _mesa_set_search(sources->files, identity);
}

static bool
has_extension(const char *path, const char *extension)
{
   const char *dot = strrchr(path, '.');
   return dot && !strcasecmp(dot, extension);
}

/* Where the last `count` components of a path start */
static const char *
last_components(const char *path, unsigned count)
{
   const char *start = path + strlen(path);

   while (start > path && (start[-1] != '/' || --count))
      --start;

   return start;
}

/* `depth` counts the components below the operand, or is 1 for the operand. */
static void
add_file(struct sources *sources, const char *path, unsigned depth,
         bool optional)
{
   const char *stem =
      strcmp(path, "-") ? agxc_with_extension(sources, path, "") : "stdin";
   const char *stage = find_glsl_stage(path);

   /* The stages of a program differ only in their extensions. */
   if (stage && strcmp(stage, "comp") && !has_extension(path, ".glsl"))
      stem = ralloc_strdup(sources, path);

   const char *name = last_components(stem, MAX2(depth, 2));

   struct source source = {
      .path = ralloc_strdup(sources, path),
      .optional = optional,
      .name = strncmp(name, "./", 2) ? name : name + 2,
      .output_name = last_components(stem, depth),
   };

   util_dynarray_append(&sources->list, source);
   protect_file(sources, path);
   protect_file(sources, find_key_file(sources, path));
}

static int
compare_names(const FTSENT **a, const FTSENT **b)
{
   return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void
add_found(struct sources *sources, FTS *tree, FTSENT *entry)
{
   const char *name = entry->fts_name;
   bool expected = has_extension(name, ".nir") || has_extension(name, ".spv");

   if (entry->fts_level > 0 && name[0] == '.') {
      fts_set(tree, entry, FTS_SKIP);
   } else if (entry->fts_info == FTS_DNR ||
              (expected && entry->fts_info == FTS_SLNONE)) {
      /* Reading it will fail too, and report the error in input order. */
      add_file(sources, entry->fts_path, MAX2(entry->fts_level, 1), false);
   } else if (entry->fts_info == FTS_F && !has_extension(name, ".key") &&
              !has_extension(name, ".bin") && !has_extension(name, ".h")) {
      add_file(sources, entry->fts_path, entry->fts_level, !expected);
   }
}

bool
add_path(struct sources *sources, const char *path, struct agxc_error *error)
{
   struct stat status;

   if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode)) {
      add_file(sources, path, 1, false);
      return true;
   }

   FTS *tree = fts_open((char *[]){(char *)path, NULL},
                        FTS_LOGICAL | FTS_NOCHDIR, compare_names);
   if (!tree)
      return agxc_fail(error, "%s: error: %s", path, strerror(errno));

   for (FTSENT *entry; (entry = fts_read(tree));)
      add_found(sources, tree, entry);

   fts_close(tree);
   sources->has_folder = true;
   return true;
}

void
add_builtin(struct sources *sources, const char *name)
{
   struct source source = {name, .is_builtin = true, .name = name,
                           .output_name = name};

   util_dynarray_append(&sources->list, source);
}

bool
has_several_sources(const struct sources *sources)
{
   return sources->has_folder ||
          util_dynarray_num_elements(&sources->list, struct source) > 1;
}

void
make_names_distinct(struct sources *sources)
{
   struct hash_table *owners = _mesa_string_hash_table_create(NULL);

   util_dynarray_foreach(&sources->list, struct source, source) {
      /* Most other files are not inputs, such as the GLSL beside its SPIR-V. */
      if (source->optional)
         continue;

      struct hash_entry *entry = _mesa_hash_table_search(owners, source->name);
      struct source *owner = entry ? entry->data : NULL;

      if (owner) {
         owner->name = owner->path;
         source->name = source->path;
      } else {
         _mesa_hash_table_insert(owners, source->name, source);
      }
   }

   _mesa_hash_table_destroy(owners, NULL);
}
