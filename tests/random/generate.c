/* SPDX-License-Identifier: MIT */

/* Makes a program from a seed. Each program first draws which types and kinds
 * of statement it is rich in, since a mix of everything seldom repeats any one
 * thing enough to stress it.
 */

#include <string.h>

#include "program.h"
#include "util/bitscan.h"
#include "util/compiler.h"
#include "util/half_float.h"
#include "util/ralloc.h"
#include "util/u_math.h"

#define LAVAPIPE_SUBGROUP_SIZE 8
#define MAX_NESTING            5
#define MAX_LOOP_NESTING       3

struct generator {
   struct program *program;
   uint64_t state;

   /* Relative odds */
   unsigned type_weights[TYPE_COUNT], kind_weights[NODE_OUTPUT];
   unsigned subgroup_weight;

   unsigned statements_left, nesting, loop_nesting;
   unsigned last_assigned;
};

/* SplitMix64 */
static uint64_t
next_bits(uint64_t *state)
{
   uint64_t z = *state += 0x9e3779b97f4a7c15;

   z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
   z = (z ^ z >> 27) * 0x94d049bb133111eb;
   return z ^ z >> 31;
}

static unsigned
below(struct generator *g, unsigned limit)
{
   return next_bits(&g->state) % MAX2(limit, 1);
}

static bool
one_in(struct generator *g, unsigned odds)
{
   return below(g, odds) == 0;
}

#define ONE_OF(g, ...)                                                         \
   ((const unsigned[]){__VA_ARGS__})[below(                                    \
      g, sizeof((const unsigned[]){__VA_ARGS__}) / sizeof(unsigned))]

static unsigned
weighted(struct generator *g, const unsigned *weights, unsigned count)
{
   unsigned total = 0, i = 0;
   for (unsigned j = 0; j < count; ++j)
      total += weights[j];

   for (unsigned left = below(g, total); i + 1 < count && left >= weights[i];
        ++i)
      left -= weights[i];

   return i;
}

static uint64_t
integer_bits(struct generator *g, unsigned width)
{
   uint64_t bits = next_bits(&g->state);
   uint64_t power = BITFIELD64_BIT(below(g, width));
   uint64_t sign = BITFIELD64_BIT(width - 1);
   const uint64_t choices[] = {
      bits,  bits,      bits % 4, bits % 40, bits % 300, -(bits % 300),
      power, power - 1, -power,   sign,      sign - 1,   bits % 70000,
   };

   return choices[below(g, ARRAY_SIZE(choices))] & BITFIELD64_MASK(width);
}

static uint64_t
float_bits(struct generator *g, unsigned width)
{
   static const float specials[] = {0.0F,   -0.0F,    1.0F,   -1.0F,    0.5F,
                                    2.0F,   0.1F,     255.0F, 65504.0F, 1e-6F,
                                    1e-40F, INFINITY, 3e38F,  NAN};
   float value = ((float)below(g, 257) - 128) / 8;

   if (g->program->language == LANGUAGE_NIR && one_in(g, 2)) {
      /* Under fast math, infinities and NaNs are undefined. */
      value =
         specials[below(g, g->program->fast_math ? 8 : ARRAY_SIZE(specials))];
   }

   return width == 16 ? _mesa_float_to_half(value) : fui(value);
}

void
generate_data(uint64_t seed, uint32_t *words, size_t count)
{
   struct generator g = {.state = ~seed};

   for (size_t i = 0; i < count; ++i) {
      uint32_t bits = next_bits(&g.state);

      if (bits % 4 == 0)
         words[i] = integer_bits(&g, 32);
      else if (bits % 4 == 1)
         words[i] = integer_bits(&g, 16) * 0x10001;
      else
         words[i] = next_bits(&g.state);
   }
}

