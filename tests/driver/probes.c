/* SPDX-License-Identifier: MIT */

#include "probes.h"

#include "compiler/nir/nir_builder.h"

/* The uniforms hold two addresses. Each lane has its own bytes after them. */
#define INPUT_ADDRESS  0
#define OUTPUT_ADDRESS 4
#define LANE_BYTES     512

struct probe {
   nir_builder b;
   unsigned bytes_read;
};

static struct probe
begin(mesa_shader_stage stage, const char *name)
{
   nir_builder b =
      nir_builder_init_simple_shader(stage, &agx_nir_options, "%s", name);

   b.shader->info.internal = false;
   if (stage == MESA_SHADER_COMPUTE)
      b.shader->info.workgroup_size[0] = 64;

   return (struct probe){b};
}

static nir_def *
lane_address(nir_builder *b, unsigned uniform)
{
   nir_def *lane = b->shader->info.stage == MESA_SHADER_COMPUTE
                      ? nir_load_local_invocation_index(b)
                      : nir_load_subgroup_invocation(b);

   return nir_iadd(b, nir_load_preamble(b, 1, 64, .base = uniform),
                   nir_u2u64(b, nir_imul_imm(b, lane, LANE_BYTES)));
}

static nir_def *
input(struct probe *p, unsigned components, unsigned bits)
{
   nir_builder *b = &p->b;
   nir_def *address =
      nir_iadd_imm(b, lane_address(b, INPUT_ADDRESS), p->bytes_read);
   nir_def *value = nir_load_global(b, components, bits == 1 ? 32 : bits,
                                    address, .align_mul = 8);

   p->bytes_read += align(components * value->bit_size / 8, 8);
   return bits == 1 ? nir_test_mask(b, value, 1) : value;
}

static void
output(nir_builder *b, nir_def *value)
{
   nir_store_global(b, value->bit_size == 1 ? nir_b2i32(b, value) : value,
                    lane_address(b, OUTPUT_ADDRESS), .align_mul = 8);
}

static nir_shader *
finish(struct probe *p)
{
   nir_shader_gather_info(p->b.shader, p->b.impl);

   /* Or the store would bring a depth write, which a driver must lower */
   if (p->b.shader->info.stage == MESA_SHADER_FRAGMENT)
      p->b.shader->info.fs.early_fragment_tests = true;

   nir_validate_shader(p->b.shader, "a probe");
   return p->b.shader;
}

struct agx_shader_key
probe_key(const nir_shader *nir)
{
   return (struct agx_shader_key){
      .dev.needs_g13x_coherency = U_TRISTATE_NO,
      .reserved_preamble = 8,
      .has_scratch = true,
      .promote_constants = true,

      /* Mesa's back end encodes this only with its image's state promoted. */
      .promote_textures = strstr(nir->info.name, "store_block") != NULL,
      .is_helper = strstr(nir->info.name, "helper_") &&
                   nir->info.stage == MESA_SHADER_COMPUTE,
      .no_stop = !strcmp(nir->info.name, "export_agx"),
   };
}

/* Arithmetic */

static bool
allows_size(nir_alu_type type, unsigned bits)
{
   if (nir_alu_type_get_type_size(type))
      return true;

   switch (nir_alu_type_get_base_type(type)) {
   case nir_type_float:
      return bits >= 16;
   case nir_type_bool:
      return bits < 64;
   default:
      return bits > 1;
   }
}

static bool
has_form(nir_op op, unsigned bits)
{
   const nir_op_info *info = &nir_op_infos[op];
   bool open = false, allowed = allows_size(info->output_type, bits);

   /* The builder could not tell how many components the result has. */
   if (!info->output_size && info->input_sizes[0])
      return false;

   /* NIR's validator allows less than these opcodes' types do. */
   if ((op == nir_op_ufind_msb || op == nir_op_ufind_msb_rev) && bits < 32)
      return false;

   for (unsigned i = 0; i < info->num_inputs; ++i) {
      open |= !nir_alu_type_get_type_size(info->input_types[i]);
      allowed &= allows_size(info->input_types[i], bits);
   }

   if (bits == 1 &&
       (op == nir_op_iand || op == nir_op_ior || op == nir_op_ixor ||
        op == nir_op_inot || op == nir_op_ieq || op == nir_op_ine ||
        op == nir_op_bcsel))
      return true;

   return allowed && (open || bits == 32);
}

