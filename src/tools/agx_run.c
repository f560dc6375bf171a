/* SPDX-License-Identifier: MIT */

#include <math.h>

#include "kernel/prints.h"
#include "kernel/run.h"
#include "support/fail.h"
#include "tools/run/bindings.h"
#include "tools/run/image_memory.h"
#include "tools/run/prints.h"
#include "tools/run/program.h"
#include "tools/run/timing.h"
#include "tools/run/trace.h"

#define DEFAULT_STEP_LIMIT 100000000
#define NOT_TRACED         UINT_MAX

static const char usage[] =
   "Usage: agx_run SHADER --groups X[,Y[,Z]] [OPTION]...\n"
   "\n"
   "Compiles a compute shader for Apple's AGX GPU, and runs the binary in the\n"
   "simulator. SHADER is GLSL, OpenCL C, SPIR-V, a built-in's name, a NIR dump\n"
   "or assembly; - is standard input. A SLOT is a Vulkan binding (2, 1.2 with\n"
   "its set, or 2[3] in an array), an argument's position, or the name of\n"
   "either. A TYPE is u8 to u64, i8 to i64, x8 to x64 (hexadecimal), f16, bf16\n"
   "or f32. The status is 0 for success, 1 for a bad input, a fault, a race or\n"
   "an unexpected result, and 2 for a wrong call.\n";

static const char examples[] =
   "  agx_run saxpy.spv --groups 1 --value push=f32:2 --value 0=f32:1..8 \\\n"
   "          --value 1=f32:10*8 --print 1=f32\n"
   "  agx_run kernels.spv --entry blur --groups 32,32 --local 8,8 \\\n"
   "          --buffer 0=in.raw --value 1=u8:0*65536 --save 1=out.raw\n"
   "  agx_run scale.cl --groups 8 --local 32 --buffer x=x.npy \\\n"
   "          --value y=f32:random*256 --expect y=y.npy --rtol 1e-6\n"
   "  agx_run blur.comp --groups 8,8 --image src=in.npy --sampler src=linear \\\n"
   "          --image dst=rgba8:64x64 --save dst=out.npy\n"
   "  agx_run gram.spv --groups 16,16 --value 0=f32:1*131072 \\\n"
   "          --value 1=f32:0*262144 --sample 2 --profile=gram.html\n"
   "  agx_run program.s --groups 1 --buffer 0=data.raw --trace 5\n";

struct run_request {
   const char *shader, *builtin;
   struct compiling compiling;
   struct binding_options bindings;
   struct timing timing;
   struct agxc_launch launch;
   struct agxc_sim_launch simulator;
   struct agxc_sim_thread traced;
   unsigned step_limit;
};

/* The file of a SLOT=FILE */
static const char *
file_of(const char *binding)
{
   const char *equals = strchr(binding, '=');
   return equals ? equals + 1 : binding;
}

static void
refuse_overwriting(const char *profile, const struct binding_options *bindings)
{
   bool clashes =
      bindings->push_path && cli_same_file(profile, bindings->push_path);

   for (unsigned i = 0; i < bindings->sources.count; ++i)
      clashes |= cli_same_file(profile, bindings->sources.items[i]);
   for (unsigned i = 0; i < bindings->buffers.count; ++i)
      clashes |= cli_same_file(profile, file_of(bindings->buffers.items[i]));
   for (unsigned i = 0; i < bindings->images.count; ++i)
      clashes |= cli_same_file(profile, file_of(bindings->images.items[i]));
   for (unsigned i = 0; i < bindings->expectations.count; ++i)
      clashes |=
         cli_same_file(profile, file_of(bindings->expectations.items[i]));
   for (unsigned i = 0; i < bindings->saves.count; ++i)
      clashes |= cli_same_output(profile, file_of(bindings->saves.items[i]));

   if (clashes && strcmp(profile, "-") != 0)
      cli_wrong_call("--profile would overwrite another of the run's files");
}

static double
parse_tolerance(const char *option, const char *text)
{
   char *end;

   if (!text)
      return 0;

   double value = strtod(text, &end);
   if (end == text || *end || !isfinite(value) || value < 0)
      cli_wrong_call("--%s takes a number from 0 up, not '%s'", option, text);

   return value;
}

