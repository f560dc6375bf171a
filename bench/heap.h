/* SPDX-License-Identifier: MIT */

/* Counts the heap of a program with one thread, which is linked with --wrap
 * for each function of the allocator.
 */

#pragma once

#include <stddef.h>

void agxc_heap_start(void);

/* The most that the heap has held above its level at agxc_heap_start. */
size_t agxc_heap_stop(void);
