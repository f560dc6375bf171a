/* SPDX-License-Identifier: MIT */

/* The check itself. Each test has a shader and a twin that differs from it in
 * one way, and checks the twin's binary against the shader. Upstream compiles
 * them, so that these tests do not depend on our back end.
 */

#include "compiler/nir/nir_builtin_builder.h"
#include "isa/instr.h"
#include "program.h"

typedef struct program (*build_fn)(bool twin);

static void
expect_result(enum agxc_verdict verdict, const struct agxc_check_result *result,
              enum agxc_verdict expected, const char *text)
{
   if (verdict != expected || !strstr(result->message, text)) {
      failf("expected %s with \"%s\", got %s: %s", agxc_verdict_name(expected),
            text, agxc_verdict_name(verdict), result->message);
   }
}

static struct subject *
compile(const struct program *p)
{
   return compile_subject(p->b.shader, p->b.shader, &p->key, UPSTREAM, NULL,
                          NULL);
}

/* The shader's own binary must pass, so that the twin is what is caught. */
static void
expect_twin(build_fn build, enum agxc_verdict expected, const char *text)
{
   struct program original = build(false), twin = build(true);
   struct agxc_checker *checker = checker_for(&original);
   struct agxc_check_result result;

   expect_result(check_subject(checker, compile(&original), &result), &result,
                 AGXC_VERDICT_PASS, "");
   expect_result(check_subject(checker, compile(&twin), &result), &result,
                 expected, text);

   agxc_checker_destroy(checker);
   ralloc_free(original.b.shader);
   ralloc_free(twin.b.shader);
}

#define TWIN_TEST(name, expected, text)                                        \
   static struct program build_##name(bool twin);                              \
   static void name(void)                                                      \
   {                                                                           \
      expect_twin(build_##name, AGXC_VERDICT_##expected, text);                \
   }                                                                           \
   static struct program build_##name(bool twin)

TWIN_TEST(one_wrong_thread_is_named, DIFFERS,
          "seed 0: against the NIR as it came in, thread 37, store to "
          "0x30000004a0: NIR has 0x00000025, the binary 0x00000007")
{
   struct program p = begin_compute(64);
   nir_def *i = thread_index(&p);
   nir_def *is_odd_one = nir_ieq_imm(&p.b, i, twin ? 37 : 99);

   output(&p, nir_bcsel(&p.b, is_odd_one, nir_imm_int(&p.b, 7), i));
   return p;
}

TWIN_TEST(a_missing_store_differs, DIFFERS, "the binary none")
{
   struct program p = begin_compute(32);
   for (unsigned i = twin; i < 2; ++i)
      output(&p, thread_index(&p));

   return p;
}

TWIN_TEST(an_extra_store_differs, DIFFERS, "NIR has none")
{
   struct program p = begin_compute(32);
   for (unsigned i = !twin; i < 2; ++i)
      output(&p, thread_index(&p));

   return p;
}

static struct program
sum_of_three(bool reassociate, unsigned fp_math_ctrl, double scale)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *v = seeded_input(&p, 3, 32);
   nir_def *x = nir_channel(b, v, reassociate ? 2 : 0);
   nir_def *z = nir_channel(b, v, reassociate ? 0 : 2);

   b->fp_math_ctrl = fp_math_ctrl;
   nir_def *sum = nir_fadd(b, nir_fadd(b, x, nir_channel(b, v, 1)), z);
   output(&p, nir_fmul_imm(b, sum, scale));
   return p;
}

TWIN_TEST(an_exact_sum_keeps_its_order, DIFFERS, "as it came in")
{
   return sum_of_three(twin, nir_fp_no_fast_math, 3);
}

TWIN_TEST(an_inexact_sum_may_be_reassociated, PASS, "")
{
   return sum_of_three(twin, twin ? nir_fp_no_fast_math : 0, 3);
}

TWIN_TEST(an_inexact_sum_is_still_bounded, DIFFERS, "within")
{
   return sum_of_three(false, 0, twin ? 3.00003 : 3);
}

TWIN_TEST(the_undefined_half_of_a_word_is_free, PASS, "")
{
   struct program p = begin_compute(32);
   nir_def *high = twin ? nir_imm_intN_t(&p.b, 9, 16) : nir_undef(&p.b, 1, 16);

   output(&p, nir_pack_32_2x16_split(&p.b, seeded_input(&p, 1, 16), high));
   return p;
}

