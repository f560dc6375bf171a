/* SPDX-License-Identifier: MIT */

/* Plans an unaligned fill, and runs it in the simulator. With agxc installed:
 *
 *    cc plan_fill.c $(pkg-config --cflags --libs agxc) && ./a.out
 */

#include <stdio.h>
#include <string.h>

#include <agxc/builtins.h>

#define BUFFER_ADDRESS UINT64_C(0x1000000000)

int
main(void)
{
   _Alignas(4) char buffer[64];
   memset(buffer, '.', sizeof(buffer));

   const struct agxc_fill fill = {
      .address = BUFFER_ADDRESS + 3,
      .size = 54,
      .pattern = "agx!",
      .pattern_size = 4,
   };
   struct agxc_plan plan;
   struct agxc_error error;

   if (!agxc_plan_fill(&fill, 0, &plan, &error)) {
      fprintf(stderr, "%s\n", error.message);
      return 1;
   }

   /* A driver would compile plan.builtin once, and here encode each dispatch.
    */
   struct agxc_dispatch dispatch;

   for (uint64_t i = 0; agxc_plan_dispatch(&plan, i, &dispatch); ++i) {
      printf("%s: %u threads, %u bytes of arguments\n", plan.builtin.name,
             dispatch.grid[0], dispatch.argument_size);
   }

   const struct agxc_sim_region memory = {
      .address = BUFFER_ADDRESS,
      .size = sizeof(buffer),
      .data = buffer,
   };

   if (!agxc_run_plan(&plan, &memory, 1, &error)) {
      fprintf(stderr, "%s\n", error.message);
      return 1;
   }

   printf("%.*s\n", (int)sizeof(buffer), buffer);
   return 0;
}
