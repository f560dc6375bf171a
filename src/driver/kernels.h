/* SPDX-License-Identifier: MIT */

/* What compat/both-back-ends.patch has the drivers include. */

#pragma once

#include <stdbool.h>
#include <stdint.h>

/* libagx_g13g and libagx_g13x, as Mesa's own back end compiles them */
extern const uint32_t *agxc_upstream_g13g[], *agxc_upstream_g13x[];

/* Whether a device takes the precompiled kernels that agxc has built. */
bool agxc_chooses_own_kernels(void);
