/* SPDX-License-Identifier: MIT */

#include "shim.h"

#include "agxc/nir_builtins.h"
#include "builtins/kernels.h"
#include "kernel/run.h"

static const struct glsl_type *
type_of(struct test_shape shape)
{
   if (!shape.bit_size)
      return NULL;

   return glsl_vector_type(
      glsl_get_base_type(glsl_uintN_t_type(shape.bit_size)), shape.components);
}

static nir_deref_instr *
pointer_to(nir_builder *b, const nir_deref_instr *memory, nir_def *offset,
           const struct glsl_type *type)
{
   nir_deref_instr *bytes = nir_build_deref_cast(
      b, (nir_def *)&memory->def, memory->modes, glsl_uint8_t_type(), 1);
   nir_deref_instr *byte = nir_build_deref_ptr_as_array(b, bytes, offset);

   return nir_build_deref_cast(b, &byte->def, memory->modes, type, 0);
}

static nir_deref_instr *
memory_in(nir_builder *b, enum test_space space, nir_def *global,
          nir_def *generic_space)
{
   const struct glsl_type *type =
      glsl_array_type(glsl_uint64_t_type(), TEST_MEMORY_BYTES / 8, 8);
   nir_deref_instr *derefs[] = {
      [TEST_GLOBAL] =
         nir_build_deref_cast(b, global, nir_var_mem_global, type, 0),
      [TEST_LOCAL] = nir_build_deref_var(
         b, nir_variable_create(b->shader, nir_var_mem_shared, type, "local")),
      [TEST_PRIVATE] = nir_build_deref_var(
         b, nir_local_variable_create(b->impl, type, "private")),
   };

   if (space != TEST_GENERIC)
      return derefs[space];

   nir_def *addresses[] = {global, &derefs[TEST_LOCAL]->def,
                           &derefs[TEST_PRIVATE]->def};

   return nir_build_deref_cast(
      b, nir_select_from_ssa_def_array(b, addresses, 3, generic_space),
      nir_var_mem_generic, type, 0);
}

static void
workgroup_barrier(nir_builder *b)
{
   nir_barrier(b, .execution_scope = SCOPE_WORKGROUP,
               .memory_scope = SCOPE_WORKGROUP,
               .memory_semantics = NIR_MEMORY_ACQ_REL,
               .memory_modes = nir_var_mem_shared);
}

static void
copy_memory(nir_builder *b, nir_deref_instr *to, nir_deref_instr *from)
{
   nir_variable *counter =
      nir_local_variable_create(b->impl, glsl_uint_type(), "offset");

   /* A start that is not a constant keeps the loop from being unrolled. */
   workgroup_barrier(b);
   nir_store_var(b, counter,
                 nir_imul_imm(b, agxc_thread_id(b, 0), TEST_MEMORY_BYTES), 0x1);
   nir_push_loop(b);

   nir_def *offset = nir_load_var(b, counter);
   nir_break_if(b, nir_uge_imm(b, offset, TEST_MEMORY_BYTES));
   nir_store_var(b, counter, nir_iadd_imm(b, offset, 4), 0x1);

   offset = nir_u2u64(b, offset);
   nir_def *word =
      nir_load_deref(b, pointer_to(b, from, offset, glsl_uint_type()));
   nir_store_deref(b, pointer_to(b, to, offset, glsl_uint_type()), word, 0x1);

   nir_pop_loop(b, NULL);
   workgroup_barrier(b);
}

static nir_def *
build_vload_or_vstore(nir_builder *b, const struct test_operation *operation,
                      nir_deref_instr *pointer, nir_def **operands)
{
   static const nir_rounding_mode modes[] = {
      [TEST_DEFAULT] = nir_rounding_mode_undef,
      [TEST_RTE] = nir_rounding_mode_rtne,
      [TEST_RTZ] = nir_rounding_mode_rtz,
      [TEST_RTP] = nir_rounding_mode_ru,
      [TEST_RTN] = nir_rounding_mode_rd,
   };
   bool half = strstr(operation->name, "_half");
   bool aligned = strstr(operation->name, "a_half");
   unsigned count = operation->result.components;

   if (count && half)
      return agxc_nir_vload_half(b, count, operands[0], pointer, aligned);

   if (count)
      return agxc_nir_vload(b, count, operands[0], pointer);

   if (half) {
      agxc_nir_vstore_half(b, operands[0], operands[1], pointer, aligned,
                           modes[operation->rounding]);
   } else {
      agxc_nir_vstore(b, operands[0], operands[1], pointer);
   }

   return NULL;
}

