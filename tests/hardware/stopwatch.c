/* SPDX-License-Identifier: MIT */

#include "stopwatch.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* A GPU raises its clock only once it has been busy for a while. */
#define WARMING_RUNS 40

#define REPEATS    7
#define MOST_TRIPS (1u << 28)

bool
read_stopwatch(const char *text, struct stopwatch *stopwatch)
{
   char *end;
   unsigned long trips = strtoul(text, &end, 10);
   if (*end != ',' || !trips || trips > MOST_TRIPS)
      return false;

   stopwatch->trips = trips;
   stopwatch->seconds = strtod(end + 1, &end);
   return !*end && stopwatch->seconds >= 0;
}

static uint32_t
warm_up(struct stopwatch stopwatch, stopwatch_run *run, void *data)
{
   for (unsigned warm = 0; warm < WARMING_RUNS;) {
      double seconds = run(data, stopwatch.trips);

      /* Doubling would go on until the GPU hung. */
      if (seconds <= 0) {
         fputs("the GPU's timestamps do not advance\n", stderr);
         exit(1);
      }

      if (seconds < stopwatch.seconds && stopwatch.trips < MOST_TRIPS)
         stopwatch.trips *= 2;
      else
         warm++;
   }

   return stopwatch.trips;
}

void
print_times(struct stopwatch stopwatch, stopwatch_run *run, void *data)
{
   bool adapts = stopwatch.seconds > 0;
   uint32_t trips = adapts ? warm_up(stopwatch, run, data) : stopwatch.trips;
   double once = INFINITY, twice = INFINITY;

   for (unsigned i = 0; i < (adapts ? REPEATS : 1); i++) {
      double first = run(data, trips), second = run(data, 2 * trips);

      once = first < once ? first : once;
      twice = second < twice ? second : twice;
   }

   printf("\"trips\": %u, \"seconds\": [%.9g, %.9g]", trips, once, twice);
}
