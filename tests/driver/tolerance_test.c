// The default tolerance passes the right answer, and catches one that is a few ulp wrong.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "driver/check.h"
#include "driver/inputs.h"

#define ROWS(dtype) "input x, r: " dtype "[64, 512]; input w, b: " dtype "[512]\n"

typedef struct {
  Arena arena;
  const Program *program;
  Reference reference;
  Tensor got; // The reference's answer, as a device would store it.
} Case;

static void case_open(Case *c, const char *text) {
  *c = (Case){0};
  Arena *arena = &c->arena;
  Diagnostics diagnostics = {.arena = arena};
  c->program = compile_program(arena, source_new(arena, "t.ex", text, strlen(text)), &(Bindings){0},
                               &diagnostics);
  assert_non_null(c->program);
  const Graph *graph = c->program->written;
  const Tensor *inputs =
      inputs_load(arena, graph, c->program->dims, &(GivenInputs){0}, 1, &diagnostics);
  assert_true(reference_compute(arena, c->program, inputs, false, &c->reference, &diagnostics));
  c->got = tensor_like(graph->outputs.items[0].node, c->program->dims);
  c->got.data = arena_alloc(arena, tensor_bytes(&c->got));
  for (int64_t i = 0; i < tensor_elements(&c->got); i++)
    tensor_set(&c->got, i, tensor_get(c->reference.wanted, i));
}

static Comparison judge(Case *c) {
  return reference_compare(&c->arena, &c->reference, 0, &c->got, (Tolerance){0});
}

static void scale_element(Case *c, int64_t element, double factor) {
  tensor_set(&c->got, element, (Scalar){.real = tensor_get(&c->got, element).real * factor});
}

static void a_small_wrong_factor_is_caught(void **state) {
  (void)state;
  static const struct {
    const char *program;
    double error;
  } cases[] = {
      {ROWS("f32") "output y = x * r + w", 4 * 0x1p-23},
      {ROWS("f32") "output y = tanh(x)", 32 * 0x1p-23},
      {ROWS("f32") "output y = layernorm(x + r, w, b)", 1e-5},
      {ROWS("f32") "output y = softmax(x)", 3e-5},
      {ROWS("f32") "output y = sum(x, -1)", 5e-5},
      {ROWS("f32") "output y = x @ transpose(r)", 5e-5},
      {ROWS("f64") "output y = layernorm(x, w, b)", 1e-11},
      {ROWS("bf16") "output y = layernorm(x + r, w, b)", 2 * 0x1p-7},
      {ROWS("bf16") "output y = silu(x) * r", 3 * 0x1p-7},
      {ROWS("f16") "output y = softmax(x)", 3 * 0x1p-10},
      {ROWS("f32") "output y = f8e4m3(rmsnorm(x, w))", 0.1},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Case c;
    case_open(&c, cases[i].program);
    assert_int_equal(judge(&c).wrong, 0);
    for (int64_t at = 0; at < tensor_elements(&c.got); at++)
      scale_element(&c, at, 1 + cases[i].error);
    if (judge(&c).wrong == 0) fail_msg("missed: %s", cases[i].program);
    arena_free(&c.arena);
  }
}

static void one_wrong_element_is_caught(void **state) {
  (void)state;
  static const char *const programs[] = {ROWS("f32") "output y = softmax(x)",
                                         ROWS("bf16") "output y = gelu(x) + 9",
                                         ROWS("f32") "output y = floor(x + r) + 0.5"};
  static const double factors[] = {0, -1, NAN, INFINITY};
  for (int i = 0; i < COUNT_OF(programs) * COUNT_OF(factors); i++) {
    Case c;
    case_open(&c, programs[i / COUNT_OF(factors)]);
    scale_element(&c, 32767, factors[i % COUNT_OF(factors)]);
    Comparison comparison = judge(&c);
    assert_int_equal(comparison.wrong, 1);
    assert_int_equal(comparison.worst, 32767);
    arena_free(&c.arena);
  }
}

static void rare_flips_are_forgiven_and_counted(void **state) {
  (void)state;
  Case c;
  case_open(&c, ROWS("f32") "output q = i8(round(rmsnorm(x) * 20))");
  int8_t *got = c.got.data;
  for (int i = 0; i < 5; i++) got[1000 * i]++;
  assert_true(judge(&c).wrong == 0 && judge(&c).flips == 5);
  for (int i = 0; i < 300; i++) got[100 * i + 1]++;
  assert_true(judge(&c).wrong >= 300 && judge(&c).flips == 0);
  arena_free(&c.arena);
}

static void a_sum_that_cancels_is_judged_by_its_terms(void **state) {
  (void)state;
  Case c;
  case_open(&c, "input x: f32[10000]\noutput s = sum(concat([x, -x]))");
  *(float *)c.got.data = 1e-4F;
  assert_int_equal(judge(&c).wrong, 0);
  *(float *)c.got.data = 1e-2F;
  assert_int_equal(judge(&c).wrong, 1);
  arena_free(&c.arena);
}

static void large_integers_are_compared_exactly(void **state) {
  (void)state;
  Case c;
  case_open(&c, "input x: i64[4]\noutput y = x + 0x4000000000000000");
  ++*(int64_t *)c.got.data;
  assert_int_equal(judge(&c).wrong, 1);
  arena_free(&c.arena);
}

static void two_plans_agree_within_a_few_ulp(void **state) {
  (void)state;
  Case c;
  case_open(&c, ROWS("f32") "output y = layernorm(x, w, b)");
  Tensor first = c.got;
  first.data = arena_copy(&c.arena, c.got.data, tensor_bytes(&c.got));
  scale_element(&c, 7, 1 + 0x1p-22);
  assert_true(outputs_agree(&c.arena, c.program, false, &first, &c.got));
  scale_element(&c, 7, 1.01);
  assert_false(outputs_agree(&c.arena, c.program, false, &first, &c.got));
  arena_free(&c.arena);
}

static void drawn_data_follows_its_distribution(void **state) {
  (void)state;
  for (int size = 20000; size <= 2000000; size *= 100) {
    Case c;
    Arena text = {0};
    case_open(&c, arena_format(&text, "input x: bf16[%d] ~ uniform(1, 2)\noutput y = x", size));
    double sum = 0;
    for (int i = 0; i < size; i++) {
      double value = tensor_get(&c.got, i).real;
      if (value < 1 || value >= 2) fail_msg("drew %g", value);
      sum += value;
    }
    assert_true(fabs(sum / size - 1.5) < 0.01);
    arena_free(&c.arena);
    arena_free(&text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_small_wrong_factor_is_caught),
      cmocka_unit_test(one_wrong_element_is_caught),
      cmocka_unit_test(rare_flips_are_forgiven_and_counted),
      cmocka_unit_test(a_sum_that_cancels_is_judged_by_its_terms),
      cmocka_unit_test(large_integers_are_compared_exactly),
      cmocka_unit_test(two_plans_agree_within_a_few_ulp),
      cmocka_unit_test(drawn_data_follows_its_distribution),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
