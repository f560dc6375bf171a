/* SPDX-License-Identifier: MIT */

/* Linked into a driver with --wrap, this prints the CPU time of each call into
 * the back end, in nanoseconds.
 */

#include <stdio.h>
#include <time.h>

void __real_agx_preprocess_nir(void *nir);
void __wrap_agx_preprocess_nir(void *nir);
void __real_agx_compile_shader_nir(void *nir, void *key, void *out);
void __wrap_agx_compile_shader_nir(void *nir, void *key, void *out);

static long long
thread_time(void)
{
   struct timespec now;

   clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
   return now.tv_sec * 1000000000ll + now.tv_nsec;
}

void
__wrap_agx_preprocess_nir(void *nir)
{
   long long start = thread_time();

   __real_agx_preprocess_nir(nir);
   fprintf(stderr, "timer: preprocess %lld\n", thread_time() - start);
}

void
__wrap_agx_compile_shader_nir(void *nir, void *key, void *out)
{
   long long start = thread_time();

   __real_agx_compile_shader_nir(nir, key, out);
   fprintf(stderr, "timer: compile %lld\n", thread_time() - start);
}