TWIN_TEST(the_defined_half_of_a_word_is_not, DIFFERS, "NIR has 0x????")
{
   struct program p = begin_compute(32);
   nir_def *low = nir_iadd_imm(&p.b, seeded_input(&p, 1, 16), twin);

   output(&p, nir_pack_32_2x16_split(&p.b, low, nir_undef(&p.b, 1, 16)));
   return p;
}

static struct program
replace_nan(bool replace, uint32_t bits)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *x = nir_fmul_imm(b, edge_input(&p, nir_type_float32), 3);

   output(&p, replace ? nir_bcsel(b, nir_fisnan(b, x), nir_imm_int(b, bits), x)
                      : x);
   return p;
}

TWIN_TEST(a_nan_may_have_any_payload, PASS, "")
{
   return replace_nan(twin, 0xff812345);
}

TWIN_TEST(a_nan_is_not_an_infinity, DIFFERS, "the binary 0x7f800000")
{
   return replace_nan(twin, 0x7f800000);
}

static struct program
minimum(bool as_select, unsigned fp_math_ctrl, bool flush)
{
   struct program p = begin_compute(1024);
   nir_builder *b = &p.b;
   nir_def *x = edge_input(&p, nir_type_float32);
   nir_def *y = edge_input(&p, nir_type_float32);
   p.seeds = 1;

   if (as_select) {
      nir_def *first = nir_ior(b, nir_flt(b, x, y), nir_fisnan(b, y));
      nir_def *least = nir_bcsel(b, first, x, y);
      output(&p, flush ? nir_fcanonicalize(b, least) : least);
   } else {
      b->fp_math_ctrl = fp_math_ctrl;
      output(&p, nir_fmin(b, x, y));
   }

   return p;
}

#define ANY_ZERO (nir_fp_no_fast_math & ~nir_fp_preserve_signed_zero)

TWIN_TEST(a_minimum_may_take_either_zero, PASS, "")
{
   return minimum(twin, ANY_ZERO, true);
}

TWIN_TEST(a_minimum_that_orders_zeros_may_not, DIFFERS, "NIR has 0x80000000")
{
   return minimum(twin, nir_fp_no_fast_math, true);
}

TWIN_TEST(a_minimum_must_flush_denormals, DIFFERS, "the binary 0x00000001")
{
   return minimum(twin, ANY_ZERO, false);
}

TWIN_TEST(an_index_that_wraps_is_tried, DIFFERS, "store to")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *i = edge_input(&p, nir_type_uint32);
   nir_def *offset = twin ? nir_ishl_imm(b, nir_u2u64(b, i), 2)
                          : nir_u2u64(b, nir_ishl_imm(b, i, 2));
   nir_def *base = nir_load_preamble(b, 1, 64, .base = 4);

   output(&p, nir_load_global(b, 1, 32, nir_iadd(b, base, offset)));
   return p;
}

TWIN_TEST(inputs_get_past_a_bounds_check_and_into_a_loop, DIFFERS, "store to")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *size = nir_load_preamble(b, 1, 32, .base = 4);
   nir_def *mode = nir_load_preamble(b, 1, 32, .base = 6);

   output(&p, size);
   nir_push_if(b, nir_ult(b, thread_index(&p), size));
   nir_push_if(b, nir_ieq_imm(b, mode, 0x51c0ffee));
   nir_def *i = begin_loop(&p, nir_load_preamble(b, 1, 32, .base = 8));
   output(&p, twin ? nir_umin_imm(b, i, 2) : i);
   return p;
}

/* As in piglit's shaders, which show only whether all are as expected */
TWIN_TEST(results_that_are_only_compared_are_seen, DIFFERS, "store to")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *all = nir_imm_true(b);

   for (unsigned i = 0; i < 6; ++i) {
      nir_def *x = seeded_input(&p, 1, 32), *y = seeded_input(&p, 1, 32);
      all =
         nir_iand(b, all, twin && i == 3 ? nir_flt(b, x, y) : nir_feq(b, x, y));
   }

   output(&p, all);
   return p;
}