/* The types that a letter of a signature allows. */
static unsigned
letter_types(char letter)
{
   const char *fixed = "b1248hf";

   switch (letter) {
   case 'i':
   case 'j':
      return BITFIELD_RANGE(TYPE_U8, 4);
   case 'k':
      return BITFIELD_RANGE(TYPE_U8, 3);
   case 'w':
      return BITFIELD_RANGE(TYPE_U16, 2);
   case 'l':
      return BITFIELD_RANGE(TYPE_U32, 2);
   case 'x':
      return BITFIELD_RANGE(TYPE_F16, 2);
   case 't':
      return BITFIELD_MASK(TYPE_COUNT);
   default:
      return BITFIELD_BIT(strchr(fixed, letter) - fixed);
   }
}

static enum type
pick_type(struct generator *g, unsigned allowed)
{
   unsigned weights[TYPE_COUNT] = {0};

   u_foreach_bit(type, allowed)
      weights[type] = 1 + 16 * g->type_weights[type];

   return weighted(g, weights, TYPE_COUNT);
}

/* The first variables are one of each type, so there always is one. */
static unsigned
pick_variable(struct generator *g, enum type type)
{
   const struct program *p = g->program;
   unsigned found = type, seen = 0;

   for (unsigned i = 0; i < p->variable_count; ++i) {
      if (p->variable_types[i] == type && one_in(g, ++seen))
         found = i;
   }

   return found;
}

static struct node *
new_node(struct generator *g, enum node_kind kind, enum type type)
{
   struct node *node = rzalloc(g->program, struct node);

   node->kind = kind;
   node->type = type;
   node->value = below(g, 1 << 16);
   list_inithead(&node->bodies[0]);
   list_inithead(&node->bodies[1]);
   return node;
}

static unsigned
operation_weight(const struct generator *g, const struct operation *op,
                 enum type type, bool uniform)
{
   const struct program *p = g->program;

   if (!(letter_types(op->signature[0]) & BITFIELD_BIT(type)) ||
       (p->language == LANGUAGE_GLSL && !op->glsl) ||
       (uniform && (op->flags & DIVERGENT)) ||
       ((op->flags & INEXACT) && !p->fast_math))
      return 0;

   if (p->fast_math && !type_is_float(type) && strpbrk(op->signature, "hfx"))
      return 0;

   return op->weight * (op->flags & SUBGROUP ? g->subgroup_weight : 2);
}

static const struct operation *
pick_operation(struct generator *g, enum type type, bool uniform)
{
   unsigned total = 0;
   for (unsigned i = 0; i < operation_count; ++i)
      total += operation_weight(g, &operations[i], type, uniform);

   const struct operation *op = operations;
   for (unsigned left = below(g, total);; ++op) {
      unsigned weight = operation_weight(g, op, type, uniform);
      if (left < weight)
         return op;

      left -= weight;
   }
}

static struct node *
generate_leaf(struct generator *g, enum type type, bool uniform)
{
   struct node *node = new_node(g, NODE_VARIABLE, type);
   unsigned width = type_bits(type);

   if (one_in(g, uniform ? 3 : type == TYPE_BOOL ? 30 : 5)) {
      node->kind = NODE_CONSTANT;
      node->value =
         type_is_float(type) ? float_bits(g, width) : integer_bits(g, width);
   } else if (uniform || one_in(g, 12)) {
      node->kind = NODE_UNIFORM;
      node->value = below(g, UNIFORM_COUNT);
   } else if (g->program->variable_types[g->last_assigned] == type &&
              one_in(g, 2)) {
      node->variables[0] = g->last_assigned;
   } else {
      node->variables[0] = pick_variable(g, type);
   }

   return node;
}

