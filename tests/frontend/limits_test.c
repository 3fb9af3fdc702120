// Programs at and past the limits. A recursive walk or an unchecked expansion would not survive.
#include "tests/allocations/allocations.h"
#include "tests/frontend/programs.h"

enum { MEGABYTE = 1000000 };

// Each "%d" in `piece` counts from 1, and a second one from 0.
static const char *repeated(Arena *arena, const char *head, const char *piece, int times,
                            const char *tail) {
  Text text = {.arena = arena};
  text_format(&text, "input x: f32[4]\n%s", head);
  for (int i = 0; i < times; i++) text_format(&text, piece, i + 1, i, i);
  text_put(&text, tail);
  return text_string(&text);
}

static void refuse_within(Arena *arena, int megabytes, const char *program, const char *words) {
  int64_t before = allocations.peak_bytes = allocations.bytes;
  Elaborated result = elaborate_text(arena, program);
  assert_int_equal(result.diagnostics.errors, 1);
  assert_mentions(result.messages, words);
  assert_mentions(result.messages, "limit");
  assert_in_range(allocations.peak_bytes - before, 1, (int64_t)megabytes * MEGABYTE);
}

static void refuse(Arena *arena, const char *program, const char *words) {
  refuse_within(arena, 20, program, words);
}

static void long_programs(void **state) {
  const char *sum = repeated(*state, "output y = x", " + x", 100000, "");
  assert_int_equal(simplified(*state, graph_of(*state, sum))->nodes.count, 100001);
  const char *chain = repeated(*state, "", "x = tanh(x)\n", 100000, "output x");
  assert_int_equal(graph_of(*state, chain)->operators.count, 100000);
  const char *inputs =
      repeated(*state, "", "input a%1$d: f32[4]\nx = x + a%1$d\n", 4200, "output x");
  assert_int_equal(graph_of(*state, inputs)->inputs.count, 4201);
}

static void nesting(void **state) {
  for (int depth = 256; depth <= 257; depth++) {
    const char *opened = repeated(*state, "output y = ", "(", depth, "x");
    Text brackets = {.arena = *state};
    text_put(&brackets, opened);
    for (int i = 0; i < depth; i++) text_put(&brackets, ")");
    const char *calls = repeated(*state, "def f0(a) = -a\n", "def f%d(a) = f%d(a)\n", depth - 1,
                                 arena_format(*state, "output y = f%d(x)", depth - 1));
    if (depth == 256) {
      graph_of(*state, text_string(&brackets));
      graph_of(*state, calls);
    } else {
      refuse(*state, text_string(&brackets), "brackets nest more than 256");
      refuse(*state, calls, "calls nest more than 256");
    }
  }
  refuse(*state, repeated(*state, "", "for i in range(1) {", 300, ""), "nest more than 256");
  refuse(*state, repeated(*state, "output y = ", "-", 100000, "x"), "signs nest");
}

static void expansion(void **state) {
  const char *doubling = "def f%d(a) = f%d(f%d(a))\n";
  refuse(*state, repeated(*state, "def f0(a) = layernorm(a)\n", doubling, 60, "output y = f60(x)"),
         "1,000,000 operators");
  refuse(*state, repeated(*state, "def f0(a) = a\n", doubling, 60, "output y = f60(x)"), "steps");
  refuse(*state,
         "input x: f32[4]\nfor i in range(2000) { for j in range(i) { x = softmax(x) } }\noutput x",
         "1,000,000 operators");
  refuse(*state,
         "input x: f32[4]\nfor i in range(size(-x, 0) * 10**6) { x = softmax(x) }\noutput x",
         "1,000,000 operators");
  refuse(*state, "for i in range(10**15) {}\noutput i", "steps");
  graph_of(*state, "input x: f32\nfor i in range(1000000) { y = -x }\noutput y");
  refuse(*state, "input x: f32\nfor i in range(1000000) { y = -x }\noutput y = -y",
         "1,000,000 operators");
}

// No two of these operators are alike, so each is expanded. Only their number may count against
// them.
static void operators_on_new_numbers(void **state) {
  Elaborated result =
      elaborate_text(*state, "input x: f32[4, 8]\ninput w: f32[8]\nfor i in range(150000) { x = "
                             "groupnorm(x, 2, w, w, eps=i) }\noutput y = reshape(x, [5])");
  assert_int_equal(result.diagnostics.errors, 1);
  assert_mentions(result.messages, "reshape");
}

static void derivatives(void **state) {
  const char *chain =
      "input x: f32[4]\ny = x\nfor i in range(20000) { y = tanh(y) }\noutput dx = grad(y, x, x)";
  assert_int_equal(graph_of(*state, chain)->operators.count, 40000);
  refuse_within(*state, 60,
                "input x: f32\ny = x\nfor i in range(9000) { y = -y; g = grad(x, x) }\noutput g",
                "steps");
  refuse_within(*state, 60,
                "input x, v: f32\ny = exp(x)\n"
                "for i in range(99) { u = -v; y = grad(y, x, u); x = u }\noutput y",
                "differentiated more than 8 times");
}

