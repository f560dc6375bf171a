/* SPDX-License-Identifier: MIT */

/* Expressions on edge values, through the whole compiler: every opcode at every
 * size, with every pair of values and every constant, then every pair of
 * opcodes, then random trees. Whatever rule or fold fires on them is tested.
 * AGXC_EDGE_ROUNDS multiplies the random part.
 */

#include "expression.h"

struct opcode {
   nir_op op;

   /* The sizes that its unsized types take, ORed together */
   unsigned sizes;
};

#define INTEGERS (8 | 16 | 32 | 64)
#define FLOATS   (16 | 32)

/* clang-format off */
#define OP(name, sizes) {nir_op_##name, sizes}

/* Those that patterns are made of come first. */
static const struct opcode opcodes[] = {
   OP(iadd, INTEGERS), OP(isub, INTEGERS), OP(ineg, INTEGERS),
   OP(imul, INTEGERS), OP(iand, 1 | INTEGERS), OP(ior, 1 | INTEGERS),
   OP(ixor, 1 | INTEGERS), OP(inot, 1 | INTEGERS), OP(ishl, INTEGERS),
   OP(ishr, INTEGERS), OP(ushr, INTEGERS), OP(imin, INTEGERS),
   OP(imax, INTEGERS), OP(umin, INTEGERS), OP(umax, INTEGERS),
   OP(iabs, INTEGERS), OP(ieq, 1 | INTEGERS), OP(ine, 1 | INTEGERS),
   OP(ilt, INTEGERS), OP(ige, INTEGERS), OP(ult, INTEGERS), OP(uge, INTEGERS),
   OP(bcsel, 1 | INTEGERS), OP(b2i16, 1), OP(b2i32, 1), OP(b2f16, 1),
   OP(b2f32, 1), OP(u2u8, 16 | 32 | 64), OP(u2u16, 8 | 32 | 64),
   OP(u2u32, 8 | 16 | 64), OP(u2u64, 8 | 16 | 32), OP(i2i16, 8 | 32),
   OP(i2i32, 8 | 16 | 64), OP(i2i64, 8 | 16 | 32), OP(ubitfield_extract, 32),
   OP(ibitfield_extract, 32), OP(pack_32_2x16_split, 32),
   OP(pack_64_2x32_split, 32), OP(unpack_32_2x16_split_x, 32),
   OP(unpack_32_2x16_split_y, 32), OP(unpack_64_2x32_split_x, 32),
   OP(unpack_64_2x32_split_y, 32), OP(extract_u8, 32), OP(extract_i8, 32),
   OP(extract_u16, 32), OP(extract_i16, 32),
   OP(fadd, FLOATS), OP(fmul, FLOATS), OP(ffma, FLOATS), OP(fneg, FLOATS),
   OP(fabs, FLOATS), OP(fsat, FLOATS), OP(fmin, FLOATS), OP(fmax, FLOATS),
   OP(feq, FLOATS), OP(fneu, FLOATS), OP(flt, FLOATS), OP(fge, FLOATS),
   OP(ffloor, FLOATS), OP(frcp, FLOATS), OP(f2f16, 32), OP(f2f32, 16),
   OP(f2i32, FLOATS), OP(f2u32, FLOATS), OP(f2u16, FLOATS),
   OP(i2f32, INTEGERS), OP(u2f32, INTEGERS), OP(u2f16, 8 | 16 | 32),
#define PATTERN_OPCODES 68

   OP(idiv, INTEGERS), OP(udiv, INTEGERS), OP(imod, INTEGERS),
   OP(irem, INTEGERS), OP(umod, INTEGERS), OP(isign, INTEGERS),
   OP(iadd_sat, INTEGERS), OP(uadd_sat, INTEGERS), OP(isub_sat, INTEGERS),
   OP(usub_sat, INTEGERS), OP(uadd_carry, INTEGERS), OP(usub_borrow, INTEGERS),
   OP(ihadd, INTEGERS), OP(uhadd, INTEGERS), OP(irhadd, INTEGERS),
   OP(urhadd, INTEGERS), OP(uabs_isub, INTEGERS), OP(uabs_usub, INTEGERS),
   OP(imul_high, INTEGERS), OP(umul_high, INTEGERS), OP(imul_2x32_64, 32),
   OP(umul_2x32_64, 32), OP(amul, 32),
   OP(urol, INTEGERS), OP(uror, INTEGERS), OP(bit_count, INTEGERS),
   OP(bitfield_reverse, 8 | 16 | 32), OP(ufind_msb, 32 | 64),
   OP(ifind_msb, 32), OP(find_lsb, INTEGERS), OP(bitfield_insert, 32),
   OP(interleave, 32), OP(b2i8, 1),
   OP(b2i64, 1), OP(b2b32, 1), OP(i2i8, 16 | 32 | 64),
   OP(fsub, FLOATS), OP(fdiv, FLOATS), OP(fsign, FLOATS), OP(fceil, FLOATS),
   OP(ftrunc, FLOATS), OP(fround_even, FLOATS), OP(ffract, FLOATS),
   OP(frsq, FLOATS), OP(fsqrt, FLOATS), OP(fexp2, FLOATS), OP(flog2, FLOATS),
   OP(fsin, FLOATS), OP(fcos, FLOATS), OP(fcanonicalize, FLOATS),
   OP(fisfinite, FLOATS), OP(fisnormal, FLOATS), OP(fquantize2f16, 32),
   OP(f2f16_rtne, 32), OP(f2f16_rtz, 32), OP(f2i8, FLOATS), OP(f2u8, FLOATS),
   OP(f2i16, FLOATS), OP(f2i64, 32), OP(f2u64, 32), OP(i2f16, 8 | 16 | 32),
   OP(pack_half_2x16_split, 32),
};
/* clang-format on */

