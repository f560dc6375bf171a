/* SPDX-License-Identifier: MIT */

#include "tools/run/program.h"

#include <unistd.h>

#include "agxc/asm.h"
#include "builtins/compile.h"
#include "frontend/size_limits.h"
#include "kernel/arguments.h"
#include "kernel/run.h"
#include "support/fail.h"

/* Assembly declares no resources, so it gets this much stack, and all the
 * registers, uniforms and threadgroup memory.
 */
#define ASSEMBLY_STACK_BYTES 4096

static struct agxc_kernel *
assemble(const char *name, struct agxc_bytes text, const uint32_t local[3],
         struct agxc_error *error)
{
   uint8_t *binary;
   size_t size;

   if (!agxc_assemble(name, text.data, text.size, &binary, &size, error))
      return NULL;

   struct agxc_kernel *kernel = agxc_create_kernel();

   *kernel = (struct agxc_kernel){
      .binary = ralloc_memdup(kernel, binary, size),
      .binary_size = size,
      .main_size = size,
      .registers = AGXC_SIM_REGISTER_HALVES,
      .uniforms = AGXC_SIM_UNIFORM_HALVES,
      .scratch_size = ASSEMBLY_STACK_BYTES,
      .threadgroup_size = AGXC_MAX_THREADGROUP_BYTES,
   };

   if (!local[0]) {
      kernel->workgroup_size[0] = AGXC_SIM_LANES;
      kernel->workgroup_size[1] = kernel->workgroup_size[2] = 1;
   }

   free(binary);
   return kernel;
}

static struct agxc_kernel *
compile(void *mem_ctx, const char *path, struct agxc_bytes bytes,
        const struct compiling *compiling, struct origins *origins,
        struct agxc_spirv_shader *shader, struct agxc_error *error)
{
   const struct agxc_input *input =
      agxc_find_one_shader(mem_ctx, input_name(path), bytes, compiling->choice,
                           compiling->load.names, error);
   const struct agxc_task task = {
      .timeout = compiling->timeout,
      .trusted = compiling->trusted,
   };
   struct agxc_load_options load = compiling->load;

   load.key_path = find_key_file(mem_ctx, path);
   load.keep_prints = load.keep_images = true;

   if (input)
      *shader = (struct agxc_spirv_shader){input->module, input->entry_point};

   if (input && origins) {
      load.keep_lines = true;
      load.notes = &origins->notes;
      origins->module = input->module;
      origins->register_budget = compiling->compiler.register_budget;
   }

   return input ? agxc_compile_input(input, &load, &compiling->compiler, task,
                                     stderr, error)
                : NULL;
}

struct agxc_kernel *
load_program(void *mem_ctx, const char *path, bool is_builtin,
             const struct compiling *compiling, struct origins *origins,
             enum program_kind *kind, struct agxc_spirv_shader *shader,
             struct agxc_error *error)
{
   *kind = PROGRAM_KERNEL;

   if (is_builtin || (access(path, F_OK) && is_builtin_name(path))) {
      struct agxc_kernel *kernel =
         agxc_compile_builtin_with(path, &compiling->compiler, error);

      if (!kernel)
         fail_builtin(path, error);

      return kernel;
   }

   struct agxc_bytes bytes;
   if (!agxc_read_file(mem_ctx, path, AGXC_MAX_INPUT_BYTES, &bytes, error) ||
       !translate_source(mem_ctx, path, &compiling->language, origins != NULL,
                         &bytes, error))
      return NULL;

   enum agxc_input_kind input = agxc_identify_input(bytes);
   bool is_assembly = input == AGXC_INPUT_UNKNOWN &&
                      !agxc_describe_mistake(bytes) &&
                      !memchr(bytes.data, '\0', bytes.size);
   struct agxc_kernel *kernel =
      is_assembly
         ? assemble(input_name(path), bytes, compiling->load.workgroup_size,
                    error)
         : compile(mem_ctx, path, bytes, compiling, origins, shader, error);

   if (kernel && !kernel->is_graphics && !kernel->workgroup_size[0] &&
       !compiling->load.workgroup_size[0]) {
      agxc_fail(error, "%s: error: the kernel needs a workgroup size (--local)",
                input_name(path));
      agxc_free_kernel(kernel);
      return NULL;
   }

   if (input != AGXC_INPUT_SPIRV)
      *kind = is_assembly ? PROGRAM_ASSEMBLY : PROGRAM_NIR_DUMP;

   return kernel;
}
