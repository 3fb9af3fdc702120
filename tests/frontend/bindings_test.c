// What comes from outside a program's text: its encoding, -D, and the shapes of its data.
#include "tests/frontend/programs.h"

#define BYTES(literal)                                                                             \
  { literal, sizeof(literal) - 1 }

static void files_as_editors_save_them(void **state) {
  static const struct {
    const char *bytes;
    size_t length;
  } files[] = {
      BYTES("a = 3\noutput a\n"),
      BYTES("\xEF\xBB\xBF"
            "a = 3\r\noutput a\r\n"),
      BYTES("a = 3\routput a"),
      BYTES("\ta\t=\t3 \n\n output\ta\x1A"),
      BYTES("a\xC2\xA0=\xE2\x80\x8B"
            "3 # \xE4\xB8\x89 \xE2\x88\x92\noutput\xC2\xA0"
            "a"),
      BYTES("a\xA0= 3 # caf\xE9 \x93quoted\x94 \x81\noutput a"),
      BYTES("\xFF\xFE"
            "a\0=\0"
            "3\0\r\0\n\0o\0u\0t\0p\0u\0t\0 \0a\0#\0\x09\x4E"),
      BYTES("\xFE\xFF\0a\0=\0"
            "3\0\n\0o\0u\0t\0p\0u\0t\0 \0a"),
      BYTES("a\0=\0"
            "3\0\n\0o\0u\0t\0p\0u\0t\0 \0a\0"),
  };
  for (int i = 0; i < COUNT_OF(files); i++) {
    Elaborated result = elaborate_bytes(*state, files[i].bytes, files[i].length, (Bindings){0});
    assert_string_equal(result.messages, "");
    assert_string_equal(results_of(*state, result.graph, NULL), "i64[] 3");
    assert_int_equal(span_line(result.graph->outputs.items[0].span), i == 3 ? 3 : 2);
  }
  assert_mentions(elaborate_bytes(*state, "\x93NUMPY\1\0", 8, (Bindings){0}).messages,
                  "holds a NUL byte");
  assert_mentions(elaborate_text(*state, "").messages,
                  "t.ex:1:1: error: the program has no output");
}

static Elaborated with_define(Arena *arena, const char *name, const char *value) {
  const char *text = "dim N = 1\nconst c = 0.5\ntype T = f32\noutput a, b = T(iota(N + 1)), c";
  return elaborate_bytes(arena, text, strlen(text), (Bindings){&(Define){name, value}, 1});
}