TWIN_TEST(needless_coherence_differs, DIFFERS, "coherent access")
{
   struct program p = begin_compute(1);
   nir_def *address = nir_load_preamble(&p.b, 1, 64, .base = 4);

   output(&p, nir_load_global(&p.b, 1, 32, address,
                              .access = twin ? ACCESS_COHERENT : 0));
   return p;
}

TWIN_TEST(a_texel_may_exceed_one, DIFFERS, "tile store")
{
   struct program p = begin_graphics(MESA_SHADER_FRAGMENT);
   nir_def *uv = interpolate(&p, VARYING_SLOT_VAR0, 2, INTERP_MODE_SMOOTH);
   nir_def *texel = sample_texture(&p, 0, uv, nir_imm_float16(&p.b, 1));

   store_tile(&p, 0, twin ? nir_fsat(&p.b, texel) : texel);
   return p;
}

TWIN_TEST(a_load_may_not_leave_its_guard, HAZARD, "may fault")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *guard = nir_ult_imm(b, thread_index(&p), 8);
   nir_def *early = twin ? seeded_input(&p, 1, 32) : NULL;

   nir_variable *result = variable(&p, nir_imm_int(b, 0));
   nir_push_if(b, guard);
   nir_store_var(b, result, early ?: seeded_input(&p, 1, 32), 1);
   nir_pop_if(b, NULL);
   output(&p, nir_load_var(b, result));
   return p;
}

static struct program
exchange(bool has_barrier, unsigned distance)
{
   struct program p = begin_compute(64);
   nir_builder *b = &p.b;
   nir_def *i = thread_index(&p);
   nir_def *other = nir_ixor(b, i, nir_imm_int(b, distance));

   b->shader->info.shared_size = 256;
   nir_store_shared(b, nir_imm_int(b, 0), nir_ishl_imm(b, i, 2));
   nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_mem_shared);
   nir_store_shared(b, seeded_input(&p, 1, 32), nir_ishl_imm(b, i, 2));

   if (has_barrier) {
      nir_barrier(b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
                  nir_var_mem_shared);
   }

   output(&p, i);
   output(&p, nir_load_shared(b, 1, 32, nir_ishl_imm(b, other, 2)));
   return p;
}

TWIN_TEST(a_missing_barrier_differs, DIFFERS, "store to")
{
   return exchange(!twin, 32);
}

TWIN_TEST(a_race_may_go_either_way, PASS, "")
{
   return exchange(twin, 32);
}

/* Two workgroups use the same words. The interpreter meets the race at the
 * second one's load, and interleaving shows its store to the first one's.
 */
static void
a_load_before_the_first_race_is_tainted(void)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *offset = nir_u2u64(b, nir_ishl_imm(b, thread_index(&p), 2));
   nir_def *word = nir_iadd_imm(b, offset, 1ull << 40);
   nir_def *before = nir_load_global(b, 1, 32, word);

   nir_store_global(b, nir_imm_int(b, 2), word);
   output(&p, before);

   /* With enough that is defined, the search keeps both workgroups. */
   for (unsigned i = 0; i < 24; ++i)
      output(&p, thread_index(&p));

   struct agxc_check_result result;
   p.seeds = 256;
   struct agxc_checker *checker = checker_for(&p);

   expect_result(check_subject(checker, compile(&p), &result), &result,
                 AGXC_VERDICT_PASS, "");
   agxc_checker_destroy(checker);
   ralloc_free(b->shader);
}

/* Every lane has a zero of either sign, which are equal as floats only. */
TWIN_TEST(a_vote_on_zeros_is_decided, DIFFERS, "NIR has 0x00000001")
{
   struct program p = begin_compute(32);
   nir_def *zero = nir_ishl_imm(&p.b, thread_index(&p), 31);

   output(&p, twin ? nir_vote_ieq(&p.b, 1, zero) : nir_vote_feq(&p.b, 1, zero));
   return p;
}

TWIN_TEST(a_wrong_interpolation_differs, DIFFERS, "tile store 0, component 0")
{
   struct program p = begin_graphics(MESA_SHADER_FRAGMENT);
   store_tile(
      &p, 0,
      interpolate(&p, VARYING_SLOT_VAR0, 4,
                  twin ? INTERP_MODE_NOPERSPECTIVE : INTERP_MODE_SMOOTH));
   return p;
}

