/* SPDX-License-Identifier: MIT */

#include "driver/hash_range.h"

#include "compiler/nir/nir_serialize.h"
#include "dump/key.h"
#include "support/fail.h"
#include "util/memstream.h"
#include "util/mesa-blake3.h"

#define HASH_DIGITS 16

/* Gives the hashes that start with `length` digits. */
static bool
parse_prefix(const char *text, size_t length, struct agxc_hash_range *range)
{
   if (!length || length > HASH_DIGITS ||
       strspn(text, "0123456789abcdefABCDEF") != length)
      return false;

   unsigned free_bits = (HASH_DIGITS - length) * 4;

   range->first = (uint64_t)strtoull(text, NULL, 16) << free_bits;
   range->last = range->first | BITFIELD64_MASK(free_bits);
   return true;
}

bool
agxc_parse_hash_range(const char *text, struct agxc_hash_range *range,
                      struct agxc_error *error)
{
   if (!strcmp(text, "agxc")) {
      *range = AGXC_ALL_HASHES;
      return true;
   }

   if (!strcmp(text, "upstream")) {
      *range = AGXC_NO_HASHES;
      return true;
   }

   size_t dash = strcspn(text, "-");
   const char *second = text[dash] ? text + dash + 1 : text;
   struct agxc_hash_range from, to;

   if (!parse_prefix(text, dash, &from) ||
       !parse_prefix(second, strlen(second), &to)) {
      return agxc_fail(error,
                       "\"%s\" is not agxc, upstream, a hash of up to %u "
                       "hexadecimal digits, or two as FIRST-LAST",
                       text, HASH_DIGITS);
   }

   if (from.first > to.last)
      return agxc_fail(error, "the range \"%s\" ends before it starts", text);

   *range = (struct agxc_hash_range){from.first, to.last};
   return true;
}

/* As text, since the drivers leave the structure's padding undefined. */
static void
hash_key(struct mesa_blake3 *hash, const struct agx_shader_key *key)
{
   struct u_memstream stream;
   char *text;
   size_t size;

   if (!u_memstream_open(&stream, &text, &size))
      return;

   agxc_print_key(u_memstream_get(&stream), key);
   u_memstream_close(&stream);
   _mesa_blake3_update(hash, text, size);
   free(text);
}

uint64_t
agxc_shader_hash(const nir_shader *nir, const struct agx_shader_key *key)
{
   struct mesa_blake3 hash;
   struct blob stripped;
   blake3_hash digest;
   uint64_t result;

   blob_init(&stripped);
   nir_serialize(&stripped, nir, true);

   _mesa_blake3_init(&hash);
   _mesa_blake3_update(&hash, stripped.data, stripped.size);
   hash_key(&hash, key);
   _mesa_blake3_final(&hash, digest);
   blob_finish(&stripped);

   memcpy(&result, digest, sizeof(result));
   return result;
}
