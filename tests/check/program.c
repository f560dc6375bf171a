/* SPDX-License-Identifier: MIT */

#include "program.h"

#define EDGE_ADDRESS   0x2000000000ull
#define OUTPUT_ADDRESS 0x3000000000ull

/* Room for 1,024 threads' vectors */
#define THREAD_STRIDE 32
#define BUFFER_STRIDE (1024 * THREAD_STRIDE)

/* clang-format off */
static const struct edges {
   uint64_t int8[EDGE_COUNT], int16[EDGE_COUNT], int32[EDGE_COUNT];
   uint64_t int64[EDGE_COUNT], float16[EDGE_COUNT], float32[EDGE_COUNT];
} edges = {
   .int8 = {
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 0x55, 100,
      0x7e, 0x7f, 0x80, 0x81, 0xaa, 0xc0, 0xe0, 0xf0, 0xf8, 0xfd, 0xfe, 0xff,
   },
   .int16 = {
      0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 127, 128, 255, 256, 257, 2049,
      0x3fff, 0x4000, 0x5a3c, 0x7ffe, 0x7fff, 0x8000, 0x8001, 0xc3a5, 0xff00,
      0xff80, 0xfff0, 0xfffe, 0xffff,
   },
   .int32 = {
      0, 1, 2, 3, 4, 5, 8, 15, 16, 24, 31, 32, 33, 63, 64, 128, 255, 256, 0x7fff,
      0x8000, 0xffff, 0x10000, 0x1000001, 0x5a3c9617, 0x7fffffff, 0x80000000,
      0x80000001, 0xffff0000, 0xffff8000, 0xffffff00, 0xfffffffe, 0xffffffff,
   },
   .int64 = {
      0, 1, 2, 3, 4, 7, 16, 31, 32, 33, 63, 64, 255, 0xffff, 0x10000, 0x7fffffff,
      0x80000000, 0xffffffff, 0x100000000, 0x100000001, 0x1ffffffff,
      0x20000010000001, 0x5a3c96170badf00d, 0x7fffffffffffffff,
      0x8000000000000000, 0x8000000000000001, 0xffffffff00000000,
      0xffffffff7fffffff, 0xffffffff80000000, 0xffffffffffff0000,
      0xfffffffffffffffe, 0xffffffffffffffff,
   },
   /* Zeros, denormals, the ends of the normals, ties, infinities and NaNs */
   .float16 = {
      0x0000, 0x8000, 0x0001, 0x83ff, 0x0400, 0x8400, 0x2400, 0x3555, 0x3800,
      0xb800, 0x3bff, 0x3c00, 0xbc00, 0x3c01, 0x3e00, 0xbe00, 0x4000, 0xc000,
      0x4100, 0x4248, 0x4fc0, 0x57f8, 0xd800, 0x5bfc, 0x63ff, 0x7801, 0x7bff,
      0xfbff, 0x7c00, 0xfc00, 0x7e00, 0xfe01,
   },
   .float32 = {
      0x00000000, 0x80000000, 0x00000001, 0x807fffff, 0x00800000, 0x80800000,
      0x33000001, 0x387fc000, 0x3eaaaaab, 0x3f000000, 0xbf000000, 0x3f7fffff,
      0x3f800000, 0xbf800000, 0x3f801000, 0x3fc00000, 0x40000000, 0xc0200000,
      0x40490fdb, 0x41f80000, 0x437f8000, 0xc7000000, 0x477ff000, 0x4afffffd,
      0x4effffff, 0xcf000000, 0x4f7fffff, 0x7f7fffff, 0x7f800000, 0xff800000,
      0x7fc00000, 0xffc00001,
   },
};
/* clang-format on */

static const struct agxc_check_buffer edge_buffer = {EDGE_ADDRESS, &edges,
                                                     sizeof(edges)};

static const uint64_t *
edges_of(nir_alu_type type)
{
   bool is_float = nir_alu_type_get_base_type(type) == nir_type_float;

   switch (nir_alu_type_get_type_size(type)) {
   case 16:
      return is_float ? edges.float16 : edges.int16;
   case 32:
      return is_float ? edges.float32 : edges.int32;
   case 64:
      return edges.int64;
   default:
      return edges.int8;
   }
}

uint64_t
edge_value(nir_alu_type type, unsigned index)
{
   return edges_of(type)[index % EDGE_COUNT] &
          BITFIELD64_MASK(nir_alu_type_get_type_size(type));
}

