/* SPDX-License-Identifier: MIT */

/* What the shaders in kernels/ compute, in plain C. */

#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPILL_WORDS    160
#define SHUFFLE_ROUNDS 8
#define SUBGROUP_LANES 32

struct shuffle_lane {
   uint32_t side, source, leader, value;
};

void reference_matmul(const float *a, const float *b, double *c, unsigned rows,
                      unsigned columns, unsigned inner);
void reference_softmax(const float *row, double *result, unsigned width);
void reference_histogram(const uint8_t *data, size_t size, uint32_t bins[256]);

/* For one thread */
void reference_spill(uint32_t state[SPILL_WORDS]);

/* For one subgroup */
void reference_shuffle_if(const struct shuffle_lane *lanes, uint32_t *results);
void reference_shuffle_loop(const uint32_t *rounds, const uint32_t *sources,
                            uint32_t *values);

#ifdef __cplusplus
}
#endif