static struct program
textured(unsigned texture, double level, double shift)
{
   struct program p = begin_graphics(MESA_SHADER_FRAGMENT);
   nir_builder *b = &p.b;
   nir_def *uv = interpolate(&p, VARYING_SLOT_VAR0, 2, INTERP_MODE_SMOOTH);

   b->fp_math_ctrl = 0;
   nir_def *u = nir_fadd_imm(b, nir_channel(b, uv, 0), shift);
   store_tile(&p, 0,
              sample_texture(&p, texture, nir_vec2(b, u, nir_channel(b, uv, 1)),
                             nir_imm_float16(b, level)));
   return p;
}

TWIN_TEST(a_wrong_texture_differs, DIFFERS, "tile store")
{
   return textured(twin ? 3 : 2, 1, 0.5);
}

TWIN_TEST(a_wrong_level_differs, DIFFERS, "tile store")
{
   return textured(2, twin ? 1.5 : 1, 0.5);
}

TWIN_TEST(an_inexact_coordinate_bounds_its_texel, DIFFERS, "within")
{
   return textured(2, 1, twin ? 0.5001 : 0.5);
}

TWIN_TEST(a_store_may_not_pass_a_discard, DIFFERS, "the binary none")
{
   struct program p = begin_graphics(MESA_SHADER_FRAGMENT);
   nir_builder *b = &p.b;
   nir_def *live = nir_imul_imm(b, nir_iand_imm(b, thread_index(&p), 1), 0xff);

   if (!twin)
      output(&p, live);

   nir_sample_mask_agx(b, nir_imm_intN_t(b, 0xff, 16), nir_u2u16(b, live));

   if (twin)
      output(&p, live);

   return p;
}

TWIN_TEST(a_wrong_export_differs, DIFFERS, "export in r9")
{
   struct program p = begin_graphics(MESA_SHADER_VERTEX);
   nir_def *id = nir_load_vertex_id(&p.b);

   p.key.no_stop = p.key.secondary = true;
   nir_export_agx(&p.b, nir_iadd_imm(&p.b, id, twin), .base = 18);
   return p;
}

static struct program
count_down(unsigned step)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_variable *left = variable(&p, nir_ior_imm(b, thread_index(&p), 1));

   nir_push_loop(b);
   nir_def *n = nir_load_var(b, left);
   output(&p, n);
   nir_break_if(b, nir_ieq_imm(b, n, 0));
   nir_store_var(b, left, nir_iadd_imm(b, n, -(int64_t)step), 1);
   return p;
}

TWIN_TEST(a_binary_that_never_ends_differs, DIFFERS, "the binary does not")
{
   return count_down(twin ? 2 : 1);
}

static void
expect_alone(struct program p, enum agxc_verdict expected, const char *text)
{
   struct agxc_checker *checker = checker_for(&p);
   struct agxc_check_result result;

   expect_result(check_subject(checker, compile(&p), &result), &result,
                 expected, text);
   agxc_checker_destroy(checker);
   ralloc_free(p.b.shader);
}

static void
the_step_limit_is_inconclusive(void)
{
   struct program p = count_down(2);
   p.seeds = 1;
   expect_alone(p, AGXC_VERDICT_INCONCLUSIVE, "step limit");
}

/* It takes more steps than a run that is not known to end may have. */
static void
a_long_counted_loop_runs_to_its_end(void)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_variable *trips = variable(&p, nir_imm_int(b, 0));
   nir_variable *sum = variable(&p, thread_index(&p));

   nir_push_loop(b);
   nir_def *n = nir_load_var(b, trips);
   nir_break_if(b, nir_uge_imm(b, n, 1 << 18));
   nir_store_var(b, sum, nir_ixor(b, nir_load_var(b, sum), nir_imul(b, n, n)),
                 1);
   nir_store_var(b, trips, nir_iadd_imm(b, n, 1), 1);
   nir_pop_loop(b, NULL);
   output(&p, nir_load_var(b, sum));

   p.seeds = 1;
   expect_alone(p, AGXC_VERDICT_PASS, "");
}