struct program
begin_graphics(mesa_shader_stage stage)
{
   struct program p = {
      .b = nir_builder_init_simple_shader(stage, &agx_nir_options, "test"),
      .key = {.dev.needs_g13x_coherency = U_TRISTATE_NO,
              .reserved_preamble = 16,
              .has_scratch = true,
              .promote_constants = true},
   };

   p.b.fp_math_ctrl = nir_fp_no_fast_math;
   p.b.shader->info.internal = false;
   p.b.shader->info.io_lowered = true;
   p.b.shader->info.float_controls_execution_mode =
      FLOAT_CONTROLS_DENORM_FLUSH_TO_ZERO_FP32 |
      FLOAT_CONTROLS_DENORM_PRESERVE_FP16;
   return p;
}

struct program
begin_compute(unsigned threads)
{
   struct program p = begin_graphics(MESA_SHADER_COMPUTE);
   shader_info *info = &p.b.shader->info;

   info->io_lowered = false;
   info->workgroup_size[0] = threads;
   info->workgroup_size[1] = info->workgroup_size[2] = 1;
   return p;
}

nir_def *
thread_index(struct program *p)
{
   return p->b.shader->info.stage == MESA_SHADER_COMPUTE
             ? nir_load_local_invocation_index(&p->b)
             : nir_load_subgroup_invocation(&p->b);
}

static nir_def *
own_element(struct program *p, nir_def *base, unsigned buffer)
{
   nir_builder *b = &p->b;
   nir_def *offset = nir_imul_imm(b, thread_index(p), THREAD_STRIDE);

   base = nir_iadd_imm(b, base, (uint64_t)buffer * BUFFER_STRIDE);
   return nir_iadd(b, base, nir_u2u64(b, offset));
}

nir_def *
seeded_input(struct program *p, unsigned components, unsigned bit_size)
{
   nir_def *base = nir_load_preamble(&p->b, 1, 64, .base = 0);

   return nir_load_global_constant(&p->b, components, bit_size,
                                   own_element(p, base, p->inputs++),
                                   .align_mul = 16);
}

static nir_def *
load_edge(nir_builder *b, nir_alu_type type, nir_def *index)
{
   unsigned size = nir_alu_type_get_type_size(type);
   nir_def *offset = nir_ishl_imm(b, nir_iand_imm(b, index, EDGE_COUNT - 1), 3);

   uint64_t table = (const char *)edges_of(type) - (const char *)&edges;
   nir_def *address =
      nir_iadd_imm(b, nir_u2u64(b, offset), EDGE_ADDRESS + table);
   nir_def *value =
      nir_load_global_constant(b, 1, MAX2(size, 8), address, .align_mul = 8);

   return size == 1 ? nir_test_mask(b, value, 1) : value;
}

nir_def *
edge_input(struct program *p, nir_alu_type type)
{
   nir_builder *b = &p->b;
   unsigned n = p->inputs++ % EDGE_COUNT;

   /* From one input to the next, a lane moves by its SIMD group's number. */
   nir_def *thread = thread_index(p);
   nir_def *group = nir_iadd_imm(b, nir_ushr_imm(b, thread, 5), p->rotation);

   return load_edge(b, type, nir_iadd(b, thread, nir_imul_imm(b, group, n)));
}

nir_def *
edge_uniform(struct program *p, nir_alu_type type, unsigned index)
{
   return load_edge(&p->b, type, nir_imm_int(&p->b, (int)index));
}

void
output(struct program *p, nir_def *value)
{
   nir_builder *b = &p->b;
   nir_def *base = nir_imm_int64(b, OUTPUT_ADDRESS);

   if (value->bit_size == 1)
      value = nir_b2i32(b, value);

   b->shader->info.writes_memory = true;
   nir_store_global(b, value, own_element(p, base, p->outputs++),
                    .align_mul = 16);
}

nir_def *
sample_texture(struct program *p, unsigned texture, nir_def *coords,
               nir_def *level)
{
   nir_tex_instr *tex = nir_tex_instr_create(p->b.shader, 3);

   tex->op = nir_texop_txl;
   tex->sampler_dim = GLSL_SAMPLER_DIM_2D;
   tex->dest_type = nir_type_float32;
   tex->coord_components = 2;
   tex->texture_index = texture;
   tex->src[0] = nir_tex_src_for_ssa(nir_tex_src_backend1, coords);
   tex->src[1] = nir_tex_src_for_ssa(nir_tex_src_lod, level);
   tex->src[2] = nir_tex_src_for_ssa(nir_tex_src_sampler_handle,
                                     nir_imm_intN_t(&p->b, 1, 16));

   nir_def_init(&tex->instr, &tex->def, 4, 32);
   nir_builder_instr_insert(&p->b, &tex->instr);
   return &tex->def;
}

