/* SPDX-License-Identifier: MIT */

#include "references.h"

#include <math.h>
#include <string.h>

void
reference_matmul(const float *a, const float *b, double *c, unsigned rows,
                 unsigned columns, unsigned inner)
{
   for (unsigned i = 0; i < rows * columns; ++i) {
      c[i] = 0;

      for (unsigned k = 0; k < inner; ++k) {
         unsigned row = i / columns, column = i % columns;
         c[i] += (double)a[row * inner + k] * b[k * columns + column];
      }
   }
}

void
reference_softmax(const float *row, double *result, unsigned width)
{
   double sum = 0;

   for (unsigned i = 0; i < width; ++i)
      sum += exp(row[i]);

   for (unsigned i = 0; i < width; ++i)
      result[i] = exp(row[i]) / sum;
}

void
reference_histogram(const uint8_t *data, size_t size, uint32_t bins[256])
{
   for (size_t i = 0; i < size; ++i)
      bins[data[i]]++;
}

void
reference_spill(uint32_t state[SPILL_WORDS])
{
   for (unsigned rounds = state[0] % 5; rounds > 0; --rounds) {
      for (unsigned i = 0; i < SPILL_WORDS; ++i)
         state[i] = state[i] * 5 + state[(i + 4) % SPILL_WORDS];
   }
}

void
reference_shuffle_if(const struct shuffle_lane *lanes, uint32_t *results)
{
   for (unsigned i = 0; i < SUBGROUP_LANES; ++i) {
      results[i * 2 + lanes[i].side] = lanes[lanes[i].source].value;
      results[i * 2 + !lanes[i].side] = lanes[lanes[i].leader].value;
   }
}

void
reference_shuffle_loop(const uint32_t *rounds, const uint32_t *sources,
                       uint32_t *values)
{
   for (unsigned round = 0; round < SHUFFLE_ROUNDS; ++round) {
      uint32_t before[SUBGROUP_LANES];
      memcpy(before, values, sizeof(before));

      for (unsigned i = 0; i < SUBGROUP_LANES; ++i) {
         const uint32_t *source = &sources[(i * SHUFFLE_ROUNDS + round) * 2];

         if (round < rounds[i])
            values[i] =
               before[i] * 31 + before[source[0]] * 7 + before[source[1]];
      }
   }
}
