/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/kernel.h"
#include "agxc/sim.h"

/* Sets up `settings` to print each instruction that one thread's SIMD group
 * runs, with what it writes to that thread's registers.
 */
void trace_thread(const struct agxc_kernel *kernel,
                  struct agxc_sim_thread thread,
                  struct agxc_sim_launch *settings);