/* Some operands are constant, or small, by the opcode's definition. */
static nir_def *
alu_operand(struct probe *p, nir_op op, unsigned index, unsigned bits)
{
   const nir_op_info *info = &nir_op_infos[op];
   unsigned own_bits = nir_alu_type_get_type_size(info->input_types[index]);

   if (own_bits)
      bits = own_bits;

   bool last = index + 1 == info->num_inputs;
   if (last && (!strncmp(info->name, "extract_", 8) ||
                !strncmp(info->name, "insert_", 7)))
      return nir_imm_intN_t(&p->b, 0, bits);

   if (last && (op == nir_op_extr_agx || op == nir_op_imadshl_agx ||
                op == nir_op_imsubshl_agx || op == nir_op_ilea_agx ||
                op == nir_op_ulea_agx))
      return nir_imm_intN_t(&p->b, 3, bits);

   /* NIR evaluates an overflow of this as zero. */
   if (op == nir_op_ldexp) {
      nir_def *small = nir_ishr_imm(&p->b, input(p, 1, 32), 28);
      return last ? small : nir_i2fN(&p->b, small, bits);
   }

   nir_def *value = input(p, MAX2(info->input_sizes[index], 1), bits);

   /* Other values are undefined. */
   if (nir_alu_type_get_base_type(info->input_types[index]) == nir_type_bool &&
       bits > 1)
      return nir_ishr_imm(&p->b, value, bits - 1);
   if ((op == nir_op_bitfield_insert && index >= 2) ||
       (op == nir_op_bounds_agx && index >= 1))
      return nir_iand_imm(&p->b, value, 3);

   return value;
}

nir_shader *
probe_alu(nir_op op, unsigned bits)
{
   if (!has_form(op, bits))
      return NULL;

   struct probe p = begin(MESA_SHADER_COMPUTE, nir_op_infos[op].name);
   nir_def *operands[NIR_MAX_VEC_COMPONENTS];

   for (unsigned i = 0; i < nir_op_infos[op].num_inputs; ++i)
      operands[i] = alu_operand(&p, op, i, bits);

   output(&p.b, nir_build_alu_src_arr(&p.b, op, operands));
   return finish(&p);
}

/* Single components outlive their vectors, and leave gaps too small for the
 * next ones.
 */
nir_shader *
probe_fragmentation(void)
{
   struct probe p = begin(MESA_SHADER_COMPUTE, "fragmentation");
   nir_def *kept[12];

   for (unsigned i = 0; i < ARRAY_SIZE(kept); ++i) {
      nir_def *vector = input(&p, 4, 32);

      kept[i] = nir_channel(&p.b, vector, 1 + i % 3);
      nir_store_global(&p.b, vector, lane_address(&p.b, OUTPUT_ADDRESS),
                       .access = ACCESS_VOLATILE);
   }

   for (unsigned i = 0; i < ARRAY_SIZE(kept); ++i) {
      nir_store_global(&p.b, kept[i], lane_address(&p.b, OUTPUT_ADDRESS),
                       .access = ACCESS_VOLATILE);
   }

   return finish(&p);
}

/* Intrinsics */

/* A letter for each source: a (an address), w (32 bits), h (16 bits), b (a
 * Boolean), o (a small offset), p (barycentrics), i (an image), u (an image
 * that is the same in all threads) or 0.
 */
struct recipe {
   const char *sources;
   mesa_shader_stage stage;

   /* Of the result. 0 is 32, or the only size that it can have. */
   unsigned bits;
};

#define CS MESA_SHADER_COMPUTE
#define FS MESA_SHADER_FRAGMENT
#define VS MESA_SHADER_VERTEX
#define ES MESA_SHADER_TESS_EVAL

#define RECIPE(name, ...) [nir_intrinsic_##name] = {__VA_ARGS__}

