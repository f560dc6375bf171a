/* SPDX-License-Identifier: MIT */

#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether two paths lead to one regular file. */
static inline bool
agxc_same_file(const char *a, const char *b)
{
   struct stat x, y;

   return !stat(a, &x) && !stat(b, &y) && S_ISREG(x.st_mode) &&
          x.st_dev == y.st_dev && x.st_ino == y.st_ino;
}
