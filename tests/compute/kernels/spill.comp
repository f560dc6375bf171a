// SPDX-License-Identifier: MIT
// Keeps 160 words live around a divergent loop. There are 128 registers.

#version 450

layout(local_size_x = 64) in;

layout(binding = 0) buffer State { uvec4 state[]; };

#define EACH(f)                                                                \
   f(0, 1) f(1, 2) f(2, 3) f(3, 4) f(4, 5) f(5, 6) f(6, 7) f(7, 8) f(8, 9)     \
   f(9, 10) f(10, 11) f(11, 12) f(12, 13) f(13, 14) f(14, 15) f(15, 16)        \
   f(16, 17) f(17, 18) f(18, 19) f(19, 20) f(20, 21) f(21, 22) f(22, 23)       \
   f(23, 24) f(24, 25) f(25, 26) f(26, 27) f(27, 28) f(28, 29) f(29, 30)       \
   f(30, 31) f(31, 32) f(32, 33) f(33, 34) f(34, 35) f(35, 36) f(36, 37)       \
   f(37, 38) f(38, 39) f(39, 0)

#define LOAD(i, next) uvec4 v##i = state[base + i];
#define MIX(i, next) v##i = v##i * 5 + v##next;
#define STORE(i, next) state[base + i] = v##i;

void main()
{
   uint base = gl_GlobalInvocationID.x * 40;

   EACH(LOAD)

   for (uint rounds = v0.x % 5; rounds > 0; rounds--) {
      EACH(MIX)
   }

   EACH(STORE)
}
