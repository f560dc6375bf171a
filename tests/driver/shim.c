/* SPDX-License-Identifier: MIT */

#include "shim.h"

#include "asahi/compiler/agx_compile.h"
#include "asahi/compiler/agx_nir.h"

const nir_shader_compiler_options *const driver_nir_options = &agx_nir_options;
