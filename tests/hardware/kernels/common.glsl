// SPDX-License-Identifier: MIT

// What the timed kernels share. Each runs as 4,096 workgroups on floats from 1
// to 2, and writes floats that no cancellation makes sensitive to rounding.

#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require

const uint THREADS = 256, WORDS = 1u << 22;

layout(local_size_x = THREADS) in;
layout(binding = 0) readonly buffer Floats { float x[]; };
layout(binding = 0) readonly buffer Vectors { vec4 x4[]; };
layout(binding = 0) readonly buffer Words { uint bits[]; };
layout(binding = 1) writeonly buffer Results { float y[]; };
layout(binding = 1) writeonly buffer VectorResults { vec4 y4[]; };

#define ID    gl_GlobalInvocationID.x
#define SELF  gl_LocalInvocationID.x
#define GROUP gl_WorkGroupID.x
