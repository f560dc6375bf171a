/* SPDX-License-Identifier: MIT */

/* Mesa looks OpenCL's functions up by their C++ mangled names. */

#include "frontend/spirv/lower.h"
#include "frontend/spirv/opencl_math.h"

#define MAX_PARAMETERS 3

static const struct agxc_opencl_function *const tables[] = {
   agxc_opencl_exponential,
   agxc_opencl_scaling,
   agxc_opencl_trigonometric,
};

struct overload {
   unsigned width;
   enum glsl_base_type real;

   /* Of a pointer parameter, as mangled */
   const char *address_space;
};

static void
mangle_parameter(char **name, char letter, struct overload overload,
                 bool seen[2])
{
   bool is_integer = letter == 'i' || letter == 'I';

   if (letter == 'F' || letter == 'I')
      ralloc_asprintf_append(name, "P%s", overload.address_space);

   /* A vector type that has come before is referred back to. */
   if (overload.width > 1 && seen[is_integer]) {
      ralloc_strcat(name, "S_");
      return;
   }

   if (overload.width > 1)
      ralloc_asprintf_append(name, "Dv%u_", overload.width);

   seen[is_integer] = true;
   ralloc_strcat(name, is_integer                         ? "i"
                       : overload.real == GLSL_TYPE_FLOAT ? "f"
                                                          : "Dh");
}

static nir_parameter
describe_parameter(char letter, bool is_result, struct overload overload)
{
   const glsl_type *type = glsl_vector_type(
      letter == 'i' || letter == 'I' ? GLSL_TYPE_INT : overload.real,
      letter == 's' ? 1 : overload.width);
   bool is_pointer = is_result || letter == 'F' || letter == 'I';

   return (nir_parameter){
      .num_components = is_pointer ? 1 : overload.width,
      .bit_size = is_pointer ? 64 : glsl_get_bit_size(type),
      .is_return = is_result,
      .type = type,
   };
}

static void
declare(nir_shader *library, const struct agxc_opencl_function *function,
        struct overload overload)
{
   const char *signature = function->signature;
   char *name = ralloc_asprintf(library, "_Z%zu%s", strlen(function->name),
                                function->name);
   bool seen[2] = {false, false};

   for (const char *letter = signature + 1; *letter; ++letter)
      mangle_parameter(&name, *letter, overload, seen);

   nir_function *declaration = nir_function_create(library, name);

   declaration->num_params = strlen(signature);
   declaration->params =
      ralloc_array(library, nir_parameter, strlen(signature));

   for (unsigned i = 0; signature[i]; ++i)
      declaration->params[i] =
         describe_parameter(signature[i], i == 0, overload);
}

static void
declare_overloads(nir_shader *library,
                  const struct agxc_opencl_function *function)
{
   static const unsigned widths[] = {1, 2, 3, 4, 8, 16};
   static const char *const address_spaces[] = {"", "U3AS1", "U3AS3", "U3AS4"};
   unsigned spaces =
      strpbrk(function->signature, "FI") ? ARRAY_SIZE(address_spaces) : 1;

   for (unsigned i = 0; i < ARRAY_SIZE(widths) * spaces; ++i) {
      struct overload overload = {widths[i / spaces], GLSL_TYPE_FLOAT,
                                  address_spaces[i % spaces]};

      declare(library, function, overload);
      overload.real = GLSL_TYPE_FLOAT16;
      declare(library, function, overload);
   }
}

nir_shader *
agxc_declare_opencl_library(void *mem_ctx)
{
   nir_shader *library =
      nir_shader_create(mem_ctx, MESA_SHADER_KERNEL, &agx_nir_options);

   for (unsigned i = 0; i < ARRAY_SIZE(tables); ++i) {
      for (unsigned j = 0; tables[i][j].name; ++j)
         declare_overloads(library, &tables[i][j]);
   }

   return library;
}

static const struct agxc_opencl_function *
find_function(const nir_function *callee)
{
   if (callee->impl || !callee->name || strncmp(callee->name, "_Z", 2))
      return NULL;

   char *name;
   size_t length = strtoul(callee->name + 2, &name, 10);

   for (unsigned i = 0; i < ARRAY_SIZE(tables); ++i) {
      for (const struct agxc_opencl_function *function = tables[i];
           function->name; ++function) {
         if (strlen(function->name) == length &&
             !strncmp(function->name, name, length) &&
             strlen(function->signature) == callee->num_params)
            return function;
      }
   }

   return NULL;
}

static void
store_result(nir_builder *b, nir_src pointer, nir_def *value)
{
   nir_deref_instr *deref = nir_src_as_deref(pointer);

   if (glsl_get_base_type(deref->type) == GLSL_TYPE_FLOAT16)
      value = nir_f2f16_rtne(b, value);

   nir_store_deref(b, deref, value, nir_component_mask(value->num_components));
}

static bool
lower_call(nir_builder *b, nir_instr *instr, void *data)
{
   if (instr->type != nir_instr_type_call)
      return false;

   nir_call_instr *call = nir_instr_as_call(instr);
   const struct agxc_opencl_function *function = find_function(call->callee);
   if (!function)
      return false;

   const char *letters = function->signature + 1;
   bool has_second = strpbrk(letters, "FI");
   unsigned inputs = strlen(letters) - has_second;
   unsigned steps =
      function->whole_vectors ? 1 : nir_src_num_components(call->params[1]);
   nir_def *results[2][NIR_MAX_VEC_COMPONENTS];

   /* The error terms of these formulas are zero on paper. */
   b->fp_math_ctrl = nir_fp_no_fast_math;
   b->cursor = nir_instr_remove(instr);

   for (unsigned step = 0; step < steps; ++step) {
      nir_def *x[MAX_PARAMETERS] = {NULL};

      for (unsigned i = 0; i < inputs; ++i) {
         x[i] = call->params[i + 1].ssa;

         if (!function->whole_vectors)
            x[i] = nir_channel(b, x[i], step);

         if (letters[i] == 'f')
            x[i] = nir_f2fN(b, x[i], 32);
      }

      results[0][step] = function->build(b, x);
      results[1][step] = x[1];
   }

   for (unsigned i = 0; i <= has_second; ++i) {
      store_result(b, call->params[i ? inputs + 1 : 0],
                   steps == 1 ? results[i][0] : nir_vec(b, results[i], steps));
   }

   return true;
}

bool
agxc_lower_opencl_calls(nir_shader *nir)
{
   return nir_shader_instructions_pass(nir, lower_call, nir_metadata_none,
                                       NULL);
}
