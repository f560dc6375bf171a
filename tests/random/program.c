/* SPDX-License-Identifier: MIT */

#include "program.h"

static unsigned
count_variables(const struct node *node)
{
   switch (node->kind) {
   case NODE_LOAD:
      return node->count;
   case NODE_VARIABLE:
   case NODE_ASSIGN:
   case NODE_ATOMIC:
   case NODE_EXCHANGE:
   case NODE_LOOP:
   case NODE_OUTPUT:
      return 1;
   default:
      return 0;
   }
}

static void
visit(const struct node *node, struct usage *usage)
{
   ++usage->nodes;

   for (unsigned i = 0; i < count_variables(node); ++i)
      usage->variables[node->variables[i]] = true;

   if (node->kind == NODE_LOAD || node->kind == NODE_STORE ||
       node->kind == NODE_ATOMIC)
      usage->spaces[node->space][node->type] = true;

   for (unsigned i = 0; i < MAX_OPERANDS && node->operands[i]; ++i)
      visit(node->operands[i], usage);

   for (unsigned i = 0; i < 2; ++i) {
      list_for_each_entry(struct node, child, &node->bodies[i], link)
         visit(child, usage);
   }
}

struct usage
find_usage(const struct program *program)
{
   struct usage usage = {0};

   list_for_each_entry(struct node, node, &program->body, link)
      visit(node, &usage);

   return usage;
}

bool
uses_space(const struct usage *usage, enum space space)
{
   for (unsigned type = 0; type < TYPE_COUNT; ++type) {
      if (usage->spaces[space][type])
         return true;
   }

   return false;
}