/* A uniform expression is the same in all threads, and can go to a preamble. */
static struct node *
generate_expression(struct generator *g, enum type type, unsigned depth,
                    bool uniform)
{
   if (!depth)
      return generate_leaf(g, type, uniform);

   struct node *node = new_node(g, NODE_OPERATION, type);
   uniform |= one_in(g, 14);
   node->operation = pick_operation(g, type, uniform);

   const char *signature = node->operation->signature;
   enum type types[1 + MAX_OPERANDS] = {type};

   for (unsigned i = 1; signature[i]; ++i) {
      unsigned first = strchr(signature, signature[i]) - signature;

      types[i] =
         first < i ? types[first] : pick_type(g, letter_types(signature[i]));
      node->operands[i - 1] =
         generate_expression(g, types[i], below(g, depth), uniform);
   }

   return node;
}

static struct node *
any_expression(struct generator *g, enum type type)
{
   return generate_expression(g, type, ONE_OF(g, 0, 1, 1, 2, 2, 3), false);
}

static struct node *
generate_condition(struct generator *g)
{
   return generate_expression(g, TYPE_BOOL, ONE_OF(g, 0, 1, 1, 1, 2),
                              one_in(g, 8));
}

static void generate_body(struct generator *g, struct list_head *body,
                          unsigned length);

static void
generate_nested(struct generator *g, struct list_head *body, unsigned length)
{
   ++g->nesting;
   generate_body(g, body, length);
   --g->nesting;
}

static void
generate_access(struct generator *g, struct node *node)
{
   unsigned first = node->kind == NODE_LOAD ? SPACE_INPUT : SPACE_DEVICE;

   node->space = first + below(g, SPACE_COUNT - first);
   node->type = pick_type(g, letter_types('i'));
   node->count = ONE_OF(g, 1, 1, 2, 3, 4, 4);
   node->operands[0] =
      generate_expression(g, TYPE_U32, below(g, 3), one_in(g, 4));

   for (unsigned i = 0; i < node->count; ++i) {
      if (node->kind == NODE_LOAD) {
         node->variables[i] = pick_variable(g, node->type);
      } else {
         node->operands[1 + i] =
            generate_expression(g, node->type, below(g, 2), false);
      }
   }
}

static bool
kind_is_possible(const struct generator *g, enum node_kind kind)
{
   switch (kind) {
   case NODE_EXCHANGE:
      return g->nesting == 0;
   case NODE_IF:
      return g->nesting < MAX_NESTING;
   case NODE_LOOP:
      return g->nesting < MAX_NESTING && g->loop_nesting < MAX_LOOP_NESTING;
   case NODE_BREAK:
   case NODE_CONTINUE:
      return g->loop_nesting > 0;
   default:
      return true;
   }
}

static struct node *
generate_statement(struct generator *g)
{
   enum node_kind kind = weighted(g, g->kind_weights, NODE_OUTPUT);
   struct node *node =
      new_node(g, kind_is_possible(g, kind) ? kind : NODE_ASSIGN, TYPE_U32);

   node->variables[0] = pick_variable(g, TYPE_U32);

   switch (node->kind) {
   case NODE_LOAD:
   case NODE_STORE:
      generate_access(g, node);
      break;
   case NODE_ATOMIC:
      node->space = ONE_OF(g, SPACE_DEVICE, SPACE_SHARED);
      node->value = below(g, ATOMIC_COUNT);
      for (unsigned i = 0; i < 3; ++i)
         node->operands[i] =
            generate_expression(g, TYPE_U32, below(g, 2), false);
      break;
   case NODE_EXCHANGE:
      node->operands[1] = any_expression(g, TYPE_U32);
      FALLTHROUGH;
   case NODE_TALLY:
      node->operands[0] = any_expression(g, TYPE_U32);
      break;
   case NODE_IF:
      node->operands[0] = generate_condition(g);
      generate_nested(g, &node->bodies[0], below(g, 6));
      generate_nested(g, &node->bodies[1], ONE_OF(g, 0, 0, 1, 2, 4));
      break;
   case NODE_LOOP:
      node->operands[0] =
         generate_expression(g, TYPE_U32, below(g, 2), one_in(g, 3));
      ++g->loop_nesting;
      generate_nested(g, &node->bodies[0], 1 + below(g, 8));
      --g->loop_nesting;
      break;
   case NODE_BREAK:
   case NODE_CONTINUE:
      node->operands[0] = generate_condition(g);
      generate_nested(g, &node->bodies[0], ONE_OF(g, 0, 0, 1, 2));
      break;
   default:
      node->variables[0] = below(g, g->program->variable_count);
      node->type = g->program->variable_types[node->variables[0]];
      node->operands[0] = any_expression(g, node->type);
   }

   g->last_assigned = node->variables[0];
   return node;
}