static unsigned
result_size(const struct opcode *opcode, unsigned size)
{
   return nir_alu_type_get_type_size(nir_op_infos[opcode->op].output_type)
             ?: size;
}

/* How many values a source may have, if NIR wants a small constant there. */
static unsigned
constant_range(nir_op op, unsigned i)
{
   if (op == nir_op_extract_u8 || op == nir_op_extract_i8)
      return i == 1 ? 4 : 0;

   if (op == nir_op_extract_u16 || op == nir_op_extract_i16)
      return i == 1 ? 2 : 0;

   return 0;
}

/* Source `fixed` is the edge value `constant`, and the others are inputs. */
static void
add_single(struct batch *batch, const struct opcode *opcode, unsigned size,
           unsigned fixed, unsigned constant)
{
   struct expression *expression = begin_expression(batch);
   add_node(expression, (struct node){OPERATION, size, opcode->op});

   for (unsigned i = 0; i < nir_op_infos[opcode->op].num_inputs; ++i) {
      nir_alu_type type = source_type(opcode->op, size, i);
      unsigned range = constant_range(opcode->op, i);

      if (range)
         add_node(expression,
                  (struct node){CONSTANT, constant % range, .type = type});
      else if (i == fixed)
         add_node(
            expression,
            (struct node){CONSTANT, edge_value(type, constant), .type = type});
      else
         add_node(expression, (struct node){INPUT, i, .type = type});
   }
}

static void
every_opcode_on_every_pair(void)
{
   struct batch batch = {.threads = 1024, .fp_math_ctrl = nir_fp_no_fast_math};

   for (unsigned i = 0; i < ARRAY_SIZE(opcodes); ++i) {
      u_foreach_bit(log_size, opcodes[i].sizes)
         add_single(&batch, &opcodes[i], 1 << log_size, ~0u, i);
   }

   flush(&batch);
}

static void
every_opcode_with_every_constant(void)
{
   struct batch batch = {.threads = 32, .fp_math_ctrl = nir_fp_no_fast_math};

   for (unsigned i = 0; i < ARRAY_SIZE(opcodes); ++i) {
      const nir_op_info *info = &nir_op_infos[opcodes[i].op];
      bool commutes = info->algebraic_properties & NIR_OP_IS_2SRC_COMMUTATIVE;
      unsigned first = commutes || info->num_inputs == 1;

      u_foreach_bit(log_size, opcodes[i].sizes) {
         for (unsigned k = first * EDGE_COUNT;
              k < info->num_inputs * EDGE_COUNT; ++k)
            add_single(&batch, &opcodes[i], 1 << log_size, k / EDGE_COUNT, k);
      }
   }

   flush(&batch);
}

/* Inputs recur, since many rules need one value in two places. */
static void
add_leaf(struct batch *batch, struct expression *expression, nir_alu_type type,
         bool may_be_constant)
{
   if (may_be_constant && roll(batch, 2))
      add_node(expression, (struct node){CONSTANT, random_constant(batch, type),
                                         .type = type});
   else
      add_node(expression, (struct node){INPUT, roll(batch, 3), .type = type});
}

/* A size at which an opcode can feed a source of `type`, or 0. A float is used
 * as bits only by the opcodes that move it.
 */
