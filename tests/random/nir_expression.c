/* SPDX-License-Identifier: MIT */

/* Builds the NIR spellings of operations.c. Besides NIR's own names there are:
 *
 *    u2u, i2i, u2f, i2f, f2u, f2i, b2i, b2f   conversions to the result's size
 *    reduce:OP and the scans                  with their reduction_op
 *    lane(), active(LANE), last(VECTOR)
 *
 * A number takes the type and size that its place calls for.
 */

#include <ctype.h>

#include "to_nir.h"

struct reader {
   nir_builder *b;
   const struct node *node;
   nir_def *const *sources;
   const char *rest;
};

/* Without a def, it is a number that waits for its type. */
struct term {
   nir_def *def;
   double number;
};

static bool
same_name(const char *a, const char *b)
{
   return a[0] == b[0] && a[1] == b[1] && !strcmp(a, b);
}

static nir_op
find_alu(const char *name)
{
   unsigned op = 0;
   while (op < nir_num_opcodes && !same_name(nir_op_infos[op].name, name))
      ++op;

   return op;
}

static nir_def *
build_alu(struct reader *r, nir_op op, const struct term *terms)
{
   const nir_op_info *info = &nir_op_infos[op];
   nir_def *sources[MAX_OPERANDS];
   unsigned common_size = type_bits(r->node->type);

   for (unsigned i = 0; i < info->num_inputs; ++i) {
      if (terms[i].def && !nir_alu_type_get_type_size(info->input_types[i]))
         common_size = terms[i].def->bit_size;
   }

   for (unsigned i = 0; i < info->num_inputs; ++i) {
      unsigned size = nir_alu_type_get_type_size(info->input_types[i]);
      size = size ? size : common_size;

      if (terms[i].def)
         sources[i] = terms[i].def;
      else if (nir_alu_type_get_base_type(info->input_types[i]) ==
               nir_type_float)
         sources[i] = nir_imm_floatN_t(r->b, terms[i].number, size);
      else
         sources[i] = nir_imm_intN_t(r->b, (int64_t)terms[i].number, size);
   }

   return nir_build_alu_src_arr(r->b, op, sources);
}

static nir_def *
build_intrinsic(struct reader *r, const char *name, const char *reduction,
                const struct term *terms)
{
   unsigned op = 0;
   while (!same_name(nir_intrinsic_infos[op].name, name)) {
      if (++op == nir_num_intrinsics)
         UNREACHABLE("operations.c names something that NIR lacks");
   }

   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   nir_intrinsic_instr *intr = nir_intrinsic_instr_create(r->b->shader, op);

   for (unsigned i = 0; i < info->num_srcs; ++i)
      intr->src[i] = nir_src_for_ssa(
         terms[i].def ?: nir_imm_int(r->b, (int)terms[i].number));

   if (reduction)
      nir_intrinsic_set_reduction_op(intr, find_alu(reduction));

   if (op == nir_intrinsic_reduce) {
      static const unsigned clusters[] = {0, 0, 0, 4, 4, 2, 8, 16};
      nir_intrinsic_set_cluster_size(intr, clusters[r->node->value % 8]);
   }

   bool tests = strstr(name, "vote") || op == nir_intrinsic_elect;
   bool moves = info->num_srcs && !strstr(name, "ballot");
   unsigned size = tests ? 1 : moves ? terms[0].def->bit_size : 32;

   intr->num_components = !info->dest_components;
   for (unsigned i = 0; i < info->num_srcs; ++i)
      intr->num_components |= !info->src_components[i];

   nir_def_init(&intr->instr, &intr->def, 1, size);
   nir_builder_instr_insert(r->b, &intr->instr);
   return &intr->def;
}

static nir_alu_type
base_type(char letter)
{
   switch (letter) {
   case 'b':
      return nir_type_bool;
   case 'f':
      return nir_type_float;
   case 'i':
      return nir_type_int;
   default:
      return nir_type_uint;
   }
}

static nir_def *
build_call(struct reader *r, char *name, const struct term *terms)
{
   nir_builder *b = r->b;

   if (strlen(name) == 3 && name[1] == '2') {
      nir_def *from = terms[0].def;
      return nir_type_convert(b, from, base_type(name[0]) | from->bit_size,
                              base_type(name[2]) | type_bits(r->node->type),
                              nir_rounding_mode_undef);
   }

   if (!strcmp(name, "lane"))
      return nir_load_subgroup_invocation(b);

   if (!strcmp(name, "last"))
      return nir_channel(b, terms[0].def, terms[0].def->num_components - 1);

   if (!strcmp(name, "active")) {
      nir_def *mask = nir_ballot(b, 1, 32, nir_imm_true(b));
      return nir_iand(b, nir_ult_imm(b, terms[0].def, 32),
                      nir_test_mask(b, nir_ushr(b, mask, terms[0].def), 1));
   }

   char *reduction = strchr(name, ':');
   if (reduction)
      *reduction++ = '\0';

   nir_op op = find_alu(name);
   return op < nir_num_opcodes ? build_alu(r, op, terms)
                               : build_intrinsic(r, name, reduction, terms);
}

static struct term
read_term(struct reader *r)
{
   r->rest += strspn(r->rest, ", ");

   if (!isalpha((unsigned char)*r->rest)) {
      char *end;
      struct term term = {.number = strtod(r->rest, &end)};
      r->rest = end;
      return term;
   }

   char name[48];
   int length = (int)strcspn(r->rest, "(),");
   snprintf(name, sizeof(name), "%.*s", length, r->rest);
   r->rest += length;

   if (length == 1)
      return (struct term){r->sources[name[0] - 'a']};

   struct term terms[MAX_OPERANDS] = {0};
   ++r->rest;
   for (unsigned i = 0; *r->rest != ')'; ++i)
      terms[i] = read_term(r);

   ++r->rest;
   return (struct term){build_call(r, name, terms)};
}

nir_def *
build_operation(nir_builder *b, const struct node *node,
                nir_def *const *sources)
{
   struct reader r = {b, node, sources, node->operation->nir};
   return read_term(&r).def;
}
