/* SPDX-License-Identifier: MIT */

#include "tools/run/image_memory.h"

#include "kernel/run.h"
#include "support/fail.h"
#include "tools/run/image_descriptors.h"
#include "tools/run/mipmaps.h"
#include "vgpu/texture/texture.h"

/* A descriptor has 40 bits of address, and the bindings lie above those. So the
 * texture unit sees the memory here, and atomics see it at its binding.
 */
#define TEXTURE_UNIT_ADDRESS (AGXC_ARGUMENT_BLOCK_ADDRESS * 8)

#define SAMPLER_MODES    (UINT8_MAX + 1)
#define MAX_MEMORY_BYTES INT32_MAX

struct placed_image {
   struct ail_layout layout;
   uint64_t offset;
};

struct image_memory {
   struct bound_images images;
   struct placed_image *places;

   /* The heap of samplers, and then each image */
   uint8_t *bytes;
   uint64_t size;

   /* The argument block, with only the images' arguments filled in */
   uint8_t *arguments;
   unsigned argument_bytes;

   uint64_t fetch_sampler;
   struct agxc_vgpu_textures unit;
};

/* The simulator has one pointer for all its callbacks, and --trace takes it. */
static const struct agxc_vgpu_textures *texture_unit;

static bool
run_texture(const struct agxc_sim_site *site,
            struct agxc_sim_texture_request *request, struct agxc_error *error)
{
   return agxc_vgpu_run_texture(texture_unit, request, error);
}

static uint8_t *
locate(const void *data, uint64_t address, bool write, uint64_t *size)
{
   const struct image_memory *memory = data;
   uint64_t argument = address - AGXC_ARGUMENT_BLOCK_ADDRESS;
   uint64_t offset = address - TEXTURE_UNIT_ADDRESS;

   if (argument < memory->argument_bytes && !write) {
      *size = memory->argument_bytes - argument;
      return memory->arguments + argument;
   }

   *size = memory->size - offset;
   return offset < memory->size ? memory->bytes + offset : NULL;
}

/* What atomics may reach is linear. */
static struct ail_layout
lay_out(const struct bound_image *image)
{
   SpvDim dim = image_dim(image);
   struct ail_layout layout = {
      .width_px = image->size[0],
      .height_px = image->size[1],
      .depth_px = image->size[2],
      .mipmapped_z = dim == SpvDim3D,
      .sample_count_sa = 1,
      .levels = 1,
      .tiling = dim == SpvDimBuffer || (image->is_storage && dim != SpvDim3D)
                   ? AIL_TILING_LINEAR
                   : AIL_TILING_GPU,
      .format = image->format->format,
      .writeable_image = image->is_storage,
   };

   if (dim == SpvDimBuffer) {
      layout.width_px = MIN2(image->size[0], 1u << AGXC_TEXEL_BUFFER_ROW_LOG2);
      layout.height_px = DIV_ROUND_UP(image->size[0], layout.width_px);
   }

   if (image->has_mipmaps) {
      layout.levels +=
         util_logbase2(MAX3(layout.width_px, layout.height_px,
                            dim == SpvDim3D ? layout.depth_px : 1));
   }

   ail_make_miptree(&layout);
   return layout;
}

static void
copy_level(const struct ail_layout *layout, uint8_t *image, unsigned level,
           const struct texel_rows *rows, bool uploads)
{
   const uint32_t *size = rows->size;
   size_t row_bytes = (size_t)size[0] * ail_get_blocksize_B(layout);

   for (unsigned z = 0; z < size[2]; ++z) {
      uint8_t *slice = rows->bytes + row_bytes * size[1] * z;
      uint8_t *placed = image + ail_get_layer_level_B(layout, z, level);

      if (layout->tiling != AIL_TILING_LINEAR) {
         (uploads ? ail_tile : ail_detile)(placed, slice, layout, level,
                                           row_bytes, 0, 0, size[0], size[1]);
         continue;
      }

      for (unsigned y = 0; y < size[1]; ++y) {
         uint8_t *ours = slice + row_bytes * y;
         uint8_t *theirs = placed + (size_t)layout->linear_stride_B * y;

         memcpy(uploads ? theirs : ours, uploads ? ours : theirs, row_bytes);
      }
   }
}

static void
copy_image(const struct image_memory *memory, unsigned index, bool uploads)
{
   const struct bound_image *image = &memory->images.list[index];
   const struct placed_image *place = &memory->places[index];
   void *scratch = ralloc_context(NULL);
   struct texel_rows rows = {image->texels->bytes.data, image->format->format};

   memcpy(rows.size, image->size, sizeof(rows.size));

   for (unsigned level = 0; level < place->layout.levels; ++level) {
      if (level)
         rows = halve_texels(scratch, &rows, place->layout.mipmapped_z);

      copy_level(&place->layout, memory->bytes + place->offset, level, &rows,
                 uploads);
   }

   ralloc_free(scratch);
}

