/* SPDX-License-Identifier: MIT */

/* The drivers' two uses of a disassembler. */

#include "driver/listing.h"

#include "agxc/asm.h"
#include "asahi/isa/disasm.h"
#include "isa/instr.h"

void
agxc_print_listing(FILE *file, const struct agx_shader_part *part)
{
   const struct agx_shader_info *info = &part->info;
   const uint8_t *binary = part->binary;
   const struct agxc_disassemble_options options = {.show_bytes = true};

   if (info->has_preamble) {
      unsigned end = info->preamble_offset > info->main_offset
                        ? info->binary_size
                        : info->main_offset;

      if (info->rodata.size_16 && info->rodata.offset > info->preamble_offset)
         end = MIN2(end, info->rodata.offset);

      fputs("; preamble\n", file);
      agxc_disassemble(binary + info->preamble_offset,
                       end - info->preamble_offset, &options, file);
   }

   fputs("; main\n", file);
   agxc_disassemble(binary + info->main_offset, info->main_size, &options,
                    file);
}

/* ASAHI_MESA_DEBUG=trace prints the shaders of a command stream through this.
 * It returns the instruction's length, or the negated length to skip.
 */
signed
agx2_disassemble_instr(BITSET_WORD *code, FILE *fp, unsigned offset,
                       UNUSED bool verbose)
{
   struct agxc_isa_instr instr;
   struct agxc_error error;
   unsigned length = agxc_isa_decode((const uint8_t *)code, AGXC_ISA_MAX_LENGTH,
                                     &instr, &error);

   fprintf(fp, "%4x: ", offset);
   if (length)
      agxc_isa_print(&instr, fp);
   else
      fputs(error.message, fp);

   fputc('\n', fp);
   return length ? (signed)length : -2;
}
