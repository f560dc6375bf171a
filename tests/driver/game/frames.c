/* SPDX-License-Identifier: MIT */

/* Preloaded into a game that uses SDL and OpenGL, this makes its frames the
 * same on any device, however slow: its clocks move only when it shows a frame.
 *
 * Each frame replaces the file that AGXC_FRAME names, as a PPM image whose
 * comment gives the seconds since the frame before: by the clock, and of
 * processor time in all threads. In the virtual GPU's profile, a frame's work
 * is labelled "frame", and what follows it "saving".
 */

#define _GNU_SOURCE 1

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MILLISECONDS_A_FRAME 50

/* Games seed their random numbers with the date. This one is no holiday. */
#define DATE 1700000000

enum {
   GL_UNSIGNED_BYTE = 0x1401,
   GL_RGBA = 0x1908,
};

static uint32_t milliseconds;

uint32_t
SDL_GetTicks(void)
{
   return milliseconds;
}

uint32_t
enet_time_get(void)
{
   return milliseconds;
}

static time_t
date(time_t *result)
{
   if (result)
      *result = DATE;

   return DATE;
}

time_t time(time_t *) __attribute__((alias("date")));

static double
now(clockid_t clock)
{
   struct timespec moment;
   clock_gettime(clock, &moment);
   return (double)moment.tv_sec + (double)moment.tv_nsec * 1e-9;
}

static void *
find_gl(const char *name)
{
   void *(*find)(const char *) = dlsym(RTLD_NEXT, "SDL_GL_GetProcAddress");
   return find(name);
}

static void
save(void *window, double seconds, double processor_seconds)
{
   void (*get_size)(void *, int *, int *) =
      dlsym(RTLD_NEXT, "SDL_GL_GetDrawableSize");
   void (*read_pixels)(int, int, int, int, unsigned, unsigned, void *) =
      find_gl("glReadPixels");

   int width, height;
   get_size(window, &width, &height);

   const char *path = getenv("AGXC_FRAME");
   uint32_t *pixels = calloc((size_t)width * height, sizeof(*pixels));
   FILE *file = path && pixels ? fopen(path, "wb") : NULL;
   if (!file) {
      perror("cannot save a frame to AGXC_FRAME");
      exit(1);
   }

   read_pixels(0, 0, width, height, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
   fprintf(file, "P6\n# %f %f\n%d %d\n255\n", seconds, processor_seconds, width,
           height);

   for (int y = height - 1; y >= 0; y--) {
      for (int x = 0; x < width; x++)
         fwrite(&pixels[y * width + x], 3, 1, file);
   }

   fclose(file);
   free(pixels);
}

static void
label_profile(const char *label)
{
   const char *path = getenv("AGXC_VGPU_PROFILE");
   FILE *file = path ? fopen(path, "a") : NULL;

   if (file) {
      fprintf(file, "# %s %u\n", label, milliseconds);
      fclose(file);
   }
}

void
SDL_GL_SwapWindow(void *window)
{
   static double start, processor_start;
   void (*finish)(void) = find_gl("glFinish");
   void (*swap)(void *) = dlsym(RTLD_NEXT, "SDL_GL_SwapWindow");

   finish();
   double seconds = now(CLOCK_MONOTONIC) - start;
   double processor_seconds = now(CLOCK_PROCESS_CPUTIME_ID) - processor_start;

   label_profile("saving");
   save(window, seconds, processor_seconds);
   swap(window);
   finish();

   milliseconds += MILLISECONDS_A_FRAME;
   label_profile("frame");
   start = now(CLOCK_MONOTONIC);
   processor_start = now(CLOCK_PROCESS_CPUTIME_ID);
}