static void
parse(void *mem_ctx, int argc, char **argv, struct run_request *request)
{
   struct binding_options *bindings = &request->bindings;
   struct agxc_sim_launch *simulator = &request->simulator;
   const char *absolute = NULL, *relative = NULL;

   const struct cli_option options[] = {
      {.help = "Launch options"},
      {"groups", "X[,Y[,Z]]", "the number of workgroups",
       .triple = request->launch.groups, .least = 1, .most = UINT32_MAX},
      {"builtin", "NAME", "run a built-in kernel, in place of SHADER",
       .string = &request->builtin},
      {"buffer", "SLOT=FILE", "give a slot a file's bytes, or a NumPy array",
       .list = &bindings->buffers},
      {"value", "SLOT=TYPE:V[,V...]",
       "append values to an argument, a buffer or the slot\n"
       "\"push\"; V*N is N copies, A..B a range,\n"
       "random[:LOW:HIGH]*N as many random values, and\n"
       "addr:SLOT the address of a buffer",
       .list = &bindings->values},
      {"image", "SLOT=FILE|SLOT=[FORMAT][:WxH[xD]][:mipmaps]",
       "an image's NumPy array; or its format and size, for\n"
       "zeroes or for the texels of --buffer or --value",
       .list = &bindings->images},
      {"sampler", "SLOT=WORD[,WORD...]",
       "linear; repeat, mirror or border; unnormalized; a\n"
       "comparison (default nearest,clamp)",
       .list = &bindings->samplers},
      {"seed", "N", "the seed of those random values (default 0)",
       .number = &bindings->seed, .most = UINT32_MAX},
      {"push", "FILE", "the raw bytes of the push constants",
       .string = &bindings->push_path},
      {"local-memory", "SLOT=BYTES",
       "the size of an OpenCL local pointer's memory",
       .list = &bindings->local_memory},

      {.help = "Result options"},
      {"save", "SLOT=FILE", "write a buffer afterwards; for NumPy, as FILE.npy",
       .list = &bindings->saves},
      {"expect", "SLOT=FILE|SLOT=TYPE:V[,V...]",
       "fail unless a buffer holds these values afterwards",
       .list = &bindings->expectations},
      {"atol", "X", "allow each to be off by X", .string = &absolute},
      {"rtol", "X", "and by X times the expected value", .string = &relative},
      {"view", "SLOT=TYPE[:N,N...]",
       "a buffer's type and shape, for --save and --expect",
       .list = &bindings->views},
      {"print", "SLOT=TYPE", "print a buffer's values afterwards",
       .list = &bindings->prints},
      {"trace", "THREAD", "print each step of a thread, by its local index",
       .number = &request->traced.index, .most = AGXC_SIM_MAX_WORKGROUP - 1},
      {"trace-group", "X[,Y[,Z]]", "that thread's workgroup (default 0)",
       .triple = request->traced.workgroup, .most = UINT32_MAX},
      {"races", NULL,
       "fail on a data race, or on a read of shared memory\nthat nothing has written",
       .flag = &simulator->find_races},

      {.help = "Simulator options"},
      {"steps", "N", "stop a SIMD group after N steps (default 10^8)",
       .number = &request->step_limit, .least = 1, .most = UINT32_MAX},
      {"ignore-hazards", NULL, "go on after code breaks a rule of the hardware",
       .flag = &simulator->ignore_hazards},
      {"soft-fault", NULL, "unmapped loads give 0, and unmapped stores vanish",
       .flag = &simulator->soft_fault},
      {"approximate", "SEED",
       "rcp, rsqrt, log2, exp2 and sine err as an M1's do",
       .number = &simulator->approximation_seed, .least = 1,
       .most = UINT32_MAX},
      {"interleave", "SEED",
       "run workgroups side by side, and their SIMD groups\nin a random order",
       .number = &simulator->schedule_seed, .least = 1, .most = UINT32_MAX},
      {"resident", "N", "with --interleave, the workgroups at once (default 8)",
       .number = &simulator->resident_workgroups, .least = 1,
       .most = AGXC_SIM_MAX_RESIDENT},
      {"weak-memory", NULL,
       "with --interleave, delay and reorder device accesses\nthat no fence orders",
       .flag = &simulator->weak_memory},
      {"jobs", "N", "use N threads (default 1; 0 is one a core)", 'j',
       .number = &simulator->host_threads, .most = CLI_MAX_JOBS},
      {0},
   };
   const struct cli_option *const tables[] = {
      options, timing_options(mem_ctx, &request->timing),
      compiling_options(mem_ctx, &request->compiling), NULL};

   struct agxc_strings operands = cli_parse(
      mem_ctx, &(struct cli_command){"agx_run", usage, examples, tables}, argc,
      argv);

   timing_prepare(&request->timing, simulator);

   if (request->timing.sample &&
       (bindings->saves.count || bindings->prints.count))
      cli_wrong_call("--sample leaves no results to --save or --print");

   if (request->timing.sample && bindings->expectations.count)
      cli_wrong_call("--sample leaves no results to --expect");

   if ((absolute || relative) && !bindings->expectations.count)
      cli_wrong_call("--atol and --rtol need --expect");

   bindings->tolerance = (struct tolerance){parse_tolerance("atol", absolute),
                                            parse_tolerance("rtol", relative)};

   if (operands.count + !!request->builtin != 1)
      cli_wrong_call("expected one shader");

   if (!request->launch.groups[0])
      cli_wrong_call("--groups is missing");

   const uint32_t *group = request->traced.workgroup;
   if (request->traced.index == NOT_TRACED && (group[0] | group[1] | group[2]))
      cli_wrong_call("--trace-group needs --trace");

   if (!simulator->schedule_seed &&
       (simulator->weak_memory || simulator->resident_workgroups))
      cli_wrong_call("--resident and --weak-memory need --interleave");

   if (simulator->find_races && simulator->weak_memory)
      cli_wrong_call("--races and --weak-memory cannot be combined");

   request->shader = request->builtin ? request->builtin : operands.items[0];
   request->compiling.compiler.explicit_atomics = simulator->find_races;
   simulator->step_limit = request->step_limit;
   memcpy(request->launch.workgroup_size,
          request->compiling.load.workgroup_size,
          sizeof(request->launch.workgroup_size));
   simulator->host_threads = cli_job_count(simulator->host_threads);

   const char *sources[] = {request->shader,
                            find_key_file(mem_ctx, request->shader),
                            request->compiling.constants_path};

   for (unsigned i = 0; i < ARRAY_SIZE(sources); ++i) {
      if (sources[i])
         cli_append(mem_ctx, &bindings->sources, sources[i]);
   }

   if (request->timing.profile)
      refuse_overwriting(request->timing.profile, bindings);

   compiling_prepare(mem_ctx, &request->compiling);
}

