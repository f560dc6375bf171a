/* SPDX-License-Identifier: MIT */

#include "support/fail.h"

#include <stdarg.h>
#include <stdio.h>

bool
agxc_fail(struct agxc_error *error, const char *format, ...)
{
   /* The arguments may quote the message that this one replaces. */
   struct agxc_error result;
   va_list args;

   va_start(args, format);
   vsnprintf(result.message, sizeof(result.message), format, args);
   va_end(args);

   *error = result;
   return false;
}
