/* SPDX-License-Identifier: MIT */

/* The parts of encoding and decoding that no opcode has its own copy of. */

#include "isa/encoding.h"

#include "support/fail.h"

float
agxc_minifloat_decode(uint8_t bits)
{
   unsigned exponent = bits >> 4 & 7, fraction = bits & 15;
   unsigned steps = exponent ? (16 + fraction) << (exponent - 1) : fraction;
   float magnitude = (float)steps / 64;

   return bits & 0x80 ? -magnitude : magnitude;
}

bool
agxc_minifloat_encode(float value, uint8_t *bits)
{
   /* Every minifloat is a whole number of 64ths, of which 5 bits count. */
   uint32_t magnitude = fui(value) & INT32_MAX;
   if (magnitude > fui(31.0F))
      return false;

   unsigned steps = (unsigned)(uif(magnitude) * 64);
   unsigned dropped = steps < 32 ? 0 : util_logbase2(steps) - 4;

   *bits = (fui(value) >> 31 << 7) | ((dropped << 4) + (steps >> dropped));
   return fui(agxc_minifloat_decode(*bits)) == fui(value);
}

unsigned
agxc_write_odd_word(const struct agxc_isa_instr *instr, struct agxc_word word,
                    struct agxc_length length, uint8_t *out,
                    struct agxc_error *error)
{
   const char *name = agxc_op_infos[instr->op].name;
   unsigned size = instr->forced_length;

   word.lo ^= instr->flipped[0];
   word.hi ^= instr->flipped[1];

   if (!size) {
      bool basic =
         !length.always_extended && agxc_word_fits(word, length.basic);
      size = basic || !length.extended ? length.basic : length.extended;
   }

   if (size != length.basic && size != length.extended)
      return agxc_fail(error, "%s has no %u-byte encoding", name, size);

   if (!agxc_word_fits(word, size))
      return agxc_fail(error, "this %s does not fit in %u bytes", name, size);

   if (size == length.extended)
      word.lo |= BITFIELD64_BIT(length.bit);

   return agxc_store_word(word, size, out);
}

static struct agxc_word
load_word(const uint8_t *code, size_t size)
{
   uint64_t bytes[2] = {0};
   memcpy(bytes, code, MIN2(size, AGXC_ISA_MAX_LENGTH));

   return (struct agxc_word){util_le64_to_cpu(bytes[0]),
                             util_le64_to_cpu(bytes[1])};
}

/* Encodes what was decoded, and records how the real bytes differ from that. */
static bool
note_oddities(const uint8_t *code, unsigned length,
              struct agxc_isa_instr *instr, struct agxc_error *error)
{
   uint8_t usual[AGXC_ISA_MAX_LENGTH];
   unsigned usual_length = agxc_isa_encode(instr, usual, error);

   if (usual_length && usual_length != length) {
      instr->forced_length = length;
      usual_length = agxc_isa_encode(instr, usual, error);
   }

   if (!usual_length)
      return false;

   struct agxc_word real = load_word(code, length);
   struct agxc_word expected = load_word(usual, length);

   instr->flipped[0] = real.lo ^ expected.lo;
   instr->flipped[1] = real.hi ^ expected.hi;
   return true;
}

unsigned
agxc_isa_decode(const uint8_t *code, size_t size, struct agxc_isa_instr *instr,
                struct agxc_error *error)
{
   memset(instr, 0, sizeof(*instr));

   if (size < 2)
      return agxc_fail(error, "the code ends before the instruction does");

   unsigned length = agxc_decode_fields(load_word(code, size), instr);

   if (!length)
      return agxc_fail(error, "unknown instruction, starting %02x %02x",
                       code[0], code[1]);

   if (length > size)
      return agxc_fail(error, "the code ends inside %s, which has %u bytes",
                       agxc_op_infos[instr->op].name, length);

   return note_oddities(code, length, instr, error) ? length : 0;
}
