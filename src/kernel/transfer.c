/* SPDX-License-Identifier: MIT */

#include "kernel/transfer.h"

#include "kernel/arguments.h"

void
agxc_write_kernel(struct blob *blob, const struct agxc_kernel *kernel)
{
   blob_write_bytes(blob, kernel, sizeof(*kernel));
   blob_write_bytes(blob, kernel->binary, kernel->binary_size);
   blob_write_bytes(blob, kernel->constant_data, kernel->constant_data_size);
   blob_write_bytes(blob, kernel->arguments,
                    kernel->argument_count * sizeof(*kernel->arguments));

   for (unsigned i = 0; i < kernel->argument_count; ++i)
      blob_write_string(blob, kernel->arguments[i].name);
}

static void *
read_copy(void *mem_ctx, struct blob_reader *reader, size_t size)
{
   return size ? ralloc_memdup(mem_ctx, blob_read_bytes(reader, size), size)
               : NULL;
}

struct agxc_kernel *
agxc_read_kernel(struct blob_reader *reader)
{
   struct agxc_kernel *kernel = agxc_create_kernel();

   blob_copy_bytes(reader, kernel, sizeof(*kernel));
   kernel->binary = read_copy(kernel, reader, kernel->binary_size);
   kernel->constant_data =
      read_copy(kernel, reader, kernel->constant_data_size);

   struct agxc_argument *arguments =
      read_copy(kernel, reader, kernel->argument_count * sizeof(*arguments));

   for (unsigned i = 0; i < kernel->argument_count; ++i)
      arguments[i].name = ralloc_strdup(kernel, blob_read_string(reader));

   kernel->arguments = arguments;
   return kernel;
}
