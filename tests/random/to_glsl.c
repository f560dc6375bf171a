/* SPDX-License-Identifier: MIT */

/* A program as GLSL. Each expression gets a temporary, so that && and ?: never
 * skip a subgroup operation.
 */

#include "to_glsl.h"

#include <inttypes.h>
#include <stdarg.h>

#include "util/half_float.h"
#include "util/macros.h"
#include "util/u_math.h"

static const char *const types[TYPE_COUNT] = {
   "bool", "uint8_t", "uint16_t", "uint", "uint64_t", "float16_t", "float",
};

static const char *const spaces[SPACE_COUNT] = {
   [SPACE_INPUT] = "given",  [SPACE_CONSTANT] = "constants",
   [SPACE_TABLE] = "table",  [SPACE_DEVICE] = "device",
   [SPACE_SHARED] = "local", [SPACE_SCRATCH] = "scratch",
   [SPACE_ARRAY] = "array",
};

/* Every thread has 8 elements of each type in each space. */
static const char prelude[] =
   "#version 450\n"
   "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
   "#extension GL_EXT_shader_8bit_storage : require\n"
   "#extension GL_EXT_shader_16bit_storage : require\n"
   "#extension GL_EXT_shader_subgroup_extended_types_int8 : require\n"
   "#extension GL_EXT_shader_subgroup_extended_types_int16 : require\n"
   "#extension GL_EXT_shader_subgroup_extended_types_int64 : require\n"
   "#extension GL_EXT_shader_subgroup_extended_types_float16 : require\n"
   "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
   "#extension GL_KHR_shader_subgroup_ballot : require\n"
   "#extension GL_KHR_shader_subgroup_quad : require\n"
   "#extension GL_KHR_shader_subgroup_shuffle : require\n"
   "#extension GL_KHR_shader_subgroup_shuffle_relative : require\n"
   "#extension GL_KHR_shader_subgroup_vote : require\n"
   "#define LANE gl_SubgroupInvocationID\n"
   "#define THREAD gl_LocalInvocationIndex\n"
   "layout(binding = 0) readonly buffer In {\n"
   "   uint8_t given8[64];\n"
   "   uint16_t given16[64];\n"
   "   uint given32[64];\n"
   "   uint64_t given64[64], starts[];\n"
   "};\n"
   "layout(binding = 1) buffer Out {\n"
   "   uint8_t device8[512];\n"
   "   uint16_t device16[512];\n"
   "   uint device32[512], tally;\n"
   "   uint64_t device64[512], results[];\n"
   "};\n"
   "shared uint8_t local8[512];\n"
   "shared uint16_t local16[512];\n"
   "shared uint local32[512], exchange[64];\n"
   "shared uint64_t local64[512];\n"
   "#define TAME(T) T tame(T x) { \\\n"
   "   precise T y = floor(clamp(x, T(-127), T(127)) * T(8)) * T(0.125); return y; }\n"
   "TAME(float)\n"
   "TAME(float16_t)\n"
   "bool is_active(uint lane) {\n"
   "   return ((subgroupBallot(true).x & 255) >> min(lane, 8) & 1) != 0;\n"
   "}\n";

/* Spreading its elements out makes an array too large for registers. */
#define SCRATCH_STRIDE 40

struct writer {
   const struct program *program;
   FILE *file;
   unsigned indent, temporaries, loop_nesting;
   unsigned counters[MAX_LOOP_NESTING];
};

static void PRINTFLIKE(2, 3) line(struct writer *w, const char *format, ...)
{
   va_list args;

   va_start(args, format);
   fprintf(w->file, "%*s", 3 * (int)w->indent, "");
   vfprintf(w->file, format, args);
   fputc('\n', w->file);
   va_end(args);
}

/* Converts the 64 bits of starts[index]. */
static void
write_start(FILE *file, enum type type, const char *thread, unsigned index)
{
   fprintf(file, "%s(", types[type]);
   fprintf(file,
           type_is_float(type) ? "float(int(starts[%s%u]) >> 22) * 0.125)"
           : type == TYPE_BOOL ? "uint(starts[%s%u]) & 2)"
                               : "starts[%s%u])",
           thread, index);
}

static void
write_operation(FILE *file, const struct node *node, const unsigned *sources)
{
   for (const char *c = node->operation->glsl; *c; ++c) {
      if (*c != '$') {
         fputc(*c, file);
         continue;
      }

      enum type first = node->operands[0]->type;

      if (*++c == 'N')
         fprintf(file, "%u", type_bits(first));
      else if (*c == 'U' || *c == 'S')
         fputs(types[first] + (*c == 'S'), file);
      else
         fprintf(file, "t%u", sources[*c - 'a']);
   }
}

