/* SPDX-License-Identifier: MIT */

#include "shim.h"

#include "compiler/emit/emit.h"
#include "compiler/ir/liveness.h"
#include "compiler/pipeline.h"
#include "compiler/regalloc/regalloc.h"
#include "frontend/nir_text/nir_text.h"
#include "sim/shader_part.h"
#include "util/hash_table.h"
#include "util/memstream.h"

struct shim {
   struct agxc_compilation compilation;
   struct agx_shader_key key;
   struct agxc_options options;
   struct agx_shader_info info;
   struct agxc_error error;
   unsigned array_bytes;
};

static struct agx_shader_key
key_for(const struct shim_settings *settings)
{
   return (struct agx_shader_key){
      .dev.soft_fault = settings->soft_fault,
      .dev.needs_g13x_coherency =
         u_tristate_make(settings->needs_g13x_coherency),
      .reserved_preamble = settings->reserved_uniforms,
      .has_scratch = settings->has_scratch,
      .promote_constants = settings->promote_constants,
      .promote_textures = settings->promote_textures,
      .no_stop = settings->no_stop,
      .secondary = settings->secondary,
      .is_helper = settings->is_helper,
      .fs.ignore_tib_dependencies = settings->ignore_tib_dependencies,
      .fs.inside_sample_loop = settings->inside_sample_loop,
   };
}

struct shim *
shim_create(const struct shim_settings *settings)
{
   static const mesa_shader_stage stages[] = {
      [AGXC_SIM_COMPUTE] = MESA_SHADER_COMPUTE,
      [AGXC_SIM_VERTEX] = MESA_SHADER_VERTEX,
      [AGXC_SIM_FRAGMENT] = MESA_SHADER_FRAGMENT,
   };

   glsl_type_singleton_init_or_ref();

   struct shim *shim = rzalloc(NULL, struct shim);
   nir_shader *nir =
      nir_shader_create(shim, stages[settings->stage], &agx_nir_options);

   nir->info.workgroup_size[0] = settings->workgroup_size;
   nir->info.workgroup_size[1] = nir->info.workgroup_size[2] = 1;
   nir->info.shared_size = settings->shared_bytes;

   shim->key = key_for(settings);
   shim->array_bytes = settings->array_bytes;
   shim->options = (struct agxc_options){
      .disable = ralloc_strdup(shim, settings->disable),
      .register_budget = settings->register_budget,
      .wait_early = settings->wait_early,
   };
   shim->compilation = (struct agxc_compilation){
      .nir = nir,
      .key = &shim->key,
      .options = &shim->options,
      .info = &shim->info,
      .error = &shim->error,
      .experiments =
         (settings->preamble_loops ? AGXC_EXPERIMENT_PREAMBLE_LOOPS : 0) |
         (settings->local_offsets ? AGXC_EXPERIMENT_LOCAL_OFFSETS : 0) |
         (settings->loop_discards ? AGXC_EXPERIMENT_LOOP_DISCARDS : 0),
      .validate = true,
      .memory = shim,
   };

   agxc_start_info(&shim->compilation);
   return shim;
}

void
shim_free(struct shim *shim)
{
   util_dynarray_fini(&shim->compilation.binary);
   ralloc_free(shim);
   glsl_type_singleton_decref();
}

struct agxc_compilation *
shim_compilation(struct shim *shim)
{
   return &shim->compilation;
}

const char *
shim_error(const struct shim *shim)
{
   return shim->error.message;
}

/* The pipeline frees the scratch context after each pass. */
static struct agxc_compilation *
with_scratch(struct shim *shim)
{
   shim->compilation.scratch = ralloc_context(shim);
   return &shim->compilation;
}

bool
shim_parse(struct shim *shim, const char *text)
{
   struct agxc_program *program = agxc_parse_program(with_scratch(shim), text);

   if (!program)
      return false;

   /* A text with registers in place of values may use any of them anywhere. */
   if (program->num_values == 1) {
      program->num_registers = AGXC_ISA_REG_HALVES;
      memset(&program->live_after_entry, program->num_blocks > 1 ? 0xff : 0,
             sizeof(program->live_after_entry));
   }

   program->stack_bytes = shim->array_bytes;
   shim->compilation.main = program;
   return true;
}