static void loops_counted_by_sizes(void **state) {
  refuse(*state,
         "input x: f32[1500]\ny = -x\n"
         "for i in range(size(y, 0)) { for j in range(size(y, 0)) { x = dropout(x, 0.1, j) } }\n"
         "output x",
         "1,000,000 operators");
  refuse_within(*state, 450,
                "input x, y: f32[1]\n"
                "for i in range(60) { for j in range(size(x, 0)) { x = concat([x, y]) } }\n"
                "output x",
                "steps");
  const Graph *graph = graph_of(*state, "input x: f32[1]\n"
                                        "for i in range(4) {\n"
                                        "  for j in range(size(x, 0)) { x = concat([x, x[:1]]) }\n"
                                        "}\noutput x");
  assert_int_equal(graph->outputs.items[0].node->shape->sizes[0]->constant, 16);
}

static void errors_after_a_long_start(void **state) {
  const char *start = "input x: f32[4]\nfor i in range(900000) { x = layernorm(x) }\noutput y = ";
  refuse(*state, arena_format(*state, "%sbroadcast(x, [2**48, 4])", start), "2^48");
  refuse(*state, arena_format(*state, "%sreshape(x, [1, 1, 1, 1, 1, 1, 1, 1, 4])", start), "rank");
}

static void long_texts(void **state) {
  refuse_within(*state, 60, repeated(*state, "", "x=-x\n", 1000001, "output x"),
                "has more than 1,000,000 operators");
  refuse_within(*state, 60, repeated(*state, "", "x=exp(x[0]*2)\n", 333334, "output x"),
                "has more than 1,000,000 operators");
  Text deep = {.arena = *state};
  for (int i = 0; i < 257; i++) text_put(&deep, "for i in range(1) {");
  refuse_within(*state, 60, repeated(*state, "", "x=x\n", 1000000, text_string(&deep)), "nest");
  const char *lists = repeated(*state, "for i in range(10**6) { list = [", "x,", 200, "] }");
  refuse_within(*state, 300, lists, "steps");
}

// These signs and calls are no operators, so the text is within the limit however many it has.
static void what_is_no_operator(void **state) {
  graph_of(*state, repeated(*state, "def f(a, b) = a\n", "x=f(+x,-1)\n", 1000001, "output x"));
}

static void sizes(void **state) {
  graph_of(*state, "input x: u8[2**24, 2**24]\noutput x");
  refuse(*state, "input x: u8[2**24, 2**24 + 1]\noutput x", "2^48");
  refuse(*state, "input x: u8[0, 2**40, 2**40]\noutput x", "2^48");
  refuse(*state, "input x: u8[2**30]\noutput y = x + x[:, None]", "2^48");
  refuse(*state, "input x: u8[1, 1, 1, 1, 1, 1, 1, 1, 1]\noutput x", "rank");
  refuse(*state, "input x: u8[1, 1, 1, 1, 1, 1, 1, 1]\noutput y = x[None]", "rank");
  refuse(*state, "dim N = 2**32\ninput x: u8[N * N + 4]\noutput x", "overflows");
  refuse(*state, "output x = iota(1 << 64)", "overflows");
  refuse(*state, "output x = 99999999999999999999", "64 bits");
  refuse(*state, "dynamic dim B = 1\noutput x = iota(B * 2**62 * 4)", "overflows");
  refuse(*state, "dynamic dim B = 1\nn = B\nfor i in range(99) { n = n // (n + 1) }\noutput n",
         "too many terms");
}

static void source_size(void **state) {
  size_t most = 16 << 20;
  char *bytes = memset(arena_alloc(*state, most + 1), ' ', most + 1);
  const char program[] = "output y = 1";
  memcpy(bytes, program, sizeof program - 1);
  assert_non_null(elaborate_bytes(*state, bytes, most, (Bindings){0}).graph);
  assert_mentions(elaborate_bytes(*state, bytes, most + 1, (Bindings){0}).messages, "16 MiB");
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(long_programs),
                                     ARENA_TEST(nesting),
                                     ARENA_TEST(expansion),
                                     ARENA_TEST(operators_on_new_numbers),
                                     ARENA_TEST(derivatives),
                                     ARENA_TEST(loops_counted_by_sizes),
                                     ARENA_TEST(errors_after_a_long_start),
                                     ARENA_TEST(long_texts),
                                     ARENA_TEST(what_is_no_operator),
                                     ARENA_TEST(sizes),
                                     ARENA_TEST(source_size)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