static unsigned
size_to_feed(struct batch *batch, const struct opcode *opcode,
             nir_alu_type type)
{
   nir_alu_type output = nir_op_infos[opcode->op].output_type;
   bool gives_float = nir_alu_type_get_base_type(output) == nir_type_float;
   bool wants_float = nir_alu_type_get_base_type(type) == nir_type_float;
   unsigned chosen = 0, seen = 0;

   if (gives_float != wants_float && opcode->op != nir_op_bcsel &&
       roll(batch, 8))
      return 0;

   u_foreach_bit(log_size, opcode->sizes) {
      if (result_size(opcode, 1 << log_size) ==
             nir_alu_type_get_type_size(type) &&
          roll(batch, ++seen) == 0)
         chosen = 1 << log_size;
   }

   return chosen;
}

/* What to put under a source of an operation */
struct subtree {
   unsigned source;
   const struct opcode *opcode;
   unsigned size;
};

/* `budget` is the number of random operations still to place. */
static void
add_tree(struct batch *batch, struct expression *expression,
         const struct opcode *opcode, unsigned size,
         const struct subtree *given, unsigned *budget)
{
   unsigned count = nir_op_infos[opcode->op].num_inputs;
   unsigned variable = given            ? given->source
                       : roll(batch, 4) ? 0
                                        : roll(batch, count);

   add_node(expression, (struct node){OPERATION, size, opcode->op});

   for (unsigned i = 0; i < count; ++i) {
      nir_alu_type type = source_type(opcode->op, size, i);
      unsigned range = constant_range(opcode->op, i);
      struct subtree below =
         given && given->source == i ? *given : (struct subtree){0};

      for (unsigned try = 0;
           !range && *budget && !below.size && try < (i == variable ? 16 : 2);
           ++try) {
         below.opcode = &opcodes[roll(batch, PATTERN_OPCODES)];
         below.size = size_to_feed(batch, below.opcode, type);
         *budget -= below.size != 0;
      }

      if (range)
         add_node(expression,
                  (struct node){CONSTANT, roll(batch, range), .type = type});
      else if (below.size)
         add_tree(batch, expression, below.opcode, below.size, NULL, budget);
      else
         add_leaf(batch, expression, type, i != variable);
   }
}

static void
add_pairs(struct batch *batch, const struct opcode *outer, unsigned size)
{
   for (unsigned i = 0; i < nir_op_infos[outer->op].num_inputs; ++i) {
      for (unsigned k = 0; k < PATTERN_OPCODES && !constant_range(outer->op, i);
           ++k) {
         struct subtree inner = {i, &opcodes[k]};
         unsigned budget = 0;

         inner.size =
            size_to_feed(batch, inner.opcode, source_type(outer->op, size, i));
         if (inner.size)
            add_tree(batch, begin_expression(batch), outer, size, &inner,
                     &budget);
      }
   }
}

static void
every_pair_of_opcodes(void)
{
   struct batch batch = {.threads = 96};

   for (unsigned round = 0; round < 2 * rounds(); ++round) {
      batch.fp_math_ctrl = round % 2 ? 0 : nir_fp_no_fast_math;
      batch.skip_preprocessing = (round + 1) / 2 % 2;

      for (unsigned i = 0; i < PATTERN_OPCODES; ++i) {
         u_foreach_bit(log_size, opcodes[i].sizes)
            add_pairs(&batch, &opcodes[i], 1 << log_size);
      }

      flush(&batch);
   }
}

static void
random_trees(void)
{
   struct batch batch = {.threads = 96, .random = 1};

   for (unsigned i = 0; i < 256 * BATCH * rounds(); ++i) {
      const struct opcode *opcode = &opcodes[roll(&batch, PATTERN_OPCODES)];
      unsigned size = roll(&batch, 2) ? 32 : 1 << roll(&batch, 7);
      unsigned budget = 2 + i % 3;

      if (batch.count == BATCH) {
         flush(&batch);
         batch.fp_math_ctrl ^= nir_fp_no_fast_math;
         batch.skip_preprocessing ^= !batch.fp_math_ctrl;
      }

      if (!(opcode->sizes & size))
         size = 1 << (util_last_bit(opcode->sizes & 63) - 1);

      add_tree(&batch, begin_expression(&batch), opcode, size, NULL, &budget);
   }

   flush(&batch);
}

const struct test_case edge_cases[] = {
   TEST_CASE(every_opcode_on_every_pair),
   TEST_CASE(every_opcode_with_every_constant),
   TEST_CASE(every_pair_of_opcodes),
   TEST_CASE(random_trees),
   {NULL},
};
