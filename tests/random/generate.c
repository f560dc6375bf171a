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
#define MAX_UNIFORM_VARIABLES  8

struct generator {
   struct program *program;
   uint64_t state;

   /* Relative odds */
   unsigned type_weights[TYPE_COUNT], kind_weights[NODE_OUTPUT];
   unsigned subgroup_weight, uniform_weight;

   /* Tables can only be searched if the stack holds nothing else. */
   bool shuns_scratch;

   unsigned statements_left, nesting, loop_nesting;

   /* Inside a statement that all threads run alike */
   bool uniform;

   /* For later code to come back to */
   unsigned last_assigned;
   const struct node *last_access;
   struct node *last_operations[2][TYPE_COUNT]; /* others, then uniform ones */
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
   /* As one float, or as two halves */
   static const uint32_t floats[] = {
      0x00000000, 0x80000000, 0x80008000, 0x3f800000, 0xbc003c00, 0x7f800000,
      0xff800000, 0xfc007c00, 0x7fc07e00, 0x80018001, 0x007f03ff, 0x00800400,
   };
   struct generator g = {.state = ~seed};

   for (size_t i = 0; i < count; ++i) {
      uint32_t bits = next_bits(&g.state);

      if (bits % 4 == 0)
         words[i] = integer_bits(&g, 32);
      else if (bits % 4 == 1)
         words[i] = integer_bits(&g, 16) * 0x10001;
      else if (bits % 8 == 2)
         words[i] = floats[below(&g, ARRAY_SIZE(floats))];
      else
         words[i] = next_bits(&g.state);
   }
}

