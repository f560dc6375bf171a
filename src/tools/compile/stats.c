/* SPDX-License-Identifier: MIT */

#include "tools/compile/stats.h"

#include <locale.h>
#include <wchar.h>

struct stats_row
make_stats_row(const struct agx2_stats *stats, const struct agxc_kernel *kernel)
{
   return (struct stats_row){{
      {"instrs", stats->instrs, true},
      {"alu", stats->alu, true},
      {"fscib", stats->fscib, true},
      {"ic", stats->ic, true},
      {"code_size", stats->code_size, true},
      {"gprs", stats->gprs, true},
      {"uniforms", stats->uniforms, true},
      {"scratch", stats->scratch, true},
      {"threads", stats->threads, true, true},
      {"loops", stats->loops, true},
      {"spills", stats->spills, true},
      {"fills", stats->fills, true},
      {"preamble_inst", stats->preamble_inst, true},
      {"main_offset", kernel->main_offset},
      {"main_size", kernel->main_size},
      {"has_preamble", kernel->has_preamble},
      {"preamble_offset", kernel->preamble_offset},
      {"rodata_offset", kernel->rodata_offset},
      {"rodata_base", kernel->rodata_uniform},
      {"rodata_size16", kernel->rodata_halves},
   }};
}

void
begin_stats(const struct settings *settings)
{
   if (settings->stats == STATS_JSON)
      putchar('[');

   if (settings->stats != STATS_TSV)
      return;

   struct stats_row row =
      make_stats_row(&(struct agx2_stats){0}, &(struct agxc_kernel){0});

   printf("shader");
   for (unsigned i = 0; i < STATS_COLUMNS; ++i)
      printf("\t%s", row.columns[i].name);

   printf("\tstage%s\n", settings->check ? "\tcheck" : "");
}

void
end_stats(const struct settings *settings)
{
   if (settings->stats == STATS_JSON)
      printf("\n]\n");
}

/* A file's name may be any bytes, but JSON is Unicode. */
static void
print_json_string(const char *text)
{
   locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
   locale_t previous = uselocale(utf8);

   putchar('"');

   while (*text) {
      wchar_t character;
      int length =
         (int)mbrtowc(&character, text, strlen(text), &(mbstate_t){0});

      if (length < 0 || character > 0x10ffff)
         printf("\\ufffd");
      else
         printf(strchr("\"\\", *text) ? "\\%.*s" : "%.*s", length, text);

      text += MAX2(length, 1);
   }

   putchar('"');
   uselocale(previous);

   if (utf8)
      freelocale(utf8);
}

static void
print_json(const struct job *job, const struct job_result *result,
           bool is_first)
{
   struct stats_row row = make_stats_row(&result->stats, result->kernel);

   printf("%s\n{\"shader\": ", is_first ? "" : ",");
   print_json_string(job->name);

   for (unsigned i = 0; i < STATS_COLUMNS; ++i)
      printf(", \"%s\": %u", row.columns[i].name, row.columns[i].value);

   printf(", \"stage\": \"%s\"", _mesa_shader_stage_to_abbrev(result->stage));

   if (job->settings->check)
      printf(", \"check\": \"%s\"", agxc_verdict_name(result->verdict));

   putchar('}');
}

static void
print_tsv(const struct job *job, const struct job_result *result)
{
   struct stats_row row = make_stats_row(&result->stats, result->kernel);

   /* A spreadsheet takes these for the start of a formula or a quotation. */
   printf("%s%s", strchr("=+-@\"", job->name[0]) ? "./" : "", job->name);

   for (unsigned i = 0; i < STATS_COLUMNS; ++i)
      printf("\t%u", row.columns[i].value);

   printf("\t%s", _mesa_shader_stage_to_abbrev(result->stage));

   if (job->settings->check)
      printf("\t%s", agxc_verdict_name(result->verdict));

   putchar('\n');
}

void
print_stats(const struct job *job, const struct job_result *result,
            bool is_first)
{
   switch (job->settings->stats) {
   case STATS_TEXT:
      /* The line that shader-db's scripts read */
      printf("%s - ", job->name);
      agx2_stats_fprintf(stdout, _mesa_shader_stage_to_abbrev(result->stage),
                         &result->stats);
      break;
   case STATS_TSV:
      print_tsv(job, result);
      break;
   case STATS_JSON:
      print_json(job, result, is_first);
      break;
   case STATS_NONE:
      break;
   }
}
