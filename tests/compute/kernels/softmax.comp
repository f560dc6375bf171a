// SPDX-License-Identifier: MIT
// A row for each workgroup, with two reductions through shared memory.

#version 450

const uint THREADS = 128;
layout(local_size_x = THREADS) in;

layout(push_constant) uniform Sizes { uint width; };
layout(binding = 0) buffer Rows { float values[]; };

shared float partial[THREADS];

float reduce(float value, bool add)
{
   uint thread = gl_LocalInvocationIndex;

   partial[thread] = value;
   barrier();

   for (uint stride = THREADS / 2; stride > 0; stride /= 2) {
      if (thread < stride) {
         float other = partial[thread + stride];
         partial[thread] = add ? partial[thread] + other : max(partial[thread], other);
      }
      barrier();
   }

   value = partial[0];
   barrier();
   return value;
}

void main()
{
   uint first = gl_WorkGroupID.x * width + gl_LocalInvocationIndex;
   uint end = (gl_WorkGroupID.x + 1) * width;
   float largest = -3e38, sum = 0;

   for (uint i = first; i < end; i += THREADS)
      largest = max(largest, values[i]);
   largest = reduce(largest, false);

   for (uint i = first; i < end; i += THREADS)
      sum += exp(values[i] - largest);
   sum = reduce(sum, true);

   for (uint i = first; i < end; i += THREADS)
      values[i] = exp(values[i] - largest) / sum;
}