uint64_t
table_entry(const struct program *program, enum type type, unsigned i)
{
   struct generator g = {.state = program->seed << 16 | type << 8 | i};

   return integer_bits(&g, type_bits(type));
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

/* The first variables are one of each type, and not uniform. One of those is
 * the answer if no other fits.
 */
static unsigned
pick_variable(struct generator *g, enum type type, bool uniform)
{
   const struct program *p = g->program;
   unsigned found = type, seen = 0;

   for (unsigned i = 0; i < p->variable_count; ++i) {
      if (p->variable_types[i] == type && p->is_uniform[i] == uniform &&
          one_in(g, ++seen))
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
       (p->shape != SHAPE_COMPUTE && (op->flags & COMPUTE_ONLY)) ||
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

   if (one_in(g, type == TYPE_BOOL ? 30 : uniform ? 4 : 5)) {
      node->kind = NODE_CONSTANT;
      node->value =
         type_is_float(type) ? float_bits(g, width) : integer_bits(g, width);
   } else if (g->loop_nesting && type == TYPE_U32 && one_in(g, 4)) {
      node->kind = NODE_COUNTER;
   } else if (uniform || one_in(g, g->uniform_weight ? 4 : 12)) {
      node->variables[0] = pick_variable(g, type, true);
      node->value = below(g, UNIFORM_COUNT);

      if (!g->program->is_uniform[node->variables[0]] || one_in(g, 4))
         node->kind = NODE_UNIFORM;
   } else if (g->program->variable_types[g->last_assigned] == type &&
              one_in(g, 2)) {
      node->variables[0] = g->last_assigned;
   } else {
      node->variables[0] = pick_variable(g, type, false);
   }

   return node;
}

/* The types of an operation's result and sources, given the result's */
static void
choose_types(struct generator *g, const char *signature, enum type *types)
{
   for (unsigned i = 1; signature[i]; ++i) {
      unsigned first = strchr(signature, signature[i]) - signature;

      types[i] =
         first < i ? types[first] : pick_type(g, letter_types(signature[i]));
   }
}

/* A uniform expression is the same in all threads, and can go to a preamble. */
static struct node *
generate_expression(struct generator *g, enum type type, unsigned depth,
                    bool uniform)
{
   if (!depth)
      return generate_leaf(g, type, uniform);

   /* The same again, perhaps under another mask, tempts the compiler to share.
    */
   if (g->last_operations[uniform][type] && one_in(g, uniform ? 6 : 16))
      return g->last_operations[uniform][type];

   struct node *node = new_node(g, NODE_OPERATION, type);
   uniform |= one_in(g, 14);
   node->operation = pick_operation(g, type, uniform);

   const char *signature = node->operation->signature;
   enum type types[1 + MAX_OPERANDS] = {type};

   choose_types(g, signature, types);

   for (unsigned i = 1; signature[i]; ++i) {
      node->operands[i - 1] =
         generate_expression(g, types[i], below(g, depth), uniform);
   }

   if (depth <= 2)
      g->last_operations[uniform][type] = node;

   return node;
}

static struct node *
any_expression(struct generator *g, enum type type)
{
   return generate_expression(g, type, ONE_OF(g, 0, 1, 1, 2, 2, 3), g->uniform);
}

static struct node *
generate_condition(struct generator *g)
{
   return generate_expression(g, TYPE_BOOL, ONE_OF(g, 0, 1, 1, 1, 2),
                              g->uniform || one_in(g, 8));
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

static bool
space_is_possible(const struct generator *g, enum space space)
{
   const struct program *p = g->program;

   switch (space) {
   case SPACE_SCRATCH:
      return !g->shuns_scratch;
   case SPACE_TEXTURE:
      return p->language == LANGUAGE_NIR;
   case SPACE_SHARED:
      return p->shape == SHAPE_COMPUTE && !g->uniform;
   case SPACE_DEVICE:
      return p->shape != SHAPE_FRAGMENT && !g->uniform;
   default:
      return true;
   }
}

static enum space
pick_space(struct generator *g, enum space first)
{
   enum space space;

   do {
      space = first + below(g, SPACE_COUNT - first);
   } while (!space_is_possible(g, space));

   return space;
}

/* Often a neighbour of the last access, which it may overlap or be joined to */
static void
choose_place(struct generator *g, struct node *node)
{
   enum space first = node->kind == NODE_LOAD ? SPACE_INPUT : SPACE_DEVICE;
   const struct node *last = g->last_access;

   if (last && last->space >= first && !g->uniform && one_in(g, 3)) {
      node->space = last->space;
      node->type = last->type;
      node->value = last->value;
      node->operands[0] = last->operands[0];
   } else {
      node->space = pick_space(g, first);
      node->type =
         pick_type(g, letter_types(node->space == SPACE_TEXTURE ? 'w' : 'i'));
      node->operands[0] = generate_expression(g, TYPE_U32, below(g, 3),
                                              g->uniform || one_in(g, 4));
   }

   node->access.offset = below(g, node->type == TYPE_U64 ? 2 : 4);
   node->access.is_split = one_in(g, 3);
   g->last_access = node;
}

static void
generate_access(struct generator *g, struct node *node)
{
   choose_place(g, node);
   node->count = ONE_OF(g, 1, 1, 2, 3, 4, 4);

   for (unsigned i = 0; i < node->count; ++i) {
      if (node->kind == NODE_LOAD) {
         node->variables[i] = pick_variable(g, node->type, g->uniform);
      } else {
         node->operands[1 + i] =
            generate_expression(g, node->type, below(g, 2), g->uniform);
      }
   }

   for (unsigned i = 1; node->space == SPACE_TEXTURE && i < MAX_OPERANDS; ++i)
      node->operands[i] = generate_leaf(g, TYPE_U32, g->uniform);
}

static void
generate_loop(struct generator *g, struct node *node)
{
   node->loop.trips = ONE_OF(g, TRIPS_VARIABLE, TRIPS_VARIABLE, TRIPS_VARIABLE,
                             TRIPS_FIXED, TRIPS_GUARDED);
   node->loop.tests_last = one_in(g, 2);
   node->loop.step = ONE_OF(g, 0, 0, 1, 4, 12, UINT32_MAX);

   /* NIR unrolls up to 32 trips. */
   node->value = !g->loop_nesting && one_in(g, 8) ? 33 : 1 + below(g, 4);
   node->operands[0] =
      generate_expression(g, TYPE_U32, below(g, 2), g->uniform || one_in(g, 3));

   g->last_assigned = node->variables[0];
   ++g->loop_nesting;
   generate_nested(g, &node->bodies[0], 1 + below(g, node->value > 4 ? 3 : 8));
   --g->loop_nesting;
}

static unsigned
pick_destination(struct generator *g)
{
   const struct program *p = g->program;
   unsigned variable;

   do {
      variable = below(g, p->variable_count);
   } while (p->is_uniform[variable] != g->uniform);

   return variable;
}

static bool
kind_is_possible(const struct generator *g, enum node_kind kind)
{
   switch (kind) {
   case NODE_ATOMIC:
      return space_is_possible(g, SPACE_DEVICE);
   case NODE_EXCHANGE:
      return space_is_possible(g, SPACE_SHARED) && g->nesting == 0;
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

   node->variables[0] = pick_variable(g, TYPE_U32, g->uniform);

   switch (node->kind) {
   case NODE_LOAD:
   case NODE_STORE:
      generate_access(g, node);
      break;
   case NODE_ATOMIC:
      node->space = space_is_possible(g, SPACE_SHARED) && one_in(g, 2)
                       ? SPACE_SHARED
                       : SPACE_DEVICE;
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
      generate_loop(g, node);
      break;
   case NODE_BREAK:
   case NODE_CONTINUE:
      node->operands[0] = generate_condition(g);
      generate_nested(g, &node->bodies[0], ONE_OF(g, 0, 0, 1, 2));
      break;
   default:
      node->variables[0] = pick_destination(g);
      node->type = g->program->variable_types[node->variables[0]];
      node->operands[0] = any_expression(g, node->type);
   }

   g->last_assigned = node->variables[0];
   return node;
}

static void
generate_body(struct generator *g, struct list_head *body, unsigned length)
{
   bool outer = g->uniform;

   for (; length && g->statements_left; --length) {
      --g->statements_left;
      g->uniform = outer ? !one_in(g, 8) : below(g, 10) < g->uniform_weight;
      list_addtail(&generate_statement(g)->link, body);
   }

   g->uniform = outer;
}

static void
choose_flavour(struct generator *g)
{
   for (unsigned type = 0; type < TYPE_COUNT; ++type)
      g->type_weights[type] = ONE_OF(g, 0, 0, 1, 1, 4);

   g->type_weights[TYPE_U32] += 2;
   g->subgroup_weight = ONE_OF(g, 0, 0, 1, 2, 10);
   g->uniform_weight = ONE_OF(g, 0, 0, 1, 3, 6);
   g->shuns_scratch = one_in(g, 2);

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
   s->promote_textures = one_in(g, 2);
   s->veiled = one_in(g, 2);
   p->fast_math = one_in(g, 5);
   p->flushes = one_in(g, 2);
   p->wild_odds = 3;
   p->shape = one_in(g, 4) ? ONE_OF(g, SHAPE_VERTEX, SHAPE_FRAGMENT, SHAPE_PART)
                           : SHAPE_COMPUTE;
   s->in_sample_loop = p->shape == SHAPE_FRAGMENT && one_in(g, 3);
   p->threads = p->shape == SHAPE_COMPUTE
                   ? ONE_OF(g, 32, 32, 32, 16, 16, 14, 12, 7, 42, MAX_THREADS)
                   : 32;
}

/* Every variable that is an output is live throughout. */
static void
choose_variables(struct generator *g)
{
   struct program *p = g->program;

   if (p->fast_math)
      g->type_weights[ONE_OF(g, TYPE_F16, TYPE_F32, TYPE_F32)] += 8;

   unsigned most = MAX_VARIABLES - MAX_UNIFORM_VARIABLES - TYPE_COUNT;
   unsigned extra = one_in(g, 40) ? most : ONE_OF(g, 4, 12, 30);
   unsigned varying = TYPE_COUNT + below(g, extra + 1);

   p->variable_count = varying;
   if (g->uniform_weight)
      p->variable_count += 1 + below(g, MAX_UNIFORM_VARIABLES);

   for (unsigned i = 0; i < p->variable_count; ++i) {
      p->is_uniform[i] = i >= varying;
      p->variable_types[i] = i < TYPE_COUNT ? i
                             : i == varying
                                ? TYPE_U32
                                : pick_type(g, BITFIELD_MASK(TYPE_COUNT));
   }
}

static struct generator
start_program(uint64_t seed, enum language language)
{
   struct program *p = rzalloc(NULL, struct program);
   uint64_t state = seed;

   p->seed = seed;
   p->language = language;
   list_inithead(&p->body);
   return (struct generator){.program = p, .state = next_bits(&state)};
}

static void
add_output(struct generator *g, unsigned variable)
{
   struct program *p = g->program;
   struct node *node = new_node(g, NODE_OUTPUT, p->variable_types[variable]);

   node->variables[0] = variable;
   list_addtail(&node->link, &p->body);
}

struct program *
generate_program(uint64_t seed, enum language language)
{
   struct generator g = start_program(seed, language);
   struct program *p = g.program;

   choose_flavour(&g);
   choose_settings(&g);
   choose_variables(&g);

   g.statements_left = 3 + below(&g, one_in(&g, 10) ? 100 : 32);
   generate_body(&g, &p->body, g.statements_left);

   for (unsigned i = 0; i < p->variable_count; ++i) {
      if (i == g.last_assigned || !one_in(&g, 8))
         add_output(&g, i);
   }

   return p;
}

static struct node *
new_variable(struct generator *g, enum node_kind kind, enum type type)
{
   struct node *node = new_node(g, kind, type);

   node->variables[0] = g->program->variable_count++;
   g->program->variable_types[node->variables[0]] = type;
   return node;
}

struct program *
generate_probe(uint64_t seed)
{
   const struct operation *op = &operations[seed % operation_count];
   struct generator g = start_program(seed, LANGUAGE_NIR);
   struct program *p = g.program;

   p->threads = 32;
   p->flushes = one_in(&g, 2);
   p->wild_odds = 1;
   p->fast_math = op->flags & INEXACT;

   for (unsigned type = 0; type < TYPE_COUNT; ++type)
      new_variable(&g, NODE_VARIABLE, type);

   u_foreach_bit(type, letter_types(op->signature[0])) {
      struct node *assignment = new_variable(&g, NODE_ASSIGN, type);
      struct node *node = new_node(&g, NODE_OPERATION, type);
      enum type types[1 + MAX_OPERANDS] = {type};

      node->operation = op;
      choose_types(&g, op->signature, types);

      for (unsigned i = 1; op->signature[i]; ++i)
         node->operands[i - 1] = new_variable(&g, NODE_VARIABLE, types[i]);

      assignment->operands[0] = node;
      list_addtail(&assignment->link, &p->body);
      add_output(&g, assignment->variables[0]);
   }

   return p;
}
