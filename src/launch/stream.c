/* SPDX-License-Identifier: MIT */

/* Encodes launches with Mesa's generated packers. The compute stream gives each
 * launch's grid and points to its state words, which describe the kernel and
 * point to its uniforms. Fields of unknown meaning have Honeykrisp's values.
 */

#include "agx_pack.h"
#include "launch/device.h"
#include "util/u_math.h"

#define STATE_ALIGNMENT 64

/* What one state word can load, and the first half that needs the other kind */
#define UNIFORM_RUN   64u
#define HIGH_UNIFORMS 256u

/* More than one launch has of each */
#define STATE_BYTES  128
#define LAUNCH_BYTES 64

/* Enough for OpenCL's widest type, long16 */
#define ARGUMENT_ALIGNMENT 128

/* The hardware reads past the end of a stream. */
#define READ_AHEAD_BYTES 2048

/* Bits 0 to 19 of a barrier. Nobody knows which cache each flushes, and the
 * drivers set all of them after every launch.
 */
#define ALL_CACHES BITFIELD_MASK(20)

struct gpu_writer {
   const struct agxc_buffer *buffer;
   size_t offset;
};

static uint64_t
align_writer(struct gpu_writer *writer, unsigned alignment)
{
   writer->offset = align64(writer->offset, alignment);
   return writer->buffer->address + writer->offset;
}

static void
write_bytes(struct gpu_writer *writer, const void *bytes, size_t size)
{
   assert(writer->offset + size <= writer->buffer->size);
   memcpy((uint8_t *)writer->buffer->data + writer->offset, bytes, size);
   writer->offset += size;
}