void
download_images(const struct image_memory *memory)
{
   for (unsigned i = 0; i < memory->images.count; ++i) {
      if (memory->images.list[i].is_storage)
         copy_image(memory, i, false);
   }
}

static bool
allocate(struct image_memory *memory, struct agxc_error *error)
{
   memory->size = (uint64_t)SAMPLER_MODES * AGX_SAMPLER_LENGTH;

   for (unsigned i = 0; i < memory->images.count; ++i) {
      struct placed_image *place = &memory->places[i];

      if (!memory->images.list[i].type)
         continue;

      /* With room before it for atomics that miss */
      place->layout = lay_out(&memory->images.list[i]);
      place->offset = align64(memory->size + sizeof(uint32_t), AIL_PAGESIZE);
      memory->size = place->offset + place->layout.size_B;
   }

   if (memory->size <= MAX_MEMORY_BYTES)
      memory->bytes = rzalloc_size(memory, memory->size);

   return memory->bytes ||
          agxc_fail(error,
                    "no room for the images' %.0f MiB; the limit is 2 GiB",
                    (double)memory->size / (1 << 20));
}

static struct agxc_image_argument
describe_argument(const struct image_memory *memory, unsigned index,
                  uint64_t address)
{
   const struct bound_image *image = &memory->images.list[index];
   const struct placed_image *place = &memory->places[index];
   struct agxc_image_argument argument = {
      .address = address + place->offset,
      .row_bytes = place->layout.linear_stride_B,
      .slice_bytes = place->layout.layer_stride_B,
      .size = {image->size[0], image->size[1], image->size[2]},
      .levels = place->layout.levels,
      .sampler = agxc_sampler_number(image->sampler),
   };

   if (image->type) {
      pack_image(image, &place->layout, TEXTURE_UNIT_ADDRESS + place->offset,
                 &argument);
   }

   return argument;
}

/* An image's argument takes the place of its texels among the bindings. */
static void
bind_arguments(struct image_memory *memory, struct agxc_launch *launch)
{
   unsigned count = launch->binding_count;
   struct agxc_binding *bindings = ralloc_array(
      memory, struct agxc_binding, count + 1 + memory->images.count);
   uint64_t address = agxc_binding_address(count);

   memcpy(bindings, launch->bindings, count * sizeof(*bindings));
   bindings[count++] =
      (struct agxc_binding){IMAGE_MEMORY_SLOT, memory->bytes, memory->size};

   for (unsigned i = 0; i < memory->images.count; ++i) {
      const struct agxc_argument *argument = memory->images.list[i].argument;
      struct agxc_image_argument value = describe_argument(memory, i, address);
      uint8_t *data = memory->arguments + argument->offset;
      unsigned at = 0;

      while (at < count && !agxc_slots_equal(bindings[at].slot, argument->slot))
         ++at;

      memcpy(data, &value, sizeof(value));
      bindings[at] = (struct agxc_binding){argument->slot, data, sizeof(value)};
      count = MAX2(count, at + 1);
   }

   launch->bindings = bindings;
   launch->binding_count = count;
}

struct image_memory *
upload_images(void *mem_ctx, struct bound_images images,
              const struct agxc_kernel *kernel, struct agxc_launch *launch,
              struct agxc_sim_launch *settings, struct agxc_error *error)
{
   const union agxc_sampler_mode fetch = {{.wrap = AGXC_WRAP_BORDER}};
   struct image_memory *memory = rzalloc(mem_ctx, struct image_memory);

   if (!images.count)
      return memory;

   memory->images = images;
   memory->places = rzalloc_array(memory, struct placed_image, images.count);
   memory->argument_bytes = kernel->argument_block_size;
   memory->arguments = rzalloc_size(memory, memory->argument_bytes);

   if (!allocate(memory, error))
      return NULL;

   for (unsigned i = 0; i < SAMPLER_MODES; ++i) {
      pack_sampler((union agxc_sampler_mode){.index = i},
                   memory->bytes + (size_t)i * AGX_SAMPLER_LENGTH);
   }

   for (unsigned i = 0; i < images.count; ++i) {
      if (images.list[i].type)
         copy_image(memory, i, true);
   }

   bind_arguments(memory, launch);

   /* Fetches go through sampler state 0, and get zeroes outside the image. */
   memory->fetch_sampler =
      TEXTURE_UNIT_ADDRESS + (uint64_t)fetch.index * AGX_SAMPLER_LENGTH;
   memory->unit = (struct agxc_vgpu_textures){
      .locate = locate,
      .memory = memory,
      .samplers = &memory->fetch_sampler,
      .sampler_count = 1,
      .heap = TEXTURE_UNIT_ADDRESS,
      .heap_count = SAMPLER_MODES,
   };

   assert(!texture_unit);
   texture_unit = &memory->unit;
   settings->environment.texture_unit = run_texture;
   return memory;
}
