/* SPDX-License-Identifier: MIT */

/* Finds the dumps in a text, and picks one. */

#include <ctype.h>

#include "frontend/nir_text/parser.h"
#include "support/fail.h"

#define LISTED_DUMPS 8

/* "name:" follows "shader:" and at most a hash, but pasting adds blank lines.
 */
#define NAME_WITHIN_LINES 5

static const char *
trim_end(const char *text, const char *end)
{
   while (end > text) {
      if (end[-1] == ' ' || end[-1] == '\t')
         end--;
      else if (end - text >= 2 && !memcmp(end - 2, "\xc2\xa0", 2))
         end -= 2;
      else
         break;
   }

   return end;
}

/* Where `suffix` starts if the text, less its last blanks, ends with it. */
static const char *
find_suffix(const char *text, const char *end, const char *suffix)
{
   size_t length = strlen(suffix);
   end = trim_end(text, end);

   if ((size_t)(end - text) < length ||
       memcmp(end - length, suffix, length) != 0)
      return NULL;

   return end - length;
}

/* A dump opens with a line that ends in "shader: MESA_SHADER_...". */
static bool
opens_dump(const char *text, const char *end, struct agxc_nir_dump *dump)
{
   if (!memmem(text, end - text, "MESA_SHADER_", strlen("MESA_SHADER_")))
      return false;

   for (unsigned stage = 0; stage < MESA_ALL_SHADER_STAGES; stage++) {
      const char *at = find_suffix(text, end, mesa_shader_stage_name(stage));
      at = at ? find_suffix(text, at, "shader:") : NULL;

      if (at) {
         dump->text = text;
         dump->margin = at - text;
         dump->stage = stage;
         return true;
      }
   }

   return false;
}

static const char *
find_name(void *mem_ctx, const char *text, const char *end)
{
   static const char label[] = "name: ";
   const char *at = memmem(text, end - text, label, strlen(label));
   if (!at)
      return NULL;

   at += strlen(label);
   size_t length = trim_end(at, end) - at;
   return ralloc_strndup(mem_ctx, at, MIN2(length, AGXC_NIR_TEXT_MAX_NAME));
}

unsigned
agxc_find_nir_dumps(void *mem_ctx, const char *text, size_t size,
                    struct agxc_nir_dump **dumps)
{
   const char *end = text + size;
   struct agxc_nir_dump *last = NULL;
   struct util_dynarray found;
   util_dynarray_init(&found, mem_ctx);
   unsigned count = 0;

   if (size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
      text += 3;

   const char *next = NULL;
   for (unsigned line = 1; text < end && count <= AGXC_NIR_TEXT_MAX_DUMPS;
        text = next, line++) {
      const char *line_end = agxc_text_line_end(text, end, &next);
      struct agxc_nir_dump dump = {.line = line, .size = end - text};

      if (opens_dump(text, line_end, &dump)) {
         if (last)
            last->size = text - last->text;

         dump.past_limit = ++count > AGXC_NIR_TEXT_MAX_DUMPS;
         util_dynarray_append(&found, dump);
         last = util_dynarray_top_ptr(&found, struct agxc_nir_dump);
      } else if (last && !last->name && line - last->line < NAME_WITHIN_LINES) {
         last->name = find_name(mem_ctx, text, line_end);
      }
   }

   *dumps = util_dynarray_begin(&found);
   return count;
}

static bool
is_named(const struct agxc_nir_dump *dump, const char *name)
{
   return dump->name && !strcmp(dump->name, name);
}

/* Adds the dumps to the message: those called `name`, or else all. */
static void
list_dumps(const struct agxc_nir_dump *dumps, unsigned count, const char *name,
           struct agxc_error *error)
{
   for (unsigned i = 0, listed = 0; i < count; i++) {
      if (name && !is_named(&dumps[i], name))
         continue;

      if (listed++ == LISTED_DUMPS) {
         agxc_fail(error, "%s\n  ...", error->message);
         break;
      }

      char shown[48];
      snprintf(shown, sizeof(shown), "%.*s", (int)sizeof(shown) - 1,
               dumps[i].name ? dumps[i].name : "(no name)");
      agxc_text_make_printable(shown);

      agxc_fail(error, "%s\n  %u: %s %s, line %u", error->message, i,
                _mesa_shader_stage_to_abbrev(dumps[i].stage), shown,
                dumps[i].line);
   }
}

const struct agxc_nir_dump *
agxc_choose_nir_dump(const struct agxc_nir_dump *dumps, unsigned count,
                     const char *choice, const char *file_name,
                     struct agxc_error *error)
{
   if (count && dumps[count - 1].past_limit) {
      agxc_fail(error, "%s: error: the text is past the limit of %u dumps",
                file_name, AGXC_NIR_TEXT_MAX_DUMPS);
      return NULL;
   }

   if (choice ? count && !strcmp(choice, "last") : count == 1)
      return &dumps[count - 1];

   if (!choice) {
      agxc_fail(error,
                "%s: error: it holds %u shaders; choose one with --shader "
                "INDEX, NAME or last",
                file_name, count);
      list_dumps(dumps, count, NULL, error);
      return NULL;
   }

   char *end = NULL;
   unsigned long index = strtoul(choice, &end, 10);
   if (isdigit((unsigned char)choice[0]) && !*end && index < count)
      return &dumps[index];

   unsigned matches = 0;
   for (unsigned i = 0; i < count; i++) {
      if (is_named(&dumps[i], choice)) {
         index = i;
         matches++;
      }
   }

   if (matches == 1)
      return &dumps[index];

   if (matches) {
      agxc_fail(error, "%s: error: %u shaders are named '%s'; choose by index",
                file_name, matches, choice);
   } else {
      agxc_fail(error, "%s: error: none of its %u shaders is '%s'", file_name,
                count, choice);
   }

   list_dumps(dumps, count, matches ? choice : NULL, error);
   return NULL;
}
