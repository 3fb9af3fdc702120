// The form of the graph, as elaboration leaves it and as simplification does.
#include "ir/print.h"
#include "tests/frontend/programs.h"

static const Graph *with_inputs(Arena *arena, const char *program) {
  return graph_of(arena, arena_format(arena,
                                      "dynamic dim S = 6\ninput x: f32[4, 8]\ninput h: bf16[4, 8]\n"
                                      "input k: i32[8]\ninput d: f32[S]\n%s",
                                      program));
}

// The ops of the nodes after the inputs, less the views of constants.
static const char *ops_of(Arena *arena, const Graph *graph) {
  Text text = {.arena = arena};
  ARRAY_EACH (node, graph->nodes) {
    const Node *source = *node;
    while (op_is(source->op, CLASS_VIEW)) source = source->args[0];
    if ((*node)->op == OP_INPUT || source->op == OP_CONSTANT) continue;
    bool is_marked = op_is((*node)->op, CLASS_ELEMENTWISE) && (*node)->as.coarse;
    text_format(&text, "%s%s%s", text.length ? " " : "", op_info((*node)->op)->name,
                is_marked ? "*" : "");
  }
  return text_string(&text);
}

static void check_simplified(Arena *arena, const char *expression, const char *ops) {
  const Graph *graph = with_inputs(arena, arena_format(arena, "output y = %s", expression));
  assert_string_equal(ops_of(arena, simplified(arena, graph)), ops);
}

static void a_library_function_is_one_operator(void **state) {
  const Graph *graph = with_inputs(*state, "output y = layernorm(h, k)");
  assert_int_equal(graph->operators.count, 1);
  assert_string_equal(graph->operators.items[0]->name, "layernorm");
  assert_int_equal(span_line(graph->operators.items[0]->span), 6);
  assert_string_equal(graph->outputs.items[0].node->name, "y");
}

static void equal_operators_merge_unless_random(void **state) {
  assert_int_equal(
      with_inputs(*state, "output a, b = softmax(x), softmax(x, dim=-1)")->operators.count, 1);
  assert_int_equal(with_inputs(*state, "output a, b = x + 0.0, x + -0.0")->operators.count, 2);
  assert_int_equal(
      with_inputs(*state, "output a, b = dropout(x, 0.5, 1), dropout(x, 0.5, 1)")->operators.count,
      2);
}

// A star marks an implicit cast, or a function that may be coarse.
static void narrow_types_widen_first_and_round_last(void **state) {
  check_simplified(*state, "h + h[0]", "slice reshape cast cast reshape broadcast add cast*");
  check_simplified(*state, "silu(h)", "cast sigmoid* mul cast*");
  check_simplified(*state, "silu(x)", "sigmoid mul");
  check_simplified(*state, "softmax(h)",
                   "cast max broadcast sub exp_nonpositive* sum div broadcast mul cast*");
  check_simplified(*state, "log_softmax(h)",
                   "cast max broadcast sub exp_nonpositive sum log broadcast sub cast*");
  check_simplified(*state, "bf16(x)", "cast");
  check_simplified(*state, "-u8(k)", "cast cast neg cast");
}

static void requirements_hold_just_where_the_program_is_valid(void **state) {
  static const struct {
    const char *expression;
    unsigned valid; // A bit for each value of S, from 0 to 7.
  } cases[] = {{"softmax(d)", 0xFF},
               {"max(d)", 0xFE},
               {"d[-1]", 0xFE},
               {"d[2:5]", 0xE0},
               {"d[-3:]", 0xF8},
               {"iota(2 * S)[:13]", 0x7F},
               {"iota(2 * S)[-13:]", 0x7F},
               {"x[0, :S + 2]", 0x7F},
               {"reshape(d, [-1, 3])", 0x49},
               {"d[:S // 2] * d[S // 2:]", 0x55},
               {"iota(S - 4)", 0xF0}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    const Graph *graph =
        with_inputs(*state, arena_format(*state, "output y = %s", cases[i].expression));
    unsigned valid = 0xFF;
    for (int64_t size = 0; size < 8; size++)
      ARRAY_EACH (needed, graph->requirements)
        if (expr_value(needed->size, &size) < 0) valid &= ~(1U << size);
    assert_int_equal(valid, cases[i].valid);
  }
}

static void exact_rewrites(void **state) {
  check_simplified(*state, "1 * x * 1 / 1 - 0 + -0.0", "");
  check_simplified(*state, "h * 1", "");
  check_simplified(*state, "(k + 0 | 0) << 0", "");
  check_simplified(*state, "x / -8", "mul");
  check_simplified(*state, "where(true, x, -x)", "");
  check_simplified(*state, "x * exp(broadcast(f32(2), [8]) + 1)", "mul");
  check_simplified(*state, "transpose(transpose(x))", "");
  check_simplified(*state, "reshape(reshape(x, [32]), [2, 16])", "reshape");
  check_simplified(*state, "x[1:][1:]", "slice");
  check_simplified(*state, "concat([x, x[:0]])", "");
  check_simplified(*state, "max(x[:, :1], axis=1, keepdims=true)", "slice");
  check_simplified(*state, "sum(exp(x[:0]), 0)", "");
}

static void inexact_rewrites_are_not_made(void **state) {
  check_simplified(*state, "x + 0", "add");
  check_simplified(*state, "x * 0", "mul");
  check_simplified(*state, "x - x", "sub");
  check_simplified(*state, "x / 3", "div");
  check_simplified(*state, "x / 2.0 ** -140", "div");
  check_simplified(*state, "f32(bf16(x))", "cast cast");
}

static void printing(void **state) {
  const Graph *graph = graph_of(*state, "dynamic dim S = 4\ninput x: f16[S, 2]\ndead = -x\n"
                                        "output y = exp(take(transpose(x[1:]), 1, fill=0.5))");
  Text text = {.arena = *state};
  graph_print(simplified(*state, graph), &text);
  assert_mentions(
      text_string(&text),
      "dynamic dim S = 4\nrequire S - 1 >= 0\n%0 = input x : f16[S, 2]\n"
      "%1 = slice %0 axis=0 start=1 step=1 : f16[S - 1, 2]  # operator 1 (index), line 4\n"
      "%2 = permute %1 order=[1, 0] : f16[2, S - 1]");
  assert_mentions(text_string(&text), " axis=0 fill=0.5 : f16[1, S - 1]");
  assert_mentions(text_string(&text),
                  " implicit : f16[S - 1]  # y, operator 4 (exp), line 4\noutput y = %");
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(a_library_function_is_one_operator),
                                     ARENA_TEST(equal_operators_merge_unless_random),
                                     ARENA_TEST(narrow_types_widen_first_and_round_last),
                                     ARENA_TEST(requirements_hold_just_where_the_program_is_valid),
                                     ARENA_TEST(exact_rewrites),
                                     ARENA_TEST(inexact_rewrites_are_not_made),
                                     ARENA_TEST(printing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