/* Returns the number of the temporary that holds it. */
static unsigned
write_expression(struct writer *w, const struct node *node)
{
   unsigned sources[MAX_OPERANDS];
   const char *type = types[node->type];

   for (unsigned i = 0; node->operands[i]; ++i)
      sources[i] = write_expression(w, node->operands[i]);

   fprintf(w->file, "%*s%s%s t%u = %s(", 3 * (int)w->indent, "",
           type_is_float(node->type) ? "precise " : "", type, w->temporaries,
           type);

   if (node->kind == NODE_OPERATION)
      write_operation(w->file, node, sources);
   else if (node->kind == NODE_VARIABLE)
      fprintf(w->file, "v%u", node->variables[0]);
   else if (node->kind == NODE_UNIFORM)
      write_start(w->file, node->type, "", node->value);
   else if (node->kind == NODE_COUNTER && w->loop_nesting)
      fprintf(w->file, "t%u", w->counters[node->value % w->loop_nesting]);
   else if (node->kind == NODE_COUNTER)
      fputc('0', w->file);
   else if (node->type == TYPE_F16)
      fprintf(w->file, "%.3f", _mesa_half_to_float(node->value));
   else if (node->type == TYPE_F32)
      fprintf(w->file, "%.3f", uif(node->value));
   else
      fprintf(w->file, "%" PRIu64 "u%s", node->value,
              node->type == TYPE_U64 ? "l" : "");

   fputs(");\n", w->file);
   return w->temporaries++;
}

struct element {
   char text[80];
};

/* Element `i` after the one that the temporary `index` picks. */
static struct element
element(const struct writer *w, const struct node *node, unsigned index,
        unsigned i)
{
   bool is_split = node->space == SPACE_DEVICE || node->space == SPACE_SHARED;
   bool is_table = node->space == SPACE_TABLE;
   unsigned mask = node->space == SPACE_INPUT ? 31
                   : is_table                 ? table_length(w->program) - 9
                                              : 3;
   struct element e;

   snprintf(e.text, sizeof(e.text), "%s%u[%s((t%u & %u) + %u) * %u]",
            spaces[node->space], type_bits(node->type),
            is_split ? "THREAD * 8 + " : "", index, mask,
            i + node->access.offset % 2,
            node->space == SPACE_SCRATCH ? SCRATCH_STRIDE : 1);
   return e;
}

static void
write_atomic(struct writer *w, const struct node *node, const unsigned *values)
{
   /* GLSL takes the sign from the memory's type, which is unsigned. */
   static const char *const names[ATOMIC_COUNT] = {
      "Add", "Min", "Min", "Max", "Max", "And", "Or", "Xor", "Exchange",
   };
   struct element at = element(w, node, values[0], 0);

   if (node->value == ATOMIC_COMPARE_EXCHANGE) {
      line(w, "v%u = atomicCompSwap(%s, t%u, t%u);", node->variables[0],
           at.text, values[2], values[1]);
   } else {
      line(w, "v%u = atomic%s(%s, t%u);", node->variables[0],
           names[node->value], at.text, values[1]);
   }
}

static void write_body(struct writer *w, const struct list_head *body);

static void
write_loop(struct writer *w, const struct node *node, unsigned value)
{
   const struct loop *loop = &node->loop;
   unsigned trips = w->temporaries++, counter = w->temporaries++;
   bool is_guarded = loop->trips == TRIPS_GUARDED;

   if (loop->trips == TRIPS_FIXED)
      line(w, "uint t%u = %" PRIu64 ";", trips, node->value);
   else
      line(w, "uint t%u = t%u & %uu;", trips, value,
           is_guarded ? GUARDED_TRIPS_MASK : 3);

   line(w, "uint t%u = 0;", counter);

   if (is_guarded)
      line(w, "if (t%u < 4)", trips);

   /* The break is never taken. Without a second way out, lavapipe 22.3 lets the
    * later trips of other threads overwrite what a thread left the loop with.
    */
   if (loop->tests_last)
      line(w, "do { if (t%u > t%u) break;", counter, trips);
   else
      line(w, "for (; t%u < t%u; ++t%u) {", counter, trips, counter);

   if (loop->step)
      line(w, "   v%u += %uu;", node->variables[0], loop->step);
   else
      line(w, "   v%u += t%u;", node->variables[0], counter);

   w->counters[w->loop_nesting++] = counter;
   write_body(w, &node->bodies[0]);
   --w->loop_nesting;

   if (loop->tests_last)
      line(w, "} while (t%u++ < t%u);", counter, trips);
   else
      line(w, "}");
}

