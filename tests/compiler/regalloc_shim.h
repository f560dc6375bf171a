/* SPDX-License-Identifier: MIT */

/* What the allocator works out on its way, for the program that the shim has
 * parsed.
 */

#pragma once

#include "shim.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the option of that name, which AGX_MESA_DEBUG=demand turns on. */
void shim_use_tight_registers(struct shim *shim);

/* How far off a value's next use is, at the definition of `here` */
uint64_t shim_next_use(struct shim *shim, uint32_t value, uint32_t here);

/* What allocation leaves for later passes */
unsigned shim_declared_halves(struct shim *shim);
bool shim_is_live_after_entry(struct shim *shim, unsigned half);

#ifdef __cplusplus
}
#endif
