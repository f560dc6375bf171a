/* SPDX-License-Identifier: MIT */

#include "tools/common/child.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/fail.h"

static bool
is_replaced(const char *variable, struct agxc_strings settings)
{
   size_t length = strcspn(variable, "=");

   for (unsigned i = 0; i < settings.count; ++i) {
      if (strcspn(settings.items[i], "=") == length &&
          !strncmp(settings.items[i], variable, length))
         return true;
   }

   return false;
}

static char *const *
make_environment(void *mem_ctx, struct agxc_strings settings)
{
   struct agxc_strings all = {0};

   for (char **variable = environ; *variable; ++variable) {
      if (!is_replaced(*variable, settings))
         cli_append(mem_ctx, &all, *variable);
   }

   for (unsigned i = 0; i < settings.count; ++i) {
      if (strchr(settings.items[i], '='))
         cli_append(mem_ctx, &all, settings.items[i]);
   }

   cli_append(mem_ctx, &all, NULL);
   return (char *const *)all.items;
}

static bool
spawn_and_wait(void *mem_ctx, const struct child_program *child, FILE *input,
               FILE *output, struct agxc_error *error)
{
   const char *program = child->command.items[0];
   char **arguments = rzalloc_array(mem_ctx, char *, child->command.count + 1);
   posix_spawn_file_actions_t actions;
   int status = 0;
   pid_t pid;

   memcpy(arguments, child->command.items,
          child->command.count * sizeof(char *));

   posix_spawn_file_actions_init(&actions);
   posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
   posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
   posix_spawn_file_actions_adddup2(&actions, fileno(output), child->output_fd);

   fflush(stdout);
   int failure = posix_spawnp(&pid, program, &actions, NULL, arguments,
                              make_environment(mem_ctx, child->settings));
   posix_spawn_file_actions_destroy(&actions);

   if (failure) {
      return agxc_fail(error, "cannot run %s: %s; %s", program,
                       strerror(failure), child->advice);
   }

   while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
      continue;

   if (WIFSIGNALED(status))
      return agxc_fail(error, "%s: %s", program, strsignal(WTERMSIG(status)));

   /* POSIX lets a failure to start show only as this status. */
   if (WEXITSTATUS(status) == 127)
      return agxc_fail(error, "cannot run %s; %s", program, child->advice);

   return !WEXITSTATUS(status) || agxc_fail(error, "%s failed", program);
}

static bool
read_output(void *mem_ctx, FILE *output, struct agxc_bytes *bytes)
{
   off_t size = lseek(fileno(output), 0, SEEK_END);
   char *data = size > 0 ? rzalloc_size(mem_ctx, size + 1) : NULL;

   if (!data || pread(fileno(output), data, size, 0) != size)
      return false;

   *bytes = (struct agxc_bytes){data, size};
   return true;
}

/* The files have no names, so an interrupted run leaves nothing behind. */
bool
run_child_program(void *mem_ctx, const struct child_program *child,
                  struct agxc_bytes *bytes, struct agxc_error *error)
{
   FILE *input = tmpfile(), *output = tmpfile();
   bool ok = input && output &&
             fwrite(bytes->data, 1, bytes->size, input) == bytes->size &&
             !fflush(input) && !lseek(fileno(input), 0, SEEK_SET);

   if (!ok)
      agxc_fail(error, "cannot write a temporary file: %s", strerror(errno));

   ok = ok && spawn_and_wait(mem_ctx, child, input, output, error) &&
        (read_output(mem_ctx, output, bytes) ||
         agxc_fail(error, "%s made no output", child->command.items[0]));

   if (input)
      fclose(input);

   if (output)
      fclose(output);

   return ok;
}