static void
write_branch(struct writer *w, const struct node *node, unsigned condition)
{
   line(w, "if (t%u) {", condition);
   write_body(w, &node->bodies[0]);

   if (node->kind != NODE_IF && w->loop_nesting)
      line(w, "   %s;", node->kind == NODE_BREAK ? "break" : "continue");

   if (!list_is_empty(&node->bodies[1])) {
      line(w, "} else {");
      write_body(w, &node->bodies[1]);
   }

   line(w, "}");
}

static void
write_statement(struct writer *w, const struct node *node)
{
   unsigned values[MAX_OPERANDS] = {0}, variable = node->variables[0];

   for (unsigned i = 0; i < MAX_OPERANDS && node->operands[i]; ++i)
      values[i] = write_expression(w, node->operands[i]);

   switch (node->kind) {
   case NODE_ASSIGN:
      line(w, "v%u = t%u;", variable, values[0]);
      break;
   case NODE_LOAD:
      for (unsigned i = 0; i < node->count; ++i)
         line(w, "v%u = %s;", node->variables[i],
              element(w, node, values[0], i).text);
      break;
   case NODE_STORE:
      for (unsigned i = 0; i < node->count; ++i)
         line(w, "%s = t%u;", element(w, node, values[0], i).text,
              values[1 + i]);
      break;
   case NODE_ATOMIC:
      write_atomic(w, node, values);
      break;
   case NODE_TALLY:
      line(w, "atomicAdd(tally, t%u);", values[0]);
      break;
   case NODE_EXCHANGE:
      line(w, "exchange[THREAD] = t%u; barrier();", values[0]);
      line(w, "v%u = exchange[t%u %% %u]; barrier();", variable, values[1],
           w->program->threads);
      break;
   case NODE_LOOP:
      write_loop(w, node, values[0]);
      break;
   case NODE_OUTPUT:
      line(w,
           type_is_float(node->type)
              ? "results[THREAD * %u + %u] = uint64_t(int(float(v%u) * 8.0));"
              : "results[THREAD * %u + %u] = uint64_t(v%u);",
           w->program->variable_count, variable, variable);
      break;
   default:
      write_branch(w, node, values[0]);
   }
}

static void
write_body(struct writer *w, const struct list_head *body)
{
   ++w->indent;
   list_for_each_entry(struct node, node, body, link)
      write_statement(w, node);
   --w->indent;
}

static void
write_table(struct writer *w, enum space space, enum type type, unsigned length)
{
   line(w, "   const %s %s%u[] = {", types[type], spaces[space],
        type_bits(type));

   for (unsigned i = 0; i < length; ++i) {
      line(w, "      %s(%" PRIu64 "ul),", types[type],
           table_entry(w->program, type, i));
   }

   line(w, "   };");
}

static void
start_memory(struct writer *w, const struct usage *usage, enum type type)
{
   const char *name = types[type];
   unsigned bits = type_bits(type);

   if (usage->spaces[SPACE_CONSTANT][type])
      write_table(w, SPACE_CONSTANT, type, 8);

   if (usage->spaces[SPACE_TABLE][type])
      write_table(w, SPACE_TABLE, type, table_length(w->program));

   const char *fill = "   for (uint i = 0; i < 8; ++i)";

   if (usage->spaces[SPACE_SHARED][type])
      line(w, "%s local%u[THREAD * 8 + i] = %s(THREAD ^ i);", fill, bits, name);

   if (usage->spaces[SPACE_SCRATCH][type]) {
      line(w, "   %s scratch%u[%u];", name, bits, 8 * SCRATCH_STRIDE);
      line(w, "%s scratch%u[i * %u] = %s(THREAD - i);", fill, bits,
           SCRATCH_STRIDE, name);
   }

   if (usage->spaces[SPACE_ARRAY][type]) {
      line(w, "   %s array%u[8];", name, bits);
      line(w, "%s array%u[i] = %s(3 * i + 1);", fill, bits, name);
   }
}

void
program_to_glsl(const struct program *program, FILE *file)
{
   struct usage usage = find_usage(program);
   struct writer w = {program, file};

   fprintf(file, "%slayout(local_size_x = %u) in;\nvoid main() {\n", prelude,
           program->threads);

   for (unsigned i = 0; i < program->variable_count; ++i) {
      enum type type = program->variable_types[i];

      if (usage.variables[i]) {
         fprintf(file, "   %s v%u = ", types[type], i);
         write_start(file, type,
                     program->is_uniform[i] ? "" : "THREAD * 101 + ", i);
         fputs(";\n", file);
      }
   }

   for (unsigned type = TYPE_U8; type <= TYPE_U64; ++type)
      start_memory(&w, &usage, type);

   write_body(&w, &program->body);
   fputs("}\n", file);
}
