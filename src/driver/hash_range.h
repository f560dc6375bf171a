/* SPDX-License-Identifier: MIT */

/* The shaders that agxc takes in a driver with both back ends. */

#pragma once

#include "agxc/error.h"
#include "asahi/compiler/agx_compile.h"

/* Both ends are included. It is empty if `first` is the greater. */
struct agxc_hash_range {
   uint64_t first, last;
};

#define AGXC_ALL_HASHES ((struct agxc_hash_range){0, UINT64_MAX})
#define AGXC_NO_HASHES  ((struct agxc_hash_range){1, 0})

/* Takes "agxc", "upstream", "HASH" or "FIRST-LAST". A hash of fewer than 16
 * digits stands for all that start with it.
 */
bool agxc_parse_hash_range(const char *text, struct agxc_hash_range *range,
                           struct agxc_error *error);

/* It leaves out names, which OpenGL numbers in the order that a program makes
 * its shaders.
 */
uint64_t agxc_shader_hash(const nir_shader *nir,
                          const struct agx_shader_key *key);

static inline bool
agxc_range_has(struct agxc_hash_range range, uint64_t hash)
{
   return range.first <= hash && hash <= range.last;
}

static inline bool
agxc_range_is_empty(struct agxc_hash_range range)
{
   return range.first > range.last;
}

static inline bool
agxc_range_is_full(struct agxc_hash_range range)
{
   return range.first == 0 && range.last == UINT64_MAX;
}