static const struct recipe recipes[nir_num_intrinsics] = {
   RECIPE(ballot, "b", CS),
   RECIPE(barrier, "", CS),
   RECIPE(begin_invocation_interlock, "", FS),
   RECIPE(bindless_image_load, "iwhh", CS),
   RECIPE(bindless_image_sparse_load, "iwhh", CS),
   RECIPE(bindless_image_store, "iwhwh", CS),
   RECIPE(bindless_image_store_block_agx, "uww", CS),
   RECIPE(ddx, "w", FS),
   RECIPE(ddx_coarse, "w", FS),
   RECIPE(ddx_fine, "w", FS),
   RECIPE(ddy, "w", FS),
   RECIPE(ddy_coarse, "w", FS),
   RECIPE(ddy_fine, "w", FS),
   RECIPE(doorbell_agx, "0", CS),
   RECIPE(exclusive_scan, "w", CS),
   RECIPE(export_agx, "w", VS),
   RECIPE(fence_helper_exit_agx, "", CS),
   RECIPE(fence_mem_to_tex_agx, "", CS),
   RECIPE(fence_pbe_to_tex_agx, "", CS),
   RECIPE(fence_pbe_to_tex_pixel_agx, "", FS),
   RECIPE(global_atomic_agx, "aww", CS),
   RECIPE(global_atomic_swap_agx, "awww", CS),
   RECIPE(image_load, "hwhh", CS),
   RECIPE(image_sparse_load, "hwhh", CS),
   RECIPE(image_store, "hwhwh", CS),
   RECIPE(image_store_block_agx, "hww", CS),
   RECIPE(load_active_subgroup_count_agx, "", CS),
   RECIPE(load_active_subgroup_invocation_agx, "", CS),
   RECIPE(load_agx, "aw", CS),
   RECIPE(load_back_face_agx, "", FS, 1),
   RECIPE(load_coefficients_agx, "0", FS),
   RECIPE(load_constant_agx, "aw", CS),
   RECIPE(load_core_id, "", CS),
   RECIPE(load_exported_agx, "", VS),
   RECIPE(load_frag_coord_w, "", FS),
   RECIPE(load_frag_coord_z, "", FS),
   RECIPE(load_front_face, "", FS, 1),
   RECIPE(load_global_invocation_id, "", CS),
   RECIPE(load_helper_arg_hi_agx, "", CS),
   RECIPE(load_helper_arg_lo_agx, "", CS),
   RECIPE(load_helper_invocation, "", FS, 1),
   RECIPE(load_helper_op_id_agx, "", CS),
   RECIPE(load_instance_id, "", VS),
   RECIPE(load_interpolated_input, "p0", FS),
   RECIPE(load_layer_id, "", FS),
   RECIPE(load_local_invocation_id, "", CS),
   RECIPE(load_local_invocation_index, "", CS),
   RECIPE(load_local_pixel_agx, "h", FS),
   RECIPE(load_pixel_coord, "", FS),
   RECIPE(load_preamble, "", CS),
   RECIPE(load_primitive_id, "", ES),
   RECIPE(load_sample_mask, "", FS),
   RECIPE(load_sample_mask_in, "", FS),
   RECIPE(load_samples_log2_agx, "", FS),
   RECIPE(load_scratch, "o", CS),
   RECIPE(load_shared, "o", CS),
   RECIPE(load_subgroup_id, "", CS),
   RECIPE(load_subgroup_invocation, "", CS),
   RECIPE(load_tess_coord_xy, "", ES),
   RECIPE(load_vertex_id, "", VS),
   RECIPE(load_vertex_id_zero_base, "", CS),
   RECIPE(load_workgroup_id, "", CS),
   RECIPE(load_workgroup_size, "", CS),
   RECIPE(quad_ballot_agx, "b", CS, 16),
   RECIPE(quad_broadcast, "w0", CS),
   RECIPE(quad_swap_diagonal, "w", CS),
   RECIPE(quad_swap_horizontal, "w", CS),
   RECIPE(quad_swap_vertical, "w", CS),
   RECIPE(read_invocation, "w0", CS),
   RECIPE(reduce, "w", CS),
   RECIPE(sample_mask_agx, "hh", FS),
   RECIPE(shared_atomic, "ow", CS),
   RECIPE(shared_atomic_swap, "oww", CS),
   RECIPE(stack_map_agx, "0w", CS),
   RECIPE(stack_unmap_agx, "0", CS),
   RECIPE(store_agx, "waw", CS),
   RECIPE(store_local_pixel_agx, "whh", FS),
   RECIPE(store_scratch, "wo", CS),
   RECIPE(store_shared, "wo", CS),
   RECIPE(store_uvs_agx, "wh", VS),
   RECIPE(store_zs_agx, "hwh", FS),
};

static nir_def *
make_source(struct probe *p, char kind, unsigned components)
{
   nir_builder *b = &p->b;

   switch (kind) {
   case 'a':
      return nir_load_preamble(b, 1, 64, .base = OUTPUT_ADDRESS);
   case 'w':
      return input(p, components, 32);
   case 'h':
      return input(p, components, 16);
   case 'b':
      return input(p, components, 1);
   case 'o':
      return nir_iand_imm(b, input(p, 1, 32), 0x3c);
   case 'i':
      return nir_bindless_image_agx(b, input(p, 1, 32));
   case 'u':
      return nir_bindless_image_agx(b, nir_imm_int(b, 24));
   case 'p':
      return nir_load_barycentric_pixel(b, 32,
                                        .interp_mode = INTERP_MODE_SMOOTH);
   default:
      return nir_imm_int(b, 0);
   }
}

