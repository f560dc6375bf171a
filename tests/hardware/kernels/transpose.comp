// SPDX-License-Identifier: MIT

// Transposes a matrix of 1,024 x 1,024 through padded tiles.

#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

shared float tile[16][17];

void main()
{
   uvec2 corner = 16 * uvec2(GROUP % 64, GROUP / 64);

   tile[SELF / 16][SELF % 16] =
      x[(corner.y + SELF / 16) * 1024 + corner.x + SELF % 16];
   barrier();
   y[(corner.x + SELF / 16) * 1024 + corner.y + SELF % 16] =
      tile[SELF % 16][SELF / 16];
}
