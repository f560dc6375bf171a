/* SPDX-License-Identifier: MIT */

/* Fits each image to its array, whose axes are slices, rows, columns and then,
 * unless there is only one, channels.
 */

#include "kernel/run.h"
#include "support/fail.h"
#include "tools/run/images.h"

#define MAX_SIDE   16384
#define MAX_SLICES 2048

/* The indices into `size` of the array's axes. Returns how many there are. */
static unsigned
list_axes(const struct bound_image *image, unsigned axes[3])
{
   SpvDim dim = image_dim(image);
   unsigned count = 0;

   if (dim == SpvDim3D || dim == SpvDimCube || is_image_array(image))
      axes[count++] = 2;

   if (dim != SpvDim1D && dim != SpvDimBuffer)
      axes[count++] = 1;

   axes[count++] = 0;
   return count;
}

static bool
take_from_array(struct bound_image *image, struct agxc_error *error)
{
   const struct array_view *view = &image->texels->view;
   unsigned axes[3], count = list_axes(image, axes);
   bool has_shape = view->axes == count || view->axes == count + 1;
   double channels = has_shape && view->axes > count ? view->shape[count] : 1;

   if (!image->size[0] && has_shape) {
      image->size[1] = image->size[2] = 1;

      for (unsigned i = 0; i < count; ++i)
         image->size[axes[i]] = MIN2(view->shape[i], UINT32_MAX);
   } else if (!image->size[0] && count == 1 && image->format) {
      image->size[0] = image->texels->bytes.size /
                       util_format_get_blocksize(image->format->format);
      image->size[1] = image->size[2] = 1;
   } else if (!image->size[0]) {
      return agxc_fail(error,
                       "needs a size from --image, or an array of %u axes and "
                       "one for its channels",
                       count);
   } else if (view->type.size) {
      channels = (double)image->texels->bytes.size / view->type.size /
                 image->size[0] / image->size[1] / image->size[2];
   }

   if (!image->format && channels <= 4) {
      image->format =
         find_array_format(view->type, channels, image->wants_integers);
   }

   return image->format ||
          agxc_fail(error, "needs a format from --image, or an array with 1, 2 "
                           "or 4 channels of at most 32 bits");
}

static bool
check_size(const struct bound_image *image, struct agxc_error *error)
{
   const uint32_t *size = image->size;
   SpvDim dim = image_dim(image);
   unsigned axes[3], count = list_axes(image, axes);
   uint32_t limits[3] = {1, 1, 1};

   for (unsigned i = 0; i < count; ++i)
      limits[axes[i]] = axes[i] == 2 ? MAX_SLICES : MAX_SIDE;

   if (dim == SpvDimBuffer)
      limits[0] = MAX_SIDE << AGXC_TEXEL_BUFFER_ROW_LOG2;

   for (unsigned axis = 0; axis < 3; ++axis) {
      if (!size[axis] || size[axis] > limits[axis]) {
         return agxc_fail(error, "is %ux%ux%u, and must be 1x1x1 to %ux%ux%u",
                          size[0], size[1], size[2], limits[0], limits[1],
                          limits[2]);
      }
   }

   if (dim == SpvDimCube && (size[0] != size[1] || size[2] % 6 ||
                             (size[2] != 6 && !is_image_array(image))))
      return agxc_fail(error, "needs six square faces for each cube");

   double bytes = (double)size[0] * size[1] * size[2] *
                  util_format_get_blocksize(image->format->format);

   return bytes == image->texels->bytes.size ||
          agxc_fail(error, "is %ux%ux%u of %s, which takes %.0f bytes, not %u",
                    size[0], size[1], size[2], image->format->name, bytes,
                    image->texels->bytes.size);
}

static bool
check_format(const struct bound_image *image, struct agxc_error *error)
{
   const struct image_format *format = image->format;
   const struct image_format *declared = find_declared_format(image->type[8]);
   struct value_type given = image->texels->view.type;
   bool is_integer = util_format_is_pure_integer(format->format);

   if (declared && declared != format)
      return agxc_fail(error, "is declared as %s, not %s", declared->name,
                       format->name);

   if (is_integer ? image->wants_floats : image->wants_integers) {
      return agxc_fail(error, "is read as %s, and %s is not",
                       is_integer ? "floats" : "integers", format->name);
   }

   if (given.size && given.kind != VALUE_HEX &&
       (is_float_type(given) || is_float_type(channel_type(format))) &&
       (given.kind != channel_type(format).kind ||
        given.size != channel_type(format).size))
      return agxc_fail(error, "is %s, which its values' type does not fit",
                       format->name);

   return !image->has_mipmaps ||
          (!image->is_storage && image_dim(image) != SpvDimBuffer) ||
          agxc_fail(error, "cannot have mipmaps, which only a sampler reads");
}

/* So that --save writes an array of the image's shape */
static void
give_shape(const struct bound_image *image)
{
   struct array_view *view = &image->texels->view;
   unsigned axes[3];

   if (view->axes)
      return;

   view->type = channel_type(image->format);
   view->axes = list_axes(image, axes);

   for (unsigned i = 0; i < view->axes; ++i)
      view->shape[i] = image->size[axes[i]];

   if (count_channels(image->format) > 1)
      view->shape[view->axes++] = count_channels(image->format);
}

static bool
shape_image(struct bound_image *image, struct agxc_error *error)
{
   if (!image->type) {
      return !image->texels ||
             agxc_fail(error, "is a sampler, which only --sampler sets");
   }

   if (!image->texels) {
      return agxc_fail(error, "needs an image: --image SLOT=FILE.npy, or for "
                              "zeroes SLOT=FORMAT:WIDTHxHEIGHT");
   }

   if (!take_from_array(image, error) || !check_format(image, error) ||
       !check_size(image, error))
      return false;

   give_shape(image);
   return true;
}

bool
shape_images(struct bound_images images, const struct bindings *bindings,
             struct agxc_error *error)
{
   for (unsigned i = 0; i < images.count; ++i) {
      const struct agxc_argument *argument = images.list[i].argument;

      images.list[i].texels = find_bound(bindings, argument->slot);

      if (!shape_image(&images.list[i], error)) {
         return agxc_fail(error,
                          *argument->name ? "slot %s (%s) %s" : "slot %s%s %s",
                          agxc_name_slot(argument->slot).text, argument->name,
                          error->message);
      }
   }

   return true;
}