static void
a_store_that_converts_is_inconclusive(void)
{
   struct program p = begin_compute(32);

   nir_store_agx(&p.b, seeded_input(&p, 4, 32), nir_imm_int64(&p.b, 1ull << 36),
                 thread_index(&p), .format = PIPE_FORMAT_R10G10B10A2_UNORM);
   expect_alone(p, AGXC_VERDICT_INCONCLUSIVE, "converts its format");
}

static void
no_effect_is_no_pass(void)
{
   expect_alone(begin_compute(32), AGXC_VERDICT_NO_EFFECT, "inconclusive");
}

static void
an_undefined_effect_is_inconclusive(void)
{
   struct program p = begin_compute(32);
   nir_def *huge = nir_fadd_imm(&p.b, nir_u2f32(&p.b, thread_index(&p)), 1e20);

   output(&p, nir_f2i32(&p.b, huge));
   expect_alone(p, AGXC_VERDICT_INCONCLUSIVE, "no effect has a defined value");
}

static void
coverage_leaves_out_what_never_runs(void)
{
   struct program p = begin_compute(32);
   nir_def *i = thread_index(&p);

   output(&p, i);
   nir_push_if(&p.b, nir_ieq_imm(&p.b, nir_imul(&p.b, i, i), 7));
   for (unsigned n = 0; n < 20; ++n)
      output(&p, nir_iadd_imm(&p.b, i, n));

   struct agxc_checker *checker = checker_for(&p);
   struct agxc_check_result result;
   expect_result(check_subject(checker, compile(&p), &result), &result,
                 AGXC_VERDICT_PASS, "");

   if (result.instrs_run < 4 || result.instrs - result.instrs_run < 20)
      failf("%u of %u instructions ran", result.instrs_run, result.instrs);

   agxc_checker_destroy(checker);
   ralloc_free(p.b.shader);
}

/* Flips bits of the payload, or else of the immediate, in each instruction with
 * the opcode.
 */
static void
expect_change(struct program p, enum agxc_verdict before, enum agxc_op op,
              union agxc_payload payload, uint32_t immediate,
              enum agxc_verdict expected, const char *text)
{
   struct agxc_checker *checker = checker_for(&p);
   struct subject *subject = compile(&p);
   const struct agx_shader_info *info = &subject->part.info;
   uint8_t *code = (uint8_t *)subject->part.binary + info->main_offset;
   struct agxc_check_result result;
   struct agxc_error error;

   expect_result(check_subject(checker, subject, &result), &result, before, "");

   for (unsigned at = 0, length = 1; length && at < info->main_size;
        at += length) {
      struct agxc_isa_instr instr;
      length = agxc_isa_decode(code + at, info->main_size - at, &instr, &error);

      /* Of the immediates, only those that go to r0h */
      if (length && instr.op == op && (!immediate || instr.dest.value == 1)) {
         instr.payload.bits ^= payload.bits;
         instr.src[0].value ^= immediate;
         agxc_isa_encode(&instr, code + at, &error);
      }
   }

   expect_result(check_subject(checker, subject, &result), &result, expected,
                 text);
   agxc_checker_destroy(checker);
   ralloc_free(p.b.shader);
}

static void
a_wait_for_the_wrong_slot_is_a_hazard(void)
{
   expect_change(sum_of_three(false, 0, 3), AGXC_VERDICT_PASS, AGXC_OP_WAIT,
                 (union agxc_payload){.wait.slot = 1}, 0, AGXC_VERDICT_HAZARD,
                 "wait");
}

static void
a_hazard_is_found_when_the_interpreter_gives_up(void)
{
   struct program p = begin_compute(32);
   nir_def *value = seeded_input(&p, 1, 32);

   p.seeds = 1;
   output(&p, value);
   nir_store_agx(&p.b, nir_replicate(&p.b, value, 4),
                 nir_imm_int64(&p.b, 1ull << 36), thread_index(&p),
                 .format = PIPE_FORMAT_R10G10B10A2_UNORM);
   expect_change(p, AGXC_VERDICT_INCONCLUSIVE, AGXC_OP_WAIT,
                 (union agxc_payload){.wait.slot = 1}, 0, AGXC_VERDICT_HAZARD,
                 "wait");
}

