/* SPDX-License-Identifier: MIT */

#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Compiles NIR text as a driver would. Returns a line "name=value" for each
 * field of agx_shader_info that is not zero and does not depend on the choice
 * of instructions, or else the error. The caller frees it.
 */
char *driver_info(const char *text);

#ifdef __cplusplus
}
#endif
