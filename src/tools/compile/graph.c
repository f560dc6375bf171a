/* SPDX-License-Identifier: MIT */

/* AGX branches by masking lanes off, and jumps only to repeat a loop or to skip
 * code that no lane runs. So a node ends wherever the mask changes, a solid
 * edge is the way that a SIMD group goes, and a dashed one is the way of the
 * lanes that an `if` or `else` switches off.
 */

#include "tools/compile/listing.h"
#include "util/bitset.h"

static bool
is_jump(const struct agxc_isa_instr *instr)
{
   return instr->op == AGXC_OP_JMP_EXEC_ANY ||
          instr->op == AGXC_OP_JMP_EXEC_NONE;
}

static unsigned
jump_target(const struct decoded *jump)
{
   return jump->offset + jump->instr.payload.jump.offset;
}

static bool
is_if(enum agxc_op op)
{
   return op == AGXC_OP_IF_ICMP || op == AGXC_OP_IF_FCMP;
}

static bool
is_else(enum agxc_op op)
{
   return op == AGXC_OP_ELSE_ICMP || op == AGXC_OP_ELSE_FCMP;
}

static bool
changes_mask(const struct decoded *decoded)
{
   return agxc_op_infos[decoded->instr.op].flags & AGXC_FLAG_CHANGES_MASK;
}

/* A bit for each offset at which a node starts */
static BITSET_WORD *
find_leaders(const struct agxc_kernel *kernel, const struct decoded *instrs,
             unsigned count)
{
   BITSET_WORD *leaders =
      rzalloc_array(NULL, BITSET_WORD, BITSET_WORDS(kernel->binary_size));

   for (unsigned i = 0; i < count; ++i) {
      enum agxc_op op = instrs[i].instr.op;
      bool after_branch =
         i == 0 || is_jump(&instrs[i - 1].instr) ||
         instrs[i - 1].instr.op == AGXC_OP_STOP ||
         (changes_mask(&instrs[i - 1]) && !is_jump(&instrs[i].instr) &&
          instrs[i - 1].instr.op != AGXC_OP_POP_EXEC);

      if (after_branch || is_else(op) || op == AGXC_OP_POP_EXEC)
         BITSET_SET(leaders, instrs[i].offset);

      if (is_jump(&instrs[i].instr) &&
          jump_target(&instrs[i]) < kernel->binary_size)
         BITSET_SET(leaders, jump_target(&instrs[i]));
   }

   return leaders;
}

/* The `else` or `pop_exec` at which the lanes that instrs[from] switches off
 * come back, or NULL.
 */
static const struct decoded *
find_rejoin(const struct decoded *instrs, unsigned count, unsigned from)
{
   int depth = 1;

   for (unsigned i = from + 1; i < count; ++i) {
      const struct agxc_isa_instr *instr = &instrs[i].instr;

      if (is_if(instr->op))
         depth += instr->payload.cmp.nest;
      else if (instr->op == AGXC_OP_POP_EXEC)
         depth -= instr->payload.cmp.nest;

      if (depth <= 0 || (depth == 1 && is_else(instr->op)))
         return &instrs[i];
   }

   return NULL;
}

/* Of the node that holds instrs[first] to instrs[last] */
static void
print_edges(const struct decoded *instrs, unsigned count, unsigned first,
            unsigned last)
{
   unsigned node = instrs[first].offset;

   if (last + 1 < count && instrs[last].instr.op != AGXC_OP_STOP)
      printf("      n%x -> n%x;\n", node, instrs[last + 1].offset);

   for (unsigned i = first; i <= last; ++i) {
      const struct agxc_isa_instr *instr = &instrs[i].instr;
      bool branches = (is_if(instr->op) || is_else(instr->op)) &&
                      instr->payload.cmp.nest == 1;
      const struct decoded *rejoin =
         branches ? find_rejoin(instrs, count, i) : NULL;

      if (rejoin)
         printf("      n%x -> n%x [style=dashed];\n", node, rejoin->offset);

      if (is_jump(instr)) {
         printf("      n%x -> n%x [label=\"%s\"];\n", node,
                jump_target(&instrs[i]),
                instr->op == AGXC_OP_JMP_EXEC_ANY ? "any" : "none");
      }
   }
}

static void
print_program(const struct agxc_kernel *kernel, bool preamble)
{
   const char *name = preamble ? "preamble" : "main";
   struct util_dynarray array = UTIL_DYNARRAY_INIT;

   decode_program(kernel, preamble, &array);

   const struct decoded *instrs = array.data;
   unsigned count = util_dynarray_num_elements(&array, struct decoded);
   BITSET_WORD *leaders = find_leaders(kernel, instrs, count);

   printf("   subgraph cluster_%s {\n      label=\"%s\";\n", name, name);

   for (unsigned first = 0, next = 0; first < count; first = next) {
      printf("      n%x [label=\"", instrs[first].offset);

      do {
         printf("%4x  ", instrs[next].offset);
         agxc_isa_print(&instrs[next].instr, stdout);
         printf("\\l");
      } while (++next < count && !BITSET_TEST(leaders, instrs[next].offset));

      printf("\"];\n");
      print_edges(instrs, count, first, next - 1);
   }

   printf("   }\n");
   ralloc_free(leaders);
   util_dynarray_fini(&array);
}

void
print_graph(const struct agxc_kernel *kernel, const char *name)
{
   printf("digraph shader {\n   label=\"");

   for (; *name; ++name) {
      if (*name == '&')
         printf("&amp;");
      else
         printf(strchr("\"\\", *name) ? "\\%c" : "%c", *name);
   }

   printf("\";\n   labelloc=t;\n   node [shape=box, fontname=monospace];\n");

   if (kernel->has_preamble)
      print_program(kernel, true);

   print_program(kernel, false);
   printf("}\n");
}