static void
set_indices(nir_intrinsic_instr *intr)
{
#define SET(index, ...)                                                        \
   if (nir_intrinsic_has_##index(intr))                                        \
   nir_intrinsic_set_##index(intr, __VA_ARGS__)

   bool swaps = strstr(nir_intrinsic_infos[intr->intrinsic].name, "_swap");

   SET(align_mul, 4);
   SET(atomic_op, swaps ? nir_atomic_op_cmpxchg : nir_atomic_op_iadd);
   SET(dest_type, nir_type_uint32);
   SET(execution_scope, SCOPE_WORKGROUP);
   SET(format, PIPE_FORMAT_R32_UINT);
   SET(image_dim, GLSL_SAMPLER_DIM_2D);
   SET(interp_mode, INTERP_MODE_SMOOTH);
   SET(io_semantics,
       (nir_io_semantics){.location = VARYING_SLOT_VAR0, .num_slots = 1});
   SET(reduction_op, nir_op_iadd);
   SET(src_type, nir_type_uint32);
   SET(write_mask, nir_component_mask(intr->num_components));

#undef SET

   if (intr->intrinsic == nir_intrinsic_load_interpolated_input)
      nir_intrinsic_set_dest_type(intr, nir_type_float32);
   else if (intr->intrinsic == nir_intrinsic_bindless_image_store_block_agx)
      nir_intrinsic_set_explicit_coord(intr, true);
   else if (intr->intrinsic == nir_intrinsic_store_zs_agx)
      nir_intrinsic_set_base(intr, 3);
   else if (intr->intrinsic == nir_intrinsic_export_agx ||
            intr->intrinsic == nir_intrinsic_load_exported_agx)
      nir_intrinsic_set_base(intr, 16);
}

static nir_intrinsic_instr *
create_intrinsic(nir_builder *b, nir_intrinsic_op op, unsigned components,
                 unsigned bits)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   nir_intrinsic_instr *intr = nir_intrinsic_instr_create(b->shader, op);

   bool open = info->has_dest && !info->dest_components;
   for (unsigned i = 0; i < info->num_srcs; ++i)
      open |= !info->src_components[i];

   intr->num_components = open ? components : 0;
   set_indices(intr);

   if (util_is_power_of_two_nonzero(info->dest_bit_sizes))
      bits = info->dest_bit_sizes;

   if (info->has_dest) {
      nir_def_init(&intr->instr, &intr->def,
                   nir_intrinsic_dest_components(intr), bits);
   }

   return intr;
}

/* These only describe a source of another instruction. */
static bool
use_descriptor(struct probe *p, nir_intrinsic_op op)
{
   nir_builder *b = &p->b;
   nir_def *barycentrics;

   switch (op) {
   case nir_intrinsic_bindless_image_agx:
   case nir_intrinsic_bindless_sampler_agx: {
      nir_tex_instr *tex = nir_tex_instr_create(b->shader, 3);

      tex->op = nir_texop_tex;
      tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
      tex->dest_type = nir_type_float32;
      tex->coord_components = 2;
      tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_backend1, input(p, 2, 32));
      tex->src[1] = nir_tex_src_for_ssa(nir_tex_src_texture_handle,
                                        make_source(p, 'i', 1));
      tex->src[2] = nir_tex_src_for_ssa(
         nir_tex_src_sampler_handle,
         nir_bindless_sampler_agx(b, input(p, 1, 32), input(p, 1, 16)));
      nir_def_init(&tex->instr, &tex->def, 4, 32);
      nir_builder_instr_insert(b, &tex->instr);
      output(b, &tex->def);
      return true;
   }
   case nir_intrinsic_load_barycentric_pixel:
      barycentrics = make_source(p, 'p', 2);
      break;
   case nir_intrinsic_load_barycentric_centroid:
      barycentrics = nir_load_barycentric_centroid(b, 32);
      break;
   case nir_intrinsic_load_barycentric_at_sample:
      barycentrics = nir_load_barycentric_at_sample(b, 32, input(p, 1, 32));
      break;
   default:
      return false;
   }

   output(b,
          nir_load_interpolated_input(
             b, 2, 32, barycentrics, nir_imm_int(b, 0),
             .io_semantics = {.location = VARYING_SLOT_VAR0, .num_slots = 1}));
   return true;
}

