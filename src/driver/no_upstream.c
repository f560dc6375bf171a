/* SPDX-License-Identifier: MIT */

#include "driver/upstream.h"

const struct agxc_upstream *const agxc_upstream = NULL;
