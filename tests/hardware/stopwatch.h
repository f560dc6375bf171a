/* SPDX-License-Identifier: MIT */

/* Times work that can be repeated. What a job costs whatever it holds drops out
 * of the difference between N trips and 2N.
 */

#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct stopwatch {
   /* N starts here, and doubles until a run takes `seconds`. With 0 seconds,
    * there are just two runs.
    */
   uint32_t trips;
   double seconds;
};

/* Reads "TRIPS,SECONDS". */
bool read_stopwatch(const char *text, struct stopwatch *stopwatch);

/* Returns the seconds that the GPU took, or ends the program. */
typedef double stopwatch_run(void *data, uint32_t trips);

/* Prints the members "trips" and "seconds" of a JSON object. The latter has the
 * least times of N trips and of 2N.
 */
void print_times(struct stopwatch stopwatch, stopwatch_run *run, void *data);

#ifdef __cplusplus
}
#endif
