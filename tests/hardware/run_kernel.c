/* SPDX-License-Identifier: MIT */

/* Runs one probe or benchmark through the launch library, and prints JSON. */

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "agxc/asm.h"
#include "agxc/compile.h"
#include "agxc/device.h"
#include "stopwatch.h"
#include "support/fail.h"
#include "support/file.h"
#include "util/ralloc.h"
#include "util/u_math.h"

static const char usage[] =
   "Usage: run_kernel -d | -m | [OPTION]... NAME.s|NAME.spv\n"
   "\n"
   "  -d                describe the device\n"
   "  -m                describe the timing model's parameters\n"
   "  -g THREADS        the grid\n"
   "  -i FILE           what the input buffer starts with\n"
   "  -b BYTES          the input buffer's least size\n"
   "  -o WORDS          how much of the output buffer to print\n"
   "  -T TRIPS,SECONDS  time it: see stopwatch.h\n"
   "For SPIR-V, with the input at binding 0 and the output at 1:\n"
   "  -x NAME           allow an experimental form, which it must then use\n"
   "  -r HALVES         a budget of registers, which it must then spill for\n"
   "For assembly, with the input at u0_u1, the output at u2_u3, the trips in\n"
   "u4 and the count of earlier runs in u5:\n"
   "  -l THREADS        the size of a workgroup\n"
   "  -r HALVES         its registers\n"
   "  -t BYTES          its threadgroup memory\n"
   "  -s BYTES          its stack, and the preamble's\n"
   "  -p OFFSET         where its preamble starts\n";

#define LARGEST_FILE (1 << 24)
#define LEAST_BUFFER 16384

/* So that a store of zero differs from no store */
#define UNWRITTEN 0xcd

struct probe_run {
   const char *input_path, *experimental;
   uint32_t threads, input_size, output_words;
   struct stopwatch stopwatch;

   /* What the options say of assembly */
   struct agxc_kernel shape;
   bool is_compiled;

   struct agxc_device *device;
   struct agxc_device_kernel *kernel;
   const struct agxc_buffer *input, *output;
   uint32_t runs;
};

static struct agxc_error error;

static void
require(bool ok)
{
   if (!ok) {
      fprintf(stderr, "%s\n", error.message);
      exit(1);
   }
}

static void
describe_device(void)
{
   struct agxc_device *device = agxc_open_device(NULL, &error);
   require(device);

   const struct agxc_device_info *info = agxc_describe_device(device);

   printf("{\"name\": \"%s\", \"chip\": \"%x\", \"revision\": \"%02X\", "
          "\"cores\": %u, \"clusters\": %u, \"max_frequency_khz\": %u, "
          "\"soft_fault\": %s, \"virtual\": %s}\n",
          info->name, info->chip, info->revision + 0xa0, info->cores,
          info->clusters, info->max_frequency_khz,
          info->soft_fault ? "true" : "false",
          info->is_virtual ? "true" : "false");
   agxc_close_device(device);
}

static void
describe_model(void)
{
   for (unsigned p = 0; p < AGXC_TIMING_PARAMETERS; p++) {
      const struct agxc_timing_parameter_info *info = agxc_timing_describe(p);

      printf("%s\"%s\": [%g, %g, %g]", p ? ", " : "{", info->name,
             info->standard, info->least, info->most);
   }

   printf("}\n");
}

static void
upload_assembly(struct probe_run *run, const char *path, struct agxc_bytes text)
{
   uint8_t *binary;
   size_t size;

   require(agxc_assemble(path, text.data, text.size, &binary, &size, &error));
   run->shape.binary = binary;
   run->shape.binary_size = size;
   run->kernel = agxc_upload_kernel(run->device, &run->shape, &error);
   free(binary);
}

/* A probe of something that the compiler did not emit would show nothing. */
static void
upload_spirv(struct probe_run *run, struct agxc_bytes module)
{
   struct agxc_compile_options options = {
      .register_budget = run->shape.registers,
      .trusted = true,
   };
   struct agxc_kernel *plain =
      agxc_compile(module.data, module.size, &options, &error);

   options.experimental = run->experimental;
   struct agxc_kernel *kernel =
      agxc_compile(module.data, module.size, &options, &error);

   require(plain && kernel);
   require(!run->experimental || plain->binary_size != kernel->binary_size ||
           memcmp(plain->binary, kernel->binary, plain->binary_size) != 0 ||
           agxc_fail(&error, "%s changes no code", run->experimental));
   require(!options.register_budget || kernel->scratch_size ||
           agxc_fail(&error, "the kernel does not spill"));

   run->is_compiled = true;
   run->shape.workgroup_size[0] = kernel->workgroup_size[0];
   run->kernel = agxc_upload_kernel(run->device, kernel, &error);
   agxc_free_kernel(plain);
   agxc_free_kernel(kernel);
}

