/* SPDX-License-Identifier: MIT */

#pragma once

#include <cstring>

#include "gpu.h"

/* A product of small whole numbers, which floats hold exactly in any order. */
class Multiply {
 public:
   Multiply(Gpu &gpu, const std::string &shader, uint32_t size)
       : size(size), a(matrix(1)), b(matrix(2)), c(gpu.buffer(Words(a.size())))
   {
      Kernel kernel =
         gpu.kernel(shader, {gpu.buffer(bits(a)), gpu.buffer(bits(b)), c});

      commands = gpu.record([&](VkCommandBuffer cmd) {
         bind(cmd, kernel, {size});
         vkCmdDispatch(cmd, size / 16, size / 16, 1);
      });
   }

   bool is_right() const
   {
      std::vector<float> expected(a.size());

      for (size_t row = 0; row < size; row++) {
         for (size_t k = 0; k < size; k++) {
            for (size_t column = 0; column < size; column++) {
               expected[row * size + column] +=
                  a[row * size + k] * b[k * size + column];
            }
         }
      }

      return c.read() == bits(expected);
   }

   VkCommandBuffer commands;

 private:
   std::vector<float> matrix(uint32_t seed) const
   {
      std::vector<float> values;
      for (uint32_t word : random_words(size * size, seed))
         values.push_back(float(word % 16));

      return values;
   }

   static Words bits(const std::vector<float> &values)
   {
      Words words(values.size());
      memcpy(words.data(), values.data(), words.size() * sizeof(uint32_t));
      return words;
   }

   size_t size;
   std::vector<float> a, b;
   Buffer c;
};
