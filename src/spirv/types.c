/* SPDX-License-Identifier: MIT */

#include "spirv/types.h"

#include "util/u_math.h"

/* Types and constants share their parts, so a walk over a few of them could
 * take exponential time.
 */
#define MAX_WALK_STEPS 4096

static const uint32_t *
find_annotation(const struct agxc_spirv_module *module, uint32_t id,
                SpvOp opcode, const uint32_t *words, unsigned count)
{
   if (id >= module->id_bound)
      return NULL;

   for (const struct agxc_spirv_annotation *a = module->ids[id].annotations; a;
        a = a->next) {
      if (agxc_spirv_opcode(a->instr) == opcode &&
          agxc_spirv_length(a->instr) >= 2 + count &&
          !memcmp(&a->instr[2], words, count * sizeof(*words)))
         return a->instr;
   }

   return NULL;
}

/* Old compilers put decorations on a group, and the group on the id. */
static const uint32_t *
find_group_decoration(const struct agxc_spirv_module *module, uint32_t id,
                      uint32_t decoration)
{
   if (id >= module->id_bound)
      return NULL;

   for (const struct agxc_spirv_annotation *a = module->ids[id].annotations; a;
        a = a->next) {
      const uint32_t *found =
         agxc_spirv_opcode(a->instr) == SpvOpGroupDecorate
            ? find_annotation(module, a->instr[1], SpvOpDecorate, &decoration,
                              1)
            : NULL;
      if (found)
         return found;
   }

   return NULL;
}

bool
agxc_spirv_decoration(const struct agxc_spirv_module *module, uint32_t id,
                      uint32_t member, SpvDecoration decoration,
                      uint32_t *value)
{
   const uint32_t words[] = {member, decoration};
   bool of_member = member != AGXC_SPIRV_NO_MEMBER;
   const uint32_t *instr =
      of_member ? find_annotation(module, id, SpvOpMemberDecorate, words, 2)
                : find_annotation(module, id, SpvOpDecorate, &words[1], 1);
   unsigned operand = of_member ? 4 : 3;

   if (!instr && !of_member)
      instr = find_group_decoration(module, id, decoration);

   if (instr && value)
      *value = operand < agxc_spirv_length(instr) ? instr[operand] : 0;

   return instr;
}

bool
agxc_spirv_has_mode(const struct agxc_spirv_shader *shader,
                    SpvExecutionMode mode)
{
   return find_annotation(shader->module, shader->entry->function,
                          SpvOpExecutionMode, &(uint32_t){mode}, 1);
}

uint32_t
agxc_spirv_variable_type(const struct agxc_spirv_module *module,
                         uint32_t variable)
{
   return agxc_spirv_word(module, agxc_spirv_word(module, variable, 1), 3);
}

static bool
apply_operation(SpvOp opcode, uint32_t a, uint32_t b, uint32_t *value)
{
   switch (opcode) {
   case SpvOpIAdd:
      *value = a + b;
      return true;
   case SpvOpISub:
      *value = a - b;
      return true;
   case SpvOpIMul:
      *value = a * b;
      return true;
   case SpvOpUDiv:
   case SpvOpSDiv:
      *value = a / MAX2(b, 1);
      return b && (a | b) <= INT32_MAX;
   case SpvOpShiftLeftLogical:
      *value = a << (b % 32);
      return b < 32;
   case SpvOpShiftRightLogical:
      *value = a >> (b % 32);
      return b < 32;
   default:
      return false;
   }
}

