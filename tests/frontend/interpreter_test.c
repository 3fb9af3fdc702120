// The interpreter's own promises, and the verifier's. values_test.c covers what each op means.
#include "ir/interpreter.h"
#include "ir/print.h"
#include "tests/frontend/programs.h"

static double first_output(Arena *arena, const char *program, const Tensor *inputs,
                           Rounding rounding) {
  Diagnostics diagnostics = {.arena = arena};
  Tensor output;
  assert_true(
      interpret(arena, graph_of(arena, program), NULL, inputs, rounding, &output, &diagnostics));
  return tensor_get(&output, 0).real;
}

static void operators_round_only_when_asked(void **state) {
  const char *half = "output y = (bf16(256) + 0.5) - 256",
             *single = "output y = (f32(2**24) + 1) - 2**24";
  assert_true(first_output(*state, half, NULL, ROUND_NEVER) == 0.5);
  assert_true(first_output(*state, half, NULL, ROUND_OPERATOR) == 0);
  assert_true(first_output(*state, single, NULL, ROUND_NEVER) == 1);
  assert_true(first_output(*state, single, NULL, ROUND_OPERATOR) == 0);
  assert_true(first_output(*state, "output y = bf16(f32(256) + 0.5)", NULL, ROUND_NEVER) == 256);
}

static void sums_lose_nothing_and_unused_inputs_need_no_data(void **state) {
  Tensor inputs[] = {{DTYPE_F64, 1, {3}, (double[]){1e17, 1, -1e17}}, {DTYPE_F32, 1, {9}, NULL}};
  const char *program = "input x: f64[3]\ninput unused: f32[9]\noutput y = sum(x)";
  assert_true(first_output(*state, program, inputs, ROUND_NEVER) == 1);
}

static void a_product_of_several_panels_matches_its_definition(void **state) {
  const char *program = "a = reshape(f64(iota(2 * 3 * 150) % 7), [2, 3, 150])\n"
                        "b = transpose(reshape(f64(iota(300 * 150) % 11), [300, 150]))\n"
                        "output y = max(abs(a @ b - sum(a[..., None] * b, -2)))";
  assert_true(first_output(*state, program, NULL, ROUND_NEVER) == 0);
}

static void a_broadcast_takes_no_memory(void **state) {
  const char *program = "output y = broadcast(f32(iota(3)), [2**40, 3])[-1, 2]";
  assert_true(first_output(*state, program, NULL, ROUND_NEVER) == 2);
}

static void the_verifier_notices_a_changed_dtype_or_shape(void **state) {
  const Graph *graph = graph_of(
      *state, "input x: f32[4, 4]\ninput i: i32[2]\n"
              "output y = sum(concat([take(x @ transpose(x), i), -x[1:] * 2]), 0) + rand([4], 1)");
  const Expr *five = expr_constant(graph->algebra, 5);
  const Shape other = {3, {five, five, five}};
  ARRAY_EACH (entry, graph->nodes) {
    Node *node = (Node *)*entry, intact = *node;
    node->dtype = DTYPE_U8;
    assert_non_null(graph_verify(*state, graph));
    *node = intact;
    node->shape = &other;
    assert_non_null(graph_verify(*state, graph));
    *node = intact;
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(operators_round_only_when_asked),
                                     ARENA_TEST(sums_lose_nothing_and_unused_inputs_need_no_data),
                                     ARENA_TEST(a_product_of_several_panels_matches_its_definition),
                                     ARENA_TEST(a_broadcast_takes_no_memory),
                                     ARENA_TEST(the_verifier_notices_a_changed_dtype_or_shape)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
