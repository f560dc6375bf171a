/* SPDX-License-Identifier: MIT */

/* Stacks, for kernels that spill or have private arrays.
 *
 * A SIMD group's stack is up to four blocks of memory. Each core asks a helper
 * program of ours to map them when the group starts, and to take them back when
 * it ends. The helper keeps a free list for each core, which only that core
 * touches. The requests, the doorbells and the form of a block are those that
 * Mesa's libagx/helper.cl and agx_scratch.c use.
 */

#include "launch/device.h"
#include "util/bitscan.h"
#include "util/u_math.h"

/* Nobody knows how many SIMD groups a core can hold. Mesa allows for these. */
#define STACKS_PER_CORE 128

/* A block has this much for each lane, times a power of four. */
#define SMALLEST_BLOCK_BYTES 32u

/* The drivers use the fourth only for stacks larger than a kernel's can be. */
#define USED_BLOCKS 3

#define BLOCK_ADDRESS_SHIFT 8
#define HELPER_REGISTERS    32

/* The drivers set these in the helper's address and in its configuration. */
#define HELPER_TAG           1u
#define HELPER_FOR_PREAMBLES (1u << 16)

struct free_list {
   uint32_t count, padding[3];
   uint32_t stacks[STACKS_PER_CORE][4];
};

static_assert(sizeof(struct free_list) == 2064 && STACKS_PER_CORE == 128,
              "the helper program has these numbers");

/* The argument is an array of free lists, by core. dr2 is this core's, and r4
 * its count, which indexes the last free stack. As in the drivers' helper,
 * every doorbell comes after a jump over it.
 */
static const char helper_program[] =
   "   get_sr r2 index=helper_arg_l\n"
   "   get_sr r3 index=helper_arg_h\n"
   "   get_sr r1 index=core_id\n"
   "   mov_imm r4, 2064\n"
   "   imad dr2, r1, r4, dr2\n"
   "   mov_imm r0l, 0\n"
   "next:\n"
   "   jmp_no_doorbell offset=6\n"
   "   doorbell 32\n"
   "   get_sr r1 index=helper_op\n"
   "   device_load r4, dr2, 0 format=i32 mask=x\n"
   "   wait slot=0\n"

   /* Request 0 is for a stack, and request 1 returns one. r5 becomes the count
    * after it, which is over 128 for any request that cannot be granted.
    */
   "   iadd r5, r4, 1.neg\n"
   "   iadd r6, r4, 1\n"
   "   icmpsel r6, r1, 1, r6, 255 cond=ueq\n"
   "   icmpsel r5, r1, 0, r5, r6 cond=ueq\n"
   "   if_icmp r5, 129 cond=ult nest=1\n"
   "   jmp_exec_none refuse\n"
   "   device_store r5, dr2, 0 format=i32 mask=x\n"
   "   if_icmp r1, 0 cond=ueq nest=1\n"
   "   jmp_exec_none take_back\n"
   "   device_load r8_r9_r10_r11, dr2, r4 format=i32 mask=xyzw shift=2\n"
   "   wait slot=0\n"
   "   stack_map r8, 0\n"
   "   stack_map r9, 1\n"
   "   stack_map r10, 2\n"
   "   stack_map r11, 3\n"
   "take_back:\n"
   "   else_icmp 0, 0 cond=ueq nest=1\n"
   "   jmp_exec_none grant\n"
   "   stack_unmap r8, 0\n"
   "   stack_unmap r9, 1\n"
   "   stack_unmap r10, 2\n"
   "   stack_unmap r11, 3\n"
   "   device_store r8_r9_r10_r11, dr2, r5 format=i32 mask=xyzw shift=2\n"
   "   wait slot=0\n"
   "grant:\n"
   "   pop_exec nest=1\n"
   "   jmp_no_doorbell offset=6\n"
   "   doorbell 48\n"

   /* Request 15 ends the helper, and takes no answer. */
   "refuse:\n"
   "   else_icmp r1, 15 cond=ueq invert nest=1\n"
   "   jmp_exec_none answered\n"
   "   jmp_no_doorbell offset=6\n"
   "   doorbell 49\n"
   "answered:\n"
   "   pop_exec nest=1\n"
   "   while_icmp r1, 15 cond=ueq invert nest=1\n"
   "   jmp_exec_any next\n"
   "   pop_exec nest=1\n"
   "   memory_barrier a=1 b=2 c=9\n"
   "   memory_barrier a=0 b=3 c=3\n"
   "   memory_barrier a=2 b=2 c=9\n"
   "   memory_barrier a=0 b=3 c=0\n"
   "   memory_barrier a=2 b=1 c=9\n";

