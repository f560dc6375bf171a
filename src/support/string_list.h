/* SPDX-License-Identifier: MIT */

#pragma once

struct agxc_strings {
   const char **items;
   unsigned count;
};
