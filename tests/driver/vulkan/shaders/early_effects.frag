// SPDX-License-Identifier: MIT
#version 460
#extension GL_GOOGLE_include_directive : require
#include "effects.glsl"

layout(early_fragment_tests) in;
