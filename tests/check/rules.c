/* SPDX-License-Identifier: MIT */

/* The shapes that our algebraic rules look for and that random trees seldom
 * have, on edge values and with many constants, so that each rule is tried on
 * both sides of its conditions. .ci/checks/rules lists what no test reaches.
 *
 *    (OPCODE[@SIZE] SOURCE...)  without a size, at 16 bits and at 32
 *    a to h                     an input, which has every edge value
 *    U                          an edge value, the same for all threads
 *    K                          a constant, drawn anew on each try
 *    S                          the same, from 0 to 5
 *    N, M                       one constant below 32 for the try, and 32 - N
 *    J, I                       one constant for the try, and its complement
 */

#include "expression.h"

#define TRIES 24

/* clang-format off */
static const char *const sums[] = {
   "(iadd (iadd a K) K)",
   "(iadd (isub K a) K)",
   "(iadd (isub K (ishl a S)) K)",
   "(iadd a (ishl b S))",
   "(isub (ishl a S) (ishl b S))",
   "(isub a (ineg (ishl (ishl b S) S)))",
   "(iadd (imul a b) (ishl c S))",
   "(isub a (imul b K))",
   "(isub a (imul b c))",
   "(isub a (ishl b K))",
   "(iadd a (ishl (imul b K) S))",
   "(isub a (ishl (imul b K) S))",
   "(imul (ishl a K) K)",
   "(iadd (imul a S) K)",
   "(iadd (imul a (ineg S)) b)",
   "(iadd (imul (iand (ushr a K) K) b) c)",
   "(iadd@32 (i2i32@16 a) (ineg@32 (i2i32@16 b)))",
   "(imul@32 (i2i32@16 a) K)",
   "(iadd@32 (u2u32@16 (iadd@16 a K)) K)",
   "(iadd@32 (u2u32@16 (ishl@16 a S)) b)",
   "(iadd@32 (u2u32@16 (imul@16 a b)) c)",
   "(iadd (iadd (iadd a U) (isub K b)) (isub U (ineg c)))",
   "(isub (iadd a b) (iadd a U))",
   "(imadshl_agx a K b S)",
   "(imsubshl_agx a b c S)",
   NULL,
};

static const char *const wide_sums[] = {
   "(iadd@64 a (u2u64@32 b))",
   "(isub@64 a (i2i64@32 b))",
   "(iadd@64 (imul_2x32_64@32 a b) c)",
   "(iadd@64 c (umul_2x32_64@32 a K))",
   "(isub@64 (umul_2x32_64@32 a S) c)",
   "(iadd@64 c (imul_2x32_64@32 a S))",
   "(iadd@64 a (ishl@64 (i2i64@32 b) S))",
   "(ulea_agx@64 a b S)",
   "(ilea_agx@64 a b S)",
   "(imul@64 (i2i64@32 a) K)",
   "(imul@64 (u2u64@32 a) (u2u64@32 b))",
   "(u2u32@64 (iadd@64 (imul@64 a b) K))",
   "(iadd@64 a (u2u64@32 (iand@32 (ushr@32 b K) K)))",
   NULL,
};

