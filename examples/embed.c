/* SPDX-License-Identifier: MIT */

/* Compiles saxpy.spv through the library, and runs it in the simulator:
 *
 *    cc embed.c $(pkg-config --cflags --libs agxc) -o embed
 *    ./embed < saxpy.spv
 */

#include <agxc/compile.h>

int
main(void)
{
   static char spirv[65536];
   size_t size = fread(spirv, 1, sizeof(spirv), stdin);

   float a = 2, x[] = {1, 2, 3, 4}, y[] = {10, 20, 30, 40};
   const struct agxc_binding buffers[] = {
      {.slot.index = 0, .data = x, .size = sizeof(x)},
      {.slot.index = 1, .data = y, .size = sizeof(y)},
   };
   const struct agxc_launch launch = {
      .groups = {1},
      .bindings = buffers,
      .binding_count = 2,
      .push_constants = &a,
      .push_constants_size = sizeof(a),
   };

   struct agxc_error error;
   struct agxc_kernel *kernel = agxc_compile(spirv, size, NULL, &error);
   bool ok = kernel && agxc_run_kernel(kernel, &launch, &error);

   if (ok)
      printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
   else
      fprintf(stderr, "%s\n", error.message);

   agxc_free_kernel(kernel);
   return !ok;
}
