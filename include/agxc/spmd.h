/* SPDX-License-Identifier: MIT */

/* The SPMD intrinsics, for OpenCL C as Clang compiles it. They have no bodies:
 * agxc lowers the calls. docs/spmd.md describes each. In other languages this
 * header is empty.
 */

#pragma once

#ifdef __OPENCL_C_VERSION__

/* Neither is needed by the rest, and doubles are only ever moved as bits. */
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define AGXC_IF_HALF(...) __VA_ARGS__
#else
#define AGXC_IF_HALF(...)
#endif

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define AGXC_IF_DOUBLE(...) __VA_ARGS__
#else
#define AGXC_IF_DOUBLE(...)
#endif

#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define AGXC_IF_GENERIC(...) __VA_ARGS__
#else
#define AGXC_IF_GENERIC(...)
#endif

#define AGXC_PURE   __attribute__((overloadable, const))
#define AGXC_MEMORY __attribute__((overloadable))

/* clang-format off */

/*
 * Vectors. T is a vector of E, and M is the type that comparing two Ts gives.
 */

#define AGXC_STORES(SPACE, T, E, M)                                            \
   AGXC_MEMORY T agxc_spmd_stream_load(const SPACE T *);                       \
   AGXC_MEMORY void agxc_spmd_stream_store(SPACE T *, T);                      \
   AGXC_MEMORY void agxc_spmd_masked_store(SPACE E *, T, M);

#define AGXC_ANY_WIDTH(T, E, M)                                                \
   AGXC_PURE T agxc_spmd_select(M, T, T);                                      \
   AGXC_MEMORY T agxc_spmd_stream_load(const __constant T *);                  \
   AGXC_STORES(__global, T, E, M)                                              \
   AGXC_STORES(__local, T, E, M)                                               \
   AGXC_STORES(__private, T, E, M)                                             \
   AGXC_IF_GENERIC(AGXC_STORES(__generic, T, E, M))

#define AGXC_EXTRACT(T, RESULT, INDEX)                                         \
   AGXC_PURE RESULT agxc_spmd_extract(T, INDEX);                               \
   AGXC_PURE RESULT agxc_spmd_extract(T, T, INDEX);