static void
a_missing_pixel_wait_is_a_hazard(void)
{
   expect_change(textured(2, 1, 0.5), AGXC_VERDICT_PASS, AGXC_OP_WAIT_PIX,
                 (union agxc_payload){.pix.mask = 12}, 0, AGXC_VERDICT_HAZARD,
                 "wait_pix");
}

static void
a_stale_shuffle_index_differs_from_selection(void)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *value = seeded_input(&p, 1, 32);
   nir_def *lane = nir_iand_imm(b, nir_load_preamble(b, 1, 32, .base = 4), 28);

   nir_push_if(b, nir_inot(b, nir_test_mask(b, thread_index(&p), 1)));
   output(&p, nir_read_invocation(b, value, lane));

   expect_change(p, AGXC_VERDICT_PASS, AGXC_OP_MOV_IMM, (union agxc_payload){0},
                 2, AGXC_VERDICT_DIFFERS, "against the NIR that selection saw");
}

static void
agreement_on_an_undefined_path_counts_for_nothing(void)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;

   b->shader->info.shared_size = 4;
   nir_push_if(b,
               nir_ieq_imm(b, nir_load_shared(b, 1, 32, nir_imm_int(b, 0)), 5));
   output(&p, thread_index(&p));
   nir_pop_if(b, NULL);
   output(&p, thread_index(&p));
   expect_alone(p, AGXC_VERDICT_INCONCLUSIVE,
                "a branch depends on an undefined");
}

static void
undefined_effects_lower_the_share(void)
{
   struct program p = begin_compute(32);
   nir_def *huge = nir_fadd_imm(&p.b, nir_u2f32(&p.b, thread_index(&p)), 1e20);
   struct agxc_check_result result;

   output(&p, nir_f2i32(&p.b, huge));
   for (unsigned i = 0; i < 3; ++i)
      output(&p, huge);

   expect_result(check_program(&p, NULL, &result), &result, AGXC_VERDICT_PASS,
                 "");

   if (agxc_share_compared(&result) != 0.75 || agxc_is_thorough(&result))
      failf("%s", agxc_describe_shares(p.b.shader, &result));

   ralloc_free(p.b.shader);
}

static void
a_fence_needs_its_whole_sequence(void)
{
   struct program p = begin_compute(64);

   output(&p, thread_index(&p));
   nir_barrier(&p.b, SCOPE_WORKGROUP, SCOPE_WORKGROUP, NIR_MEMORY_ACQ_REL,
               nir_var_image | nir_var_mem_global);
   output(&p, thread_index(&p));

   expect_change(
      p, AGXC_VERDICT_PASS, AGXC_OP_MEMORY_BARRIER,
      (union agxc_payload){.barrier.a = 1}, 0, AGXC_VERDICT_DIFFERS,
      "(1,2,9) (2,2,10) (3,2,10) threadgroup_barrier (2,1,10) (3,1,10)");
}

TWIN_TEST(a_load_may_rise_above_a_release, PASS, "")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *address = nir_load_preamble(b, 1, 64, .base = 4), *value = NULL;

   if (twin)
      value = nir_load_global(b, 1, 32, address);

   output(&p, thread_index(&p));
   nir_barrier(b, SCOPE_NONE, SCOPE_DEVICE, NIR_MEMORY_RELEASE,
               nir_var_mem_global);
   output(&p, value ?: nir_load_global(b, 1, 32, address));
   return p;
}

/* Only a second workgroup finds the ticket that the first one drew. */
TWIN_TEST(a_second_workgroup_runs, DIFFERS, "thread 32")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *counter = nir_imm_int64(b, 1ull << 40);
   nir_def *start = nir_global_atomic(b, 32, counter, nir_imm_int(b, 1),
                                      .atomic_op = nir_atomic_op_iadd);
   nir_def *seen = nir_global_atomic(b, 32, nir_iadd_imm(b, counter, 4),
                                     nir_read_first_invocation(b, start),
                                     .atomic_op = nir_atomic_op_xchg);
   nir_def *is_second = nir_ieq(b, nir_iadd_imm(b, seen, 32), start);

   output(&p, twin ? nir_imm_false(b) : is_second);
   return p;
}

