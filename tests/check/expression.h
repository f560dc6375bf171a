/* SPDX-License-Identifier: MIT */

/* Batches of expressions on edge values, each compiled as one shader and
 * checked. A failure names its expression as rules.c writes them.
 */

#pragma once

#include "program.h"

#define BATCH 48

/* An expression is a tree, in which a node's sources follow it. */
struct node {
   enum {
      OPERATION,
      INPUT,
      UNIFORM,
      CONSTANT
   } kind;

   /* An operation's size, an input's number, a uniform's place among the edge
    * values, or a constant's bits
    */
   uint64_t value;

   nir_op op;
   nir_alu_type type;
};

struct expression {
   struct node nodes[32];
   unsigned count;
};

struct batch {
   struct expression expressions[BATCH];
   unsigned count, threads, fp_math_ctrl;
   uint64_t random;

   /* As with what drivers add, so that Mesa's rules do not get there first */
   bool skip_preprocessing;
};

/* Checks the batch first if it is full. */
struct expression *begin_expression(struct batch *batch);
void add_node(struct expression *expression, struct node node);
void flush(struct batch *batch);

unsigned roll(struct batch *batch, uint64_t sides);

/* An edge value, or one of the counts and masks that bit patterns are made of.
 */
uint64_t random_constant(struct batch *batch, nir_alu_type type);

nir_alu_type source_type(nir_op op, unsigned size, unsigned i);

/* AGXC_EDGE_ROUNDS, which multiplies the random part of the tests */
unsigned rounds(void);
