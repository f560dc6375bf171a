/* SPDX-License-Identifier: MIT */

/* The SPMD intrinsics on vectors and masks. Registers cannot be indexed, so a
 * run-time index becomes selects, which fold away for a constant one.
 */

#include "builtins/spmd.h"

static bool
check_same_type(struct agxc_spmd_call *call, const nir_def *first,
                const nir_def *second)
{
   if (first->num_components == second->num_components &&
       first->bit_size == second->bit_size)
      return true;

   return agxc_fail(call->error, "the two vectors differ in type");
}

/* Any element that is not zero selects, and a scalar stands for them all. */
static nir_def *
selected(nir_builder *b, struct agxc_spmd_call *call, nir_def *mask,
         unsigned num_components)
{
   if (mask->num_components != 1 && mask->num_components != num_components) {
      agxc_fail(call->error, "the mask has %u elements, not %u",
                mask->num_components, num_components);
      return NULL;
   }

   nir_def *flags = mask->bit_size == 1 ? mask : nir_ine_imm(b, mask, 0);
   return flags->num_components == 1 ? nir_replicate(b, flags, num_components)
                                     : flags;
}

static nir_def *
index_is(nir_builder *b, nir_def *index, unsigned i)
{
   return nir_ieq_imm(b, index->bit_size < 16 ? nir_u2u16(b, index) : index, i);
}

static bool
check_index(struct agxc_spmd_call *call, const nir_def *index)
{
   return index->bit_size > 1 ||
          agxc_fail(call->error, "the index must be an integer");
}

bool
agxc_spmd_lower_concat(nir_builder *b, struct agxc_spmd_call *call,
                       UNUSED nir_op op)
{
   nir_def *low = call->arguments[0], *high = call->arguments[1];
   unsigned count = low->num_components + high->num_components;
   nir_scalar elements[NIR_MAX_VEC_COMPONENTS];

   if (low->bit_size != high->bit_size)
      return agxc_fail(call->error, "the two vectors differ in element size");

   if (!nir_num_components_valid(count))
      return agxc_fail(call->error, "no vector has %u elements", count);

   for (unsigned i = 0; i < count; ++i) {
      elements[i] = i < low->num_components
                       ? nir_get_scalar(low, i)
                       : nir_get_scalar(high, i - low->num_components);
   }

   call->result = nir_vec_scalars(b, elements, count);
   return true;
}

bool
agxc_spmd_lower_extract(nir_builder *b, struct agxc_spmd_call *call,
                        UNUSED nir_op op)
{
   unsigned vectors = call->count - 1;
   nir_def *first = call->arguments[0], *index = call->arguments[vectors];
   unsigned width = first->num_components;

   if (!check_same_type(call, first, call->arguments[vectors - 1]) ||
       !check_index(call, index))
      return false;

   call->result = nir_imm_zero(b, index->num_components, first->bit_size);

   for (unsigned i = 0; i < vectors * width; ++i) {
      nir_def *element = nir_channel(b, call->arguments[i / width], i % width);
      call->result = nir_bcsel(b, index_is(b, index, i), element, call->result);
   }

   return true;
}

bool
agxc_spmd_lower_insert(nir_builder *b, struct agxc_spmd_call *call,
                       UNUSED nir_op op)
{
   nir_def *vector = call->arguments[0], *index = call->arguments[1];
   nir_def *value = call->arguments[2];
   nir_def *elements[NIR_MAX_VEC_COMPONENTS];

   if (!check_index(call, index))
      return false;

   if (index->num_components != 1 || value->num_components != 1 ||
       value->bit_size != vector->bit_size)
      return agxc_fail(call->error, "it takes one index and one element");

   for (unsigned i = 0; i < vector->num_components; ++i) {
      nir_def *old = nir_channel(b, vector, i);
      elements[i] = nir_bcsel(b, index_is(b, index, i), value, old);
   }

   call->result = nir_vec(b, elements, vector->num_components);
   return true;
}