static void
create_buffers(void *mem_ctx, struct probe_run *run)
{
   struct agxc_bytes contents = {"", 0};

   require(!run->input_path || agxc_read_file(mem_ctx, run->input_path,
                                              LARGEST_FILE, &contents, &error));
   run->input = agxc_create_buffer(
      run->device, MAX3(run->input_size, contents.size, LEAST_BUFFER), &error);
   run->output = agxc_create_buffer(
      run->device, MAX2(run->output_words * sizeof(uint32_t), LEAST_BUFFER),
      &error);
   require(run->input && run->output);

   memcpy(run->input->data, contents.data, contents.size);
   memset(run->output->data, UNWRITTEN, run->output->size);
}

static double
launch_once(void *data, uint32_t trips)
{
   struct probe_run *run = data;
   uint32_t local = run->shape.workgroup_size[0];

   const struct agxc_binding bindings[] = {
      {{.index = 0}, run->input->data, run->input->size},
      {{.index = 1}, run->output->data, run->output->size},
   };
   const struct agxc_launch launch = {
      .groups = {DIV_ROUND_UP(run->threads, local)},
      .bindings = bindings,
      .binding_count = ARRAY_SIZE(bindings),
   };

   const uint64_t uniforms[] = {run->input->address, run->output->address,
                                trips | (uint64_t)run->runs++ << 32};
   struct agxc_dispatch dispatch = {.grid = {run->threads},
                                    .argument_size = sizeof(uniforms)};
   memcpy(dispatch.arguments, uniforms, sizeof(uniforms));

   const struct agxc_command command = {
      .kernel = run->kernel,
      .launch = run->is_compiled ? &launch : NULL,
      .dispatch = run->is_compiled ? NULL : &dispatch,
   };

   /* The caller has the time limit, which also covers a call that hangs. */
   struct agxc_job *job = agxc_submit(run->device, &command, 1, &error);
   require(job && agxc_wait(job, AGXC_WAIT_FOREVER, &error) == AGXC_JOB_DONE);

   double seconds = agxc_job_seconds(job);
   agxc_free_job(job);
   return seconds;
}

static void
run_file(struct probe_run *run, const char *path)
{
   void *mem_ctx = ralloc_context(NULL);
   const char *extension = strrchr(path, '.');
   struct agxc_bytes file;

   require(agxc_read_file(mem_ctx, path, LARGEST_FILE, &file, &error));
   require((run->device = agxc_open_device(NULL, &error)));

   if (extension && !strcmp(extension, ".spv"))
      upload_spirv(run, file);
   else
      upload_assembly(run, path, file);

   require(run->kernel);
   create_buffers(mem_ctx, run);

   if (run->stopwatch.trips) {
      printf("{");
      print_times(run->stopwatch, launch_once, run);
      printf("}\n");
   } else {
      launch_once(run, 1);

      printf("{\"output\": \"");
      for (unsigned i = 0; i < run->output_words; i++)
         printf("%s%x", i ? " " : "", ((uint32_t *)run->output->data)[i]);
      printf("\"}\n");
   }

   agxc_close_device(run->device);
   ralloc_free(mem_ctx);
}

static uint32_t *
number_for(struct probe_run *run, int option)
{
   switch (option) {
   case 'g':
      return &run->threads;
   case 'b':
      return &run->input_size;
   case 'o':
      return &run->output_words;
   case 'l':
      return &run->shape.workgroup_size[0];
   case 'r':
      return &run->shape.registers;
   case 't':
      return &run->shape.threadgroup_size;
   case 's':
      return &run->shape.scratch_size;
   case 'p':
      return &run->shape.preamble_offset;
   default:
      return NULL;
   }
}

static bool
parse_options(int argc, char **argv, struct probe_run *run)
{
   for (int option;
        (option = getopt(argc, argv, "g:i:b:o:T:x:l:r:t:s:p:")) != -1;) {
      uint32_t *number = number_for(run, option);
      char *end = "";

      if (number)
         *number = strtoul(optarg, &end, 10);
      else if (option == 'i')
         run->input_path = optarg;
      else if (option == 'x')
         run->experimental = optarg;
      else if (option != 'T' || !read_stopwatch(optarg, &run->stopwatch))
         return false;

      if (*end)
         return false;
   }

   if (run->shape.preamble_offset) {
      run->shape.has_preamble = true;
      run->shape.preamble_registers = AGXC_SIM_REGISTER_HALVES;
      run->shape.preamble_scratch_size = run->shape.scratch_size;
      run->shape.uniforms = AGXC_SIM_UNIFORM_HALVES;
   }

   return optind == argc - 1 && run->shape.workgroup_size[0];
}

int
main(int argc, char **argv)
{
   struct probe_run run = {
      .threads = AGXC_SIM_LANES,
      .shape.workgroup_size = {AGXC_SIM_LANES, 1, 1},
   };

   if (argc == 2 && !strcmp(argv[1], "-d")) {
      describe_device();
   } else if (argc == 2 && !strcmp(argv[1], "-m")) {
      describe_model();
   } else if (parse_options(argc, argv, &run)) {
      run_file(&run, argv[optind]);
   } else {
      fputs(usage, stderr);
      return 2;
   }

   return 0;
}