static void defines_override(void **state) {
  static const char *const cases[][3] = {
      {"N", "0x2", "f32[3] 0 1 2; f32[] 0.5"}, {"N", "4*1-4", "f32[1] 0; f32[] 0.5"},
      {"c", "3", "f32[2] 0 1; f32[] 3"},       {"c", "-inf", "f32[2] 0 1; f32[] -inf"},
      {"T", "INT8", "i8[2] 0 1; f32[] 0.5"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(
        results_of(*state, with_define(*state, cases[i][0], cases[i][1]).graph, NULL), cases[i][2]);
}

static void a_wrong_define_is_a_usage_error(void **state) {
  static const char *const cases[][3] = {
      {"M", "2", "it declares N, c, T"}, {"N", "1.5", "takes an integer"},
      {"N", "", "takes an integer"},     {"N", "2**64", "takes an integer"},
      {"c", "0,5", "takes a number"},    {"c", "1;a=2", "takes a number"},
      {"T", "f33", "takes a dtype"},
  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Elaborated result = with_define(*state, cases[i][0], cases[i][1]);
    assert_int_equal(result.diagnostics.status, STATUS_USAGE);
    assert_mentions(result.messages, cases[i][2]);
  }
}

static const char SHAPED[] =
    "dynamic dim B = 1\ndim D = 1\ndef twice(D) = D * 2\n"
    "input x: f32[B, D] ~ uniform(0, B)\ninput w: f32[D]\ninput h: f32[2 * D]\n"
    "output y, z = twice(x) * w, h";

static void data_gives_dims_their_values(void **state) {
  GivenShape given[] = {{"x", "x.npy", 2, {5, 7}}, {"h", "h.npy", 1, {3}}, {"other", "", 1, {9}}};
  const Graph *graph =
      elaborate_bytes(*state, SHAPED, strlen(SHAPED), (Bindings){.given = given, .given_count = 3})
          .graph;
  assert_int_equal(graph->dims.items[0].tuned, 5);
  const Input *x = &graph->inputs.items[0], *h = &graph->inputs.items[2];
  assert_string_equal(shape_string(*state, x->node->shape), "[B, 7]");
  assert_string_equal(shape_string(*state, h->node->shape), "[14]");
  assert_string_equal(x->axis_dims[1], "D");
  assert_null(h->axis_dims[0]);
  assert_int_equal(x->distribution.kind, DRAW_UNIFORM);
  assert_ptr_equal(x->distribution.sizes[1], x->node->shape->sizes[0]);
}

static void data_must_agree(void **state) {
  GivenShape given[] = {{"x", "x.npy", 2, {5, 7}}, {"w", "w.npy", 1, {8}}};
  Elaborated result =
      elaborate_bytes(*state, SHAPED, strlen(SHAPED), (Bindings){.given = given, .given_count = 2});
  assert_mentions(result.messages,
                  "D is 8 by axis 0 of 'w' in w.npy, but 7 by axis 1 of 'x' in x.npy");
  result =
      elaborate_bytes(*state, SHAPED, strlen(SHAPED), (Bindings){&(Define){"B", "6"}, 1, given, 1});
  assert_int_equal(result.diagnostics.status, STATUS_PROGRAM);
  assert_mentions(result.messages, "but 6 by -D B=6");
}

static const char *shapes_given(Arena *arena, const char *text, const GivenShape *given,
                                int count) {
  Elaborated result =
      elaborate_bytes(arena, text, strlen(text), (Bindings){.given = given, .given_count = count});
  if (!result.graph) return result.messages;
  Text shapes = {.arena = arena};
  ARRAY_EACH (input, result.graph->inputs)
    text_put(&shapes, shape_string(arena, input->node->shape));
  return text_string(&shapes);
}

static void a_dim_binds_through_arithmetic(void **state) {
  const char *text = "dim H = 1; dim W = 1; dim S = 2; const parts = 3\n"
                     "input qkv: f32[parts * H * W, S // 2]; input w: f32[W + 1]\n"
                     "input h: f32[H]; output qkv, w, h";
  GivenShape given[] = {{"qkv", "", 2, {60, 7}}, {"w", "", 1, {5}}};
  assert_string_equal(shapes_given(*state, text, given, 2), "[60, 1][5][5]");
  // Two unknown dims in one axis decide nothing.
  assert_string_equal(shapes_given(*state, text, given, 1), "[3, 1][2][1]");
}

static void an_ellipsis_takes_any_axes(void **state) {
  const char *text = "dim D = 8; input x: f32[..., D]; input m: bool[...]; output x, m";
  assert_string_equal(shapes_given(*state, text, NULL, 0), "[1024, 8][1024]");
  assert_string_equal(shapes_given(*state, text, &(GivenShape){"x", "", 1, {5}}, 1), "[5][]");
  GivenShape given[] = {{"x", "x.npy", 3, {2, 3, 5}}, {"m", "m.npy", 1, {6}}};
  assert_string_equal(shapes_given(*state, text, given, 1), "[2, 3, 5][2, 3]");
  assert_mentions(shapes_given(*state, text, given, 2),
                  "'...' is [6] by 'm' in m.npy, but [2, 3] by 'x' in x.npy");
  assert_mentions(shapes_given(*state, "input x: f32[..., ...]; output x", given, 1),
                  "a shape has only one '...'");
}

static void input_names(void **state) {
  Diagnostics diagnostics = {.arena = *state};
  const char **names = frontend_input_names(
      *state, source_new(*state, "t.ex", SHAPED, strlen(SHAPED)), &diagnostics);
  assert_string_equal(names[0], "x");
  assert_string_equal(names[2], "h");
  assert_null(names[3]);
  assert_null(
      frontend_input_names(*state, source_new(*state, "t.ex", "input x f32", 11), &diagnostics));
  assert_int_equal(diagnostics.errors, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {ARENA_TEST(files_as_editors_save_them),
                                     ARENA_TEST(defines_override),
                                     ARENA_TEST(a_wrong_define_is_a_usage_error),
                                     ARENA_TEST(data_gives_dims_their_values),
                                     ARENA_TEST(data_must_agree),
                                     ARENA_TEST(a_dim_binds_through_arithmetic),
                                     ARENA_TEST(an_ellipsis_takes_any_axes),
                                     ARENA_TEST(input_names)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
