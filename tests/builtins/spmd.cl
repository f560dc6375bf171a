/* SPDX-License-Identifier: MIT */

#include <agxc/spmd.h>

#define KERNEL kernel __attribute__((reqd_work_group_size(32, 1, 1))) void

KERNEL
vectors(global uint16 *out, global const uint4 *in, global uint *masked)
{
   uint lane = get_local_id(0);
   uint4 a = agxc_spmd_stream_load(in + lane), b = in[32 + lane];
   uint4 scalars = {
      agxc_spmd_extract(a, lane),
      agxc_spmd_extract(agxc_spmd_bitcast(uchar16, a), lane / 2),
      agxc_spmd_pack_mask(a < b),
      agxc_spmd_lane_mask(a.x < b.x),
   };
   uint8 low = agxc_spmd_concat(scalars, agxc_spmd_insert(a, lane % 4, b.x));
   uint8 high = agxc_spmd_concat(agxc_spmd_select(a < b, a, b),
                                 agxc_spmd_extract(a, b, b % 8));

   agxc_spmd_stream_store(out + lane, agxc_spmd_concat(low, high));
   agxc_spmd_masked_store(masked + 4 * lane, a, a < b);
}

/* Each lane's pointer is global or local, as its number is even or odd. */
KERNEL
atomics(global int *words, global float *floats, global uchar *bytes)
{
   local int shared;
   int lane = get_local_id(0);

   shared = 0;
   barrier(CLK_LOCAL_MEM_FENCE);

   agxc_spmd_atomic_add_relaxed(lane % 2 ? (int *)&shared : (int *)words, lane);
   agxc_spmd_atomic_min_acq_rel(words + 1, 5 - lane);
   agxc_spmd_atomic_umax_release((global uint *)words + 2, 5 - lane);
   agxc_spmd_atomic_nand_seq_cst(words + 3, -1);
   if (agxc_spmd_cmpxchg_acq_rel_acquire(words + 4, 0, 7) == 0)
      agxc_spmd_atomic_sub_relaxed(words + 5, 1);

   agxc_spmd_atomic_fadd_relaxed(floats, lane);
   agxc_spmd_atomic_fmax_acquire(floats + 1, lane / 2.0f);
   agxc_spmd_atomic_add_relaxed(bytes + lane % 3, 100);

   agxc_spmd_fence_seq_cst();
   barrier(CLK_LOCAL_MEM_FENCE);
   words[6] = shared;
}

/* Passes values through private and local memory, and a generic pointer. */
KERNEL
spaces(global half *out, global const float *in, uint offset)
{
   local float shared[32 * 8];
   float own[8];
   struct {
      int tag;
      float x, y, z;
   } members;
   uint lane = get_local_id(0);

   vstore8(vload8(lane, in), 0, own);
   vstore8(vload8(0, own), lane, shared);

   float *either = lane % 2 ? (float *)own : (float *)shared + 8 * lane;
   vstore3(vload3(offset, either + 1), 0, &members.x);
   vstore_half3_rtz((float3)(members.x, members.y, members.z), lane, out);
}