bool
agxc_spmd_lower_bitcast(nir_builder *b, struct agxc_spmd_call *call,
                        UNUSED nir_op op)
{
   const struct glsl_type *type = call->result_type;
   nir_def *value = call->arguments[0];

   if (!type || !glsl_type_is_vector_or_scalar(type) ||
       !glsl_type_is_numeric(type) || value->bit_size == 1)
      return agxc_fail(call->error, "it takes and returns numbers");

   unsigned from = value->num_components * value->bit_size;
   unsigned to = glsl_get_vector_elements(type) * glsl_get_bit_size(type);

   if (from != to)
      return agxc_fail(call->error, "it cannot make %u bits of %u", to, from);

   call->result = nir_bitcast_vector(b, value, glsl_get_bit_size(type));
   return true;
}

bool
agxc_spmd_lower_select(nir_builder *b, struct agxc_spmd_call *call,
                       UNUSED nir_op op)
{
   nir_def *yes = call->arguments[1], *no = call->arguments[2];
   nir_def *mask = selected(b, call, call->arguments[0], yes->num_components);

   if (!mask || !check_same_type(call, yes, no))
      return false;

   call->result = nir_bcsel(b, mask, yes, no);
   return true;
}

/* A store's mask is fixed in its encoding, and writing back the old value would
 * race with its owner. So each element has a branch of its own.
 */
bool
agxc_spmd_lower_masked_store(nir_builder *b, struct agxc_spmd_call *call,
                             UNUSED nir_op op)
{
   nir_deref_instr *pointer = agxc_spmd_pointer(call);
   nir_def *value = call->arguments[1];

   if (!pointer)
      return false;

   if (glsl_get_bit_size(pointer->type) != value->bit_size)
      return agxc_fail(call->error, "the pointer and value differ in type");

   nir_def *mask = selected(b, call, call->arguments[2], value->num_components);
   if (!mask)
      return false;

   nir_deref_instr *elements = nir_build_deref_cast(
      b, &pointer->def, pointer->modes, glsl_get_scalar_type(pointer->type),
      value->bit_size / 8);

   for (unsigned i = 0; i < value->num_components; ++i) {
      nir_push_if(b, nir_channel(b, mask, i));
      nir_def *offset = nir_imm_int(b, (int)i);
      agxc_nir_vstore(b, nir_channel(b, value, i), offset, elements);
      nir_pop_if(b, NULL);
   }

   return true;
}

bool
agxc_spmd_lower_stream_load(nir_builder *b, struct agxc_spmd_call *call,
                            UNUSED nir_op op)
{
   nir_deref_instr *pointer = agxc_spmd_pointer(call);
   if (!pointer)
      return false;

   call->result = nir_load_deref_with_access(b, pointer, ACCESS_NON_TEMPORAL);
   return true;
}

bool
agxc_spmd_lower_stream_store(nir_builder *b, struct agxc_spmd_call *call,
                             UNUSED nir_op op)
{
   nir_deref_instr *pointer = agxc_spmd_pointer(call);
   if (!pointer)
      return false;

   if (!agxc_has_type(call->arguments[1], pointer->type))
      return agxc_fail(call->error, "the pointer and value differ in type");

   nir_store_deref_with_access(b, pointer, call->arguments[1], ~0,
                               ACCESS_NON_TEMPORAL);
   return true;
}

bool
agxc_spmd_lower_pack_mask(nir_builder *b, struct agxc_spmd_call *call,
                          UNUSED nir_op op)
{
   unsigned width = call->arguments[0]->num_components;
   nir_def *mask = selected(b, call, call->arguments[0], width);

   call->result = nir_imm_int(b, 0);

   for (unsigned i = 0; i < width; ++i) {
      nir_def *bit = nir_ishl_imm(b, nir_b2i32(b, nir_channel(b, mask, i)), i);
      call->result = nir_iadd(b, call->result, bit);
   }

   return true;
}

bool
agxc_spmd_lower_lane_mask(nir_builder *b, struct agxc_spmd_call *call,
                          UNUSED nir_op op)
{
   nir_def *condition = selected(b, call, call->arguments[0], 1);
   if (!condition)
      return false;

   call->result = nir_ballot(b, 1, 32, condition);
   return true;
}