/* The twin reads one request, and answers it again and again. */
TWIN_TEST(each_doorbell_brings_the_helper_a_request, DIFFERS, "store to")
{
   struct program p = begin_compute(1);
   nir_builder *b = &p.b;
   nir_def *request = NULL;

   p.key.is_helper = true;
   p.key.has_scratch = false;

   for (unsigned i = 0; i < 4; ++i) {
      nir_doorbell_agx(b, nir_imm_intN_t(b, 32, 8));

      if (!twin || !i)
         request = nir_load_helper_op_id_agx(b, 1, 32);

      output(&p, request);
   }

   return p;
}

/* No store is defined unless the search makes the offset a multiple of 64. */
TWIN_TEST(an_offset_from_memory_is_aligned, DIFFERS, "store to")
{
   struct program p = begin_compute(1);
   nir_builder *b = &p.b;
   nir_def *offset = nir_iadd_imm(b, seeded_input(&p, 1, 32), 9);

   nir_store_global(b, nir_imm_int(b, twin),
                    nir_iadd_imm(b, nir_u2u64(b, offset), 1ull << 40),
                    .align_mul = 64);
   return p;
}

/* The hardware gives no alpha where a format has none. */
TWIN_TEST(a_shared_exponent_has_no_alpha, PASS, "")
{
   const enum pipe_format format = PIPE_FORMAT_R9G9B9E5_FLOAT;
   struct program p = begin_graphics(MESA_SHADER_FRAGMENT);
   nir_builder *b = &p.b;

   store_tile(&p, 0,
              nir_load_agx(b, 4, 32, nir_imm_int64(b, 1ull << 40),
                           thread_index(&p), .format = format));
   nir_intrinsic_set_format(nir_instr_as_intrinsic(b->cursor.instr), format);
   return p;
}

/* The second load is used only if `mask` has a bit. */
static struct program
two_loads(enum gl_access_qualifier second, unsigned mask)
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *flag = nir_imm_int64(b, 1ull << 40);
   nir_def *word =
      nir_load_global(b, 1, 32, nir_iadd_imm(b, flag, 256), .access = second);

   output(&p, nir_load_global(b, 1, 32, flag, .access = ACCESS_COHERENT));
   output(&p, nir_iand(b, word, nir_imm_int(b, (int)mask)));
   return p;
}

static void
a_coherent_load_may_go_but_not_become_plain(void)
{
   for (unsigned mask = 0; mask < 2; ++mask) {
      struct program p = two_loads(ACCESS_COHERENT, mask);
      struct program twin = two_loads(0, mask);
      struct agxc_checker *checker = checker_for(&p);
      struct subject *subject = compile(&twin);
      struct agxc_check_result result;

      subject->selected = p.b.shader;
      expect_result(check_subject(checker, subject, &result), &result,
                    mask ? AGXC_VERDICT_DIFFERS : AGXC_VERDICT_PASS,
                    mask ? "coherent access" : "");

      agxc_checker_destroy(checker);
      ralloc_free(p.b.shader);
      ralloc_free(twin.b.shader);
   }
}

/* The sine of two right angles is only known to be near zero. */
TWIN_TEST(zero_times_a_value_near_zero_has_either_sign, PASS, "")
{
   struct program p = begin_compute(32);
   nir_builder *b = &p.b;
   nir_def *i = thread_index(&p);
   nir_def *zero = nir_ushr_imm(b, nir_quad_swap_vertical(b, i), 8);
   nir_def *sine = nir_fsin_agx(b, nir_ior_imm(b, zero, fui(2)));

   output(&p, nir_fmul(b, twin ? nir_imm_float(b, -1) : sine, zero));
   output(&p, nir_fmul(b, twin ? nir_imm_float(b, 1) : sine, zero));
   return p;
}

static uint64_t
steps_on_seed(const struct program *p, uint64_t earlier_seed, uint64_t seed)
{
   struct agxc_checker *checker = checker_for(p);
   struct subject *subject = compile(p);
   struct agxc_sim_launch settings = {0};
   struct agxc_sim_result result;
   struct agxc_error error;

   if (!agxc_check_simulate(checker, &subject->part, &p->key, earlier_seed,
                            &settings, &result, &error) ||
       !agxc_check_simulate(checker, &subject->part, &p->key, seed, &settings,
                            &result, &error))
      failf("%s", error.message);

   agxc_checker_destroy(checker);
   return result.steps;
}