static nir_def *
load_field(nir_builder *b, nir_def *record, size_t offset,
           struct test_shape shape)
{
   return nir_load_global(b, shape.components, shape.bit_size,
                          nir_iadd_imm(b, record, offset));
}

static void
build_operation(nir_builder *b, const struct test_operation *operation,
                nir_def *record, nir_deref_instr *memory)
{
   nir_deref_instr *pointer = NULL;
   nir_def *arguments[4] = {NULL};
   unsigned count = 0;

   if (operation->pointee.bit_size) {
      nir_def *offset =
         load_field(b, record, offsetof(struct test_record, pointer),
                    (struct test_shape){64, 1});

      pointer = pointer_to(b, memory, offset, type_of(operation->pointee));
      arguments[count++] = &pointer->def;
   }

   for (size_t i = 0; i < 3 && operation->operands[i].bit_size; ++i)
      arguments[count++] =
         load_field(b, record, i * 128, operation->operands[i]);

   nir_def *result =
      operation->name[0] == 'v'
         ? build_vload_or_vstore(b, operation, pointer, arguments + 1)
         : agxc_nir_call_spmd(b, operation->name, type_of(operation->result),
                              arguments, count);

   if (result) {
      nir_store_global(
         b, result,
         nir_iadd_imm(b, record, offsetof(struct test_record, result)));
   }
}

static void
build_kernel(nir_builder *b, struct agxc_kernel *kernel,
             const struct test_operation *operation)
{
   nir_def *records = agxc_buffer_argument(b, kernel, "records");
   nir_def *address = agxc_buffer_argument(b, kernel, "memory");
   nir_def *generic_space = agxc_value_argument(b, kernel, "space", 32);

   nir_def *offset =
      nir_imul_imm(b, agxc_thread_id(b, 0), sizeof(struct test_record));
   nir_def *record = nir_iadd(b, records, nir_u2u64(b, offset));
   nir_def *skip = load_field(b, record, offsetof(struct test_record, skip),
                              (struct test_shape){32, 1});

   nir_deref_instr *global = memory_in(b, TEST_GLOBAL, address, NULL);
   nir_deref_instr *memory =
      memory_in(b, operation->space, address, generic_space);

   if (operation->space != TEST_GLOBAL)
      copy_memory(b, memory, global);

   nir_push_if(b, nir_ieq_imm(b, skip, 0));
   build_operation(b, operation, record, memory);
   nir_pop_if(b, NULL);

   if (operation->space != TEST_GLOBAL)
      copy_memory(b, global, memory);
}

static bool
compile_kernel(nir_shader *nir, struct agxc_kernel *kernel,
               struct agxc_error *error)
{
   if (!agxc_nir_lower_spmd(nir, error))
      return false;

   nir_validate_shader(nir, "after lowering SPMD intrinsics");
   NIR_PASS(_, nir, nir_lower_vars_to_ssa);
   NIR_PASS(_, nir, nir_opt_dce);
   NIR_PASS(_, nir, nir_remove_dead_variables, nir_var_mem_generic, NULL);
   NIR_PASS(_, nir, nir_lower_vars_to_explicit_types, nir_var_mem_generic,
            glsl_get_cl_type_size_align);
   NIR_PASS(_, nir, nir_lower_explicit_io, nir_var_mem_generic,
            nir_address_format_62bit_generic);
   nir->info.stage = MESA_SHADER_COMPUTE;

   struct agx_shader_key key = agxc_standalone_key();
   struct agx_shader_part part;

   agxc_prepare_kernel(kernel, nir, &key);
   if (!agxc_compile_nir(nir, &key, NULL, &part, error))
      return false;

   agxc_set_kernel_binary(kernel, &part);
   free(part.binary);
   return true;
}

struct agxc_kernel *
test_compile(const struct test_operation *operation, struct agxc_error *error)
{
   glsl_type_singleton_init_or_ref();

   struct agxc_kernel *kernel = agxc_create_kernel();
   nir_builder b = nir_builder_init_simple_shader(
      MESA_SHADER_KERNEL, &agx_nir_options, "%s", operation->name);

   b.shader->info.cs.ptr_size = 64;
   b.shader->info.workgroup_size[0] = MAX2(operation->threads, 1);
   build_kernel(&b, kernel, operation);

   if (!compile_kernel(b.shader, kernel, error)) {
      agxc_free_kernel(kernel);
      kernel = NULL;
   }

   ralloc_free(b.shader);
   glsl_type_singleton_decref();
   return kernel;
}

struct agxc_sim_program *
test_load(const struct agxc_kernel *kernel, struct agxc_error *error)
{
   return agxc_load_kernel(kernel, error);
}