static nir_shader *
probe_descriptor(nir_intrinsic_op op)
{
   struct probe p = begin(FS, nir_intrinsic_infos[op].name);

   if (use_descriptor(&p, op))
      return finish(&p);

   ralloc_free(p.b.shader);
   return NULL;
}

static unsigned
data_components(nir_intrinsic_op op)
{
   const char *name = nir_intrinsic_infos[op].name;

   if (strstr(name, "sparse_load"))
      return 5;

   return strstr(name, "image_") ? 4 : 1;
}

static nir_shader *
follow_recipe(nir_intrinsic_op op, const struct recipe *recipe)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   struct probe p = begin(recipe->stage, info->name);
   nir_intrinsic_instr *intr = create_intrinsic(
      &p.b, op, data_components(op), recipe->bits ? recipe->bits : 32);

   assert(strlen(recipe->sources) == info->num_srcs);
   for (unsigned i = 0; i < info->num_srcs; ++i) {
      unsigned open =
         op == nir_intrinsic_bindless_image_store_block_agx ? 2 : 1;
      unsigned components = info->src_components[i] < 0
                               ? open
                               : nir_intrinsic_src_components(intr, i);

      intr->src[i] =
         nir_src_for_ssa(make_source(&p, recipe->sources[i], components));
   }

   nir_builder_instr_insert(&p.b, &intr->instr);
   if (info->has_dest)
      output(&p.b, &intr->def);

   p.b.shader->scratch_size = 64;
   if (recipe->stage == CS)
      p.b.shader->info.shared_size = 64;

   return finish(&p);
}

nir_shader *
probe_intrinsic(nir_intrinsic_op op)
{
   return recipes[op].sources ? follow_recipe(op, &recipes[op])
                              : probe_descriptor(op);
}

nir_shader *
guess_intrinsic(nir_intrinsic_op op, bool fragment)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   char sources[NIR_INTRINSIC_MAX_INPUTS + 1] = "";
   struct recipe recipe = {sources, fragment ? FS : CS};

   if (recipes[op].sources)
      return NULL;

   memset(sources, 'w', info->num_srcs);
   if (info->num_srcs > !info->has_dest && strstr(info->name, "global"))
      sources[!info->has_dest] = 'a';

   if (op == nir_intrinsic_ro_to_rw_poly)
      sources[0] = 'a';

   if (info->dest_bit_sizes & 1)
      recipe.bits = 1;
   else if (strstr(info->name, "_address") || op == nir_intrinsic_ro_to_rw_poly)
      recipe.bits = 64;

   return follow_recipe(op, &recipe);
}

/* Subgroup operations */

static nir_def *
subgroup_index(struct probe *p, nir_intrinsic_op op)
{
   nir_builder *b = &p->b;

   if (op == nir_intrinsic_quad_broadcast)
      return nir_imm_int(b, 2);

   /* These need the same index in all lanes. */
   if (op == nir_intrinsic_read_invocation || op == nir_intrinsic_rotate)
      return nir_load_subgroup_id(b);

   return nir_iand_imm(b, input(p, 1, 32), 31);
}

nir_shader *
probe_subgroup(nir_intrinsic_op op, unsigned bits, nir_op reduction,
               unsigned cluster, bool divergent)
{
   const nir_intrinsic_info *info = &nir_intrinsic_infos[op];
   struct probe p = begin(CS, info->name);
   bool compares = op == nir_intrinsic_vote_ieq || op == nir_intrinsic_vote_feq;
   nir_intrinsic_instr *intr =
      create_intrinsic(&p.b, op, 1, compares ? 1 : bits);

   if (nir_intrinsic_has_reduction_op(intr))
      nir_intrinsic_set_reduction_op(intr, reduction);
   if (nir_intrinsic_has_cluster_size(intr))
      nir_intrinsic_set_cluster_size(intr, cluster);

   if (divergent)
      nir_push_if(&p.b, input(&p, 1, 1));

   if (info->num_srcs > 0) {
      nir_def *data = input(&p, 1, bits);

      /* The second subgroup's lanes agree. */
      if (compares) {
         data = nir_bcsel(&p.b, nir_i2b(&p.b, nir_load_subgroup_id(&p.b)),
                          nir_imm_zero(&p.b, 1, bits), data);
      }

      intr->src[0] = nir_src_for_ssa(data);
   }

   if (info->num_srcs > 1)
      intr->src[1] = nir_src_for_ssa(subgroup_index(&p, op));

   nir_builder_instr_insert(&p.b, &intr->instr);
   output(&p.b, &intr->def);

   if (divergent)
      nir_pop_if(&p.b, NULL);

   return finish(&p);
}