static const char *const bit_fields[] = {
   "(iand (iand a K) K)",
   "(iand (ushr a b) K)",
   "(iand (ushr a K) K)",
   "(iand (inot a) K)",
   "(inot (ior (inot a) (ixor b K)))",
   "(ixor (iand a b) -1)",
   "(ushr (ushr a K) K)",
   "(ushr (ishl a K) K)",
   "(ushr (iand a K) K)",
   "(ishr (iand a K) b)",
   "(ishr (ishl a K) K)",
   "(ishl (ishl a K) K)",
   "(ishl (iand a K) K)",
   "(ior (iand a K) (ishl b K))",
   "(ior (iand a K) (ishl (iand b K) K))",
   "(ior (iand a 15) (ishl (iand b 15) 8))",
   "(ior (iand a I) (iand (ushr b K) J))",
   "(ior (iand a -256) (iand (ushr b K) 255))",
   "(ior (iand a 0x0f0f) (iand (ushr (iand b 0xf0f0) 8) 0xf0))",
   "(extr_agx@32 a b N 0)",
   "(extr_agx@32 a b c N)",
   "(pack_32_4x8_split@8 a b K c)",
   "(ixor (ishl a K) (ushr b K))",
   "(ior@32 (ishl@32 a N) (ushr@32 b M))",
   "(ior@32 (iand@32 a 0xffff) (ishl@32 b 16))",
   "(ior@32 (u2u32@16 a) (ishl@32 (u2u32@16 b) 16))",
   "(ushr@32 (u2u32@16 (ishl@16 a K)) K)",
   "(u2u16@32 (ushr@32 (iand@32 a K) K))",
   "(u2u32@64 (ushr@64 a K))",
   "(unpack_64_2x32_split_y@32 (ishl@64 (u2u64@32 a) K))",
   "(ushr@64 (u2u64@32 a) K)",
   "(pack_32_2x16_split@32 (u2u16@32 a) (unpack_32_2x16_split_y@32 a))",
   "(pack_32_2x16_split@32 (iand@16 (ushr@16 a K) K) K)",
   NULL,
};

static const char *const selects[] = {
   "(bcsel (iand@1 (ilt a b) (flt c d)) a K)",
   "(bcsel (ior@1 (ult a K) (inot@1 (fge c d))) K b)",
   "(bcsel (ieq (ixor a b) 0) c K)",
   "(bcsel (ieq (iand a 1) 0) 0 1)",
   "(bcsel (ieq (iand a J) 0) 0 J)",
   "(bcsel (ilt (bcsel (flt a b) K K) K) c d)",
   "(bcsel (ult (iand a K) K) b c)",
   "(bcsel (ult K (iand a K)) b c)",
   "(bcsel (ige (iand a K) (ushr b K)) a b)",
   "(iand (bcsel (ieq a b) K K) c)",
   "(iadd (bcsel (fneu a b) K K) K)",
   "(ishl (bcsel (uge a b) K K) K)",
   "(ult@32 (iadd@32 (umin@32 a I) J) b)",
   "(bounds_agx@32 a b K)",
   "(ult@32 (uadd_sat@32 a K) b)",
   "(ult@32 (iadd@32 (umin@32 a I) J) U)",
   NULL,
};

static const char *const floats[] = {
   "(fadd (fneg (fabs a)) (fabs (fneg b)))",
   "(fsat (ffma (fneg a) b K))",
   "(f2f16@32 (fsat@32 (fmul@32 (f2f32@16 a) b)))",
   "(fmul@32 (f2f32@16 (f2f16@32 a)) b)",
   "(fmin (fmax (fadd a b) K) K)",
   "(fmax (bcsel c (fmul a b) K) (ffloor d))",
   "(i2f32@32 (i2i32@16 a))",
   "(i2f32@32 (iand@32 a K))",
   "(u2f32@32 (ushr@32 a K))",
   "(fadd (fmul a b) (fneg (fmul c K)))",
   "(fadd (fadd (fmul a U) U) (fsub (fmul b U) K))",
   "(fsub (fadd (fadd a K) U) (fadd K U))",
   "(fmul (fmul (fneg a) U) (fmul K U))",
   "(fadd (fmul (fmul a K) K) (fmul (fmul b U) U))",
   "(fmul (fsub (fadd (fmul a U) K) (fneg b)) U)",
   "(fneg (fsub a (fmul b c)))",
   "(fneg (fmul a b))",
   "(fmul (bcsel (flt a b) (fneg c) c) d)",
   "(fadd (bcsel a b (fneg b)) (bcsel a (fneg c) c))",
   "(fabs (fmul a 0))",
   "(ffract (fsqrt a))",
   "(fadd (fmul a U) (fsub b (fmul a U)))",
   "(fsub (fmul (fmul a b) c) (fmul (fmul a d) (fneg e)))",
   "(fadd (fadd (fmul a b) c) (fsub d (fmul a b)))",
   "(fadd (fmul (fneg (fmul a b)) c) (fneg (fmul a b)))",

   /* Values have no type: an operation may read the other kind's result. */
   "(fadd (fmul (ineg a) b) (ineg c))",
   "(fadd (ineg (iadd a b)) (fadd c U))",
   "(iadd (fneg (fadd a b)) (iadd c U))",
   NULL,
};
/* clang-format on */

