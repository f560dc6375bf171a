/* SPDX-License-Identifier: MIT */

/* IEEE 754's binary16 from its definition: a value is placed between the two
 * halves around it by comparison, with no arithmetic on its bits.
 */

#pragma once

#include <algorithm>
#include <cmath>

#include "harness.h"

constexpr uint16_t HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00,
                   HALF_NAN = 0x7e00;

/* Every magnitude by its bits. Infinity counts as 2^16, as rounding has it. */
inline const std::vector<double> &
half_magnitudes()
{
   static const std::vector<double> table = [] {
      std::vector<double> magnitudes;

      for (int bits = 0; bits <= HALF_INFINITY; ++bits) {
         int exponent = bits / 1024, fraction = bits % 1024;

         magnitudes.push_back(exponent
                                 ? std::ldexp(1024 + fraction, exponent - 25)
                                 : std::ldexp(fraction, -24));
      }

      return magnitudes;
   }();

   return table;
}

inline double
half_value(uint16_t bits)
{
   unsigned rest = bits & ~HALF_SIGN;
   double magnitude = rest < HALF_INFINITY    ? half_magnitudes()[rest]
                      : rest == HALF_INFINITY ? INFINITY
                                              : NAN;

   return bits & HALF_SIGN ? -magnitude : magnitude;
}

inline uint16_t
reference_half(double value, test_rounding rounding)
{
   const std::vector<double> &table = half_magnitudes();
   uint16_t sign = std::signbit(value) ? HALF_SIGN : 0;
   double magnitude = std::fabs(value);

   if (std::isnan(value))
      return HALF_NAN;

   if (std::isinf(value))
      return sign | HALF_INFINITY;

   size_t below = std::upper_bound(table.begin(), table.end() - 1, magnitude) -
                  table.begin() - 1;
   double tie = (table[below] + table[below + 1]) / 2;
   bool up = false;

   if (rounding == TEST_DEFAULT || rounding == TEST_RTE)
      up = magnitude > tie || (magnitude == tie && below % 2);
   else if (rounding == (sign ? TEST_RTN : TEST_RTP))
      up = magnitude != table[below];

   return sign | (below + up);
}

/* Element `index` of an array of halves, floats or doubles */
inline double
float_element(const void *array, unsigned bit_size, size_t index)
{
   uint64_t bits = element(array, bit_size, index);
   float narrow;
   double wide;

   memcpy(&narrow, &bits, sizeof(narrow));
   memcpy(&wide, &bits, sizeof(wide));
   return bit_size == 16 ? half_value(bits) : bit_size == 32 ? narrow : wide;
}

/* Rounds to nearest. Every NaN gives the same bits. */
inline uint64_t
float_bits(double value, unsigned bit_size)
{
   double wide = std::isnan(value) ? NAN : value;
   auto narrow = static_cast<float>(wide);

   if (bit_size == 16)
      return reference_half(wide, TEST_RTE);

   return bit_size == 32 ? element(&narrow, 32, 0) : element(&wide, 64, 0);
}

/* For comparing results, since a NaN's sign and payload are not specified */
inline uint64_t
canonical(uint64_t bits, unsigned bit_size)
{
   return std::isnan(float_element(&bits, bit_size, 0))
             ? float_bits(NAN, bit_size)
             : bits;
}
