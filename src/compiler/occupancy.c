/* SPDX-License-Identifier: MIT */

#include "compiler/occupancy.h"

#define NUM_STEPS 10

static const uint16_t step_halves[NUM_STEPS] = {
   104, 112, 128, 136, 144, 160, 184, 208, 232, 256,
};

static const uint16_t step_threads[NUM_STEPS] = {
   1024, 896, 832, 768, 704, 640, 576, 512, 448, 384,
};

struct agx_occupancy
agxc_occupancy_for_registers(unsigned halves)
{
   unsigned step = 0;
   while (step + 1 < NUM_STEPS && step_halves[step] < halves)
      step++;

   return (struct agx_occupancy){
      .max_registers = step_halves[step],
      .max_threads = step_threads[step],
   };
}

unsigned
agxc_registers_for_threads(unsigned threads)
{
   unsigned step = NUM_STEPS - 1;
   while (step > 0 && step_threads[step] < threads)
      step--;

   return step_halves[step];
}
