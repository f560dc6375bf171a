/* SPDX-License-Identifier: MIT */

/* Usage: multiply_bench SHADER SIZE
 *
 * Prints the least wall and processor seconds of a few matrix multiplies.
 */

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <iostream>

#include "multiply.h"

static void
measure(const std::string &shader, uint32_t size)
{
   using Clock = std::chrono::steady_clock;

   Gpu gpu;
   Multiply multiply(gpu, shader, size);
   double wall = INFINITY, processor = INFINITY;

   /* lavapipe compiles in the first, which is then never the least. */
   for (unsigned i = 0; i < 4; i++) {
      Clock::time_point start = Clock::now();
      std::clock_t ticks = std::clock();

      gpu.run(multiply.commands);
      processor =
         std::min(processor, double(std::clock() - ticks) / CLOCKS_PER_SEC);
      wall = std::min(
         wall, std::chrono::duration<double>(Clock::now() - start).count());
   }

   if (!multiply.is_right())
      throw std::runtime_error("the product is wrong");

   std::cout << wall << " " << processor << " " << gpu.properties.deviceName
             << "\n";
}

int
main(int argc, char **argv)
{
   if (argc != 3) {
      std::cerr << "Usage: multiply_bench SHADER SIZE\n";
      return 2;
   }

   try {
      measure(argv[1], std::stoul(argv[2]));
   } catch (const std::exception &error) {
      std::cerr << "multiply_bench: " << error.what() << "\n";
      return 1;
   }

   return 0;
}
