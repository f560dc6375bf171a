/* SPDX-License-Identifier: MIT */

#pragma once

#include "agxc/builtins.h"

/* Fails if a copy's two sides share a byte. Neither may be empty, have a pitch
 * of 0, overlap itself, or pass the end of the address space.
 */
bool agxc_check_disjoint(const struct agxc_rect_copy *copy,
                         struct agxc_error *error);
