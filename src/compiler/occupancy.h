/* SPDX-License-Identifier: MIT */

/* A core's register file is shared by its threads, so a shader that declares
 * more registers runs fewer threads at once. The loss comes in steps.
 */

#pragma once

#include "asahi/compiler/agx_compile.h"

/* The step that a count of register halves, at most 256, falls in. */
struct agx_occupancy agxc_occupancy_for_registers(unsigned halves);

/* The most halves that still let `threads` threads run together. */
unsigned agxc_registers_for_threads(unsigned threads);