static void
inputs_depend_on_the_seed_alone(void)
{
   struct program p =
      build_inputs_get_past_a_bounds_check_and_into_a_loop(false);
   bool any_differs = false;

   for (uint64_t seed = 0; seed < 12; ++seed) {
      uint64_t steps = steps_on_seed(&p, seed, seed);
      any_differs |= steps != steps_on_seed(&p, 0, 0);

      if (steps != steps_on_seed(&p, 20 - seed, seed))
         failf("seed %u depends on the run before it", (unsigned)seed);
   }

   if (!any_differs)
      failf("every seed takes as many steps");

   ralloc_free(p.b.shader);
}

const struct test_case verdict_cases[] = {
   TEST_CASE(one_wrong_thread_is_named),
   TEST_CASE(a_missing_store_differs),
   TEST_CASE(an_extra_store_differs),
   TEST_CASE(an_exact_sum_keeps_its_order),
   TEST_CASE(an_inexact_sum_may_be_reassociated),
   TEST_CASE(an_inexact_sum_is_still_bounded),
   TEST_CASE(the_undefined_half_of_a_word_is_free),
   TEST_CASE(the_defined_half_of_a_word_is_not),
   TEST_CASE(a_nan_may_have_any_payload),
   TEST_CASE(a_nan_is_not_an_infinity),
   TEST_CASE(a_minimum_may_take_either_zero),
   TEST_CASE(a_minimum_that_orders_zeros_may_not),
   TEST_CASE(a_minimum_must_flush_denormals),
   TEST_CASE(an_index_that_wraps_is_tried),
   TEST_CASE(inputs_get_past_a_bounds_check_and_into_a_loop),
   TEST_CASE(results_that_are_only_compared_are_seen),
   TEST_CASE(needless_coherence_differs),
   TEST_CASE(a_texel_may_exceed_one),
   TEST_CASE(a_load_may_not_leave_its_guard),
   TEST_CASE(a_missing_barrier_differs),
   TEST_CASE(a_race_may_go_either_way),
   TEST_CASE(a_load_before_the_first_race_is_tainted),
   TEST_CASE(a_vote_on_zeros_is_decided),
   TEST_CASE(a_wrong_interpolation_differs),
   TEST_CASE(a_wrong_texture_differs),
   TEST_CASE(a_wrong_level_differs),
   TEST_CASE(an_inexact_coordinate_bounds_its_texel),
   TEST_CASE(a_store_may_not_pass_a_discard),
   TEST_CASE(a_wrong_export_differs),
   TEST_CASE(a_binary_that_never_ends_differs),
   TEST_CASE(the_step_limit_is_inconclusive),
   TEST_CASE(a_long_counted_loop_runs_to_its_end),
   TEST_CASE(a_store_that_converts_is_inconclusive),
   TEST_CASE(no_effect_is_no_pass),
   TEST_CASE(an_undefined_effect_is_inconclusive),
   TEST_CASE(coverage_leaves_out_what_never_runs),
   TEST_CASE(a_wait_for_the_wrong_slot_is_a_hazard),
   TEST_CASE(a_hazard_is_found_when_the_interpreter_gives_up),
   TEST_CASE(a_missing_pixel_wait_is_a_hazard),
   TEST_CASE(agreement_on_an_undefined_path_counts_for_nothing),
   TEST_CASE(undefined_effects_lower_the_share),
   TEST_CASE(a_fence_needs_its_whole_sequence),
   TEST_CASE(a_load_may_rise_above_a_release),
   TEST_CASE(a_second_workgroup_runs),
   TEST_CASE(a_coherent_load_may_go_but_not_become_plain),
   TEST_CASE(a_shared_exponent_has_no_alpha),
   TEST_CASE(zero_times_a_value_near_zero_has_either_sign),
   TEST_CASE(each_doorbell_brings_the_helper_a_request),
   TEST_CASE(an_offset_from_memory_is_aligned),
   TEST_CASE(a_stale_shuffle_index_differs_from_selection),
   TEST_CASE(inputs_depend_on_the_seed_alone),
   {NULL},
};
