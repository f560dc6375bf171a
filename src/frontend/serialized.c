/* SPDX-License-Identifier: MIT */

#include "frontend/serialized.h"

#include "compiler/nir/nir_serialize.h"
#include "frontend/dump.h"
#include "frontend/key.h"
#include "support/fail.h"

/* The format has no magic number. It starts with the number of objects, then
 * three flags, of which two announce a string.
 */
#define MAX_OBJECTS  (1u << 20)
#define FLAG_MASK    0x7u
#define STRING_FLAGS 0x3u

static bool
read_start(struct blob_reader *reader, uint32_t *flags)
{
   uint32_t objects = blob_read_uint32(reader);
   *flags = blob_read_uint32(reader);

   return !reader->overrun && objects > 0 && objects <= MAX_OBJECTS &&
          !(*flags & ~FLAG_MASK);
}

bool
agxc_is_serialized_nir(const void *data, size_t size)
{
   struct blob_reader reader;
   uint32_t flags;

   blob_reader_init(&reader, data, size);
   return read_start(&reader, &flags);
}

/* nir_deserialize goes on with uninitialised information if this is cut. */
static bool
check_header(struct blob_reader reader, struct agxc_error *error)
{
   uint32_t flags;
   shader_info info;

   if (!read_start(&reader, &flags))
      return agxc_fail(error, "byte 0: not serialized NIR");

   for (unsigned i = 0; i < util_bitcount(flags & STRING_FLAGS); ++i)
      blob_read_string(&reader);

   blob_copy_bytes(&reader, &info, sizeof(info));
   if (reader.overrun || (unsigned)info.stage > MESA_SHADER_KERNEL)
      return agxc_fail_serialized(&reader, error);

   return true;
}

bool
agxc_fail_serialized(const struct blob_reader *reader, struct agxc_error *error)
{
   if (reader->overrun) {
      return agxc_fail(error,
                       "byte %td: the serialized NIR ends early; it is "
                       "truncated or corrupt",
                       reader->end - reader->data);
   }

   return agxc_fail(error,
                    "before byte %td: the serialized NIR is corrupt, or not "
                    "from Mesa " PACKAGE_VERSION,
                    reader->current - reader->data);
}

nir_shader *
agxc_read_serialized_nir(void *mem_ctx, struct blob_reader *reader,
                         struct agxc_error *error)
{
   if ((size_t)(reader->end - reader->data) > AGXC_MAX_SERIALIZED_BYTES) {
      agxc_fail(error, "larger than the limit of %zu MiB for serialized NIR",
                AGXC_MAX_SERIALIZED_BYTES >> 20);
      return NULL;
   }

   if (!check_header(*reader, error))
      return NULL;

   nir_shader *nir = nir_deserialize(mem_ctx, &agx_nir_options, reader);

   if (reader->overrun || reader->current != reader->end) {
      agxc_fail_serialized(reader, error);
      ralloc_free(nir);
      return NULL;
   }

   return nir;
}

bool
agxc_open_serialized(struct agxc_bytes bytes, struct agx_shader_key *key,
                     struct blob_reader *reader, struct agxc_error *error)
{
   if (agxc_is_dump(bytes.data, bytes.size))
      return agxc_open_dump(bytes.data, bytes.size, key, reader, error);

   blob_reader_init(reader, bytes.data, bytes.size);
   return true;
}

nir_shader *
agxc_load_capture(void *mem_ctx, const char *path, struct agx_shader_key *key,
                  struct agxc_error *error)
{
   void *scratch = ralloc_context(NULL);
   const char *key_path = agxc_with_extension(scratch, path, ".key");
   struct agxc_bytes bytes;
   nir_shader *nir = NULL;

   memset(key, 0, sizeof(*key));

   if (agxc_read_file(scratch, path, AGXC_MAX_SERIALIZED_BYTES, &bytes,
                      error) &&
       (agxc_is_dump(bytes.data, bytes.size) ||
        agxc_read_key_file(key_path, key, error))) {
      struct blob_reader reader;

      if (agxc_open_serialized(bytes, key, &reader, error))
         nir = agxc_read_serialized_nir(mem_ctx, &reader, error);

      if (!nir)
         agxc_fail(error, "%s: error: %s", path, error->message);
   }

   ralloc_free(scratch);
   return nir;
}