static bool
evaluate(const struct agxc_spirv_shader *shader, uint32_t id, unsigned *steps,
         uint32_t *value)
{
   const struct agxc_spirv_module *module = shader->module;
   SpvOp opcode = agxc_spirv_word(module, id, 0);
   uint32_t a, b;

   *value = agxc_spirv_word(module, id, 3);

   for (unsigned i = 0; i < shader->override_count; ++i) {
      if (shader->overrides[i].id == id)
         *value = shader->overrides[i].value;
   }

   if (opcode != SpvOpSpecConstantOp)
      return opcode == SpvOpConstant || opcode == SpvOpSpecConstant;

   return ++*steps < MAX_WALK_STEPS &&
          evaluate(shader, agxc_spirv_word(module, id, 4), steps, &a) &&
          evaluate(shader, agxc_spirv_word(module, id, 5), steps, &b) &&
          apply_operation(*value, a, b, value);
}

uint32_t
agxc_spirv_array_length(const struct agxc_spirv_shader *shader, uint32_t type)
{
   uint32_t constant = agxc_spirv_word(shader->module, type, 3), length;

   return evaluate(shader, constant, &(unsigned){0}, &length) ? length : 0;
}

/* How the struct around a matrix lays it out */
struct matrix_layout {
   uint32_t stride;
   bool is_row_major;
};

static uint64_t find_extent(const struct agxc_spirv_shader *shader,
                            uint32_t type, struct matrix_layout matrix,
                            unsigned depth);

/* Members do not overlap, so the one that starts last ends last. */
static uint64_t
struct_extent(const struct agxc_spirv_shader *shader, uint32_t type,
              unsigned depth)
{
   const struct agxc_spirv_module *module = shader->module;
   uint32_t last = 0, last_offset = 0, offset;
   struct matrix_layout matrix = {0};

   for (uint32_t m = 0; agxc_spirv_word(module, type, 2 + m); ++m) {
      if (agxc_spirv_decoration(module, type, m, SpvDecorationOffset,
                                &offset) &&
          offset >= last_offset) {
         last = m;
         last_offset = offset;
      }
   }

   agxc_spirv_decoration(module, type, last, SpvDecorationMatrixStride,
                         &matrix.stride);
   matrix.is_row_major =
      agxc_spirv_decoration(module, type, last, SpvDecorationRowMajor, NULL);

   return last_offset + find_extent(shader,
                                    agxc_spirv_word(module, type, 2 + last),
                                    matrix, depth + 1);
}

static uint64_t
find_extent(const struct agxc_spirv_shader *shader, uint32_t type,
            struct matrix_layout matrix, unsigned depth)
{
   const struct agxc_spirv_module *module = shader->module;
   uint32_t part = agxc_spirv_word(module, type, 2);
   uint64_t count = agxc_spirv_word(module, type, 3);
   uint32_t stride = 0;

   if (depth > AGXC_SPIRV_MAX_TYPE_DEPTH)
      return 0;

   switch (agxc_spirv_word(module, type, 0)) {
   case SpvOpTypeInt:
   case SpvOpTypeFloat:
      return part / 8;
   case SpvOpTypePointer:
      return sizeof(uint64_t);
   case SpvOpTypeVector:
      return count * find_extent(shader, part, matrix, depth + 1);
   case SpvOpTypeMatrix: {
      uint64_t rows = agxc_spirv_word(module, part, 3);
      uint64_t scalar = find_extent(shader, agxc_spirv_word(module, part, 2),
                                    matrix, depth + 1);

      return matrix.is_row_major ? (rows - 1) * matrix.stride + count * scalar
                                 : (count - 1) * matrix.stride + rows * scalar;
   }
   case SpvOpTypeArray:
      agxc_spirv_decoration(module, type, AGXC_SPIRV_NO_MEMBER,
                            SpvDecorationArrayStride, &stride);
      count = agxc_spirv_array_length(shader, type);
      return (MAX2(count, 1) - 1) * stride +
             find_extent(shader, part, matrix, depth + 1);
   case SpvOpTypeStruct:
      return struct_extent(shader, type, depth);
   default:
      return 0;
   }
}

uint64_t
agxc_spirv_type_extent(const struct agxc_spirv_shader *shader, uint32_t type)
{
   return find_extent(shader, type, (struct matrix_layout){0}, 0);
}
