/* SPDX-License-Identifier: MIT */

#include "subject.h"

#include "compiler/nir/nir_builder.h"

struct subject *
compile_subject(void *mem_ctx, const nir_shader *nir,
                const struct agx_shader_key *key, enum back_end back_end,
                const struct agxc_options *options, struct agxc_error *error)
{
   struct subject *subject = rzalloc(mem_ctx, struct subject);
   struct agx_shader_part *part = &subject->part;

   subject->key = *key;
   subject->selected = nir_shader_clone(subject, nir);

   if (back_end == UPSTREAM) {
      if (!nir->info.io_lowered)
         agx_preprocess_nir(subject->selected);

      agx_compile_shader_nir(subject->selected, &subject->key, part);
   } else {
      if (!nir->info.io_lowered)
         agxc_preprocess_nir(subject->selected);

      if (!agxc_compile_nir(subject->selected, key, options, part, error))
         return NULL;
   }

   void *binary = part->binary;
   part->binary = ralloc_size(subject, part->info.binary_size);

   if (binary)
      memcpy(part->binary, binary, part->info.binary_size);

   free(binary);
   return subject;
}

static bool
rewrite_shift(nir_builder *b, nir_alu_instr *alu, void *data)
{
   if (alu->op != nir_op_ushr || alu->def.bit_size != 32 ||
       nir_src_is_const(alu->src[1].src))
      return false;

   b->cursor = nir_before_instr(&alu->instr);
   nir_def *count = nir_iand_imm(b, nir_ssa_for_alu_src(b, alu, 1), 31);
   nir_def *zero = nir_imm_int(b, 0);

   nir_def_replace(&alu->def, nir_extr_agx(b, nir_ssa_for_alu_src(b, alu, 0),
                                           zero, count, zero));
   return true;
}

void
keep_shifts_apart(nir_shader *nir)
{
   nir_shader_alu_pass(nir, rewrite_shift, nir_metadata_control_flow, NULL);
}