struct reader {
   struct batch *batch;
   struct expression *expression;
   const char *text;

   /* For this try */
   unsigned size, count;
   uint64_t constant;
};

static nir_op
read_opcode(struct reader *r)
{
   size_t length = strcspn(r->text, "@ ");
   nir_op op = 0;

   while (strlen(nir_op_infos[op].name) != length ||
          strncmp(nir_op_infos[op].name, r->text, length) != 0) {
      if (++op == nir_num_opcodes)
         abort();
   }

   r->text += length;
   return op;
}

static uint64_t
read_number(struct reader *r)
{
   char *end;
   uint64_t number = strtoll(r->text, &end, 0);

   r->text = end;
   return number;
}

static struct node
read_leaf(struct reader *r, nir_alu_type type)
{
   if (*r->text == '-' || (*r->text >= '0' && *r->text <= '9'))
      return (struct node){CONSTANT, read_number(r)};

   switch (*r->text++) {
   case 'U':
      return (struct node){UNIFORM, roll(r->batch, EDGE_COUNT)};
   case 'K':
      return (struct node){CONSTANT, random_constant(r->batch, type)};
   case 'S':
      return (struct node){CONSTANT, roll(r->batch, 6)};
   case 'N':
      return (struct node){CONSTANT, r->count};
   case 'M':
      return (struct node){CONSTANT, 32 - r->count};
   case 'J':
      return (struct node){CONSTANT, r->constant};
   case 'I':
      return (struct node){CONSTANT, ~r->constant};
   default:
      return (struct node){INPUT, r->text[-1] - 'a'};
   }
}

static void
read_tree(struct reader *r, nir_alu_type type)
{
   r->text += strspn(r->text, " )");

   if (*r->text != '(') {
      struct node leaf = read_leaf(r, type);
      leaf.type = type;
      add_node(r->expression, leaf);
      return;
   }

   r->text++;
   nir_op op = read_opcode(r);
   unsigned size = *r->text++ == '@' ? read_number(r) : r->size;

   add_node(r->expression, (struct node){OPERATION, size, op});

   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; ++i)
      read_tree(r, source_type(op, size, i));
}

static void
try_shapes(const char *const *shapes)
{
   struct batch batch = {.threads = 96};

   for (unsigned try = 0; try < TRIES * rounds(); ++try) {
      batch.skip_preprocessing = try % 3 != 0;
      batch.fp_math_ctrl = try / 2 % 2 ? 0 : nir_fp_no_fast_math;

      for (const char *const *shape = shapes; *shape; ++shape) {
         struct reader r = {&batch, begin_expression(&batch), *shape,
                            .size = try % 2 ? 16 : 32};

         r.count = roll(&batch, 32);
         r.constant = random_constant(&batch, nir_type_uint32);
         read_tree(&r, nir_type_invalid);
      }

      flush(&batch);
   }
}

#define SHAPE_TEST(shapes)                                                     \
   static void shapes##_on_edge_values(void)                                   \
   {                                                                           \
      try_shapes(shapes);                                                      \
   }

SHAPE_TEST(sums)
SHAPE_TEST(wide_sums)
SHAPE_TEST(bit_fields)
SHAPE_TEST(selects)
SHAPE_TEST(floats)

const struct test_case rule_cases[] = {
   TEST_CASE(sums_on_edge_values),       TEST_CASE(wide_sums_on_edge_values),
   TEST_CASE(bit_fields_on_edge_values), TEST_CASE(selects_on_edge_values),
   TEST_CASE(floats_on_edge_values),     {NULL},
};
