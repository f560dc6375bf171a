/* SPDX-License-Identifier: MIT */

#include "compiler/ir/builder.h"

#include "compiler/compilation.h"

struct agxc_builder
agxc_after_phis(struct agxc_program *program, struct agxc_block *block)
{
   struct agxc_builder b = agxc_at_start(program, block);

   agxc_foreach_instr(block, instr) {
      if (instr->op != AGXC_OP_PHI && instr->op != AGXC_OP_PRELOAD)
         break;

      b.cursor = instr->link.next;
   }

   return b;
}

struct agxc_builder
agxc_before_exit(struct agxc_program *program, struct agxc_block *block)
{
   struct agxc_builder b = agxc_at_end(program, block);
   const struct agxc_instr *terminator = agxc_terminator(block);

   agxc_foreach_instr_reverse(block, instr) {
      if (instr != terminator && instr->op != AGXC_OP_EXPORT)
         break;

      b.cursor = &instr->link;
   }

   return b;
}

struct agxc_instr *
agxc_build(struct agxc_builder *b, unsigned op, union agxc_payload payload,
           unsigned max_dests, unsigned max_srcs)
{
   unsigned num_refs = max_dests + MAX2(max_srcs, AGXC_MIN_SRC_CAPACITY);
   struct agxc_instr *instr = linear_alloc_child(
      b->program->arena, sizeof(*instr) + num_refs * sizeof(struct agxc_ref));
   struct agxc_ref *refs = (struct agxc_ref *)(instr + 1);

   *instr = (struct agxc_instr){
      .payload = payload,
      .block = b->block,
      .origin = b->origin,
      .dest = refs,
      .src = refs + max_dests,
      .op = op,
   };

   list_addtail(&instr->link, b->cursor);
   return instr;
}

struct agxc_instr *
agxc_clone(struct agxc_builder *b, const struct agxc_instr *instr)
{
   struct agxc_instr *copy = agxc_build(b, instr->op, instr->payload,
                                        instr->num_dests, instr->num_srcs);

   copy->origin = instr->origin;
   copy->flags = instr->flags & ~AGXC_INSTR_REMOVED;
   copy->num_dests = instr->num_dests;
   copy->num_srcs = instr->num_srcs;
   memcpy(copy->dest, instr->dest, instr->num_dests * sizeof(*instr->dest));
   memcpy(copy->src, instr->src, instr->num_srcs * sizeof(*instr->src));
   return copy;
}

void
agxc_move(struct agxc_builder *b, struct agxc_instr *instr)
{
   list_del(&instr->link);
   list_addtail(&instr->link, b->cursor);
   instr->block = b->block;
}

struct agxc_ref
agxc_new_value(struct agxc_program *program, struct agxc_instr *def,
               unsigned size)
{
   if (program->num_values == program->max_values) {
      program->max_values *= 2;
      program->values = reralloc(program, program->values, struct agxc_value,
                                 program->max_values);
   }

   program->values[program->num_values] = (struct agxc_value){
      .def = def,
      .bits = agxc_size_mask(size),
      .size = size,
   };

   return agxc_ref(AGXC_REF_SSA, program->num_values++, size);
}

struct agxc_ref
agxc_add_dest(struct agxc_program *program, struct agxc_instr *instr,
              unsigned size)
{
   return instr->dest[instr->num_dests++] =
             agxc_new_value(program, instr, size);
}

struct agxc_instr *
agxc_build_scalar(struct agxc_builder *b, unsigned op,
                  union agxc_payload payload, const struct agxc_ref *dest,
                  const struct agxc_ref *srcs, unsigned num_srcs)
{
   struct agxc_instr *instr = agxc_build(b, op, payload, 1, num_srcs);

   if (dest)
      instr->dest[instr->num_dests++] = *dest;

   for (unsigned i = 0; i < num_srcs; i++)
      agxc_add_src(instr, i, srcs[i]);

   return instr;
}

struct agxc_ref
agxc_build_value(struct agxc_builder *b, unsigned op,
                 union agxc_payload payload, unsigned size,
                 const struct agxc_ref *srcs, unsigned num_srcs)
{
   return agxc_add_dest(b->program,
                        agxc_build_scalar(b, op, payload, NULL, srcs, num_srcs),
                        size);
}

struct agxc_ref
agxc_join(struct agxc_builder *b, struct agxc_ref low, struct agxc_ref high)
{
   struct agxc_instr *instr = agxc_build(b, AGXC_OP_MOV, AGXC_NO_PAYLOAD, 1, 2);

   agxc_add_group(instr, 0, 2, AGXC_REFS(low, high));
   return agxc_add_dest(b->program, instr, 2);
}

void
agxc_store_uniforms(struct agxc_builder *b, unsigned first,
                    const struct agxc_ref *refs, unsigned count)
{
   unsigned mask = BITFIELD_MASK(agxc_group_halves(refs, refs + count));
   struct agxc_instr *instr = agxc_build(
      b, AGXC_OP_UNIFORM_STORE, AGXC_PAYLOAD(.mem.mask = mask), 0, count + 1);

   agxc_add_group(instr, 0, 1, refs, count);
   agxc_add_src(instr, 1, agxc_imm(first, 1));
}

void
agxc_store_state(struct agxc_builder *b, unsigned op, unsigned index,
                 struct agxc_ref heap, struct agxc_ref offset)
{
   struct agx_shader_info *info = b->program->compilation->info;
   struct agxc_instr *instr =
      agxc_build(b, op, AGXC_PAYLOAD(.state.index = index), 0, 2);

   agxc_add_heap(instr, 0, heap);
   agxc_add_src(instr, 1, offset);

   uint8_t *count = op == AGXC_OP_TEX_STATE_STORE ? &info->texture_state_count
                                                  : &info->sampler_state_count;
   *count = MAX2(*count, index + 1);
}
