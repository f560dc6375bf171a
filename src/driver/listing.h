/* SPDX-License-Identifier: MIT */

#pragma once

#include "asahi/compiler/agx_compile.h"

void agxc_print_listing(FILE *file, const struct agx_shader_part *part);
