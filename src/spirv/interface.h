/* SPDX-License-Identifier: MIT */

/* Reflection of a graphics shader's inputs or outputs, without the built-in
 * ones.
 */

#pragma once

#include "spirv/types.h"

#define AGXC_SPIRV_MAX_LOCATIONS 64

enum agxc_scalar_kind {
   AGXC_SCALAR_FLOAT,
   AGXC_SCALAR_SIGNED,
   AGXC_SCALAR_UNSIGNED,
};

struct agxc_spirv_interface {
   /* The locations that are declared */
   uint64_t mask;

   /* Some variable lies past AGXC_SPIRV_MAX_LOCATIONS. */
   bool overflows;

   struct agxc_spirv_location {
      enum agxc_scalar_kind kind;

      /* Up to the last one that is declared */
      unsigned components;
   } locations[AGXC_SPIRV_MAX_LOCATIONS];
};

/* `storage` is SpvStorageClassInput or SpvStorageClassOutput. */
struct agxc_spirv_interface
agxc_reflect_interface(const struct agxc_spirv_shader *shader,
                       SpvStorageClass storage);