static void
generate_body(struct generator *g, struct list_head *body, unsigned length)
{
   for (; length && g->statements_left; --length) {
      --g->statements_left;
      list_addtail(&generate_statement(g)->link, body);
   }
}

static void
choose_flavour(struct generator *g)
{
   for (unsigned type = 0; type < TYPE_COUNT; ++type)
      g->type_weights[type] = ONE_OF(g, 0, 0, 1, 1, 4);

   g->type_weights[TYPE_U32] += 2;
   g->subgroup_weight = ONE_OF(g, 0, 0, 1, 2, 10);

   for (unsigned kind = NODE_LOAD; kind < NODE_OUTPUT; ++kind)
      g->kind_weights[kind] = ONE_OF(g, 0, 2, 2, 6);

   g->kind_weights[NODE_ASSIGN] = 24;
   g->kind_weights[NODE_ATOMIC] /= 2;
   g->kind_weights[NODE_TALLY] /= 6;
   g->kind_weights[NODE_EXCHANGE] /= 6;
   g->kind_weights[NODE_IF] += 1;
   g->kind_weights[NODE_BREAK] += 2;
}

static void
choose_settings(struct generator *g)
{
   struct program *p = g->program;
   struct settings *s = &p->settings;

   s->register_budget = one_in(g, 2) ? 0 : 8 + below(g, ONE_OF(g, 24, 64, 248));
   s->soft_fault = one_in(g, 2);

   if (p->language == LANGUAGE_GLSL) {
      p->threads = g->subgroup_weight ? LAVAPIPE_SUBGROUP_SIZE : MAX_THREADS;
      return;
   }

   s->first_uniform = ONE_OF(g, 0, 0, 0, 248, 440);
   s->tight_registers = one_in(g, 4);
   s->wait_early = one_in(g, 16);
   s->keep_constants = one_in(g, 4);
   p->threads = ONE_OF(g, 32, 32, 32, 32, 32, 16, 14, 7, 42, MAX_THREADS);
   p->fast_math = one_in(g, 5);
}

struct program *
generate_program(uint64_t seed, enum language language)
{
   struct program *p = rzalloc(NULL, struct program);
   struct generator g = {.program = p, .state = seed};

   p->seed = seed;
   p->language = language;
   list_inithead(&p->body);

   g.state = next_bits(&g.state);
   choose_flavour(&g);
   choose_settings(&g);

   /* Every variable that is an output is live throughout. */
   unsigned extra =
      one_in(&g, 40) ? MAX_VARIABLES - TYPE_COUNT : ONE_OF(&g, 4, 12, 30);
   p->variable_count = TYPE_COUNT + below(&g, extra + 1);

   for (unsigned i = 0; i < p->variable_count; ++i) {
      p->variable_types[i] =
         i < TYPE_COUNT ? i : pick_type(&g, BITFIELD_MASK(TYPE_COUNT));
   }

   g.statements_left = 3 + below(&g, one_in(&g, 20) ? 80 : 24);
   generate_body(&g, &p->body, g.statements_left);

   for (unsigned i = 0; i < p->variable_count; ++i) {
      struct node *node = new_node(&g, NODE_OUTPUT, p->variable_types[i]);

      node->variables[0] = i;
      if (i == g.last_assigned || !one_in(&g, 8))
         list_addtail(&node->link, &p->body);
   }

   return p;
}
