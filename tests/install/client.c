/* SPDX-License-Identifier: MIT */

/* A program with the shared library alone, and no header of Mesa's. It runs a
 * fill, assembles, and compiles the dump that its argument names.
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <agxc/asm.h>
#include <agxc/builtins.h>
#include <agxc/compile.h>

static bool
expect(bool condition, const char *otherwise, struct agxc_error *error)
{
   if (!condition)
      snprintf(error->message, sizeof(error->message), "%s", otherwise);

   return condition;
}

static bool
run_fill(struct agxc_error *error)
{
   _Alignas(4) char memory[] = "................";
   const struct agxc_sim_region region = {UINT64_C(1) << 40, 16, memory};
   const struct agxc_fill fill = {region.address + 2, 12, "agxc", 4};
   struct agxc_plan plan;

   return agxc_plan_fill(&fill, 0, &plan, error) &&
          agxc_run_plan(&plan, &region, 1, error) &&
          expect(!strcmp(memory, "..agxcagxcagxc.."), "a wrong fill", error);
}

static bool
assemble_and_simulate(struct agxc_error *error)
{
   struct agxc_sim_binary binary = {AGXC_SIM_COMPUTE};
   uint8_t *code;

   if (!agxc_assemble("text", "stop", 4, &code, &binary.main.size, error))
      return false;

   binary.main.bytes = code;
   struct agxc_sim_program *program = agxc_sim_load(&binary, error);
   free(code);
   if (!program)
      return false;

   const struct agxc_sim_launch launch = {.grid = {96}, .local = {32}};
   struct agxc_sim_result result;
   bool ok = agxc_sim_run(program, &launch, &result, error) &&
             expect(result.steps == 3, "not one step a SIMD group", error);

   agxc_sim_free(program);
   return ok;
}

static bool
compile_dump(const char *path, struct agxc_error *error)
{
   char bytes[4096];
   FILE *file = fopen(path, "rb");
   if (!expect(file, "cannot open the dump", error))
      return false;

   size_t size = fread(bytes, 1, sizeof(bytes), file);
   fclose(file);

   struct agxc_kernel *kernel = agxc_compile(bytes, size, NULL, error);
   if (!kernel)
      return false;

   bool ok = expect(kernel->main_size > 0 && kernel->workgroup_size[0] == 64,
                    "not the dump's kernel", error);
   agxc_free_kernel(kernel);
   return ok;
}

int
main(int argc, char **argv)
{
   struct agxc_error error;

   if (expect(argc == 2, "Usage: client DUMP", &error) && run_fill(&error) &&
       assemble_and_simulate(&error) && compile_dump(argv[1], &error))
      return EXIT_SUCCESS;

   fprintf(stderr, "%s\n", error.message);
   return EXIT_FAILURE;
}