static bool
start_trace(struct run_request *request, const struct agxc_kernel *kernel,
            struct agxc_error *error)
{
   const struct agxc_sim_thread *traced = &request->traced;
   uint32_t size[3];

   memcpy(size, kernel->workgroup_size, sizeof(size));
   if (!agxc_settle_workgroup_size(size, request->launch.workgroup_size, error))
      return false;

   for (unsigned axis = 0; axis < 3; ++axis) {
      if (traced->index >= size[0] * size[1] * size[2] ||
          traced->workgroup[axis] >= MAX2(request->launch.groups[axis], 1))
         return agxc_fail(error, "the traced thread is outside the launch");
   }

   trace_thread(kernel, *traced, &request->simulator);
   return true;
}

/* The simulator's reports give addresses, so say which slot is where. */
static void
note_addresses(const struct agxc_launch *launch, struct agxc_error *error)
{
   for (unsigned i = 0; i < launch->binding_count; ++i) {
      const struct agxc_binding *binding = &launch->bindings[i];

      if (binding->data && !agxc_is_print_slot(binding->slot) &&
          !agxc_slots_equal(binding->slot, IMAGE_MEMORY_SLOT)) {
         agxc_fail(error, "%s\nnote: slot %s has %zu bytes at 0x%" PRIx64,
                   error->message, agxc_name_slot(binding->slot).text,
                   binding->size, agxc_binding_address(i));
      }
   }
}

static bool
run(void *mem_ctx, struct run_request *request, struct agxc_error *error)
{
   struct agxc_spirv_shader shader = {0};
   enum program_kind kind;
   struct agxc_kernel *kernel = load_program(
      mem_ctx, request->shader, request->builtin, &request->compiling,
      request->timing.profile ? &request->timing.origins : NULL, &kind, &shader,
      error);
   struct agxc_sim_result result = {0};

   if (!kernel)
      return false;

   ralloc_steal(mem_ctx, kernel);
   request->simulator.explicit_atomics = kind != PROGRAM_ASSEMBLY;

   struct bound_images images =
      find_images(mem_ctx, kernel, &shader, &request->bindings);
   struct image_memory *memory = NULL;
   struct bindings *bindings =
      make_bindings(mem_ctx, kernel, &request->bindings, error);
   if (!bindings)
      return false;

   if (kind != PROGRAM_KERNEL)
      add_arguments_by_position(kernel, bindings);

   bool ran = shape_images(images, bindings, error) &&
              bind_launch(bindings, kernel, &request->launch, error) &&
              (memory = upload_images(mem_ctx, images, kernel, &request->launch,
                                      &request->simulator, error)) &&
              timing_start(mem_ctx, &request->timing, kernel, error) &&
              (request->traced.index == NOT_TRACED ||
               start_trace(request, kernel, error)) &&
              agxc_simulate_kernel(kernel, &request->launch,
                                   &request->simulator, &result, error);

   /* What a kernel printed before a fault is the best clue to it. */
   show_prints(&request->launch);

   if (!ran) {
      if (result.status == AGXC_SIM_OUT_OF_BOUNDS ||
          (result.status == AGXC_SIM_DATA_RACE &&
           result.race_space == AGXC_SIM_DEVICE))
         note_addresses(&request->launch, error);

      return agxc_fail(error, "%s: error: %s", input_name(request->shader),
                       error->message);
   }

   download_images(memory);

   return timing_report(&request->timing, input_name(request->shader), kernel,
                        &result, error) &&
          deliver_results(bindings, &request->bindings, error);
}

int
main(int argc, char **argv)
{
   void *mem_ctx = ralloc_context(NULL);
   struct run_request request = {
      .simulator.host_threads = 1,
      .traced.index = NOT_TRACED,
      .step_limit = DEFAULT_STEP_LIMIT,
   };
   struct agxc_error error;

   parse(mem_ctx, argc, argv, &request);

   int status =
      run(mem_ctx, &request, &error) ? CLI_SUCCESS : cli_report(&error);

   ralloc_free(mem_ctx);
   return cli_finish(status);
}