struct agxc_stacks {
   /* A block is SMALLEST_BLOCK_BYTES times four to the power of `order`. */
   unsigned order, blocks;

   uint64_t free_lists;
};

static uint32_t
lane_bytes_of_block(unsigned order)
{
   return SMALLEST_BLOCK_BYTES << 2 * order;
}

/* Returns the address after the stacks that it has listed. */
static uint64_t
fill_list(struct free_list *list, const struct agxc_stacks *stacks,
          uint64_t address)
{
   list->count = STACKS_PER_CORE;

   for (unsigned s = 0; s < STACKS_PER_CORE; s++) {
      for (unsigned b = 0; b < stacks->blocks; b++) {
         /* Bit 0 marks a block as valid. The first also gives their size. */
         list->stacks[s][b] = address >> BLOCK_ADDRESS_SHIFT |
                              BITFIELD_MASK(b ? 1 : 1 + stacks->order);
         address +=
            (uint64_t)lane_bytes_of_block(stacks->order) * AGXC_SIM_LANES;
      }
   }

   return address;
}

static bool
allocate_stacks(struct agxc_device *device, struct agxc_stacks *stacks,
                struct agxc_error *error)
{
   /* A core's number has its cluster's in the high bits. */
   unsigned stride =
      util_next_power_of_two(device->params.num_cores_per_cluster);
   uint64_t block =
      (uint64_t)lane_bytes_of_block(stacks->order) * AGXC_SIM_LANES;
   uint64_t lists_size =
      align64(sizeof(struct free_list) * device->info.clusters * stride, block);
   const struct agxc_allocation_request request = {
      .size = lists_size +
              block * stacks->blocks * STACKS_PER_CORE * device->info.cores,
      .alignment = block,
   };

   struct agxc_gpu_memory *memory =
      agxc_allocate(stacks, device, request, error);
   if (!memory)
      return false;

   struct free_list *lists = memory->buffer.data;
   uint64_t next = memory->buffer.address + lists_size;

   for (unsigned cluster = 0; cluster < device->info.clusters; cluster++) {
      u_foreach_bit64(core, device->params.core_masks[cluster] &
                               BITFIELD64_MASK(stride))
         next = fill_list(&lists[cluster * stride + core], stacks, next);
   }

   stacks->free_lists = memory->buffer.address;
   return true;
}

static bool
grow_stacks(struct agxc_device *device, uint32_t size, struct agxc_error *error)
{
   struct agxc_stacks *stacks = rzalloc(device, struct agxc_stacks);

   while (size > lane_bytes_of_block(stacks->order) * USED_BLOCKS)
      stacks->order++;

   stacks->blocks = DIV_ROUND_UP(size, lane_bytes_of_block(stacks->order));
   if (!allocate_stacks(device, stacks, error)) {
      ralloc_free(stacks);
      return agxc_fail(error, "stacks of %u bytes for each thread need %s",
                       size, error->message);
   }

   if (!device->old_stacks)
      device->old_stacks = ralloc_context(device);

   ralloc_steal(device->old_stacks, device->stacks);
   device->stacks = stacks;
   return true;
}

bool
agxc_provide_stacks(struct agxc_device *device, uint32_t size,
                    bool for_preambles, struct drm_asahi_helper_program *helper,
                    struct agxc_error *error)
{
   const struct agxc_stacks *had = device->stacks;

   if (!device->helper) {
      device->helper =
         agxc_upload_assembly(device, helper_program, HELPER_REGISTERS, error);
   }

   if (!device->helper)
      return false;

   if ((!had || size > lane_bytes_of_block(had->order) * had->blocks) &&
       !grow_stacks(device, size, error))
      return false;

   *helper = (struct drm_asahi_helper_program){
      .binary = device->helper->code | HELPER_TAG,
      .cfg = for_preambles ? HELPER_FOR_PREAMBLES : 0,
      .data = device->stacks->free_lists,
   };
   return true;
}

unsigned
agxc_stack_size_class(uint32_t size)
{
   return size
             ? 1 + util_logbase2_ceil(DIV_ROUND_UP(size, SMALLEST_BLOCK_BYTES))
             : 0;
}