#define AGXC_VECTOR(E, M, N)                                                   \
   AGXC_ANY_WIDTH(E##N, E, M##N)                                               \
   AGXC_EXTRACT(E##N, E, uint)                                                 \
   AGXC_EXTRACT(E##N, E##N, uint##N)                                           \
   AGXC_PURE E##N agxc_spmd_insert(E##N, uint, E);

#define AGXC_VECTORS(E, M)                                                     \
   AGXC_ANY_WIDTH(E, E, int)                                                   \
   AGXC_VECTOR(E, M, 2)                                                        \
   AGXC_VECTOR(E, M, 3)                                                        \
   AGXC_VECTOR(E, M, 4)                                                        \
   AGXC_VECTOR(E, M, 8)                                                        \
   AGXC_VECTOR(E, M, 16)                                                       \
   AGXC_PURE E##2 agxc_spmd_concat(E, E);                                      \
   AGXC_PURE E##4 agxc_spmd_concat(E##2, E##2);                                \
   AGXC_PURE E##8 agxc_spmd_concat(E##4, E##4);                                \
   AGXC_PURE E##16 agxc_spmd_concat(E##8, E##8);

AGXC_VECTORS(char, char)
AGXC_VECTORS(uchar, char)
AGXC_VECTORS(short, short)
AGXC_VECTORS(ushort, short)
AGXC_VECTORS(int, int)
AGXC_VECTORS(uint, int)
AGXC_VECTORS(long, long)
AGXC_VECTORS(ulong, long)
AGXC_VECTORS(float, int)
AGXC_IF_HALF(AGXC_VECTORS(half, short))
AGXC_IF_DOUBLE(AGXC_VECTORS(double, long))

/* Overloads cannot differ only in their result, so each use declares one. The
 * comma drops the value's address space from its type.
 */
#define agxc_spmd_bitcast(TYPE, value)                                         \
   ({                                                                          \
      AGXC_PURE TYPE agxc_spmd_bitcast__##TYPE(__typeof__((void)0, value));    \
      agxc_spmd_bitcast__##TYPE(value);                                        \
   })

/*
 * Masks
 */

#define AGXC_MASKS(M)                                                          \
   AGXC_PURE uint agxc_spmd_pack_mask(M##2);                                   \
   AGXC_PURE uint agxc_spmd_pack_mask(M##3);                                   \
   AGXC_PURE uint agxc_spmd_pack_mask(M##4);                                   \
   AGXC_PURE uint agxc_spmd_pack_mask(M##8);                                   \
   AGXC_PURE uint agxc_spmd_pack_mask(M##16);

AGXC_MASKS(char)
AGXC_MASKS(short)
AGXC_MASKS(int)
AGXC_MASKS(long)

__attribute__((convergent)) uint agxc_spmd_lane_mask(int condition);

/*
 * Atomics and fences
 */

#define AGXC_ATOMIC_IN(SPACE, NAME, T, ...)                                    \
   AGXC_MEMORY T agxc_spmd_##NAME(volatile SPACE T *, __VA_ARGS__);

#define AGXC_ATOMIC(NAME, T, ...)                                              \
   AGXC_ATOMIC_IN(__global, NAME, T, __VA_ARGS__)                              \
   AGXC_ATOMIC_IN(__local, NAME, T, __VA_ARGS__)                               \
   AGXC_IF_GENERIC(AGXC_ATOMIC_IN(__generic, NAME, T, __VA_ARGS__))

#define AGXC_EXCHANGES(ORDER, T)                                               \
   AGXC_ATOMIC(atomic_xchg_##ORDER, T, T)                                      \
   AGXC_ATOMIC(cmpxchg_##ORDER##_relaxed, T, T, T)                             \
   AGXC_ATOMIC(cmpxchg_##ORDER##_acquire, T, T, T)                             \
   AGXC_ATOMIC(cmpxchg_##ORDER##_seq_cst, T, T, T)

/* The name, and not the type, says whether min and max are signed. So each is
 * declared only for the types that agree with it.
 */
#define AGXC_INTEGER_ATOMICS(ORDER, T, SIGN)                                   \
   AGXC_EXCHANGES(ORDER, T)                                                    \
   AGXC_ATOMIC(atomic_add_##ORDER, T, T)                                       \
   AGXC_ATOMIC(atomic_sub_##ORDER, T, T)                                       \
   AGXC_ATOMIC(atomic_and_##ORDER, T, T)                                       \
   AGXC_ATOMIC(atomic_nand_##ORDER, T, T)                                      \
   AGXC_ATOMIC(atomic_or_##ORDER, T, T)                                        \
   AGXC_ATOMIC(atomic_xor_##ORDER, T, T)                                       \
   AGXC_ATOMIC(atomic_##SIGN##min_##ORDER, T, T)                               \
   AGXC_ATOMIC(atomic_##SIGN##max_##ORDER, T, T)

#define AGXC_FLOAT_ATOMICS(ORDER, T)                                           \
   AGXC_EXCHANGES(ORDER, T)                                                    \
   AGXC_ATOMIC(atomic_fadd_##ORDER, T, T)                                      \
   AGXC_ATOMIC(atomic_fsub_##ORDER, T, T)                                      \
   AGXC_ATOMIC(atomic_fmin_##ORDER, T, T)                                      \
   AGXC_ATOMIC(atomic_fmax_##ORDER, T, T)

#define AGXC_ORDERING(ORDER)                                                   \
   void agxc_spmd_fence_##ORDER(void);                                         \
   AGXC_INTEGER_ATOMICS(ORDER, char, )                                         \
   AGXC_INTEGER_ATOMICS(ORDER, uchar, u)                                       \
   AGXC_INTEGER_ATOMICS(ORDER, short, )                                        \
   AGXC_INTEGER_ATOMICS(ORDER, ushort, u)                                      \
   AGXC_INTEGER_ATOMICS(ORDER, int, )                                          \
   AGXC_INTEGER_ATOMICS(ORDER, uint, u)                                        \
   AGXC_FLOAT_ATOMICS(ORDER, float)                                            \
   AGXC_IF_HALF(AGXC_FLOAT_ATOMICS(ORDER, half))

AGXC_ORDERING(relaxed)
AGXC_ORDERING(acquire)
AGXC_ORDERING(release)
AGXC_ORDERING(acq_rel)
AGXC_ORDERING(seq_cst)

/* clang-format on */

#endif
