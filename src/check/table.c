/* SPDX-License-Identifier: MIT */

#include "check/table.h"

void
agxc_table_init(struct agxc_table *table, void *mem_ctx, unsigned entry_size)
{
   *table = (struct agxc_table){.entry_size = entry_size, .bucket_count = 256};
   util_dynarray_init(&table->entries, mem_ctx);
   table->buckets = rzalloc_array(mem_ctx, uint32_t, table->bucket_count);
}

static struct agxc_place *
entry_at(const struct agxc_table *table, uint32_t number)
{
   return (void *)((char *)table->entries.data +
                   (size_t)(number - 1) * table->entry_size);
}

/* The bucket that holds a place, or would. */
static uint32_t *
bucket_for(const struct agxc_table *table, struct agxc_place place)
{
   for (uint64_t i = agxc_hash_place(place);; ++i) {
      uint32_t *bucket = &table->buckets[i & (table->bucket_count - 1)];
      if (!*bucket)
         return bucket;

      const struct agxc_place *other = entry_at(table, *bucket);
      if (other->address == place.address && other->space == place.space &&
          other->thread == place.thread)
         return bucket;
   }
}

static void
grow(struct agxc_table *table)
{
   ralloc_free(table->buckets);
   table->bucket_count *= 4;
   table->buckets =
      rzalloc_array(table->entries.mem_ctx, uint32_t, table->bucket_count);

   for (uint32_t number = 1; number <= table->count; ++number)
      *bucket_for(table, *entry_at(table, number)) = number;
}

void *
agxc_table_find(const struct agxc_table *table, struct agxc_place place)
{
   uint32_t number = *bucket_for(table, place);
   return number ? entry_at(table, number) : NULL;
}

void *
agxc_table_get(struct agxc_table *table, struct agxc_place place)
{
   uint32_t *bucket = bucket_for(table, place);
   if (*bucket)
      return entry_at(table, *bucket);

   struct agxc_place *entry =
      util_dynarray_grow_bytes(&table->entries, 1, table->entry_size);
   memset(entry, 0, table->entry_size);
   *entry = place;
   *bucket = ++table->count;

   if (table->count * 2 > table->bucket_count)
      grow(table);

   return entry;
}
