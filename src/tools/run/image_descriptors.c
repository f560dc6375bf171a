/* SPDX-License-Identifier: MIT */

#include "tools/run/image_descriptors.h"

/* A descriptor holds a linear image's strides less these. */
#define TEXTURE_STRIDE_BIAS 16
#define PBE_STRIDE_BIAS     4

static_assert(AGX_TEXTURE_LENGTH == AGXC_DESCRIPTOR_BYTES &&
                 AGX_PBE_LENGTH == AGXC_DESCRIPTOR_BYTES,
              "the argument holds one of each");

/* A cube that is written is an array of its faces. */
static enum agx_texture_dimension
dimension_of(const struct bound_image *image)
{
   SpvDim dim = image_dim(image);

   if (dim == SpvDimCube && !image->is_storage) {
      return is_image_array(image) ? AGX_TEXTURE_DIMENSION_CUBE_ARRAY
                                   : AGX_TEXTURE_DIMENSION_CUBE;
   }

   return dim == SpvDim3D ? AGX_TEXTURE_DIMENSION_3D
          : dim == SpvDimCube || is_image_array(image)
             ? AGX_TEXTURE_DIMENSION_2D_ARRAY
             : AGX_TEXTURE_DIMENSION_2D;
}

/* The two descriptors give these fields the same names. */
#define SHARED_FIELDS(image, placed)                                           \
   .dimension = dimension_of(image),                                           \
   .layout = is_linear ? AGX_LAYOUT_LINEAR : AGX_LAYOUT_GPU,                   \
   .channels = ail_pixel_format[(placed)->format].channels,                    \
   .type = ail_pixel_format[(placed)->format].type,                            \
   .srgb = util_format_is_srgb((placed)->format), .width = (placed)->width_px, \
   .height = (placed)->height_px, .unk_mipmapped = (placed)->levels > 1,       \
   .page_aligned_layers = (placed)->page_aligned_layers,                       \
   .extended = is_linear, .depth_linear = is_linear ? (placed)->depth_px : 1,  \
   .layer_stride_linear =                                                      \
      is_linear ? (placed)->layer_stride_B - AIL_CACHELINE : 0

void
pack_image(const struct bound_image *image, const struct ail_layout *layout,
           uint64_t address, struct agxc_image_argument *argument)
{
   bool is_linear = layout->tiling == AIL_TILING_LINEAR;
   bool has_cubes = image_dim(image) == SpvDimCube && !image->is_storage;
   unsigned channels = util_format_get_nr_components(layout->format);
   unsigned slices = is_linear ? 1 : layout->depth_px;

   const struct AGX_TEXTURE texture = {
      SHARED_FIELDS(image, layout),
      .swizzle_r = AGX_CHANNEL_R,
      .swizzle_g = channels > 1 ? AGX_CHANNEL_G : AGX_CHANNEL_0,
      .swizzle_b = channels > 2 ? AGX_CHANNEL_B : AGX_CHANNEL_0,
      .swizzle_a = channels > 3 ? AGX_CHANNEL_A : AGX_CHANNEL_1,
      .address = address,
      .last_level = layout->levels - 1,
      .depth = has_cubes ? slices / 6 : slices,
      .stride = is_linear ? layout->linear_stride_B - TEXTURE_STRIDE_BIAS : 0,
   };
   const struct AGX_PBE pbe = {
      SHARED_FIELDS(image, layout),
      .swizzle_r = AGX_CHANNEL_R,
      .swizzle_g = AGX_CHANNEL_G,
      .swizzle_b = AGX_CHANNEL_B,
      .swizzle_a = AGX_CHANNEL_A,
      .buffer = address,
      .levels = layout->levels,
      .layers = slices,
      .stride = is_linear ? layout->linear_stride_B - PBE_STRIDE_BIAS : 0,
      .tile_width_sw = 1,
      .tile_height_sw = 1,
   };

   AGX_TEXTURE_pack(argument->texture, &texture);
   AGX_PBE_pack(argument->pbe, &pbe);
}

void
pack_sampler(union agxc_sampler_mode mode, void *bytes)
{
   static const enum agx_wrap wraps[] = {
      [AGXC_WRAP_CLAMP] = AGX_WRAP_CLAMP_TO_EDGE,
      [AGXC_WRAP_REPEAT] = AGX_WRAP_REPEAT,
      [AGXC_WRAP_MIRROR] = AGX_WRAP_MIRRORED_REPEAT,
      [AGXC_WRAP_BORDER] = AGX_WRAP_CLAMP_TO_BORDER,
   };
   enum agx_filter filter =
      mode.linear ? AGX_FILTER_LINEAR : AGX_FILTER_NEAREST;

   const struct AGX_SAMPLER sampler = {
      .maximum_lod = mode.unnormalized ? 0 : AIL_MAX_MIP_LEVELS - 2,
      .maximum_anisotropy = 1,
      .magnify = filter,
      .minify = filter,
      .mip_filter =
         mode.linear ? AGX_MIP_FILTER_LINEAR : AGX_MIP_FILTER_NEAREST,
      .wrap_s = wraps[mode.wrap],
      .wrap_t = wraps[mode.wrap],
      .wrap_r = wraps[mode.wrap],
      .pixel_coordinates = mode.unnormalized,
      .compare_enable = mode.compares,
      .compare_func = mode.function,
      .border_colour = AGX_BORDER_COLOUR_TRANSPARENT_BLACK,
   };

   AGX_SAMPLER_pack(bytes, &sampler);
}
