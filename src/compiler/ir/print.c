/* SPDX-License-Identifier: MIT */

#include "compiler/ir/ir.h"
#include "compiler/ir/text.h"

static void
print_ref(struct agxc_ref ref, FILE *file)
{
   switch (ref.kind) {
   case AGXC_REF_UNDEF:
      fputc('_', file);
      break;
   case AGXC_REF_IMM:
      fprintf(file, ref.value < 256 ? "%u" : "0x%x", ref.value);
      break;
   case AGXC_REF_SSA:
      fprintf(file, "%%%u", ref.value);
      break;
   default:
      fprintf(file, "%c%u", ref.kind == AGXC_REF_REG ? 'r' : 'u',
              ref.value / 2);
      ref.high = ref.value & 1;
      break;
   }

   if (ref.size == 1)
      fputc(ref.high ? 'h' : 'l', file);

   u_foreach_bit(mod, ref.mods)
      fprintf(file, ".%s", agxc_mod_names[mod]);
}

static void
print_group(const struct agxc_ref *first, const struct agxc_ref *end,
            FILE *file)
{
   if (end - first == 1 && first->elem == first->size) {
      print_ref(*first, file);
      return;
   }

   for (const struct agxc_ref *ref = first; ref < end; ref++) {
      fputs(ref == first ? "[" : " ", file);
      print_ref(*ref, file);
   }

   fprintf(file, "]%u", 16 * first->elem);
}

static void
print_sources(const struct agxc_instr *instr, FILE *file)
{
   struct agxc_ref *src = instr->src, *last = src + instr->num_srcs;

   for (unsigned slot = 0; src < last; slot++) {
      fputs(slot ? ", " : " ", file);

      if (instr->op != AGXC_OP_PHI && src->slot != slot) {
         fputs("none", file);
         continue;
      }

      struct agxc_ref *end =
         instr->op == AGXC_OP_PHI ? src + 1 : agxc_operand_end(instr, src);

      print_group(src, end, file);
      src = end;
   }
}

void
agxc_print_instr(const struct agxc_instr *instr, FILE *file)
{
   if (instr->num_dests) {
      print_group(instr->dest, instr->dest + instr->num_dests, file);
      fputs(" = ", file);
   }

   fputs(agxc_info(instr->op)->name, file);
   print_sources(instr, file);

   const char *field = agxc_pseudo_field_name(instr->op);

   if (instr->op < AGXC_NUM_OPS)
      agxc_payload_print(instr->op, instr->payload, file);
   else if (field)
      fprintf(file, " %s=%u", field, (unsigned)instr->payload.bits);

   u_foreach_bit(flag, instr->flags & ~AGXC_INSTR_REMOVED)
      fprintf(file, " +%s", agxc_instr_flag_names[flag]);
}

void
agxc_print_program(const struct agxc_program *program, FILE *file)
{
   agxc_foreach_block(program, block) {
      fprintf(file, "%s:%s\n", agxc_block_kind_names[block->kind],
              block->splits_quads ? " splits_quads" : "");

      agxc_foreach_instr(block, instr) {
         fputs("   ", file);
         agxc_print_instr(instr, file);
         fputc('\n', file);
      }
   }
}
