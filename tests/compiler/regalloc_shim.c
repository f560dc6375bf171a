/* SPDX-License-Identifier: MIT */

#include "regalloc_shim.h"

#include "compiler/regalloc/regalloc.h"

void
shim_use_tight_registers(struct shim *shim)
{
   struct agxc_compilation *compilation = shim_program(shim)->compilation;
   struct agxc_options *options = ralloc(shim, struct agxc_options);

   *options = *compilation->options;
   options->tight_registers = true;
   compilation->options = options;
}

uint64_t
shim_next_use(struct shim *shim, uint32_t value, uint32_t here)
{
   struct agxc_program *program = shim_program(shim);
   struct agxc_allocator ra = {
      .program = program,
      .values = agxc_scratch_array(program, struct agxc_allocation,
                                   program->num_values),
      .blocks = agxc_scratch_array(program, struct agxc_block_state,
                                   program->num_blocks),
      .block = program->values[here].def->block,
   };

   agxc_number_uses(&ra);
   ra.position = ra.values[here].position;
   return agxc_next_use(&ra, value);
}

unsigned
shim_declared_halves(struct shim *shim)
{
   return shim_program(shim)->num_registers;
}

bool
shim_is_live_after_entry(struct shim *shim, unsigned half)
{
   return agxc_set_has_any(&shim_program(shim)->live_after_entry, half, 1);
}
