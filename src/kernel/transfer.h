/* SPDX-License-Identifier: MIT */

/* Carries a kernel from a child process to its parent. It is no file format. */

#pragma once

#include "agxc/kernel.h"
#include "util/blob.h"

void agxc_write_kernel(struct blob *blob, const struct agxc_kernel *kernel);
struct agxc_kernel *agxc_read_kernel(struct blob_reader *reader);
