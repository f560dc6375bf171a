/* SPDX-License-Identifier: MIT */

#include "disassemble.h"

#include "asahi/isa/disasm.h"

#define TRAP 0x0008

bool
agxc_upstream_disassemble(const void *binary, size_t size, size_t offset,
                          FILE *file)
{
   bool ok = true;

   while (offset < size) {
      /* Mesa reads four aligned words, however short the instruction is. */
      BITSET_WORD window[4] = {0};
      memcpy(window, (const uint8_t *)binary + offset,
             MIN2(size - offset, sizeof(window)));

      if ((window[0] & 0xffff) == TRAP)
         break;

      int length = agx2_disassemble_instr(window, file, offset, true);
      ok &= length > 0;
      offset += abs(length);
   }

   return ok && offset <= size;
}

bool
agxc_upstream_disassemble_part(const struct agx_shader_part *part, FILE *file)
{
   const struct agx_shader_info *info = &part->info;

   if (info->has_preamble &&
       !agxc_upstream_disassemble(part->binary, info->binary_size,
                                  info->preamble_offset, file))
      return false;

   return agxc_upstream_disassemble(part->binary,
                                    info->main_offset + info->main_size,
                                    info->main_offset, file);
}