/* The packers write whole words, and some state words are not. */
#define WRITE(writer, T, ...)                                                  \
   do {                                                                        \
      uint32_t words[DIV_ROUND_UP(AGX_##T##_LENGTH, 4)] = {0};                 \
      AGX_##T##_pack(words, &(struct AGX_##T){__VA_ARGS__});                   \
      write_bytes(writer, words, AGX_##T##_LENGTH);                            \
   } while (0)

/* Gathers the arguments and the kernel's constants into one image of the
 * uniforms. Returns its address, and in `halves` how much of it is used.
 */
static uint64_t
write_uniforms(struct gpu_writer *data, const struct agxc_stream_launch *launch,
               unsigned *halves)
{
   const struct agxc_kernel *kernel = &launch->kernel->kernel;
   uint16_t image[AGXC_SIM_UNIFORM_HALVES] = {0};
   const void *first = launch->arguments;
   size_t size = launch->argument_size;
   uint64_t block = align_writer(data, ARGUMENT_ALIGNMENT);

   if (launch->arguments_in_memory) {
      write_bytes(data, launch->arguments, launch->argument_size);
      first = &block;
      size = sizeof(block);
   }

   assert(size <= sizeof(image));
   memcpy(image, first, size);
   *halves = DIV_ROUND_UP(size, 2);

   if (kernel->rodata_halves) {
      memcpy(image + kernel->rodata_uniform,
             kernel->binary + kernel->rodata_offset,
             kernel->rodata_halves * sizeof(*image));
      *halves = MAX2(*halves, kernel->rodata_uniform + kernel->rodata_halves);
   }

   uint64_t address = align_writer(data, STATE_ALIGNMENT);
   write_bytes(data, image, *halves * sizeof(*image));
   return address;
}

static void
load_uniforms(struct gpu_writer *data, uint64_t image, unsigned halves)
{
   for (unsigned first = 0; first < halves; first += UNIFORM_RUN) {
      unsigned count = MIN2(halves - first, UNIFORM_RUN);
      uint64_t address = image + first * sizeof(uint16_t);

      if (first < HIGH_UNIFORMS) {
         WRITE(data, USC_UNIFORM, .start_halfs = first, .size_halfs = count,
               .buffer = address);
      } else {
         WRITE(data, USC_UNIFORM_HIGH, .start_halfs = first - HIGH_UNIFORMS,
               .size_halfs = count, .buffer = address);
      }
   }
}

static void
describe_kernel(struct gpu_writer *data,
                const struct agxc_stream_launch *launch)
{
   const struct agxc_kernel *kernel = &launch->kernel->kernel;
   uint32_t code = launch->kernel->code, shared = launch->threadgroup_size;

   /* 64 KiB is encoded as zero. */
   WRITE(data, USC_SHARED, .layout = AGX_SHARED_LAYOUT_VERTEX_COMPUTE,
         .uses_shared_memory = shared != 0, .sample_count = 1,
         .bytes_per_threadgroup = shared ? shared : 65536);
   WRITE(data, USC_SHADER, .code = code + kernel->main_offset, .unk_2 = 3);
   WRITE(data, USC_REGISTERS, .register_count = kernel->registers,
         .spill_size = agxc_stack_size_class(kernel->scratch_size), .unk_4 = 1);

   if (kernel->has_preamble)
      WRITE(data, USC_PRESHADER, .code = code + kernel->preamble_offset);
   else
      WRITE(data, USC_NO_PRESHADER);
}

static void
write_launch(struct gpu_writer *stream, struct gpu_writer *data,
             const struct agxc_stream_launch *launch)
{
   const struct agxc_device *device = launch->kernel->device;
   const struct agxc_kernel *kernel = &launch->kernel->kernel;
   const uint32_t *grid = launch->grid, *local = launch->local;

   unsigned halves;
   uint64_t uniforms = write_uniforms(data, launch, &halves);
   uint64_t state = align_writer(data, STATE_ALIGNMENT);

   load_uniforms(data, uniforms, halves);
   describe_kernel(data, launch);

   WRITE(stream, CDM_LAUNCH_WORD_0, .mode = AGX_CDM_MODE_DIRECT,
         .uniform_register_count = MAX2(kernel->uniforms, halves),
         .preshader_register_count =
            kernel->has_preamble ? kernel->preamble_registers : 0);
   WRITE(stream, CDM_LAUNCH_WORD_1, .pipeline = state - device->code_base);

   if (device->params.gpu_generation == 14 && device->info.clusters > 1)
      WRITE(stream, CDM_UNK_G14X);

   WRITE(stream, CDM_GLOBAL_SIZE, grid[0], grid[1], grid[2]);
   WRITE(stream, CDM_LOCAL_SIZE, local[0], local[1], local[2]);

   uint32_t barrier;
   AGX_CDM_BARRIER_pack(&barrier, &(struct AGX_CDM_BARRIER){0});
   barrier |= ALL_CACHES;
   write_bytes(stream, &barrier, sizeof(barrier));
}

static uint64_t
most_data(const struct agxc_stream_launch *launch)
{
   const struct agxc_kernel *kernel = &launch->kernel->kernel;

   return (uint64_t)launch->argument_size + sizeof(uint64_t) +
          (kernel->rodata_halves ? 2 * AGXC_SIM_UNIFORM_HALVES : 0) +
          STATE_BYTES + ARGUMENT_ALIGNMENT + UINT64_C(2) * STATE_ALIGNMENT;
}

bool
agxc_encode_stream(void *mem_ctx, struct agxc_device *device,
                   const struct agxc_stream_launch *launches, unsigned count,
                   struct drm_asahi_cmd_compute *command,
                   struct agxc_error *error)
{
   uint64_t stream_size = (uint64_t)count * LAUNCH_BYTES + READ_AHEAD_BYTES;
   struct agxc_allocation_request request = {
      .size = stream_size,
      .flags = AGXC_ALLOCATE_CODE | AGXC_ALLOCATE_READ_ONLY,
   };

   for (unsigned i = 0; i < count; i++)
      request.size += most_data(&launches[i]);

   struct agxc_gpu_memory *memory =
      agxc_allocate(mem_ctx, device, request, error);
   if (!memory)
      return false;

   struct gpu_writer stream = {&memory->buffer, 0};
   struct gpu_writer data = {&memory->buffer, stream_size};

   for (unsigned i = 0; i < count; i++)
      write_launch(&stream, &data, &launches[i]);

   WRITE(&stream, CDM_STREAM_TERMINATE);
   assert(stream.offset + READ_AHEAD_BYTES <= stream_size);

   command->cdm_ctrl_stream_base = memory->buffer.address;
   command->cdm_ctrl_stream_end = memory->buffer.address + stream.offset;
   return true;
}
