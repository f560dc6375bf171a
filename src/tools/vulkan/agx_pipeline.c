/* SPDX-License-Identifier: MIT */

/* Makes Honeykrisp compile one pipeline, for agx_compile, which collects what
 * the driver dumps. It is a program of its own because the no-op device must be
 * preloaded. It reads a request from standard input, and writes a reply.
 */

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tools/vulkan/pipeline.h"
#include "tools/vulkan/support.h"
#include "util/ralloc.h"

static void
limit_time(unsigned seconds)
{
   struct rlimit limit;

   getrlimit(RLIMIT_CPU, &limit);
   limit.rlim_cur = MIN2(limit.rlim_cur, seconds);
   setrlimit(RLIMIT_CPU, &limit);
}

static bool
serve(struct honeykrisp *hk, const char *library,
      const struct pipeline_request *request, struct pipeline_reply *reply)
{
   struct agxc_error *error = &reply->error;
   VkPipeline graphics = VK_NULL_HANDLE;

   if (request->state.soft_faults)
      offer_soft_faults();

   if (!open_honeykrisp(hk, library, error))
      return false;

   for (unsigned i = 0; i < request->stage_count; ++i) {
      if (!check_requirements(hk, &request->stages[i], error)) {
         reply->stage = request->stages[i].stage;
         return false;
      }
   }

   return check_state(hk, request, error) &&
          create_device(hk, &request->state, error) &&
          create_shaders(hk, request, &graphics, error) &&
          (!request->draws || !graphics ||
           record_draw(hk, &request->state, graphics, error));
}

int
main(int argc, char **argv)
{
   struct honeykrisp hk = {.mem_ctx = ralloc_context(NULL)};
   struct pipeline_request request;
   struct pipeline_reply reply = {0};
   struct agxc_bytes bytes;

   if (argc != 2 || *argv[1] == '-' ||
       !agxc_read_file(hk.mem_ctx, "-", INT32_MAX, &bytes, &reply.error) ||
       !read_request(bytes, &request)) {
      fputs("agx_pipeline: only agx_compile of the same build can run this\n",
            stderr);
      return 2;
   }

   prctl(PR_SET_PDEATHSIG, SIGKILL);
   limit_time(request.seconds);
   reply.succeeded = serve(&hk, argv[1], &request, &reply);

   /* Without exit handlers, which would tear the no-op device down under the
    * driver.
    */
   _exit(write(REPLY_FD, &reply, sizeof(reply)) != sizeof(reply));
}
