/* SPDX-License-Identifier: MIT */

#include "tools/run/trace.h"

#include "isa/instr.h"

static void
print_written(const struct agxc_sim_step *step)
{
   unsigned end = step->first_written + step->written_count;
   const char *separator = "  ->";

   for (unsigned half = step->first_written; half < end; ++half) {
      const uint16_t *value = &step->registers[half];

      if (half % 2 == 0 && half + 1 < end) {
         printf("%s r%u=0x%04x%04x", separator, half / 2, value[1], value[0]);
         ++half;
      } else {
         printf("%s r%u%c=0x%04x", separator, half / 2, "lh"[half % 2],
                value[0]);
      }

      separator = "";
   }
}

static void
print_step(const struct agxc_sim_site *site, const struct agxc_sim_step *step)
{
   const struct agxc_kernel *kernel = site->data;
   struct agxc_isa_instr instr;
   struct agxc_error error;

   printf("%6x %08x %c ", step->address, step->exec_mask,
          step->active ? ' ' : '-');

   if (agxc_isa_decode(kernel->binary + step->address,
                       kernel->binary_size - step->address, &instr, &error))
      agxc_isa_print(&instr, stdout);

   if (step->active)
      print_written(step);

   putchar('\n');
}

void
trace_thread(const struct agxc_kernel *kernel, struct agxc_sim_thread thread,
             struct agxc_sim_launch *settings)
{
   settings->traced = thread;
   settings->environment.trace = print_step;
   settings->environment.data = (void *)kernel;
}