nir_def *
interpolate(struct program *p, gl_varying_slot slot, unsigned components,
            enum glsl_interp_mode mode)
{
   nir_builder *b = &p->b;
   nir_def *where = nir_load_barycentric_pixel(b, 32, .interp_mode = mode);

   return nir_load_interpolated_input(
      b, components, 32, where, nir_imm_int(b, 0),
      .dest_type = nir_type_float32,
      .io_semantics = {.location = slot, .num_slots = 1});
}

void
store_tile(struct program *p, unsigned offset, nir_def *colour)
{
   nir_builder *b = &p->b;

   nir_store_local_pixel_agx(
      b, colour, nir_imm_intN_t(b, 0xff, 16), nir_undef(b, 2, 16),
      .base = offset, .write_mask = BITFIELD_MASK(colour->num_components),
      .format = PIPE_FORMAT_R32_UINT);
}

nir_variable *
variable(struct program *p, nir_def *initial)
{
   enum glsl_base_type type = initial->bit_size == 1    ? GLSL_TYPE_BOOL
                              : initial->bit_size == 8  ? GLSL_TYPE_UINT8
                              : initial->bit_size == 16 ? GLSL_TYPE_UINT16
                              : initial->bit_size == 32 ? GLSL_TYPE_UINT
                                                        : GLSL_TYPE_UINT64;

   nir_variable *var = nir_local_variable_create(
      p->b.impl, glsl_vector_type(type, initial->num_components), NULL);

   nir_store_var(&p->b, var, initial, ~0u);
   return var;
}

nir_def *
begin_loop(struct program *p, nir_def *count)
{
   nir_builder *b = &p->b;
   nir_variable *counter = variable(p, nir_imm_int(b, 0));

   nir_push_loop(b);
   nir_def *i = nir_load_var(b, counter);
   nir_break_if(b, nir_uge(b, i, count));
   nir_store_var(b, counter, nir_iadd_imm(b, i, 1), 1);
   return i;
}

struct agxc_checker *
checker_for(const struct program *p)
{
   struct agxc_check_options options = {
      .seeds = p->seeds,
      .buffers = &edge_buffer,
      .buffer_count = 1,
   };

   nir_validate_shader(p->b.shader, "as the test built it");
   return agxc_checker_create(p->b.shader, &options);
}

static enum agxc_verdict
check_with(struct agxc_checker *checker, const struct program *p,
           const struct agxc_options *options, struct agxc_check_result *result)
{
   struct agxc_error error;
   struct subject *subject =
      compile_subject(p->b.shader, p->b.shader, &p->key, OURS, options, &error);

   if (!subject) {
      snprintf(result->message, sizeof(result->message), "%s", error.message);
      return AGXC_VERDICT_HAZARD;
   }

   enum agxc_verdict verdict = check_subject(checker, subject, result);
   ralloc_free(subject);
   return verdict;
}

enum agxc_verdict
check_program(const struct program *p, const struct agxc_options *options,
              struct agxc_check_result *result)
{
   struct agxc_checker *checker = checker_for(p);
   enum agxc_verdict verdict = check_with(checker, p, options, result);

   agxc_checker_destroy(checker);
   return verdict;
}

void
failf(const char *format, ...)
{
   va_list arguments;
   va_start(arguments, format);
   char *message = ralloc_vasprintf(NULL, format, arguments);
   va_end(arguments);

   report_failure(message);
   ralloc_free(message);
}

void
expect_right(struct program *p, const char *format, ...)
{
   static const unsigned budgets[] = {0, 40, 1};

   va_list arguments;
   va_start(arguments, format);
   char *name = ralloc_vasprintf(p->b.shader, format, arguments);
   va_end(arguments);

   struct agxc_checker *checker = checker_for(p);

   for (unsigned i = 0; i < ARRAY_SIZE(budgets); ++i) {
      struct agxc_options options = {.register_budget = budgets[i]};
      struct agxc_check_result result;
      enum agxc_verdict verdict = check_with(checker, p, &options, &result);

      if (verdict != AGXC_VERDICT_PASS) {
         failf("%s, register budget %u: %s: %s", name, budgets[i],
               agxc_verdict_name(verdict), result.message);
         break;
      }
   }

   agxc_checker_destroy(checker);
   ralloc_free(p->b.shader);
}