bool
shim_validate(struct shim *shim)
{
   return agxc_validate(with_scratch(shim)->main);
}

static unsigned
find_pass(const char *name, unsigned from)
{
   while (from < agxc_pass_count() && strcmp(agxc_pass_name(from), name) != 0)
      from++;

   return from;
}

bool
shim_run(struct shim *shim, const char *first, const char *last)
{
   unsigned start = find_pass(first, 0), end = find_pass(last, start) + 1;

   if (end > agxc_pass_count())
      return agxc_fail(&shim->error, "no passes from %s to %s", first, last);

   return agxc_run_passes(&shim->compilation, start, end);
}

struct agxc_program *
shim_program(struct shim *shim)
{
   return with_scratch(shim)->main;
}

bool
shim_eliminate_dead_code(struct shim *shim)
{
   return agxc_eliminate_dead_code(with_scratch(shim)->main) &&
          shim_validate(shim);
}

unsigned
shim_pressure(struct shim *shim)
{
   return agxc_compute_liveness(with_scratch(shim)->main);
}

bool
shim_check_allocation(struct shim *shim, const char *allocated)
{
   const struct agxc_program *before = shim->compilation.main;
   struct hash_table *originals = _mesa_pointer_hash_table_create(shim);

   if (!shim_parse(shim, allocated))
      return false;

   struct agxc_program *after = shim->compilation.main;
   after->reserved_halves = after->num_blocks > 1;

   agxc_foreach_block(after, block) {
      struct agxc_instr *next = agxc_first_instr(before->blocks[block->index]);

      agxc_foreach_instr(block, instr) {
         if (next && next->op == instr->op) {
            _mesa_hash_table_insert(originals, instr, next);
            next = agxc_next_instr(next);
         }
      }
   }

   return agxc_check_allocation(after, originals);
}

bool
shim_run_on_nir(struct shim *shim, const char *text, const char *last)
{
   const struct agxc_nir_text_options options = {
      .file_name = "test",
      .nir_options = &agx_nir_options,
   };
   struct agxc_nir_dump *dumps;

   if (agxc_find_nir_dumps(shim, text, strlen(text), &dumps) != 1)
      return agxc_fail(&shim->error, "the text is not one shader");

   shim->compilation.nir =
      agxc_parse_nir_dump(shim, dumps, &options, &shim->error);
   if (!shim->compilation.nir)
      return false;

   agxc_start_info(&shim->compilation);
   return shim_run(shim, agxc_pass_name(0), last);
}

static const char *
print(struct shim *shim, const struct agxc_program *program)
{
   struct u_memstream stream;
   char *text;
   size_t size;

   if (!program || !u_memstream_open(&stream, &text, &size))
      return "";

   agxc_print_program(program, u_memstream_get(&stream));
   u_memstream_close(&stream);

   const char *kept = ralloc_strdup(shim, text);
   free(text);
   return kept;
}

const char *
shim_print(struct shim *shim)
{
   return print(shim, shim->compilation.main);
}

const char *
shim_print_preamble(struct shim *shim)
{
   return print(shim, shim->compilation.preamble);
}

struct shim_info
shim_describe(const struct shim *shim)
{
   const struct agx_shader_info *info = &shim->info;

   return (struct shim_info){
      .registers = info->nr_gprs,
      .uniforms = info->push_count,
      .stack_words = info->scratch_size,
      .instrs = info->stats.instrs,
      .spills = info->stats.spills,
      .fills = info->stats.fills,
      .threads = info->stats.threads,
      .texture_states = info->texture_state_count,
      .sampler_states = info->sampler_state_count,
      .uses_sampler_heap = info->uses_sampler_heap,
   };
}

struct agxc_sim_binary
shim_binary(const struct shim *shim)
{
   const struct agx_shader_part part = {
      .info = shim->info,
      .binary = shim->compilation.binary.data,
   };

   return agxc_sim_describe(&part, &shim->key);
}
